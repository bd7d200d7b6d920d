// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/keeper.h"

#include <pthread.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>

#include "daemon/mapped.h"

#define MOST_HELD 8192
#define MOST_WARNINGS 10
#define PARTIAL_NAME ".partial"
/* A growing file waits this long for each byte of its last copy: a second for a megabyte. */
#define NS_PER_COPIED_BYTE 1000

typedef ARRAY(struct keep) keep_list;

struct keeper {
	const struct dir *dir;
	u64 budget;
	u64 min_free;
	pthread_t thread;
	keep_list held; /* the thread's alone */

	pthread_mutex_t lock; /* for all below */
	pthread_cond_t wake;
	keep_list arrivals;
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

static void note_failure(struct keeper *k, const struct err *err)
{
	pthread_mutex_lock(&k->lock);
	if (k->warning_count++ < MOST_WARNINGS)
		name_list_add(&k->warnings, err->message);
	pthread_mutex_unlock(&k->lock);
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

static int write_copy(const struct dir *folder, const char *leaf, int from, off_t size,
		      struct err *err)
{
	__auto_close int to = dir_create_file(folder, PARTIAL_NAME, err);
	int ret = to < 0 ? to : send_all(to, from, size);

	if (!ret && renameat(folder->fd, PARTIAL_NAME, folder->fd, leaf))
		ret = -errno;
	if (!ret)
		return 0;
	unlinkat(folder->fd, PARTIAL_NAME, 0);
	return fail_code(err, ret, "cannot write %s/%s", folder->path, leaf);
}

static int copy_file(struct keeper *k, const struct keep *keep, off_t size, struct err *err)
{
	__auto_dir struct dir folder = DIR_CLOSED;
	struct copy_name name = keep->name;
	char *leaf = strchr(name.text, '/');
	s64 old_size;
	int ret;

	*leaf++ = 0;
	ret = dir_open_sub(&folder, k->dir, name.text, true, err);
	if (ret)
		return ret;
	old_size = max(dir_file_size(&folder, leaf), 0);
	if (keep->kind != KEEP_GROWING && old_size >= size)
		return 0;
	if ((s64)k->copied + size - old_size > (s64)k->budget ||
	    disk_room(k->dir, NULL) < k->min_free + size)
		return fail(
			err, -ENOSPC,
			"there was no room to keep a copy of every program; names may be missing once those files are gone");
	ret = write_copy(&folder, leaf, keep->fd, size, err);
	if (!ret) {
		pthread_mutex_lock(&k->lock);
		k->copied += max(size - old_size, 0);
		pthread_mutex_unlock(&k->lock);
	}
	return ret;
}

static void copy(struct keeper *k, const struct keep *keep, off_t size)
{
	struct err err;

	if (copy_file(k, keep, size, &err))
		note_failure(k, &err);
}

static bool same_contents(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* The tend functions return whether to look again later. */
static bool tend_binary(struct keeper *k, const struct keep *keep, bool thorough)
{
	struct stat now, at_path;

	/* Once it is written over, it is another program. */
	if (fstat(keep->fd, &now) || now.st_size != keep->seen.st_size ||
	    (keep->kind == KEEP_NOW && !same_contents(&now, &keep->seen)))
		return false;
	if (keep->kind == KEEP_IF_DISPLACED && now.st_nlink &&
	    (!thorough || (!stat(keep->path, &at_path) && at_path.st_size == now.st_size &&
			   at_path.st_ino == now.st_ino)))
		return k->held.count < MOST_HELD;
	if (same_contents(&now, &keep->seen))
		copy(k, keep, now.st_size);
	return false;
}

/* It lies where anyone can write, and its writer may replace it. */
static void look_for_file(struct keep *keep)
{
	__auto_close int fd = open_regular_file(keep->folder, keep->path, O_NOFOLLOW);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) || st.st_nlink != 1 || st.st_mtime < keep->not_before ||
	    (st.st_uid && st.st_uid != keep->writer && keep->writer != (uid_t)-1))
		return;
	cleanup_close(&keep->fd);
	keep->fd = take_fd(&fd);
}

static bool tend_growing(struct keeper *k, struct keep *keep, bool thorough)
{
	bool alive = !kill(keep->pid, 0) || errno != ESRCH;
	struct stat now;

	if (keep->path)
		look_for_file(keep);
	if (keep->fd >= 0 && (thorough || !alive || now_ns() >= keep->next_copy) &&
	    !fstat(keep->fd, &now) && !same_contents(&now, &keep->seen)) {
		copy(k, keep, now.st_size);
		keep->seen = now;
		keep->next_copy = now_ns() + now.st_size * NS_PER_COPIED_BYTE;
	}
	return alive;
}

static void release(const struct keep *keep)
{
	cleanup_close(&keep->fd);
	cleanup_close(&keep->folder);
	free(keep->path);
}

static bool tend(struct keeper *k, struct keep *keep, bool thorough)
{
	return keep->kind == KEEP_GROWING ? tend_growing(k, keep, thorough) :
					    tend_binary(k, keep, thorough);
}

static void admit(struct keeper *k, keep_list *arrivals)
{
	for (size_t i = 0; i < arrivals->count; i++) {
		struct keep *keep = &arrivals->items[i];
		struct keep *place = tend(k, keep, false) ? array_add(&k->held) : NULL;

		if (place)
			*place = *keep;
		else
			release(keep);
	}
	array_free(arrivals);
}

static void tend_held(struct keeper *k, bool thorough)
{
	for (size_t i = k->held.count; i--;) {
		if (tend(k, &k->held.items[i], thorough))
			continue;
		release(&k->held.items[i]);
		k->held.items[i] = k->held.items[--k->held.count];
	}
}

static void *work(void *argument)
{
	struct keeper *k = argument;
	struct timespec next_round = { 0 };

	pthread_mutex_lock(&k->lock);
	while (!k->leaving || k->answered != k->asked) {
		bool idle = !k->arrivals.count && k->answered == k->asked;
		bool round_due = idle && pthread_cond_clockwait(&k->wake, &k->lock, CLOCK_MONOTONIC,
								&next_round) == ETIMEDOUT;
		keep_list arrivals = k->arrivals;
		u64 asked = k->asked;

		k->arrivals = (keep_list){ 0 };
		pthread_mutex_unlock(&k->lock);
		admit(k, &arrivals);
		if (round_due || asked != k->answered) {
			tend_held(k, asked != k->answered);
			clock_gettime(CLOCK_MONOTONIC, &next_round);
			next_round.tv_sec++;
		}
		pthread_mutex_lock(&k->lock);
		k->answered = asked;
	}
	pthread_mutex_unlock(&k->lock);
	return NULL;
}

int keeper_start(struct keeper **keeper, const struct dir *dir, u64 budget, u64 min_free,
		 struct err *err)
{
	struct keeper *k = malloc(sizeof(*k));
	int ret;

