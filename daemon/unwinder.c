// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/unwinder.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/array.h"
#include "base/file.h"
#include "control/protocol.h"
#include "daemon/privilege.h"

#define PIPE_SIZE (1 << 20)
#define LENT_FILES_BUFFER (8 << 20)
/* Past the first, samples go without unwinding. Task events may not be skipped, and get more. */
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

struct unwinder {
	pid_t pid; /* 0 once it is given up */
	int fds[CHANNELS];
	struct queue unsent;
	struct queue owed; /* the samples that it has yet to return, without their stack copies */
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
static void deliver_unaided(struct unwinder *u, const struct rec_sample *sample)
{
	struct rec_sample *copy = sample_copy_stored(&u->stored, sample);

	copy->h.flags |= REC_SAMPLE_TRUNCATED;
	u->missed++;
	u->deliver(u->context, copy);
}

static void give_up(struct unwinder *u)
{
	if (!u->pid)
		return;
	for (int i = 0; i < CHANNELS; i++)
		close(take_fd(&u->fds[i]));
	kill(u->pid, SIGKILL);
	waitpid(u->pid, NULL, 0);
	u->pid = 0;
	while (queue_size(&u->owed)) {
		const struct rec_sample *sample = queue_front(&u->owed);

		deliver_unaided(u, sample);
		u->owed.taken += sample->h.size;
	}
}

static __attribute__((noreturn)) void run_child(int program, const int ends[CHANNELS])
{
	static const int places[] = { STDIN_FILENO, STDOUT_FILENO, 3 };
	static char name[] = "opki-unwind";
	char *argv[] = { name, NULL };
	int moved[CHANNELS];
	sigset_t none;

	program = fcntl(program, F_DUPFD_CLOEXEC, 10);
	for (int i = 0; i < CHANNELS; i++)
		moved[i] = fcntl(ends[i], F_DUPFD_CLOEXEC, 10);
	for (int i = 0; i < CHANNELS; i++)
		dup2(moved[i], places[i]);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (privilege_drop_all() && !prctl(PR_SET_PDEATHSIG, SIGKILL))
		fexecve(program, argv, environ);
	_exit(127);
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
	/* These only help it keep up. */
	fcntl(ours[TO_CHILD], F_SETPIPE_SZ, PIPE_SIZE);
	if (setsockopt(ours[FILES], SOL_SOCKET, SO_SNDBUFFORCE, &size, sizeof(size)))
		setsockopt(ours[FILES], SOL_SOCKET, SO_SNDBUF, &size, sizeof(size));
	return 0;
}

int unwinder_start(struct unwinder **unwinder, unwound_fn *deliver, void *context, struct err *err)
{
	__auto_free char *path = installed_path(UNWINDER_PROGRAM);
	__auto_free struct unwinder *u = calloc(1, sizeof(*u));
	/* Opened here, as it may lie in a folder that only root can enter. */
	__auto_close int program = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	int theirs[CHANNELS] = { -1, -1, -1 }, ret;

	if (!u || !path)
		return fail_memory(err);
	if (program < 0)
		return fail(err, -errno, "cannot run %s; install it, or use --unwind=fp", path);
	memcpy(u->fds, theirs, sizeof(theirs));
	ret = make_channels(u->fds, theirs);
	u->pid = ret ? -1 : fork();
	if (!u->pid)
		run_child(program, theirs);
	if (u->pid < 0)
		ret = fail_errno(err, "cannot start %s", path);
	for (int i = 0; i < CHANNELS; i++) {
		cleanup_close(&theirs[i]);
		if (ret)
			cleanup_close(&u->fds[i]);
	}
	if (ret)
		return ret;
	u->deliver = deliver;
	u->context = context;
	*unwinder = take_ptr(u);
	return 0;
}

void unwinder_close(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	give_up(unwinder);
	array_free(&unwinder->unsent.bytes);
	array_free(&unwinder->owed.bytes);
	array_free(&unwinder->received.bytes);
	free(unwinder);
}

void unwinder_lend_file(struct unwinder *unwinder, const struct rec_mmap *mapping, int fd)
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
	/* If there is no room, it tries the path. */
	if (unwinder->pid)
		sendmsg(unwinder->fds[FILES], &packet, MSG_NOSIGNAL);
}

