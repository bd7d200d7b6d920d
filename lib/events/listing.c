// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/listing.h"

#include "base/text.h"
#include "events/sysfs.h"
#include "events/tracepoints.h"

#define TEXT_WIDTH 100
#define EVENT_INDENT 8
#define MASK_INDENT 14

struct walk {
	struct catalog *catalog;
	const char *word;
	listed_visitor *visit;
	void *context;
};

static bool mentions(const struct list_entry *entry, const char *prefix, const char *word)
{
	char name[EVENT_NAME_SIZE];

	snprintf(name, sizeof(name), "%s%s%s", prefix, *prefix ? "." : "", entry->name ?: "");
	return !word || strcasestr(name, word) || strcasestr(entry->aliases ?: "", word) ||
	       strcasestr(entry->desc, word);
}

static int visit_matching(const struct walk *walk, struct listed_event listed)
{
	const struct list_event *event = listed.event;
	struct list_event narrowed = *event;
	int ret = 0;

	if (mentions(&event->entry, "", walk->word))
		return walk->visit(walk->context, &listed);
	memset(&narrowed.masks, 0, sizeof(narrowed.masks));
	if (!array_reserve(&narrowed.masks, event->masks.count))
		return -ENOMEM;
	for (size_t i = 0; i < event->masks.count; i++)
		if (mentions(&event->masks.items[i], event->entry.name, walk->word))
			narrowed.masks.items[narrowed.masks.count++] = event->masks.items[i];
	listed.event = &narrowed;
	if (narrowed.masks.count)
		ret = walk->visit(walk->context, &listed);
	array_free(&narrowed.masks);
	return ret;
}

/* An earlier list that only adds masks to one of the CPU's own events does not hide it. */
static u32 cores_showing(const struct catalog *catalog, const struct catalog_list *list,
			 const struct list_event *event)
{
	u32 cores = catalog_has(catalog, event) ? list->cores : 0;

	for (const struct catalog_list *other = catalog->lists.items; other < list; other++) {
		const struct list_event *twin = list_find_event(&other->list, event->entry.name);

		if (twin && catalog_has(catalog, twin) &&
		    (list->list.base || !twin->masks.count || !event->masks.count))
			cores &= ~other->cores;
	}
	return cores;
}

static int visit_list(const struct walk *walk, const struct catalog_list *list)
{
	const struct catalog *catalog = walk->catalog;
	int ret = 0;

	for (size_t i = 0; !ret && i < list->list.events.count; i++) {
		struct listed_event listed = { .event = &list->list.events.items[i],
					       .list = &list->list };
		u32 cores = cores_showing(catalog, list, listed.event);

		if (!cores)
			continue;
		listed.core = &catalog->cores[__builtin_ctz(cores)];
		if (catalog->nr_cores > 1 && !(cores & (cores - 1)))
			listed.only_pmu = listed.core->pmu;
		ret = visit_matching(walk, listed);
	}
	return ret;
}

static int visit_published(void *context, const char *pmu, const char *name, const char *terms)
{
	char full[EVENT_NAME_SIZE];
	struct list_event event = { .entry = { .name = full, .desc = terms } };

	snprintf(full, sizeof(full), "%s/%s/", pmu, name);
	return visit_matching(context, (struct listed_event){ .event = &event });
}

static int visit_tracepoint(void *context, const char *name)
{
	struct list_event event = { .entry = { .name = name, .desc = "A tracepoint" } };

	return visit_matching(context, (struct listed_event){ .event = &event });
}

int catalog_for_each(struct catalog *catalog, const char *word, listed_visitor *visit,
		     void *context, struct err *err)
{
	struct walk walk = { catalog, word, visit, context };
	int ret = catalog_load_all(catalog, false, err);

	if (ret)
		return ret;
	for (size_t i = 0; !ret && i < catalog->lists.count; i++)
		ret = visit_list(&walk, &catalog->lists.items[i]);
	ret = ret ?: sysfs_for_each(catalog->sysfs, visit_published, &walk);
	/* There are thousands, so only a search shows them. */
	if (!ret && word && catalog->sysfs)
		ret = tracepoints_for_each(visit_tracepoint, &walk);
	return ret ? fail_memory(err) : 0;
}

