// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports where each task's time went, and who woke it. */
#include <glib.h>

#include "analysis/trace/stacks.h"
#include "base/file.h"
#include "cli/common/ki_options.h"
#include "cli/common/live_reports.h"
#include "control/settings.h"
#include "render/trace/report.h"

#define MOST_JOBS 4096

enum {
	OPT_JSON = OPTION_FIRST,
	OPT_CSV,
	OPT_TOP,
	OPT_SORT,
	OPT_REVERSE,
	OPT_JOBS,
	OPT_LIVE,
	OPT_INTERVAL,
};

static const struct option_spec own_options[] = {
	{ OPT_JSON, 0, "json", NULL, "Print JSON" },
	{ OPT_CSV, 0, "csv", "[LIST]", "Print CSV; LIST picks one, such as tasks.syscalls" },
	{ OPT_TOP, 0, "top", "N", "Print N rows of each list; 0 prints all" },
	{ OPT_SORT, 0, "sort", "KEY", "Sort the lists that have this JSON key by it" },
	{ OPT_REVERSE, 'r', "reverse", NULL, "Reverse that order" },
	{ OPT_JOBS, 'j', "jobs", "N", "Use at most N threads" },
	{ 0 },
};

static const struct option_spec live_options[] = {
	{ .help = "Live (--pid, --tid, --cpu and --dev then choose what is traced)" },
	{ OPT_LIVE, 0, "live", NULL, "Trace this machine now, and report at intervals" },
	{ OPT_INTERVAL, 0, "interval", "TIME", "How often; 1s by default" },
	{ SETTING_OPTION(SET_DURATION), 0, "duration", "TIME", "Stop after this long" },
	{ SETTING_OPTION(SET_CGROUP), 0, "cgroup", "PATH", "Trace only this cgroup" },
	{ SETTING_OPTION(SET_IGNORE_SYSCALLS), 0, "ignore-syscalls", "LIST",
	  "Leave out these calls" },
	{ SETTING_OPTION(SET_TRACE), 0, "trace", "[TYPES]", "The types of record, as for operf" },
	{ SETTING_OPTION(SET_MSR), 0, "msr", NULL, "Read the hardware counters at each switch" },
	{ SETTING_OPTION(SET_BACKEND), 0, "backend", "NAME", "auto, driver or builtin" },
	{ SETTING_OPTION(SET_BUFFER_SIZE), 0, "buffer-size", "SIZE", "The size of each ring" },
	{ 0 },
};

static const struct tool tool = {
	.name = "likireport",
	.usage = "[OPTION...] [SECTION...] [PATH...]",
	.summary = "Report where each task's time went in a trace, and who woke it.",
	.tables = { own_options, ki_input_options, ki_filter_options, live_options },
	.footer =
		"Sections: findings, tasks, cpus, waits, profile, syscalls, disks, files, sockets,\n"
		"futexes, irqs, memory, containers and records. With none, an overview of all.\n"
		"'why --tid=N' follows the chain of wakers to what that task was waiting for.\n"
		"PATH is a recording, a folder of LinuxKI files, or one ki.bin file. With several,\n"
		"the hosts are compared.",
};

struct request {
	struct ki_options ki;
	struct trace_view view;
	ARRAY(const char *) paths;
	bool why, live;
	struct settings settings; /* of a live trace */
	u64 interval_ns;
	char live_flag[48]; /* one that was given and needs --live */
	u64 jobs;
	int status; /* to exit with, if there is no error */
};

static int take_word(struct request *request, const char *word, struct err *err)
{
	const char *nearest = trace_section_nearest(word);

	if (trace_section_bit(word)) {
		request->view.sections |= trace_section_bit(word);
	} else if (!strcmp(word, "why")) {
		request->why = true;
	} else if (nearest && access(word, F_OK)) {
		return fail(err, -EINVAL,
			    "'%s' is neither a section nor a file; did you mean '%s'?", word,
			    nearest);
	} else if (!array_append(&request->paths, word)) {
		return fail_memory(err);
	}
	return 0;
}

static int take_format(struct table_options *table, enum table_format format, const char *list,
		       struct err *err)
{
	if (table->format != TABLE_TEXT && table->format != format)
		return fail(err, -EINVAL, "both --json and --csv are given; use one");
	table->format = format;
	table->list = list;
	return 0;
}

static int take_live_option(struct request *request, int id, const struct options *options,
			    struct err *err)
{
	g_strlcpy(request->live_flag, options->flag, sizeof(request->live_flag));
	if (id == OPT_INTERVAL)
		return live_parse_interval(options->value, &request->interval_ns, err);
	return settings_take_option(&request->settings, id, options->value, err);
}

/* --live may come later, so a filter is kept both for a stored trace and for the tracer. */
static int take_filter(struct request *request, int id, const struct options *options,
		       struct err *err)
{
	int live_id = options_id_in(options, filter_options);
	int ret = ki_options_take(&request->ki, id, options, err);

	if (ret || !live_id)
		return ret;
	return settings_take_option(&request->settings, live_id, options->value, err);
}

static int take_option(void *context, int id, const struct options *options, struct err *err)
{
	struct request *request = context;
	struct table_options *table = &request->view.table;
	u64 top = 0;
	int ret;

	switch (id) {
	case OPTION_WORD:
		return take_word(request, options->value, err);
	case OPT_JSON:
		return take_format(table, TABLE_JSON, NULL, err);
	case OPT_CSV:
		return take_format(table, TABLE_CSV, options->value, err);
	case OPT_TOP:
		ret = parse_number(options->flag, options->value, 0, G_MAXINT, &top, err);
		table->top = top ?: TABLE_ALL;
		return ret;
	case OPT_SORT:
		table->sort = options->value;
		return 0;
	case OPT_REVERSE:
		table->reverse = true;
		return 0;
	case OPT_JOBS:
		return parse_number(options->flag, options->value, 1, MOST_JOBS, &request->jobs,
				    err);
	case OPT_LIVE:
		request->live = true;
		return 0;
	default:
		if (id == OPT_INTERVAL || is_setting_option(id))
			return take_live_option(request, id, options, err);
		return take_filter(request, id, options, err);
	}
}

