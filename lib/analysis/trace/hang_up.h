/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_HANG_UP_H
#define OPKI_ANALYSIS_TRACE_HANG_UP_H

#include "analysis/trace/trace.h"

/* Ends the answered request on an accepted socket now: the observer sees its client close it. */
static inline void hang_up(const struct trace_observer *observer, u64 socket,
			   const struct trace_task *task, u64 time)
{
	struct ki_socket_transfer end = {
		.h = { .type = KI_SOCKET_TRANSFER, .length = sizeof(end) },
		.socket = socket,
		.flags = KI_SOCKET_ACCEPTED,
	};

	observer->transfer(observer->context, &(struct trace_transfer){ task, &end, time });
}

#endif
