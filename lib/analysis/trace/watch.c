// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/watch.h"

#include "analysis/trace/hang_up.h"
#include "analysis/trace/requests.h"
#include "analysis/trace/stalls.h"
#include "base/must.h"

/*
 * An analysis remembers every task, file and endpoint, so it is replaced at this age, or once it
 * has met this many tasks beyond those that it began with. The next one first runs beside it, to
 * learn the tasks' habits and to see the start of each event that is under way.
 */
#define LIFETIME_NS (120 * NS_PER_S)
#define MAX_NEW_TASKS 10000
#define MIN_OVERLAP_NS (10 * NS_PER_S)
#define MAX_OVERLAP_NS (3600 * NS_PER_S)
/*
 * Only a connection's next read shows that an answer has ended, and that may never come. So it is
 * taken to have ended after a silence: a short one if the request is already slow.
 */
#define SLOW_SILENCE_NS (100 * NS_PER_MS)
#define SILENCE_NS (5 * NS_PER_S)
/* Stalls need a history, but their causes are not wanted here. */
#define SHORT_HISTORY 1024

/* The latest transfers on an accepted socket. */
struct exchange {
	u64 began; /* when the first unanswered bytes came; 0 if that was not seen */
	u64 written; /* 0 unless the latest transfer was a write */
	const struct trace_task *writer;
};

struct analysis {
	const struct watch *watch;
	struct trace *trace;
	u64 began;
	u32 first_tasks, tasks; /* how many it had met when it took over, and by now */
	struct requests *requests;
	struct trace_observer of_requests;
	struct map exchanges; /* by socket */
	struct trace_history *history;
	struct stalls *stalls;
	struct trace_observer of_history, of_stalls;
};

struct watch {
	struct watch_setup setup;
	u64 overlap_ns;
	u64 now;
	struct analysis *current, *next; /* only the current one tells of events */
};

static void tell(const struct analysis *analysis, enum trigger_kind kind,
		 const struct request *span, const char *endpoint)
{
	const struct watch_setup *setup = &analysis->watch->setup;
	struct trigger_event event = {
		.start = span->start,
		.ns = span->ns,
		.limit_ns = setup->limit_ns[kind],
		.count = 1,
		.kind = kind,
		.pid = span->task->pid,
		.tid = span->task->tid,
	};

	if (analysis != analysis->watch->current)
		return;
	g_strlcpy(event.comm, span->task->comm, sizeof(event.comm));
	g_strlcpy(event.endpoint, endpoint, sizeof(event.endpoint));
	setup->each(setup->context, &event);
}

static void take_request(void *context, const struct endpoint *endpoint,
			 const struct request *request)
{
	const struct analysis *analysis = context;

	if (request->ns > analysis->watch->setup.limit_ns[TRIGGER_REQUEST])
		tell(analysis, TRIGGER_REQUEST, request, endpoint->name);
}

static void note_exchange(struct analysis *analysis, const struct trace_transfer *transfer)
{
	const struct ki_socket_transfer *record = transfer->record;
	struct exchange *exchange = map_get_pointer(&analysis->exchanges, record->socket);
	bool sent = record->flags & KI_SOCKET_SENT;

	if (!sent && !record->bytes) {
		map_remove(&analysis->exchanges, record->socket);
		g_free(exchange);
		return;
	}
	if (!exchange) {
		exchange = g_new0(struct exchange, 1);
		must(map_set_pointer(&analysis->exchanges, record->socket, exchange));
	}
	if (!sent && (exchange->written || !exchange->began))
		exchange->began = record->arrival ?: transfer->time;
	exchange->written = sent ? transfer->time : 0;
	exchange->writer = transfer->task;
}

static void take_transfer(void *context, const struct trace_transfer *transfer)
{
	struct analysis *analysis = context;

	analysis->tasks = max(analysis->tasks, transfer->task->id);
	if (!analysis->requests || !(transfer->record->flags & KI_SOCKET_ACCEPTED))
		return;
	note_exchange(analysis, transfer);
	analysis->of_requests.transfer(analysis->of_requests.context, transfer);
}

static void take_interval(void *context, const struct trace_interval *interval)
{
	struct analysis *analysis = context;

	analysis->tasks = max(analysis->tasks, interval->task->id);
}

static bool is_over(const struct exchange *exchange, u64 limit_ns, u64 now)
{
	bool is_slow = exchange->written - min(exchange->began, exchange->written) > limit_ns;

	return exchange->written &&
	       exchange->written + (is_slow ? SLOW_SILENCE_NS : SILENCE_NS) <= now;
}

static void end_silent_requests(struct analysis *analysis, u64 now)
{
	const struct trace_observer observer = { .transfer = take_transfer, .context = analysis };
	ARRAY(struct map_slot) silent = { 0 };

	map_for_each(&analysis->exchanges, slot)
		if (is_over(slot->pointer, analysis->watch->setup.limit_ns[TRIGGER_REQUEST], now))
			*array_push(&silent) = *slot;
	for (size_t i = 0; i < silent.count; i++) {
		const struct exchange *exchange = silent.items[i].pointer;

		hang_up(&observer, silent.items[i].key, exchange->writer, exchange->written);
	}
	array_free(&silent);
}

