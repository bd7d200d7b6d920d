// SPDX-License-Identifier: GPL-2.0-or-later
/* Shows the busiest and most delayed tasks, CPUs and disks: live, or of a recording. */
#include <poll.h>
#include <signal.h>

#include "base/file.h"
#include "cli/common/out_of_memory.h"
#include "cli/common/selection_options.h"
#include "cli/common/live.h"
#include "control/settings.h"
#include "render/top/screen.h"
#include "render/trace/report.h"

#define BATCH_ROWS 20
/* A signal that comes just before a wait is noticed after this long. */
#define PATIENCE_MS 200

enum {
	OPT_INTERVAL = OPTION_FIRST,
	OPT_COUNT,
	OPT_SORT,
	OPT_BATCH,
	OPT_JSON,
	OPT_TOP,
	OPT_STRICT,
};

static const struct option_spec own_options[] = {
	{ OPT_INTERVAL, 'd', "interval", "TIME", "Refresh this often (1s)" },
	{ OPT_COUNT, 'n', "count", "N", "Exit after N intervals" },
	{ SETTING_OPTION(SET_DURATION), 0, "duration", "TIME", "Stop tracing after this long" },
	{ SETTING_OPTION(SET_TRACE), 0, "trace", "[TYPES]",
	  "Trace these record types, not the default ones" },
	{ OPT_SORT, 0, "sort", "ORDER", "busy, delayed, calls or io" },
	{ OPT_BATCH, 'b', "batch", NULL,
	  "Print each interval as text, as when there is no terminal" },
	{ OPT_JSON, 0, "json", NULL, "Print each interval as likireport's JSON" },
	{ OPT_TOP, 0, "top", "N", "Print N rows of each list; 0 prints all" },
	{ OPT_STRICT, 0, "strict", NULL, "Exit with status 2 if data is lost, cut or damaged" },
	{ 0 },
};

static const struct tool tool = {
	.name = "likitop",
	.usage = "[OPTION...] [PATH]",
	.summary = "Show the busiest and most delayed tasks, CPUs and disks as they run.",
	.tables = { own_options, input_options, filter_options },
	.footer = "With a PATH or --session-dir, it shows that trace as one interval.",
};

struct top {
	struct settings settings;
	struct selection selection;
	struct err not_for_files; /* why the options suit only a live trace, or "" */
	u64 interval;
	u64 count;
	size_t rows; /* as in struct table_options */
	enum top_order order;
	bool batch;
	bool json;
	bool strict;

	struct top_screen *screen;
	bool quit;
	bool missing;
};

static volatile sig_atomic_t interrupted;

static void interrupt(int number)
{
	interrupted = true;
}

static int take_option(void *context, int id, const struct options *options, struct err *err)
{
	static const char *const orders[] = { "busy", "delayed", "calls", "io", NULL };
	struct top *top = context;
	u64 rows = 0;
	int ret;

	switch (id) {
	case OPT_INTERVAL:
		return live_parse_interval(options->value, &top->interval, err);
	case OPT_COUNT:
		return parse_number(options->flag, options->value, 1, G_MAXINT, &top->count, err);
	case OPT_SORT:
		ret = parse_choice(options->flag, options->value, orders, err);
		top->order = max(ret, 0);
		return min(ret, 0);
	case OPT_JSON:
	case OPT_BATCH:
		top->json |= id == OPT_JSON;
		top->batch = true;
		return 0;
	case OPT_STRICT:
		top->strict = true;
		return 0;
	case OPT_TOP:
		ret = parse_number(options->flag, options->value, 0, G_MAXINT, &rows, err);
		top->rows = rows ?: TABLE_ALL;
		return ret;
	default:
		if (!is_setting_option(id))
			return selection_option(&top->selection, id, options, err);
		if (!top->not_for_files.message[0])
			selection_option_by_name(&top->selection, options, &top->not_for_files);
		return settings_take_option(&top->settings, id, options->value, err);
	}
}

