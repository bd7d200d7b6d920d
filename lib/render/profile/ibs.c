// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/profile/ibs.h"

#include <math.h>

#define TEXT_ROWS 15
#define ALWAYS IBS_FACTS

static const char *const source_names[IBS_SOURCES] = {
	"unknown", "l1",       "fill_buffer", "l2",	   "l3",   "near_cache", "far_cache",
	"dram",	   "far_dram", "persistent",  "extension", "peer", "io",	 "uncached",
};

enum use {
	FOR_FETCHES = 1,
	FOR_CODE = 2,
	FOR_DATA = 4,
	FOR_ALL = 7
};

static const struct column {
	enum ibs_metric metric;
	const char *key, *title;
	enum use use;
	enum ibs_fact needs; /* it is absent on a CPU that never gives this */
} columns[] = {
	{ METRIC_SAMPLES, "samples", "SAMPLES", FOR_ALL, ALWAYS },
	{ METRIC_LOADS, "loads", "LOADS", FOR_CODE | FOR_DATA, ALWAYS },
	{ METRIC_STORES, "stores", "STORES", FOR_CODE | FOR_DATA, ALWAYS },
	{ METRIC_CACHE_MISSES, "cache_misses", "L1MISS", FOR_ALL, IBS_L1_MISS },
	{ METRIC_L2_MISSES, "l2_misses", "L2MISS", FOR_ALL, IBS_L2_MISS },
	{ METRIC_DRAM, "dram", "DRAM", FOR_CODE | FOR_DATA, ALWAYS },
	{ METRIC_REMOTE, "remote", "REMOTE", FOR_CODE | FOR_DATA, ALWAYS },
	{ METRIC_TLB_MISSES, "tlb_misses", "TLBMISS", FOR_ALL, IBS_L1_TLB_MISS },
	{ METRIC_L2_TLB_MISSES, "l2_tlb_misses", "WALKS", FOR_ALL, IBS_L2_TLB_MISS },
	{ METRIC_BRANCHES, "branches", NULL, FOR_CODE, ALWAYS },
	{ METRIC_MISPREDICTS, "mispredicts", "MISPRED", FOR_CODE, ALWAYS },
	{ METRIC_RETIRE_CYCLES, "tag_to_retire_cycles", NULL, FOR_CODE, ALWAYS },
	{ METRIC_LATENCY, "latency_cycles", "LATENCY", FOR_ALL, ALWAYS },
};

struct context {
	const struct report *report;
	const struct ibs_profile *ibs;
};

static const struct context *context_of(const struct row *row)
{
	return row_context(row);
}

static void fill_sources(struct row *row, const void *item)
{
	const struct ibs_row *sum = item;

	for (size_t i = 0; i < IBS_SOURCES; i++)
		cell_count(row, source_names[i], NULL, sum->sources[i]);
}

static void cell_mean_latency(struct row *row, const struct ibs_row *sum)
{
	u64 timed = sum->metrics[METRIC_TIMED];

	cell_real(row, "mean_latency_cycles", "MEAN",
		  timed ? (double)sum->metrics[METRIC_LATENCY] / timed : NAN);
}

static void put_metrics(struct row *row, const struct ibs_row *sum, enum use use)
{
	const struct ibs_profile *ibs = context_of(row)->ibs;
	u32 known = (use == FOR_FETCHES ? ibs->fetches.known : ibs->ops.known) | 1U << ALWAYS;

	for (const struct column *c = columns; c < columns + ARRAY_SIZE(columns); c++) {
		if (!(c->use & use))
			continue;
		if (known >> c->needs & 1)
			cell_count(row, c->key, c->title, sum->metrics[c->metric]);
		else
			cell_absent(row, c->key, c->title);
	}
	cell_mean_latency(row, sum);
	cell_count(row, "max_latency_cycles", NULL, sum->max_latency);
	if (use != FOR_FETCHES && row_format(row) == TABLE_JSON)
		row_object(row, "loads_from", NULL, fill_sources, sum);
}

static void put_function(struct row *row, const struct ibs_row *sum)
{
	const struct symbol *symbol = sum->location->symbol;
	bool whole_path = row_format(row) != TABLE_TEXT || context_of(row)->report->long_names;

	cell_name(row, "image", "IMAGE", whole_path ? symbol->image->path : symbol->image->name);
	cell_name(row, "symbol", "SYMBOL", symbol->name);
}

static void put_instruction(struct row *row, const struct ibs_row *sum)
{
	const struct context *context = context_of(row);
	const struct source_frame *source;
	char place[512];
	u32 count;

	cell_hex(row, "address", "ADDRESS", sum->location->address);
	put_function(row, sum);
	if (!context->report->lines)
		return;
	source = symbols_source(context->ibs->profile->input->symbols, sum->location, &count);
	snprintf(place, sizeof(place), "%s:%u", basename(source->file ?: ""), source->line);
	cell_text(row, "source", "SOURCE", source->file ? place : NULL);
}

