// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/unwind_client.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/array.h"
#include "base/file.h"
#include "collect/snapshot.h"
#include "control/protocol.h"
#include "daemon/helper.h"
#include "daemon/unwinder/lending.h"

#define PIPE_SIZE (1 << 20)
#define LENT_FILES_BUFFER (8 << 20)
/* Past its backlog a sample is not unwound. Task events cannot be skipped, so theirs is larger. */
#define SAMPLE_BACKLOG (12 << 20)
#define TASK_BACKLOG (16 << 20)
#define PATIENCE_NS (30 * NS_PER_S)

enum {
	TO_CHILD,
	FROM_CHILD,
	FILES,
	CHANNELS
};

struct queue {
	ARRAY(u8) bytes;
	size_t taken;
};

struct unwind_client {
	pid_t pid; /* 0 once the unwinder has been given up */
	int wait_status;
	int fds[CHANNELS];
	struct queue unsent;
	struct queue owed; /* samples yet to be returned, without their stack copies */
	struct queue received;
	u64 last_progress;
	u64 missed;
	unwound_fn *deliver;
	void *context;
	union sample_buffer stored;
};

static size_t queue_size(const struct queue *queue)
{
	return queue->bytes.count - queue->taken;
}

static void *queue_front(const struct queue *queue)
{
	return queue->bytes.items + queue->taken;
}

/* Room at the end, not yet counted; or NULL. */
static void *queue_room(struct queue *queue, size_t size)
{
	size_t held = queue_size(queue);

	if (queue->taken && (!held || queue->taken >= PIPE_SIZE) && queue->taken >= held / 4) {
		/* A record that was cut by a short write moves too, so keep the alignment. */
		size_t shift = queue->taken & ~(size_t)7;

		memmove(queue->bytes.items, queue->bytes.items + shift, queue->bytes.count - shift);
		queue->bytes.count -= shift;
		queue->taken -= shift;
	}
	if (!array_reserve(&queue->bytes, queue->bytes.count + size))
		return NULL;
	return queue->bytes.items + queue->bytes.count;
}

static bool queue_add(struct queue *queue, const void *data, size_t size)
{
	void *room = queue_room(queue, size);

	if (room) {
		memcpy(room, data, size);
		queue->bytes.count += size;
	}
	return room;
}

/* Without frame pointers such a stack ends anywhere, so it counts as cut. */
static void deliver_as_cut(struct unwind_client *client, const struct rec_sample *sample)
{
	struct rec_sample *copy = sample_copy_stored(&client->stored, sample);

	copy->h.flags |= REC_SAMPLE_TRUNCATED;
	client->missed++;
	client->deliver(client->context, &copy->h);
}

static void give_up(struct unwind_client *client)
{
	if (!client->pid)
		return;
	for (int i = 0; i < CHANNELS; i++)
		close(take_fd(&client->fds[i]));
	kill(client->pid, SIGKILL);
	waitpid(client->pid, &client->wait_status, 0);
	client->pid = 0;
	while (queue_size(&client->owed)) {
		const struct rec_sample *sample = queue_front(&client->owed);

		deliver_as_cut(client, sample);
		client->owed.taken += sample->h.size;
	}
}

/* Fills in our ends and the child's. */
static int make_channels(int ours[CHANNELS], int theirs[CHANNELS])
{
	int pair[2], size = LENT_FILES_BUFFER;

	for (int i = 0; i < CHANNELS; i++) {
		if (i == FILES ? socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) :
				 pipe2(pair, O_CLOEXEC))
			return err_negative(-errno);
		ours[i] = pair[i == TO_CHILD];
		theirs[i] = pair[i != TO_CHILD];
		fcntl(ours[i], F_SETFL, O_NONBLOCK);
	}
	/* Larger buffers only help the unwinder to keep up, so a failure does not matter. */
	fcntl(ours[TO_CHILD], F_SETPIPE_SZ, PIPE_SIZE);
	if (setsockopt(ours[FILES], SOL_SOCKET, SO_SNDBUFFORCE, &size, sizeof(size)))
		setsockopt(ours[FILES], SOL_SOCKET, SO_SNDBUF, &size, sizeof(size));
	return 0;
}

int unwind_client_start(struct unwind_client **result, unwound_fn *deliver, void *context,
			struct err *err)
{
	__auto_free struct unwind_client *client = calloc(1, sizeof(*client));
	int theirs[CHANNELS] = { -1, -1, -1 }, ret;

	if (!client)
		return fail_memory(err);
	memcpy(client->fds, theirs, sizeof(theirs));
	ret = make_channels(client->fds, theirs);
	if (ret) {
		ret = fail_code(err, ret, "cannot start the unwinder");
	} else {
		int fds[] = { theirs[TO_CHILD], theirs[FROM_CHILD], -1, theirs[FILES] };

		client->pid = helper_start(UNWINDER_PROGRAM, "use --unwind=fp", fds,
					   ARRAY_SIZE(fds), err);
		ret = min(client->pid, 0);
	}
	for (int i = 0; i < CHANNELS; i++) {
		cleanup_close(&theirs[i]);
		if (ret)
			cleanup_close(&client->fds[i]);
	}
	if (ret)
		return ret;
	client->deliver = deliver;
	client->context = context;
	*result = take_ptr(client);
	return 0;
}

void unwind_client_close(struct unwind_client *client)
{
	if (!client)
		return;
	give_up(client);
	array_free(&client->unsent.bytes);
	array_free(&client->owed.bytes);
	array_free(&client->received.bytes);
	free(client);
}