static void send_queued(struct unwinder *u)
{
	size_t size = queue_size(&u->unsent);
	ssize_t sent = u->pid && size ? write(u->fds[TO_CHILD], queue_front(&u->unsent), size) : 0;

	if (sent > 0) {
		u->unsent.taken += sent;
		u->last_progress = now_ns();
	} else if (sent && errno != EAGAIN) {
		give_up(u);
	}
}

void unwinder_put(struct unwinder *u, const struct rec_header *record)
{
	const struct rec_sample *sample = (const struct rec_sample *)record;
	size_t backlog = queue_size(&u->unsent) + queue_size(&u->owed);

	if (!backlog)
		u->last_progress = now_ns();
	if (record->type != REC_RAW_SAMPLE) {
		if (u->pid &&
		    (backlog > TASK_BACKLOG || !queue_add(&u->unsent, record, record->size)))
			give_up(u);
	} else if (u->pid && backlog < SAMPLE_BACKLOG && queue_room(&u->owed, record->size) &&
		   queue_add(&u->unsent, record, record->size)) {
		sample = sample_copy_stored(&u->stored, sample);
		queue_add(&u->owed, sample, sample->h.size);
	} else {
		deliver_unaided(u, sample);
	}
}

/* It has read what traced programs wrote, so its answers are checked like any input. */
static bool answers(const struct rec_sample *answer, const struct rec_sample *asked)
{
	return answer->h.type == REC_SAMPLE && rec_is_valid(&answer->h) &&
	       answer->h.time == asked->h.time && answer->h.pid == asked->h.pid &&
	       answer->h.tid == asked->h.tid && answer->event == asked->event;
}

static bool deliver_received(struct unwinder *u)
{
	while (queue_size(&u->received) >= sizeof(struct rec_sample)) {
		struct rec_sample *answer = queue_front(&u->received);
		const struct rec_sample *asked = queue_front(&u->owed);

		if (answer->h.size > REC_MAX_SIZE || !queue_size(&u->owed))
			return false;
		if (answer->h.size > queue_size(&u->received))
			break;
		if (!answers(answer, asked))
			return false;
		u->received.taken += answer->h.size;
		u->owed.taken += asked->h.size;
		u->deliver(u->context, answer);
	}
	return true;
}

void unwinder_pump(struct unwinder *u)
{
	send_queued(u);
	while (u->pid) {
		void *room = queue_room(&u->received, REC_MAX_SIZE);
		ssize_t size = room ? read(u->fds[FROM_CHILD], room, REC_MAX_SIZE) : 0;

		if (size < 0 && errno == EAGAIN)
			break;
		u->received.bytes.count += max(size, (ssize_t)0);
		u->last_progress = now_ns();
		if (size <= 0 || !deliver_received(u))
			give_up(u);
	}
	if (queue_size(&u->owed) && now_ns() - u->last_progress > PATIENCE_NS)
		give_up(u);
}

void unwinder_poll_fds(const struct unwinder *unwinder, struct pollfd fds[UNWINDER_POLL_FDS])
{
	fds[0] = (struct pollfd){ unwinder->fds[FROM_CHILD], POLLIN };
	fds[1] = (struct pollfd){ queue_size(&unwinder->unsent) ? unwinder->fds[TO_CHILD] : -1,
				  POLLOUT };
}

bool unwinder_owes(const struct unwinder *unwinder, u64 time)
{
	const struct queue *owed = &unwinder->owed;

	for (size_t at = owed->taken; at < owed->bytes.count;) {
		const struct rec_sample *sample = (const void *)(owed->bytes.items + at);

		if (sample->h.time <= time)
			return true;
		at += sample->h.size;
	}
	return false;
}

u64 unwinder_missed(const struct unwinder *unwinder)
{
	return unwinder->missed;
}
