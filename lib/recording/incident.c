// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/incident.h"

#include "base/text.h"

#define DETAIL_INCIDENT "incident"
#define MAX_NUMBER 999999999

const char *const trigger_kind_names[TRIGGER_KINDS + 1] = { "request", "stall", NULL };

void trigger_event_merge(struct trigger_event *into, const struct trigger_event *event)
{
	u64 count = into->count + event->count;

	if (!into->count || event->ns > into->ns)
		*into = *event;
	into->count = count;
}

/* A traced program chooses its name, which need not be UTF-8. */
static json_t *name_to_json(const char *name)
{
	__auto_free char *valid = text_utf8(name);

	return json_string(valid);
}

void incident_store(struct manifest *manifest, const struct trigger_event *event)
{
	json_t *detail = json_pack(
		"{ss sI sI sI sI si si so* so*}", "trigger", trigger_kind_names[event->kind],
		"limit_ns", (json_int_t)event->limit_ns, "start_ns", (json_int_t)event->start,
		"duration_ns", (json_int_t)event->ns, "count", (json_int_t)event->count, "pid",
		event->pid, "tid", event->tid, "comm", name_to_json(event->comm), "endpoint",
		name_to_json(event->endpoint));

	manifest_set_detail(manifest, DETAIL_INCIDENT, detail);
}

static u64 number_at(const json_t *detail, const char *key)
{
	return max(json_integer_value(json_object_get(detail, key)), 0);
}

static const char *text_at(const json_t *detail, const char *key)
{
	return json_string_value(json_object_get(detail, key)) ?: "";
}

bool incident_load(const struct manifest *manifest, struct trigger_event *event)
{
	const json_t *detail = manifest_detail(manifest, DETAIL_INCIDENT);

	*event = (struct trigger_event){
		.start = number_at(detail, "start_ns"),
		.ns = number_at(detail, "duration_ns"),
		.limit_ns = number_at(detail, "limit_ns"),
		.count = number_at(detail, "count"),
		.pid = (s32)number_at(detail, "pid"),
		.tid = (s32)number_at(detail, "tid"),
	};
	manifest_set_text(event->comm, text_at(detail, "comm"));
	manifest_set_text(event->endpoint, text_at(detail, "endpoint"));
	for (; event->kind < TRIGGER_KINDS; event->kind++)
		if (!strcmp(text_at(detail, "trigger"), trigger_kind_names[event->kind]))
			return manifest->runs.count;
	return false;
}

struct figure incident_name(u32 number)
{
	struct figure name;

	snprintf(name.text, sizeof(name.text), INCIDENT_PREFIX "%u", number);
	return name;
}

u32 incident_number(const char *name)
{
	unsigned long number;

	if (strncmp(name, INCIDENT_PREFIX, strlen(INCIDENT_PREFIX)))
		return 0;
	number = strtoul(name + strlen(INCIDENT_PREFIX), NULL, 10);
	return number <= MAX_NUMBER && !strcmp(name, incident_name(number).text) ? number : 0;
}

static bool read_incident(struct incident *incident, const struct dir *samples, const char *name)
{
	__cleanup(manifest_free) struct manifest manifest = { 0 };
	__auto_dir struct dir dir = DIR_CLOSED;
	const struct manifest_run *run;
	struct err ignored;

	if (dir_open_sub(&dir, samples, name, false, &ignored) ||
	    manifest_load(&manifest, &dir, &ignored) || !incident_load(&manifest, &incident->event))
		return false;
	run = manifest_last_run(&manifest);
	incident->wall_ns = run->wall_start + incident->event.start - run->start;
	return true;
}

int incident_list_read(struct incident_list *list, const struct dir *samples, struct err *err)
{
	__auto_names name_list names = { 0 };
	int ret = dir_list(samples, INCIDENT_PREFIX, &names, err);

	for (size_t i = 0; !ret && i < names.count; i++) {
		struct incident incident = { .number = incident_number(names.items[i]) };

		list->last_number = max(list->last_number, incident.number);
		if (incident.number && read_incident(&incident, samples, names.items[i]) &&
		    !array_append(&list->all, incident))
			ret = fail_memory(err);
	}
	return ret;
}

void incident_list_free(struct incident_list *list)
{
	array_free(&list->all);
}
