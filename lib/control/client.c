// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/client.h"

#include <poll.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "control/daemonrc.h"

/* A daemon greets as soon as it has finished with the request that it is working on. */
#define GREETING_TIMEOUT_MS 120000

static int fail_link(int code, struct err *err)
{
	if (code == -EPIPE)
		return fail(
			err, code,
			"opkid has died; what it had written is kept, and opreport says how much");
	if (code == -EPROTO)
		return fail(
			err, code,
			"the running opkid is of another release; end it with kill, and try again");
	return fail_code(err, code, "cannot talk to opkid");
}

/* Returns the kind of the message, or a negative errno. */
static int receive(struct client *client, struct err *err)
{
	__auto_free struct message *message = malloc(sizeof(*message));
	int ret = message ? message_receive(client->fd, message) : -ENOMEM;

	if (ret)
		return fail_link(ret, err);
	client->status = message->header.status;
	switch (message->header.kind) {
	case REPLY_FAILED:
		return fail(err, message->header.code, "%s", message->text);
	case REPLY_ENDED:
		client->ended = true;
		if (message->header.code)
			warning("%s", message->text);
		break;
	case REPLY_WARNING:
		warning("%s", message->text);
		break;
	default:
		err_format(&client->text, 0, "%s", message->text);
	}
	return message->header.kind;
}

int client_listen(struct client *client, struct err *err)
{
	return min(receive(client, err), 0);
}

static int await_reply(struct client *client, struct err *err)
{
	int kind;

	do
		kind = receive(client, err);
	while (kind >= 0 && kind != REPLY_DONE);
	return min(kind, 0);
}

int client_request(struct client *client, enum message_kind kind, const char *text, struct err *err)
{
	int ret = message_send(client->fd, (struct message_header){ .kind = kind }, text);

	return ret ? fail_link(ret, err) : await_reply(client, err);
}

int client_send_settings(struct client *client, enum message_kind kind,
			 const struct settings *settings, struct err *err)
{
	__auto_free char *text = daemonrc_format(settings, ALL_KEYS);

	return text ? client_request(client, kind, text, err) : fail_memory(err);
}

/* Returns a connected socket or a negative errno. No link leads us to another socket. */
static int dial(const char *session_dir)
{
	__auto_close int dir = open(session_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	__auto_close int place = -1;
	__auto_close int fd = -1;
	struct sockaddr_un address;
	struct stat st;

	if (dir >= 0)
		place = openat(dir, CONTROL_SOCKET, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (place < 0 || fstat(place, &st))
		return err_negative(-errno);
	if (!S_ISSOCK(st.st_mode) || st.st_nlink != 1)
		return -ENOENT;
	address = socket_address(place, NULL);
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)))
		return err_negative(-errno);
	return take_fd(&fd);
}

static int await_greeting(struct client *client, const char *session_dir, struct err *err)
{
	struct pollfd greeting = { client->fd, POLLIN };
	uid_t peer = peer_user(client->fd);

	if (geteuid() && peer && peer != geteuid())
		return fail(err, -EACCES,
			    "the daemon of %s is another user's; choose another folder",
			    session_dir);
	if (!poll(&greeting, 1, GREETING_TIMEOUT_MS))
		return fail(
			err, -ETIMEDOUT,
			"the daemon of %s does not answer; see whether its disk hangs, or kill the pid in its lock file",
			session_dir);
	return await_reply(client, err);
}

int client_connect(struct client *client, const char *session_dir, struct err *err)
{
	int fd = dial(session_dir), ret;

	*client = (struct client){ .fd = max(fd, -1) };
	if (fd == -EACCES)
		return fail(
			err, fd,
			"no permission to control the daemon of %s; run as the user who started it, or as root",
			session_dir);
	ret = fd < 0 ? fail_code(err, fd, "cannot reach the daemon of %s", session_dir) :
		       await_greeting(client, session_dir, err);
	if (ret)
		client_close(client);
	if (ret == -ENOENT || ret == -ENOTDIR || ret == -ECONNREFUSED || ret == -EPIPE)
		return fail(err, -ESRCH,
			    "no daemon is running in %s; start one with opcontrol --start",
			    session_dir);
	return ret;
}

/* In a session of its own, it gets none of the terminal's signals and holds none of our pipes. */
static int spawn(pid_t *child, const char *program, char *const *argv, int control, bool private)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attr;
	sigset_t none;
	int ret;

	sigemptyset(&none);
	posix_spawnattr_init(&attr);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attr, &none);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, control, LAUNCHER_FD);
	for (int fd = STDIN_FILENO; fd <= (private ? STDOUT_FILENO : STDERR_FILENO); fd++)
		posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
	ret = -posix_spawn(child, program, &files, &attr, argv, environ);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attr);
	return ret;
}

int client_launch(struct client *client, const char *session_dir, bool private, struct err *err)
{
	__auto_free char *program = installed_path("bin/opkid");
	const char *argv[] = { "opkid", "--session-dir", session_dir,
			       private ? "--for-operf" : "--for-opcontrol", NULL };
	int ends[2], ret;
	pid_t child;

	*client = (struct client)CLIENT_CLOSED;
	if (!program || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, "cannot start opkid");
	ret = spawn(&child, program, (char *const *)argv, ends[1], private);
	close(ends[1]);
	client->fd = ends[0];
	if (ret)
		ret = fail_code(err, ret, "cannot run %s", program);
	else
		ret = await_reply(client, err);
	if (!ret && private)
		client->child = child;
	if (ret)
		client_close(client);
	return ret;
}

void client_close(struct client *client)
{
	cleanup_close(&client->fd);
	if (client->child)
		waitpid(client->child, NULL, 0);
	client->fd = -1;
	client->child = 0;
}

void client_warn_of_losses(const struct client *client)
{
	const struct source_totals *totals = &client->status.totals;

	if (totals->lost_samples || totals->lost_trace_records || totals->lost_task_events)
		warning("lost %llu samples, %llu trace records and %llu task events; if the rings were full, raise --buffer-size or record less",
			totals->lost_samples, totals->lost_trace_records, totals->lost_task_events);
}
