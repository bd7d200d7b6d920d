// SPDX-License-Identifier: GPL-2.0-or-later
/* Each listening endpoint's requests, and what the slowest spent their time on. */
#include "analysis/trace/probes.h"
#include "render/trace/page.h"

#define ENDPOINTS_DETAILED 4

static void fill_request(struct row *row, const void *item)
{
	const struct request *request = item;

	cell_ns(row, "start_ns", NULL, request->start);
	cell_ns(row, "duration_ns", NULL, request->ns);
	cell_id(row, "tid", NULL, request->task->tid);
}

static void fill_typical(struct row *row, const void *item)
{
	g_autofree char *command = request_command(item);

	fill_request(row, item);
	cell_command(row, command, 0);
}

static void row_tail(struct row *row, const struct endpoint *endpoint)
{
	static const struct table slowest = {
		.key = "slowest",
		.fill = fill_request,
		.item_size = sizeof(struct request),
	};
	const struct request *typical = &endpoint->typical;
	g_autofree char *command = request_command(typical);
	u64 start = page_of(row)->result->start - page_of(row)->result->window_ns;

	row_heading(row, "%s", endpoint->name);
	if (endpoint->doubt)
		row_note(row, "Beware: %s.", endpoint->doubt);
	row_note(row,
		 "The slowest %llu took %s on average. What each spent beyond a median request:",
		 endpoint->slow_count, format_ns(endpoint->slow_mean_ns).text);
	row_causes(row, &endpoint->causes, true);
	row_list(row, &slowest, endpoint->slowest.items, endpoint->slowest.count);
	row_object(row, "typical", NULL, fill_typical, typical);
	row_note(row,
		 "Half of their time is in requests of %s or more. One came %s into the trace:",
		 format_ns(typical->ns).text,
		 format_ns(typical->start - min(start, typical->start)).text);
	row_command(row, command);
}

static void fill_endpoint(struct row *row, const void *item)
{
	const struct endpoint *endpoint = item;
	const struct histogram *durations = &endpoint->durations;

	cell_name(row, "endpoint", "ENDPOINT", endpoint->name);
	cell_id(row, "pid", "PID", endpoint->server->pid);
	cell_text(row, "comm", "NAME", endpoint->server->comm);
	cell_count(row, "count", "COUNT", durations->count);
	cell_rare_count(row, "unknown", "UNKNOWN", endpoint->unknown);
	cell_ns(row, "total_ns", NULL, durations->total);
	cell_ns(row, "p50_ns", "P50", histogram_percentile(durations, 50));
	cell_ns(row, "p90_ns", "P90", histogram_percentile(durations, 90));
	cell_ns(row, "p99_ns", "P99", histogram_percentile(durations, 99));
	cell_ns(row, "p999_ns", "P99.9", histogram_percentile(durations, 99.9));
	cell_ns(row, "max_ns", "LONGEST", durations->max);
	cell_count(row, "slow_count", NULL, endpoint->slow_count);
	cell_ns(row, "slow_mean_ns", NULL, endpoint->slow_mean_ns);
	cell_count(row, "overlapped", NULL, endpoint->overlapped);
	cell_count(row, "held", NULL, endpoint->held);
	cell_text(row, "doubt", NULL, endpoint->doubt);
	if (row_wants_nested(row))
		row_tail(row, endpoint);
}

static void fill_requests(struct row *row)
{
	const struct requests *requests = page_of(row)->analysis;
	struct table table = {
		.key = "requests",
		.title = requests->span.name ?
				 "Requests, as the probes mark them" :
				 "Requests, from their arrival to the end of the answer",
		.fill = fill_endpoint,
		.sort = "total_ns",
		.text_rows = SECTION_ROWS,
		.text_details = page_of(row)->view->table.top ?: ENDPOINTS_DETAILED,
	};

	row_list(row, &table, requests->endpoints.items, requests->endpoints.count);
	if (!requests->endpoints.count && requests->span.name)
		row_note(row, "  No task went through that span.");
	else if (!requests->endpoints.count)
		row_note(row,
			 "  No task answered on a TCP or Unix socket that it had accepted. For a "
			 "program without sockets, see 'likireport stalls'.");
}

static void *start(const struct trace_history *history, struct trace_observer *observer)
{
	return requests_new(history);
}

static int prepare(void *state, const struct trace_view *view, const struct input *input,
		   struct trace_observer *observer, struct err *err)
{
	struct requests *requests = state;
	int ret = view->span ? probes_find_span(input, view->span, &requests->span, err) : 0;

	*observer = requests_observer(requests);
	return ret;
}

static void finish(void *state, struct input *input, struct trace_report *report, bool is_shown)
{
	struct requests *requests = state;
	bool forgot = false;

	requests_finish(requests, report);
	if (!is_shown)
		return;
	if (!requests->span.name && !input_has_requests(input))
		trust_warn(report->trust,
			   "the trace has no socket_transfer records, so it shows no "
			   "requests; record with --trace or --trace=light");
	for (size_t i = 0; i < requests->endpoints.count; i++) {
		const struct endpoint *endpoint = requests->endpoints.items[i];

		forgot |= endpoint->forgot;
		if (endpoint->doubt)
			trust_warn(report->trust, "on %s, %s", endpoint->name, endpoint->doubt);
	}
	if (forgot)
		warn_of_short_history(report);
}

static void release(void *requests)
{
	requests_free(requests);
}

static const struct section_analysis analysis = { HISTORY_SIZE,	      start,  finish, release,
						  input_has_requests, prepare };

const struct trace_section requests_section = { "requests", fill_requests, .analysis = &analysis };
