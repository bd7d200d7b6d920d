// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/copier.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>

#include "daemon/mapped.h"

#define MAX_HELD 8192
#define MAX_WARNINGS 10
#define PARTIAL_NAME ".partial"
/* A growing file waits this long for each byte of its last copy: a second for a megabyte. */
#define NS_PER_COPIED_BYTE 1000

typedef ARRAY(struct copy_job) job_list;

struct copier {
	const struct dir *dir;
	u64 budget;
	u64 min_free;
	pthread_t thread;
	job_list held; /* only the copier's thread uses this list */

	pthread_mutex_t lock; /* guards the members below */
	pthread_cond_t wake;
	job_list arrivals;
	name_list warnings;
	unsigned int warning_count;
	u64 copied;
	u64 asked, answered; /* calls to catch up */
	bool leaving;
};

u64 disk_room(const struct dir *dir, u64 *size)
{
	struct statvfs fs;
	bool known = !fstatvfs(dir->fd, &fs) && fs.f_blocks;

	if (size)
		*size = known ? (u64)fs.f_blocks * fs.f_frsize : 0;
	return known ? (u64)fs.f_bavail * fs.f_frsize : ~0ULL;
}

static void note_failure(struct copier *c, const struct err *err)
{
	pthread_mutex_lock(&c->lock);
	if (c->warning_count++ < MAX_WARNINGS)
		name_list_add(&c->warnings, err->message);
	pthread_mutex_unlock(&c->lock);
}

static int send_all(int to, int from, off_t size)
{
	for (off_t at = 0; at < size;) {
		ssize_t sent = sendfile(to, from, &at, min(size - at, (off_t)1 << 30));

		if (sent <= 0)
			return sent ? -errno : 0;
	}
	return 0;
}

static int write_copy(const struct dir *directory, const char *leaf, int from, off_t size,
		      struct err *err)
{
	__auto_close int to = dir_create_file(directory, PARTIAL_NAME, err);
	int ret = to < 0 ? to : send_all(to, from, size);

	if (!ret && renameat(directory->fd, PARTIAL_NAME, directory->fd, leaf))
		ret = -errno;
	if (!ret)
		return 0;
	unlinkat(directory->fd, PARTIAL_NAME, 0);
	return fail_code(err, ret, "cannot write %s/%s", directory->path, leaf);
}

static int copy_file(struct copier *c, const struct copy_job *job, off_t size, struct err *err)
{
	__auto_dir struct dir directory = DIR_CLOSED;
	struct copy_name name = job->name;
	char *leaf = strchr(name.text, '/');
	s64 old_size;
	int ret;

	*leaf++ = 0;
	ret = dir_open_sub(&directory, c->dir, name.text, true, err);
	if (ret)
		return ret;
	old_size = max(dir_file_size(&directory, leaf), 0);
	if (job->kind != COPY_GROWING && old_size >= size)
		return 0;
	if ((s64)c->copied + size - old_size > (s64)c->budget ||
	    disk_room(c->dir, NULL) < c->min_free + size)
		return fail(
			err, -ENOSPC,
			"there was no room to keep a copy of every program; names may be missing once those files are gone");
	ret = write_copy(&directory, leaf, job->fd, size, err);
	if (!ret) {
		pthread_mutex_lock(&c->lock);
		c->copied += max(size - old_size, 0);
		pthread_mutex_unlock(&c->lock);
	}
	return ret;
}

static void copy(struct copier *c, const struct copy_job *job, off_t size)
{
	struct err err;

	if (copy_file(c, job, size, &err))
		note_failure(c, &err);
}

static bool same_contents(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* Files that are merely held open must leave descriptors for the recording itself. */
static size_t max_held(void)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) ? MAX_HELD :
						  min(limit.rlim_cur / 8, (rlim_t)MAX_HELD);
}

/* The check functions return whether the job needs another look later. */
static bool check_binary(struct copier *c, const struct copy_job *job, bool thorough)
{
	struct stat now, at_path;

	/* A file that has been written over is another program. */
	if (fstat(job->fd, &now) || now.st_size != job->seen.st_size ||
	    (job->kind == COPY_NOW && !same_contents(&now, &job->seen)))
		return false;
	if (job->kind == COPY_IF_DISPLACED && now.st_nlink &&
	    (!thorough || (!stat(job->path, &at_path) && at_path.st_size == now.st_size &&
			   at_path.st_ino == now.st_ino)))
		return c->held.count < max_held();
	if (same_contents(&now, &job->seen))
		copy(c, job, now.st_size);
	return false;
}

/* A perf map lies where anyone can write, and its writer may replace it. */
static void look_for_file(struct copy_job *job)
{
	__auto_close int fd = open_regular_file(job->directory, job->path, O_NOFOLLOW);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) || st.st_nlink != 1 || st.st_mtime < job->not_before ||
	    (st.st_uid && st.st_uid != job->writer && job->writer != (uid_t)-1))
		return;
	cleanup_close(&job->fd);
	job->fd = take_fd(&fd);
}

