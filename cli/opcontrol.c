// SPDX-License-Identifier: GPL-2.0-or-later
#include <limits.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/driver/driver.h"
#include "cli/common/incident_list.h"
#include "cli/common/trace_cost.h"
#include "control/check.h"
#include "control/remembered.h"
#include "control/self_test/self_test.h"
#include "recording/recording.h"

/* Between finding no daemon and starting one, another call may have started one. */
#define REACH_TRIES 3

enum {
	ACTION_INIT = OPTION_FIRST,
	ACTION_START_DAEMON,
	ACTION_START,
	ACTION_DUMP,
	ACTION_STOP,
	ACTION_SHUTDOWN,
	ACTION_RESET,
	ACTION_SAVE,
	ACTION_DEINIT,
	ACTION_LIST_EVENTS,
	ACTION_SELF_TEST,
	ACTION_CHECK,
	OPT_STATUS,
	OPT_SETUP,
	OPT_VERBOSE,
	OPT_EVENT,
	OPT_SEPARATE,
	OPT_NO_VMLINUX,
};

static const struct option_spec own_options[] = {
	{ .help = "Actions, one in a call" },
	{ ACTION_START, 's', "start", NULL, "Start collecting, and the daemon if there is none" },
	{ ACTION_START_DAEMON, 0, "start-daemon", NULL, "Start the daemon, with collection off" },
	{ ACTION_DUMP, 'd', "dump", NULL, "Make everything collected so far readable" },
	{ ACTION_STOP, 't', "stop", NULL, "Stop collecting; the daemon stays" },
	{ ACTION_SHUTDOWN, 'h', "shutdown", NULL, "Stop collecting, and end the daemon" },
	{ ACTION_RESET, 0, "reset", NULL, "Delete the current recording" },
	{ ACTION_SAVE, 0, "save", "NAME", "Keep the current recording under a name" },
	{ ACTION_INIT, 0, "init", NULL, "Load the driver" },
	{ ACTION_DEINIT, 0, "deinit", NULL, "Shut down, and unload the driver" },
	{ ACTION_LIST_EVENTS, 'l', "list-events", NULL, "List the events" },
	{ ACTION_CHECK, 0, "check", NULL, "Say what this machine and user can record" },
	{ ACTION_SELF_TEST, 0, "self-test", NULL, "Check the counters against a known loop" },
	{ OPT_STATUS, 0, "status", NULL,
	  "Show the daemon's state, the settings and the incidents" },
	{ OPTION_HELP, '?', "help", NULL, "Show this help" },
	{ OPTION_VERSION, 'v', "version", NULL, "Show the version" },
	{ .help = "OProfile's settings" },
	{ OPT_SETUP, 0, "setup", NULL, "Only change settings (the same as no action)" },
	{ SETTING_OPTION(SET_SESSION_DIR), 0, "session-dir", "DIR",
	  "Where to record (" SESSION_DIR_SYSTEM ")" },
	{ OPT_EVENT, 'e', "event", "SPEC",
	  "NAME[:COUNT[:MASK[:KERNEL[:USER]]]] or default; may be repeated" },
	{ OPT_SEPARATE, 'p', "separate", "LIST",
	  "Report apart: none, lib, kernel, thread, cpu or all" },
	{ SETTING_OPTION(SET_CALLGRAPH), 'c', "callgraph", "DEPTH",
	  "Record stacks of up to DEPTH frames; 0 for none" },
	{ SETTING_OPTION(SET_IMAGE), 'i', "image", "LIST", "Report only these binaries, or all" },
	{ SETTING_OPTION(SET_VMLINUX), 0, "vmlinux", "FILE", "The kernel's image, for reports" },
	{ OPT_NO_VMLINUX, 0, "no-vmlinux", NULL, "Forget the kernel's image" },
	{ SETTING_OPTION(SET_KERNEL_RANGE), 0, "kernel-range", "A,B", "The kernel's text, in hex" },
	{ SETTING_OPTION(SET_BUFFER_WATERSHED), 0, "buffer-watershed", "SIZE",
	  "Drain a sample ring when this much is free" },
	{ SETTING_OPTION(SET_CPU_BUFFER_SIZE), 0, "cpu-buffer-size", "N",
	  "Size of each ring, in samples" },
	{ OPT_VERBOSE, 'V', "verbose", "[LIST]", "With a start: say which back end runs, and why" },
	{ 0 },
};

static const struct tool tool = {
	.name = "opcontrol",
	.usage = "[ACTION] [SETTING...]",
	.summary = "Start, stop and look after a collection by the daemon, opkid.",
	.tables = { own_options, filter_options, recording_options },
	.footer = "Settings are kept in ~/.oprofile/daemonrc, except --pid, --tid and --duration.\n"
		  "The value none puts one back to its default.",
};

struct call {
	int action; /* 0: only settings, or the status */
	char action_flag[48];
	const char *save_name;
	bool status, setup, verbose;
	struct settings typed;
	struct remembered remembered;
	const char *session_dir;
	struct client client;
};

