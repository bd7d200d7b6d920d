// SPDX-License-Identifier: GPL-2.0-or-later
/* The manifest's stored form. One table for each struct drives both directions. */
#include "recording/manifest.h"

#include <limits.h>

#include "base/text.h"

/* A second copy, kept from the start and the end of each run, for when the first is damaged. */
#define SPARE_NAME "manifest.spare"

enum field_type {
	TEXT,
	NUMBER,
	FLAG
};

struct field {
	const char *key;
	enum field_type type;
	size_t offset;
	size_t size;
};

#define FIELD(owner, key, member, type)                                                           \
	{                                                                                         \
		key, type, offsetof(struct owner, member), sizeof(((struct owner *)NULL)->member) \
	}

static const struct field top_fields[] = {
	FIELD(manifest, "host", host, TEXT),
	FIELD(manifest, "kernel", kernel, TEXT),
	FIELD(manifest, "machine", machine, TEXT),
	FIELD(manifest, "boot_id", boot_id, TEXT),
	FIELD(manifest, "cpu_name", cpu_name, TEXT),
	FIELD(manifest, "cpu_vendor", cpu_vendor, TEXT),
	FIELD(manifest, "cpu_type", cpu_type, TEXT),
	FIELD(manifest, "cpu_family", cpu_family, NUMBER),
	FIELD(manifest, "cpu_model", cpu_model, NUMBER),
	FIELD(manifest, "cpu_khz", cpu_khz, NUMBER),
	FIELD(manifest, "cpus", nr_cpus, NUMBER),
	FIELD(manifest, "command", command, TEXT),
	FIELD(manifest, "backend", backend, TEXT),
	FIELD(manifest, "pmu", pmu, TEXT),
	FIELD(manifest, "pmu_reason", pmu_reason, TEXT),
	FIELD(manifest, "unwind", unwind, TEXT),
	FIELD(manifest, "end_reason", end_reason, TEXT),
	FIELD(manifest, "system_wide", system_wide, FLAG),
	FIELD(manifest, "has_arguments", has_arguments, FLAG),
	FIELD(manifest, "trace_types", trace_types, NUMBER),
	FIELD(manifest, "samples_kept_since_ns", samples_kept_since, NUMBER),
	FIELD(manifest, "trace_kept_since_ns", trace_kept_since, NUMBER),
	FIELD(manifest, "kept_since_ns", kept_since, NUMBER),
	FIELD(manifest, "lost_samples", lost_samples, NUMBER),
	FIELD(manifest, "lost_task_events", lost_task_events, NUMBER),
	FIELD(manifest, "lost_records", lost_records, NUMBER),
	{ NULL },
};

static const struct field event_fields[] = {
	FIELD(manifest_event, "name", name, TEXT),
	FIELD(manifest_event, "description", description, TEXT),
	FIELD(manifest_event, "kind", kind, TEXT),
	FIELD(manifest_event, "core", core, TEXT),
	FIELD(manifest_event, "values", values, TEXT),
	FIELD(manifest_event, "period", period, NUMBER),
	FIELD(manifest_event, "frequency_hz", frequency, NUMBER),
	FIELD(manifest_event, "code", code, NUMBER),
	FIELD(manifest_event, "unit_mask", unit_mask, NUMBER),
	FIELD(manifest_event, "kernel", kernel, FLAG),
	FIELD(manifest_event, "user", user, FLAG),
	FIELD(manifest_event, "precise", precise, NUMBER),
	FIELD(manifest_event, "kernel_denied", kernel_denied, FLAG),
	{ NULL },
};

static const struct field run_fields[] = {
	FIELD(manifest_run, "start_ns", start, NUMBER),
	FIELD(manifest_run, "end_ns", end, NUMBER),
	FIELD(manifest_run, "wall_start_ns", wall_start, NUMBER),
	FIELD(manifest_run, "wall_end_ns", wall_end, NUMBER),
	FIELD(manifest_run, "closed", closed, FLAG),
	FIELD(manifest_run, "cut_by", cut_by, TEXT),
	FIELD(manifest_run, "has_cpu_time", has_cpu_time, FLAG),
	FIELD(manifest_run, "user_ns", cpu_time.user_ns, NUMBER),
	FIELD(manifest_run, "system_ns", cpu_time.system_ns, NUMBER),
	{ NULL },
};

static const struct field file_fields[] = {
	FIELD(manifest_file, "name", name, TEXT),
	FIELD(manifest_file, "bytes", size, NUMBER),
	{ NULL },
};

static json_t *text_to_json(const char *text)
{
	__auto_free char *utf8 = text_utf8(text);

	return json_string(utf8);
}

static json_t *struct_to_json(const void *base, const struct field *field)
{
	json_t *object = json_object();

	for (; field->key; field++) {
		const void *member = (const char *)base + field->offset;

		if (field->type == TEXT)
			json_object_set_new(object, field->key, text_to_json(member));
		else if (field->type == NUMBER)
			json_object_set_new(object, field->key, json_integer(*(const u64 *)member));
		else
			json_object_set_new(object, field->key,
					    json_boolean(*(const bool *)member));
	}
	return object;
}

/* A key that is absent leaves its member zero, which is how later versions add keys. */
static void struct_from_json(void *base, const struct field *field, const json_t *object)
{
	for (; field->key; field++) {
		const json_t *value = json_object_get(object, field->key);
		void *member = (char *)base + field->offset;

		if (field->type == TEXT)
			snprintf(member, field->size, "%s", json_string_value(value) ?: "");
		else if (field->type == NUMBER)
			*(u64 *)member = json_integer_value(value);
		else
			*(bool *)member = json_is_true(value);
	}
}

