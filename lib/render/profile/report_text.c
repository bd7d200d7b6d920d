// SPDX-License-Identifier: GPL-2.0-or-later
/* OProfile's layout, column for column, because scripts read it. */
#include <math.h>

#include "base/text.h"
#include "render/profile/report.h"
#include "base/must.h"

#define COUNT_WIDTH 9
#define RUNNING_COUNT_WIDTH 14
#define RUNNING_SHARE_WIDTH 11
#define COST_WIDTH 10
#define NAME_WIDTH 25
#define SOURCE_WIDTH 28
#define BOX_WIDTH 17
#define RULE "-------------------------------------------------------------------------------"

struct page {
	FILE *out;
	const struct report *report;
	const struct summary *summary;
	size_t first_column; /* a comparison shows only the new side */
	bool has_programs;
	int address_width;
	struct tally *running;
	const struct tally *totals; /* before any symbol was left out */
	int owed; /* spaces that the last field left unwritten */
};

/* Padding is written only when another field follows. */
static void put(struct page *page, int width, const char *text)
{
	fprintf(page->out, "%*s", page->owed, "");
	text_put(page->out, text);
	page->owed = max(width - (int)strlen(text), 1);
}

static void __printf(3, 4) put_format(struct page *page, int width, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	put(page, width, text);
}

static void end_line(struct page *page)
{
	fputc('\n', page->out);
	page->owed = 0;
}

static const char *image_text(const struct page *page, const struct image *image)
{
	return page->report->long_names ? image->path : image->name;
}

static const char *unit_of(const struct page *page)
{
	return page->report->microseconds ? "microsec" : "samples";
}

static bool is_titled_by_event(const struct summary *summary)
{
	const struct summary_column *columns = summary->columns.items;

	return summary->columns.count < 2 ||
	       columns[0].event_number != columns[summary->columns.count - 1].event_number;
}

static bool varies_by_cpu(const struct summary *summary)
{
	return summary->columns.items[0].cpu !=
	       summary->columns.items[summary->columns.count - 1].cpu;
}

static struct figure column_title(const struct summary *summary,
				  const struct summary_column *column)
{
	struct figure title;

	if (varies_by_cpu(summary))
		snprintf(title.text, sizeof(title.text), "cpu:%u", column->cpu);
	else if (column->tid != ID_ALL)
		snprintf(title.text, sizeof(title.text), "tid:%d", column->tid);
	else
		snprintf(title.text, sizeof(title.text), "tgid:%d", column->pid);
	return title;
}

static int check_axes(const struct summary *summary, struct err *err)
{
	const struct summary_column *columns = summary->columns.items;
	bool events = false, cpus = false, threads = false;

	for (size_t i = 1; i < summary->columns.count; i++) {
		events |= columns[i].event_number != columns[0].event_number;
		cpus |= columns[i].cpu != columns[0].cpu;
		threads |= columns[i].tid != columns[0].tid || columns[i].pid != columns[0].pid;
	}
	if (events + cpus + threads < 2)
		return 0;
	return fail(
		err, -EINVAL,
		"the columns would vary by %s and by %s at once; give --merge=%s, or choose one with %s",
		events ? "event" : "CPU", threads ? "thread" : "CPU", threads ? "tgid" : "cpu",
		events ? "event:NAME" : "cpu:N");
}

static struct figure format_cost(const struct summary_column *column, double cost)
{
	struct figure figure;

	if (column->event->is_time)
		return format_ns(llround(cost));
	snprintf(figure.text, sizeof(figure.text), cost < 1e8 ? "%.0f" : "%.3g", cost);
	return figure;
}

static struct figure format_cost_change(const struct cost_change *change)
{
	struct figure figure;

	if (isnan(change->percent))
		snprintf(figure.text, sizeof(figure.text), "%s", change->verdict ? "new" : "-");
	else
		snprintf(figure.text, sizeof(figure.text), "%+.1f%%", change->percent);
	return figure;
}

