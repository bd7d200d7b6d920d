// SPDX-License-Identifier: GPL-2.0-or-later
/* OProfile's schema 3.1, which front ends such as Eclipse's read. */
#include "base/text.h"
#include "render/profile/report.h"
#include "base/must.h"

struct writer {
	FILE *out;
	const struct report *report;
	const struct summary *summary;
	struct map ids; /* by row: its index in symbols, plus 1 */
	ARRAY(const struct summary_row *) symbols;
};

static void put_attribute(FILE *out, const char *name, const char *value)
{
	fprintf(out, " %s=\"", name);
	text_put_markup(out, value);
	fputc('"', out);
}

static u64 id_of(struct writer *writer, const struct summary_row *row)
{
	if (!map_get(&writer->ids, row->id)) {
		*array_push(&writer->symbols) = row;
		must(map_set(&writer->ids, row->id, writer->symbols.count));
	}
	return map_get(&writer->ids, row->id) - 1;
}

static void put_counts(const struct writer *writer, const struct summary_row *row)
{
	size_t columns = writer->summary->columns.count;

	for (size_t i = 0; i < columns; i++) {
		u64 count = event_cost(writer->summary->columns.items[i].event,
				       row->counts[i].samples, row->counts[i].weight);

		if (columns == 1)
			fprintf(writer->out, "<count>%llu</count>\n", count);
		else if (count)
			fprintf(writer->out, "<count class=\"c%zu\">%llu</count>\n", i, count);
	}
}

static void put_arcs(struct writer *writer, const char *element, const summary_rows *arcs,
		     const struct summary_row *self)
{
	fprintf(writer->out, "<%s>\n", element);
	for (size_t i = 0; i < arcs->count + !!self; i++) {
		const struct summary_row *arc = i < arcs->count ? arcs->items[i] : self;

		fprintf(writer->out, "<symbol idref=\"%llu\"%s>\n",
			id_of(writer, arc->target ?: arc), arc->target ? "" : " self=\"true\"");
		put_counts(writer, arc);
		fputs("</symbol>\n", writer->out);
	}
	fprintf(writer->out, "</%s>\n", element);
}

static void put_symbols(struct writer *writer, const struct summary_row *image)
{
	for (size_t i = 0; i < image->children.count; i++) {
		const struct summary_row *row = image->children.items[i];

		fprintf(writer->out, "<symbol idref=\"%llu\"", id_of(writer, row));
		if (row->children.count)
			fprintf(writer->out, " detaillo=\"0\" detailhi=\"%zu\"",
				row->children.count - 1);
		fputs(">\n", writer->out);
		if (writer->report->calls) {
			put_arcs(writer, "callers", &row->callers, NULL);
			put_arcs(writer, "callees", &row->callees, row);
		}
		put_counts(writer, row);
		fputs("</symbol>\n", writer->out);
	}
}

static void put_module(struct writer *writer, const struct summary_row *image)
{
	fputs("<module", writer->out);
	put_attribute(writer->out, "name", image->symbol->image->path);
	fputs(">\n", writer->out);
	put_counts(writer, image);
	put_symbols(writer, image);
	fputs("</module>\n", writer->out);
}

/* A binary's count and symbols are those of its own code. */
static void put_binary(struct writer *writer, const struct summary_row *program)
{
	const summary_rows *images = &program->children;
	const struct summary_row *own = NULL;

	fputs("<binary", writer->out);
	put_attribute(writer->out, "name", program->program->path);
	fputs(">\n", writer->out);
	for (size_t i = 0; i < images->count && !own; i++)
		if (images->items[i]->symbol->image == images->items[i]->program)
			own = images->items[i];
	if (own) {
		put_counts(writer, own);
		put_symbols(writer, own);
	}
	for (size_t i = 0; i < images->count; i++)
		if (images->items[i] != own)
			put_module(writer, images->items[i]);
	fputs("</binary>\n", writer->out);
}

static void put_process(struct writer *writer, const struct summary_row *process)
{
	fprintf(writer->out, "<process pid=\"%d\"", process->task->pid);
	put_attribute(writer->out, "name", process->program->path);
	fputs(">\n", writer->out);
	put_counts(writer, process);
	for (size_t i = 0; i < process->children.count; i++) {
		const struct summary_row *thread = process->children.items[i];

		fprintf(writer->out, "<thread tid=\"%d\">\n", thread->task->tid);
		put_counts(writer, thread);
		for (size_t j = 0; j < thread->children.count; j++)
			put_module(writer, thread->children.items[j]);
		fputs("</thread>\n", writer->out);
	}
	fputs("</process>\n", writer->out);
}

static void put_source(const struct writer *writer, const struct summary_row *row)
{
	const struct source_frame *source = writer->report->lines ? summary_row_source(row) : NULL;

	if (!source)
		return;
	put_attribute(writer->out, "file", source->file);
	fprintf(writer->out, " line=\"%u\"", source->line);
}

/* The schema's hexBinary needs whole bytes. */
static int address_width(u64 address)
{
	return address >> 32 ? 16 : 8;
}

