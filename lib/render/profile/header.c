// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/profile/header.h"

#include "base/text.h"
#include "symbols/names.h"

struct reason {
	enum unresolved reason;
	u64 samples;
};

static void fill_reason(struct row *row, const void *item)
{
	const struct reason *reason = item;

	cell_name(row, "reason", NULL, unresolved_key(reason->reason));
	cell_count(row, "samples", NULL, reason->samples);
	cell_text(row, "text", NULL, unresolved_text(reason->reason));
}

void row_header(struct row *row, const struct trust *trust)
{
	static const struct table table = {
		.key = "unresolved",
		.fill = fill_reason,
		.item_size = sizeof(struct reason),
		.whole = true,
	};
	struct reason reasons[UNRESOLVED_KINDS];
	size_t count = 0;

	row_trust(row, trust, TRUST_SAMPLES);
	for (int i = 0; i < UNRESOLVED_KINDS; i++) {
		if (!trust->unresolved_by_reason[i])
			continue;
		reasons[count++] = (struct reason){ i, trust->unresolved_by_reason[i] };
		row_note(row, "  %llu unresolved: %s", trust->unresolved_by_reason[i],
			 unresolved_text(i));
	}
	row_list(row, &table, reasons, count);
	if (trust->has_stacks && row_format(row) != TABLE_TEXT)
		cell_count(row, "truncated", NULL, trust->truncated);
	if (trust->has_stacks && trust->truncated)
		row_note(row,
			 "  %llu stacks are cut short; their last frame's caller is [truncated]",
			 trust->truncated);
}

static void fill_header(struct row *row, const void *trust)
{
	row_header(row, trust);
}

void header_print(FILE *out, const struct trust *trust, const char *prefix)
{
	__auto_free char *text = NULL;
	struct err ignored;
	size_t size;
	FILE *memory = open_memstream(&text, &size);

	must(!memory);
	table_render(memory, &(struct table_options){ .format = TABLE_TEXT }, fill_header, trust,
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
	if (!event_counts_samples(event))
		fputs("; the period varied, so shares are of the events", out);
	if (event->is_precise)
		fprintf(out, "; %llu of %llu samples are exact", event->exact_samples,
			event->samples);
	fputc('\n', out);
}

void header_print_events(FILE *out, const struct profile *profile, const struct summary *summary,
			 const char *prefix)
{
	const struct summary_column *columns = summary->columns.items;

	fprintf(out, "%sCPU: ", prefix);
	text_put(out, *profile->input->cpu_name ? profile->input->cpu_name : "unknown");
	if (profile->input->cpu_mhz > 0)
		fprintf(out, ", speed %.0f MHz (estimated)", profile->input->cpu_mhz);
	fputc('\n', out);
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