static int check_request(const struct request *request, struct err *err)
{
	const struct ki_filter *filter = &request->ki.filter;

	if (*request->live_flag && !request->live)
		return fail(err, -EINVAL, "%s is for a live trace; add --live", request->live_flag);
	if (request->live && (request->paths.count || request->ki.session_dir || request->why ||
			      filter->from || filter->to))
		return fail(
			err, -EINVAL,
			"--live reads no recording; leave out the path, 'why', --from and --to");
	if (request->why && (filter->tids.count != 1 || request->view.sections))
		return fail(err, -EINVAL,
			    "'why' explains one task; give it one --tid and no other section");
	if (request->paths.count > 1 && (request->why || request->view.sections))
		return fail(err, -EINVAL,
			    "several traces are compared as wholes; name one trace, or no section");
	return ki_options_check(&request->ki, err);
}

static int load(struct request *request, const char *given, struct trace_observer observer,
		struct trace_report **report, struct err *err)
{
	struct trace_setup setup = { .filter = request->ki.filter, .observer = observer };
	__auto_free char *path = NULL;

	request->ki.path = given;
	path = ki_options_path(&request->ki, err);
	return path ? trace_load(report, path, &setup, request->jobs, err) : -EINVAL;
}

static int conclude(struct request *request, struct table_trust trust, struct err *err)
{
	int ret = output_finish(stdout, "standard output", err);

	if (!ret)
		request->status = table_trust_conclude(&trust, request->ki.strict);
	return ret;
}

/* How to name the same trace in a command that the user can paste. */
static char *quote_source(const struct ki_options *ki)
{
	const char *path = ki->path ?: ki->session_dir;
	g_autofree char *quoted = NULL;

	if (!path)
		return NULL;
	if (strpbrk(path, " \t\n\"'\\$`&|;<>()*?[]{}~#!"))
		quoted = g_shell_quote(path);
	return g_strconcat(ki->path ? "" : "--session-dir=", quoted ?: path, NULL);
}

static int report_sections(struct request *request, const char *path, struct err *err)
{
	__cleanup(cleanup_trace_report) struct trace_report *report = NULL;
	int ret = load(request, path, (struct trace_observer){ 0 }, &report, err);
	g_autofree char *source = quote_source(&request->ki);

	if (ret)
		return ret;
	trace_check_tally_stacks(report, trace_view_stacks(&request->view));
	request->view.source = source;
	ret = trace_render(stdout, &request->view, report, err);
	request->view.source = NULL;
	return ret ?: conclude(request, trace_trust(report), err);
}

static int report_why(struct request *request, const char *path, struct err *err)
{
	__cleanup(cleanup_why) struct why *why = why_new(request->ki.filter.tids.items[0]);
	__cleanup(cleanup_trace_report) struct trace_report *report = NULL;
	int ret = why ? load(request, path, why_observer(why), &report, err) : fail_memory(err);

	ret = ret ?: why_finish(why, err);
	if (ret)
		return ret;
	trace_check_why_stacks(report, why);
	if (why->forgot)
		trust_warn(&report->trust, "some sleeps are too long or varied to explain in full; "
					   "narrow the time with --from and --to");
	return trace_render_why(stdout, &request->view, report, why, err) ?:
		       conclude(request, trace_trust(report), err);
}

static int report_fleet(struct request *request, struct err *err)
{
	__cleanup(fleet_free) struct fleet fleet = { 0 };
	int ret = 0;

	for (size_t i = 0; !ret && i < request->paths.count; i++) {
		__cleanup(cleanup_trace_report) struct trace_report *report = NULL;
		const char *path = request->paths.items[i];

		ret = load(request, path, (struct trace_observer){ 0 }, &report, err) ?:
			      fleet_add(&fleet, path, report, err);
	}
	ret = ret ?: fleet_compare(&fleet, err);
	ret = ret ?: trace_render_fleet(stdout, &request->view, &fleet, err);
	return ret ?: conclude(request, fleet_trust(&fleet), err);
}

static int report_live(struct request *request, struct err *err)
{
	struct live_reports reports = {
		.settings = &request->settings,
		.view = &request->view,
		.comms = request->ki.filter.comms,
		.interval_ns = request->interval_ns,
	};
	int ret = live_reports_print(&reports, err);

	if (request->ki.strict && reports.lost)
		request->status = 2;
	return ret;
}

static int run(struct request *request, struct err *err)
{
	const char *path = request->paths.count ? request->paths.items[0] : NULL;
	int ret = check_request(request, err);

	if (ret)
		return ret;
	if (request->live)
		return report_live(request, err);
	if (request->paths.count > 1)
		return report_fleet(request, err);
	return request->why ? report_why(request, path, err) : report_sections(request, path, err);
}

int main(int argc, char **argv)
{
	struct request request = { .interval_ns = NS_PER_S };
	struct err err;
	int ret = options_parse(&tool, argv, take_option, &request, &err) ?: run(&request, &err);

	ki_options_free(&request.ki);
	settings_free(&request.settings);
	array_free(&request.paths);
	return ret < 0 ? err_report(&err) : request.status;
}
