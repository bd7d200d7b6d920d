// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/server.h"

#include <sys/signalfd.h>

#include "control/daemonrc.h"

#define MAX_CLIENTS 64

enum {
	POLL_SIGNALS,
	POLL_LISTENER,
	POLL_FIRST_CLIENT
};

struct connection {
	int fd;
	bool may_control; /* else it may only ask for the status and for a dump */
};

struct server {
	struct state *state;
	int signal_fd;
	int launcher; /* also among the connections, until it closes */
	bool launched;
	struct connection connections[MAX_CLIENTS];
	size_t count;
	int farewell_fd; /* asked us to end, and is answered when we have */
	bool leaving;
	struct message request;
};

void server_signals(sigset_t *signals)
{
	static const int numbers[] = { SIGTERM, SIGINT, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2 };

	sigemptyset(signals);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(signals, numbers[i]);
}

/* A client that does not read its answers loses them; we never wait for one. */
static void say(const struct server *server, int fd, enum message_kind kind, int code,
		const char *text)
{
	struct message_header header = { 0, kind, code, state_status(server->state) };

	message_send(fd, header, text);
}

/* To a client, or with -1 to standard error. */
static void tell_news(struct server *server, int fd)
{
	struct state *state = server->state;

	for (size_t i = 0; i < state->warnings.count; i++) {
		if (fd < 0)
			warning("%s", state->warnings.items[i]);
		else
			say(server, fd, REPLY_WARNING, 0, state->warnings.items[i]);
		session_log(&state->session, "%s", state->warnings.items[i]);
	}
	name_list_free(&state->warnings);
	if (state->end == RUN_IS_CUT_SHORT && fd < 0)
		warning("%s", state->end_reason.message);
	else if (state->end && fd >= 0)
		say(server, fd, REPLY_ENDED, state->end == RUN_IS_CUT_SHORT ? -ECANCELED : 0,
		    state->end_reason.message);
	state->end = RUN_GOES_ON;
}

static void answer(struct server *server, int fd, int ret, const struct err *err)
{
	struct state *state = server->state;
	struct err line = { "" };

	if (ret) {
		/* What a start that failed would have lacked is of no interest. */
		if (!state->run)
			name_list_free(&state->warnings);
		session_log(&state->session, "%s", err->message);
		say(server, fd, REPLY_FAILED, ret, err->message);
		return;
	}
	if (!state->private || fd == server->launcher)
		tell_news(server, fd);
	if (state->run)
		run_describe(state->run, &line);
	say(server, fd, REPLY_DONE, 0, line.message);
}

static int start_as_asked(struct state *state, struct message *request, struct err *err)
{
	__cleanup(settings_free) struct settings settings = { 0 };
	u16 kind = request->header.kind;
	int ret = daemonrc_parse(&settings, "request", request->text, ALL_KEYS, err);

	if (!ret && settings.other_lines.count)
		return fail(
			err, -EPROTO,
			"the running opkid is too old for '%s'; end it with opcontrol --shutdown",
			settings.other_lines.items[0]);
	if (ret || kind == REQUEST_ARM)
		return ret ?: state_arm(state, &settings, err);
	return state_start(state, &settings, kind == REQUEST_START_AFRESH, err);
}

static int check_request(const struct server *server, const struct connection *from, u16 kind,
			 struct err *err)
{
	const struct state *state = server->state;

	if (kind == REQUEST_STATUS || kind == REQUEST_DUMP)
		return 0;
	if (!from->may_control)
		return fail(err, -EPERM, "the daemon of %s runs as root; use sudo to control it",
			    state->session.dir.path);
	if (state->private && from->fd != server->launcher && kind != REQUEST_STOP &&
	    kind != REQUEST_SHUTDOWN)
		return fail(
			err, -EBUSY,
			"another recorder (operf) is already running in %s; wait for it, or choose another --session-dir",
			state->session.dir.path);
	return 0;
}

/* operf goes on waiting for its command, and tells us when to end. */
static int stop_operf(struct state *state, struct err *err)
{
	if (state->run) {
		state->end = RUN_IS_CUT_SHORT;
		err_format(&state->end_reason, 0, "collection was stopped from outside");
	}
	return state_stop(state, err);
}

static int perform(struct server *server, const struct connection *from, struct err *err)
{
	struct message *request = &server->request;
	struct state *state = server->state;
	bool meddles = state->private && from->fd != server->launcher;

	switch (request->header.kind) {
	case REQUEST_STATUS:
		return 0;
	case REQUEST_ARM:
	case REQUEST_START:
	case REQUEST_START_AFRESH:
		return start_as_asked(state, request, err);
	case REQUEST_DUMP:
		return state_dump(state, err);
	case REQUEST_STOP:
		return meddles ? stop_operf(state, err) : state_stop(state, err);
	case REQUEST_RESET:
		return state_save(state, NULL, err);
	case REQUEST_SAVE:
		return state_save(state, request->text, err);
	case REQUEST_SHUTDOWN:
		if (meddles)
			return stop_operf(state, err);
		server->leaving = true;
		server->farewell_fd = from->fd;
		return 0;
	default:
		return fail(err, -EPROTO, "the running opkid is too old for that; restart it");
	}
}

