// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/live/trace.h"

#include "collect/collector.h"
#include "recording/ki/check.h"
#include "recording/ki/tournament.h"

/* The types without which a view would be wrong, rather than only poorer. */
#define NEEDED_TYPES                                                                    \
	(KI_BIT(KI_SCHED_SWITCH) | KI_BIT(KI_SCHED_WAKEUP) | KI_BIT(KI_SYSCALL_ENTER) | \
	 KI_BIT(KI_SYSCALL_EXIT) | KI_BIT(KI_BLOCK_RQ_ISSUE) | KI_BIT(KI_BLOCK_RQ_COMPLETE))
#define MAX_WAIT_MS 50
/* With this much in memory, further records wait in the rings. */
#define MAX_QUEUED (8 << 20)

/* One CPU's records and gaps that have left its ring, and wait for their turn. */
struct cpu_queue {
	ARRAY(u8) bytes;
	size_t taken;
	u64 next_seqno;
	u64 last_time;
	u64 sync_time;
};

struct live_trace {
	struct sink sink;
	struct collector *collector;
	struct live_facts facts;
	struct tournament tree;
	u64 time; /* of the latest record that was delivered */
	u32 cpu_count;
	struct cpu_queue queues[KI_MAX_CPUS];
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

static bool enqueue(struct cpu_queue *queue, const struct ki_header *record)
{
	if (!array_reserve(&queue->bytes, queue->bytes.count + record->length))
		return false;
	memcpy(queue->bytes.items + queue->bytes.count, record, record->length);
	queue->bytes.count += record->length;
	return true;
}

/* A gap is told where it begins, unless later records of other CPUs have been delivered. */
static bool enqueue_gap(const struct live_trace *trace, struct cpu_queue *queue,
			const struct ki_header *next)
{
	struct ki_gap gap = {
		.h = { .time = max(queue->last_time, trace->time) ?: next->time,
		       .type = KI_GAP,
		       .length = sizeof(gap),
		       .cpu = next->cpu },
		.until = next->time,
		.lost = next->seqno - queue->next_seqno,
	};

	return enqueue(queue, &gap.h);
}

static int take_chunk(struct sink *sink, u32 cpu, const struct ki_chunk *chunk, struct err *err)
{
	struct live_trace *trace = trace_of(sink);
	struct cpu_queue *queue = &trace->queues[cpu];

	trace->cpu_count = max(trace->cpu_count, cpu + 1);
	for (const struct ki_header *record = NULL; (record = ki_chunk_next(chunk, record));) {
		if (record->seqno > queue->next_seqno && !enqueue_gap(trace, queue, record))
			return fail_memory(err);
		if (record->type != KI_GAP_END && !ki_record_fault(record) &&
		    !enqueue(queue, record))
			return fail_memory(err);
		queue->next_seqno = record->seqno + 1;
		queue->last_time = record->time;
	}
	queue->sync_time = max(queue->sync_time, chunk->sync_time);
	return queue->bytes.count > MAX_QUEUED ? SINK_IS_FULL : 0;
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
	for (u32 cpu = 0; cpu < trace->cpu_count; cpu++)
		array_free(&trace->queues[cpu].bytes);
	free(trace->tree.nodes);
	ki_names_free(trace->facts.names);
	manifest_free(&trace->facts.manifest);
	free(trace);
}

const struct live_facts *live_trace_facts(const struct live_trace *trace)
{
	return &trace->facts;
}

static const struct ki_header *first_in(const struct cpu_queue *queue)
{
	return queue->taken < queue->bytes.count ?
		       (const void *)(queue->bytes.items + queue->taken) :
		       NULL;
}

static struct tournament_entry enter(struct live_trace *trace, u32 cpu)
{
	const struct ki_header *record = first_in(&trace->queues[cpu]);

	return tournament_update(trace->tree, cpu, record ? record->time : KI_FOREVER);
}

int live_trace_poll(struct live_trace *trace, u64 until, u64 *limit, struct err *err)
{
	int ret;

	for (struct cpu_queue *queue = trace->queues; queue < trace->queues + trace->cpu_count;
	     queue++) {
		if (!queue->taken)
			continue;
		queue->bytes.count -= queue->taken;
		memmove(queue->bytes.items, queue->bytes.items + queue->taken, queue->bytes.count);
		queue->taken = 0;
	}
	/* Every flush gives a chunk of each CPU, so the first shows how many there are. */
	ret = collector_drain(trace->collector, err) ?: collector_flush(trace->collector, err);
	if (ret)
		return ret;
	if (!trace->tree.nodes && tournament_init(&trace->tree, trace->cpu_count))
		return fail_memory(err);
	*limit = until;
	for (u32 cpu = 0; cpu < trace->cpu_count; cpu++) {
		*limit = min(*limit, trace->queues[cpu].sync_time - 1);
		enter(trace, cpu);
	}
	return 0;
}

size_t live_trace_read(struct live_trace *trace, u64 limit, struct ki_batch *batch)
{
	struct tournament_entry next = tournament_winner(&trace->tree);

	ki_batch_clear(batch);
	while (next.time <= limit && next.time != KI_FOREVER && !ki_batch_full(batch)) {
		struct cpu_queue *queue = &trace->queues[next.stream];
		const struct ki_header *record = (const void *)(queue->bytes.items + queue->taken);

		ki_batch_add(batch, record);
		trace->time = record->time;
		queue->taken += record->length;
		next = enter(trace, next.stream);
	}
	return batch->count;
}

bool live_trace_wait(struct live_trace *trace, u64 until, int wake_fd)
{
	struct pollfd fds[1 + COLLECTOR_POLL_ROOM] = { { wake_fd, POLLIN } };
	u64 now = now_ns(), left_ms = until > now ? (until - now) / NS_PER_MS + 1 : 0;

	return collector_wait(trace->collector, fds, 1, min(left_ms, (u64)MAX_WAIT_MS)) < 0 ||
	       fds[0].revents;
}
