// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/output.h"
#include "cli/common/out_of_memory.h"
#include "cli/common/report_load.h"
#include "cli/common/sample_data.h"
#include "cli/common/sides.h"
#include "cli/common/view_options.h"
#include "base/must.h"

enum {
	OPT_SYMBOLS = OPTION_FIRST,
	OPT_DETAILS,
	OPT_CALLGRAPH,
	OPT_TASKS,
	OPT_DEBUG_INFO,
	OPT_SHOW_ADDRESS,
	OPT_LONG_FILENAMES,
	OPT_ACCUMULATED,
	OPT_GLOBAL_PERCENT,
	OPT_REVERSE_SORT,
	OPT_NO_HEADER,
	OPT_INLINE,
	OPT_NO_INLINE,
	OPT_XML,
	OPT_JSON,
	OPT_STRICT,
	OPT_TIME,
	OPT_SEPARATE,
	OPT_SORT,
	OPT_TOP,
	OPT_OUTPUT_FILE,
};

static const struct option_spec own_options[] = {
	{ OPT_SYMBOLS, 'l', "symbols", NULL, "A row for each function" },
	{ OPT_DETAILS, 'd', "details", NULL, "A row for each instruction too" },
	{ OPT_CALLGRAPH, 'c', "callgraph", NULL, "Each function with its callers and callees" },
	{ OPT_TASKS, 0, "tasks", NULL, "Thread by thread" },
	{ OPT_TIME, 0, "time", "KIND",
	  "Count cpu, off-cpu or wall time; the last two need a trace" },
	{ OPT_INLINE, 0, "inline", NULL, "Inlined functions get rows; the default with -c" },
	{ OPT_NO_INLINE, 0, "no-inline", NULL, "Count them as the function that holds them" },
	{ OPT_SEPARATE, 0, "separate", "LIST", "Keep apart: lib, kernel, thread, cpu" },
	{ OPT_DEBUG_INFO, 'g', "debug-info", NULL, "Show source files and lines" },
	{ OPT_SHOW_ADDRESS, 'w', "show-address", NULL, "Show addresses" },
	{ OPT_LONG_FILENAMES, 'f', "long-filenames", NULL, "Show whole paths" },
	{ OPT_ACCUMULATED, 'a', "accumulated", NULL, "Show running totals" },
	{ OPT_GLOBAL_PERCENT, '%', "global-percent", NULL, "Every share is of the whole profile" },
	{ OPT_SORT, 's', "sort", "LIST", "By sample, image, app-name, symbol, debug or vma" },
	{ OPT_REVERSE_SORT, 'r', "reverse-sort", NULL, "Reverse the order" },
	{ OPT_TOP, 0, "top", "N", "Only the first N rows of each list" },
	{ OPT_NO_HEADER, 'n', "no-header", NULL, "Print only the rows" },
	{ OPT_XML, 'X', "xml", NULL, "Print OProfile's XML" },
	{ OPT_JSON, 0, "json", NULL, "Print JSON" },
	{ OPT_OUTPUT_FILE, 'o', "output-file", "FILE", "Write there, not to standard output" },
	{ OPT_STRICT, 0, "strict", NULL, "Exit with status 2 if data is missing" },
	{ OPTION_HELP, '?', "help", NULL, "Show this help" },
	{ OPTION_VERSION, 'v', "version", NULL, "Show the version" },
	{ 0 },
};

static const struct tool tool = {
	.name = "opreport",
	.usage = "[OPTION...] [SPECIFICATION...] [{ OLD } { NEW }]",
	.summary = "Show where the samples of a recording fell.",
	.tables = { own_options, comparison_options, sample_data_options, view_options,
		    input_options, selection_options, sample_selection_options },
	.footer =
		"A specification is a recording, a perf.data file, the name of a binary, or one of\n"
		"archive: session: session-exclude: image: image-exclude: lib-image:\n"
		"lib-image-exclude: event: count: unit-mask: cpu: tgid: tid: with a list after it.\n"
		"Several recordings are added up, and the host that is unlike the others is named.\n"
		"Two specifications in braces are compared.",
};

struct request {
	struct report report;
	struct sample_data data;
	struct sides sides;
	bool no_inline, xml, json, strict;
	const char *output;
};

/* For an option without a value, what it switches on. */
static bool *switch_of(struct request *request, int id)
{
	struct report *report = &request->report;
	const struct {
		int id;
		bool *on;
	} switches[] = {
		{ OPT_SYMBOLS, &report->symbols },
		{ OPT_DETAILS, &report->details },
		{ OPT_CALLGRAPH, &report->calls },
		{ OPT_TASKS, &report->tasks },
		{ OPT_DEBUG_INFO, &report->lines },
		{ OPT_SHOW_ADDRESS, &report->addresses },
		{ OPT_LONG_FILENAMES, &report->long_names },
		{ OPT_ACCUMULATED, &report->accumulated },
		{ OPT_GLOBAL_PERCENT, &report->global_percent },
		{ OPT_REVERSE_SORT, &report->view.reverse },
		{ OPT_NO_HEADER, &report->no_header },
		{ OPT_INLINE, &report->inlined },
		{ OPT_NO_INLINE, &request->no_inline },
		{ OPT_XML, &request->xml },
		{ OPT_JSON, &request->json },
		{ OPT_STRICT, &request->strict },
	};

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
		if (switches[i].id == id)
			return switches[i].on;
	return NULL;
}