static bool starts(const struct call *call)
{
	return call->action == ACTION_START || call->action == ACTION_START_DAEMON;
}

/* --session-dir alone also says which daemon any other action is for. */
static bool changes_settings(const struct call *call)
{
	const struct settings *typed = &call->typed;

	return starts(call) || call->setup || typed->events_typed ||
	       settings_were_typed(typed, call->action || call->status ? SET_SESSION_DIR + 1 : 0,
				   SETTING_COUNT);
}

static int take_option(void *context, int id, const struct options *options, struct err *err)
{
	struct call *call = context;

	switch (id) {
	case OPTION_WORD:
		return fail(err, -EINVAL, "unexpected '%s'; see opcontrol --help", options->value);
	case ACTION_INIT ... ACTION_CHECK:
		if (call->action)
			return fail(err, -EINVAL,
				    "%s and %s are two actions; give one in each call",
				    call->action_flag, options->flag);
		call->action = id;
		call->save_name = options->value;
		memcpy(call->action_flag, options->flag, sizeof(call->action_flag));
		return 0;
	case OPT_STATUS:
		call->status = true;
		return 0;
	case OPT_SETUP:
		call->setup = true;
		return 0;
	case OPT_VERBOSE:
		call->verbose = true;
		return 0;
	case OPT_EVENT:
		return settings_type_events(&call->typed, options->value, err);
	case OPT_SEPARATE:
		return settings_type_separate(&call->typed, options->value, err);
	case OPT_NO_VMLINUX:
		return settings_type(&call->typed, SET_VMLINUX, "none", err);
	default:
		return settings_take_option(&call->typed, id, options->value, err);
	}
}

static int check_combination(const struct call *call, struct err *err)
{
	const struct settings *typed = &call->typed;

	if (starts(call))
		return 0;
	if (call->setup && !typed->events_typed && !settings_were_typed(typed, 0, SETTING_COUNT))
		return fail(err, -EINVAL, "--setup has nothing to set; add a setting");
	if (call->verbose)
		return fail(err, -EINVAL, "--verbose goes with --start or --start-daemon; add one");
	if (settings_were_typed(typed, SET_FIRST_TRANSIENT, SETTING_COUNT))
		return fail(
			err, -EINVAL,
			"--pid, --tid and --duration are not remembered; give them with --start");
	if (call->action && changes_settings(call))
		return fail(err, -EINVAL,
			    "settings cannot go with %s; give them in a call of their own",
			    call->action_flag);
	return 0;
}

static int parse_arguments(struct call *call, char **argv, struct err *err)
{
	if (!argv[0] || !argv[1]) {
		options_print_help(&tool, stdout);
		return OPTION_DONE;
	}
	return options_parse(&tool, argv, take_option, call, err) ?: check_combination(call, err);
}

/* Returns 1 if it had to start one. */
static int reach_daemon(struct call *call, struct err *err)
{
	int ret = -EBUSY;

	for (int i = 0; ret == -EBUSY && i < REACH_TRIES; i++) {
		ret = client_connect(&call->client, call->session_dir, err);
		if (ret == -ESRCH)
			ret = client_launch(&call->client, call->session_dir, false, err) ?: 1;
	}
	return ret;
}

/* Returns once its process has gone. */
static int end_daemon(struct client *client, struct err *err)
{
	struct err ignored;
	int ret = client_request(client, REQUEST_SHUTDOWN, "", err);

	if (!ret && !(client->status.flags & DAEMON_PRIVATE))
		client_listen(client, &ignored);
	return ret;
}

static int store_for_later(const struct call *call, struct err *err)
{
	int ret = remembered_store(&call->remembered, false, err);

	if (!ret && remembered_has_changes(&call->remembered))
		warning("the daemon keeps the settings that it started with; the new ones hold after opcontrol --shutdown");
	return ret;
}

static int start(struct call *call, struct err *err)
{
	int launched = reach_daemon(call, err), ret;
	u32 before = call->client.status.flags;
	struct err other;

	if (launched < 0)
		return launched;
	ret = client_send_settings(&call->client,
				   call->action == ACTION_START ? REQUEST_START : REQUEST_ARM,
				   &call->remembered.next, err);
	if (ret && launched)
		end_daemon(&call->client, &other);
	if (ret)
		return ret;
	if (before & DAEMON_COLLECTING &&
	    settings_were_typed(&call->typed, SET_FIRST_TRANSIENT, SETTING_COUNT))
		warning("collection is already running, and goes on as it was; --stop it first");
	if (before & DAEMON_HAS_SETTINGS ? store_for_later(call, &other) :
					   remembered_store(&call->remembered, true, &other))
		warning("%s", other.message);
	if (call->verbose && *call->client.text.message)
		printf("Using the %s\n", call->client.text.message);
	if (launched)
		puts("Daemon started.");
	if (call->action == ACTION_START && trace_cost_note(&call->remembered.next))
		printf("%s.\n", trace_cost_note(&call->remembered.next));
	if (call->action == ACTION_START)
		puts("Profiler running.");
	return 0;
}

