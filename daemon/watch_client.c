// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/watch_client.h"

#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/map.h"
#include "daemon/helper.h"
#include "daemon/watcher/protocol.h"

/* The watcher is woken for this much, as well as at each flush. */
#define NOTICE_BYTES (WATCH_RING_SIZE / 16)
/* Room is left to close each CPU's gap, so that a watcher which is behind still moves on. */
#define GAP_ROOM ((u32)(KI_MAX_CPUS * sizeof(struct ki_header)))
#define PATIENCE_MS 5000
/* A thread stays followed for this long after its exit, until its records have been analysed. */
#define EXIT_GRACE_NS (5 * NS_PER_S)
/* A switch dates a write whose reader ran before the write was recorded. */
#define REQUEST_TYPES (KI_BIT(KI_STARTUP) | KI_BIT(KI_SCHED_SWITCH) | KI_BIT(KI_SOCKET_TRANSFER))

struct watched_cpu {
	u64 next_seqno; /* in the tracer's numbering */
	u64 skipped; /* records that the watcher has no use for, which its numbering leaves out */
	bool gap_open; /* no record follows the latest loss yet */
	u64 sync_time;
};

struct watch_client {
	pid_t pid; /* 0 once it has ended */
	int wait_status;
	int socket;
	bool finishing;
	/* The watcher can write to the ring, so only its tail, checked, steers anything here. */
	struct watch_ring *ring;
	struct trigger_config config;
	const struct collect_filter *filter;
	struct map exits; /* the time, by thread id */
	u64 types;
	u32 head, noticed;
	u64 missed;
	u32 cpu_count;
	struct watched_cpu cpus[KI_MAX_CPUS];
};

