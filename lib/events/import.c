// SPDX-License-Identifier: GPL-2.0-or-later
/* Intel's perfmon JSON and Linux's pmu-events JSON, which share their keys. */
#include <jansson.h>
#include <limits.h>

#include "base/decode.h"
#include "base/units.h"
#include "events/list.h"

/* After the first failure, number() does nothing. */
struct row {
	const json_t *object;
	int status;
	struct err *err;
};

static const char *text(const struct row *row, const char *key)
{
	return json_string_value(json_object_get(row->object, key));
}

/* Of "0xB7, 0xBB" it takes the first: the kernel or the driver moves on to the other. */
static u64 number(struct row *row, const char *key, u64 most)
{
	const json_t *value = json_object_get(row->object, key);
	const char *digits = json_string_value(value) ?: "";
	char first[32];
	u64 result = 0;

	digits += strspn(digits, " ");
	if (json_is_integer(value))
		snprintf(first, sizeof(first), "%lld", json_integer_value(value));
	else
		snprintf(first, sizeof(first), "%.*s", (int)strcspn(digits, ", "), digits);
	if (!row->status && *first)
		row->status = parse_number(key, first, 0, most, &result, row->err);
	return result;
}

/* The counters of a thread that has a sibling. An event's fixed counter follows from its code. */
static u16 general_counters(const struct row *row)
{
	const char *list = text(row, "Counter");
	u16 mask = 0;

	for (u32 i = 0; list && i < PMU_MAX_GENERAL; i++)
		mask |= ranges_have(list, i) << i;
	return mask;
}

static void read_counters(struct row *row, struct list_entry *entry, struct import_totals *totals)
{
	const char *counter = text(row, "Counter");
	struct pmu_event *fields = &entry->fields;

	if (!counter || strncasecmp(counter, "Fixed", 5)) {
		fields->counters = general_counters(row);
		totals->counters |= fields->counters;
		return;
	}
	/* The oldest files give these no mask, and number them from 1. */
	if (!entry->code && !fields->umask)
		fields->umask = strcasestr(entry->name, "INST_RETIRED") ? 1 :
				strcasestr(entry->name, ".REF")		? 3 :
									  2;
	if (!entry->code && fields->umask <= PMU_MAX_FIXED)
		totals->fixed |= 1U << (fields->umask - 1);
}

static bool is_wanted(const struct row *row, enum core_kind core)
{
	const char *unit = text(row, "Unit"), *name = text(row, "EventName");

	if (!name || strpbrk(name, ":= ") ||
	    !(json_object_get(row->object, "EventCode") || json_object_get(row->object, "UMask")))
		return false;
	return !unit || !strcasecmp(unit, "cpu") ||
	       (!strncmp(unit, "cpu_", 4) && !strcmp(unit + 4, core_kind_names[core]));
}

static int import_event(struct list *list, const json_t *object, struct import_totals *totals,
			struct err *err)
{
	struct row row = { .object = object, .err = err };
	struct list_entry entry = { .name = text(&row, "EventName") };
	struct pmu_event *fields = &entry.fields;
	const char *unit = text(&row, "Unit");

	if (unit && !totals->core && words_have("cpu_core cpu_atom cpu_lowpower", unit))
		return fail(err, -EINVAL,
			    "it has events for several kinds of core; choose one with --core");
	if (!is_wanted(&row, totals->core)) {
		totals->skipped++;
		return 0;
	}
	entry.desc = text(&row, "BriefDescription") ?: text(&row, "PublicDescription");
	entry.code = number(&row, "EventCode", 0xfff);
	fields->umask = number(&row, "UMask", 0xffff);
	fields->umask |= number(&row, "UMaskExt", 0xff) << 8;
	fields->cmask = number(&row, "CounterMask", 0xff);
	fields->invert = number(&row, "Invert", 1);
	fields->edge = number(&row, "EdgeDetect", 1);
	fields->any_thread = number(&row, "AnyThread", 1);
	fields->extra =
		number(&row, "MSRIndex", UINT_MAX) ? number(&row, "MSRValue", ULLONG_MAX) : 0;
	read_counters(&row, &entry, totals);
	totals->intel |= json_object_get(object, "SampleAfterValue") || text(&row, "Counter");
	totals->taken++;
	row.status = row.status ?: list_set_dotted(list, &entry, err);
	if (row.status)
		err_prefix(err, "event %.100s", entry.name);
	return row.status;
}

int list_import(struct list *list, const char *path, struct import_totals *totals, struct err *err)
{
	__auto_free char *data = NULL;
	json_auto_t *root = NULL;
	const json_t *events;
	json_error_t error;
	size_t size;
	int ret = file_read_text(path, LIST_MAX_SIZE, &data, &size, err);

	if (ret)
		return ret;
	root = json_loadb(data, size, 0, &error);
	if (!root)
		return fail(err, -EINVAL, "%s:%d: %s; give Intel's or Linux's JSON event file",
			    path, max(error.line, 1), error.text);
	events = json_object_get(root, "Events") ?: root;
	for (size_t i = 0; !ret && i < json_array_size(events); i++)
		ret = import_event(list, json_array_get(events, i), totals, err);
	if (ret)
		err_prefix(err, "%s", path);
	return ret;
}
