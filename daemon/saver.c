// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/saver.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "daemon/copier.h"
#include "daemon/excerpt.h"

#define DRAFT_NAME ".incident"
#define NICENESS 10
#define MAX_DEPTH 4
#define BLOCK_SIZE 512

/* A copy of a program is linked into every incident that needs it, and each counts its share. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is limited */
static u64 space_of(const struct dir *dir, const char *name, unsigned int depth)
{
	__auto_names name_list names = { 0 };
	__auto_dir struct dir sub = DIR_CLOSED;
	struct err ignored;
	struct stat st;
	u64 bytes;

	if (fstatat(dir->fd, name, &st, AT_SYMLINK_NOFOLLOW))
		return 0;
	bytes = max((u64)st.st_blocks * BLOCK_SIZE, (u64)st.st_size);
	if (!S_ISDIR(st.st_mode))
		return bytes / (st.st_nlink ?: 1);
	if (depth < MAX_DEPTH && !dir_open_sub(&sub, dir, name, false, &ignored))
		dir_list(&sub, "", &names, &ignored);
	for (size_t i = 0; i < names.count; i++)
		bytes += space_of(&sub, names.items[i], depth + 1);
	return bytes;
}

/* Deletes the oldest incidents until one more, of that size, is within the limits. */
static int make_way(const struct incident_source *source, const struct incident_list *list,
		    u64 bytes, struct err *err)
{
	const struct trigger_config *limits = source->limits;
	int ret = 0;

	for (size_t i = list->all.count, count = 2; !ret && i--; count++) {
		struct figure name = incident_name(list->all.items[i].number);

		bytes += space_of(&source->session->samples, name.text, 0);
		if (count > limits->max_incidents || bytes > limits->max_bytes)
			ret = session_discard(source->session, name.text, err);
	}
	return ret;
}

/* An incident may come just before a crash of the machine. */
static void sync_files(const struct dir *dir)
{
	__auto_names name_list names = { 0 };
	struct err ignored;

	dir_list(dir, "", &names, &ignored);
	for (size_t i = 0; i < names.count; i++) {
		__auto_close int fd = dir_open_file(dir, names.items[i], &ignored);

		if (fd >= 0)
			fdatasync(fd);
	}
	fsync(dir->fd);
}

static int publish(const struct incident_source *source, u32 *number, struct err *err)
{
	__cleanup(incident_list_free) struct incident_list list = { 0 };
	const struct session *session = source->session;
	u64 bytes = space_of(&session->samples, DRAFT_NAME, 0);
	int ret;

	if (bytes > source->limits->max_bytes)
		return fail(err, -EFBIG, "it is larger than --incident-space (%s); raise that",
			    format_bytes(source->limits->max_bytes).text);
	ret = incident_list_read(&list, &session->samples, err) ?:
								  make_way(source, &list, bytes, err);
	if (!ret)
		ret = session_rename(session, DRAFT_NAME, incident_name(list.last_number + 1).text,
				     err);
	if (ret)
		return ret;
	*number = list.last_number + 1;
	fsync(session->samples.fd);
	return 0;
}

static int save(const struct incident_source *source, const struct incident_plan *plan, u32 *number,
		struct err *err)
{
	const struct dir *samples = &source->session->samples;
	u64 room = disk_room(samples, NULL), floor = source->trace->config->min_free;
	__auto_dir struct dir draft = DIR_CLOSED;
	int ret;

	/* A disk that reached --min-free would end the recording itself. */
	room = (room - min(room, floor)) / 2;
	if (room < excerpt_least_room(source))
		return fail(err, -ENOSPC, "the disk is near --min-free; free some space");
	ret = dir_remove(samples, DRAFT_NAME, err) ?:
		      dir_open_sub(&draft, samples, DRAFT_NAME, true, err);
	if (!ret)
		ret = excerpt_write(&draft, source, plan, min(room, source->limits->max_bytes / 2),
				    err);
	if (ret)
		return ret;
	sync_files(&draft);
	return publish(source, number, err);
}

/* The daemon's lock, sockets and events must not outlive it here. */
static void keep_directories(const struct incident_source *source)
{
	int a = source->session->samples.fd, b = source->dir->fd;

	for (int fd = STDERR_FILENO + 1; fd < max(a, b); fd++)
		if (fd != min(a, b))
			close(fd);
	closefrom(max(a, b) + 1);
}

static __attribute__((noreturn)) void run_child(const struct incident_source *source,
						const struct incident_plan *plan, pid_t parent,
						struct saver_result *result)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(1);
	keep_directories(source);
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
	if (save(source, plan, &result->number, &result->why))
		saver_clean_up(source->session);
	_exit(0);
}

int saver_start(struct saver *saver, const struct incident_source *source,
		const struct incident_plan *plan, struct err *err)
{
	struct saver_result *result = mmap(NULL, sizeof(*result), PROT_READ | PROT_WRITE,
					   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t parent = getpid(), pid;
	int ret;

	if (result == MAP_FAILED)
		return fail_memory(err);
	pid = fork();
	if (!pid)
		run_child(source, plan, parent, result);
	if (pid > 0) {
		*saver = (struct saver){ pid, result };
		return 0;
	}
	ret = fail_errno(err, "cannot start a process to write it");
	munmap(result, sizeof(*result));
	return ret;
}

bool saver_collect(struct saver *saver, const struct session *session, bool wait,
		   struct saver_result *result)
{
	int status = 0;

	if (!saver->pid || !waitpid(saver->pid, &status, wait ? 0 : WNOHANG))
		return false;
	*result = *saver->result;
	munmap(saver->result, sizeof(*result));
	*saver = (struct saver){ 0 };
	if (status && !result->number) {
		err_format(&result->why, 0, "the process that wrote it got signal %d",
			   WTERMSIG(status));
		saver_clean_up(session);
	}
	return true;
}

void saver_clean_up(const struct session *session)
{
	struct err ignored;

	dir_remove(&session->samples, DRAFT_NAME, &ignored);
}