/* Returns its descriptor. It is sealed, so that the watcher cannot take it from under us. */
static int make_ring(struct watch_client *client, struct err *err)
{
	__auto_close int fd = memfd_create("opki-watch", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	void *ring = MAP_FAILED;

	if (fd >= 0 && !ftruncate(fd, sizeof(*client->ring)) &&
	    !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		ring = mmap(NULL, sizeof(*client->ring), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_POPULATE, fd, 0);
	if (ring == MAP_FAILED)
		return fail_errno(err, "cannot make the buffer for --trigger");
	client->ring = ring;
	return take_fd(&fd);
}

static void mark_followed(struct watch_client *client, u32 tid, bool followed)
{
	u8 *byte = &client->ring->followed[tid % WATCH_TID_LIMIT / 8];

	*byte = (*byte & ~(1U << tid % 8)) | followed << tid % 8;
}

static int start(struct watch_client *client, struct err *err)
{
	const struct collect_filter *filter = client->filter;
	__auto_close int ring = make_ring(client, err), theirs = -1;
	int pair[2], fds[2], ret;

	if (ring < 0)
		return ring;
	memcpy(client->ring->limit_ns, client->config.limit_ns, sizeof(client->ring->limit_ns));
	client->ring->types = client->types;
	client->ring->features = filter_has_tasks(filter) || filter->cgroup ? KI_FILTER_FAMILY : 0;
	for (size_t i = 0; i < filter->tids.count; i++)
		mark_followed(client, filter->tids.items[i], true);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return fail_errno(err, "cannot make the socket for --trigger");
	client->socket = pair[0];
	fds[WATCH_SOCKET_FD] = theirs = pair[1];
	fds[WATCH_RING_FD] = ring;
	ret = helper_start(WATCHER_PROGRAM, "leave out --trigger", fds, ARRAY_SIZE(fds), err);
	client->pid = max(ret, 0);
	return min(ret, 0);
}

int watch_client_start(struct watch_client **result, const struct trigger_config *config, u64 types,
		       const struct collect_filter *filter, struct err *err)
{
	struct watch_client *client = calloc(1, sizeof(*client));
	int ret;

	if (!client)
		return fail_memory(err);
	client->socket = -1;
	client->config = *config;
	client->filter = filter;
	client->types = config->limit_ns[TRIGGER_STALL] ? types : types & REQUEST_TYPES;
	ret = start(client, err);
	if (ret)
		watch_client_close(client);
	else
		*result = client;
	return ret;
}

static void give_up(struct watch_client *client)
{
	if (!client->pid)
		return;
	kill(client->pid, SIGKILL);
	waitpid(client->pid, &client->wait_status, 0);
	client->pid = 0;
}

void watch_client_close(struct watch_client *client)
{
	if (!client)
		return;
	cleanup_close(&client->socket);
	give_up(client);
	if (client->ring)
		munmap(client->ring, sizeof(*client->ring));
	map_free(&client->exits);
	free(client);
}

/* If the socket is full, a later notice says all that this one would have. */
static void send_notice(struct watch_client *client, u64 settled)
{
	struct watch_notice notice = { settled, client->head };

	send(client->socket, &notice, sizeof(notice), MSG_DONTWAIT | MSG_NOSIGNAL);
	client->noticed = client->head;
}

static u32 ring_room(const struct watch_client *client)
{
	u32 used = client->head - __atomic_load_n(&client->ring->tail, __ATOMIC_ACQUIRE);

	return WATCH_RING_SIZE - min(used, WATCH_RING_SIZE);
}

static void add_record(struct watch_client *client, struct watched_cpu *cpu,
		       const struct ki_header *record)
{
	struct ki_header *copy = watch_ring_at(client->ring, client->head);

	memcpy(copy, record, record->length);
	copy->seqno = record->seqno - cpu->skipped;
	client->head += record->length;
	cpu->gap_open = false;
}

void watch_client_put(struct watch_client *client, u32 number, const struct ki_chunk *chunk)
{
	struct watched_cpu *cpu = &client->cpus[number];
	u32 limit = client->head + max(ring_room(client), GAP_ROOM) - GAP_ROOM;

	if (!client->pid)
		return;
	client->cpu_count = max(client->cpu_count, number + 1);
	for (const struct ki_header *record = NULL; (record = ki_chunk_next(chunk, record));) {
		cpu->gap_open |= record->seqno != cpu->next_seqno;
		cpu->next_seqno = record->seqno + 1;
		/* Any record will do to show where a gap ends. */
		if (!cpu->gap_open &&
		    (record->type == KI_GAP_END || !(client->types & KI_BIT(record->type)))) {
			cpu->skipped++;
		} else if (record->length <= min(limit - client->head, (u32)KI_MAX_RECORD)) {
			add_record(client, cpu, record);
		} else {
			cpu->gap_open = true;
			client->missed++;
		}
	}
	cpu->sync_time = max(cpu->sync_time, chunk->sync_time);
	if (client->head - client->noticed >= NOTICE_BYTES)
		send_notice(client, 0);
}

/* Under a filter by thread or cgroup, task events also tell of tasks that are not followed. */
void watch_client_see_task(struct watch_client *client, const struct rec_header *event)
{
	const struct collect_filter *filter = client->filter;

	if (!filter->pids.count || filter->tids.count || filter->cgroup || event->tid <= 0)
		return;
	if (event->type == REC_EXIT) {
		map_set(&client->exits, event->tid, now_ns());
	} else if (event->type == REC_COMM || event->type == REC_FORK) {
		map_remove(&client->exits, event->tid);
		mark_followed(client, event->tid, true);
	}
}

static void forget_ended_tasks(struct watch_client *client)
{
	struct map recent = { 0 };
	u64 now = now_ns();

	map_for_each(&client->exits, slot)
		if (now - slot->value > EXIT_GRACE_NS || map_set(&recent, slot->key, slot->value))
			mark_followed(client, slot->key, false);
	map_free(&client->exits);
	client->exits = recent;
}

/* The watcher must learn of a gap before it analyses that time. False if there is no room. */
static bool close_gap(struct watch_client *client, u32 number)
{
	struct watched_cpu *cpu = &client->cpus[number];
	struct ki_header end = { .time = cpu->sync_time,
				 .type = KI_GAP_END,
				 .length = sizeof(end),
				 .cpu = number,
				 .seqno = cpu->next_seqno };

	if (ring_room(client) < sizeof(end))
		return false;
	add_record(client, cpu, &end);
	/* This record is not the tracer's, so later ones move up by one. */
	cpu->skipped--;
	return true;
}

void watch_client_flush(struct watch_client *client)
{
	u64 settled = KI_FOREVER;

	forget_ended_tasks(client);
	if (!client->pid || !client->cpu_count)
		return;
	for (u32 cpu = 0; cpu < client->cpu_count; cpu++) {
		if (client->cpus[cpu].gap_open && !close_gap(client, cpu))
			settled = 0;
		settled = min(settled, max(client->cpus[cpu].sync_time, 1ULL) - 1);
	}
	send_notice(client, settled);
}

void watch_client_finish(struct watch_client *client)
{
	shutdown(client->socket, SHUT_WR);
	client->finishing = true;
}

/* The watcher has read what traced programs wrote, so its answers are checked like any input. */
static bool check_event(const struct watch_client *client, struct trigger_event *event)
{
	u64 now = now_ns();

	if (event->kind >= TRIGGER_KINDS || !event->count || event->start > now ||
	    event->ns > now - event->start)
		return false;
	event->limit_ns = client->config.limit_ns[event->kind];
	event->comm[sizeof(event->comm) - 1] = event->endpoint[sizeof(event->endpoint) - 1] = '\0';
	return true;
}

bool watch_client_take(struct watch_client *client, struct trigger_event *event)
{
	ssize_t size;

	if (!client->pid)
		return false;
	if (client->finishing)
		poll(&(struct pollfd){ client->socket, POLLIN }, 1, PATIENCE_MS);
	size = recv(client->socket, event, sizeof(*event), MSG_DONTWAIT);
	if (size == sizeof(*event) && check_event(client, event))
		return true;
	if (size >= 0 || errno != EAGAIN || client->finishing)
		give_up(client);
	return false;
}

void watch_client_report(const struct watch_client *client, struct sink *sink)
{
	if (client->missed)
		sink_warn(
			sink,
			"--trigger fell behind the trace and may have missed events, though no record was lost for it; use --trace=light, or trace fewer tasks");
	if (!client->pid && (client->wait_status || !client->finishing))
		sink_warn(
			sink,
			"--trigger no longer fires, as opki-watch %s %d; stop and start the recording",
			WIFEXITED(client->wait_status) ? "ended with status" : "got signal",
			WIFEXITED(client->wait_status) ? WEXITSTATUS(client->wait_status) :
							 WTERMSIG(client->wait_status));
}
