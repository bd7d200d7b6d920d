// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads and writes on stream sockets, which both the full and the light trace have. */
#include "analysis/trace/state.h"

#include <netinet/in.h>

/* Without records of calls, a write that ends this soon after a switch began before it. */
#define CALL_TAIL_NS (20 * NS_PER_US)

static bool is_local(const struct ki_socket_transfer *record)
{
	struct ki_endpoint ends;

	return ki_transfer_endpoint(record, &ends) && ends.local.family != AF_UNIX &&
	       (!memcmp(ends.local.bytes, ends.remote.bytes, sizeof(struct in6_addr)) ||
		(ends.remote.family == AF_INET && ends.remote.bytes[0] == IN_LOOPBACKNET));
}

/* The data of a write leaves before its record is made, and the woken reader may run in between. */
static u64 time_sent(const struct trace *trace, const struct tracked_cpu *cpu)
{
	const struct tracked_task *task = cpu->task;
	bool preempted = task->call.active ? task->preempted_at > task->call.start :
					     trace->now - cpu->switched < CALL_TAIL_NS;

	return preempted && task->preempted_at ? task->preempted_at : trace->now;
}

void transfer_record(struct trace *trace, struct tracked_cpu *cpu,
		     const struct ki_socket_transfer *record)
{
	struct tracked_task *task = cpu->task;
	bool sent = record->flags & KI_SOCKET_SENT;
	struct trace_transfer transfer;

	if (!task->pub.followed)
		task_follow(trace, task);
	if (sent && !task->sends_on_loopback && !trace_tells_modes(&trace->result))
		task->sends_on_loopback = is_local(record);
	transfer = (struct trace_transfer){
		.task = &task->pub,
		.record = record,
		.time = sent ? time_sent(trace, cpu) : trace->now,
		.blind_until = trace->blind_until,
		.by_uring = task->call.role == KI_ROLE_URING,
	};
	trace_notify(trace, transfer, &transfer);
}
