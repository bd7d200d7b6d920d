// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes a recording in another program's format. */
#include "analysis/profile/oprofile_write.h"
#include "base/output.h"
#include "render/export/export.h"
#include "render/profile/opening.h"

enum {
	OPTION_FORMAT = OPTION_FIRST,
	OPTION_OUTPUT,
	OPTION_TIME,
	OPTION_NO_INLINE,
	OPTION_FROM,
	OPTION_TO,
	OPTION_STRICT,
};

static const struct option_spec own_options[] = {
	{ OPTION_FORMAT, 0, "format", "NAME",
	  "folded, pprof, chrome, callgrind, oprofile, html or jsonl" },
	{ OPTION_OUTPUT, 'o', "output", "PATH", "Write there, not to standard output" },
	{ OPTION_TIME, 0, "time", "KIND", "Count cpu, off-cpu or wall time, not samples" },
	{ OPTION_NO_INLINE, 0, "no-inline", NULL, "Leave inlined functions out of stacks" },
	{ OPTION_FROM, 0, "from", "TIME", "For chrome, start this long after the first record" },
	{ OPTION_TO, 0, "to", "TIME", "For chrome, end this long after the first record" },
	{ OPTION_STRICT, 0, "strict", NULL, "Exit with status 2 if data is lost or damaged" },
	{ 0 },
};

static const struct tool tool = {
	.name = "opexport",
	.usage = "--format=NAME [OPTION...] [PATH | SPECIFICATION...]",
	.summary = "Write a recording in another program's format.",
	.tables = { own_options, selection_options },
	.footer =
		"PATH is a recording, or a folder of OProfile's or LinuxKI's files; jsonl takes several.",
};

enum format {
	FOLDED,
	PPROF,
	CALLGRIND,
	CHROME,
	HTML,
	JSONL,
	OPROFILE,
	NO_FORMAT
};

static const char *const format_names[] = { "folded", "pprof", "callgrind", "chrome",
					    "html",   "jsonl", "oprofile",  NULL };
static exporter *const exporters[] = { export_folded, export_pprof, export_callgrind,
				       export_chrome, export_html,  export_jsonl };

struct request {
	enum format format;
	const char *output;
	bool strict;
	struct selection selection;
	struct export export;
	int status; /* 2 once --strict has found data missing */
};

static int take_option(struct request *r, int id, const struct options *options, struct err *err)
{
	int ret = 0;

	switch (id) {
	case OPTION_FORMAT:
		ret = parse_choice(options->flag, options->value, format_names, err);
		r->format = ret < 0 ? NO_FORMAT : ret;
		return min(ret, 0);
	case OPTION_OUTPUT:
		r->output = options->value;
		return 0;
	case OPTION_TIME:
		r->export.by_time = true;
		return parse_time_kind(options->value, &r->export.time, err);
	case OPTION_NO_INLINE:
		r->export.no_inline = true;
		return 0;
	case OPTION_FROM:
		return parse_duration(options->flag, options->value, &r->export.from_ns, err);
	case OPTION_TO:
		return parse_duration(options->flag, options->value, &r->export.to_ns, err);
	case OPTION_STRICT:
		r->strict = true;
		return 0;
	default:
		return id < 0 ? id : selection_option(&r->selection, id, options, err);
	}
}

static int check_request(const struct request *r, size_t nr_sessions, struct err *err)
{
	const struct export *export = &r->export;

	if (export->by_time && r->format > CALLGRIND)
		return fail(err, -EINVAL,
			    "--time is for folded, pprof and callgrind; leave it out for %s",
			    format_names[r->format]);
	if ((export->from_ns || export->to_ns) && r->format != CHROME)
		return fail(err, -EINVAL, "--from and --to are for chrome; leave them out for %s",
			    format_names[r->format]);
	if (export->to_ns && export->to_ns <= export->from_ns)
		return fail(err, -EINVAL, "the window is empty; make --to later than --from");
	if (r->format == OPROFILE && !r->output)
		return fail(err, -EINVAL, "OProfile's format is a folder; name a new one with -o");
	if (nr_sessions > 1 && r->format != JSONL)
		return fail(err, -EINVAL,
			    "only jsonl holds several recordings; export them one at a time");
	return 0;
}

/* The output is for a program, so how far it can be trusted goes to standard error. */
static void conclude(struct request *r, struct profile *profile)
{
	struct opening opening = { 0 };

	opening_add(&opening, profile);
	if (profile->trust.lost)
		warning("%llu samples were lost; record with a larger --buffer-size",
			profile->trust.lost);
	r->status |= opening_conclude(&opening, r->strict);
	opening_free(&opening);
}

static int export_session(struct request *r, const char *path, struct err *err)
{
	int ret = profile_open_path(&r->export.profile, path, &r->selection, err);

	if (ret)
		return ret;
	if (r->format == OPROFILE)
		ret = profile_load(r->export.profile, err) ?:
			      oprofile_write(r->export.profile, r->output, err);
	else
		ret = exporters[r->format](&r->export, err);
	if (!ret)
		conclude(r, r->export.profile);
	profile_free(r->export.profile);
	return ret;
}

static int run(struct request *r, struct err *err)
{
	__auto_output struct output output = { 0 };
	__auto_names name_list sessions = { 0 };
	int ret;

	if (r->format == NO_FORMAT)
		return fail(err, -EINVAL,
			    "no format is chosen; give --format=html, or see opexport --help");
	ret = profile_sessions(&r->selection, &sessions, err) ?:
								check_request(r, sessions.count, err);
	ret = ret ?: output_open(&output, r->format == OPROFILE ? NULL : r->output, err);
	r->export.out = output.file;
	for (size_t i = 0; !ret && i < sessions.count; i++)
		ret = export_session(r, sessions.items[i], err);
	return ret ?: output_commit(&output, err);
}

int main(int argc, char **argv)
{
	struct options options = options_start(&tool, argv);
	struct request request = { .format = NO_FORMAT };
	struct err err;
	int id, ret = 0;

	while (!ret && (id = options_next(&options, &err)) != OPTION_END && id != OPTION_DONE)
		ret = take_option(&request, id, &options, &err);
	if (!ret && id == OPTION_END)
		ret = run(&request, &err);
	selection_free(&request.selection);
	return ret ? err_report(&err) : request.status;
}
