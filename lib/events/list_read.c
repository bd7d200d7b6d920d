// SPDX-License-Identifier: GPL-2.0-or-later
#include <limits.h>

#include "base/options.h"
#include "base/units.h"
#include "events/list.h"
#include "events/xml.h"

/* After the first failure the helpers below do nothing, so that callers need not check each. */
struct reader {
	struct list *list;
	const char *path;
	const xmlNode *node;
	int status;
	struct err *err;
};

static void note(struct reader *reader, int status)
{
	if (!status || reader->status)
		return;
	reader->status = status;
	err_prefix(reader->err, "%s:%ld", reader->path, xmlGetLineNo(reader->node));
}

#define refuse(reader, ...) \
	note(reader, (reader)->status ? 0 : fail((reader)->err, -EINVAL, __VA_ARGS__))

static bool is_element(const xmlNode *node, const char *name)
{
	return !strcmp((const char *)node->name, name);
}

static const char *text(struct reader *reader, const char *name)
{
	return reader->status ? NULL : xml_attribute(reader->node, name);
}

static void require(struct reader *reader, const char *name)
{
	if (!text(reader, name))
		refuse(reader, "<%s> has no %s; add one", reader->node->name, name);
}

static const char *kept_text(struct reader *reader, const char *name)
{
	const char *value = text(reader, name),
		   *kept = value ? list_keep(reader->list, value) : NULL;

	if (value && !kept)
		note(reader, fail_memory(reader->err));
	return kept;
}

static const char *ranges(struct reader *reader, const char *name)
{
	const char *value = kept_text(reader, name);

	if (value && !ranges_are_valid(value))
		refuse(reader, "bad %s '%s'; give numbers in a list such as 3,0x1a-0x1f", name,
		       value);
	return value;
}

static u64 number(struct reader *reader, const char *name, u64 most, u64 otherwise)
{
	const char *value = text(reader, name);

	if (value)
		note(reader, parse_number(name, value, 0, most, &otherwise, reader->err));
	return otherwise;
}

static int choice(struct reader *reader, const char *name, const char *const *names, int otherwise)
{
	const char *value = text(reader, name);
	int index = value ? parse_choice(name, value, names, reader->err) : otherwise;

	note(reader, min(index, 0));
	return index < 0 ? otherwise : index;
}

static bool flag(struct reader *reader, const char *name, bool otherwise)
{
	static const char *const names[] = { "false", "true", "0", "1", NULL };

	return choice(reader, name, names, otherwise) % 2;
}

/* What the element leaves out stays as it is in entry. */
static void read_entry(struct reader *reader, enum list_type type, struct list_entry *entry)
{
	struct pmu_event *fields = &entry->fields;

	entry->aliases = text(reader, "aliases");
	entry->desc = text(reader, "desc");
	entry->code = number(reader, "code", type == LIST_COUNTER ? 0xfff : UINT_MAX, entry->code);
	entry->min_count = number(reader, "min_count", UINT_MAX, entry->min_count);
	fields->umask = number(reader, "mask", 0xffff, fields->umask);
	fields->cmask = number(reader, "cmask", 0xff, fields->cmask);
	entry->equal = flag(reader, "equal", entry->equal);
	fields->invert = flag(reader, "invert", fields->invert);
	fields->edge = flag(reader, "edge", fields->edge);
	fields->any_thread = flag(reader, "any_thread", fields->any_thread);
	fields->extra = number(reader, "extra", ULLONG_MAX, fields->extra);
	fields->counters = number(reader, "counter_mask", 0xffff, fields->counters);
	fields->fixed = number(reader, "fixed_mask", 0xff, fields->fixed);
	fields->p4_escr = choice(reader, "escr", p4_escr_names, fields->p4_escr);
}

static void read_masks(struct reader *reader, struct list_event *event, xmlNode *masks)
{
	struct list_entry chosen;

	reader->node = masks;
	event->category = choice(reader, "category", mask_category_names, MASK_EXCLUSIVE);
	event->default_mask = kept_text(reader, "default");
	for (xmlNode *child = xmlFirstElementChild(masks); child;
	     child = xmlNextElementSibling(child)) {
		struct list_entry mask = event->entry;

		if (!is_element(child, "unit_mask"))
			continue;
		reader->node = child;
		require(reader, "mask");
		mask.name = text(reader, "name");
		read_entry(reader, event->type, &mask);
		if (reader->status)
			return;
		note(reader, list_add_mask(reader->list, event, &mask, reader->err));
	}
	reader->node = masks;
	if (!reader->status && event->default_mask &&
	    list_choose_mask(event, NULL, &chosen, reader->err))
		refuse(reader, "the default '%s' is not a unit mask of %s; name one that is",
		       event->default_mask, event->entry.name);
}

static void read_event(struct reader *reader, xmlNode *node)
{
	struct list_entry entry = { .name = text(reader, "event_name") };
	enum list_type type = choice(reader, "type", list_type_names, LIST_COUNTER);
	struct list_event *event = NULL;

	if (reader->list->only_metrics)
		refuse(reader, "the list has an event; remove only_metrics from its header");
	require(reader, "event_name");
	require(reader, "code");
	read_entry(reader, type, &entry);
	if (!reader->status)
		note(reader, list_add_event(reader->list, &entry, &event, reader->err));
	if (reader->status || !event)
		return;
	event->type = type;
	event->families = ranges(reader, "family");
	event->models = ranges(reader, "models");
	for (xmlNode *child = xmlFirstElementChild(node); child;
	     child = xmlNextElementSibling(child))
		if (is_element(child, "unit_masks"))
			read_masks(reader, event, child);
}

