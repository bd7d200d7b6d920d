// SPDX-License-Identifier: GPL-2.0-or-later
/* The event that fired an incident, with which its report opens. */
#include "analysis/trace/firing.h"
#include "analysis/trace/requests.h"
#include "render/trace/page.h"

static void fill_event(struct row *row, const void *item)
{
	const struct trace_page *page = page_of(row);
	const struct firing *firing = item;
	const struct trigger_event *event = &firing->event;
	const char *kind = trigger_kind_names[event->kind];
	u64 origin = page->result->start - page->result->window_ns;
	g_autofree char *command = request_command(&(struct request){
		event->start, event->ns, &(struct trace_task){ .tid = event->tid } });

	cell_text(row, "trigger", NULL, kind);
	cell_ns(row, "limit_ns", NULL, event->limit_ns);
	cell_id(row, "start_ns", NULL, (s64)event->start);
	cell_ns(row, "duration_ns", NULL, event->ns);
	cell_count(row, "count", NULL, event->count);
	cell_id(row, "pid", NULL, event->pid);
	cell_id(row, "tid", NULL, event->tid);
	cell_name(row, "comm", NULL, event->comm);
	cell_text(row, "endpoint", NULL, *event->endpoint ? event->endpoint : NULL);
	if (row_format(row) != TABLE_TEXT)
		cell_command(row, command, 0);
	row_heading(row, "Incident: a %s of %s in %s (%d)%s%s", kind, format_ns(event->ns).text,
		    event->comm, event->tid, *event->endpoint ? " on " : "", event->endpoint);
	if (event->start >= origin)
		row_note(row, "It began %s into the trace, and passed the limit of %s.",
			 format_ns(event->start - origin).text, format_ns(event->limit_ns).text);
	if (event->count > 1)
		row_note(row, "It is the longest of %llu events that fired a trigger.",
			 event->count);
	if (!firing->causes.count)
		row_note(row, "It lies outside the part of the trace that was read.");
	row_causes(row, &firing->causes, false);
	row_command(row, command);
}

static void fill_incident(struct row *row)
{
	const struct firing *firing = page_of(row)->analysis;
	/* CSV prints the first list, and that of the overview stays the findings. */
	bool is_flat = row_format(row) == TABLE_TEXT ||
		       (row_format(row) == TABLE_CSV && page_of(row)->view->sections);

	if (!firing->event.ns) {
		cell_absent(row, "incident", NULL);
		row_heading(row, "This recording is no incident; opcontrol --status lists those.");
	} else if (is_flat) {
		fill_event(row, firing);
	} else {
		row_object(row, "incident", NULL, fill_event, firing);
	}
}

static void *start(const struct trace_history *history, struct trace_observer *observer)
{
	struct firing *firing = firing_new(history);

	*observer = firing_observer(firing);
	return firing;
}

static int prepare(void *state, const struct trace_view *view, const struct input *input,
		   struct trace_observer *observer, struct err *err)
{
	struct firing *firing = state;

	if (!incident_load(&input->recording.manifest, &firing->event))
		firing->event = (struct trigger_event){ 0 };
	return 0;
}

static void finish(void *state, struct input *input, struct trace_report *report, bool is_shown)
{
	struct firing *firing = state;

	firing_finish(firing, report);
	if (firing->forgot)
		warn_of_short_history(report);
}

static void release(void *firing)
{
	firing_free(firing);
}

static bool is_incident(const struct input *input)
{
	return incident_load(&input->recording.manifest, &(struct trigger_event){ 0 });
}

static const struct section_analysis analysis = { HISTORY_SIZE, start,	     finish,
						  release,	is_incident, prepare };

const struct trace_section incident_section = { "incident", fill_incident, .analysis = &analysis,
						.leads = true };
