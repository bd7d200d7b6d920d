// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/file.h"
#include "cli/common/out_of_memory.h"
#include "cli/common/report_load.h"
#include "cli/common/view_options.h"
#include "render/profile/annotation.h"
#include "base/must.h"

enum {
	OPT_SOURCE = OPTION_FIRST,
	OPT_ASSEMBLY,
	OPT_OUTPUT_DIR,
	OPT_SEARCH_DIRS,
	OPT_BASE_DIRS,
	OPT_INCLUDE_FILE,
	OPT_EXCLUDE_FILE,
	OPT_OBJDUMP_PARAMS,
	OPT_JSON,
	OPT_STRICT,
};

static const struct option_spec own_options[] = {
	{ OPT_SOURCE, 's', "source", NULL, "Source files with the samples of each line" },
	{ OPT_ASSEMBLY, 'a', "assembly", NULL, "Disassembly; with -s, mixed with its source" },
	{ OPT_OUTPUT_DIR, 'o', "output-dir", "DIR", "Write each source file below DIR" },
	{ OPT_SEARCH_DIRS, 'd', "search-dirs", "DIRS", "Look for source files there first" },
	{ OPT_BASE_DIRS, 'b', "base-dirs", "DIRS", "Prefixes to drop from their recorded paths" },
	{ OPT_INCLUDE_FILE, 0, "include-file", "LIST", "Only these files; patterns are allowed" },
	{ OPT_EXCLUDE_FILE, 0, "exclude-file", "LIST", "Leave out these files" },
	{ OPT_OBJDUMP_PARAMS, 0, "objdump-params", "TEXT", "'-M intel' chooses Intel's syntax" },
	{ OPT_JSON, 0, "json", NULL, "Print JSON" },
	{ OPT_STRICT, 0, "strict", NULL, "Exit with status 2 if data is missing" },
	{ OPTION_HELP, '?', "help", NULL, "Show this help" },
	{ OPTION_VERSION, 'v', "version", NULL, "Show the version" },
	{ 0 },
};

static const struct tool tool = {
	.name = "opannotate",
	.usage = "--source|--assembly [OPTION...] [SPECIFICATION...]",
	.summary = "Show the samples of each source line or instruction.",
	.tables = { own_options, view_options, input_options, selection_options,
		    sample_selection_options },
	.footer = "Specifications are those of opreport.",
};

struct request {
	struct report report;
	struct selection selection;
	struct annotation_options options;
	const char *output_dir;
	bool json, strict;
};

static void take_own(struct request *request, int id, const char *value)
{
	struct annotation_options *options = &request->options;

	switch (id) {
	case OPT_SOURCE:
		options->source = true;
		break;
	case OPT_ASSEMBLY:
		options->assembly = true;
		break;
	case OPT_OUTPUT_DIR:
		request->output_dir = value;
		break;
	case OPT_SEARCH_DIRS:
		names_add_list(&options->search_dirs, value);
		break;
	case OPT_BASE_DIRS:
		names_add_list(&options->base_dirs, value);
		break;
	case OPT_INCLUDE_FILE:
		names_add_list(&options->included_files, value);
		break;
	case OPT_EXCLUDE_FILE:
		names_add_list(&options->excluded_files, value);
		break;
	case OPT_OBJDUMP_PARAMS:
		if (strstr(value, "intel"))
			options->intel_syntax = true;
		else
			warning("objdump is not used, so '%s' has no effect", value);
		break;
	case OPT_JSON:
		request->json = true;
		break;
	case OPT_STRICT:
		request->strict = true;
		break;
	}
}

static int take_option(void *context, int id, const struct options *options, struct err *err)
{
	struct request *request = context;

	if (id >= OPTION_FIRST) {
		take_own(request, id, options->value);
		return 0;
	}
	if (id >= VIEW_OPTION_FIRST)
		return view_option(&request->report, id, options, err);
	return selection_option(&request->selection, id, options, err);
}

static int check_request(const struct request *request, struct err *err)
{
	const struct annotation_options *options = &request->options;

	if (!options->source && !options->assembly)
		return fail(err, -EINVAL, "nothing to show; give --source, --assembly or both");
	if (request->output_dir && (options->assembly || request->json))
		return fail(err, -EINVAL,
			    "--output-dir is for source files; leave out --assembly and --json");
	return 0;
}

static void warn_of_sources(const struct annotation *annotation)
{
	size_t missing = 0;

	for (size_t i = 0; i < annotation->files.count; i++) {
		const struct listing *file = annotation->files.items[i];

		missing += !file->found_at;
		if (file->is_newer)
			warning("%s is newer than its binary, so its lines may have moved",
				file->found_at);
	}
	if (missing)
		warning("%zu of %zu source files were not found; give --search-dirs", missing,
			annotation->files.count);
}

static int print(const struct request *request, const struct annotation *annotation,
		 struct err *err)
{
	const struct report *report = &request->report;
	int ret = 0;

	if (!annotation->files.count && !annotation->functions.count &&
	    annotation->samples_without_source)
		return fail(
			err, -ENOENT,
			"none of the sampled code has source lines; build it with -g, install its debug package, or use --assembly");
	warn_of_sources(annotation);
	if (request->output_dir)
		return annotation_write_files(request->output_dir, annotation, report, err);
	if (request->json)
		ret = annotation_print_json(stdout, annotation, report, err);
	else
		annotation_print_text(stdout, annotation, report);
	return ret ?: output_finish(stdout, "standard output", err);
}

static int annotate(struct request *request, struct err *err)
{
	struct report *report = &request->report;
	struct annotation annotation;
	int ret = summary_inputs_open(&report->inputs, &request->selection, 0, err) ?:
			  report_load(report, err);

	if (ret)
		return ret;
	request->options.root = report->inputs.items[0].profile->input->symbols_options.root;
	request->options.confined =
		report->inputs.items[0].profile->input->selection->archives.count;
	annotation_build(&annotation, &report->inputs, &report->view, &request->options);
	ret = print(request, &annotation, err);
	annotation_free(&annotation);
	return ret;
}

int main(int argc, char **argv)
{
	g_autofree char *command = g_strjoinv(" ", argv);
	struct request request = { .report.command = command };
	struct err err;
	int ret, status;

	exit_when_out_of_memory();
	ret = options_parse(&tool, argv, take_option, &request, &err);
	ret = ret ?: check_request(&request, &err) ?: annotate(&request, &err);
	status = report_conclude(&request.report, ret, request.strict, &err);
	report_free(&request.report);
	selection_free(&request.selection);
	name_list_free(&request.options.search_dirs);
	name_list_free(&request.options.base_dirs);
	name_list_free(&request.options.included_files);
	name_list_free(&request.options.excluded_files);
	return status;
}
