// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/live/feed.h"

#include "collect/live/stream.h"
#include "collect/procfs.h"
#include "collect/trace/side.h"
#include "recording/ki/check.h"
#include "recording/ki/types.h"

/* The types without which a view would be wrong, rather than only poorer. */
#define NEEDED_TYPES                                                                    \
	(KI_BIT(KI_SCHED_SWITCH) | KI_BIT(KI_SCHED_WAKEUP) | KI_BIT(KI_SYSCALL_ENTER) | \
	 KI_BIT(KI_SYSCALL_EXIT) | KI_BIT(KI_BLOCK_RQ_ISSUE) | KI_BIT(KI_BLOCK_RQ_COMPLETE))

struct live_feed {
	const struct collect_config *config;
	struct live_stream stream;
	struct live_facts facts;
	u64 time; /* of the latest record */
	u64 next_seqno[KI_MAX_CPUS];
};

static void take_file_name(void *context, u64 time, u32 dev, u64 inode, const char *path)
{
	ki_names_add_inode(((struct live_feed *)context)->facts.names, dev, inode, time, path);
}

static void print_kallsyms(FILE *out, void *unused)
{
	side_print_file(out, "/proc/kallsyms");
}

static int describe_machine(struct live_feed *feed, const struct recording *scratch, int cgroup_fd,
			    struct err *err)
{
	struct side_files side = {
		.dir = &scratch->dir,
		.tag = scratch->trace.tag,
		.filter = &feed->config->filter,
		.cgroup_fd = cgroup_fd,
	};
	int ret = side_files_begin(&side, tracer_kallsyms(feed->stream.tracer), err);

	if (!ret)
		ret = side_files_tasks(&side, err);
	if (!ret)
		ret = side_file_write(&side, "kallsyms", print_kallsyms, NULL, err);
	side_files_close(&side);
	if (ret)
		return ret;
	feed->facts.names = ki_names_load(scratch);
	return feed->facts.names ? 0 : fail_memory(err);
}

static int prepare(struct live_feed *feed, const struct recording *scratch, struct err *err)
{
	const struct collect_config *config = feed->config;
	const struct collect_filter *filter = &config->filter;
	struct tracer_options options = { .ring_size = config->buffer_size,
					  .msr = config->msr,
					  .file_name = take_file_name,
					  .context = feed };
	__auto_close int cgroup_fd = filter->cgroup ? cgroup_open(filter->cgroup, err) : -1;
	int ret;

	if (filter->cgroup && cgroup_fd < 0)
		return cgroup_fd;
	ret = proc_check_tasks(&filter->pids, &filter->tids, "--tid", err);
	if (!ret)
		ret = live_stream_open(&feed->stream, config->backend, options, err);
	if (!ret)
		ret = describe_machine(feed, scratch, cgroup_fd, err);
	if (ret)
		return ret;
	if (proc_family(&filter->pids, &feed->facts.family))
		return fail_memory(err);
	feed->facts.backend = feed->stream.backend;
	feed->facts.msr_present = tracer_backend(feed->stream.tracer)->msr_present;
	return tracer_set_filter(feed->stream.tracer, filter, &feed->facts.family, cgroup_fd, err);
}

int live_feed_open(struct live_feed **feed, const struct collect_config *config,
		   const struct recording *scratch, struct err *err)
{
	*feed = calloc(1, sizeof(**feed));
	if (!*feed)
		return fail_memory(err);
	(*feed)->config = config;

	int ret = prepare(*feed, scratch, err);

	if (ret)
		live_feed_close(take_ptr(*feed));
	return ret;
}

int live_feed_start(struct live_feed *feed, struct err *err)
{
	const struct collect_config *config = feed->config;
	struct tracer *tracer = feed->stream.tracer;

	tracer_config(tracer)->types = config->trace_types;

	int ret = tracer_apply(tracer, err);
	u64 missing = config->trace_types & (config->trace_named | NEEDED_TYPES) &
		      ~tracer_attached(tracer);

	for (; missing && !ret; missing &= missing - 1) {
		u32 type = __builtin_ctzll(missing);
		struct err text;

		err_format(&text, 0, "%s is not traced: %s", ki_type_name(type),
			   tracer_why_missing(tracer, type));
		if (name_list_add(&feed->facts.warnings, text.message))
			ret = fail_memory(err);
	}
	return ret;
}

void live_feed_close(struct live_feed *feed)
{
	if (!feed)
		return;
	live_stream_close(&feed->stream);
	ki_names_free(feed->facts.names);
	array_free(&feed->facts.family);
	name_list_free(&feed->facts.warnings);
	free(feed);
}

const struct live_facts *live_feed_facts(const struct live_feed *feed)
{
	return &feed->facts;
}

u64 live_feed_poll(struct live_feed *feed, u64 until)
{
	return live_stream_poll(&feed->stream, until);
}

bool live_feed_wait(const struct live_feed *feed, u64 until, int wake_fd)
{
	return live_stream_wait(&feed->stream, until, wake_fd);
}

/* Adds the gap, if there is one, that ends at this record. */
static bool add_gap(struct live_feed *feed, const struct ki_header *record, struct ki_batch *batch)
{
	u64 *next_seqno = &feed->next_seqno[record->cpu];

	if (likely(record->seqno <= *next_seqno))
		return false;

	struct ki_gap gap = {
		.h = { .time = feed->time ?: record->time,
		       .type = KI_GAP,
		       .length = sizeof(gap),
		       .cpu = record->cpu },
		.until = record->time,
		.lost = record->seqno - *next_seqno,
	};

	ki_batch_add(batch, &gap.h);
	*next_seqno = record->seqno;
	return true;
}

int live_feed_read(struct live_feed *feed, u64 limit, struct ki_batch *batch, struct err *err)
{
	struct ki_merge *merge = &feed->stream.merge;
	const struct ki_header *record, *follower = NULL;

	ki_batch_clear(batch);
	while (!ki_batch_full(batch)) {
		/* A gap is told where it begins, if the record that ends it is at hand by then. */
		if (follower && add_gap(feed, follower, batch))
			continue;
		record = ki_merge_peek(merge, limit);
		follower = NULL;
		if (!record)
			break;
		if (add_gap(feed, record, batch))
			continue;
		if (record->type != KI_GAP_END && !ki_record_fault(record))
			ki_batch_add(batch, record);
		feed->time = record->time;
		feed->next_seqno[record->cpu] = record->seqno + 1;
		ki_merge_pop(merge);
		follower = ki_merge_next_of(merge, record->cpu);
	}
	if (merge->broken)
		return fail(err, -EIO,
			    "the %s back end gave a malformed record; try the other --backend",
			    feed->stream.backend);
	return batch->count;
}
