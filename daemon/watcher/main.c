// SPDX-License-Identifier: GPL-2.0-or-later
/* The daemon's unprivileged child that finds the events which fire triggers. See protocol.h. */
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "analysis/trace/watch.h"
#include "base/file.h"
#include "base/must.h"
#include "daemon/watcher/protocol.h"
#include "recording/ki/check.h"
#include "recording/ki/queues.h"

#define DAEMON_NAME "opkid"

struct watcher {
	struct watch_ring *ring;
	struct watch *watch;
	struct trigger_event longest; /* since the last that was sent */
	struct ki_queues queues;
	struct ki_batch batch;
};

static int refuse(struct err *err)
{
	return fail(err, -EINVAL,
		    "the input is not what opkid writes; this program is for its use only");
}

static bool is_sibling(s32 pid)
{
	char path[32], line[256];
	const char *name_end;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	name_end = file_read_line(path, line, sizeof(line)) ? NULL : strrchr(line, ')');
	return name_end && strlen(name_end) > strlen(") S ") &&
	       strtol(name_end + strlen(") S "), NULL, 10) == getppid();
}

/* The recorder's own stalls do not count, or saving one incident could fire the next. */
static void take_event(void *context, const struct trigger_event *event)
{
	struct watcher *watcher = context;

	if (event->kind != TRIGGER_STALL ||
	    (strcmp(event->comm, DAEMON_NAME) && !is_sibling(event->pid)))
		trigger_event_merge(&watcher->longest, event);
}

static bool follows(void *context, s32 tid)
{
	const struct watcher *watcher = context;

	return (u32)tid < WATCH_TID_LIMIT && watcher->ring->followed[tid / 8] >> tid % 8 & 1;
}

static void send_longest(struct watcher *watcher)
{
	if (watcher->longest.count)
		send(WATCH_SOCKET_FD, &watcher->longest, sizeof(watcher->longest), MSG_NOSIGNAL);
	watcher->longest.count = 0;
}

static int take_records(struct watcher *watcher, u32 head, struct err *err)
{
	u32 tail = watcher->ring->tail;

	while (tail != head) {
		const struct ki_header *record = watch_ring_at(watcher->ring, tail);

		if (!ki_length_fits(record, head - tail) || ki_wild_cpu(record->cpu))
			return refuse(err);
		if (ki_queues_add(&watcher->queues, record))
			return fail_memory(err);
		tail += record->length;
	}
	/* This pairs with the load in watch_client.c: the records are read before they are reused.
	 */
	__atomic_store_n(&watcher->ring->tail, tail, __ATOMIC_RELEASE);
	return 0;
}

static int analyse(struct watcher *watcher, u64 until, struct err *err)
{
	if (ki_queues_settle(&watcher->queues))
		return fail_memory(err);
	while (ki_queues_read(&watcher->queues, until, &watcher->batch))
		watch_feed(watcher->watch, &watcher->batch);
	watch_advance(watcher->watch, until);
	send_longest(watcher);
	return 0;
}

static int serve(struct watcher *watcher, struct err *err)
{
	struct watch_notice notice;
	ssize_t size;
	int ret = 0;

	while (!ret && (size = recv(WATCH_SOCKET_FD, &notice, sizeof(notice), 0))) {
		if (size != sizeof(notice))
			return refuse(err);
		ret = take_records(watcher, notice.head, err);
		if (!ret && notice.settled)
			ret = analyse(watcher, notice.settled, err);
	}
	watch_finish(watcher->watch);
	send_longest(watcher);
	return ret;
}

static int run(struct watcher *watcher, struct err *err)
{
	struct watch_setup setup = { .each = take_event, .context = watcher };
	struct watch_ring *ring = MAP_FAILED;
	int ret;

	if (lseek(WATCH_RING_FD, 0, SEEK_END) == sizeof(*ring))
		ring = mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE, MAP_SHARED, WATCH_RING_FD,
			    0);
	if (ring == MAP_FAILED)
		return errno == ENOMEM ? fail_memory(err) : refuse(err);
	memcpy(setup.limit_ns, ring->limit_ns, sizeof(setup.limit_ns));
	setup.types = ring->types;
	setup.features = ring->features;
	setup.follows = ring->features ? follows : NULL;
	watcher->ring = ring;
	watcher->watch = watch_new(&setup);
	ret = serve(watcher, err);
	watch_free(watcher->watch);
	ki_queues_free(&watcher->queues);
	return ret;
}

int main(void)
{
	static struct watcher watcher;
	struct err err;

	/* The trace is not for other processes of the same unprivileged user. */
	prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
	prctl(PR_SET_NAME, "opki-watch", 0, 0, 0);
	return run(&watcher, &err) ? err_report(&err) : 0;
}
