// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows each block request from its insertion, through its issue, to its completion. */
#include "analysis/trace/state.h"

#define SECTOR_SIZE 512
/* Merged requests and lost records leave entries behind; past this, all are forgotten. */
#define MOST_REQUESTS 65536

struct request {
	struct tracked_task *task;
	u64 queued, issued;
	s32 cpu;
	bool sequential;
};

static struct tracked_disk *disk_of(struct trace *trace, u32 dev)
{
	struct tracked_disk *disk = map_get_pointer(&trace->disks, dev);

	if (disk)
		return disk;
	if (trace->disks.count >= MOST_DISKS) {
		trace->result.overflowed = true;
		return NULL;
	}
	disk = pool_take(trace, &trace->pool, sizeof(*disk));
	if (!disk || !trace_remember(trace, &trace->disks, dev, disk) ||
	    !trace_append(trace, &trace->disk_list, disk))
		return NULL;
	disk->pub.dev = dev;
	disk->pub.name = ki_names_disk(trace->config.names, dev);
	disk->pub.pci = ki_names_disk_pci(trace->config.names, dev);
	disk->next_sector = ~0ULL;
	return disk;
}

static enum trace_io_op op_of(const struct trace *trace, const struct ki_block *record)
{
	enum ki_block_op op = ki_block_op(trace->kernel, record->cmd_flags);

	return op == KI_OP_READ ? TRACE_READ : op == KI_OP_WRITE ? TRACE_WRITE : TRACE_OTHER_OP;
}

/* Requests have no id. From the issue on, the time of allocation parts two for one sector. */
static u64 key_of(const struct trace *trace, const struct ki_block *record, u64 allocated)
{
	u64 key = hash_mix(1, (u64)op_of(trace, record) << 32 | record->dev);

	key = hash_mix(key, ki_block_size_of(record)->nr_sectors ? record->sector : 0);
	return hash_mix(key, allocated);
}

static struct request *take(struct map *requests, u64 key)
{
	struct request *request = map_get_pointer(requests, key);

	map_remove(requests, key);
	return request;
}

static void forget(struct map *requests)
{
	map_for_each(requests, slot)
		free(slot->pointer);
	map_free(requests);
}

static void store(struct trace *trace, struct map *requests, u64 key, struct request request)
{
	struct request *stored = take(requests, key) ?: malloc(sizeof(*stored));

	if (requests->count >= MOST_REQUESTS)
		forget(requests);
	if (trace_check(trace, stored) && trace_remember(trace, requests, key, stored))
		*stored = request;
	else
		free(stored);
}

static void count_in_flight(struct trace *trace, struct tracked_disk *disk, int change)
{
	if (disk->in_flight)
		disk->pub.busy_ns += trace->now - disk->busy_since;
	disk->busy_since = trace->now;
	disk->in_flight += change;
	disk->pub.max_in_flight = max(disk->pub.max_in_flight, disk->in_flight);
}

static void issue(struct trace *trace, struct tracked_disk *disk, struct tracked_task *task,
		  const struct ki_block_issue *record)
{
	__auto_free struct request *queued = take(&trace->queued, key_of(trace, &record->rq, 0));
	struct request request = { .task = task, .issued = trace->now, .cpu = record->rq.h.cpu };
	u64 key = key_of(trace, &record->rq, record->start_time);

	/* One inserted before this request was allocated is the remains of another. */
	if (queued && queued->queued >= record->start_time) {
		request.task = queued->task;
		request.queued = queued->queued;
		request.cpu = queued->cpu;
	}
	if (record->size.nr_sectors) {
		request.sequential = record->rq.sector == disk->next_sector;
		disk->next_sector = record->rq.sector + record->size.nr_sectors;
	}
	if (!map_get(&trace->issued, key))
		count_in_flight(trace, disk, 1);
	store(trace, &trace->issued, key, request);
}

static void post_request(struct trace *trace, struct tracked_disk *disk, struct tracked_task *task,
			 const struct trace_io *io, bool sequential)
{
	struct trace_tally *tally = tally_of(trace, task, TALLY_DISK, disk);
	struct trace_disk_op *op = &disk->pub.ops[io->op];

	task->used_disk = true;
	tally_time(tally, io->issued ? io->completed - (io->queued ?: io->issued) : 0);
	if (io->op != TRACE_OTHER_OP)
		count_transfer(&tally->io, io->op == TRACE_WRITE, io->bytes);
	if (!task->pub.selected && filter_names_tasks(&trace->config.filter))
		return;
	op->count++;
	op->bytes += io->bytes;
	histogram_add(&op->size, io->bytes);
	if (!io->issued)
		return;
	op->sequential += sequential;
	op->random += io->bytes && !sequential;
	histogram_add(&op->queue, io->queued ? io->issued - io->queued : 0);
	histogram_add(&op->service, io->completed - io->issued);
}