/* Returns whether the connection stays open. */
static bool serve_request(struct server *server, const struct connection *from)
{
	struct err err;
	int ret = message_receive(from->fd, &server->request);

	if (ret)
		return false;
	ret = check_request(server, from, server->request.header.kind, &err);
	if (!ret)
		ret = perform(server, from, &err);
	if (!server->leaving)
		answer(server, from->fd, ret, &err);
	return true;
}

static void welcome(struct server *server, int fd, bool may_control)
{
	server->connections[server->count++] = (struct connection){ fd, may_control };
	say(server, fd, REPLY_DONE, 0, "");
}

/* The socket's mode is not relied on: the directory's owner can change it. */
static void accept_client(struct server *server)
{
	const struct session *session = &server->state->session;
	__auto_close int fd = accept4(session->listen_fd, NULL, NULL, SOCK_CLOEXEC);
	uid_t user = fd < 0 ? (uid_t)-1 : peer_user(fd);
	bool may_control = !user || user == geteuid();

	if (user == (uid_t)-1)
		return;
	if (may_control || user == session->dir.uid)
		welcome(server, take_fd(&fd), may_control);
	else
		message_send(
			fd, (struct message_header){ 0, REPLY_FAILED, -EACCES },
			"no permission to control this daemon; run as the user who started it, or as root");
}

static void drop_client(struct server *server, size_t index)
{
	const struct state *state = server->state;
	int fd = server->connections[index].fd;

	if (fd == server->launcher) {
		server->launcher = -1;
		server->leaving |= state->private;
	}
	close(fd);
	server->connections[index] = server->connections[--server->count];
	/* It was started for one errand, or by a tool that has died. */
	server->leaving |= server->launched && !server->count && !state->has_settings;
}

static void take_signal(struct server *server)
{
	struct state *state = server->state;
	struct settings none = { 0 };
	struct signalfd_siginfo info;
	struct err err;
	int ret = 0;

	if (read(server->signal_fd, &info, sizeof(info)) != sizeof(info))
		return;
	if (info.ssi_signo == SIGHUP)
		ret = state_dump(state, &err);
	else if (state->private && info.ssi_signo != SIGUSR1)
		ret = stop_operf(state, &err);
	else if (info.ssi_signo == SIGUSR2)
		ret = state_stop(state, &err);
	else if (info.ssi_signo != SIGUSR1)
		server->leaving = true;
	else if (state->has_settings && !state->private)
		ret = state_start(state, &none, false, &err);
	if (ret)
		name_list_add(&state->warnings, err.message);
}

static void serve_once(struct server *server)
{
	struct pollfd fds[POLL_FIRST_CLIENT + MAX_CLIENTS + RUN_POLL_ROOM] = { 0 };
	struct state *state = server->state;
	size_t count = server->count;

	fds[POLL_SIGNALS] = (struct pollfd){ server->signal_fd, POLLIN };
	fds[POLL_LISTENER] =
		(struct pollfd){ count < MAX_CLIENTS ? state->session.listen_fd : -1, POLLIN };
	for (size_t i = 0; i < count; i++)
		fds[POLL_FIRST_CLIENT + i] = (struct pollfd){ server->connections[i].fd, POLLIN };
	if (state->run)
		run_wait(state->run, fds, POLL_FIRST_CLIENT + count);
	else
		poll(fds, POLL_FIRST_CLIENT + count, -1);
	state_step(state);
	for (size_t i = count; i-- && !server->leaving;)
		if (fds[POLL_FIRST_CLIENT + i].revents &&
		    !serve_request(server, &server->connections[i]))
			drop_client(server, i);
	if (fds[POLL_LISTENER].revents && !server->leaving)
		accept_client(server);
	if (fds[POLL_SIGNALS].revents)
		take_signal(server);
	if (!server->launched || (state->private && server->launcher >= 0))
		tell_news(server, server->launcher);
}

int serve(struct state *state, int launcher, struct err *err)
{
	static struct server server;
	sigset_t signals;
	int ret;

	server_signals(&signals);
	server.state = state;
	server.signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	server.launcher = launcher;
	server.launched = launcher >= 0;
	server.farewell_fd = -1;
	if (server.launched)
		welcome(&server, launcher, true);
	while (!server.leaving)
		serve_once(&server);
	ret = state_close(state, err);
	if (server.farewell_fd >= 0)
		answer(&server, server.farewell_fd, ret, err);
	name_list_free(&state->warnings);
	return ret;
}