static void print_change(struct page *page, const struct summary_row *row)
{
	const struct summary_column *columns = page->summary->columns.items;
	struct share_change share = share_change_measure(page->summary, row);
	struct cost_change cost =
		cost_change_measure(&page->report->comparison, page->summary, row);

	if (!row->counts[1].samples || isnan(share.percent))
		put(page, COUNT_WIDTH + 1, row->counts[1].samples ? "+++" : "---");
	else
		put_format(page, COUNT_WIDTH + 1, "%+.*f", fabs(share.percent) < 100 ? 4 : 2,
			   share.percent);
	put(page, COST_WIDTH, format_cost(&columns[0], cost.old_cost).text);
	put(page, COST_WIDTH, format_cost(&columns[1], cost.new_cost).text);
	put(page, COUNT_WIDTH, format_cost_change(&cost).text);
	put(page, COUNT_WIDTH, cost.verdict ?: "-");
}

static void print_total_change(const struct page *page)
{
	const struct comparison *comparison = &page->report->comparison;
	const struct summary *summary = page->summary;
	struct cost_change cost = cost_change_measure(comparison, summary, summary->root);

	fprintf(page->out, "Total cost for a %s: %s, and now %s (%s, %s).\n",
		cost_basis_names[comparison->per - PER_RUN],
		format_cost(&summary->columns.items[0], cost.old_cost).text,
		format_cost(&summary->columns.items[1], cost.new_cost).text,
		format_cost_change(&cost).text, cost.verdict ?: "the events differ");
	fputs("diff % is the change of a share; the verdict is on the cost.\n", page->out);
}

static const struct tally *totals_for(const struct page *page, const struct summary_row *row)
{
	return page->report->global_percent ? page->totals : row->parent->counts;
}

/* Without accumulate, the row has no part in the running totals. */
static void print_counts(struct page *page, const struct tally *counts, const struct tally *totals,
			 bool accumulate)
{
	for (size_t i = page->first_column; i < page->summary->columns.count; i++) {
		struct tally *running = &page->running[i];

		put_format(page, COUNT_WIDTH, "%llu", counts[i].samples);
		if (accumulate)
			tally_add(running, counts[i]);
		if (page->report->accumulated)
			put_format(page, RUNNING_COUNT_WIDTH, accumulate ? "%llu" : "-",
				   running->samples);
		put(page, COUNT_WIDTH, format_percent(tally_percent(counts[i], totals[i])).text);
		if (page->report->accumulated)
			put(page, RUNNING_SHARE_WIDTH,
			    accumulate ? format_percent(tally_percent(*running, totals[i])).text :
					 "-");
	}
}

static void print_source(struct page *page, const struct summary_row *row)
{
	const struct source_frame *source = summary_row_source(row);
	const char *slash = source && !page->report->long_names ? strrchr(source->file, '/') : NULL;

	if (source)
		put_format(page, SOURCE_WIDTH, "%s:%u", slash ? slash + 1 : source->file,
			   source->line);
	else
		put(page, SOURCE_WIDTH, "(no location information)");
	if (source && source->symbol->is_inlined && row->keys & KEY_LOCATION)
		put_format(page, 0, "%s [inlined]", source->function);
}

static void print_address(struct page *page, u64 address)
{
	if (page->report->addresses)
		put_format(page, 0, "%0*llx", page->address_width, address);
}

static void print_names(struct page *page, const struct summary_row *row, const char *mark)
{
	if (page->report->lines && page->report->symbols)
		print_source(page, row);
	put(page, NAME_WIDTH, image_text(page, row->symbol->image));
	if (page->has_programs)
		put(page, NAME_WIDTH, image_text(page, row->program));
	if (page->report->symbols)
		put(page, 0, row->symbol->name);
	if (row->symbol->is_inlined)
		put(page, 0, "[inlined]");
	if (mark)
		put(page, 0, mark);
	end_line(page);
}

static void print_symbol(struct page *page, const struct summary_row *row)
{
	print_address(page, row->symbol->start);
	print_counts(page, row->counts, totals_for(page, row), true);
	if (page->report->compare)
		print_change(page, row);
	print_names(page, row, NULL);
	for (size_t i = 0; i < row->children.count; i++) {
		const struct summary_row *detail = row->children.items[i];

		page->owed = 2;
		print_address(page, detail->location->address);
		print_counts(page, detail->counts, totals_for(page, detail), false);
		if (page->report->lines)
			print_source(page, detail);
		end_line(page);
	}
}