static void complete(struct trace *trace, struct tracked_cpu *cpu, struct tracked_disk *disk,
		     const struct ki_block_complete *record, const struct request *request)
{
	struct trace_io io = {
		.task = request->task ? &request->task->pub : NULL,
		.cpu = request->cpu,
		.dev = record->rq.dev,
		.op = op_of(trace, &record->rq),
		.sector = record->rq.sector,
		.bytes = (u64)record->size.nr_sectors * SECTOR_SIZE,
		.queued = request->queued,
		.issued = request->issued,
		.completed = trace->now,
	};

	cpu->completed = trace->now;
	cpu->completed_dev = io.dev;
	if (request->task) {
		request->task->io_completed = trace->now;
		request->task->io_dev = io.dev;
	}
	if (!filter_dev(&trace->config.filter, io.dev))
		return;
	post_request(trace, disk, request->task ?: &trace->nobody, &io, request->sequential);
	trace_notify(trace, io, &io);
}

/* A completion, an abort or a requeue: the device no longer has the request. */
static void retire(struct trace *trace, struct tracked_cpu *cpu, struct tracked_disk *disk,
		   const struct ki_block_complete *record)
{
	__auto_free struct request *issued =
		take(&trace->issued, key_of(trace, &record->rq, record->start_time));
	struct request request = issued ? *issued : (struct request){ .cpu = record->rq.h.cpu };

	if (request.issued > disk->counted_since && disk->in_flight)
		count_in_flight(trace, disk, -1);
	if (record->rq.h.type == KI_BLOCK_RQ_COMPLETE) {
		complete(trace, cpu, disk, record, &request);
	} else if (record->rq.h.type == KI_BLOCK_RQ_REQUEUE) {
		disk->pub.requeues++;
		request.queued = request.queued ?: request.issued ?: trace->now;
		store(trace, &trace->queued, key_of(trace, &record->rq, 0), request);
	}
}

static void insert(struct trace *trace, struct tracked_task *task, const struct ki_block *record)
{
	u64 key = key_of(trace, record, 0);
	const struct request *requeued = map_get_pointer(&trace->queued, key);

	if (!requeued || !requeued->issued)
		store(trace, &trace->queued, key,
		      (struct request){ .task = task, .queued = trace->now, .cpu = record->h.cpu });
}

void disk_record(struct trace *trace, struct tracked_cpu *cpu, const struct ki_block *record)
{
	struct tracked_task *task = record->h.tid > 0 ? cpu->task : NULL;
	struct tracked_disk *disk = disk_of(trace, record->dev);

	if (!disk)
		return;
	if (record->h.type == KI_BLOCK_RQ_INSERT)
		insert(trace, task, record);
	else if (record->h.type == KI_BLOCK_RQ_ISSUE)
		issue(trace, disk, task, (const void *)record);
	else
		retire(trace, cpu, disk, (const void *)record);
}

void disks_close(struct trace *trace)
{
	for (size_t i = 0; i < trace->disk_list.count; i++)
		count_in_flight(trace, trace->disk_list.items[i], 0);
}

/* A lost completion must not leave a disk busy for ever. */
void disks_doubt_in_flight(struct trace *trace)
{
	disks_close(trace);
	for (size_t i = 0; i < trace->disk_list.count; i++) {
		trace->disk_list.items[i]->in_flight = 0;
		trace->disk_list.items[i]->counted_since = trace->now;
	}
}

void disks_forget_requests(struct trace *trace)
{
	disks_doubt_in_flight(trace);
	forget(&trace->queued);
	forget(&trace->issued);
}

static void disown(struct map *requests)
{
	map_for_each(requests, slot) {
		struct request *request = slot->pointer;

		if (request->task && request->task->pub.dead)
			request->task = NULL;
	}
}

void disks_forget_dead_tasks(struct trace *trace)
{
	disown(&trace->queued);
	disown(&trace->issued);
}
