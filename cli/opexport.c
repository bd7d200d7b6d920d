// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes a recording in another program's format. */
#include "analysis/profile/oprofile_write.h"
#include "base/output.h"
#include "cli/common/out_of_memory.h"
#include "cli/common/report_load.h"
#include "cli/common/sides.h"
#include "render/export/export.h"

enum {
	OPT_FORMAT = OPTION_FIRST,
	OPT_OUTPUT,
	OPT_TIME,
	OPT_NO_INLINE,
	OPT_STRICT,
};

static const struct option_spec own_options[] = {
	{ OPT_FORMAT, 0, "format", "NAME",
	  "folded, pprof, chrome, callgrind, oprofile, html, jsonl, firefox or sqlite" },
	{ OPT_OUTPUT, 'o', "output", "PATH", "Write there, not to standard output" },
	{ OPT_TIME, 0, "time", "KIND", "Count cpu, off-cpu or wall time, not samples" },
	{ OPT_NO_INLINE, 0, "no-inline", NULL, "Leave inlined functions out of stacks" },
	{ OPT_STRICT, 0, "strict", NULL, "Exit with status 2 if data is lost or damaged" },
	{ 0 },
};

static const struct tool tool = {
	.name = "opexport",
	.usage = "--format=NAME [OPTION...] [PATH | SPECIFICATION...] [{ OLD } { NEW }]",
	.summary = "Write a recording in another program's format.",
	.tables = { own_options, comparison_options, input_options, selection_options,
		    sample_selection_options },
	.footer = "PATH is a recording, a perf.data file, or OProfile's or LinuxKI's files.\n"
		  "jsonl takes several, and html compares two specifications in braces.",
};

enum format {
	FOLDED,
	PPROF,
	CALLGRIND,
	CHROME,
	HTML,
	JSONL,
	FIREFOX,
	SQLITE,
	OPROFILE,
	NO_FORMAT
};

static const char *const format_names[] = { "folded", "pprof",	 "callgrind", "chrome",	  "html",
					    "jsonl",  "firefox", "sqlite",    "oprofile", NULL };
static exporter *const exporters[] = {
	export_folded, export_pprof, export_callgrind, export_chrome,
	export_html,   export_jsonl, export_firefox,   export_sqlite
};

struct request {
	enum format format;
	const char *output;
	bool strict;
	struct sides sides;
	struct report comparison;
	struct export export;
	struct matches matches;
	int status; /* 2 once --strict has found data missing */
};

static int take_option(void *context, int id, const struct options *options, struct err *err)
{
	struct request *request = context;
	int ret;

	switch (id) {
	case OPT_FORMAT:
		ret = parse_choice(options->flag, options->value, format_names, err);
		request->format = ret < 0 ? NO_FORMAT : ret;
		return min(ret, 0);
	case OPT_OUTPUT:
		request->output = options->value;
		return 0;
	case OPT_TIME:
		request->export.by_time = true;
		return parse_time_kind(options->value, &request->export.time, err);
	case OPT_NO_INLINE:
		request->export.no_inline = true;
		return 0;
	case OPT_STRICT:
		request->strict = true;
		return 0;
	default:
		return sides_option(&request->sides, id, options, err);
	}
}

static int check_request(const struct request *request, size_t nr_sessions, struct err *err)
{
	const struct export *export = &request->export;

	if (export->by_time && request->format > CALLGRIND)
		return fail(err, -EINVAL,
			    "--time is for folded, pprof and callgrind; leave it out for %s",
			    format_names[request->format]);
	if (request->format == OPROFILE && !request->output)
		return fail(err, -EINVAL, "OProfile's format is a folder; name a new one with -o");
	if (nr_sessions > 1 && request->format != JSONL)
		return fail(err, -EINVAL,
			    "only jsonl holds several recordings; export them one at a time");
	return 0;
}

/* The output is for a program, so how far it can be trusted goes to standard error. */
static void conclude(struct request *request, const struct trust *trust)
{
	if (trust->lost_samples)
		warning("%llu samples were lost; record with a larger --buffer-size",
			trust->lost_samples);
	request->status |= trust_conclude(trust, request->strict);
}

static int export_profile(struct request *request, bool is_last, struct err *err)
{
	struct profile *profile = request->export.profile;
	int ret = report_check_event(&request->matches, profile, is_last, err);

	if (ret)
		return ret;
	ret = request->format == OPROFILE ? profile_load(profile, err) :
					    exporters[request->format](&request->export, err);
	/* A timeline has no samples to match. */
	request->matches.binary |= request->format == CHROME;
	if (!ret)
		ret = report_check_matches(&request->matches, profile, is_last, err);
	if (!ret && request->format == OPROFILE)
		ret = oprofile_write(profile, request->output, err);
	return ret;
}

static int export_session(struct request *request, const char *path, bool is_last, struct err *err)
{
	__auto_input struct input *input = NULL;
	int ret = input_open(&input, path, request->sides.selections, err) ?:
			  profile_open(&request->export.profile, input, err);

	if (ret)
		return ret;
	ret = export_profile(request, is_last, err);
	if (!ret)
		conclude(request, input_trust(input));
	profile_free(request->export.profile);
	return ret;
}

static int export_comparison(struct request *request, struct err *err)
{
	struct report *report = &request->comparison;
	__auto_output struct output output = { 0 };
	int ret;

	if (request->format != HTML)
		return fail(err, -EINVAL, "only html compares two recordings; give --format=html");
	report->whole_stacks = true;
	report->microseconds = request->export.by_time;
	report->time = request->export.time;
	ret = sides_open(&request->sides, report, err) ?: report_load(report, err);
	ret = ret ?: output_open(&output, request->output, err);
	if (ret)
		return ret;
	request->export.profile = report->inputs.items[report->inputs.count - 1].profile;
	request->export.out = output.file;
	ret = export_html_comparison(&request->export, report, err) ?: output_commit(&output, err);
	if (!ret)
		conclude(request, &report->trust);
	return ret;
}

static int run(struct request *request, struct err *err)
{
	__auto_output struct output output = { 0 };
	__auto_names name_list sessions = { 0 };
	int ret;

	if (request->format == NO_FORMAT)
		return fail(err, -EINVAL,
			    "no format is chosen; give --format=html, or see opexport --help");
	ret = sides_settle(&request->sides, &request->comparison, err);
	if (ret || request->comparison.compare)
		return ret ?: export_comparison(request, err);
	ret = input_paths(request->sides.selections, &sessions, err);
	ret = ret ?: check_request(request, sessions.count, err);
	if (!ret)
		ret = output_open(&output, request->format == OPROFILE ? NULL : request->output,
				  err);
	request->export.out = output.file;
	request->export.path = output.partial;
	for (size_t i = 0; !ret && i < sessions.count; i++)
		ret = export_session(request, sessions.items[i], i + 1 == sessions.count, err);
	return ret ?: output_commit(&output, err);
}

int main(int argc, char **argv)
{
	struct request request = { .format = NO_FORMAT, .matches.trace_will_do = true };
	struct err err;
	int ret;

	exit_when_out_of_memory();
	ret = options_parse(&tool, argv, take_option, &request, &err) ?: run(&request, &err);
	report_free(&request.comparison);
	sides_free(&request.sides);
	return ret < 0 ? err_report(&err) : request.status;
}
