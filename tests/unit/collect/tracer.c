// SPDX-License-Identifier: GPL-2.0-or-later
/* From rings to files, with a back end that the test fills; and BPF's refusals. */
#include <gelf.h>
#include <glob.h>
#include <sys/stat.h>

#include "collect/trace/source.h"
#include "collect/trace/stacks.h"
#include "collect/trace/tracer.h"
#include "daemon/trace_writer.h"
#include "recording/ki/reader.h"
#include "tests/support/inputs.h"
#include "tests/unit/unit.h"

#define CPUS 2
#define RING_SIZE 8192
#define PER_RING (RING_SIZE / sizeof(struct ki_vector))

static u64 ring_memory[CPUS][TRACE_RING_BYTES(RING_SIZE) / sizeof(u64)];
static struct ring *rings[CPUS] = { (void *)ring_memory[0], (void *)ring_memory[1] };
static u64 missed;
static int serial;

static int fake_configure(struct trace_backend *backend, const struct trace_config *config,
			  u64 *attached, struct err *err)
{
	*attached = config->types;
	return 0;
}

static int fake_mark(struct trace_backend *backend, const struct trace_mark *mark, struct err *err)
{
	return 0;
}

static u64 fake_missed(struct trace_backend *backend)
{
	return missed;
}

static void fake_close(struct trace_backend *backend)
{
}

/* It has memory for only a small ring. */
static int fake_open(void *context, u32 ring_size, bool msr, struct trace_backend **backend,
		     struct err *err)
{
	static const struct trace_backend_ops ops = { .configure = fake_configure,
						      .mark = fake_mark,
						      .missed = fake_missed,
						      .close = fake_close };
	static struct trace_backend fake = { &ops, -1, CPUS, RING_SIZE, rings };

	if (ring_size > RING_SIZE)
		return fail_memory(err);
	memset(ring_memory, 0, sizeof(ring_memory));
	rings[0]->key = rings[1]->key = 0x1234;
	missed = 0;
	*backend = &fake;
	return 0;
}

/* Each record has the next serial number for a thread id, whether it is kept or not. */
static void produce(u32 cpu, size_t count)
{
	struct ring_slot slot;

	while (count--) {
		serial++;
		if (!ring_reserve(&slot, rings[cpu], RING_SIZE, sizeof(struct ki_vector), now_ns)) {
			ring_count_loss(rings[cpu]);
			continue;
		}
		slot.record->type = KI_SOFTIRQ_ENTRY;
		slot.record->tid = slot.record->pid = serial;
		ring_commit(&slot, RING_SIZE, sizeof(struct ki_vector));
	}
}

static void ignore_warning(struct sink *sink, const char *message)
{
}

static struct run {
	struct collect_config config;
	struct dir dir;
	struct sink sink;
	struct source *source;
	struct trace_writer writer;
} run;
static struct err err;

static int take_chunk(struct sink *sink, u32 cpu, const struct ki_chunk *chunk, struct err *why)
{
	return trace_writer_put(&run.writer, cpu, chunk, why);
}

static void remove_file(const char *pattern)
{
	glob_t found;

	REQUIRE(!glob(pattern, 0, NULL, &found) && !unlink(found.gl_pathv[0]));
	globfree(&found);
}

static void begin(enum ki_format format, u64 flight_recorder)
{
	struct source_setup setup = { .config = &run.config, .sink = &run.sink, .cgroup_fd = -1 };

	run = (struct run){
		.config = { .trace_types = KI_BIT(KI_SOFTIRQ_ENTRY),
			    .compress = format == KI_FORMAT_ZSTD,
			    .compact = format == KI_FORMAT_COMPACT,
			    .no_samples = true,
			    .flight_recorder = flight_recorder },
		.sink = { .warn = ignore_warning, .chunk = take_chunk },
	};
	run.config.filter.on_exec = true;
	REQUIRE(!id_list_add(&run.config.filter.pids, getpid()));
	REQUIRE(!dir_open(&run.dir, "trace", true, &err));
	REQUIRE(!trace_source_open_on(fake_open, NULL, &setup, &run.source, &err));
	REQUIRE(!trace_writer_open(&run.writer, &run.dir, &run.config, &run.sink, &err));
	/* It lists this machine's CPUs, whose files a reader with no manifest would expect. */
	remove_file("trace/cpuinfo.*");
	REQUIRE(!run.source->ops->start(run.source, &err));
}

static void produce_drained(u32 cpu, size_t count)
{
	for (size_t some; (some = min(count, PER_RING)); count -= some) {
		produce(cpu, some);
		REQUIRE(!run.source->ops->drain(run.source, -1ULL, &err));
	}
}

