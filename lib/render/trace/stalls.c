// SPDX-License-Identifier: GPL-2.0-or-later
/* The longest interruptions of tasks that are otherwise brisk. */
#include "analysis/trace/requests.h"
#include "analysis/trace/stalls.h"
#include "render/trace/page.h"

#define STALL_ROWS 10
#define STALLS_DETAILED 3

static void fill_stall(struct row *row, const void *item)
{
	const struct trace_page *page = page_of(row);
	const struct stall *stall = item;
	u64 at = stall->start - page->result->start + page->result->window_ns;
	g_autofree char *command =
		request_command(&(struct request){ stall->start, stall->ns, stall->task });
	g_autofree char *mostly = row_format(row) == TABLE_TEXT && stall->causes.count ?
					  blamed_describe(stall->causes.items, page->report) :
					  NULL;

	cells_task(row, stall->task);
	cell_id(row, "start_ns", NULL, (s64)stall->start);
	cell_ns(row, NULL, "AT", at);
	cell_ns(row, "duration_ns", "LASTED", stall->ns);
	cell_ns(row, "usual_ns", "USUAL", stall->usual_ns);
	cell_text(row, NULL, "MOSTLY", mostly);
	row_heading(row, "%s, for %s at %s", trace_task_label(stall->task).text,
		    format_ns(stall->ns).text, format_ns(at).text);
	row_causes(row, &stall->causes, false);
	row_command(row, command);
}

static void fill_stalls(struct row *row)
{
	const struct stalls *stalls = page_of(row)->analysis;
	struct table table = {
		.key = "stalls",
		.title = "Stalls of tasks that are otherwise brisk",
		.fill = fill_stall,
		.item_size = sizeof(struct stall),
		.sort = "duration_ns",
		.text_rows = STALL_ROWS,
		.text_details = page_of(row)->view->table.top ?: STALLS_DETAILED,
	};

	row_list(row, &table, stalls->list.items, stalls->list.count);
}

static void *start(const struct trace_history *history, struct trace_observer *observer)
{
	struct stalls *stalls = stalls_new(history);

	*observer = stalls_observer(stalls);
	return stalls;
}

static void finish(void *state, struct input *input, struct trace_report *report, bool is_shown)
{
	struct stalls *stalls = state;

	stalls_finish(stalls, report);
	if (stalls->is_cut)
		trust_warn(report->trust, "only the %d longest stalls are listed", MAX_STALLS);
	if (stalls->forgot)
		warn_of_short_history(report);
}

static void release(void *stalls)
{
	stalls_free(stalls);
}

static const struct section_analysis analysis = { HISTORY_SIZE, start, finish, release };

const struct trace_section stalls_section = { "stalls", fill_stalls, .analysis = &analysis };
