// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: generate FOLDER CPUS VENDOR-NAMES VENDOR-COUNTERS COMMITTED-LIST...
 * Writes a list for each header in CPUS, and the index of those and the committed lists.
 */
#include <limits.h>
#include <perfmon/pfmlib.h>

#include "base/file.h"
#include "events/list.h"

#define BUSY_MIN_COUNT 6000

static bool is_amd(const struct list *list)
{
	return !strcmp(list->cpus.items[0].vendor, "AuthenticAMD");
}

/* Cycles and instructions, which would swamp the machine at the usual minimum. */
static void set_min_count(struct list_entry *entry)
{
	bool busy = entry->code == 0 || entry->code == 0x3c || entry->code == 0x76 ||
		    entry->code == 0xc0;

	entry->min_count = busy ? BUSY_MIN_COUNT : 0;
}

/* False if libpfm4 refuses the combination. */
static bool encode(const char *pmu, const char *event, const char *mask, const char *second,
		   struct list_entry *entry)
{
	uint64_t codes[4] = {};
	pfm_pmu_encode_arg_t arg = { .codes = codes,
				     .count = ARRAY_SIZE(codes),
				     .size = sizeof(arg) };
	char text[512];

	snprintf(text, sizeof(text), "%s::%s%s%s%s%s", pmu, event, mask ? ":" : "", mask ?: "",
		 second ? ":" : "", second ?: "");
	if (pfm_get_os_event_encoding(text, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &arg))
		return false;
	entry->code = (codes[0] & 0xff) | (codes[0] >> 24 & 0xf00);
	entry->fields = (struct pmu_event){
		.umask = codes[0] >> 8 & 0xff,
		.edge = codes[0] >> 18 & 1,
		.any_thread = codes[0] >> 21 & 1,
		.invert = codes[0] >> 23 & 1,
		.cmask = codes[0] >> 24,
		.extra = codes[1],
	};
	set_min_count(entry);
	return true;
}

static int add_pfm_masks(struct list *list, const char *pmu, const pfm_event_info_t *info,
			 struct list_event *event, struct err *err)
{
	for (int i = 0; i < info->nattrs; i++) {
		pfm_event_attr_info_t attr = { .size = sizeof(attr) };
		struct list_entry mask = {};

		if (pfm_get_event_attr_info(info->idx, i, PFM_OS_NONE, &attr) ||
		    attr.type != PFM_ATTR_UMASK || list_find_mask(event, attr.name) ||
		    !encode(pmu, info->name, attr.name, NULL, &mask))
			continue;
		mask.name = attr.name;
		mask.desc = attr.desc;
		if (list_add_mask(list, event, &mask, err))
			return -EINVAL;
	}
	return 0;
}

/* Numbers may be ORed where libpfm4 lets two masks that differ only in their bits go together. */
static bool is_bitmask(const char *pmu, const struct list_event *event)
{
	const struct list_entry *masks = event->masks.items;
	struct list_entry both;

	for (size_t i = 1; i < event->masks.count; i++)
		if (masks[i].fields.umask != masks[0].fields.umask &&
		    entries_combine(&masks[0], &masks[i]) &&
		    encode(pmu, event->entry.name, masks[0].name, masks[i].name, &both))
			return true;
	return false;
}

static int set_default(struct list *list, struct list_event *event, const struct list_entry *plain,
		       struct err *err)
{
	for (size_t i = 0; i < event->masks.count; i++) {
		if (entries_encode_alike(&event->masks.items[i], plain)) {
			event->default_mask = event->masks.items[i].name;
			return 0;
		}
	}
	return list_set_dotted(list, plain, err);
}

static int add_pfm_event(struct list *list, const char *pmu, const pfm_event_info_t *info,
			 struct err *err)
{
	struct list_entry plain = { .name = info->name, .desc = info->desc }, bare = plain;
	bool has_plain = encode(pmu, info->name, NULL, NULL, &plain);
	struct list_event *event;