	if (!k)
		return fail_memory(err);
	*k = (struct keeper){ dir, budget, min_free, .lock = PTHREAD_MUTEX_INITIALIZER,
			      .wake = PTHREAD_COND_INITIALIZER };
	ret = pthread_create(&k->thread, NULL, work, k);
	if (ret) {
		free(k);
		return fail_code(err, -ret, "cannot start a thread");
	}
	*keeper = k;
	return 0;
}

static void unlock_and_wake(struct keeper *keeper)
{
	pthread_mutex_unlock(&keeper->lock);
	pthread_cond_signal(&keeper->wake);
}

void keeper_add(struct keeper *keeper, const struct keep *keep)
{
	struct keep *place;

	pthread_mutex_lock(&keeper->lock);
	place = keeper->arrivals.count < MOST_HELD ? array_add(&keeper->arrivals) : NULL;
	if (place)
		*place = *keep;
	else
		release(keep);
	unlock_and_wake(keeper);
}

void keeper_catch_up(struct keeper *keeper)
{
	pthread_mutex_lock(&keeper->lock);
	keeper->asked++;
	unlock_and_wake(keeper);
}

bool keeper_is_busy(struct keeper *keeper)
{
	bool busy;

	pthread_mutex_lock(&keeper->lock);
	busy = keeper->answered != keeper->asked;
	pthread_mutex_unlock(&keeper->lock);
	return busy;
}

u64 keeper_report(struct keeper *keeper, struct sink *sink)
{
	__auto_names name_list warnings = { 0 };
	u64 copied;

	pthread_mutex_lock(&keeper->lock);
	warnings = keeper->warnings;
	keeper->warnings = (name_list){ 0 };
	copied = keeper->copied;
	pthread_mutex_unlock(&keeper->lock);
	for (size_t i = 0; i < warnings.count; i++)
		sink_warn(sink, "%s", warnings.items[i]);
	return copied;
}

void keeper_finish(struct keeper *keeper, struct sink *sink)
{
	pthread_mutex_lock(&keeper->lock);
	keeper->asked++;
	keeper->leaving = true;
	unlock_and_wake(keeper);
	pthread_join(keeper->thread, NULL);
	keeper_report(keeper, sink);
	for (size_t i = 0; i < keeper->held.count; i++)
		release(&keeper->held.items[i]);
	array_free(&keeper->held);
	free(keeper);
}
