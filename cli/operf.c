// SPDX-License-Identifier: GPL-2.0-or-later
#include <poll.h>

#include "cli/common/incident_list.h"
#include "cli/common/trace_cost.h"
#include "control/client.h"
#include "control/command.h"
#include "recording/recording.h"

enum {
	OPT_SYSTEM_WIDE = OPTION_FIRST,
	OPT_EVENTS,
	OPT_CALLGRAPH,
	OPT_APPEND,
	OPT_IGNORED,
};

static const struct option_spec own_options[] = {
	{ SETTING_OPTION(SET_PID), 'p', "pid", "LIST",
	  "Record these processes and their descendants" },
	{ OPT_SYSTEM_WIDE, 's', "system-wide", NULL,
	  "Record everything; with a command, while it runs" },
	{ OPT_EVENTS, 'e', "events", "LIST",
	  "Events to sample, each NAME[:COUNT[:MASK[:KERNEL[:USER]]]]" },
	{ OPT_EVENTS, 0, "event", "LIST" },
	{ OPT_CALLGRAPH, 'g', "callgraph", NULL, "Record call stacks" },
	{ SETTING_OPTION(SET_SEPARATE_THREAD), 't', "separate-thread", NULL,
	  "Report each thread apart" },
	{ SETTING_OPTION(SET_SEPARATE_CPU), 'c', "separate-cpu", NULL, "Report each CPU apart" },
	{ SETTING_OPTION(SET_SESSION_DIR), 'd', "session-dir", "DIR",
	  "Where to record (./" SESSION_DIR_LOCAL ")" },
	{ OPT_APPEND, 'a', "append", NULL, "Add to the current recording" },
	{ SETTING_OPTION(SET_VMLINUX), 'k', "vmlinux", "FILE", "The kernel's image, for reports" },
	{ OPT_IGNORED, 'l', "lazy-conversion", NULL,
	  "Accepted; there is no conversion to put off" },
	{ OPT_IGNORED, 'V', "verbose", "LIST", "Accepted; the log is samples/operf.log" },
	{ OPTION_HELP, 'h', "help", NULL, "Show this help" },
	{ OPTION_HELP, 'u', "usage", NULL, "The same" },
	{ OPTION_VERSION, 'v', "version", NULL, "Show the version" },
	{ 0 },
};

static const struct tool tool = {
	.name = "operf",
	.usage = "[OPTION...] (COMMAND [ARGUMENT...] | --pid=LIST | --system-wide)",
	.summary = "Record where a command, a process or the whole machine spends its time.",
	.tables = { own_options, filter_options, recording_options },
	.footer = "Read the recording with opreport and, after --trace, with likireport.",
};

struct job {
	struct settings settings;
	char **argv; /* of the command, or NULL */
	bool system_wide;
	bool append;
	struct command command;
	struct client client;
	int signal_fd;
	int signals_passed;
	u32 last_incident; /* before this recording */
};

static int want_stacks(struct settings *settings, struct err *err)
{
	char depth[16];

	snprintf(depth, sizeof(depth), "%d", COLLECT_MAX_DEPTH);
	return settings_type(settings, SET_CALLGRAPH, depth, err);
}

static int take_option(void *context, int id, const struct options *options, struct err *err)
{
	const char *value = options->value;
	struct job *job = context;

	switch (id) {
	case OPT_SYSTEM_WIDE:
		job->system_wide = true;
		return 0;
	case OPT_APPEND:
		job->append = true;
		return 0;
	case OPT_EVENTS:
		return settings_type_events(&job->settings, value, err);
	case SETTING_OPTION(SET_UNWIND):
		return settings_take_option(&job->settings, id, value, err) ?:
			       want_stacks(&job->settings, err);
	case OPT_CALLGRAPH:
		return want_stacks(&job->settings, err);
	case OPT_IGNORED:
		return 0;
	default:
		return settings_take_option(&job->settings, id, value, err);
	}
}

static int check_target(const struct job *job, struct err *err)
{
	const struct settings *settings = &job->settings;
	bool attaches = settings->values[SET_PID] || settings->values[SET_TID];

	if (attaches && (job->argv || job->system_wide))
		return fail(err, -EINVAL, "--pid and --tid cannot go with %s; choose one",
			    job->argv ? "a command" : "--system-wide");
	if (!attaches && !job->argv && !job->system_wide && !settings_has(settings, SET_CGROUP))
		return fail(
			err, -EINVAL,
			"nothing to record; give a command, --pid, --tid, --cgroup or --system-wide");
	return 0;
}