	if (list_find_event(list, info->name))
		return 0;
	bare.code = has_plain ? plain.code : info->code & (is_amd(list) ? 0xfff : 0xff);
	set_min_count(&bare);
	if (list_add_event(list, &bare, &event, err) || add_pfm_masks(list, pmu, info, event, err))
		return -EINVAL;
	event->category = is_bitmask(pmu, event) ? MASK_BITMASK : MASK_EXCLUSIVE;
	if (has_plain)
		return event->masks.count ? set_default(list, event, &plain, err) :
					    list_set_dotted(list, &plain, err);
	list->events.count -= !event->masks.count;
	return 0;
}

static int add_pfm_events(struct list *list, struct err *err)
{
	pfm_pmu_t id;
	int ret = 0;

	pfm_for_all_pmus(id)
	{
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (list->events.count || pfm_get_pmu_info(id, &pmu) ||
		    !words_have(list->cpus.items[0].names, pmu.name))
			continue;
		for (int i = pmu.first_event; i >= 0 && !ret; i = pfm_get_event_next(i)) {
			pfm_event_info_t info = { .size = sizeof(info) };

			if (!pfm_get_event_info(i, PFM_OS_NONE, &info))
				ret = add_pfm_event(list, pmu.name, &info, err);
		}
	}
	return ret;
}

static const char *described_by_encoding(const struct list *list, const struct list_entry *row)
{
	for (size_t e = 0; e < list->events.count; e++) {
		const struct list_event *event = &list->events.items[e];

		if (!event->masks.count && entries_encode_alike(&event->entry, row))
			return event->entry.desc;
		for (size_t m = 0; m < event->masks.count; m++)
			if (entries_encode_alike(&event->masks.items[m], row))
				return event->masks.items[m].desc;
	}
	return NULL;
}

/* A vendor keeps a name's meaning from one generation to the next, though not its code. */
static const char *described_by_name(const struct list *list, const char *name)
{
	__auto_free char *stem = strndup(name, strcspn(name, "."));
	const struct list_event *event = stem ? list_find_event(list, stem) : NULL;
	const char *dot = strchr(name, '.');
	const struct list_entry *entry = !event ? NULL :
					 dot	? list_find_mask(event, dot + 1) :
						  &event->entry;

	return entry && *entry->desc ? entry->desc : NULL;
}

/* libpfm4's words for the same name or code here, or else for that name on another CPU. */
static const char *describe(const list_array *lists, const struct list *own,
			    const struct list_entry *row)
{
	const char *desc = described_by_name(own, row->name) ?: described_by_encoding(own, row);

	for (size_t i = 1; (!desc || !*desc) && i < lists->count; i++) {
		size_t before = (own - lists->items + lists->count - i) % lists->count;

		desc = described_by_name(&lists->items[before], row->name);
	}
	return desc;
}

static int add_vendor_row(list_array *lists, const char *line, struct err *err)
{
	char name[LIST_MAX_NAME + 1], flags[4];
	struct list_entry row = { .name = name };
	unsigned int umask, cmask;
	int used = 0, ret = 0;

	if (sscanf(line, "%127s %x %x %u %3s %llx %n", name, &row.code, &umask, &cmask, flags,
		   &row.fields.extra, &used) != 6)
		return fail(err, -EINVAL, "bad row '%s'; see the top of the file", line);
	row.fields.umask = umask;
	row.fields.cmask = cmask;
	row.fields.invert = !!strchr(flags, 'i');
	row.fields.edge = !!strchr(flags, 'e');
	row.fields.any_thread = !!strchr(flags, 'a');
	set_min_count(&row);
	for (size_t i = 0; !ret && i < lists->count; i++) {
		if (!words_have(line + used, lists->items[i].name))
			continue;
		row.desc = describe(lists, &lists->items[i], &row);
		ret = list_set_dotted(&lists->items[i], &row, err);
	}
	return ret;
}

struct counter_rule {
	char codes[128], masks[128];
	unsigned int counters;
};

static void apply_rule(const struct counter_rule *rule, struct list_entry *entry)
{
	if (ranges_have(rule->codes, entry->code) &&
	    (*rule->masks == '*' || ranges_have(rule->masks, entry->fields.umask)))
		entry->fields.counters = rule->counters;
}

