// SPDX-License-Identifier: GPL-2.0-or-later
#include <limits.h>
#include <poll.h>

#include "base/file.h"
#include "base/options.h"
#include "cli/common/count_report.h"
#include "collect/procfs.h"
#include "control/command.h"
#include "events/listing.h"

enum {
	OPT_PIDS = OPTION_FIRST,
	OPT_TIDS,
	OPT_SYSTEM,
	OPT_CPUS,
	OPT_EVENTS,
	OPT_ALL,
	OPT_GROUP,
	OPT_BY_THREAD,
	OPT_BY_CPU,
	OPT_INTERVAL,
	OPT_DURATION,
	OPT_OUTPUT,
	OPT_BRIEF,
	OPT_JSON,
	OPT_VERBOSE,
};

static const struct option_spec table[] = {
	{ .help = "What to count, in place of a command" },
	{ OPT_PIDS, 'p', "process-list", "PIDS", "These processes, and what they start" },
	{ OPT_TIDS, 'r', "thread-list", "TIDS", "These threads" },
	{ OPT_SYSTEM, 's', "system-wide", NULL, "Every CPU" },
	{ OPT_CPUS, 'C', "cpu-list", "CPUS", "These CPUs, as in 2,4-11" },
	{ OPT_DURATION, 0, "duration", "TIME", "Stop after so long, as in 500ms or 10s" },
	{ .help = "Events" },
	{ OPT_EVENTS, 'e', "events", "LIST", "NAME[:UNITMASK[:KERNEL[:USER]]], with commas" },
	{ OPT_ALL, 'a', "all-events", NULL, "Every event of this CPU, in turns" },
	{ OPT_GROUP, 'g', "group", NULL, "Count the hardware events all at once, or not at all" },
	{ .help = "Output" },
	{ OPT_BY_THREAD, 't', "separate-thread", NULL, "Show each thread" },
	{ OPT_BY_CPU, 'c', "separate-cpu", NULL, "Show each CPU" },
	{ OPT_INTERVAL, 'i', "time-interval", "MS[:N]",
	  "Print the counts of every MS ms, N times" },
	{ OPT_OUTPUT, 'f', "output-file", "FILE", "Write there, not to standard output" },
	{ OPT_BRIEF, 'b', "brief-format", NULL, "Print comma-separated rows" },
	{ OPT_JSON, 0, "json", NULL, "Print JSON" },
	{ OPT_VERBOSE, 'V', "verbose", NULL, "Show on standard error what perf is asked for" },
	{ OPTION_HELP, 'h', "help", NULL, "Show this help" },
	{ OPTION_HELP, 'u', "usage", NULL, "The same" },
	{ OPTION_VERSION, 'v', "version", NULL, "Show the version" },
	{ 0 },
};

static const struct tool tool = {
	.name = "ocount",
	.usage = "[OPTION...] COMMAND [ARG...] | -p PIDS | -r TIDS | -s | -C CPUS",
	.summary = "Count events for a command and its children, for tasks, or for CPUs.",
	.tables = { table },
	.footer =
		"Without a command, counting ends with Ctrl-C or with the tasks. ophelp lists events.",
};

#define SOFTWARE_SET "context-switches,cpu-migrations,page-faults"
#define HARDWARE_SET "cycles,instructions,branches,branch-misses"
#define MAX_CPU 65535
/* perf cannot tell a counting program that a task has ended. */
#define LIFE_CHECK_NS (100 * NS_PER_MS)

struct run {
	u32 given; /* bit id - OPTION_FIRST */
	char **argv;
	const char *output, *ids;
	u64 interval_ns, most_intervals, duration_ns;
	ARRAY(const char *) specs;
	char subject[256];

	struct catalog *catalog;
	event_set events;
	struct count_target target;
	struct counting counting;
	struct command command;
	struct count_report report;
	struct counts earlier;
	u64 started, interval_started;
};

static bool given(const struct run *run, int id)
{
	return run->given >> (id - OPTION_FIRST) & 1;
}

