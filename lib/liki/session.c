/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "liki/session.h"

#include <sys/eventfd.h>

#include "base/options.h"

struct session session = { .lock = PTHREAD_MUTEX_INITIALIZER };

void session_wake(void)
{
	eventfd_write(session.wake_fd, 1);
}

void session_clear_wake(void)
{
	eventfd_t count;

	eventfd_read(session.wake_fd, &count);
}

static int choose_backend(struct err *err)
{
	static const char *const names[] = { [BACKEND_AUTO] = "auto",
					     [BACKEND_DRIVER] = "driver",
					     [BACKEND_BUILTIN] = "builtin",
					     NULL };
	const char *name = secure_getenv("LIKI_BACKEND");

	return name && *name ? parse_choice("LIKI_BACKEND", name, names, err) : BACKEND_AUTO;
}

static int open_session(struct err *err)
{
	__auto_close int wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (wake_fd < 0)
		return fail_errno(err, "cannot create an eventfd");

	int backend = choose_backend(err);
	int ret = backend < 0 ? backend :
				live_stream_open(&session.stream, backend,
						 (struct tracer_options){ 0 }, err);

	if (ret) {
		live_stream_close(&session.stream);
		return ret;
	}
	/* A program may well want to trace itself. */
	tracer_config(session.stream.tracer)->collector = 0;
	session.reads_block = true;
	session.wake_fd = take_fd(&wake_fd);
	return 0;
}

int liki_init(char *unused)
{
	SESSION_GUARD();
	struct err err;

	if (session.stream.tracer)
		return -EINVAL;

	int ret = open_session(&err);

	if (ret && secure_getenv("LIKI_VERBOSE"))
		fprintf(stderr, "libliki: %s\n", err.message);
	return ret;
}

int session_set_mask(unsigned long mask)
{
	struct tracer *tracer = session.stream.tracer;
	u64 types = mask & KI_LIKI_TYPES;
	struct err ignored;

	tracer_config(tracer)->types = types;
	if (types)
		filters_lift_if_empty();

	int ret = tracer_apply(tracer, &ignored);

	session.reads_block = mask & TT_BITMASK_READS_BLOCK;
	session.changes++;
	if (!session_stopped())
		rings_resume();
	session_wake();
	return ret ?: types && !tracer_attached(tracer) ? -EIO : 0;
}

int liki_set_tracemask(unsigned long mask)
{
	SESSION_GUARD();

	return like_write(session.stream.tracer ? session_set_mask(mask) : -EBADF, sizeof(mask));
}

unsigned long liki_get_tracemask(void)
{
	SESSION_GUARD();

	if (!session.stream.tracer)
		return 0;
	return tracer_attached(session.stream.tracer) |
	       (session.reads_block ? TT_BITMASK_READS_BLOCK : 0);
}

int liki_set_backtrace_throttling(unsigned long interval_ns)
{
	SESSION_GUARD();
	struct err ignored;

	if (!session.stream.tracer)
		return -EINVAL;
	tracer_config(session.stream.tracer)->stack_interval = interval_ns;
	return like_write(tracer_apply(session.stream.tracer, &ignored), sizeof(interval_ns));
}

static int ignore_syscall(bool is32bit, long number)
{
	SESSION_GUARD();
	struct err ignored;

	if (number < -1 || number >= TRACE_MAX_SYSCALLS)
		return -EINVAL;
	if (!session.stream.tracer)
		return like_write(-EBADF, 0);

	u8 *bits = tracer_config(session.stream.tracer)->ignored_syscalls[is32bit];

	if (number < 0)
		memset(bits, 0, TRACE_MAX_SYSCALLS / 8);
	else
		trace_set_bit(bits, number, true);
	return like_write(tracer_apply(session.stream.tracer, &ignored), sizeof(number));
}

int liki_ignore_syscall32(long number)
{
	return ignore_syscall(true, number);
}

int liki_ignore_syscall64(long number)
{
	return ignore_syscall(false, number);
}