static void end(void)
{
	run.source->ops->stop(run.source);
	EXPECT(!run.source->ops->finish(run.source, &err));
	trace_writer_finish(&run.writer, 1ULL << 40, &run.sink);
	trace_writer_close(&run.writer);
	run.source->ops->close(run.source);
	dir_close(&run.dir);
	collect_config_free(&run.config);
}

struct contents {
	u64 kept, lost, startups;
	int first, last; /* serial numbers */
	bool complete;
};

static struct contents read_back(void)
{
	__cleanup(cleanup_ki_reader) struct ki_reader *reader = NULL;
	struct contents contents = {};
	const struct trust *trust;
	const struct ki_batch *batch;

	REQUIRE(!ki_reader_open(&reader, test_recording("trace"), &err));
	while ((batch = ki_reader_next(reader))) {
		for (size_t i = 0; i < batch->count; i++) {
			const struct ki_header *record = batch->records[i];

			contents.startups += record->type == KI_STARTUP;
			if (record->type != KI_SOFTIRQ_ENTRY)
				continue;
			contents.first = contents.first ?: record->tid;
			contents.last = record->tid;
			contents.kept++;
		}
	}
	trust = &ki_reader_finish(reader)->trust;
	contents.lost = trust->lost_records;
	contents.complete = !trust->incomplete;
	return contents;
}

static off_t resize_first_file(off_t change)
{
	struct stat file;
	glob_t found;

	REQUIRE(!glob("trace/ki.[bc]*.000.*", 0, NULL, &found));
	REQUIRE(!stat(found.gl_pathv[0], &file) &&
		!truncate(found.gl_pathv[0], file.st_size + change));
	globfree(&found);
	return file.st_size + change;
}

TEST(loss_counts_at_the_very_start_and_end)
{
	struct contents got;

	begin(KI_FORMAT_PLAIN, 0);
	rings[1]->lost = 5;
	produce(1, 1000);
	REQUIRE(!run.source->ops->drain(run.source, -1ULL, &err));
	produce(1, 1000);
	missed = 3;
	end();
	got = read_back();
	EXPECT_EQ(got.kept, 2 * PER_RING);
	EXPECT_EQ(got.kept + got.lost, 5 + 2000 + 3);
	EXPECT(got.complete);
}

static void add_runs(enum ki_format format)
{
	struct contents got;

	for (int i = 1; i <= 3; i++) {
		/* The format of the first run stays. */
		begin(i == 3 ? !format : format, 0);
		produce_drained(0, 4000);
		EXPECT(!run.source->ops->flush(run.source, &err));
		EXPECT_EQ(read_back().kept, i * 8000 - 4000);
		produce_drained(0, 4000);
		end();
	}
	got = read_back();
	EXPECT(got.kept == 24000 && got.startups == 3 && !got.lost && got.complete);
}

TEST(runs_add_up)
{
	add_runs(KI_FORMAT_PLAIN);
	EXPECT_EQ(resize_first_file(0) / KI_CHUNK_SIZE,
		  24000 * sizeof(struct ki_vector) / KI_CHUNK_SIZE);
}

TEST(compressed_runs_add_up)
{
	add_runs(KI_FORMAT_ZSTD);
	EXPECT(resize_first_file(0) < KI_CHUNK_SIZE);
}

TEST(compact_runs_add_up)
{
	add_runs(KI_FORMAT_COMPACT);
	EXPECT(resize_first_file(0) < 24000L * 6);
}

TEST(a_compact_run_goes_on_after_a_torn_frame)
{
	u64 intact;

	begin(KI_FORMAT_COMPACT, 0);
	produce_drained(0, 8000);
	end();
	resize_first_file(-20);
	intact = read_back().kept;
	EXPECT(intact > 0 && intact < 8000 && !read_back().complete);
	begin(KI_FORMAT_COMPACT, 0);
	produce_drained(0, 100);
	end();
	EXPECT(read_back().complete && read_back().kept == intact + 100);
}

TEST(a_run_goes_on_from_what_a_crash_left)
{
	/* Inside the last record, and inside the last chunk's header. */
	for (int i = 0; i < 4; i++) {
		enum ki_format compress = i & 1 ? KI_FORMAT_ZSTD : KI_FORMAT_PLAIN;
		u64 intact;

		begin(compress, 0);
		produce_drained(0, 8000);
		end();
		resize_first_file(i == 2 ? KI_CHUNK_SIZE + 10 - resize_first_file(0) :
					   -20 * (i + 1));
		intact = read_back().kept;
		EXPECT(intact > 5000 && intact <= 8000);

		begin(compress, 0);
		produce_drained(0, 100);
		end();
		EXPECT(read_back().complete);
		EXPECT(read_back().kept >= (compress ? 5000 : intact) + 100);
		REQUIRE(!dir_open(&run.dir, ".", false, &err) &&
			!dir_remove(&run.dir, "trace", &err));
		dir_close(&run.dir);
	}
}

