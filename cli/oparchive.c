// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/profile/archive.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/common/out_of_memory.h"
#include "cli/common/report_load.h"

enum {
	OPT_OUTPUT_DIRECTORY = OPTION_FIRST,
	OPT_LIST_FILES,
	OPT_STRICT
};

static const struct option_spec own_options[] = {
	{ OPT_OUTPUT_DIRECTORY, 'o', "output-directory", "DIR", "Where to make the archive" },
	{ OPT_LIST_FILES, 'l', "list-files", NULL, "Only list the files that it would hold" },
	{ OPT_STRICT, 0, "strict", NULL, "Exit with status 2 if data is missing" },
	{ OPTION_HELP, '?', "help", NULL, "Show this help" },
	{ OPTION_VERSION, 'v', "version", NULL, "Show the version" },
	{ 0 },
};

static const struct tool tool = {
	.name = "oparchive",
	.usage = "-o DIR [OPTION...] [SPECIFICATION...]",
	.summary = "Copy a recording, with the binaries that it needs, for use on another machine.",
	.tables = { own_options, input_options, selection_options, sample_selection_options },
	.footer =
		"Specifications are those of opreport. Read the result with: opreport archive:DIR",
};

struct request {
	struct report report;
	struct selection selection;
	const char *output;
	bool list, strict;
};

static int take_option(void *context, int id, const struct options *options, struct err *err)
{
	struct request *request = context;

	switch (id) {
	case OPT_OUTPUT_DIRECTORY:
		request->output = options->value;
		return 0;
	case OPT_LIST_FILES:
		request->list = true;
		return 0;
	case OPT_STRICT:
		request->strict = true;
		return 0;
	default:
		return selection_option(&request->selection, id, options, err);
	}
}

static int list(const struct archive_plan *plan, struct err *err)
{
	for (size_t i = 0; i < plan->entries.count; i++) {
		text_put(stdout, plan->entries.items[i].name);
		putchar('\n');
	}
	return output_finish(stdout, "standard output", err);
}

static int archive(struct request *request, struct err *err)
{
	struct report *report = &request->report;
	struct archive_plan plan = { 0 };
	int ret;

	if (!request->output && !request->list)
		return fail(err, -EINVAL, "there is nowhere to put the archive; give -o DIR");
	ret = summary_inputs_open(&report->inputs, &request->selection, 0, err);
	for (size_t i = 0; i < report->inputs.count && !ret; i++) {
		report->inputs.items[i].profile->leaves_only = request->selection.no_dependents;
		ret = profile_load(report->inputs.items[i].profile, err);
	}
	ret = ret ?: archive_plan(&plan, &report->inputs, err);
	for (size_t i = 0; i < report->inputs.count; i++)
		trust_add(&report->trust, input_trust(report->inputs.items[i].profile->input),
			  NULL);
	if (!ret)
		ret = request->list ? list(&plan, err) : archive_write(&plan, request->output, err);
	archive_plan_free(&plan);
	return ret;
}

int main(int argc, char **argv)
{
	struct request request = { 0 };
	struct err err;
	int ret, status;

	exit_when_out_of_memory();
	ret = options_parse(&tool, argv, take_option, &request, &err) ?: archive(&request, &err);
	status = report_conclude(&request.report, ret, request.strict, &err);
	report_free(&request.report);
	selection_free(&request.selection);
	return status;
}