static void put_symbol_table(const struct writer *writer)
{
	fputs("<symboltable>\n", writer->out);
	for (size_t i = 0; i < writer->symbols.count; i++) {
		const struct symbol *symbol = writer->symbols.items[i]->symbol;

		fprintf(writer->out, "<symboldata id=\"%zu\"", i);
		put_attribute(writer->out, "name", symbol->name);
		put_source(writer, writer->symbols.items[i]);
		fprintf(writer->out, " startingaddr=\"%0*llx\"/>\n", address_width(symbol->start),
			symbol->start);
	}
	fputs("</symboltable>\n", writer->out);
}

static void put_detail_table(const struct writer *writer)
{
	fputs("<detailtable>\n", writer->out);
	for (size_t i = 0; i < writer->symbols.count; i++) {
		const summary_rows *details = &writer->symbols.items[i]->children;

		fprintf(writer->out, "<symboldetails id=\"%zu\">\n", i);
		for (size_t j = 0; j < details->count; j++) {
			u64 address = details->items[j]->location->address;

			fprintf(writer->out, "<detaildata id=\"%zu\" vmaoffset=\"%0*llx\"", j,
				address_width(address), address);
			put_source(writer, details->items[j]);
			fputs(">\n", writer->out);
			put_counts(writer, details->items[j]);
			fputs("</detaildata>\n", writer->out);
		}
		fputs("</symboldetails>\n", writer->out);
	}
	fputs("</detailtable>\n", writer->out);
}

static void put_setup(FILE *out, const struct summary *summary)
{
	const struct summary_column *columns = summary->columns.items;

	fputs("<setup>\n", out);
	for (size_t i = 0, id = 0; i < summary->columns.count; i++) {
		if (i && columns[i].event_number == columns[i - 1].event_number)
			continue;
		if (!strcmp(columns[i].event->name, "TIMER")) {
			fputs("<timersetup rtcinterrupts=\"0\"/>\n", out);
			continue;
		}
		fprintf(out, "<eventsetup id=\"%zu\"", id++);
		put_attribute(out, "eventname", columns[i].event->name);
		fprintf(out, " unitmask=\"%llu\" setupcount=\"%llu\"/>\n",
			columns[i].event->unit_mask, columns[i].event->count);
	}
	fputs("</setup>\n", out);
	if (summary->columns.count < 2)
		return;
	fputs("<classes>\n", out);
	for (size_t i = 0, id = 0; i < summary->columns.count; i++) {
		id += i && columns[i].event_number != columns[i - 1].event_number;
		fprintf(out, "<class name=\"c%zu\" event=\"%zu\"", i, id);
		if (columns[i].cpu != ID_ALL)
			fprintf(out, " cpu=\"%u\"", columns[i].cpu);
		fputs("/>\n", out);
	}
	fputs("</classes>\n", out);
}

/* The schema has no place for trust. A warning's text could end the comment, so none is in it. */
static void put_head(FILE *out, const struct report *report)
{
	const struct profile *profile = report->inputs.items[0].profile;
	const struct trust *trust = &report->trust;
	struct trust_flaw flaw = trust_worst(trust);

	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
	fprintf(out, "<!-- Trust: %llu samples kept, %llu lost, %llu unresolved; %s -->\n",
		trust->samples, trust_lost(trust, TRUST_SAMPLES), trust->unresolved,
		trust->incomplete ? "INCOMPLETE" : "complete");
	if (flaw.is_grave)
		fprintf(out, "<!-- Beware: %s -->\n", flaw.text);
	fprintf(out, "<profile schemaversion=\"3.1\" cputype=\"%s\" processor=\"x86\" mhz=\"%.2f\"",
		g_strcmp0(trust->pmu, "timer") ? "x86" : "timer", profile->input->cpu_mhz);
	put_attribute(out, "title", report->command);
	fprintf(out, ">\n<options%s%s/>\n", report->lines ? " debuginfo=\"true\"" : "",
		report->details ? " details=\"true\"" : "");
}

int report_print_xml(FILE *out, const struct report *report, struct err *err)
{
	struct summary_options options = report_summary_options(report);
	bool by_thread = options.axes & AXIS_TID || report->tasks;
	__auto_summary struct summary *summary = NULL;
	struct writer writer = { out, report };
	u32 *level = options.levels;

	options.axes &= AXIS_CPU;
	*level++ = by_thread ? KEY_PROCESS | KEY_PROGRAM : KEY_OWNER;
	if (by_thread)
		*level++ = KEY_TASK;
	*level++ = KEY_IMAGE;
	*level++ = KEY_SYMBOL;
	*level = report->details ? KEY_LOCATION : 0;
	writer.summary = summary = summary_build(&report->inputs, &options);
	put_head(out, report);
	put_setup(out, summary);
	for (size_t i = 0; i < summary->root->children.count; i++)
		(by_thread ? put_process : put_binary)(&writer, summary->root->children.items[i]);
	put_symbol_table(&writer);
	if (report->details)
		put_detail_table(&writer);
	fputs("</profile>\n", out);
	map_free(&writer.ids);
	array_free(&writer.symbols);
	return 0;
}
