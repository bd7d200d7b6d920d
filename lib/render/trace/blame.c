// SPDX-License-Identifier: GPL-2.0-or-later
/* Causes, as requests and stalls list them. */
#include "render/trace/page.h"

/* Text leaves out the causes below this share of the largest. */
#define MIN_SHARE_SHOWN 0.02
#define CAUSE_ROWS 5

static void cells_other(struct row *row, const char *tid_key, const char *comm_key,
			const struct trace_task *task)
{
	cell_count_if(row, tid_key, NULL, task, task ? task->tid : 0);
	cell_text(row, comm_key, NULL, task ? task->comm : NULL);
}

void cells_blamed(struct row *row, const struct blamed *cause)
{
	g_autofree char *phrase =
		row_format(row) == TABLE_TEXT ? blamed_describe(cause, page_of(row)->report) : NULL;

	cell_text(row, "state", NULL, trace_state_names[cause->state]);
	cell_text(row, "cause", NULL, trace_cause_names[cause->cause]);
	cell_bool(row, "throttled", NULL, cause->held);
	cells_other(row, "rival_tid", "rival_comm", cause->rival);
	cells_other(row, "waker_tid", "waker_comm", cause->waker);
	cell_text(row, "dev", NULL, cause->dev ? trace_dev_text(cause->dev).text : NULL);
	cell_count(row, "samples", NULL, cause->samples);
	cell_text(row, NULL, "", phrase);
	cell_stack(row, cause->stack);
}

static void fill_cause(struct row *row, const void *item)
{
	const struct blamed *cause = item;

	cell_ns(row, "excess_ns", "ADDS", cause->ns);
	cell_ns(row, "noise_ns", "NOISE", cause->noise_ns);
	cell_id(row, "tid", NULL, cause->task->tid);
	cell_name(row, "comm", NULL, cause->task->comm);
	cells_blamed(row, cause);
}

static void fill_part(struct row *row, const void *item)
{
	const struct blamed *cause = item;

	cell_ns(row, "total_ns", "TIME", cause->ns);
	cell_ns(row, "excess_ns", NULL, cause->ns);
	cell_id(row, "tid", NULL, cause->task->tid);
	cell_name(row, "comm", NULL, cause->task->comm);
	cells_blamed(row, cause);
}

void row_causes(struct row *row, const blamed_array *causes, bool are_averages)
{
	struct table table = {
		.key = "causes",
		.title = "",
		.fill = are_averages ? fill_cause : fill_part,
		.item_size = sizeof(struct blamed),
		.text_rows = CAUSE_ROWS,
	};
	bool pruned = row_format(row) == TABLE_TEXT && !page_of(row)->view->table.top;
	size_t count = causes->count;

	while (pruned && count > 1 &&
	       (double)causes->items[count - 1].ns < MIN_SHARE_SHOWN * (double)causes->items[0].ns)
		count--;
	row_list(row, &table, causes->items, count);
}

static char *command_of(const struct row *row, const char *arguments)
{
	return g_strjoin(" ", "likireport", arguments, page_of(row)->view->source, NULL);
}

void cell_command(struct row *row, const char *arguments, unsigned int indent)
{
	g_autofree char *command = command_of(row, arguments);

	cell_text(row, "command", NULL, command);
	/* As one word, so that it is never wrapped and can be pasted. */
	cell_words_at(row, NULL, "", (const char *const[]){ command }, 1, indent);
}

static void fill_command(struct row *row, const void *arguments)
{
	cell_command(row, arguments, strlen("  "));
}

void row_command(struct row *row, const char *arguments)
{
	static const struct table table = { .title = "", .fill = fill_command, .whole = true };

	row_list(row, &table, &arguments, 1);
}

void warn_of_short_history(struct trace_report *report)
{
	trust_warn(report->trust, "some waits are too long or varied to explain in full; "
				  "narrow the time with --from and --to");
}