static int take_interval(struct run *run, const char *value, struct err *err)
{
	const char *colon = strchr(value, ':');
	char length[32];
	int ret;

	snprintf(length, sizeof(length), "%.*s", (int)strcspn(value, ":"), value);
	ret = parse_number("interval in ms", length, 10, UINT_MAX, &run->interval_ns, err);
	run->interval_ns *= NS_PER_MS;
	if (ret || !colon)
		return ret;
	return parse_number("number of intervals", colon + 1, 1, UINT_MAX, &run->most_intervals,
			    err);
}

static int take_option(struct run *run, int id, const struct options *options, struct err *err)
{
	const char *value = options->value;

	run->given |= 1U << (id - OPTION_FIRST);
	if (id == OPT_PIDS || id == OPT_TIDS || id == OPT_CPUS)
		run->ids = value;
	switch (id) {
	case OPT_PIDS:
		return parse_id_list(options->flag, value, INT_MAX, &run->target.pids, err);
	case OPT_TIDS:
		return parse_id_list(options->flag, value, INT_MAX, &run->target.tids, err);
	case OPT_CPUS:
		return parse_id_list(options->flag, value, MAX_CPU, &run->target.cpus, err);
	case OPT_DURATION:
		return parse_duration(options->flag, value, &run->duration_ns, err);
	case OPT_INTERVAL:
		return take_interval(run, value, err);
	case OPT_OUTPUT:
		run->output = value;
		return 0;
	case OPT_EVENTS:
		if (!array_reserve(&run->specs, run->specs.count + 1))
			return fail_memory(err);
		run->specs.items[run->specs.count++] = value;
		return 0;
	default:
		return 0;
	}
}

static int check_options(const struct run *run, struct err *err)
{
	int targets = !!run->argv + given(run, OPT_PIDS) + given(run, OPT_TIDS) +
		      given(run, OPT_SYSTEM) + given(run, OPT_CPUS);
	const char *fault = NULL;

	if (targets != 1)
		fault = "give exactly one of a command, -p, -r, -s and -C";
	else if (given(run, OPT_BY_THREAD) && given(run, OPT_BY_CPU))
		fault = "give only one of --separate-thread and --separate-cpu";
	else if (given(run, OPT_BY_THREAD) && (given(run, OPT_SYSTEM) || given(run, OPT_CPUS)))
		fault = "--separate-thread needs a command, processes or threads";
	else if (given(run, OPT_BY_THREAD) && run->argv && run->interval_ns)
		fault = "a command's threads report only as they end, so use -p for their intervals";
	else if (given(run, OPT_BRIEF) && given(run, OPT_JSON))
		fault = "give only one of --brief-format and --json";
	else if (given(run, OPT_ALL) && (given(run, OPT_EVENTS) || given(run, OPT_GROUP)))
		fault = "--all-events cannot go with --events or --group";
	return fault ? fail(err, -EINVAL, "%s; see ocount --help", fault) : 0;
}

/* Returns OPTION_DONE after --help. */
static int parse_options(struct run *run, char **argv, struct err *err)
{
	struct options options = options_start(&tool, argv);
	int id;

	while ((id = options_next(&options, err)) >= OPTION_FIRST)
		if (take_option(run, id, &options, err))
			return -EINVAL;
	if (id < 0 || id == OPTION_DONE)
		return id;
	run->argv = id == OPTION_WORD ? options.rest - 1 : NULL;
	run->target.on_exec = run->argv;
	run->target.together = given(run, OPT_GROUP);
	run->target.optional = !run->specs.count;
	run->target.split = given(run, OPT_BY_THREAD) ? SPLIT_THREADS :
			    given(run, OPT_BY_CPU)    ? SPLIT_CPUS :
							SPLIT_NONE;
	run->report.format = given(run, OPT_JSON)  ? COUNT_JSON :
			     given(run, OPT_BRIEF) ? COUNT_BRIEF :
						     COUNT_TEXT;
	snprintf(run->subject, sizeof(run->subject), "%s%s",
		 run->argv	      ? run->argv[0] :
		 given(run, OPT_PIDS) ? "process " :
		 given(run, OPT_TIDS) ? "thread " :
		 given(run, OPT_CPUS) ? "CPU " :
					"the whole system",
		 run->ids ?: "");
	return check_options(run, err);
}

