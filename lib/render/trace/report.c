// SPDX-License-Identifier: GPL-2.0-or-later
/* The order of the sections, and the two that are about the trace as a whole. */
#include "render/trace/page.h"

#include "base/text.h"
#include "recording/ki/types.h"

#define FINDINGS_ON_A_SCREEN 5
#define MOST_TYPOS 2

static void fill_finding(struct row *row, const void *item)
{
	const struct trace_finding *finding = item;
	const char *source = page_of(row)->view->source;
	g_autofree char *command = g_strjoin(" ", "likireport", finding->command, source, NULL);

	cell_name(row, "kind", NULL, finding->kind);
	cell_text(row, "text", NULL, finding->text);
	cell_text(row, "evidence", NULL, finding->evidence);
	cell_text(row, "command", NULL, command);
	cell_ns(row, "cost_ns", NULL, finding->cost_ns);
	row_note(row, "%td. %s", finding - page_of(row)->result->findings.items + 1, finding->text);
	row_note(row, "   %s", finding->evidence);
	/* As one word, so that it is never wrapped and can be pasted. */
	cell_words_at(row, NULL, "", (const char *const[]){ command }, 1, strlen("1. "));
}

static void section_findings(struct row *row)
{
	const struct trace_result *result = page_of(row)->result;
	struct trust_flaw flaw = trust_worst(page_of(row)->report->trust);
	struct table table = {
		.key = "findings",
		.title = "Findings, the costliest first",
		.fill = fill_finding,
		.item_size = sizeof(struct trace_finding),
		.text_rows = page_of(row)->brief ? FINDINGS_ON_A_SCREEN : 0,
	};

	if (!result->findings.count) {
		row_heading(row, "Findings");
		if (flaw.is_grave)
			row_note(row, "  None, but that proves little: %s.", flaw.text);
		else
			row_note(row, "  None: no crowded CPU, throttling, lock convoy, slow I/O, "
				      "interrupt storm or failing calls.");
		table.title = NULL;
	}
	row_list(row, &table, result->findings.items, result->findings.count);
}

struct type_count {
	const char *name;
	u64 count;
};

static void fill_type_count(struct row *row, const void *item)
{
	const struct type_count *type = item;

	cell_name(row, "type", "TYPE", type->name);
	cell_count(row, "count", "COUNT", type->count);
	cell_percent(row, NULL, "SHARE", type->count, page_of(row)->result->records);
}

/* The list ends with a count of 0. */
static void fill_type_counts(struct row *row, const void *item)
{
	for (const struct type_count *type = item; type->count; type++)
		cell_count(row, type->name, NULL, type->count);
}

static void section_records(struct row *row)
{
	static const struct table table = {
		.key = "record_types",
		.title = "Records",
		.fill = fill_type_count,
		.item_size = sizeof(struct type_count),
		.sort = "count",
	};
	const u64 *counts = page_of(row)->result->type_counts;
	struct type_count types[KI_TYPE_BITS + 1] = { 0 };
	u64 others = 0;
	size_t count = 0;

	for (u32 bit = 0; bit < KI_TYPE_BITS; bit++) {
		if (!ki_types[bit].name)
			others += counts[bit];
		else if (counts[bit])
			types[count++] = (struct type_count){ ki_types[bit].name, counts[bit] };
	}
	if (others)
		types[count++] = (struct type_count){ "other", others };
	if (row_format(row) == TABLE_JSON)
		row_object(row, table.key, NULL, fill_type_counts, types);
	else
		page_list(row, &table, types, count);
}

static const struct section {
	const char *name;
	void (*fill)(struct row *row);
	u32 stacks; /* a bit for each kind of tally whose stacks it shows */
} sections[] = {
	{ "findings", section_findings },
	{ "tasks", section_tasks, 1 << TALLY_WAIT | 1 << TALLY_PROFILE },
	{ "cpus", section_cpus },
	{ "waits", section_waits, 1 << TALLY_WAIT },
	{ "profile", section_profile, 1 << TALLY_PROFILE },
	{ "syscalls", section_syscalls },
	{ "disks", section_disks },
	{ "files", section_files },
	{ "sockets", section_sockets },
	{ "futexes", section_futexes, 1 << TALLY_FUTEX },
	{ "irqs", section_irqs },
	{ "memory", section_memory, 1 << TALLY_ALLOCATION },
	{ "containers", section_containers },
	{ "records", section_records },
};

u32 trace_section_bit(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (!strcmp(name, sections[i].name))
			return 1U << i;
	return 0;
}

const char *trace_section_nearest(const char *name)
{
	for (unsigned int typos = 0; typos <= MOST_TYPOS; typos++)
		for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
			if (text_distance(name, sections[i].name) == typos)
				return sections[i].name;
	return NULL;
}

static bool has_section(const struct trace_view *view, size_t index)
{
	return !view->sections || view->sections >> index & 1;
}

u32 trace_view_stacks(const struct trace_view *view)
{
	u32 kinds = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (has_section(view, i))
			kinds |= sections[i].stacks;
	return kinds;
}

static void fill_report(struct row *row, const void *item)
{
	page_open(row);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (has_section(page_of(row)->view, i))
			sections[i].fill(row);
	if (page_of(row)->brief)
		row_heading(row, "For more: likireport tasks, cpus, disks or profile; "
				 "likireport why --tid=N; --top=N.");
}

int trace_render(FILE *out, const struct trace_view *view, const struct trace_report *report,
		 struct err *err)
{
	return page_render(out, view, report, fill_report, NULL, err);
}