static int parse_arguments(struct job *job, char **argv, struct err *err)
{
	__cleanup(collect_config_free) struct collect_config config = { 0 };
	int ret = settings_type(&job->settings, SET_SESSION_DIR, SESSION_DIR_LOCAL, err);

	if (!ret)
		ret = settings_type(&job->settings, SET_SEPARATE_LIB, NULL, err);
	if (!ret)
		ret = settings_type(&job->settings, SET_SEPARATE_KERNEL, NULL, err);
	if (!ret)
		ret = options_parse_command(&tool, argv, take_option, job, &job->argv, err);
	/* The config is made only to find a bad value before anything is started. */
	return ret ?: check_target(job, err) ?: settings_to_config(&job->settings, &config, err);
}

static int describe_command(struct job *job, struct err *err)
{
	char line[1024], pid[16];
	size_t used = 0;
	int ret;

	for (char **word = job->argv; *word && used < sizeof(line); word++)
		used += snprintf(line + used, sizeof(line) - used, "%s%s", used ? " " : "", *word);
	for (char *at = line; (at = strpbrk(at, "\r\n"));)
		*at = ' ';
	snprintf(pid, sizeof(pid), "%d", job->command.pid);
	if (settings_set(&job->settings, SET_COMMAND, line, err))
		return -ENOMEM;
	if (job->system_wide)
		return 0;
	ret = settings_set(&job->settings, SET_PID, pid, err);
	return ret ?: settings_set(&job->settings, SET_ON_EXEC, "1", err);
}

static int start(struct job *job, struct err *err)
{
	enum message_kind request = job->append ? REQUEST_START : REQUEST_START_AFRESH;
	int ret = 0;

	if (job->argv)
		ret = command_prepare(&job->command, job->argv, err) ?: describe_command(job, err);
	if (ret)
		return ret;
	job->signal_fd = command_catch_signals(err);
	if (job->signal_fd < 0)
		return job->signal_fd;
	if (settings_has(&job->settings, SET_TRIGGER))
		job->last_incident = incidents_last_number(job->settings.values[SET_SESSION_DIR]);
	ret = client_launch(&job->client, job->settings.values[SET_SESSION_DIR], true, err);
	if (!ret)
		ret = client_send_settings(&job->client, request, &job->settings, err);
	if (ret)
		return ret;
	if (trace_cost_note(&job->settings))
		fprintf(stderr, "operf: %s\n", trace_cost_note(&job->settings));
	fprintf(stderr, "operf: Profiler started (%s)\n", job->client.text.message);
	if (job->argv)
		command_release(&job->command);
	else if (!job->settings.values[SET_DURATION])
		fprintf(stderr, "operf: Press Ctrl-C or run 'kill -INT %d' to stop\n", getpid());
	return 0;
}

/* Returns whether to go on. A command has one chance to end by itself. */
static bool take_signal(struct job *job)
{
	if (command_take_signal(&job->command, job->signal_fd))
		return job->argv && ++job->signals_passed < 2;
	return !job->argv || !command_has_ended(&job->command);
}

static void summarize(const struct job *job)
{
	const struct daemon_status *status = &job->client.status;

	client_warn_of_losses(&job->client);
	fprintf(stderr, "operf: %llu samples", status->totals.samples);
	if (status->flags & DAEMON_TRACING)
		fprintf(stderr, " and %llu trace records", status->totals.trace_records);
	fputs(" recorded\n", stderr);
	if (settings_has(&job->settings, SET_TRIGGER))
		incidents_print(stderr, job->settings.values[SET_SESSION_DIR], job->last_incident);
	fputs("Profiling done.\n", stderr);
}

/* A command is waited for even when its recording has stopped, or the daemon has died. */
static int follow(struct job *job, struct err *err)
{
	int ret = 0;

	while (job->argv || (!ret && !job->client.ended)) {
		struct pollfd fds[] = { { job->signal_fd, POLLIN },
					{ ret ? -1 : job->client.fd, POLLIN } };

		poll(fds, ARRAY_SIZE(fds), -1);
		if (fds[1].revents)
			ret = client_listen(&job->client, err);
		if (fds[0].revents && !take_signal(job))
			break;
	}
	ret = ret ?: client_request(&job->client, REQUEST_SHUTDOWN, "", err);
	if (!ret)
		summarize(job);
	return ret;
}

int main(int argc, char **argv)
{
	struct job job = { .client = CLIENT_CLOSED, .command = COMMAND_NONE };
	struct err err;
	int ret = parse_arguments(&job, argv, &err) ?: start(&job, &err) ?: follow(&job, &err);
	int status = command_close(&job.command);

	client_close(&job.client);
	settings_free(&job.settings);
	if (ret < 0)
		err_report(&err);
	return status ?: ret < 0;
}