/* Bit n for general counter n, and PMU_FIXED(n); 0 if it takes none, or only the kernel knows. */
static u32 counters_of(const struct listed_event *listed)
{
	struct list_entry entry = listed->event->entry;
	struct err ignored;

	if (!listed->core || !listed->core->info.model || listed->event->type != LIST_COUNTER)
		return 0;
	if (list_choose_mask(listed->event, NULL, &entry, &ignored))
		entry = listed->event->masks.items[0];
	entry.fields.code = entry.code;
	return pmu_event_counters(&listed->core->info, &entry.fields);
}

static const char *type_name(const struct listed_event *listed)
{
	if (listed->list)
		return list_type_names[listed->event->type];
	return strchr(listed->event->entry.name, ':') ? "tracepoint" : "sysfs";
}

struct printer {
	FILE *out;
	const struct list *list;
	bool started;
};

void print_wrapped(FILE *out, int column, int indent, const char *text)
{
	__auto_free char *copy = strdup(text);
	char *rest = copy, *word;

	while ((word = strsep(&rest, " "))) {
		int length = strlen(word);

		if (!length)
			continue;
		if (column > indent && column + length >= TEXT_WIDTH)
			column = fprintf(out, "\n%*s", indent - 1, "") - 1;
		fputc(' ', out);
		text_put(out, word);
		column += 1 + length;
	}
	fputc('\n', out);
}

static void print_counters(FILE *out, const struct listed_event *listed)
{
	u32 counters = counters_of(listed);
	const char *separator = "counter: ";

	if (!counters) {
		fputs(listed->event->type == LIST_COUNTER && listed->list ? "counter: none" :
									    type_name(listed),
		      out);
		return;
	}
	if ((u16)counters == listed->core->info.general) {
		fputs("counter: all", out);
		return;
	}
	for (; counters; counters &= counters - 1, separator = ", ")
		fprintf(out, "%s%s%d", separator, (u16)counters ? "" : "fixed ",
			__builtin_ctz(counters) % PMU_MAX_GENERAL);
}

static void print_masks(FILE *out, const struct list_event *event)
{
	fprintf(out, "        Unit masks (%s%s)\n        ----------\n",
		event->default_mask ? "default " : "no default", event->default_mask ?: "");
	for (size_t i = 0; i < event->masks.count; i++) {
		const struct list_entry *mask = &event->masks.items[i];
		int column = fprintf(out, "        0x%02x:", mask->fields.umask);

		if (mask->name)
			column += fprintf(out, " (name=%s)", mask->name);
		print_wrapped(out, column, MASK_INDENT, mask->desc);
	}
}

static int print_text(void *context, const struct listed_event *listed)
{
	const struct list_entry *entry = &listed->event->entry;
	struct printer *printer = context;
	FILE *out = printer->out;

	if (!printer->started || printer->list != listed->list) {
		fputs("\n== ", out);
		text_put(out, listed->list ? listed->list->title : "Published by the kernel");
		fputs(" ==\n", out);
	}
	printer->started = true;
	printer->list = listed->list;
	fprintf(out, "%s: (", entry->name);
	print_counters(out, listed);
	if (listed->only_pmu)
		fprintf(out, "; %s", listed->only_pmu);
	fputc(')', out);
	if (entry->min_count > 1)
		fprintf(out, " (min count: %llu)", entry->min_count);
	if (entry->aliases) {
		fputs(" also: ", out);
		text_put(out, entry->aliases);
	}
	fputc('\n', out);
	if (*entry->desc)
		print_wrapped(out, fprintf(out, "%*s", EVENT_INDENT - 1, ""), EVENT_INDENT,
			      entry->desc);
	if (listed->event->masks.count)
		print_masks(out, listed->event);
	return 0;
}

int catalog_print(struct catalog *catalog, const char *word, FILE *out, struct err *err)
{
	struct printer printer = { .out = out };
	struct err why;
	int ret;

	fputs("opki: available events for CPU type \"", out);
	text_put(out, catalog->title);
	fputs("\"\n", out);
	if (catalog->sysfs && catalog_pmu_available(catalog, &why))
		print_wrapped(out, fprintf(out, "Hardware events cannot be counted here:"), 1,
			      why.message);
	ret = catalog_for_each(catalog, word, print_text, &printer, err);
	if (!ret && !printer.started)
		fputs("\nNo event matches.\n", out);
	return ret;
}

