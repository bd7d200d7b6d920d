// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/incident_list.h"

#include <glib.h>

#include "base/text.h"
#include "recording/incident.h"
#include "recording/recording.h"

/* A directory that is missing, or is another user's, has none to show. */
static void read_list(struct incident_list *list, const char *session_dir)
{
	__auto_dir struct dir session = DIR_CLOSED, samples = DIR_CLOSED;
	struct err ignored;

	if (!dir_open(&session, session_dir, false, &ignored) &&
	    !dir_open_sub(&samples, &session, "samples", false, &ignored))
		incident_list_read(list, &samples, &ignored);
}

u32 incidents_last_number(const char *session_dir)
{
	__cleanup(incident_list_free) struct incident_list list = { 0 };

	read_list(&list, session_dir);
	return list.last_number;
}

static void print_incident(FILE *out, const struct incident *incident)
{
	const struct trigger_event *event = &incident->event;
	time_t seconds = incident->wall_ns / NS_PER_S;
	char when[32] = "";
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(when, sizeof(when), "%F %T", &local);
	fprintf(out, "  %-12s %s  %s of %s in ", incident_name(incident->number).text, when,
		trigger_kind_names[event->kind], format_ns(event->ns).text);
	text_put(out, event->comm);
	fprintf(out, " (%d)%s", event->tid, *event->endpoint ? " on " : "");
	text_put(out, event->endpoint);
	if (event->count > 1)
		fprintf(out, ", the longest of %llu events", event->count);
	fputc('\n', out);
}

void incidents_print(FILE *out, const char *session_dir, u32 after)
{
	__cleanup(incident_list_free) struct incident_list list = { 0 };
	g_autofree char *quoted = NULL;
	__auto_free char *path = NULL;
	size_t first = 0;

	read_list(&list, session_dir);
	while (first < list.all.count && list.all.items[first].number <= after)
		first++;
	if (first == list.all.count)
		return;
	fprintf(out, "Incidents: %zu\n", list.all.count - first);
	for (size_t i = first; i < list.all.count; i++)
		print_incident(out, &list.all.items[i]);
	path = recording_path(session_dir,
			      incident_name(list.all.items[list.all.count - 1].number).text);
	if (!path)
		return;
	if (path[strspn(path, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/._-")])
		quoted = g_shell_quote(path);
	fputs("To open one: likireport ", out);
	text_put(out, quoted ?: path);
	fputc('\n', out);
}
