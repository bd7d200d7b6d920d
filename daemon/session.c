// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/session.h"

#include <limits.h>
#include <stdarg.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/text.h"
#include "control/protocol.h"
#include "control/user.h"
#include "recording/recording.h"

#define LOCK_NAME "lock"
#define DRAFT_NAME ".draft"
#define TRASH_NAME ".trash"
#define MAX_LOG_SIZE (1 << 20)
/* A daemon that was just killed holds its lock until the kernel has cleared up after it. */
#define LOCK_TRIES 20
#define LOCK_PAUSE_US 25000

/* The default directory lies in the working directory, where anyone may have left a link. */
static int check_link(const char *path, struct err *err)
{
	char bare[PATH_MAX];
	size_t length = strlen(path);
	struct stat st;

	while (length > 1 && path[length - 1] == '/')
		length--;
	snprintf(bare, sizeof(bare), "%.*s", (int)length, path);
	if (lstat(bare, &st) || !S_ISLNK(st.st_mode) || !st.st_uid || st.st_uid == geteuid())
		return 0;
	return fail(
		err, -ELOOP,
		"will not record through %s, a link that another user made; name the real directory",
		path);
}

static int open_directory(struct dir *dir, const char *path, struct err *err)
{
	struct user user = { -1, -1 };
	bool for_another = sudo_user(&user), is_new = access(path, F_OK);
	int ret = check_link(path, err) ?: dir_open(dir, path, true, err);

	if (ret || !for_another)
		return ret;
	dir->uid = user.uid;
	dir->gid = user.gid;
	if (is_new && strcmp(path, SESSION_DIR_SYSTEM) && fchown(dir->fd, user.uid, user.gid) &&
	    errno != EPERM)
		return fail_errno(err, "cannot give %s to user %u", path, user.uid);
	return 0;
}

/* -EAGAIN if it is held, or if its holder removed it while we waited. */
static int try_lock(struct session *session, long *holder, struct err *err)
{
	__auto_close int fd = dir_update_file(&session->dir, LOCK_NAME, err);
	char text[16] = "";
	struct stat st;

	if (fd < 0)
		return fd == -ENOENT ? -EAGAIN : fd;
	if (flock(fd, LOCK_EX | LOCK_NB)) {
		if (errno != EWOULDBLOCK)
			return fail_errno(err, "cannot lock %s", session->dir.path);
		if (read(fd, text, sizeof(text) - 1) > 0)
			*holder = strtol(text, NULL, 10);
		return -EAGAIN;
	}
	if (!fstat(fd, &st) && !st.st_nlink)
		return -EAGAIN;
	session->lock_fd = take_fd(&fd);
	/* The pid is only for people, and a full disk must not stand in the way of --reset. */
	if (!ftruncate(session->lock_fd, 0))
		dprintf(session->lock_fd, "%d\n", getpid());
	return 0;
}

static int take_lock(struct session *session, struct err *err)
{
	long holder = 0;

	for (int i = 0; i < LOCK_TRIES; i++) {
		int ret = try_lock(session, &holder, err);

		if (ret != -EAGAIN)
			return ret;
		usleep(LOCK_PAUSE_US);
	}
	return fail(
		err, -EBUSY,
		"another recorder (opkid, pid %ld) is already running in %s; stop it, or choose another --session-dir",
		holder, session->dir.path);
}

/* Recordings of several users may lie side by side. Each is private, so all may pass through. */
static void let_owner_through(const struct dir *samples)
{
	struct stat st;

	if (samples->uid != (uid_t)-1 && !fstat(samples->fd, &st) && st.st_uid != samples->uid)
		fchmod(samples->fd, (st.st_mode & 07777) | S_IXGRP | S_IXOTH);
}

int session_open(struct session *session, const char *path, const char *log_name, struct err *err)
{
	struct err ignored;
	int ret;

	*session = (struct session){
		.dir = DIR_CLOSED,
		.samples = DIR_CLOSED,
		.lock_fd = -1,
		.listen_fd = -1,
		.log_fd = -1,
	};
	umask(022);
	ret = open_directory(&session->dir, path, err);
	umask(077);
	if (!ret)
		ret = take_lock(session, err);
	if (!ret)
		ret = dir_open_sub(&session->samples, &session->dir, "samples", true, err);
	if (ret)
		return ret;
	let_owner_through(&session->samples);
	session->log_fd = dir_update_file(&session->samples, log_name, &ignored);
	return 0;
}