static bool check_growing(struct copier *c, struct copy_job *job, bool thorough)
{
	bool alive = !kill(job->pid, 0) || errno != ESRCH;
	struct stat now;

	if (job->path)
		look_for_file(job);
	if (job->fd >= 0 && (thorough || !alive || now_ns() >= job->next_copy) &&
	    !fstat(job->fd, &now) && !same_contents(&now, &job->seen)) {
		copy(c, job, now.st_size);
		job->seen = now;
		job->next_copy = now_ns() + now.st_size * NS_PER_COPIED_BYTE;
	}
	return alive;
}

static void release(const struct copy_job *job)
{
	cleanup_close(&job->fd);
	cleanup_close(&job->directory);
	free(job->path);
}

static bool check_job(struct copier *c, struct copy_job *job, bool thorough)
{
	return job->kind == COPY_GROWING ? check_growing(c, job, thorough) :
					   check_binary(c, job, thorough);
}

static void admit(struct copier *c, job_list *arrivals)
{
	for (size_t i = 0; i < arrivals->count; i++) {
		struct copy_job *job = &arrivals->items[i];
		struct copy_job *place = check_job(c, job, false) ? array_add(&c->held) : NULL;

		if (place)
			*place = *job;
		else
			release(job);
	}
	array_free(arrivals);
}

static void check_held(struct copier *c, bool thorough)
{
	for (size_t i = c->held.count; i--;) {
		if (check_job(c, &c->held.items[i], thorough))
			continue;
		release(&c->held.items[i]);
		c->held.items[i] = c->held.items[--c->held.count];
	}
}

static void *work(void *argument)
{
	struct copier *c = argument;
	struct timespec next_round = { 0 };

	pthread_mutex_lock(&c->lock);
	while (!c->leaving || c->answered != c->asked) {
		bool idle = !c->arrivals.count && c->answered == c->asked;
		bool round_due = idle && pthread_cond_clockwait(&c->wake, &c->lock, CLOCK_MONOTONIC,
								&next_round) == ETIMEDOUT;
		job_list arrivals = c->arrivals;
		u64 asked = c->asked;

		c->arrivals = (job_list){ 0 };
		pthread_mutex_unlock(&c->lock);
		admit(c, &arrivals);
		if (round_due || asked != c->answered) {
			check_held(c, asked != c->answered);
			clock_gettime(CLOCK_MONOTONIC, &next_round);
			next_round.tv_sec++;
		}
		pthread_mutex_lock(&c->lock);
		c->answered = asked;
	}
	pthread_mutex_unlock(&c->lock);
	return NULL;
}

int copier_start(struct copier **copier, const struct dir *dir, u64 budget, u64 min_free,
		 struct err *err)
{
	struct copier *c = malloc(sizeof(*c));
	int ret;

	if (!c)
		return fail_memory(err);
	*c = (struct copier){ dir, budget, min_free, .lock = PTHREAD_MUTEX_INITIALIZER,
			      .wake = PTHREAD_COND_INITIALIZER };
	ret = pthread_create(&c->thread, NULL, work, c);
	if (ret) {
		free(c);
		return fail(err, -ret, "cannot start a thread: %s; raise ulimit -v or ulimit -u",
			    strerror(ret));
	}
	*copier = c;
	return 0;
}

static void unlock_and_wake(struct copier *copier)
{
	pthread_mutex_unlock(&copier->lock);
	pthread_cond_signal(&copier->wake);
}

void copier_add(struct copier *copier, const struct copy_job *job)
{
	struct copy_job *place;

	pthread_mutex_lock(&copier->lock);
	place = copier->arrivals.count < MAX_HELD ? array_add(&copier->arrivals) : NULL;
	if (place)
		*place = *job;
	else
		release(job);
	unlock_and_wake(copier);
}

void copier_catch_up(struct copier *copier)
{
	pthread_mutex_lock(&copier->lock);
	copier->asked++;
	unlock_and_wake(copier);
}

bool copier_is_busy(struct copier *copier)
{
	bool busy;

	pthread_mutex_lock(&copier->lock);
	busy = copier->answered != copier->asked;
	pthread_mutex_unlock(&copier->lock);
	return busy;
}

u64 copier_report(struct copier *copier, struct sink *sink)
{
	__auto_names name_list warnings = { 0 };
	u64 copied;

	pthread_mutex_lock(&copier->lock);
	warnings = copier->warnings;
	copier->warnings = (name_list){ 0 };
	copied = copier->copied;
	pthread_mutex_unlock(&copier->lock);
	for (size_t i = 0; i < warnings.count; i++)
		sink_warn(sink, "%s", warnings.items[i]);
	return copied;
}

void copier_finish(struct copier *copier, struct sink *sink)
{
	pthread_mutex_lock(&copier->lock);
	copier->asked++;
	copier->leaving = true;
	unlock_and_wake(copier);
	pthread_join(copier->thread, NULL);
	copier_report(copier, sink);
	for (size_t i = 0; i < copier->held.count; i++)
		release(&copier->held.items[i]);
	array_free(&copier->held);
	free(copier);
}
