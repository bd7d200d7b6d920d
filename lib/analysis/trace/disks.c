// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows each block request from its insertion, through its issue, to its completion. */
#include "analysis/trace/state.h"

#define SECTOR_SIZE 512
/* Merged requests and lost records leave entries behind; past this, all are forgotten. */
#define MAX_REQUESTS 65536
#define MAX_BUSY_PERIODS 65536
/* A request is overdue once it has taken this many times as long as any other on its disk. */
#define OVERDUE_FACTOR 2

struct request {
	struct tracked_disk *disk;
	struct tracked_task *task;
	u64 queued, issued;
	s32 cpu;
	bool sequential;
	bool in_flight; /* it is counted in disk->in_flight */
};

static struct tracked_disk *disk_of(struct trace *trace, u32 dev)
{
	struct tracked_disk *disk = map_get_pointer(&trace->disks, dev);

	if (disk)
		return disk;
	if (trace->disks.count >= MAX_DISKS) {
		trace->result.overflowed = true;
		return NULL;
	}
	disk = pool_take(&trace->pool, sizeof(*disk));
	must(map_set_pointer(&trace->disks, dev, disk));
	*array_push(&trace->disk_list) = disk;
	disk->pub.dev = dev;
	disk->pub.name = ki_names_disk(trace->config.names, dev);
	disk->pub.pci = ki_names_disk_pci(trace->config.names, dev);
	disk->next_sector = ~0ULL;
	return disk;
}

/* A task asks for a cache flush with a write of no bytes. */
static enum trace_io_op op_of(const struct trace *trace, const struct ki_block *record)
{
	switch (ki_block_op(trace->kernel, record->cmd_flags)) {
	case KI_OP_READ:
		return TRACE_READ;
	case KI_OP_WRITE:
	case KI_OP_FLUSH:
		/* Old kernels also set the flush flag on a write that is to follow a flush. */
		return ki_block_size_of(record)->nr_sectors ? TRACE_WRITE : TRACE_FLUSH;
	default:
		return TRACE_OTHER_OP;
	}
}

/* Requests have no id. From the issue on, the time of allocation tells apart two for one sector. */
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

static void stop_counting(struct request *request)
{
	if (request->in_flight)
		request->disk->in_flight--;
	request->in_flight = false;
}

static void forget(struct map *requests)
{
	map_for_each(requests, slot) {
		stop_counting(slot->pointer);
		free(slot->pointer);
	}
	map_free(requests);
}

static void store(struct trace *trace, struct map *requests, u64 key, struct request request)
{
	struct request *stored = take(requests, key) ?: g_new0(struct request, 1);

	stop_counting(stored);
	if (requests->count >= MAX_REQUESTS)
		forget(requests);
	must(map_set_pointer(requests, key, stored));
	*stored = request;
}

/*
 * The disk was busy from `from` until now. Busy time is added only when a request ends, so that a
 * request whose completion is missing adds none.
 */
static void add_busy_time(struct trace *trace, struct tracked_disk *disk, u64 from)
{
	typeof(disk->busy) *periods = &disk->busy;

	from = max(from, disk->busy_floor);
	while (periods->count && periods->items[periods->count - 1].until >= from) {
		const struct trace_period *last = &periods->items[--periods->count];

		disk->pub.busy_ns -= last->until - last->from;
		from = min(from, last->from);
	}
	if (periods->count == MAX_BUSY_PERIODS) {
		periods->count /= 2;
		disk->busy_floor = periods->items[periods->count - 1].until;
		memcpy(periods->items, periods->items + periods->count,
		       periods->count * sizeof(*periods->items));
	}
	*array_push(periods) = (struct trace_period){ from, trace->now };
	disk->pub.busy_ns += trace->now - from;
}

static void note_peak(struct trace *trace, struct tracked_disk *disk)
{
	if (!disk->peaks.count || disk->in_flight > disk->peaks.items[disk->peaks.count - 1].depth)
		*array_push(&disk->peaks) = (struct disk_peak){ trace->now, disk->in_flight };
}

static void note_step(struct trace *trace, const struct request *request, u64 since)
{
	trace->step.latency = trace_time_since(trace, since);
	trace->step.owner = request->task ? &request->task->pub : NULL;
}

