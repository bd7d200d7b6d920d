// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/trace/tracer.h"

#include <sched.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>

#include "collect/trace/chunker.h"
#include "collect/trace/stacks.h"

/* A busy CPU writes several hundred megabytes a second, and the reader may be kept waiting. */
#define DEFAULT_RING_SIZE (32 << 20)
#define SMALLEST_DEFAULT_RING (2 << 20)
#define DEFAULT_RINGS_TOTAL (128 << 20)
#define DEFAULT_SHARE_OF_MEMORY 32

#define INITIAL_PID_NAMESPACE 0xeffffffcU
#define SYNC_PATIENCE_NS (20 * NS_PER_MS)

/* The reader's side of one ring. */
struct ring_reader {
	struct ring *ring;
	u64 key;
	u32 tail;
	u32 lost; /* as much of ring->lost as the numbering shows */
	bool gap_open; /* no record follows the latest loss yet */
	struct chunker chunker;
};

struct tracer {
	struct tracer_options options;
	struct trace_backend *backend;
	struct trace_config config;
	struct ring_reader *readers;
	struct kallsyms *kallsyms;
	struct kallsyms own_kallsyms; /* used if the options lend none */
	u64 attached;
	bool running;
	/* The startup record goes to one CPU, and so does loss that has no CPU. */
	struct ki_startup startup;
	bool startup_due;
	u64 missed; /* the back end's count, when it was last read */
	u64 skipped; /* the part of `lost` that came from it */
	u64 tick_time;
	u64 records, lost;
};

static u32 default_ring_size(void)
{
	u64 memory = (u64)get_phys_pages() * getpagesize() / DEFAULT_SHARE_OF_MEMORY;
	u64 share = min(memory, (u64)DEFAULT_RINGS_TOTAL) / get_nprocs();
	u32 size = DEFAULT_RING_SIZE;

	while (size > share && size > SMALLEST_DEFAULT_RING)
		size /= 2;
	return size;
}

/* Where memory is short, the rings shrink. */
static int open_backend(struct tracer *tracer, struct err *err)
{
	const struct tracer_options *options = &tracer->options;
	trace_backend_open_fn *open_fn = options->backend ?: trace_bpf_open;
	u32 size = options->ring_size ? RING_MIN_SIZE : default_ring_size();
	int ret;

	while (size < options->ring_size && size < RING_MAX_SIZE)
		size *= 2;
	do {
		ret = open_fn(options->backend_context, size, options->msr, &tracer->backend, err);
		size /= 2;
	} while ((ret == -ENOMEM || ret == -E2BIG) && size >= RING_MIN_SIZE);
	return ret;
}

static int open_readers(struct tracer *tracer, struct err *err)
{
	tracer->readers = calloc(tracer->backend->cpu_count, sizeof(*tracer->readers));
	if (!tracer->readers)
		return fail_memory(err);
	for (u32 cpu = 0; cpu < tracer->backend->cpu_count; cpu++) {
		struct ring_reader *reader = &tracer->readers[cpu];

		reader->ring = tracer->backend->rings[cpu];
		if (reader->ring)
			reader->key = reader->ring->key;
		if (chunker_init(&reader->chunker, cpu))
			return fail_memory(err);
	}
	return 0;
}

static u32 own_pid_namespace(void)
{
	struct stat info;

	if (stat("/proc/self/ns/pid", &info) || info.st_ino == INITIAL_PID_NAMESPACE)
		return 0;
	return info.st_ino;
}

int tracer_open(const struct tracer_options *options, struct tracer **result, struct err *err)
{
	struct tracer *tracer = calloc(1, sizeof(*tracer));
	int ret;

	if (!tracer)
		return fail_memory(err);
	tracer->options = *options;
	tracer->kallsyms = options->kallsyms ?: &tracer->own_kallsyms;
	tracer->config.pid_namespace = own_pid_namespace();
	tracer->config.collector = gettid();
	tracer->config.flags = options->msr ? TRACE_MSR : 0;
	ret = open_backend(tracer, err) ?: open_readers(tracer, err);
	if (ret)
		tracer_close(tracer);
	else
		*result = tracer;
	return ret;
}

void tracer_close(struct tracer *tracer)
{
	if (!tracer)
		return;
	for (u32 cpu = 0; tracer->readers && cpu < tracer->backend->cpu_count; cpu++)
		chunker_free(&tracer->readers[cpu].chunker);
	if (tracer->backend)
		tracer->backend->ops->close(tracer->backend);
	kallsyms_free(&tracer->own_kallsyms);
	free(tracer->readers);
	free(tracer);
}

struct trace_config *tracer_config(struct tracer *tracer)
{
	return &tracer->config;
}

static bool any_bit(const u8 *bits, size_t size)
{
	return bits[0] || memcmp(bits, bits + 1, size - 1);
}

