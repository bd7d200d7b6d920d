// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/output.h"
#include "cli/common/out_of_memory.h"
#include "cli/common/report_load.h"
#include "cli/common/view_options.h"
#include "render/profile/gmon.h"

enum {
	OPT_OUTPUT = OPTION_FIRST,
	OPT_THRESHOLD,
	OPT_STRICT
};

static const struct option_spec own_options[] = {
	{ OPT_OUTPUT, 'o', "output-filename", "FILE", "Write there, not to gmon.out" },
	{ OPT_THRESHOLD, 't', "threshold", "PERCENT", "Leave out functions with a smaller share" },
	{ OPT_STRICT, 0, "strict", NULL, "Exit with status 2 if data is missing" },
	{ OPTION_HELP, '?', "help", NULL, "Show this help" },
	{ OPTION_VERSION, 'v', "version", NULL, "Show the version" },
	{ 0 },
};

static const struct tool tool = {
	.name = "opgprof",
	.usage = "[OPTION...] [BINARY] [SPECIFICATION...]",
	.summary = "Write the samples and calls of one binary as a gmon.out, for gprof.",
	.tables = { own_options, input_options, selection_options, sample_selection_options },
	.footer = "Specifications are those of opreport. Read the result with: gprof BINARY",
};

struct request {
	struct report report;
	struct selection selection;
	const char *output;
	bool strict;
};

static int take_option(void *context, int id, const struct options *options, struct err *err)
{
	struct request *request = context;

	switch (id) {
	case OPT_OUTPUT:
		request->output = options->value;
		return 0;
	case OPT_THRESHOLD:
		return view_option(&request->report, options_id_in(options, view_options), options,
				   err);
	case OPT_STRICT:
		request->strict = true;
		return 0;
	default:
		return selection_option(&request->selection, id, options, err);
	}
}

static int convert(struct request *request, struct err *err)
{
	__cleanup(flat_profile_free) struct flat_profile flat = {};
	__auto_output struct output output = {};
	struct report *report = &request->report;
	int ret = summary_inputs_open(&report->inputs, &request->selection, 0, err) ?:
			  report_load(report, err);

	ret = ret ?: flat_profile_build(&flat, &report->inputs, report->view.threshold, err);
	ret = ret ?: output_open(&output, request->output, err);
	if (ret)
		return ret;
	if (flat.unnamed_samples)
		warning("left out %llu samples in linker stubs or in code without symbols, which gprof cannot name",
			flat.unnamed_samples);
	gmon_write(output.file, &flat);
	return output_commit(&output, err);
}

int main(int argc, char **argv)
{
	struct request request = { .report.calls = true, .output = "gmon.out" };
	struct err err;
	int ret, status;

	exit_when_out_of_memory();
	ret = options_parse(&tool, argv, take_option, &request, &err) ?: convert(&request, &err);
	status = report_conclude(&request.report, ret, request.strict, &err);
	report_free(&request.report);
	selection_free(&request.selection);
	return status;
}
