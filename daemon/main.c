// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdint.h>
#include <sys/resource.h>

#include "base/file.h"
#include "control/daemonrc.h"
#include "daemon/privilege.h"
#include "daemon/server.h"
#include "recording/recording.h"

enum {
	OPT_START = OPTION_FIRST,
	OPT_PREFER_DAEMONRC,
	OPT_FOR_OPCONTROL,
	OPT_FOR_OPERF
};

static const struct option_spec own_options[] = {
	{ SETTING_OPTION(SET_SESSION_DIR), 0, "session-dir", "DIR",
	  "Where to record (daemonrc's, or " SESSION_DIR_SYSTEM ")" },
	{ OPT_START, 0, "start", NULL,
	  "Collect at once, with daemonrc's settings and those below" },
	{ OPT_PREFER_DAEMONRC, 0, "prefer-daemonrc", NULL,
	  "Use the options below only where daemonrc has no setting" },
	{ SETTING_OPTION(SET_CALLGRAPH), 0, "callgraph", "DEPTH",
	  "Record stacks of up to DEPTH frames" },
	{ OPT_FOR_OPCONTROL, 0, "for-opcontrol" },
	{ OPT_FOR_OPERF, 0, "for-operf" },
	{ 0 },
};

static const struct tool opkid = {
	.name = "opkid",
	.usage = "[OPTION...]",
	.summary =
		"The daemon that writes recordings. It stays in the foreground; opcontrol drives it.",
	.tables = { own_options, filter_options, recording_options },
	.footer =
		"opcontrol and operf start it when they need it. Run it yourself only as a service.",
};

struct arguments {
	struct settings typed;
	bool start, prefer_daemonrc;
	int launcher; /* OPT_FOR_OPCONTROL, OPT_FOR_OPERF or 0 */
};

static int take_option(void *context, int id, const struct options *options, struct err *err)
{
	struct arguments *arguments = context;

	if (id == OPTION_WORD)
		return fail(err, -EINVAL, "unexpected '%s'; see opkid --help", options->value);
	if (is_setting_option(id))
		return settings_take_option(&arguments->typed, id, options->value, err);
	if (id == OPT_START)
		arguments->start = true;
	else if (id == OPT_PREFER_DAEMONRC)
		arguments->prefer_daemonrc = true;
	else
		arguments->launcher = id;
	return 0;
}

static void prepare_process(void)
{
	struct rlimit limit = { 0, 0 };
	sigset_t signals;

	/* A core file would hold other programs' stacks. */
	setrlimit(RLIMIT_CORE, &limit);
	/* There is a descriptor for each thread, CPU and event. */
	allow_open_files(SIZE_MAX);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	server_signals(&signals);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	privilege_keep_for_runs();
}

static int open_session(struct state *state, const struct settings *settings, struct err *err)
{
	const char *path = settings->values[SET_SESSION_DIR] ?: SESSION_DIR_SYSTEM;
	int ret = session_open(&state->session, path,
			       state->private ? "operf.log" : "oprofiled.log", err);

	if (ret)
		return ret;
	/* operf has its own line to us, so it can record where no socket can be made. */
	ret = session_listen(&state->session, err);
	if (state->private)
		ret = 0;
	return !ret && chdir("/") ? fail_errno(err, "cannot change to /") : ret;
}

static int serve_tool(const struct arguments *arguments, struct err *err)
{
	struct state state = { .private = arguments->launcher == OPT_FOR_OPERF };
	int ret;

	closefrom(LAUNCHER_FD + 1);
	if (fcntl(LAUNCHER_FD, F_SETFD, FD_CLOEXEC))
		return fail(err, -EINVAL, "that option is for opcontrol and operf; leave it out");
	ret = open_session(&state, &arguments->typed, err);
	if (!ret) {
		serve(&state, LAUNCHER_FD, err);
		return 0;
	}
	session_close(&state.session);
	message_send(LAUNCHER_FD, (struct message_header){ 0, REPLY_FAILED, ret }, err->message);
	return 0;
}

/* opcontrol writes OProfile's keys whether or not they were set, with 0 for the default. */
static void drop_overruled(struct settings *typed, const struct settings *remembered)
{
	for (enum setting setting = 0; setting < SET_FIRST_TRANSIENT; setting++) {
		const char *value = remembered->values[setting];

		if (value && (setting >= SET_TRACE || strcmp(value, "0")))
			typed->typed[setting] = false;
	}
}

static int serve_alone(struct arguments *arguments, struct err *err)
{
	__cleanup(settings_free) struct settings settings = { 0 };
	__auto_dir struct dir home = DIR_CLOSED;
	struct state state = { 0 };
	int ret = daemonrc_open_folder(&home, false, err);

	if (!ret)
		ret = daemonrc_load(&settings, &home, DAEMONRC, err);
	if (!ret && arguments->prefer_daemonrc)
		drop_overruled(&arguments->typed, &settings);
	if (!ret)
		ret = settings_apply(&settings, &arguments->typed, err);
	if (ret)
		return ret;
	daemonrc_warn(&settings);
	ret = open_session(&state, &settings, err);
	/* Options that are given now must hold when opcontrol starts it later. */
	if (!ret && arguments->start)
		ret = state_start(&state, &settings, false, err);
	else if (!ret && settings_were_typed(&arguments->typed, SET_SESSION_DIR + 1, SETTING_COUNT))
		ret = state_arm(&state, &settings, err);
	if (!ret)
		return serve(&state, -1, err);
	name_list_free(&state.warnings);
	session_close(&state.session);
	return ret;
}

int main(int argc, char **argv)
{
	struct arguments arguments = { 0 };
	struct err err;
	int ret = options_parse(&opkid, argv, take_option, &arguments, &err);

	if (!ret) {
		prepare_process();
		ret = arguments.launcher ? serve_tool(&arguments, &err) :
					   serve_alone(&arguments, &err);
	}
	settings_free(&arguments.typed);
	return ret < 0 ? err_report(&err) : 0;
}