static int add_counter_row(list_array *lists, const char *line, struct err *err)
{
	struct counter_rule rule;
	int used = 0;

	if (sscanf(line, "%127s %127s %x %n", rule.codes, rule.masks, &rule.counters, &used) != 3)
		return fail(err, -EINVAL, "bad row '%s'; see the top of the file", line);
	for (size_t i = 0; i < lists->count; i++) {
		const struct list *list = &lists->items[i];

		for (size_t e = 0; words_have(line + used, list->name) && e < list->events.count;
		     e++) {
			struct list_event *event = &list->events.items[e];

			if (!event->masks.count)
				apply_rule(&rule, &event->entry);
			for (size_t m = 0; m < event->masks.count; m++)
				apply_rule(&rule, &event->masks.items[m]);
		}
	}
	return 0;
}

typedef int row_adder(list_array *lists, const char *line, struct err *err);

static int add_rows(list_array *lists, const char *path, row_adder *add, struct err *err)
{
	__auto_free char *text = NULL;
	int ret = file_read(AT_FDCWD, path, LIST_MAX_SIZE, &text, NULL, err);
	char *rest = text, *line;

	while (!ret && (line = strsep(&rest, "\n")))
		if (*line && *line != '#')
			ret = add(lists, line, err);
	return ret;
}

static FILE *create(const char *folder, const char *name, struct err *err)
{
	char path[PATH_MAX];
	FILE *out;

	snprintf(path, sizeof(path), "%s/%s.xml", folder, name);
	out = fopen(path, "we");
	if (!out)
		err_format(err, errno, "cannot create %s", path);
	return out;
}

static int write_list(const char *folder, const struct list *list, struct err *err)
{
	FILE *out = create(folder, list->name, err);

	if (!out)
		return -EIO;
	list_write(list, out);
	return output_finish(out, list->name, err);
}

/* The order in which lists are searched: those for every CPU, a CPU's own, and then base lists. */
static int rank(const struct list *list)
{
	return !list->cpus.count ? 0 : list->base ? 2 : 1;
}

static int write_index(const char *folder, const list_array *lists, struct err *err)
{
	__auto_free struct list *ordered = calloc(lists->count + 1, sizeof(*ordered));
	list_array index = { .items = ordered };
	FILE *out;

	if (!ordered)
		return fail_memory(err);
	for (int turn = 0; turn < 3; turn++)
		for (size_t i = 0; i < lists->count; i++)
			if (rank(&lists->items[i]) == turn)
				ordered[index.count++] = lists->items[i];
	out = create(folder, "index", err);
	if (!out)
		return -EIO;
	list_write_index(&index, out);
	return output_finish(out, "the index", err);
}

static int generate(char **argv, list_array *lists, struct err *err)
{
	int ret = list_read_index(lists, argv[2], err);
	size_t nr_generated = lists->count;

	for (size_t i = 0; !ret && i < nr_generated; i++)
		ret = add_pfm_events(&lists->items[i], err);
	/* These are read first because they lend their descriptions to the rows. */
	for (char **path = argv + 5; !ret && *path; path++) {
		struct list *list = array_add(lists);

		ret = list ? list_read_checked(list, *path, err) : fail_memory(err);
	}
	ret = ret ?: add_rows(lists, argv[3], add_vendor_row, err);
	ret = ret ?: add_rows(lists, argv[4], add_counter_row, err);
	for (size_t i = 0; !ret && i < nr_generated; i++)
		ret = write_list(argv[1], &lists->items[i], err);
	return ret ?: write_index(argv[1], lists, err);
}

int main(int argc, char **argv)
{
	list_array lists = {};
	struct err err;
	int ret;

	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	if (argc < 5)
		ret = fail(&err, -EINVAL, "too few arguments; see the top of generate.c");
	else if (pfm_initialize())
		ret = fail(&err, -EIO, "libpfm4 did not start; is it built for x86?");
	else
		ret = generate(argv, &lists, &err);
	list_array_free(&lists);
	return ret ? err_report(&err) : 0;
}