static void read_metric(struct reader *reader)
{
	struct list_metric metric = {};
	const char *scale = text(reader, "scale") ?: "1";
	char *end;

	require(reader, "name");
	require(reader, "formula");
	metric.name = text(reader, "name");
	metric.formula = text(reader, "formula");
	metric.desc = text(reader, "desc");
	metric.unit = text(reader, "unit");
	metric.aliases = text(reader, "aliases");
	metric.groups = text(reader, "groups");
	metric.parent = text(reader, "parent");
	metric.locate = text(reader, "locate");
	metric.families = ranges(reader, "family");
	metric.models = ranges(reader, "models");
	metric.level = number(reader, "level", METRIC_MAX_LEVEL, 0);
	metric.scale = strtod(scale, &end);
	if (*end)
		refuse(reader, "bad scale '%s'; give a number such as 0.01 or 1e-6", scale);
	if (!reader->status)
		note(reader, list_add_metric(reader->list, &metric, reader->err));
}

static void read_cpu(struct reader *reader)
{
	static const char *const pmus[] = { "ppro", "p4", "p4-ht", "athlon", "intel", "amd", NULL };
	struct list_cpu *cpu = array_add(&reader->list->cpus);

	if (!cpu) {
		note(reader, reader->status ?: fail_memory(reader->err));
		return;
	}
	require(reader, "vendor");
	cpu->names = kept_text(reader, "names");
	cpu->vendor = kept_text(reader, "vendor");
	cpu->families = ranges(reader, "family");
	cpu->models = ranges(reader, "models");
	cpu->steppings = ranges(reader, "steppings");
	cpu->core = choice(reader, "core", core_kind_names, CORE_ANY);
	cpu->pmu = pmus[choice(reader, "pmu", pmus, ARRAY_SIZE(pmus) - 1)];
	cpu->pmu_version = number(reader, "pmu_version", 0xff, 0);
	cpu->counters = number(reader, "counter_mask", 0xffff, 0);
	cpu->fixed = number(reader, "fixed_mask", 0xff, 0);
	if (cpu->pmu)
		require(reader, "counter_mask");
}

static void read_header(struct reader *reader, xmlNode *node)
{
	struct list *list = reader->list;

	require(reader, "name");
	list->name = kept_text(reader, "name");
	list->title = kept_text(reader, "title") ?: list->name;
	list->doc = kept_text(reader, "doc");
	list->only_metrics = flag(reader, "only_metrics", false);
	list->base = flag(reader, "base", false) || list->only_metrics;
	for (xmlNode *child = xmlFirstElementChild(node); child;
	     child = xmlNextElementSibling(child)) {
		reader->node = child;
		if (is_element(child, "cpu"))
			read_cpu(reader);
	}
}

static void read_root(struct reader *reader)
{
	if (!is_element(reader->node, "help_events"))
		refuse(reader, "the root is <%s>; an event list has <help_events>",
		       reader->node->name);
	if (text(reader, "schemaversion"))
		refuse(reader, "this is the menu of ophelp --xml, which has no codes; give a list");
	require(reader, "version");
	if (number(reader, "version", UINT_MAX, 0) != LIST_VERSION)
		refuse(reader, "this release reads lists of version %d, not %s; use a newer one",
		       LIST_VERSION, text(reader, "version"));
}

enum extent {
	READ_HEADER,
	READ_ALL,
	READ_AND_VALIDATE
};

/* With an index, each header starts a list of its own there. */
static int read_file(const char *path, struct list *list, list_array *index, enum extent extent,
		     struct err *err)
{
	struct reader reader = { .list = list, .path = path, .err = err };
	xmlNode *root;
	xmlDoc *doc;
	int ret = xml_read(path, extent == READ_HEADER, &doc, err);

	if (ret)
		return ret;
	reader.node = root = xmlDocGetRootElement(doc);
	read_root(&reader);
	for (xmlNode *child = xmlFirstElementChild(root); child;
	     child = xmlNextElementSibling(child)) {
		reader.node = child;
		if (index && !reader.status && !(reader.list = array_add(index)))
			reader.status = fail_memory(err);
		if (reader.status || !reader.list)
			break;
		if (is_element(child, "header"))
			read_header(&reader, child);
		else if (is_element(child, "event"))
			read_event(&reader, child);
		else if (is_element(child, "metric"))
			read_metric(&reader);
	}
	if (!reader.status && extent == READ_AND_VALIDATE)
		reader.status = xml_validate(doc, path, err);
	reader.node = root;
	if (!reader.list || !reader.list->name)
		refuse(&reader, "the list has no <header>; add one");
	xmlFreeDoc(doc);
	return reader.status;
}

int list_read(struct list *list, const char *path, struct err *err)
{
	return read_file(path, list, NULL, READ_ALL, err);
}

int list_read_checked(struct list *list, const char *path, struct err *err)
{
	return read_file(path, list, NULL, READ_AND_VALIDATE, err);
}

int list_read_header(struct list *list, const char *path, struct err *err)
{
	return read_file(path, list, NULL, READ_HEADER, err);
}

int list_read_index(list_array *lists, const char *path, struct err *err)
{
	return read_file(path, NULL, lists, READ_ALL, err);
}