static int stop(struct call *call, struct err *err)
{
	int ret = client_connect(&call->client, call->session_dir, err);
	bool collecting = call->client.status.flags & DAEMON_COLLECTING;

	if (ret == -ESRCH && call->action != ACTION_DEINIT)
		puts("Daemon not running");
	if (ret)
		return ret == -ESRCH ? 0 : ret;
	ret = call->action == ACTION_STOP ? client_request(&call->client, REQUEST_STOP, "", err) :
					    end_daemon(&call->client, err);
	if (ret)
		return ret;
	if (collecting)
		client_warn_of_losses(&call->client);
	puts(call->action == ACTION_STOP ? "Stopping profiling." :
					   "Stopping profiling.\nKilling daemon.");
	return 0;
}

/* The daemon is the only writer, so one is started for the errand if need be. */
static int reset_or_save(struct call *call, struct err *err)
{
	char samples[PATH_MAX];
	struct err ignored;
	int launched, ret;

	snprintf(samples, sizeof(samples), "%s/samples", call->session_dir);
	if (access(samples, F_OK) && errno == ENOENT && !strchr(call->save_name ?: "", '/'))
		return 0;
	launched = reach_daemon(call, err);
	if (launched < 0)
		return launched;
	ret = client_request(&call->client, call->save_name ? REQUEST_SAVE : REQUEST_RESET,
			     call->save_name ?: "", err);
	if (launched)
		end_daemon(&call->client, &ignored);
	return ret;
}

static int print_status(struct call *call, struct err *err)
{
	__auto_client struct client client = CLIENT_CLOSED;
	const struct daemon_status *status = &client.status;
	int ret = client_connect(&client, call->session_dir, err) ?:
			  client_request(&client, REQUEST_STATUS, "", err);
	bool running = !ret, collecting = status->flags & DAEMON_COLLECTING;

	if (ret && ret != -ESRCH)
		return ret;
	if (running)
		printf("Daemon %s: pid %u\n", collecting ? "running" : "paused", status->pid);
	else
		puts("Daemon not running");
	fputs("Session-dir: ", stdout);
	text_put(stdout, call->session_dir);
	putchar('\n');
	settings_print(running ? &call->remembered.present : &call->remembered.next, stdout);
	incidents_print(stdout, call->session_dir, 0);
	if (!collecting)
		return 0;
	fputs("Using: ", stdout);
	text_put(stdout, client.text.message);
	printf("\nSince the start: %llu samples (%llu lost), %llu trace records (%llu lost)\n",
	       status->totals.samples, status->totals.lost_samples, status->totals.trace_records,
	       status->totals.lost_trace_records);
	return 0;
}

static int act(struct call *call, struct err *err)
{
	switch (call->action) {
	case ACTION_START:
	case ACTION_START_DAEMON:
		return start(call, err);
	case ACTION_DUMP:
		return client_connect(&call->client, call->session_dir, err) ?:
			       client_request(&call->client, REQUEST_DUMP, "", err);
	case ACTION_STOP:
	case ACTION_SHUTDOWN:
		return stop(call, err);
	case ACTION_DEINIT:
		return stop(call, err) ?: driver_unload(err);
	case ACTION_INIT:
		return driver_load(err);
	case ACTION_RESET:
	case ACTION_SAVE:
		return reset_or_save(call, err);
	default:
		if (!changes_settings(call))
			return 0;
		if (daemon_is_set_up(session_dir_of(&call->remembered.present)))
			return store_for_later(call, err);
		return remembered_store(&call->remembered, true, err);
	}
}

static int list_events(struct err *err)
{
	__auto_catalog struct catalog *catalog = NULL;

	return catalog_open(NULL, &catalog, err) ?: catalog_print(catalog, NULL, stdout, err);
}

static int run(struct call *call, struct err *err)
{
	struct remembered *remembered = &call->remembered;
	bool changes = changes_settings(call);
	int ret;

	if (call->action == ACTION_LIST_EVENTS)
		return list_events(err);
	if (call->action == ACTION_SELF_TEST)
		return self_test(stdout, err);
	if (call->action == ACTION_CHECK) {
		check_print(stdout);
		return 0;
	}
	ret = remembered_open(remembered, &call->typed, changes, err);
	if (!ret && changes)
		ret = remembered_check(remembered, call->typed.events_typed, err);
	if (ret)
		return ret;
	daemonrc_warn(&remembered->next);
	call->session_dir =
		call->typed.values[SET_SESSION_DIR] ?: session_dir_of(&remembered->present);
	ret = act(call, err);
	return !ret && call->status ? print_status(call, err) : ret;
}

int main(int argc, char **argv)
{
	struct call call = { .remembered.folder = DIR_CLOSED, .client = CLIENT_CLOSED };
	struct err err;
	int ret = parse_arguments(&call, argv, &err) ?: run(&call, &err);

	ret = ret ?: output_finish(stdout, "standard output", &err);
	client_close(&call.client);
	remembered_close(&call.remembered);
	settings_free(&call.typed);
	return ret < 0 ? err_report(&err) : 0;
}
