// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/firing.h"

#include "analysis/trace/hang_up.h"
#include "analysis/trace/requests.h"
#include "base/must.h"

struct finder {
	struct firing firing;
	const struct trace_history *history;
	struct blame of_task; /* the task's own time, which is all that there is to a stall */
	struct requests *requests;
	struct trace_observer of_requests;
	u64 socket; /* of the request, from its first read until it has ended */
	const struct trace_task *reader;
	struct request_bucket **bucket; /* while it holds the request's causes and no others */
	struct blame of_request;
};

static struct finder *finder_of(struct firing *firing)
{
	return container_of(firing, struct finder, firing);
}

static void take_causes(struct finder *finder)
{
	if (!finder->bucket)
		return;
	finder->of_request = (*finder->bucket)->blame;
	(*finder->bucket)->blame = (struct blame){ 0 };
	finder->bucket = NULL;
}

/* A request is explained into its bucket just after this call, so that is emptied for it. */
static void take_request(void *context, const struct endpoint *endpoint,
			 const struct request *request)
{
	struct finder *finder = context;
	struct request_bucket *bucket = endpoint->buckets[histogram_bucket(request->ns)];

	take_causes(finder);
	if (!finder->reader || request->start != finder->firing.event.start)
		return;
	finder->reader = NULL;
	finder->bucket =
		(struct request_bucket **)&endpoint->buckets[histogram_bucket(request->ns)];
	if (!bucket)
		return;
	blame_free(&bucket->blame);
	bucket->blame = (struct blame){ 0 };
	bucket->skipped = 0;
}

static void take_transfer(void *context, const struct trace_transfer *transfer)
{
	const struct ki_socket_transfer *record = transfer->record;
	struct finder *finder = context;
	const struct trigger_event *event = &finder->firing.event;

	if (event->kind != TRIGGER_REQUEST || !event->ns)
		return;
	if (!finder->socket && record->bytes &&
	    (record->flags & (KI_SOCKET_ACCEPTED | KI_SOCKET_SENT)) == KI_SOCKET_ACCEPTED &&
	    min(record->arrival ?: transfer->time, transfer->time) == event->start) {
		finder->socket = record->socket;
		finder->reader = transfer->task;
	}
	finder->of_requests.transfer(finder->of_requests.context, transfer);
	/* The trigger saw it end with this write. What the server sends later is no part of it. */
	if (finder->reader && record->socket == finder->socket && record->flags & KI_SOCKET_SENT &&
	    transfer->time >= event->start + event->ns)
		hang_up(&finder->of_requests, finder->socket, finder->reader, transfer->time);
}

static void take_interval(void *context, const struct trace_interval *interval)
{
	struct finder *finder = context;
	const struct trigger_event *event = &finder->firing.event;
	const struct trace_task *task = interval->task;
	u64 end = event->start + event->ns;

	if (task->tid != event->tid || interval->start >= end || interval->end < end)
		return;
	finder->firing.task = task;
	blame_add_walk(&finder->of_task,
		       (struct history_walk){ finder->history, task,
					      trace_history_cursor(finder->history, task),
					      event->start, end },
		       BLAME_OWN, 1);
}

struct firing *firing_new(const struct trace_history *history)
{
	struct finder *finder = g_new0(struct finder, 1);

	finder->history = history;
	finder->requests = requests_new(history);
	finder->requests->each = take_request;
	finder->requests->context = finder;
	finder->of_requests = requests_observer(finder->requests);
	return &finder->firing;
}

struct trace_observer firing_observer(struct firing *firing)
{
	return (struct trace_observer){
		.interval = take_interval,
		.transfer = take_transfer,
		.context = finder_of(firing),
	};
}

void firing_finish(struct firing *firing, const struct trace_report *report)
{
	struct finder *finder = finder_of(firing);
	const struct blame *blame;

	if (finder->reader)
		hang_up(&finder->of_requests, finder->socket, finder->reader, report->result->end);
	take_causes(finder);
	blame = finder->of_request.parts.count ? &finder->of_request : &finder->of_task;
	firing->causes = blame_rank(blame, NULL, false, report);
	firing->forgot = blame->forgot;
}

void firing_free(struct firing *firing)
{
	struct finder *finder = finder_of(firing);

	requests_free(finder->requests);
	blame_free(&finder->of_task);
	blame_free(&finder->of_request);
	array_free(&firing->causes);
	g_free(finder);
}