static void print_arc(struct page *page, const struct summary_row *row, const struct tally *totals,
		      const char *mark)
{
	page->owed = 2;
	print_address(page, row->symbol->start);
	print_counts(page, row->counts, page->report->global_percent ? page->totals : totals,
		     false);
	print_names(page, row, mark);
}

/* Shares are of the list's sum, which for callees includes the function itself. */
static void print_arcs(struct page *page, const summary_rows *arcs, const struct summary_row *self)
{
	g_autofree struct tally *totals = g_new0(struct tally, page->summary->columns.count);

	for (size_t column = 0; column < page->summary->columns.count; column++) {
		for (size_t i = 0; i < arcs->count; i++)
			tally_add(&totals[column], arcs->items[i]->counts[column]);
		if (self)
			tally_add(&totals[column], self->counts[column]);
	}
	for (size_t i = 0; i < arcs->count; i++)
		print_arc(page, arcs->items[i], totals, NULL);
	if (self)
		print_arc(page, self, totals, "[self]");
}

static void print_titles(struct page *page)
{
	const struct report *report = page->report;

	if (report->addresses)
		put(page, page->address_width + 1, "vma");
	for (size_t i = page->first_column; i < page->summary->columns.count; i++) {
		put(page, COUNT_WIDTH, unit_of(page));
		if (report->accumulated)
			put(page, RUNNING_COUNT_WIDTH, "cum. samples");
		put(page, COUNT_WIDTH, "%");
		if (report->accumulated)
			put(page, RUNNING_SHARE_WIDTH, "cum. %");
	}
	if (report->compare)
		put(page, 0, "diff %    old cost  new cost  change   verdict ");
	if (report->lines && report->symbols)
		put(page, SOURCE_WIDTH, "linenr info");
	put(page, NAME_WIDTH, "image name");
	if (page->has_programs)
		put(page, NAME_WIDTH, "app name");
	if (report->symbols)
		put(page, 0, "symbol name");
	end_line(page);
}

static void print_symbols(struct page *page, const summary_rows *rows)
{
	const struct report *report = page->report;

	page->address_width = 8;
	memset(page->running, 0, page->summary->columns.count * sizeof(*page->running));
	for (size_t i = 0; i < rows->count; i++) {
		page->has_programs |= rows->items[i]->keys & KEY_OWNER &&
				      rows->items[i]->program != rows->items[0]->program;
		if (rows->items[i]->location->address >> 32)
			page->address_width = 16;
	}
	if (!report->no_header)
		print_titles(page);
	for (size_t i = 0; i < rows->count; i++) {
		if (report->calls) {
			fputs(RULE "\n", page->out);
			print_arcs(page, &rows->items[i]->callers, NULL);
		}
		print_symbol(page, rows->items[i]);
		if (report->calls)
			print_arcs(page, &rows->items[i]->callees, rows->items[i]);
	}
	if (report->calls)
		fputs(RULE "\n", page->out);
}

static void print_box_titles(struct page *page, const char *indent)
{
	const struct summary *summary = page->summary;
	FILE *out = page->out;

	fputs(indent, out);
	for (size_t i = 0; i < summary->columns.count; i++) {
		const struct summary_column *column = &summary->columns.items[i];
		const struct profile_event *event = column->event;
		g_autofree char *name =
			g_strdup_printf(event->is_time && !event->count ? "%s" : "%s:%llu",
					event->name, event->count);
		char title[256];

		text_safe(title, sizeof(title),
			  is_titled_by_event(summary) ? name : column_title(summary, column).text);
		if (strlen(title) > BOX_WIDTH)
			fprintf(out, "%.*s...|", BOX_WIDTH - 3, title);
		else
			fprintf(out, "%*s|", BOX_WIDTH, title);
	}
	fprintf(out, "\n%s", indent);
	for (size_t i = 0; i < summary->columns.count; i++)
		fprintf(out, "%9s|      %%|", unit_of(page));
	fprintf(out, "\n%s", indent);
	for (size_t i = 0; i < summary->columns.count; i++)
		fprintf(out, "%.*s", BOX_WIDTH + 1, RULE);
	fputc('\n', out);
}