static void issue(struct trace *trace, struct tracked_disk *disk, struct tracked_task *task,
		  const struct ki_block_issue *record)
{
	__auto_free struct request *queued = take(&trace->queued, key_of(trace, &record->rq, 0));
	struct request request = {
		.disk = disk,
		.task = task,
		.issued = trace->now,
		.cpu = record->rq.h.cpu,
		.in_flight = true,
	};

	/* An entry that was inserted before this request was allocated is left from another. */
	if (queued && queued->queued >= record->start_time) {
		request.task = queued->task;
		request.queued = queued->queued;
		request.cpu = queued->cpu;
	}
	note_step(trace, &request, request.queued);
	if (record->size.nr_sectors) {
		request.sequential = record->rq.sector == disk->next_sector;
		disk->next_sector = record->rq.sector + record->size.nr_sectors;
	}
	store(trace, &trace->issued, key_of(trace, &record->rq, record->start_time), request);
	disk->in_flight++;
	note_peak(trace, disk);
}

static void post_request(struct trace *trace, struct tracked_disk *disk, struct tracked_task *task,
			 struct trace_io io, bool sequential)
{
	struct trace_disk_op *op = &disk->pub.ops[io.op];
	struct trace_tally *tally;

	if (task) {
		io.task = &task->pub;
		task->io_completed = io.completed;
		task->io_dev = io.dev;
	}
	if (!filter_dev(&trace->config.filter, io.dev))
		return;
	trace_notify(trace, io, &io);
	task = task ?: &trace->nobody;
	task->used_disk = true;
	tally = tally_of(trace, task, TALLY_DISK, disk);
	tally_time(tally, io.issued ? io.completed - (io.queued ?: io.issued) : 0);
	tally->errors += !io.issued;
	tally->flushes += io.op == TRACE_FLUSH;
	if (io.op == TRACE_READ || io.op == TRACE_WRITE)
		count_transfer(&tally->io, io.op == TRACE_WRITE, io.bytes);
	if (!task->pub.selected && filter_names_tasks(&trace->config.filter))
		return;
	op->count++;
	op->bytes += io.bytes;
	histogram_add(&op->size, io.bytes);
	if (!io.issued)
		return;
	op->sequential += sequential;
	op->random += io.bytes && !sequential;
	histogram_add(&op->queue, io.queued ? io.issued - io.queued : 0);
	histogram_add(&op->service, io.completed - io.issued);
}

/*
 * The kernel issues flushes on tasks' behalf, often from a worker. So a flush belongs to the
 * blocked task that its completion wakes, and only failing that to the task that issued it.
 */
void disk_post_flush(struct trace *trace, struct tracked_cpu *cpu, struct tracked_task *woken)
{
	struct pending_flush *flush = &cpu->flush;

	post_request(trace, take_ptr(flush->disk), woken ?: flush->issuer, flush->io, false);
}

static void complete(struct trace *trace, struct tracked_cpu *cpu, const struct request *request,
		     const struct ki_block_complete *record)
{
	struct trace_io io = {
		.cpu = request->cpu,
		.dev = record->rq.dev,
		.op = op_of(trace, &record->rq),
		.sector = record->rq.sector,
		.bytes = (u64)record->size.nr_sectors * SECTOR_SIZE,
		.queued = request->queued,
		.issued = request->issued,
		.completed = trace->now,
	};

	if (cpu->flush.disk)
		disk_post_flush(trace, cpu, NULL);
	if (io.op == TRACE_FLUSH)
		cpu->flush = (struct pending_flush){ request->disk, request->task, io };
	else
		post_request(trace, request->disk, request->task, io, request->sequential);
}

/* Fills in what can be known of a request that completes though it was not seen to be issued. */
static void recover_request(struct trace *trace, struct request *request,
			    const struct ki_block_complete *record, bool asks_for_flush)
{
	__auto_free struct request *queued = take(&trace->queued, key_of(trace, &record->rq, 0));
	bool began_in_trace =
		record->start_time > trace->tracing_since && record->start_time <= trace->now;

	if (queued && queued->queued >= record->start_time) {
		request->task = queued->task;
		request->cpu = queued->cpu;
	}
	if (asks_for_flush) {
		request->issued = began_in_trace ? record->start_time : 0;
	} else if (began_in_trace && trace->blind_until <= record->start_time &&
		   trace_has_seen(trace, KI_BLOCK_RQ_ISSUE)) {
		request->disk->pub.unknown_requests++;
		trace_infer_loss(trace);
	}
}