static u64 features_of(const struct trace_config *config)
{
	const size_t size = sizeof(config->ignored_syscalls[0]);
	u32 flags = config->flags;

	return (flags & TRACE_BY_TASK ? KI_FILTER_TASK | KI_FILTER_TASK_GROUP : 0) |
	       (flags & TRACE_BY_CGROUP ? KI_FILTER_TASK_GROUP : 0) |
	       (flags & TRACE_BY_DEV ? KI_FILTER_DEVICE : 0) |
	       (flags & TRACE_BY_CPU ? KI_FILTER_CPU : 0) |
	       (flags & TRACE_MSR ? KI_FEATURE_MSR : 0) |
	       (any_bit(config->ignored_syscalls[0], size) ? KI_FILTER_SYSCALL64 : 0) |
	       (any_bit(config->ignored_syscalls[1], size) ? KI_FILTER_SYSCALL32 : 0);
}

static u32 first_cpu(const struct tracer *tracer)
{
	const struct trace_config *config = &tracer->config;

	for (u32 cpu = 0; cpu < tracer->backend->cpu_count; cpu++)
		if (tracer->readers[cpu].ring &&
		    (!(config->flags & TRACE_BY_CPU) || config->cpus[cpu / 8] >> cpu % 8 & 1))
			return cpu;
	return 0;
}

static void prepare_startup(struct tracer *tracer)
{
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);
	tracer->startup = (struct ki_startup){
		.h = { .time = now_ns(),
		       .type = KI_STARTUP,
		       .length = sizeof(struct ki_startup),
		       .cpu = first_cpu(tracer) },
		.wall_sec = wall.tv_sec,
		.wall_nsec = wall.tv_nsec,
		.types = tracer->attached & KI_LIKI_TYPES,
		.features = features_of(&tracer->config),
	};
	tracer->startup_due = true;
}

static int configure(struct tracer *tracer, u32 extra_flags, struct err *err)
{
	struct trace_config config = tracer->config;
	int ret;

	config.flags |= extra_flags;
	ret = tracer->backend->ops->configure(tracer->backend, &config, &tracer->attached, err);
	tracer->attached |= config.types & KI_BIT(KI_STARTUP);
	return ret;
}

static void count_missed(struct tracer *tracer)
{
	struct ring_reader *reader = &tracer->readers[tracer->startup.h.cpu];
	u64 missed;

	if (!tracer->backend->ops->missed)
		return;
	missed = tracer->backend->ops->missed(tracer->backend) - tracer->missed;
	tracer->missed += missed;
	tracer->skipped += missed;
	tracer->lost += missed;
	reader->chunker.seqno += missed;
	reader->gap_open |= missed;
}

int tracer_apply(struct tracer *tracer, struct err *err)
{
	bool running = tracer->config.types && !(tracer->config.flags & TRACE_PAUSED);
	struct err ignored;
	int ret;

	/* Without the kernel's symbols, stacks only keep a few frames too many. */
	if ((tracer->config.types & TYPES_WITH_ADDRESSES) && !tracer->kallsyms->text)
		kallsyms_load(tracer->kallsyms, &ignored);

	/* Attaching is slow. Doing it first lets every type begin at the startup record. */
	if (running && !tracer->running) {
		ret = configure(tracer, TRACE_PAUSED, err);
		if (ret)
			return ret;
		if (tracer->backend->ops->missed)
			tracer->missed = tracer->backend->ops->missed(tracer->backend);
		prepare_startup(tracer);
	}
	ret = configure(tracer, 0, err);
	if (ret)
		return ret;
	if (tracer->running && !running)
		count_missed(tracer);
	tracer->running = running;
	return 0;
}

int tracer_mark(struct tracer *tracer, u32 id, u16 set, u16 clear, struct err *err)
{
	struct trace_mark mark = { id, set, clear };

	if (id >= TRACE_ID_LIMIT && (id != TRACE_EVERY_ID || set))
		return fail(err, -EINVAL, "%u is not a task id; they are below %u", id,
			    TRACE_ID_LIMIT);
	return tracer->backend->ops->mark(tracer->backend, &mark, err);
}

u64 tracer_attached(const struct tracer *tracer)
{
	return tracer->attached;
}

const char *tracer_why_missing(const struct tracer *tracer, u32 type)
{
	struct trace_backend *backend = tracer->backend;
	const char *why =
		backend->ops->why_missing ? backend->ops->why_missing(backend, type) : NULL;

	return why ?: TRACER_NO_HOOK;
}

const struct trace_backend *tracer_backend(const struct tracer *tracer)
{
	return tracer->backend;
}

void tracer_poll(struct tracer *tracer)
{
	struct trace_backend *backend = tracer->backend;
	u64 now = now_ns();

	if (backend->ops->acknowledge)
		backend->ops->acknowledge(backend);
	if (!tracer->running || now - tracer->tick_time < NS_PER_S)
		return;
	tracer->tick_time = now;
	count_missed(tracer);
	if (backend->ops->tick)
		backend->ops->tick(backend);
}