/* If this fails, only root can reach us, which is enough. */
static bool give_socket_away(const struct dir *dir)
{
	__auto_close int fd = openat(dir->fd, CONTROL_SOCKET, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat st;

	return !fstat(fd, &st) && S_ISSOCK(st.st_mode) && st.st_nlink == 1 &&
	       !fchownat(fd, "", dir->uid, dir->gid, AT_EMPTY_PATH);
}

int session_listen(struct session *session, struct err *err)
{
	struct sockaddr_un address = socket_address(session->dir.fd, CONTROL_SOCKET);
	__auto_close int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	unlinkat(session->dir.fd, CONTROL_SOCKET, 0);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(fd, SOMAXCONN))
		return fail_errno(err, "cannot make the socket %s/%s", session->dir.path,
				  CONTROL_SOCKET);
	give_socket_away(&session->dir);
	session->listen_fd = take_fd(&fd);
	return 0;
}

void session_close(struct session *session)
{
	if (session->listen_fd >= 0)
		unlinkat(session->dir.fd, CONTROL_SOCKET, 0);
	if (session->lock_fd >= 0)
		unlinkat(session->dir.fd, LOCK_NAME, 0);
	cleanup_close(&session->listen_fd);
	cleanup_close(&session->log_fd);
	cleanup_close(&session->lock_fd);
	dir_close(&session->samples);
	dir_close(&session->dir);
	session->listen_fd = session->log_fd = session->lock_fd = -1;
}

void session_log(const struct session *session, const char *format, ...)
{
	char line[1024], safe[2048], when[32];
	time_t now = time(NULL);
	struct tm parts;
	va_list args;

	if (session->log_fd < 0)
		return;
	if (lseek(session->log_fd, 0, SEEK_END) > MAX_LOG_SIZE && !ftruncate(session->log_fd, 0))
		lseek(session->log_fd, 0, SEEK_SET);
	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	strftime(when, sizeof(when), "%FT%TZ", gmtime_r(&now, &parts));
	dprintf(session->log_fd, "%s %s\n", when, text_safe(safe, sizeof(safe), line));
}

static bool exists(const struct session *session, const char *name)
{
	return !faccessat(session->samples.fd, name, F_OK, AT_SYMLINK_NOFOLLOW);
}

int session_rename(const struct session *session, const char *from, const char *to, struct err *err)
{
	if (renameat(session->samples.fd, from, session->samples.fd, to))
		return fail_errno(err, "cannot rename %s/%s to %s", session->samples.path, from,
				  to);
	return 0;
}

/* Renamed first, so that no reader ever meets half a recording. */
int session_discard(const struct session *session, const char *name, struct err *err)
{
	int ret;

	if (!exists(session, name))
		return 0;
	ret = dir_remove(&session->samples, TRASH_NAME, err);
	if (!ret)
		ret = session_rename(session, name, TRASH_NAME, err);
	return ret ?: dir_remove(&session->samples, TRASH_NAME, err);
}

bool session_has_current(const struct session *session)
{
	return exists(session, SESSION_CURRENT);
}

int session_open_draft(const struct session *session, struct dir *draft, struct err *err)
{
	int ret = dir_remove(&session->samples, DRAFT_NAME, err);
	char *path;

	if (!ret)
		ret = dir_open_sub(draft, &session->samples, DRAFT_NAME, true, err);
	/* Messages should have the name that the user will find it under. */
	if (!ret && asprintf(&path, "%s/%s", session->samples.path, SESSION_CURRENT) >= 0) {
		free(draft->path);
		draft->path = path;
	}
	return ret;
}

void session_drop_draft(const struct session *session)
{
	struct err ignored;

	dir_remove(&session->samples, DRAFT_NAME, &ignored);
}

int session_adopt_draft(const struct session *session, const char *old_name, struct err *err)
{
	int ret = 0;

	if (session_has_current(session)) {
		ret = session_discard(session, old_name, err);
		if (!ret)
			ret = session_rename(session, SESSION_CURRENT, old_name, err);
	}
	return ret ?: session_rename(session, DRAFT_NAME, SESSION_CURRENT, err);
}

int session_check_name(const struct session *session, const char *name, struct err *err)
{
	if (!*name || *name == '.' || strchr(name, '/') || strlen(name) > NAME_MAX)
		return fail(err, -EINVAL,
			    "bad session name '%s'; give one with no slash and no dot at its start",
			    name);
	if (exists(session, name) || !strcmp(name, SESSION_CURRENT))
		return fail(err, -EEXIST, "the session %s/%s already exists; choose another name",
			    session->samples.path, name);
	return 0;
}

int session_save(const struct session *session, const char *name, struct err *err)
{
	return session_has_current(session) ? session_rename(session, SESSION_CURRENT, name, err) :
					      0;
}

int session_reset(const struct session *session, struct err *err)
{
	return session_discard(session, SESSION_CURRENT, err);
}