static int add_listed(void *context, const struct listed *listed)
{
	struct run *run = context;
	const char *name = listed->event->entry.name;
	struct event event;
	struct err ignored;

	if (!listed->list ||
	    event_parse(run->catalog, name, EVENT_COUNTING | EVENT_TO_OPEN | EVENT_ANY_MASK, &event,
			&ignored) ||
	    event_is_ibs(&event))
		return 0;
	for (size_t i = 0; i < run->events.count; i++)
		if (!strcmp(run->events.items[i].name, event.name))
			return 0;
	if (!array_reserve(&run->events, run->events.count + 1))
		return -ENOMEM;
	run->events.items[run->events.count++] = event;
	return 0;
}

static int add_events(struct run *run, const char *list, struct err *err)
{
	return event_set_parse(run->catalog, list, EVENT_COUNTING | EVENT_TO_OPEN, &run->events,
			       err);
}

static int choose_events(struct run *run, struct err *err)
{
	bool wide = given(run, OPT_SYSTEM) || given(run, OPT_CPUS);
	int ret = catalog_open(NULL, &run->catalog, err);

	for (size_t i = 0; !ret && i < run->specs.count; i++)
		ret = add_events(run, run->specs.items[i], err);
	if (ret || run->specs.count)
		return ret;
	if (given(run, OPT_ALL))
		return catalog_for_each(run->catalog, NULL, add_listed, run, err);
	ret = add_events(run, wide ? "cpu-clock," SOFTWARE_SET : "task-clock," SOFTWARE_SET, err);
	return ret || catalog_can_count(run->catalog, &(struct event){ .kind = EVENT_COUNTER },
					err) ?
		       ret :
		       add_events(run, HARDWARE_SET, err);
}

/* Says where what is counted falls short of what was asked for. */
static void note_limits(struct run *run)
{
	bool narrowed = false, stood_in = false;
	const char *caveat = NULL;
	struct err why;

	for (size_t i = 0; i < run->counting.columns.count; i++) {
		const struct count_column *column = &run->counting.columns.items[i];
		const struct event_code *code = &column->event.codes[column->code];

		narrowed |= column->narrowed;
		stood_in |= column->event.stands_in;
		caveat = caveat ?: event_caveat(&column->event);
		if (given(run, OPT_VERBOSE))
			fprintf(stderr, "%s: perf type %u, config %#llx, config1 %#llx%s\n",
				column->event.name, code->type, code->config[0], code->config[1],
				column->opened ? "" : ": not opened");
		if (!column->opened && !column->left_out && column->event.kind == EVENT_SYSFS)
			count_report_note(&run->report, "%s is counted only on other CPUs; use -s",
					  column->event.name);
	}
	if ((!run->specs.count || stood_in) &&
	    catalog_can_count(run->catalog, &(struct event){ .kind = EVENT_COUNTER }, &why))
		count_report_note(&run->report, "counting software events only: %.*s",
				  (int)strcspn(why.message, ";"), why.message);
	if (caveat)
		count_report_note(&run->report, "%s", caveat);
	if (narrowed)
		count_report_note(
			&run->report,
			"counting in user mode only; to count the kernel too, run as root, "
			"or have root run: sysctl kernel.perf_event_paranoid=1");
}

static bool any_alive(const id_list *ids, bool whole_process)
{
	for (size_t i = 0; i < ids->count; i++)
		if (proc_is_running(ids->items[i]) ||
		    (whole_process && proc_status_number(ids->items[i], "Threads") > 1))
			return true;
	return false;
}

static bool target_has_ended(struct run *run)
{
	const struct count_target *target = &run->target;

	if (run->argv)
		return command_has_ended(&run->command);
	return (target->pids.count || target->tids.count) && !any_alive(&target->pids, true) &&
	       !any_alive(&target->tids, false);
}

