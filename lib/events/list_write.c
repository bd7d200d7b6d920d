// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/text.h"
#include "events/list.h"

static void put_text(FILE *out, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	fprintf(out, " %s=\"", name);
	text_put_markup(out, value);
	fputc('"', out);
}

static void put_hex(FILE *out, const char *name, u64 value, u64 implied)
{
	if (value != implied)
		fprintf(out, " %s=\"0x%02llx\"", name, value);
}

static void put_decimal(FILE *out, const char *name, u64 value, u64 implied)
{
	if (value != implied)
		fprintf(out, " %s=\"%llu\"", name, value);
}

static void put_choice(FILE *out, const char *name, const char *const *names, int value,
		       int implied)
{
	if (value != implied)
		put_text(out, name, names[value]);
}

/* Only what differs from the parent. */
static void put_entry(FILE *out, const struct list_entry *entry, const struct list_entry *parent)
{
	const struct pmu_event *own = &entry->fields, *implied = &parent->fields;

	put_text(out, "aliases", entry->aliases);
	put_hex(out, "code", entry->code, parent->code);
	put_hex(out, "mask", own->umask, parent->name ? ~0ULL : 0);
	put_decimal(out, "cmask", own->cmask, implied->cmask);
	put_decimal(out, "equal", entry->equal, parent->equal);
	put_decimal(out, "invert", own->invert, implied->invert);
	put_decimal(out, "edge", own->edge, implied->edge);
	put_decimal(out, "any_thread", own->any_thread, implied->any_thread);
	put_hex(out, "extra", own->extra, implied->extra);
	put_hex(out, "counter_mask", own->counters, implied->counters);
	put_hex(out, "fixed_mask", own->fixed, implied->fixed);
	put_choice(out, "escr", p4_escr_names, own->p4_escr, implied->p4_escr);
	put_decimal(out, "min_count", entry->min_count, parent->min_count);
	put_text(out, "desc", entry->desc);
}

static void put_event(FILE *out, const struct list_event *event)
{
	fputs("  <event", out);
	put_text(out, "event_name", event->entry.name);
	put_choice(out, "type", list_type_names, event->type, LIST_COUNTER);
	put_text(out, "family", event->families);
	put_text(out, "models", event->models);
	put_entry(out, &event->entry, &(struct list_entry){ .code = ~0U });
	if (!event->masks.count) {
		fputs("/>\n", out);
		return;
	}
	fputs(">\n    <unit_masks", out);
	put_text(out, "category", mask_category_names[event->category]);
	put_text(out, "default", event->default_mask);
	fputs(">\n", out);
	for (size_t i = 0; i < event->masks.count; i++) {
		fputs("      <unit_mask", out);
		put_text(out, "name", event->masks.items[i].name);
		put_entry(out, &event->masks.items[i], &event->entry);
		fputs("/>\n", out);
	}
	fputs("    </unit_masks>\n  </event>\n", out);
}

static void put_metric(FILE *out, const struct list_metric *metric)
{
	fputs("  <metric", out);
	put_text(out, "name", metric->name);
	put_text(out, "aliases", metric->aliases);
	put_text(out, "family", metric->families);
	put_text(out, "models", metric->models);
	put_decimal(out, "level", metric->level, 0);
	put_text(out, "parent", metric->parent);
	put_text(out, "groups", metric->groups);
	put_text(out, "unit", metric->unit);
	if (metric->scale != 1)
		fprintf(out, " scale=\"%.15g\"", metric->scale);
	put_text(out, "locate", metric->locate);
	put_text(out, "desc", metric->desc);
	put_text(out, "formula", metric->formula);
	fputs("/>\n", out);
}

static void put_cpu(FILE *out, const struct list_cpu *cpu)
{
	fputs("    <cpu", out);
	put_text(out, "names", cpu->names);
	put_text(out, "vendor", cpu->vendor);
	put_text(out, "family", cpu->families);
	put_text(out, "models", cpu->models);
	put_text(out, "steppings", cpu->steppings);
	put_choice(out, "core", core_kind_names, cpu->core, CORE_ANY);
	put_text(out, "pmu", cpu->pmu);
	put_decimal(out, "pmu_version", cpu->pmu_version, 0);
	put_hex(out, "counter_mask", cpu->counters, 0);
	put_hex(out, "fixed_mask", cpu->fixed, 0);
	fputs("/>\n", out);
}

static void put_header(FILE *out, const struct list *list)
{
	fputs("  <header", out);
	put_text(out, "name", list->name);
	put_text(out, "title", list->title);
	put_text(out, "doc", list->doc);
	put_decimal(out, "base", list->base && !list->only_metrics, false);
	put_decimal(out, "only_metrics", list->only_metrics, false);
	fputs(">\n", out);
	for (size_t i = 0; i < list->cpus.count; i++)
		put_cpu(out, &list->cpus.items[i]);
	fputs("  </header>\n", out);
}

static void put_opening(FILE *out)
{
	fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<help_events version=\"%d\">\n",
		LIST_VERSION);
}

void list_write(const struct list *list, FILE *out)
{
	put_opening(out);
	put_header(out, list);
	for (size_t i = 0; i < list->events.count; i++)
		put_event(out, &list->events.items[i]);
	for (size_t i = 0; i < list->metrics.count; i++)
		put_metric(out, &list->metrics.items[i]);
	fputs("</help_events>\n", out);
}

void list_write_index(const list_array *lists, FILE *out)
{
	put_opening(out);
	for (size_t i = 0; i < lists->count; i++)
		put_header(out, &lists->items[i]);
	fputs("</help_events>\n", out);
}
