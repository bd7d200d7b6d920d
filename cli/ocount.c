// SPDX-License-Identifier: GPL-2.0-or-later
#include <limits.h>

#include "base/options.h"
#include "cli/common/count_run.h"

enum {
	OPT_PIDS = OPTION_FIRST,
	OPT_TIDS,
	OPT_SYSTEM,
	OPT_CPUS,
	OPT_EVENTS,
	OPT_ALL,
	OPT_GROUP,
	OPT_TOPDOWN,
	OPT_METRICS,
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
	{ OPT_TOPDOWN, 0, "topdown", "[LEVEL]", "Find what limits the CPU, to level 1 or 2" },
	{ OPT_METRICS, 0, "metrics", "LIST",
	  "Compute these metrics or groups of ophelp --metrics" },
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

#define MAX_CPU 65535
#define SHORTEST_INTERVAL_MS 10

struct arguments {
	struct count_request request;
	u32 given; /* bit id - OPTION_FIRST */
};

static bool given(const struct arguments *arguments, int id)
{
	return arguments->given >> (id - OPTION_FIRST) & 1;
}

static int take_interval(struct count_request *request, const char *value, struct err *err)
{
	const char *colon = strchr(value, ':');
	char length[32];
	u64 ms = 0;
	int ret;

	snprintf(length, sizeof(length), "%.*s", (int)strcspn(value, ":"), value);
	ret = parse_number("interval in ms", length, SHORTEST_INTERVAL_MS, UINT_MAX, &ms, err);
	request->interval_ns = ms * NS_PER_MS;
	if (ret || !colon)
		return ret;
	return parse_number("number of intervals", colon + 1, 1, UINT_MAX, &request->most_intervals,
			    err);
}

static int take_topdown(struct count_request *request, const struct options *options,
			struct err *err)
{
	u64 level = 0;
	int ret = parse_number(options->flag, options->value ?: "1", 1, METRIC_MAX_LEVEL, &level,
			       err);

	request->events.topdown_level = level;
	return ret;
}

/* A list that is given twice grows, and so does the subject. */
static int take_ids(struct count_request *request, const char *noun, u32 most, id_list *ids,
		    const struct options *options, struct err *err)
{
	size_t used = strlen(request->subject);

	snprintf(request->subject + used, sizeof(request->subject) - used, "%s%s",
		 used ? "," : noun, options->value);
	return parse_id_list(options->flag, options->value, most, ids, err);
}

static int take_option(void *context, int id, const struct options *options, struct err *err)
{
	struct arguments *arguments = context;
	struct count_request *request = &arguments->request;
	struct count_target *target = &request->target;

	arguments->given |= 1U << (id - OPTION_FIRST);
	switch (id) {
	case OPT_PIDS:
		return take_ids(request, "process ", INT_MAX, &target->pids, options, err);
	case OPT_TIDS:
		return take_ids(request, "thread ", INT_MAX, &target->tids, options, err);
	case OPT_CPUS:
		return take_ids(request, "CPU ", MAX_CPU, &target->cpus, options, err);
	case OPT_DURATION:
		return parse_duration(options->flag, options->value, &request->duration_ns, err);
	case OPT_INTERVAL:
		return take_interval(request, options->value, err);
	case OPT_EVENTS:
		return array_append(&request->events.lists, options->value) ? 0 : fail_memory(err);
	case OPT_TOPDOWN:
		return take_topdown(request, options, err);
	case OPT_METRICS:
		return array_append(&request->events.metric_lists, options->value) ?
			       0 :
			       fail_memory(err);
	case OPT_ALL:
		request->events.all = true;
		break;
	case OPT_GROUP:
		target->together = true;
		break;
	case OPT_BY_THREAD:
		target->split = SPLIT_THREADS;
		break;
	case OPT_BY_CPU:
		target->split = SPLIT_CPUS;
		break;
	case OPT_OUTPUT:
		request->output = options->value;
		break;
	case OPT_BRIEF:
		request->format = COUNT_BRIEF;
		break;
	case OPT_JSON:
		request->format = COUNT_JSON;
		break;
	case OPT_VERBOSE:
		request->verbose = true;
		break;
	}
	return 0;
}

/* Why the options do not go together, or NULL. */
static const char *find_fault(const struct arguments *args)
{
	const struct count_request *request = &args->request;
	int targets = !!request->argv + given(args, OPT_PIDS) + given(args, OPT_TIDS) +
		      given(args, OPT_SYSTEM) + given(args, OPT_CPUS);

	if (targets != 1)
		return "give exactly one of a command, -p, -r, -s and -C";
	if (given(args, OPT_BY_THREAD) && given(args, OPT_BY_CPU))
		return "give only one of --separate-thread and --separate-cpu";
	if (given(args, OPT_BY_THREAD) && (given(args, OPT_SYSTEM) || given(args, OPT_CPUS)))
		return "--separate-thread needs a command, processes or threads";
	if (given(args, OPT_BY_THREAD) && request->argv && request->interval_ns)
		return "a command's threads report only as they end, so use -p for their intervals";
	if (given(args, OPT_BRIEF) && given(args, OPT_JSON))
		return "give only one of --brief-format and --json";
	if (given(args, OPT_ALL) && (given(args, OPT_EVENTS) || given(args, OPT_GROUP)))
		return "--all-events cannot go with --events or --group";
	if (given(args, OPT_ALL) && (given(args, OPT_TOPDOWN) || given(args, OPT_METRICS)))
		return "--all-events cannot go with --topdown or --metrics";
	return NULL;
}

static int parse_arguments(struct arguments *arguments, char **argv, struct err *err)
{
	struct count_request *request = &arguments->request;
	int ret = options_parse_command(&tool, argv, take_option, arguments, &request->argv, err);
	const char *fault = find_fault(arguments);

	if (ret)
		return ret;
	if (fault)
		return fail(err, -EINVAL, "%s; see ocount --help", fault);
	request->target.on_exec = request->argv;
	request->target.optional = !given(arguments, OPT_EVENTS);
	if (!*request->subject)
		snprintf(request->subject, sizeof(request->subject), "%s",
			 request->argv ? request->argv[0] : "the whole system");
	return 0;
}

int main(int argc, char **argv)
{
	struct arguments arguments = { 0 };
	struct count_request *request = &arguments.request;
	struct err err;
	int status = 0;
	int ret = parse_arguments(&arguments, argv, &err) ?: count_run(request, &status, &err);

	count_events_free(&request->events);
	array_free(&request->target.pids);
	array_free(&request->target.tids);
	array_free(&request->target.cpus);
	return ret < 0 ? err_report(&err) : status;
}
