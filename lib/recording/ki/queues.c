// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/ki/queues.h"

#include "recording/ki/check.h"

static bool enqueue(struct ki_queue *queue, const struct ki_header *record)
{
	if (queue->taken) {
		queue->bytes.count -= queue->taken;
		memmove(queue->bytes.items, queue->bytes.items + queue->taken, queue->bytes.count);
		queue->taken = 0;
	}
	if (!array_reserve(&queue->bytes, queue->bytes.count + record->length))
		return false;
	memcpy(queue->bytes.items + queue->bytes.count, record, record->length);
	queue->bytes.count += record->length;
	return true;
}

/* A gap is told where it begins, unless later records of other CPUs have been delivered. */
static bool enqueue_gap(const struct ki_queues *queues, struct ki_queue *queue,
			const struct ki_header *next)
{
	struct ki_gap gap = {
		.h = { .time = max(queue->last_time, queues->time) ?: next->time,
		       .type = KI_GAP,
		       .length = sizeof(gap),
		       .cpu = next->cpu },
		.until = next->time,
		.lost = next->seqno - queue->next_seqno,
	};

	return enqueue(queue, &gap.h);
}

int ki_queues_add(struct ki_queues *queues, const struct ki_header *record)
{
	struct ki_queue *queue = &queues->cpus[record->cpu];

	queues->cpu_count = max(queues->cpu_count, record->cpu + 1U);
	if (record->seqno > queue->next_seqno && !enqueue_gap(queues, queue, record))
		return -ENOMEM;
	if (record->type != KI_GAP_END && !ki_record_fault(record) && !enqueue(queue, record))
		return -ENOMEM;
	queue->next_seqno = record->seqno + 1;
	queue->last_time = record->time;
	return 0;
}

static const struct ki_header *first_in(const struct ki_queue *queue)
{
	return queue->taken < queue->bytes.count ?
		       (const void *)(queue->bytes.items + queue->taken) :
		       NULL;
}

static struct tournament_entry enter(struct ki_queues *queues, u32 cpu)
{
	const struct ki_header *record = first_in(&queues->cpus[cpu]);

	return tournament_update(queues->tree, cpu, record ? record->time : KI_FOREVER);
}

int ki_queues_settle(struct ki_queues *queues)
{
	if (!queues->tree.nodes || queues->tree.leaves < queues->cpu_count) {
		free(queues->tree.nodes);
		if (tournament_init(&queues->tree, queues->cpu_count))
			return -ENOMEM;
	}
	for (u32 cpu = 0; cpu < queues->cpu_count; cpu++)
		enter(queues, cpu);
	return 0;
}

size_t ki_queues_read(struct ki_queues *queues, u64 limit, struct ki_batch *batch)
{
	struct tournament_entry next = tournament_winner(&queues->tree);

	ki_batch_clear(batch);
	while (next.time <= limit && next.time != KI_FOREVER && !ki_batch_full(batch)) {
		struct ki_queue *queue = &queues->cpus[next.stream];
		const struct ki_header *record = (const void *)(queue->bytes.items + queue->taken);

		ki_batch_add(batch, record);
		queues->time = record->time;
		queue->taken += record->length;
		next = enter(queues, next.stream);
	}
	return batch->count;
}

void ki_queues_free(struct ki_queues *queues)
{
	for (u32 cpu = 0; cpu < queues->cpu_count; cpu++)
		array_free(&queues->cpus[cpu].bytes);
	free(take_ptr(queues->tree.nodes));
}