void unwind_client_lend_file(struct unwind_client *client, const struct rec_mmap *mapping, int fd)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(int))];
	} rights = { .room = { 0 } };
	struct iovec data = { (void *)mapping, mapping->h.size };
	struct msghdr packet = { .msg_iov = &data,
				 .msg_iovlen = 1,
				 .msg_control = &rights,
				 .msg_controllen = sizeof(rights) };

	rights.header.cmsg_level = SOL_SOCKET;
	rights.header.cmsg_type = SCM_RIGHTS;
	rights.header.cmsg_len = CMSG_LEN(sizeof(fd));
	memcpy(CMSG_DATA(&rights.header), &fd, sizeof(fd));
	/* If the socket is full, the unwinder opens the file by its path. */
	if (client->pid)
		sendmsg(client->fds[FILES], &packet, MSG_NOSIGNAL);
}

void unwind_client_lend_memory(struct unwind_client *client, const struct rec_mmap *mapping, int fd)
{
	union mmap_buffer marked;

	memcpy(&marked, mapping, mapping->h.size);
	marked.mmap.h.flags = LENDS_MEMORY;
	unwind_client_lend_file(client, &marked.mmap, fd);
}

static void send_queued(struct unwind_client *client)
{
	size_t size = queue_size(&client->unsent);
	ssize_t sent = client->pid && size ?
			       write(client->fds[TO_CHILD], queue_front(&client->unsent), size) :
			       0;

	if (sent > 0) {
		client->unsent.taken += sent;
		client->last_progress = now_ns();
	} else if (sent && errno != EAGAIN) {
		give_up(client);
	}
}

void unwind_client_put(struct unwind_client *client, const struct rec_header *record)
{
	const struct rec_sample *sample = (const struct rec_sample *)record;
	size_t backlog = queue_size(&client->unsent) + queue_size(&client->owed);

	if (!backlog)
		client->last_progress = now_ns();
	if (record->type != REC_RAW_SAMPLE) {
		if (client->pid &&
		    (backlog > TASK_BACKLOG || !queue_add(&client->unsent, record, record->size)))
			give_up(client);
	} else if (client->pid && backlog < SAMPLE_BACKLOG &&
		   queue_room(&client->owed, record->size) &&
		   queue_add(&client->unsent, record, record->size)) {
		sample = sample_copy_stored(&client->stored, sample);
		queue_add(&client->owed, sample, sample->h.size);
	} else {
		deliver_as_cut(client, sample);
	}
}

/* The unwinder has read what traced programs wrote, so its answers are checked like any input. */
static bool answers(const struct rec_sample *answer, const struct rec_sample *asked)
{
	return answer->h.type == REC_SAMPLE && rec_is_valid(&answer->h) &&
	       answer->h.time == asked->h.time && answer->h.pid == asked->h.pid &&
	       answer->h.tid == asked->h.tid && answer->event == asked->event;
}

static bool deliver_received(struct unwind_client *client)
{
	while (queue_size(&client->received) >= sizeof(struct rec_header)) {
		const struct rec_header *answer = queue_front(&client->received);
		const struct rec_sample *asked = queue_front(&client->owed);
		bool is_aside = answer->type == REC_FRAME || answer->type == REC_WARNING;

		if (answer->size > REC_MAX_SIZE || !queue_size(&client->owed))
			return false;
		if (answer->size > queue_size(&client->received))
			break;
		if (is_aside ? !rec_is_valid(answer) : !answers((const void *)answer, asked))
			return false;
		client->received.taken += answer->size;
		client->owed.taken += is_aside ? 0 : asked->h.size;
		client->deliver(client->context, answer);
	}
	return true;
}

void unwind_client_pump(struct unwind_client *client)
{
	send_queued(client);
	while (client->pid) {
		void *room = queue_room(&client->received, REC_MAX_SIZE);
		ssize_t size = room ? read(client->fds[FROM_CHILD], room, REC_MAX_SIZE) : 0;

		if (size < 0 && errno == EAGAIN)
			break;
		client->received.bytes.count += max(size, (ssize_t)0);
		client->last_progress = now_ns();
		if (size <= 0 || !deliver_received(client))
			give_up(client);
	}
	if (queue_size(&client->owed) && now_ns() - client->last_progress > PATIENCE_NS)
		give_up(client);
}

void unwind_client_poll_fds(const struct unwind_client *client,
			    struct pollfd fds[UNWIND_CLIENT_POLL_FDS])
{
	fds[0] = (struct pollfd){ client->fds[FROM_CHILD], POLLIN };
	fds[1] = (struct pollfd){ queue_size(&client->unsent) ? client->fds[TO_CHILD] : -1,
				  POLLOUT };
}

bool unwind_client_owes(const struct unwind_client *client, u64 time)
{
	const struct queue *owed = &client->owed;

	for (size_t at = owed->taken; at < owed->bytes.count;) {
		const struct rec_sample *sample = (const void *)(owed->bytes.items + at);

		if (sample->h.time <= time)
			return true;
		at += sample->h.size;
	}
	return false;
}

void unwind_client_report(const struct unwind_client *client, struct sink *sink)
{
	int status = client->wait_status;
	struct err cause;

	if (!client->missed)
		return;
	if (client->pid)
		err_format(&cause, 0, "fell behind; sample less often");
	else if (WIFEXITED(status))
		err_format(&cause, 0, "ended with status %d; check its installation and ulimit -v",
			   WEXITSTATUS(status));
	else
		err_format(&cause, 0, "%s (signal %d); record again",
			   WTERMSIG(status) == SIGKILL ? "was killed or stopped answering" :
							 "crashed",
			   WTERMSIG(status));
	sink_warn(
		sink,
		"%llu samples were not unwound, and their stacks are marked as cut, as the unwinder %s, or use --unwind=fp",
		client->missed, cause.message);
}