static void put_attribute(FILE *out, const char *name, const char *value)
{
	fprintf(out, " %s=\"", name);
	text_put_markup(out, value);
	fputc('"', out);
}

static void print_xml_masks(FILE *out, const struct list_event *event)
{
	struct list_entry chosen = {};
	struct err ignored;

	if (event->default_mask)
		list_choose_mask(event, NULL, &chosen, &ignored);
	fprintf(out, "<unit_masks default=\"%u\" category=\"%s\">\n", chosen.fields.umask,
		mask_category_names[event->category]);
	for (size_t i = 0; i < event->masks.count; i++) {
		const struct list_entry *mask = &event->masks.items[i];

		fputs("<unit_mask", out);
		if (mask->name)
			put_attribute(out, "name", mask->name);
		fprintf(out, " mask=\"%u\"", mask->fields.umask);
		put_attribute(out, "desc", mask->desc);
		fputs("/>\n", out);
	}
	fputs("</unit_masks>\n", out);
}

static int print_xml(void *context, const struct listed_event *listed)
{
	const struct list_event *event = listed->event;
	u16 counters = counters_of(listed);
	FILE *out = context;

	if (event->type == LIST_HARDWARE || event->type == LIST_CACHE)
		counters = listed->core->info.general;
	fputs("<event", out);
	put_attribute(out, "event_name", event->entry.name);
	put_attribute(out, "desc", event->entry.desc);
	if (event->type == LIST_IBS_FETCH || event->type == LIST_IBS_OP)
		put_attribute(out, "ext", type_name(listed));
	fprintf(out, " counter_mask=\"%u\" min_count=\"%llu\"%s>\n", counters,
		entry_min_count(&event->entry), event->masks.count ? "" : "/");
	if (event->masks.count) {
		print_xml_masks(out, event);
		fputs("</event>\n", out);
	}
	return 0;
}

int catalog_print_xml(struct catalog *catalog, const char *word, FILE *out, struct err *err)
{
	int ret;

	fputs("<help_events schemaversion=\"2.0\">\n<header", out);
	put_attribute(out, "title", catalog->title);
	fputs("/>\n", out);
	ret = catalog_for_each(catalog, word, print_xml, out, err);
	fputs("</help_events>\n", out);
	return ret;
}

void fields_to_json(json_t *object, u32 code, const struct pmu_event *fields)
{
	json_object_update_new(object, json_pack("{sI si si sb sb sb so}", "event",
						 (json_int_t)code, "umask", fields->umask, "cmask",
						 fields->cmask, "invert", fields->invert, "edge",
						 fields->edge, "any_thread", fields->any_thread,
						 "extra", json_sprintf("0x%llx", fields->extra)));
}

static json_t *entry_json(const struct list_entry *entry)
{
	json_t *object = json_pack("{ss? ss sI}", "name", entry->name, "description", entry->desc,
				   "min_count", (json_int_t)entry_min_count(entry));

	fields_to_json(object, entry->code, &entry->fields);
	return object;
}

static int add_json(void *events, const struct listed_event *listed)
{
	const struct list_event *event = listed->event;
	json_t *object = entry_json(&event->entry), *masks = json_array(), *aliases = json_array();
	__auto_free char *words = event->entry.aliases ? strdup(event->entry.aliases) : NULL;
	char *rest = words, *word;

	for (size_t i = 0; i < event->masks.count; i++)
		json_array_append_new(masks, entry_json(&event->masks.items[i]));
	while ((word = strsep(&rest, " ")))
		if (*word)
			json_array_append_new(aliases, json_string(word));
	json_object_update_new(object,
			       json_pack("{ss ss? ss? so ss? so}", "type", type_name(listed),
					 "list", listed->list ? listed->list->name : NULL, "core",
					 listed->only_pmu, "aliases", aliases, "default_mask",
					 event->default_mask, "masks", masks));
	return json_array_append_new(events, object);
}

int catalog_json(struct catalog *catalog, const char *word, json_t *events, struct err *err)
{
	return catalog_for_each(catalog, word, add_json, events, err);
}