static int parse_sort(struct summary_view *view, const struct options *options, struct err *err)
{
	static const char *const keys[] = { "sample", "image", "app-name", "symbol",
					    "debug",  "vma",   NULL };
	g_auto(GStrv) words = g_strsplit(options->value, ",", 0);

	for (char **word = words; *word; word++) {
		int key = parse_choice(options->flag, *word, keys, err);

		if (key < 0)
			return key;
		*array_push(&view->sort) = key;
	}
	return 0;
}

static int take_own(struct request *request, int id, const struct options *options, struct err *err)
{
	static const char *const separations[] = { "lib", "kernel", "thread", "cpu", NULL };
	struct report *report = &request->report;
	u64 top = 0;
	int ret;

	switch (id) {
	case OPT_TIME:
		report->microseconds = true;
		return parse_time_kind(options->value, &report->time, err);
	case OPT_SEPARATE:
		return parse_choice_set(options, separations, &report->separation, err);
	case OPT_SORT:
		return parse_sort(&report->view, options, err);
	case OPT_TOP:
		ret = parse_number(options->flag, options->value, 1, ~0U, &top, err);
		report->view.top = top;
		return ret;
	case OPT_OUTPUT_FILE:
		request->output = options->value;
		break;
	}
	return 0;
}

static int take_option(void *context, int id, const struct options *options, struct err *err)
{
	struct request *request = context;
	bool *on = switch_of(request, id);

	if (on) {
		*on = true;
		return 0;
	}
	if (id >= OPTION_FIRST)
		return take_own(request, id, options, err);
	if (id >= SAMPLE_DATA_OPTION_FIRST)
		return sample_data_option(&request->data, id, options, err);
	if (id >= VIEW_OPTION_FIRST)
		return view_option(&request->report, id, options, err);
	return sides_option(&request->sides, id, options, err);
}

/* Refuses options that clash, and switches on those that others imply. */
static int settle(struct request *request, struct err *err)
{
	struct report *report = &request->report;
	int ret = sides_settle(&request->sides, report, err);

	if (ret)
		return ret;
	if (report->calls && report->details)
		return fail(err, -EINVAL, "--callgraph and --details cannot be combined; give one");
	if (request->xml && (request->json || report->accumulated || report->global_percent))
		return fail(
			err, -EINVAL,
			"--xml cannot be combined with --json, --accumulated or --global-percent; give one");
	if (report->compare && (report->calls || report->details || report->tasks || request->xml))
		return fail(
			err, -EINVAL,
			"a comparison is by function or binary; leave out --callgraph, --details, --tasks and --xml");
	for (size_t i = 0; i < report->view.sort.count; i++)
		report->symbols |= report->view.sort.items[i] >= SORT_SYMBOL;
	report->addresses |= report->details;
	report->symbols |= report->calls || report->lines || report->addresses || report->inlined ||
			   report->accumulated || report->view.included_symbols.count ||
			   report->view.excluded_symbols.count;
	report->inlined = (report->inlined || report->calls) && !request->no_inline;
	return 0;
}

static int load(struct request *request, struct err *err)
{
	struct report *report = &request->report;
	int ret = sides_open(&request->sides, report, err);

	if (!ret && sample_data_wanted(&request->data))
		return sample_data_load(&request->data, report, request->xml, err);
	ret = ret ?: report_load(report, err);
	if (!ret && report->inputs.count > 1 && !report->compare)
		fleet_measure(&report->fleet, &report->inputs);
	return ret;
}

static int print(const struct request *request, struct err *err)
{
	__auto_output struct output output = { 0 };
	int ret = output_open(&output, request->output, err);

	if (ret)
		return ret;
	if (sample_data_wanted(&request->data))
		ret = sample_data_print(output.file, &request->data, &request->report,
					request->json, err);
	else if (request->json)
		ret = report_print_json(output.file, &request->report, err);
	else if (request->xml)
		ret = report_print_xml(output.file, &request->report, err);
	else
		ret = report_print_text(output.file, &request->report, err);
	return ret ?: output_commit(&output, err);
}

int main(int argc, char **argv)
{
	g_autofree char *command = g_strjoinv(" ", argv);
	struct request request = { .report.command = command };
	struct err err;
	int ret, status;

	exit_when_out_of_memory();
	ret = options_parse(&tool, argv, take_option, &request, &err);
	ret = ret ?: settle(&request, &err) ?: load(&request, &err) ?: print(&request, &err);
	status = report_conclude(&request.report, ret, request.strict, &err);
	sample_data_free(&request.data);
	report_free(&request.report);
	sides_free(&request.sides);
	return status;
}