/* A completion, an abort or a requeue: the device no longer has the request. */
static void retire(struct trace *trace, struct tracked_cpu *cpu, struct tracked_disk *disk,
		   const struct ki_block_complete *record)
{
	__auto_free struct request *issued =
		take(&trace->issued, key_of(trace, &record->rq, record->start_time));
	struct request request =
		issued ? *issued : (struct request){ disk, .cpu = record->rq.h.cpu };
	bool completes = record->rq.h.type == KI_BLOCK_RQ_COMPLETE;
	bool asks_for_flush = !issued && !record->size.nr_sectors &&
			      ki_block_op(trace->kernel, record->rq.cmd_flags) == KI_OP_WRITE;

	if (completes) {
		cpu->completed = trace->now;
		cpu->completed_dev = record->rq.dev;
	}
	/*
	 * The write that asks for a flush is never issued. It stands for the flush only in a trace
	 * that lacks the kernel's own flush requests, as one that is filtered by task does.
	 */
	if (asks_for_flush && disk->shows_flushes)
		return;
	if (completes && !issued)
		recover_request(trace, &request, record, asks_for_flush);
	note_step(trace, &request, request.issued);
	stop_counting(&request);
	if (request.issued) {
		add_busy_time(trace, disk, request.issued);
		disk->longest_ns = max(disk->longest_ns, trace->now - request.issued);
		disk->latest_retired_issue = max(disk->latest_retired_issue, request.issued);
	}
	if (completes) {
		complete(trace, cpu, &request, record);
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
	disk->shows_flushes |= ki_block_op(trace->kernel, record->cmd_flags) == KI_OP_FLUSH;
	if (record->h.type == KI_BLOCK_RQ_INSERT)
		insert(trace, task, record);
	else if (record->h.type == KI_BLOCK_RQ_ISSUE)
		issue(trace, disk, task, (const void *)record);
	else
		retire(trace, cpu, disk, (const void *)record);
}

/* Whether a request that has no completion must have ended, rather than still be in the device. */
static bool completion_is_missing(const struct trace *trace, const struct request *request)
{
	const struct tracked_task *task = request->task;
	bool went_on = task && task->unblocked > request->issued;

	if (trace->now - request->issued <= OVERDUE_FACTOR * request->disk->longest_ns)
		return false;
	if (task && task->state == TRACE_SLEEP && task->blocked && !went_on)
		return false;
	return request->disk->latest_retired_issue > request->issued ||
	       (went_on && !task->is_kernel);
}

static void close_request(struct trace *trace, struct request *request)
{
	struct tracked_disk *disk = request->disk;
	bool blinded = trace->blind_until > request->issued;

	if (!blinded && trace_has(trace, KI_BLOCK_RQ_COMPLETE) &&
	    !completion_is_missing(trace, request)) {
		add_busy_time(trace, disk, request->issued);
		return;
	}
	if (!blinded && trace_has(trace, KI_BLOCK_RQ_COMPLETE))
		trace_infer_loss(trace);
	disk->pub.unknown_requests++;
	stop_counting(request);
	for (size_t i = disk->peaks.count; i-- && disk->peaks.items[i].time > request->issued;)
		disk->peaks.items[i].depth -= !!disk->peaks.items[i].depth;
}

void disks_close(struct trace *trace)
{
	map_for_each(&trace->issued, slot)
		if (((struct request *)slot->pointer)->in_flight)
			close_request(trace, slot->pointer);
	for (size_t i = 0; i < trace->disk_list.count; i++) {
		struct tracked_disk *disk = trace->disk_list.items[i];

		for (size_t j = 0; j < disk->peaks.count; j++)
			disk->pub.max_in_flight =
				max(disk->pub.max_in_flight, disk->peaks.items[j].depth);
	}
}

void disks_forget_requests(struct trace *trace)
{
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

void disks_restart(struct trace *trace)
{
	for (size_t i = 0; i < trace->disk_list.count; i++) {
		struct tracked_disk *disk = trace->disk_list.items[i];

		zero_from(&disk->pub, requeues);
		disk->busy.count = disk->peaks.count = 0;
		disk->busy_floor = trace->now;
		note_peak(trace, disk);
	}
}

void disks_free(struct trace *trace)
{
	disks_forget_requests(trace);
	for (size_t i = 0; i < trace->disk_list.count; i++) {
		array_free(&trace->disk_list.items[i]->busy);
		array_free(&trace->disk_list.items[i]->peaks);
	}
}
