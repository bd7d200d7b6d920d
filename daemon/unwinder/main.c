// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The daemon's unprivileged child, so that no privileged process parses DWARF.
 *
 * Standard input has records back to back: task events, and samples. Each sample comes out on
 * standard output in order, a raw one as frames. Descriptor 3 is a packet socket on which the
 * daemon passes the file of each new mapping, with a copy of its record, before that record.
 */
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/must.h"
#include "symbols/unwind/unwind.h"

#define FILES_SOCKET 3
#define BUFFER_SIZE (4 * REC_MAX_SIZE)

struct buffer {
	size_t used;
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
		if (size >= (ssize_t)sizeof(*header) && header->size <= (size_t)size &&
		    header->type == REC_MMAP && rec_is_valid(header))
			unwinder_adopt(unwinder, (const void *)record, take_fd(&fd));
	}
}

static int flush(struct err *err)
{
	int ret = write_all(STDOUT_FILENO, output.bytes, output.used);

	output.used = 0;
	return ret ? fail_code(err, ret, "cannot answer the daemon") : 0;
}

static int take_record(struct unwinder *unwinder, const struct rec_header *record, struct err *err)
{
	struct rec_sample *sample = (void *)(output.bytes + output.used);

	if (record->type == REC_RAW_SAMPLE) {
		unwinder_run(unwinder, (const void *)record, sample);
	} else if (record->type == REC_SAMPLE) {
		memcpy(sample, record, record->size);
	} else {
		unwinder_feed(unwinder, record);
		return 0;
	}
	output.used += sample->h.size;
	return BUFFER_SIZE - output.used < REC_MAX_SIZE ? flush(err) : 0;
}

static int take_input(struct unwinder *unwinder, struct err *err)
{
	size_t at = 0;
	int ret = 0;

	while (!ret && input.used - at >= sizeof(struct rec_header)) {
		const struct rec_header *record = (const void *)(input.bytes + at);

		if (record->size <= REC_MAX_SIZE && record->size > input.used - at)
			break;
		if (!rec_is_valid(record))
			return fail(
				err, -EINVAL,
				"the input is not what opkid writes; this program is for its use only");
		ret = take_record(unwinder, record, err);
		at += record->size;
	}
	input.used -= at;
	memmove(input.bytes, input.bytes + at, input.used);
	return ret ?: flush(err);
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
	ret = serve(unwinder, &err);
	unwinder_free(unwinder);
	return ret ? err_report(&err) : 0;
}
