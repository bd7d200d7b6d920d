// SPDX-License-Identifier: GPL-2.0-or-later
#include "liki/live_stream.h"

#include <poll.h>

#include "collect/driver/driver.h"

#define LONGEST_WAIT (50 * NS_PER_MS)

static const struct ki_chunk *read_chunk(void *context, size_t cpu)
{
	return tracer_next_chunk(context, cpu, true);
}

int live_stream_open(struct live_stream *stream, enum collect_backend backend,
		     struct tracer_options options, struct err *err)
{
	int ret = backend == BACKEND_BUILTIN ? -ENOENT : driver_probe(err);

	*stream = (struct live_stream){ .backend = ret ? "builtin" : "driver" };
	if (ret && backend == BACKEND_DRIVER)
		return ret;
	options.backend = ret ? trace_bpf_open : trace_driver_open;
	ret = tracer_open(&options, &stream->tracer, err);
	if (ret)
		return ret;
	stream->merge = (struct ki_merge){ read_chunk, stream->tracer, .reached = now_ns() };
	if (ki_merge_init(&stream->merge, tracer_backend(stream->tracer)->cpu_count))
		return fail_memory(err);
	return 0;
}

void live_stream_close(struct live_stream *stream)
{
	ki_merge_free(&stream->merge);
	tracer_close(take_ptr(stream->tracer));
}

u64 live_stream_poll(struct live_stream *stream, u64 until)
{
	/* Any sync that the merge asks for from here on is later than this. */
	u64 past = now_ns() - 1;

	tracer_poll(stream->tracer);
	return min(until, past);
}

bool live_stream_wait(const struct live_stream *stream, u64 until, int wake_fd)
{
	struct pollfd fds[] = { { tracer_backend(stream->tracer)->fd, POLLIN },
				{ wake_fd, POLLIN } };
	u64 now = now_ns();
	struct timespec patience = { .tv_nsec = until > now ? min(until - now, LONGEST_WAIT) : 0 };

	return ppoll(fds, ARRAY_SIZE(fds), &patience, NULL) < 0 || fds[1].revents;
}