static json_t *items_to_json(const void *items, size_t count, size_t size,
			     const struct field *fields)
{
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, struct_to_json((const char *)items + i * size, fields));
	return list;
}

static void *items_from_json(const json_t *list, size_t size, const struct field *fields)
{
	char *items = calloc(json_array_size(list) + 1, size);

	for (size_t i = 0; items && i < json_array_size(list); i++)
		struct_from_json(items + i * size, fields, json_array_get(list, i));
	return items;
}

#define array_to_json(array, fields) \
	items_to_json((array)->items, (array)->count, sizeof(*(array)->items), fields)
#define array_from_json(array, list, fields)                     \
	((array)->count = (array)->room = json_array_size(list), \
	 (array)->items = items_from_json(list, sizeof(*(array)->items), fields))

static json_t *texts_to_json(const name_list *texts)
{
	json_t *list = json_array();

	for (size_t i = 0; i < texts->count; i++)
		json_array_append_new(list, text_to_json(texts->items[i]));
	return list;
}

static char *print(const struct manifest *m)
{
	json_auto_t *top = json_pack("{si}", "version", MANIFEST_VERSION);

	if (json_object_update_new(top, struct_to_json(m, top_fields)) ||
	    json_object_set_new(top, "events", array_to_json(&m->events, event_fields)) ||
	    json_object_set_new(top, "runs", array_to_json(&m->runs, run_fields)) ||
	    json_object_set_new(top, "files", array_to_json(&m->files, file_fields)) ||
	    json_object_set_new(top, "warnings", texts_to_json(&m->warnings)) ||
	    json_object_set_new(top, "damage", texts_to_json(&m->damage)) ||
	    (m->details && json_object_set(top, "details", m->details)))
		return NULL;
	return json_dumps(top, JSON_INDENT(1));
}

static int from_json(struct manifest *m, const json_t *top, const char *path, struct err *err)
{
	json_int_t version = json_integer_value(json_object_get(top, "version"));
	const json_t *events = json_object_get(top, "events");
	const json_t *warnings = json_object_get(top, "warnings");
	const json_t *damage = json_object_get(top, "damage");
	json_t *details = json_object_get(top, "details");

	if (version > MANIFEST_VERSION)
		return fail(err, -ENOTSUP, "%s has format version %lld; read it with a newer opki",
			    path, version);
	if (version < 1 || json_array_size(events) > MANIFEST_MAX_EVENTS ||
	    json_array_size(json_object_get(top, "files")) > MANIFEST_MAX_FILES)
		return fail(err, -EINVAL, "%s is not the manifest of a recording; check the path",
			    path);
	struct_from_json(m, top_fields, top);
	if (!array_from_json(&m->events, events, event_fields) ||
	    !array_from_json(&m->runs, json_object_get(top, "runs"), run_fields) ||
	    !array_from_json(&m->files, json_object_get(top, "files"), file_fields))
		return fail_memory(err);
	for (size_t i = 0; i < json_array_size(warnings); i++)
		manifest_warn(m, "%s", json_string_value(json_array_get(warnings, i)) ?: "");
	for (size_t i = 0; i < json_array_size(damage); i++)
		manifest_note_damage(m, json_string_value(json_array_get(damage, i)) ?: "");
	/* The first release stored one time for both. */
	if (!m->samples_kept_since && !m->trace_kept_since)
		m->samples_kept_since = m->trace_kept_since = m->kept_since;
	m->details = json_is_object(details) ? json_incref(details) : NULL;
	return 0;
}

int manifest_parse(struct manifest *manifest, const char *text, size_t size, const char *path,
		   struct err *err)
{
	json_error_t error;
	json_auto_t *top = json_loadb(text, size, 0, &error);
	int ret;

	*manifest = (struct manifest){ 0 };
	if (!top)
		return fail(err, -EINVAL, "%s is damaged at offset %d; restore it, or record again",
			    path, error.position);
	ret = from_json(manifest, top, path, err);
	if (ret)
		manifest_free(manifest);
	return ret;
}

static int load(struct manifest *manifest, const struct dir *dir, const char *name, struct err *err)
{
	__auto_free char *text = NULL;
	char path[PATH_MAX];
	size_t size;

	*manifest = (struct manifest){ 0 };
	snprintf(path, sizeof(path), "%s/%s", dir->path, name);
	return dir_read_file(dir, name, MANIFEST_MAX_SIZE, &text, &size, err) ?:
		       manifest_parse(manifest, text, size, path, err);
}

int manifest_load(struct manifest *manifest, const struct dir *dir, struct err *err)
{
	int ret = load(manifest, dir, MANIFEST_NAME, err);
	struct err ignored;

	if ((ret != -EINVAL && ret != -ENOENT) || load(manifest, dir, SPARE_NAME, &ignored))
		return ret;
	manifest->from_spare = true;
	return 0;
}

int manifest_store(struct manifest *manifest, const struct dir *dir, struct err *err)
{
	bool spare_due = manifest->spare_due;
	__auto_free char *text = NULL;
	struct err ignored;
	int ret;

	text = print(manifest);
	if (!text)
		return fail_memory(err);
	manifest->spare_due = false;
	ret = dir_replace_file(dir, MANIFEST_NAME, text, strlen(text), err);
	/* On a full disk the spare's blocks make room for the last word. */
	if ((ret == -ENOSPC || ret == -EDQUOT) && !unlinkat(dir->fd, SPARE_NAME, 0))
		return dir_replace_file(dir, MANIFEST_NAME, text, strlen(text), err);
	if (!ret && spare_due)
		dir_replace_file(dir, SPARE_NAME, text, strlen(text), &ignored);
	return ret;
}