TEST(a_flight_recorder_keeps_the_latest_of_every_cpu)
{
	struct contents got;

	begin(KI_FORMAT_PLAIN, KI_CHUNK_SIZE);
	for (int dumps = 0; dumps < 2; dumps++) {
		produce_drained(1, 10);
		produce_drained(0, 600000);
		produce_drained(1, 10);
		EXPECT(!run.source->ops->flush(run.source, &err));
		trace_writer_begin_dump(&run.writer, 1ULL << 40);
		while (trace_writer_step_dump(&run.writer))
			;
		got = read_back();
		EXPECT(got.last == serial && got.kept == (u64)(got.last - got.first + 1));
		EXPECT(got.startups == 1 && !got.lost && got.complete);
		EXPECT(got.kept < 600000 && resize_first_file(0) > 4L * KI_CHUNK_SIZE);
	}
	end();
}

TEST(a_stack_starts_at_the_caller_of_schedule)
{
	static struct kallsyms kallsyms;
	const u64 frames[] = { KI_STACK_KERNEL, 0x9000, 0x210,	       0x310, 0x410,
			       0x8010,		0x510,	KI_STACK_USER, 7 };
	u64 memory[64] = {};
	struct ki_switch *record = (void *)memory;

	REQUIRE(!kallsyms_index(
		&kallsyms,
		strdup("100 T _stext\n200 T bpf_trace_run4\n300 t __schedule\n"
		       "400 T schedule\n500 T vfs_read\n600 T _etext\n8000 t nfs_wait\t[nfs]\n")));
	record->h = (struct ki_header){ .type = KI_SCHED_SWITCH,
					.length = sizeof(*record) + sizeof(frames) };
	record->depth = ARRAY_SIZE(frames);
	memcpy(record->stack, frames, sizeof(frames));
	stacks_tidy(&kallsyms, &record->h);
	EXPECT(record->depth == 5 && record->h.length == sizeof(*record) + 5 * sizeof(u64));
	EXPECT(!memcmp(record->stack + 1, frames + 5, 4 * sizeof(u64)));
	EXPECT(kallsyms_find(&kallsyms, 0x8010)->used && !kallsyms_find(&kallsyms, 0x410)->used);
	kallsyms_free(&kallsyms);
}

/* Makes a program begin by reading past the end of its arguments. */
static void spoil_program(char *image, size_t size, const char *section_name)
{
	const u8 bad_load[] = { 0x79, 0x10, 0x00, 0x10, 0, 0, 0, 0 };
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_memory(image, size);
	REQUIRE(elf && !elf_getshdrstrndx(elf, &names));
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header))
		if (!strcmp(elf_strptr(elf, names, header.sh_name), section_name))
			memcpy(image + header.sh_offset, bad_load, sizeof(bad_load));
	elf_end(elf);
}

TEST(the_verifier_is_named_and_other_types_still_run)
{
	struct bpf_image image = trace_bpf_image();
	__auto_free char *copy = malloc(image.size);
	struct tracer_options options = { .backend_context = &image, .ring_size = RING_MIN_SIZE };
	struct tracer *tracer;
	u64 records, lost;

	if (geteuid())
		SKIP("needs root");
	REQUIRE(copy);
	image.data = memcpy(copy, image.data, image.size);
	spoil_program(copy, image.size, "tp_btf/sys_exit");
	REQUIRE(!tracer_open(&options, &tracer, &err));
	tracer_config(tracer)->flags = TRACE_BY_TASK;
	tracer_config(tracer)->types = KI_BIT(KI_SYSCALL_ENTER) | KI_BIT(KI_SYSCALL_EXIT);
	EXPECT(!tracer_apply(tracer, &err));
	EXPECT_EQ(tracer_attached(tracer), KI_BIT(KI_SYSCALL_ENTER));
	EXPECT_HAS(tracer_why_missing(tracer, KI_SYSCALL_EXIT),
		   "verifier rejected on_sys_exit (invalid");

	EXPECT(!tracer_mark(tracer, gettid(), TRACE_MARK_THREAD, 0, &err));
	getppid();
	for (u32 cpu = 0; cpu < tracer_backend(tracer)->cpu_count; cpu++)
		tracer_next_chunk(tracer, cpu, true);
	tracer_totals(tracer, &records, &lost);
	EXPECT(records >= 2);
	tracer_close(tracer);
}
