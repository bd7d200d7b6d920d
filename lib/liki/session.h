/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_LIKI_SESSION_H
#define OPKI_LIKI_SESSION_H

/* The library's one trace. LinuxKI's functions take no handle, so its state is global. */
#include <pthread.h>

#include <liki.h>

#include "liki/live_stream.h"

struct session {
	pthread_mutex_t lock;
	struct live_stream stream; /* its tracer is NULL before liki_init() */
	bool reads_block;
	u64 changes; /* of the trace mask */
	bool streaming; /* the live stream is open */
	unsigned int open_rings;
	int wake_fd; /* an eventfd for whoever is waiting for records */
};

extern struct session session;

static inline void session_unlock(struct session **locked)
{
	pthread_mutex_unlock(&(*locked)->lock);
}

/* Holds the lock to the end of the block. */
#define SESSION_GUARD()                                                             \
	__cleanup(session_unlock) __attribute__((unused)) struct session *locked_ = \
		(pthread_mutex_lock(&session.lock), &session)

/* The rest need the lock. */
void session_wake(void);
void session_clear_wake(void);
int session_set_mask(unsigned long mask);

/* Whether the trace has been ended, rather than not yet begun or paused. */
static inline bool session_stopped(void)
{
	return !session.reads_block && !tracer_config(session.stream.tracer)->types;
}

/* Most of LinuxKI's functions return what write() did: a size, or -1 with errno set. */
static inline int like_write(int ret, size_t size)
{
	if (!ret)
		return size;
	errno = -ret;
	return -1;
}

/* With nothing left in the filters, a new trace mask traces everything. */
void filters_lift_if_empty(void);
/* Takes back the end of the data from the rings, when tracing starts again. */
void rings_resume(void);

#endif