static int end_interval(struct run *run, struct err *err)
{
	__cleanup(counts_free) struct counts now = {}, difference = {};
	int ret = counting_read(&run->counting, &now, err);
	u64 time = now_ns();

	if (ret)
		return ret;
	if (counts_since(&now, &run->earlier, &difference))
		return fail_memory(err);
	count_report_interval(&run->report, &difference, time - run->interval_started);
	counts_free(&run->earlier);
	run->earlier = now;
	now = (struct counts){};
	run->interval_started = time;
	return 0;
}

static bool intervals_are_over(const struct run *run)
{
	return run->most_intervals && run->report.intervals >= run->most_intervals;
}

static int watch(struct run *run, int signals, struct err *err)
{
	u64 end = run->duration_ns ? run->started + run->duration_ns : ULLONG_MAX;
	u64 due = run->interval_ns ? run->started + run->interval_ns : ULLONG_MAX;
	struct pollfd fds[] = { { signals, POLLIN }, { run->counting.wake_fd ?: -1, POLLIN } };
	int ret = 0;

	for (u64 now = now_ns(); !ret && now < end && !target_has_ended(run); now = now_ns()) {
		u64 next = min(end, due), wait = next > now ? min(next - now, LIFE_CHECK_NS) : 0;

		ppoll(fds, ARRAY_SIZE(fds), &(struct timespec){ .tv_nsec = wait }, NULL);
		/* With a command, it is the command's end that ends the run. */
		if (fds[0].revents && command_take_signal(&run->command, signals) && !run->argv)
			break;
		if (fds[1].revents)
			ret = counting_drain(&run->counting, err);
		now = now_ns();
		if (ret || now < due || now >= end)
			continue;
		due += ((now - due) / run->interval_ns + 1) * run->interval_ns;
		ret = end_interval(run, err);
		if (intervals_are_over(run))
			break;
	}
	return ret;
}

static int finish(struct run *run, struct err *err)
{
	int ret = 0;

	if (!run->interval_ns) {
		ret = counting_read(&run->counting, &run->earlier, err);
		run->interval_started = now_ns();
	} else if (!intervals_are_over(run)) {
		ret = end_interval(run, err);
	}
	if (ret)
		return ret;
	count_report_total(&run->report, &run->earlier, run->interval_started - run->started);
	return output_finish(take_ptr(run->report.out), run->output ?: "standard output", err);
}

static int arm(struct run *run, struct err *err)
{
	int ret = choose_events(run, err);

	if (!ret && run->target.together)
		ret = event_set_check(run->catalog, &run->events, NULL, err);
	if (!ret && run->argv) {
		ret = command_prepare(&run->command, run->argv, err);
		if (!ret && id_list_add(&run->target.pids, run->command.pid))
			ret = fail_memory(err);
	}
	ret = ret ?: counting_open(&run->counting, &run->target, &run->events, err);
	if (ret)
		return ret;
	run->report.counting = &run->counting;
	run->report.subject = run->subject;
	run->report.out = run->output ? fopen(run->output, "we") : stdout;
	return run->report.out ? 0 : fail_errno(err, "cannot write %s", run->output);
}

static int count(struct run *run, struct err *err)
{
	__auto_close int signals = -1;
	int ret = arm(run, err);

	if (ret)
		return ret;
	signals = command_catch_signals(err);
	if (signals < 0)
		return signals;
	run->started = run->interval_started = now_ns();
	note_limits(run);
	if (run->argv)
		command_release(&run->command);
	ret = watch(run, signals, err) ?: finish(run, err);
	counting_close(&run->counting);
	while (run->argv && !command_has_ended(&run->command))
		command_take_signal(&run->command, signals);
	return ret;
}

int main(int argc, char **argv)
{
	struct run run = { .command = COMMAND_NONE };
	struct err err;
	int ret = parse_options(&run, argv, &err) ?: count(&run, &err);
	int status = command_close(&run.command);

	counting_close(&run.counting);
	counts_free(&run.earlier);
	json_decref(run.report.notes);
	catalog_close(run.catalog);
	array_free(&run.events);
	array_free(&run.specs);
	array_free(&run.target.pids);
	array_free(&run.target.tids);
	array_free(&run.target.cpus);
	return ret < 0 ? err_report(&err) : status;
}
