// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The daemon's unprivileged child, so that no privileged process parses DWARF.
 *
 * Standard input has records back to back: task events, and samples. Each sample comes out on
 * standard output in order, a raw one as frames, after the names of any runtime's frames in it.
 * Descriptor 3 is a packet socket on which the daemon passes the file of each new mapping, or the
 * memory of a process that maps a JVM, with a copy of the mapping's record, before that record.
 */
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/must.h"
#include "daemon/unwinder/lending.h"
#include "recording/sample.h"
#include "symbols/unwind/unwind.h"

#define FILES_SOCKET 3
#define BUFFER_SIZE (4 * REC_MAX_SIZE)

struct buffer {
	size_t used;
	int failure;
	_Alignas(u64) char bytes[BUFFER_SIZE];
};

static struct buffer input, output;

static int passed_descriptor(const struct msghdr *message)
{
	const struct cmsghdr *header = CMSG_FIRSTHDR(message);
	int fd = -1;

	if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS)
		memcpy(&fd, CMSG_DATA(header), sizeof(fd));
	return fd;
}

/* Takes all that is waiting. False once the socket is closed, or if there is none. */
static bool receive_files(struct unwinder *unwinder)
{
	static u64 record[REC_MAX_SIZE / sizeof(u64)];
	const struct rec_header *header = (const void *)record;

	for (;;) {
		_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
		struct msghdr message = { .msg_iov = &(struct iovec){ record, sizeof(record) },
					  .msg_iovlen = 1,
					  .msg_control = control,
					  .msg_controllen = sizeof(control) };
		ssize_t size = recvmsg(FILES_SOCKET, &message, MSG_DONTWAIT);
		__auto_close int fd = size > 0 ? passed_descriptor(&message) : -1;

		if (size <= 0)
			return size && (errno == EAGAIN || errno == EINTR);
		if (size < (ssize_t)sizeof(*header) || header->size > (size_t)size ||
		    header->type != REC_MMAP || !rec_is_valid(header))
			continue;
		if (header->flags & LENDS_MEMORY)
			unwinder_adopt_memory(unwinder, (const void *)record, take_fd(&fd));
		else
			unwinder_adopt(unwinder, (const void *)record, take_fd(&fd));
	}
}

static void flush(void)
{
	output.failure = output.failure ?: write_all(STDOUT_FILENO, output.bytes, output.used);
	output.used = 0;
}

static void answer(void *context, const struct rec_header *record)
{
	if (BUFFER_SIZE - output.used < record->size)
		flush();
	memcpy(output.bytes + output.used, record, record->size);
	output.used += record->size;
}

static void take_record(struct unwinder *unwinder, const struct rec_header *record)
{
	static union sample_buffer unwound;

	if (record->type == REC_RAW_SAMPLE) {
		unwinder_run(unwinder, (const void *)record, &unwound.sample);
		answer(NULL, &unwound.sample.h);
	} else if (record->type == REC_SAMPLE) {
		answer(NULL, record);
	} else {
		unwinder_feed(unwinder, record);
	}
}

static int take_input(struct unwinder *unwinder, struct err *err)
{
	size_t at = 0;

	while (input.used - at >= sizeof(struct rec_header)) {
		const struct rec_header *record = (const void *)(input.bytes + at);

		if (record->size <= REC_MAX_SIZE && record->size > input.used - at)
			break;
		if (!rec_is_valid(record))
			return fail(
				err, -EINVAL,
				"the input is not what opkid writes; this program is for its use only");
		take_record(unwinder, record);
		at += record->size;
	}
	input.used -= at;
	memmove(input.bytes, input.bytes + at, input.used);
	flush();
	return output.failure ? fail_code(err, output.failure, "cannot answer the daemon") : 0;
}

static int serve(struct unwinder *unwinder, struct err *err)
{
	struct pollfd sources[] = { { STDIN_FILENO, POLLIN }, { FILES_SOCKET, POLLIN } };
	int ret = 0;

	while (!ret) {
		ssize_t size = -1;

		if (poll(sources, ARRAY_SIZE(sources), -1) < 0 && errno != EINTR)
			return fail_errno(err, "cannot wait for the daemon");
		if (sources[0].revents) {
			size = read(STDIN_FILENO, input.bytes + input.used,
				    BUFFER_SIZE - input.used);
			if (!size)
				break;
			if (size < 0 && errno != EAGAIN && errno != EINTR)
				return fail_errno(err, "cannot read from the daemon");
		}
		/* After the read, so that no record gets ahead of its file. */
		if (sources[1].fd >= 0 && !receive_files(unwinder))
			sources[1].fd = -1;
		if (size > 0) {
			input.used += size;
			ret = take_input(unwinder, err);
		}
	}
	return ret;
}

int main(void)
{
	struct unwinder *unwinder = unwinder_open(-1, NULL);
	struct err err;
	int ret;

	/* A core file would put other processes' stacks on a disk. */
	prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	unwinder_read_runtimes(unwinder, answer, NULL);
	ret = serve(unwinder, &err);
	unwinder_free(unwinder);
	return ret ? err_report(&err) : 0;
}
