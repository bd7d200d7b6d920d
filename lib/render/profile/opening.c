// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/profile/opening.h"

#include "base/text.h"
#include "symbols/names.h"

struct reason {
	enum unresolved reason;
	u64 samples;
};

static const char *merge_word(const char *old, const char *new, bool is_first)
{
	return is_first || !g_strcmp0(old, new) ? new : "mixed";
}

void opening_add(struct opening *opening, struct profile *profile)
{
	const struct profile_trust *more = &profile->trust;
	struct table_trust *trust = &opening->trust;
	bool is_first = !trust->unit;

	profile_collect_warnings(profile);
	for (size_t i = 0; i < more->warnings.count; i++)
		if (!name_list_has(&opening->warnings, more->warnings.items[i]))
			must(name_list_add(&opening->warnings, more->warnings.items[i]));
	for (int i = 0; i < UNRESOLVED_KINDS; i++)
		opening->unresolved[i] += more->unresolved_by_reason[i];
	opening->lost_task_events += more->lost_task_events;
	opening->truncated += more->truncated;
	opening->has_stacks |= profile->recording && !profile->leaves_only;
	*trust = (struct table_trust){
		.unit = "samples",
		.kept = trust->kept + more->samples,
		.lost = trust->lost + more->lost + more->lost_records,
		.has_unresolved = true,
		.unresolved = trust->unresolved + more->unresolved,
		.complete = more->complete && (is_first || trust->complete),
		.backend = merge_word(trust->backend, more->backend, is_first),
		.pmu = merge_word(trust->pmu, more->pmu, is_first),
		.warnings = (const char *const *)opening->warnings.items,
		.nr_warnings = opening->warnings.count,
	};
}

void opening_free(struct opening *opening)
{
	name_list_free(&opening->warnings);
}

int opening_conclude(const struct opening *opening, bool strict)
{
	struct table_trust trust = opening->trust;

	trust.lost += opening->lost_task_events;
	return table_trust_conclude(&trust, strict);
}

static void fill_reason(struct row *row, const void *item)
{
	const struct reason *reason = item;

	cell_name(row, "reason", NULL, unresolved_key(reason->reason));
	cell_count(row, "samples", NULL, reason->samples);
	cell_text(row, "text", NULL, unresolved_text(reason->reason));
}

void row_opening(struct row *row, const struct opening *opening)
{
	static const struct table table = {
		.key = "unresolved",
		.fill = fill_reason,
		.item_size = sizeof(struct reason),
		.whole = true,
	};
	struct reason reasons[UNRESOLVED_KINDS];
	size_t count = 0;

	row_trust(row, &opening->trust);
	for (int i = 0; i < UNRESOLVED_KINDS; i++) {
		if (!opening->unresolved[i])
			continue;
		reasons[count++] = (struct reason){ i, opening->unresolved[i] };
		row_note(row, "  %llu unresolved: %s", opening->unresolved[i], unresolved_text(i));
	}
	row_list(row, &table, reasons, count);
	if (opening->has_stacks && row_format(row) != TABLE_TEXT)
		cell_count(row, "truncated", NULL, opening->truncated);
	if (opening->has_stacks && opening->truncated)
		row_note(row,
			 "  %llu stacks are cut short; their last frame's caller is [truncated]",
			 opening->truncated);
}

static void fill_opening(struct row *row, const void *opening)
{
	row_opening(row, opening);
}

void opening_print(FILE *out, const struct opening *opening, const char *prefix)
{
	__auto_free char *text = NULL;
	struct err ignored;
	size_t size;
	FILE *memory = open_memstream(&text, &size);

	must(!memory);
	table_render(memory, &(struct table_options){ .format = TABLE_TEXT }, fill_opening, opening,
		     &ignored);
	must(fclose(memory));
	for (char *rest = text, *line; (line = next_line(&rest));)
		fprintf(out, "%s%s\n", prefix, line);
}

static void print_event(FILE *out, const struct profile_event *event)
{
	if (!strcmp(event->name, "TIMER")) {
		fputs("Profiling through timer interrupt\n", out);
		return;
	}
	fputs("Counted ", out);
	text_put(out, event->name);
	fputs(" events", out);
	if (event->core) {
		fputs(" on ", out);
		text_put(out, event->core);
	}
	if (event->description) {
		fputs(" (", out);
		text_put(out, event->description);
		fputc(')', out);
	}
	if (!event->is_time)
		fprintf(out, " with a unit mask of 0x%02llx", event->unit_mask);
	if (event->count)
		fprintf(out, " count %llu", event->count);
	fputc('\n', out);
}

void opening_print_events(FILE *out, const struct profile *profile, const struct summary *summary,
			  const char *prefix)
{
	const struct summary_column *columns = summary->columns.items;

	fprintf(out, "%sCPU: ", prefix);
	text_put(out, *profile->cpu_name ? profile->cpu_name : "unknown");
	fprintf(out, ", speed %.0f MHz (estimated)\n", profile->cpu_mhz);
	for (size_t i = 0; i < summary->columns.count; i++) {
		if (i && columns[i].event_number == columns[i - 1].event_number)
			continue;
		fputs(prefix, out);
		print_event(out, columns[i].event);
	}
}

struct figure format_percent(double percent)
{
	struct figure figure;

	if (percent <= 0)
		snprintf(figure.text, sizeof(figure.text), "%7d", 0);
	else if (percent < 0.001)
		snprintf(figure.text, sizeof(figure.text), "%7.1e", percent);
	else
		snprintf(figure.text, sizeof(figure.text), "%7.*f", percent < 99.99995 ? 4 : 3,
			 percent);
	return figure;
}
