// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/events.h"

#include "import/perf/formats.h"

#define MODIFIERS "ukhpPGHSDIWebRX"
#define OFF_CPU_EVENT "offcpu-time"

static bool is_software(const struct perf_event_attr *attr, u64 config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

/* For a file that lost its end, where the names are. */
static void name_by_attributes(const struct perf_file *file, struct perf_file_event *event)
{
	static const char *const software[] = { "cpu-clock",	  "task-clock",
						"page-faults",	  "context-switches",
						"cpu-migrations", "minor-faults",
						"major-faults" };
	static const char *const hardware[] = { "cycles",	"instructions", "cache-references",
						"cache-misses", "branches",	"branch-misses" };
	const struct perf_event_attr *attr = &event->attr;
	u32 generic = attr->config; /* the upper half picks one of a hybrid CPU's PMUs */
	struct tracepoint_format format;

	if (attr->type == PERF_TYPE_SOFTWARE && attr->config < ARRAY_SIZE(software))
		manifest_set_text(event->name, software[attr->config]);
	else if (attr->type == PERF_TYPE_HARDWARE && generic < ARRAY_SIZE(hardware))
		manifest_set_text(event->name, hardware[generic]);
	else if (tracepoint_format_find(file, event, &format))
		manifest_set_text(event->name, format.name);
	else
		snprintf(event->name, sizeof(event->name), "type-%u-config-0x%llx", attr->type,
			 (u64)attr->config);
}

/* "cycles" from "cycles:Pu", "cycles/freq=99/" and "cpu_atom/cycles/P". */
static void set_plain_name(struct manifest_event *to, const char *name)
{
	g_auto(GStrv) parts = g_strsplit(name, "/", 3);
	bool has_terms = g_strv_length(parts) == 3;
	char *colon;

	if (has_terms && *parts[1] && !strpbrk(parts[1], "=,") && g_str_has_prefix(name, "cpu") &&
	    !g_str_has_prefix(name, "cpu-")) {
		manifest_set_text(to->core, strcmp(parts[0], "cpu") ? parts[0] : "");
		manifest_set_text(to->name, parts[1]);
		return;
	}
	/* Where the terms choose the event, they are its name. */
	manifest_set_text(to->name, has_terms && *parts[0] && !strstr(parts[1], "event=") &&
						    (!*parts[1] || strchr(parts[1], '=')) ?
					    parts[0] :
					    name);
	colon = strrchr(to->name, ':');
	if (colon && colon != to->name && !colon[1 + strspn(colon + 1, MODIFIERS)])
		*colon = '\0';
}

static const char *kind_of(const struct perf_event_attr *attr)
{
	if (is_software(attr, PERF_COUNT_SW_CPU_CLOCK) ||
	    is_software(attr, PERF_COUNT_SW_TASK_CLOCK))
		return EVENT_KIND_TIMER;
	return attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT ?
		       EVENT_KIND_SOFTWARE :
		       EVENT_KIND_HARDWARE;
}

static void describe(struct manifest_event *to, const struct perf_file_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	u64 rate = min((u64)attr->sample_period, 0ULL + LLONG_MAX);

	set_plain_name(to, event->name);
	snprintf(to->description, sizeof(to->description), "perf's %s", event->name);
	manifest_set_text(to->kind, kind_of(attr));
	to->frequency = attr->freq ? rate : 0;
	to->period = attr->freq ? 0 : rate;
	to->kernel = !attr->exclude_kernel;
	to->user = !attr->exclude_user;
	/* perf asks every event for the best precision, but only a PMU has any. */
	if (!strcmp(to->kind, EVENT_KIND_HARDWARE))
		to->precise = attr->precise_ip;
}

static bool is_left_out(struct perf_file *file, const struct perf_file_event *event)
{
	if (!strcmp(event->name, OFF_CPU_EVENT)) {
		manifest_warn(
			file->manifest,
			"the samples of perf record --off-cpu are not supported, and are left out; for waits, use perf sched record -g");
		return true;
	}
	return is_software(&event->attr, PERF_COUNT_SW_DUMMY);
}

/* Events that differ only in their modifiers, such as cycles:u and cycles:k, keep them. */
static void keep_names_apart(struct perf_file *file, const int *indexes)
{
	struct manifest_event *events = file->manifest->events.items;
	g_autofree bool *clashes = g_new0(bool, file->events.count);

	for (size_t a = 0; a < file->manifest->events.count; a++)
		for (size_t b = 0; b < a; b++)
			if (!strcmp(events[a].name, events[b].name) &&
			    !strcmp(events[a].core, events[b].core))
				clashes[a] = clashes[b] = true;
	for (size_t i = 0; i < file->events.count; i++)
		if (indexes[i] != EVENT_LEFT_OUT && clashes[indexes[i]])
			manifest_set_text(events[indexes[i]].name, file->events.items[i]->name);
}

void perf_describe_events(struct perf_file *file, int *indexes)
{
	struct manifest *manifest = file->manifest;

	for (size_t i = 0; i < file->events.count; i++) {
		struct perf_file_event *event = file->events.items[i];

		if (!*event->name)
			name_by_attributes(file, event);
		indexes[i] =
			is_left_out(file, event) ? EVENT_LEFT_OUT : (int)manifest->events.count;
		if (indexes[i] == EVENT_LEFT_OUT)
			continue;
		describe(array_push(&manifest->events), event);
		manifest->system_wide |= perf_event_sees_all_tasks(file, event);
		if (event->attr.sample_type & PERF_SAMPLE_STACK_USER)
			manifest_set_text(manifest->unwind, "dwarf");
		else if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN && !*manifest->unwind)
			manifest_set_text(manifest->unwind, "fp");
		if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
			manifest_warn(
				manifest,
				"branch records (perf record -b, -j or --call-graph lbr) are not supported, and are left out; for callers, use --call-graph fp or dwarf");
	}
	if (!*manifest->unwind)
		manifest_set_text(manifest->unwind, "none");
	keep_names_apart(file, indexes);
}

/* Before 6.0, perf wrote no index. It starts only a command's own events at the exec. */
bool perf_event_sees_all_tasks(const struct perf_file *file, const struct perf_file_event *event)
{
	if (event->is_indexed)
		return event->is_cpu_wide;
	return event->attr.sample_type & PERF_SAMPLE_CPU && !file->names_tasks &&
	       !file->events.items[0]->attr.enable_on_exec;
}