static void pass_file_name(const struct tracer *tracer, const struct trace_file_name *name)
{
	size_t size = min((size_t)name->size, (size_t)TRACE_MAX_PATH);
	char path[TRACE_MAX_PATH];

	if (!tracer->options.file_name || !size || name->parts[size - 1])
		return;
	/* Each part takes the mirror image of its place. */
	for (size_t start = 0, length; start < size; start += length + 1) {
		length = strlen(name->parts + start);
		memcpy(path + size - start - length - 1, name->parts + start, length);
		path[size - start - 1] = start ? '/' : '\0';
	}
	/* A pipe that is in no directory has no name until /proc makes one up. */
	if (name->is_pipe && path[0] != '/')
		snprintf(path, sizeof(path), "pipe:[%llu]", name->inode);
	tracer->options.file_name(tracer->options.context, name->h.time, name->dev, name->inode,
				  path);
}

static void count_lost(struct tracer *tracer, struct ring_reader *reader, u32 ring_lost)
{
	s32 lost = ring_lost - reader->lost;

	if (likely(lost <= 0))
		return;
	reader->lost = ring_lost;
	reader->chunker.seqno += lost;
	reader->gap_open = true;
	tracer->lost += lost;
}

static bool add_record(struct tracer *tracer, struct ring_reader *reader,
		       const struct ring_record *record)
{
	struct ki_header *copy = chunker_end(&reader->chunker);

	if (unlikely(record->type == TRACE_FILE_NAME)) {
		pass_file_name(tracer, (const struct trace_file_name *)record);
		return true;
	}
	if (!chunker_has_room(&reader->chunker, record->length))
		return false;
	count_lost(tracer, reader, record->lost);
	memcpy(copy, record, record->length);
	if (KI_BIT(copy->type) & TYPES_WITH_ADDRESSES)
		stacks_tidy(tracer->kallsyms, copy);
	chunker_commit(&reader->chunker);
	reader->gap_open = false;
	tracer->records++;
	return true;
}

/* Moves the whole records that are older than until. False if the chunk fills first. */
static bool move_records(struct tracer *tracer, struct ring_reader *reader, u64 until)
{
	u32 size = tracer->backend->ring_size;
	const struct ring_record *record;
	bool room = true;

	if (!reader->ring)
		return true;
	while ((record = ring_peek(reader->ring, size, reader->key, reader->tail)) &&
	       record->time < until && (room = add_record(tracer, reader, record)))
		reader->tail += record->span;
	ring_release(reader->ring, reader->tail);
	return room;
}

static bool move_startup(struct tracer *tracer, struct ring_reader *reader)
{
	if (!tracer->startup_due || reader != &tracer->readers[tracer->startup.h.cpu])
		return true;
	if (!move_records(tracer, reader, tracer->startup.h.time) ||
	    !chunker_add(&reader->chunker, &tracer->startup.h))
		return false;
	tracer->startup_due = false;
	tracer->records++;
	return true;
}

/* Waits a little for the records that were begun before now, and shows any loss after them. */
static bool catch_up(struct tracer *tracer, struct ring_reader *reader, u64 now)
{
	struct ki_header gap_end = { .time = now, .type = KI_GAP_END, .length = sizeof(gap_end) };
	u32 head, lost;

	if (!reader->ring)
		return true;
	lost = ring_once(reader->ring->lost);
	head = ring_once(reader->ring->head);
	for (;;) {
		if (!move_records(tracer, reader, -1ULL))
			return false;
		/* A record may have given back part of its room, so head can move either way. */
		if ((s32)(reader->tail - head) >= 0 ||
		    reader->tail == ring_once(reader->ring->head))
			break;
		if (now_ns() - now > SYNC_PATIENCE_NS)
			return true;
		sched_yield();
	}
	count_lost(tracer, reader, lost);
	if (reader->gap_open && !chunker_add(&reader->chunker, &gap_end))
		return false;
	reader->gap_open = false;
	return true;
}

const struct ki_chunk *tracer_next_chunk(struct tracer *tracer, u32 cpu, bool sync)
{
	struct ring_reader *reader = &tracer->readers[cpu];
	u64 now = sync ? now_ns() : 0;

	chunker_ready(&reader->chunker);
	if (!move_startup(tracer, reader) ||
	    !(sync ? catch_up(tracer, reader, now) : move_records(tracer, reader, -1ULL)))
		return chunker_take(&reader->chunker);
	return sync ? chunker_sync(&reader->chunker, now) : NULL;
}

const struct ki_chunk *tracer_take_chunk(struct tracer *tracer, u32 cpu, enum tracer_take how)
{
	struct chunker *chunker = &tracer->readers[cpu].chunker;
	const struct ki_chunk *chunk = how == TAKE_AS_IT_STANDS ?
					       chunker_sync(chunker, 1) :
					       tracer_next_chunk(tracer, cpu, how == TAKE_SYNC);

	chunker->taken = chunk;
	return chunk;
}

void tracer_totals(const struct tracer *tracer, u64 *records, u64 *lost)
{
	*records = tracer->records;
	*lost = tracer->lost;
}

u64 tracer_skipped(const struct tracer *tracer)
{
	return tracer->skipped;
}
