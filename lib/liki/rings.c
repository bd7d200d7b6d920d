/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Ring buffers as descriptors. Each is a packet socket, so that one read() gives one chunk, and a
 * thread of the library keeps them filled.
 */
#include <linux/sockios.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "liki/session.h"

#define SOCKET_BUFFER (4 * CHUNK_SIZE)
#define PUMP_INTERVAL_MS 20

struct outlet {
	bool open;
	int ours;
	int theirs;
	const struct ki_chunk *unsent;
	bool sync_due;
	u64 ended_at; /* session.changes when the last chunk of a stopped trace was taken */
	bool end_queued; /* an empty packet, which reads as the end of the file */
};

static struct outlet outlets[MAXCPUS];
static bool pump_running;

static u32 cpu_count(void)
{
	return min(tracer_backend(session.stream.tracer)->cpu_count, (u32)MAXCPUS);
}

static bool has_ended(const struct outlet *outlet)
{
	return session_stopped() && outlet->ended_at == session.changes;
}

/* Every read of a stopped trace gives 0, so there is always one empty packet waiting. */
static void keep_end_queued(struct outlet *outlet)
{
	int queued = 0;

	ioctl(outlet->ours, SIOCOUTQ, &queued);
	if (!outlet->end_queued || !queued)
		outlet->end_queued = !send(outlet->ours, "", 0, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void withdraw_end(struct outlet *outlet)
{
	char byte;

	if (outlet->end_queued && !recv(outlet->theirs, &byte, 1, MSG_PEEK | MSG_DONTWAIT))
		recv(outlet->theirs, &byte, 1, MSG_DONTWAIT);
	outlet->end_queued = false;
}

static bool send_unsent(struct outlet *outlet)
{
	if (send(outlet->ours, outlet->unsent, BYTES_IN_CHUNK(outlet->unsent),
		 MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		return false;
	outlet->unsent = NULL;
	return true;
}

/* Returns whether there may be more to do at once. */
static bool serve(struct outlet *outlet, u32 cpu)
{
	if (outlet->unsent)
		return send_unsent(outlet);
	if (has_ended(outlet)) {
		keep_end_queued(outlet);
		return false;
	}
	outlet->unsent = tracer_next_chunk(session.stream.tracer, cpu,
					   outlet->sync_due || session_stopped());
	if (outlet->unsent && outlet->unsent->sync_time) {
		outlet->sync_due = false;
		outlet->ended_at = session.changes;
	}
	return outlet->unsent && send_unsent(outlet);
}

void rings_resume(void)
{
	for (u32 cpu = 0; cpu < cpu_count(); cpu++)
		if (outlets[cpu].open)
			withdraw_end(&outlets[cpu]);
}

static void pump_once(struct pollfd *fds)
{
	nfds_t count = 0;
	bool busy = false;

	session_clear_wake();
	tracer_poll(session.stream.tracer);
	fds[count++] = (struct pollfd){ session.wake_fd, POLLIN };
	fds[count++] = (struct pollfd){ tracer_backend(session.stream.tracer)->fd, POLLIN };
	for (u32 cpu = 0; cpu < cpu_count(); cpu++) {
		struct outlet *outlet = &outlets[cpu];

		if (!outlet->open)
			continue;
		errno = 0;
		busy |= serve(outlet, cpu);
		if (outlet->unsent && errno == EAGAIN)
			fds[count++] = (struct pollfd){ outlet->ours, POLLOUT };
	}
	pthread_mutex_unlock(&session.lock);
	poll(fds, count, busy ? 0 : PUMP_INTERVAL_MS);
	pthread_mutex_lock(&session.lock);
}

static void *pump(void *unused)
{
	SESSION_GUARD();
	struct pollfd fds[MAXCPUS + 2];
	struct err ignored;

	tracer_config(session.stream.tracer)->collector = gettid();
	tracer_apply(session.stream.tracer, &ignored);
	while (session.open_rings)
		pump_once(fds);
	tracer_config(session.stream.tracer)->collector = 0;
	tracer_apply(session.stream.tracer, &ignored);
	pump_running = false;
	return NULL;
}

/* It lasts while any ring is open, and takes none of the program's signals. */
static int start_pump(void)
{
	sigset_t all, before;
	pthread_t thread;

	if (pump_running)
		return 0;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	int ret = pthread_create(&thread, NULL, pump, NULL);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!ret)
		pthread_detach(thread);
	pump_running = !ret;
	return -ret;
}

static int open_outlet(struct outlet *outlet)
{
	int pair[2], size = SOCKET_BUFFER, ret = start_pump();

	if (ret)
		return like_write(ret, 0);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return -1;
	if (setsockopt(pair[0], SOL_SOCKET, SO_SNDBUFFORCE, &size, sizeof(size)))
		setsockopt(pair[0], SOL_SOCKET, SO_SNDBUF, &size, sizeof(size));
	*outlet = (struct outlet){
		.open = true, .ours = pair[0], .theirs = pair[1], .sync_due = outlet->sync_due
	};
	session.open_rings++;
	return outlet->theirs;
}

int liki_open_ringbuf(int *cpu)
{
	SESSION_GUARD();

	if (!session.stream.tracer || !cpu)
		return -EINVAL;
	for (u32 i = 0; i < cpu_count() && !session.streaming; i++) {
		if (!outlets[i].open && tracer_backend(session.stream.tracer)->rings[i]) {
			*cpu = i;
			return open_outlet(&outlets[i]);
		}
	}
	return -ENOENT;
}

int liki_close_ringbuf(int fd)
{
	SESSION_GUARD();

	for (u32 cpu = 0; cpu < MAXCPUS; cpu++) {
		struct outlet *outlet = &outlets[cpu];

		if (outlet->open && outlet->theirs == fd) {
			close(outlet->ours);
			outlet->open = false;
			session.open_rings--;
		}
	}
	return close(fd);
}

int liki_sync(int cpu)
{
	SESSION_GUARD();
	int own = sched_getcpu();

	if (!session.stream.tracer || cpu < OTHER_CPUS || cpu >= MAXCPUS)
		return -EINVAL;
	if (cpu >= (int)cpu_count())
		return like_write(-EINVAL, 0);
	for (int i = 0; i < (int)cpu_count(); i++)
		outlets[i].sync_due |=
			i == cpu || cpu == ALL_CPUS || (cpu == OTHER_CPUS && i != own);
	session_wake();
	return sizeof(cpu);
}