/* Tells of the stalls that have ended, and empties their list. */
static void take_stalls(struct analysis *analysis)
{
	typeof(analysis->stalls->list) *list = &analysis->stalls->list;
	const struct trace_report nameless = { .result = &(struct trace_result){ 0 } };
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++) {
		struct stall *stall = &list->items[i];

		blame_free(&stall->blame);
		stall->blame = (struct blame){ 0 };
		/* The kernel's workers take as long as their work does. */
		if (stall->ns > analysis->watch->setup.limit_ns[TRIGGER_STALL] &&
		    !stall->task->is_kernel_thread)
			list->items[kept++] = *stall;
	}
	list->count = kept;
	stalls_finish(analysis->stalls, &nameless);
	for (size_t i = 0; i < list->count; i++) {
		struct stall *stall = &list->items[i];

		tell(analysis, TRIGGER_STALL,
		     &(struct request){ stall->start, stall->ns, stall->task }, "");
		array_free(&stall->causes);
	}
	list->count = 0;
}

static struct analysis *analysis_new(const struct watch *watch)
{
	const struct watch_setup *wanted = &watch->setup;
	struct analysis *analysis = g_new0(struct analysis, 1);
	struct trace_setup setup = {
		.observer = { .interval = take_interval,
			      .transfer = take_transfer,
			      .context = analysis },
		/* A turn can end in a call, and observers hear of calls only with the tallies. */
		.states_only = !(wanted->types & KI_BIT(KI_SYSCALL_EXIT)),
		.types = wanted->types,
		.features = wanted->features,
	};

	analysis->watch = watch;
	analysis->began = watch->now;
	if (wanted->limit_ns[TRIGGER_REQUEST]) {
		analysis->requests = requests_new(NULL);
		analysis->requests->each = take_request;
		analysis->requests->context = analysis;
		analysis->of_requests = requests_observer(analysis->requests);
	}
	if (wanted->limit_ns[TRIGGER_STALL]) {
		analysis->history = trace_history_new(SHORT_HISTORY);
		analysis->stalls = stalls_new(analysis->history);
		analysis->of_history = trace_history_observer(analysis->history);
		analysis->of_stalls = stalls_observer(analysis->stalls);
		analysis->of_history.next = &analysis->of_stalls;
		setup.observer.next = &analysis->of_history;
	}
	analysis->trace = trace_new(&setup);
	return analysis;
}

static void analysis_free(struct analysis *analysis)
{
	if (!analysis)
		return;
	map_for_each(&analysis->exchanges, slot)
		g_free(slot->pointer);
	map_free(&analysis->exchanges);
	requests_free(analysis->requests);
	if (analysis->stalls)
		stalls_free(analysis->stalls);
	trace_history_free(analysis->history);
	trace_free(analysis->trace);
	g_free(analysis);
}

static void analysis_advance(struct analysis *analysis, u64 time)
{
	trace_advance(analysis->trace, time);
	end_silent_requests(analysis, time);
	if (analysis->stalls)
		take_stalls(analysis);
}

struct watch *watch_new(const struct watch_setup *setup)
{
	struct watch *watch = g_new0(struct watch, 1);
	u64 longest = max(setup->limit_ns[TRIGGER_REQUEST], setup->limit_ns[TRIGGER_STALL]);

	watch->setup = *setup;
	watch->overlap_ns = MIN_OVERLAP_NS + 2 * min(longest, MAX_OVERLAP_NS);
	watch->current = analysis_new(watch);
	return watch;
}

void watch_free(struct watch *watch)
{
	analysis_free(watch->current);
	analysis_free(watch->next);
	g_free(watch);
}

/* On a busy machine, a light trace alone does not tell a followed task from a bystander. */
static void introduce_tasks(struct analysis *analysis, const struct ki_batch *batch)
{
	const struct watch_setup *setup = &analysis->watch->setup;

	for (size_t i = 0; i < batch->count; i++) {
		const struct ki_header *record = batch->records[i];
		struct rec_comm name = { { REC_COMM, .size = sizeof(name), .pid = record->pid,
					   .tid = record->tid } };

		/* The name is left to the switch itself. */
		if (record->type == KI_SCHED_SWITCH && setup->follows(setup->context, record->tid))
			trace_task_event(analysis->trace, &name.h);
	}
}

static void analysis_feed(struct analysis *analysis, const struct ki_batch *batch)
{
	if (analysis->stalls && analysis->watch->setup.follows)
		introduce_tasks(analysis, batch);
	trace_feed(analysis->trace, batch->records, batch->count);
}

void watch_feed(struct watch *watch, const struct ki_batch *batch)
{
	analysis_feed(watch->current, batch);
	if (watch->next)
		analysis_feed(watch->next, batch);
}

void watch_advance(struct watch *watch, u64 time)
{
	struct analysis *current = watch->current;

	watch->now = time;
	current->began = current->began ?: time;
	analysis_advance(current, time);
	if (!watch->next) {
		if (time - current->began > LIFETIME_NS + watch->overlap_ns ||
		    current->tasks > current->first_tasks + MAX_NEW_TASKS)
			watch->next = analysis_new(watch);
		return;
	}
	analysis_advance(watch->next, time);
	/* In a storm of forks, the overlap itself must not fill the memory. */
	if (time - watch->next->began < watch->overlap_ns && watch->next->tasks < MAX_NEW_TASKS)
		return;
	analysis_free(current);
	watch->current = take_ptr(watch->next);
	watch->current->first_tasks = watch->current->tasks;
}

void watch_finish(struct watch *watch)
{
	end_silent_requests(watch->current, KI_FOREVER);
}