static int open_screen(struct top *top, struct err *err)
{
	struct sigaction action = { .sa_handler = interrupt };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* as nohup leaves it */
		sigaction(SIGHUP, &action, NULL);
	if (top->batch || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return 0;
	return top_screen_open(&top->screen, top->order, err);
}

static bool is_over(struct top *top)
{
	top->quit |= interrupted || (top->screen && !top_screen_take_keys(top->screen));
	return top->quit;
}

static int show(struct top *top, const struct trace_report *report, struct err *err)
{
	struct trace_view view = {
		.table = { .format = TABLE_JSON, .top = top->rows },
		.sections = trace_section_bit("findings") | trace_section_bit("tasks") |
			    trace_section_bit("cpus") | trace_section_bit("disks"),
	};

	top->missing |= trust_lacks_data(report->trust);
	if (top->json) {
		int ret = trace_render(stdout, &view, report, err) ?:
				  output_finish(stdout, "standard output", err);

		/* A frame shows its warnings itself, but JSON goes to a program. */
		if (!ret)
			trust_conclude(report->trust, false);
		return ret;
	}

	struct top_frame *frame = top_frame_new(report, top->screen);

	if (top->screen) {
		top_screen_show(top->screen, frame);
		return 0;
	}
	top_frame_sort(frame, top->order);
	top_frame_print(stdout, frame, top->rows == TABLE_ALL ? 0 : top->rows ?: BATCH_ROWS);
	top_frame_free(frame);
	return output_finish(stdout, "standard output", err);
}

static void linger(struct top *top, const char *why)
{
	if (!top->screen || top->count)
		return;
	top_screen_end(top->screen, why);
	while (!is_over(top))
		poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, PATIENCE_MS);
}

static int show_recording(struct top *top, struct err *err)
{
	__auto_input struct input *input = NULL;
	__cleanup(cleanup_trace_report) struct trace_report *report = NULL;
	int ret;

	if (top->not_for_files.message[0])
		return fail(err, -EINVAL, "%s", top->not_for_files.message);
	ret = input_open_only(&input, &top->selection, err) ?:
		      trace_load(&report, input, NULL, 0, err);
	ret = ret ?: open_screen(top, err) ?: show(top, report, err);
	if (!ret)
		linger(top, "recorded");
	return ret;
}

/* Returns an enum live_status, which is LIVE_WOKEN only if the user has quit. */
static int follow_until(struct top *top, struct live *live, struct trace *trace, u64 due,
			struct err *err)
{
	while (!is_over(top)) {
		u64 until = min(due, now_ns() + PATIENCE_MS * NS_PER_MS);
		int status = live_feed(live, trace, until, top->screen ? STDIN_FILENO : -1, err);

		if (status < 0 || status == LIVE_ENDED || (status == LIVE_DUE && until == due))
			return status;
	}
	return LIVE_WOKEN;
}

static int show_interval(struct top *top, struct live *live, struct trace *trace, struct err *err)
{
	struct trust trust = { 0 };
	struct trace_report report = { .trust = &trust };
	int ret = live_report(live, trace, &report, err) ?: show(top, &report, err);

	trust_free(&trust);
	trace_restart(trace);
	return ret;
}

static int follow(struct top *top, struct live *live, struct trace *trace, struct err *err)
{
	u64 due = now_ns();

	for (u64 shown = 0; !top->count || shown < top->count; shown++) {
		/* Intervals that were missed while it was stopped or held up are skipped. */
		due = max(due + top->interval, now_ns());

		int status = follow_until(top, live, trace, due, err);

		if (status < 0 || status == LIVE_WOKEN)
			return min(status, 0);

		int ret = show_interval(top, live, trace, err);

		if (ret || status == LIVE_ENDED)
			return ret;
	}
	return 0;
}

static int show_live(struct top *top, struct err *err)
{
	struct trace_setup setup = { 0 };
	struct live *live;
	int ret = live_open(&live, &top->settings, err);

	if (ret)
		return ret;
	live_describe(live, &setup);

	struct trace *trace = trace_new(&setup);

	ret = trace ? open_screen(top, err) ?: follow(top, live, trace, err) : fail_memory(err);
	trace_free(trace);
	live_close(live);
	if (!ret && !top->settings.values[SET_DURATION])
		linger(top, "ended");
	return ret;
}

int main(int argc, char **argv)
{
	static struct top top = { .selection.for_trace = true, .interval = NS_PER_S };
	struct err err;
	int ret;

	exit_when_out_of_memory();
	ret = options_parse(&tool, argv, take_option, &top, &err);
	if (!ret && selection_names_recording(&top.selection))
		ret = show_recording(&top, &err);
	else if (!ret)
		ret = show_live(&top, &err);
	top_screen_close(top.screen);
	if (ret < 0)
		return err_report(&err);
	return top.strict && top.missing ? 2 : 0;
}
