// SPDX-License-Identifier: GPL-2.0-or-later
/* The events of Intel's files and of Linux's have the same keys. */
#include "events/import.h"

#include <limits.h>

#include "base/decode.h"
#include "base/units.h"

#define FIXED_PLACEHOLDER 0x0a

/* The keys with numbers that are read below, and those that have no bearing on the encoding. */
#define KNOWN_KEYS                                                                                \
	"EventCode UMask UMaskExt UMask2 CounterMask Equal Invert EdgeDetect AnyThread MSRIndex " \
	"MSRValue Counter CounterHTOff SampleAfterValue PEBS PEBScounters CollectPEBSRecord "     \
	"Precise PRECISE_STORE PDISTCounter PDIR_COUNTER Data_LA L1_Hit_Indication TakenAlone "   \
	"Offcore Offmodule ELLC Speculative Deprecated Experimental Errata PerPkg "               \
	"RetirementLatencyMin RetirementLatencyMean RetirementLatencyMax"

/* The registers that the kernel loads from perf's config1: off-core, load latency and front end. */
#define KNOWN_REGISTERS "0,0x1a6,0x1a7,0x3e0-0x3e3,0x3f6,0x3f7"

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
	/* The oldest files give these no mask and no real code, and number them from 1. */
	if (entry->code == FIXED_PLACEHOLDER && !fields->umask)
		entry->code = 0;
	if (!entry->code && !fields->umask)
		fields->umask = strcasestr(entry->name, "INST_RETIRED") ? 1 :
				strcasestr(entry->name, ".REF")		? 3 :
									  2;
	if (!entry->code && fields->umask <= PMU_MAX_FIXED)
		totals->fixed |= 1U << (fields->umask - 1);
}

static bool is_core_event(const struct row *row)
{
	const char *name = text(row, "EventName");

	return name && !strpbrk(name, ":= ") &&
	       (json_object_get(row->object, "EventCode") || json_object_get(row->object, "UMask"));
}

static bool is_nonzero_number(const json_t *value)
{
	const char *digits = json_string_value(value);
	char *end;

	if (!digits)
		return json_is_true(value) || json_number_value(value);
	return strtoull(digits, &end, 0) && (!end[strspn(end, " ")] || *end == ',');
}

/* A number under a new key may be a new bit of the encoding, and then the count would be wrong. */
static int check_keys(const json_t *object, struct err *err)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)object, key, value)
		if (!words_have(KNOWN_KEYS, key) && is_nonzero_number(value))
			return fail(
				err, -EINVAL,
				"the field %.40s is not understood and may change the encoding; "
				"use a newer release, or remove the field if it does not",
				key);
	return 0;
}

static u64 extra_register_value(struct row *row)
{
	u64 index = number(row, "MSRIndex", UINT_MAX);

	if (!row->status && !ranges_have(KNOWN_REGISTERS, index))
		row->status = fail(row->err, -EINVAL,
				   "the MSRIndex %#llx is not understood; use a newer release, "
				   "or remove the event",
				   index);
	return index ? number(row, "MSRValue", ULLONG_MAX) : 0;
}

static int import_event(struct list *list, const json_t *object, struct import_totals *totals,
			struct err *err)
{
	struct row row = { .object = object, .err = err };
	struct list_entry entry = { .name = text(&row, "EventName") };
	struct pmu_event *fields = &entry.fields;

	row.status = check_keys(object, err);
	entry.desc = text(&row, "BriefDescription") ?: text(&row, "PublicDescription");
	entry.code = number(&row, "EventCode", 0xfff);
	fields->umask = number(&row, "UMask", 0xffff);
	fields->umask |= number(&row, "UMaskExt", 0xff) << 8;
	fields->umask |= number(&row, "UMask2", 0xff) << 8;
	entry.equal = number(&row, "Equal", 1);
	fields->cmask = number(&row, "CounterMask", 0xff);
	fields->invert = number(&row, "Invert", 1);
	fields->edge = number(&row, "EdgeDetect", 1);
	fields->any_thread = number(&row, "AnyThread", 1);
	fields->extra = extra_register_value(&row);
	read_counters(&row, &entry, totals);
	totals->intel |= json_object_get(object, "SampleAfterValue") || text(&row, "Counter");
	totals->events++;
	row.status = row.status ?: list_set_dotted(list, &entry, err);
	if (row.status)
		err_prefix(err, "event %.100s", entry.name);
	return row.status;
}

static int import_entry(struct list *list, const json_t *object, struct import_totals *totals,
			struct err *err)
{
	const struct row row = { .object = object };
	const char *unit = text(&row, "Unit") ?: "cpu";
	bool of_our_core =
		!strcasecmp(unit, "cpu") ||
		(!strncmp(unit, "cpu_", 4) && !strcmp(unit + 4, core_kind_names[totals->core]));

	if (!totals->core && words_have("cpu_core cpu_atom cpu_lowpower", unit))
		return fail(err, -EINVAL,
			    "it has entries for several kinds of core; choose one with --core");
	if (of_our_core && is_core_event(&row))
		return import_event(list, object, totals, err);
	if (of_our_core && import_is_metric(object)) {
		totals->metrics++;
		return import_metric(list, object, err);
	}
	totals->skipped++;
	return 0;
}

int list_import(struct list *list, const char *path, struct import_totals *totals, struct err *err)
{
	__auto_free char *data = NULL;
	json_auto_t *root = NULL;
	const json_t *entries;
	json_error_t error;
	size_t size;
	int ret = file_read_text(path, LIST_MAX_SIZE, &data, &size, err);

	if (ret)
		return ret;
	root = json_loadb(data, size, 0, &error);
	if (!root)
		return fail(err, -EINVAL, "%s:%d: %s; give Intel's or Linux's JSON file", path,
			    max(error.line, 1), error.text);
	entries = json_object_get(root, "Events") ?: json_object_get(root, "Metrics") ?: root;
	for (size_t i = 0; !ret && i < json_array_size(entries); i++)
		ret = import_entry(list, json_array_get(entries, i), totals, err);
	if (ret)
		err_prefix(err, "%s", path);
	return ret;
}
