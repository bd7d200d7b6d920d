// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports where each task's time went, and who woke it. */
#include <glib.h>

#include "analysis/trace/stacks.h"
#include "base/file.h"
#include "cli/common/out_of_memory.h"
#include "cli/common/selection_options.h"
#include "cli/common/live_reports.h"
#include "control/settings.h"
#include "recording/incident.h"
#include "render/trace/report.h"

#define MAX_JOBS 4096

enum {
	OPT_JSON = OPTION_FIRST,
	OPT_CSV,
	OPT_TOP,
	OPT_SORT,
	OPT_REVERSE,
	OPT_JOBS,
	OPT_STRICT,
	OPT_SPAN,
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
	{ OPT_STRICT, 0, "strict", NULL, "Exit with status 2 if data is lost, cut or damaged" },
	{ OPT_SPAN, 0, "span", "PROBE", "Take a probed function's calls as the requests" },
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

static struct tool tool = {
	.name = "likireport",
	.usage = "[OPTION...] [SECTION...] [PATH...]",
	.summary = "Report where each task's time went in a trace, and who woke it.",
	.tables = { own_options, input_options, selection_options, trace_selection_options,
		    live_options },
};

#define FOOTER                                                                           \
	"Sections:%s\n"                                                                  \
	"With none, the findings and an overview.\n"                                     \
	"'why --tid=N' follows the chain of wakers to what that task was waiting for.\n" \
	"PATH is a recording, a perf.data file, LinuxKI's files or one ki.bin file.\n"   \
	"With several, the hosts are compared."

struct command {
	struct selection selection;
	struct trace_view view;
	const char *source; /* the word that names the recording, if one does */
	bool why, live, strict;
	struct settings settings; /* of a live trace */
	u64 interval_ns;
	char live_flag[48]; /* one that was given and needs --live */
	u64 jobs;
	int status; /* to exit with, if there is no error */
};

static int take_word(struct command *command, const char *word, struct err *err)
{
	const char *nearest = trace_section_nearest(word);

	if (trace_section_bit(word)) {
		command->view.sections |= trace_section_bit(word);
	} else if (!strcmp(word, "why")) {
		command->why = true;
	} else if (nearest && !incident_number(word) && access(word, F_OK)) {
		return fail(err, -EINVAL,
			    "'%s' is neither a section nor a file; did you mean '%s'?", word,
			    nearest);
	} else {
		command->source = word;
		return selection_add(&command->selection, word, err);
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

static int take_live_option(struct command *command, int id, const struct options *options,
			    struct err *err)
{
	g_strlcpy(command->live_flag, options->flag, sizeof(command->live_flag));
	if (id == OPT_INTERVAL)
		return live_parse_interval(options->value, &command->interval_ns, err);
	return settings_take_option(&command->settings, id, options->value, err);
}

/* --live may come later, so a filter is kept both for a stored trace and for the tracer. */
static int take_filter(struct command *command, int id, const struct options *options,
		       struct err *err)
{
	int live_id = options_id_in(options, filter_options);
	int ret = selection_option(&command->selection, id, options, err);

	if (ret || !live_id)
		return ret;
	return settings_take_option(&command->settings, live_id, options->value, err);
}

static int take_option(void *context, int id, const struct options *options, struct err *err)
{
	struct command *command = context;
	struct table_options *table = &command->view.table;
	u64 top = 0;
	int ret;

	switch (id) {
	case OPTION_WORD:
		return take_word(command, options->value, err);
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
		return parse_number(options->flag, options->value, 1, MAX_JOBS, &command->jobs,
				    err);
	case OPT_STRICT:
		command->strict = true;
		return 0;
	case OPT_SPAN:
		command->view.span = options->value;
		command->view.sections |= trace_section_bit("requests");
		return 0;
	case OPT_LIVE:
		command->live = true;
		return 0;
	default:
		if (id == OPT_INTERVAL || is_setting_option(id))
			return take_live_option(command, id, options, err);
		return take_filter(command, id, options, err);
	}
}

static int check_command(const struct command *command, struct err *err)
{
	const struct selection *selection = &command->selection;

	if (*command->live_flag && !command->live)
		return fail(err, -EINVAL, "%s is for a live trace; add --live", command->live_flag);
	if (command->live && (selection_names_recording(selection) || command->why ||
			      selection->from.kind || selection->to.kind))
		return fail(
			err, -EINVAL,
			"--live reads no recording; leave out the path, 'why', --from and --to");
	if (command->live && trace_view_needs_recording(&command->view))
		return fail(err, -EINVAL, "'%s' needs a recording; make one with 'operf --trace'",
			    trace_view_needs_recording(&command->view));
	if (command->why && (selection->filter.tids.count != 1 || command->view.sections))
		return fail(err, -EINVAL,
			    "'why' explains one task; give it one --tid and no other section");
	return 0;
}

static int conclude(struct command *command, const struct trust *trust, struct err *err)
{
	int ret = output_finish(stdout, "standard output", err);

	if (!ret)
		command->status = trust_conclude(trust, command->strict);
	return ret;
}

/* How to name the same trace in a command that the user can paste. */
static char *quote_source(const struct command *command)
{
	const char *path = command->source ?: command->selection.session_dir;
	g_autofree char *quoted = NULL;

	if (!path)
		return NULL;
	if (strpbrk(path, " \t\n\"'\\$`&|;<>()*?[]{}~#!"))
		quoted = g_shell_quote(path);
	return g_strconcat(command->source ? "" : "--session-dir=", quoted ?: path, NULL);
}

static int report_sections(struct command *command, struct input *input, struct err *err)
{
	__cleanup(cleanup_trace_report) struct trace_report *report = NULL;
	g_autofree char *source = quote_source(command);
	struct trace_view view = command->view;
	int ret = trace_view_load(&view, &report, input, command->jobs, err) ?:
			  input_check_filter(input, err);

	view.source = source;
	ret = ret ?: trace_render(stdout, &view, report, err);
	trace_view_unload(&view);
	return ret ?: conclude(command, report->trust, err);
}

static int report_why(struct command *command, struct input *input, struct err *err)
{
	__cleanup(cleanup_why) struct why *why = why_new(input->filter.tids.items[0]);
	__cleanup(cleanup_trace_report) struct trace_report *report = NULL;
	struct trace_observer observer;
	int ret;

	observer = why_observer(why);
	ret = trace_load(&report, input, &observer, command->jobs, err) ?: why_finish(why, err);
	if (ret)
		return ret;
	why_name_code(why, report);
	if (why->forgot)
		warn_of_short_history(report);
	return trace_render_why(stdout, &command->view, report, why, err) ?:
		       conclude(command, report->trust, err);
}

static int report_one(struct command *command, const char *path, struct err *err)
{
	__auto_input struct input *input = NULL;
	int ret = input_open(&input, path, &command->selection, err);

	if (ret)
		return ret;
	return command->why ? report_why(command, input, err) :
			      report_sections(command, input, err);
}

static int report_fleet(struct command *command, const name_list *paths, struct err *err)
{
	__cleanup(fleet_free) struct fleet fleet = { 0 };
	int ret = 0;

	if (command->why || command->view.sections)
		return fail(err, -EINVAL,
			    "several traces are compared as wholes; name one trace, or no section");
	for (size_t i = 0; !ret && i < paths->count; i++) {
		__auto_input struct input *input = NULL;
		__cleanup(cleanup_trace_report) struct trace_report *report = NULL;

		ret = input_open(&input, paths->items[i], &command->selection, err);
		ret = ret ?: trace_load(&report, input, NULL, command->jobs, err);
		ret = ret ?: fleet_add(&fleet, paths->items[i], report, err);
	}
	ret = ret ?: fleet_compare(&fleet, err);
	ret = ret ?: trace_render_fleet(stdout, &command->view, &fleet, err);
	return ret ?: conclude(command, &fleet.trust, err);
}

static int report_live(struct command *command, struct err *err)
{
	struct live_reports reports = {
		.settings = &command->settings,
		.view = &command->view,
		.comms = command->selection.filter.comms,
		.interval_ns = command->interval_ns,
	};
	int ret = live_reports_print(&reports, err);

	if (command->strict && reports.lost)
		command->status = 2;
	return ret;
}

static int run(struct command *command, struct err *err)
{
	__auto_names name_list paths = { 0 };
	int ret = check_command(command, err);

	if (ret)
		return ret;
	if (command->live)
		return report_live(command, err);
	ret = input_paths(&command->selection, &paths, err);
	if (ret)
		return ret;
	if (paths.count > 1)
		return report_fleet(command, &paths, err);
	return report_one(command, paths.items[0], err);
}

int main(int argc, char **argv)
{
	struct command command = { .selection.for_trace = true, .interval_ns = NS_PER_S };
	g_autofree char *sections = trace_section_names();
	g_autofree char *footer = g_strdup_printf(FOOTER, sections);
	struct err err;
	int ret;

	exit_when_out_of_memory();
	tool.footer = footer;
	ret = options_parse(&tool, argv, take_option, &command, &err) ?: run(&command, &err);
	selection_free(&command.selection);
	settings_free(&command.settings);
	return ret < 0 ? err_report(&err) : command.status;
}
