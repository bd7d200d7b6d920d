// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/live/trace.h"

#include "collect/collector.h"
#include "recording/ki/queues.h"

/* The types without which a view would be wrong, rather than only poorer. */
#define NEEDED_TYPES                                                                    \
	(KI_BIT(KI_SCHED_SWITCH) | KI_BIT(KI_SCHED_WAKEUP) | KI_BIT(KI_SYSCALL_ENTER) | \
	 KI_BIT(KI_SYSCALL_EXIT) | KI_BIT(KI_BLOCK_RQ_ISSUE) | KI_BIT(KI_BLOCK_RQ_COMPLETE))
#define MAX_WAIT_MS 50
/* With this much in memory, further records wait in the rings. */
#define MAX_QUEUED (8 << 20)

struct live_trace {
	struct sink sink;
	struct collector *collector;
	struct live_facts facts;
	struct ki_queues queues;
	u32 cpu_count;
	u64 sync_times[KI_MAX_CPUS];
};

static struct live_trace *trace_of(struct sink *sink)
{
	return container_of(sink, struct live_trace, sink);
}

static void take_warning(struct sink *sink, const char *message)
{
	manifest_warn(&trace_of(sink)->facts.manifest, "%s", message);
}

static void take_file_name(struct sink *sink, u64 time, u32 dev, u64 inode, const char *path)
{
	ki_names_add_inode(trace_of(sink)->facts.names, dev, inode, time, path);
}

static int take_chunk(struct sink *sink, u32 cpu, const struct ki_chunk *chunk, struct err *err)
{
	struct live_trace *trace = trace_of(sink);
	const struct ki_queue *queue = &trace->queues.cpus[cpu];

	trace->cpu_count = max(trace->cpu_count, cpu + 1);
	for (const struct ki_header *record = NULL; (record = ki_chunk_next(chunk, record));)
		if (ki_queues_add(&trace->queues, record))
			return fail_memory(err);
	trace->sync_times[cpu] = max(trace->sync_times[cpu], chunk->sync_time);
	return queue->bytes.count - queue->taken > MAX_QUEUED ? SINK_IS_FULL : 0;
}

static int start(struct live_trace *trace, struct collect_config *config, struct err *err)
{
	struct manifest *manifest = &trace->facts.manifest;
	int ret;

	config->no_samples = true;
	config->trace_named |= NEEDED_TYPES;
	manifest_describe_host(manifest);
	ret = collector_open(&trace->collector, config, &trace->sink, manifest, err);
	if (ret)
		return ret;
	collector_describe(trace->collector);
	trace->facts.names = ki_names_new(manifest);
	if (!trace->facts.names)
		return fail_memory(err);
	return live_names_survey(trace->facts.names, &config->filter, err) ?:
		       collector_start(trace->collector, err);
}

int live_trace_start(struct live_trace **trace, struct collect_config *config, struct err *err)
{
	int ret;

	*trace = calloc(1, sizeof(**trace));
	if (!*trace)
		return fail_memory(err);
	(*trace)->sink = (struct sink){ .warn = take_warning,
					.chunk = take_chunk,
					.file_name = take_file_name };
	ret = start(*trace, config, err);
	if (ret)
		live_trace_close(take_ptr(*trace));
	return ret;
}

void live_trace_close(struct live_trace *trace)
{
	if (!trace)
		return;
	collector_close(trace->collector);
	ki_queues_free(&trace->queues);
	ki_names_free(trace->facts.names);
	manifest_free(&trace->facts.manifest);
	free(trace);
}

const struct live_facts *live_trace_facts(const struct live_trace *trace)
{
	return &trace->facts;
}

int live_trace_poll(struct live_trace *trace, u64 until, u64 *limit, struct err *err)
{
	/* Every flush gives a chunk of each CPU, so the first shows how many there are. */
	int ret = collector_drain(trace->collector, err) ?: collector_flush(trace->collector, err);

	if (ret)
		return ret;
	*limit = until;
	for (u32 cpu = 0; cpu < trace->cpu_count; cpu++)
		*limit = min(*limit, trace->sync_times[cpu] - 1);
	return ki_queues_settle(&trace->queues) ? fail_memory(err) : 0;
}

size_t live_trace_read(struct live_trace *trace, u64 limit, struct ki_batch *batch)
{
	return ki_queues_read(&trace->queues, limit, batch);
}

bool live_trace_wait(struct live_trace *trace, u64 until, int wake_fd)
{
	struct pollfd fds[1 + COLLECTOR_POLL_ROOM] = { { wake_fd, POLLIN } };
	u64 now = now_ns(), left_ms = until > now ? (until - now) / NS_PER_MS + 1 : 0;

	return collector_wait(trace->collector, fds, 1, min(left_ms, (u64)MAX_WAIT_MS)) < 0 ||
	       fds[0].revents;
}