static void print_box_row(struct page *page, const struct summary_row *row)
{
	const struct tally *totals = totals_for(page, row);

	for (size_t i = 0; i < page->summary->columns.count; i++)
		put_format(page, 0, "%9llu %s", row->counts[i].samples,
			   format_percent(tally_percent(row->counts[i], totals[i])).text);
	if (row->keys & KEY_TASK)
		put_format(page, 0, "%s (pid %d, tid %d)", row->task->comm, row->task->pid,
			   row->task->tid);
	else
		put(page, 0,
		    image_text(page, row->keys & KEY_IMAGE ? row->symbol->image : row->program));
	end_line(page);
}

/* Programs or tasks, each with its images or symbols below it. */
static void print_boxes(struct page *page, const summary_rows *rows)
{
	if (!page->report->no_header)
		print_box_titles(page, "");
	for (size_t i = 0; i < rows->count; i++) {
		const summary_rows *inner = &rows->items[i]->children;

		print_box_row(page, rows->items[i]);
		if (page->report->symbols) {
			print_symbols(page, inner);
			end_line(page);
			continue;
		}
		if (!inner->count || (inner->count == 1 &&
				      inner->items[0]->symbol->image == rows->items[i]->program))
			continue;
		if (!page->report->no_header)
			print_box_titles(page, "\t");
		for (size_t j = 0; j < inner->count; j++) {
			fputc('\t', page->out);
			print_box_row(page, inner->items[j]);
		}
	}
}

static void print_header(const struct page *page)
{
	const struct report *report = page->report;
	const struct summary *summary = page->summary;
	struct err ignored;

	header_print(page->out, &report->trust, "");
	if (report->fleet.count) {
		table_render(page->out, &(struct table_options){ .format = TABLE_TEXT }, row_fleet,
			     report, &ignored);
		fputs("\nAll the recordings together:\n", page->out);
	}
	header_print_events(page->out, report->inputs.items[0].profile, summary, "");
	if (report->compare)
		print_total_change(page);
	if (report->compare || !report->symbols || is_titled_by_event(summary))
		return;
	for (size_t i = 0; i < summary->columns.count; i++) {
		const struct summary_column *column = &summary->columns.items[i];

		if (varies_by_cpu(summary))
			fprintf(page->out, "Samples on CPU %u\n", column->cpu);
		else
			fprintf(page->out, "Processes with a thread %sID of %d\n",
				column->tid == ID_ALL ? "group " : "",
				column->tid == ID_ALL ? column->pid : column->tid);
	}
}

static struct summary *summarize(const struct report *report)
{
	struct summary_options options = report_summary_options(report);
	u32 *level = options.levels;

	if (report->tasks)
		*level++ = KEY_TASK;
	else if (!report->symbols && !report->compare)
		*level++ = KEY_OWNER;
	if (report->symbols)
		*level++ = report->tasks || report->compare ? KEY_SYMBOL : KEY_OWNER | KEY_SYMBOL;
	else
		*level++ = KEY_IMAGE;
	if (report->details)
		*level = KEY_LOCATION;
	return summary_build(&report->inputs, &options);
}

int report_print_text(FILE *out, const struct report *report, struct err *err)
{
	__auto_summary struct summary *summary = summarize(report);
	g_autofree struct tally *running = g_new0(struct tally, summary->columns.count + 1);
	g_autofree struct tally *totals = g_new0(struct tally, summary->columns.count + 1);
	struct page page = {
		.out = out,
		.report = report,
		.summary = summary,
		.first_column = report->compare,
		.running = running,
		.totals = totals,
	};
	int ret = report->compare ? report_check_sides(summary, err) : check_axes(summary, err);

	if (ret)
		return ret;
	for (size_t i = 0; i < summary->columns.count; i++)
		totals[i] = summary->columns.items[i].all;
	if (!report->no_header)
		print_header(&page);
	if (report->tasks || !(report->symbols || report->compare))
		print_boxes(&page, &summary->root->children);
	else
		print_symbols(&page, &summary->root->children);
	return 0;
}