static void fill_op_total(struct row *row, const void *item)
{
	put_metrics(row, item, FOR_CODE);
}

static void fill_op_function(struct row *row, const void *item)
{
	put_metrics(row, item, FOR_CODE);
	put_function(row, item);
}

static void fill_op_instruction(struct row *row, const void *item)
{
	put_metrics(row, item, FOR_CODE);
	put_instruction(row, item);
}

static void fill_data(struct row *row, const void *item)
{
	const struct ibs_row *sum = item;

	put_metrics(row, sum, FOR_DATA);
	cell_hex(row, "address", "LINE", sum->address);
	if (ibs_is_kernel_line(sum->address))
		cell_absent(row, "pid", "PID");
	else
		cell_id(row, "pid", "PID", sum->task->pid);
	cell_name(row, "slowest_symbol", "SLOWEST IN", sum->location->symbol->name);
}

static void fill_source(struct row *row, const void *item)
{
	const struct ibs_row *sum = item;
	u64 loads = sum->metrics[METRIC_LOADS];

	cell_name(row, "source", "SOURCE", source_names[sum->address]);
	cell_count(row, "loads", "LOADS", loads);
	cell_percent(row, "percent", "SHARE", loads,
		     context_of(row)->ibs->ops.total.metrics[METRIC_LOADS]);
	cell_count(row, "latency_cycles", "LATENCY", sum->metrics[METRIC_LATENCY]);
	cell_mean_latency(row, sum);
	cell_count(row, "max_latency_cycles", "MAX", sum->max_latency);
}

static void fill_fetch_total(struct row *row, const void *item)
{
	put_metrics(row, item, FOR_FETCHES);
}

static void fill_fetch_function(struct row *row, const void *item)
{
	put_metrics(row, item, FOR_FETCHES);
	put_function(row, item);
}

static void fill_fetch_instruction(struct row *row, const void *item)
{
	put_metrics(row, item, FOR_FETCHES);
	put_instruction(row, item);
}

#define VIEW(key, title, fill)                                                   \
	{                                                                        \
		key, title, fill, sizeof(struct ibs_row), .text_rows = TEXT_ROWS \
	}

static const struct table op_tables[IBS_VIEWS] = {
	VIEW("op_functions", "Ops by function", fill_op_function),
	VIEW("op_instructions", "Ops by instruction", fill_op_instruction),
	VIEW("data_addresses", "Loads and stores by cache line", fill_data),
	VIEW("data_sources", "Loads by where the data was", fill_source),
};

static const struct table fetch_tables[] = {
	VIEW("fetch_functions", "Fetches by function", fill_fetch_function),
	VIEW("fetch_instructions", "Fetches by address", fill_fetch_instruction),
};

static void put_stream(struct row *row, const struct ibs_stream *stream)
{
	const struct table *tables = stream->is_op ? op_tables : fetch_tables;
	size_t count = stream->is_op ? ARRAY_SIZE(op_tables) : ARRAY_SIZE(fetch_tables);

	if (!stream->recorded)
		return;
	row_object(row, stream->is_op ? "ops" : "fetches", stream->is_op ? "Ops" : "Fetches",
		   stream->is_op ? fill_op_total : fill_fetch_total, &stream->total);
	cell_bool(row, stream->is_op ? "all_ops" : "all_fetches", NULL, stream->whole);
	if (!stream->whole)
		row_note(row,
			 "These are only the samples that the chosen events select; %s has all.",
			 stream->is_op ? "IBS_OP_ALL" : "IBS_FETCH_ALL");
	for (size_t view = 0; view < count; view++)
		row_list(row, &tables[view], stream->rows[view].items, stream->rows[view].count);
}

static void fill_document(struct row *row, const void *item)
{
	const struct context *context = item;
	const char *rank = ibs_metric_names[context->ibs->rank];

	if (!context->report->no_header || row_format(row) != TABLE_TEXT) {
		row_header(row, &context->report->trust);
		row_note(
			row,
			"Ranked by %s. Figures count samples, but LATENCY and its MEAN are cycles: of "
			"loads that missed the L1 cache, or of fetches.",
			rank);
	}
	cell_text(row, "ranked_by", NULL, rank);
	put_stream(row, &context->ibs->ops);
	put_stream(row, &context->ibs->fetches);
}

int ibs_print(FILE *out, const struct report *report, const struct ibs_profile *ibs, bool json,
	      struct err *err)
{
	struct context context = { report, ibs };
	struct table_options options = {
		.format = json ? TABLE_JSON : TABLE_TEXT,
		.top = report->view.top,
		.context = &context,
	};

	return table_render(out, &options, fill_document, &context, err);
}
