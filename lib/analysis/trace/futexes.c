// SPDX-License-Identifier: GPL-2.0-or-later
/* The waits and wakes of each futex, by whichever system call they are made. */
#include "analysis/trace/state.h"

#include <linux/futex.h>

/* Wakeups on one futex by one task that are this close together are taken for one call. */
#define ONE_WAKE_NS (50 * NS_PER_US)

struct futex_use {
	u64 address;
	bool is_private, waits;
};

static bool command_waits(u64 op)
{
	switch ((int)op & FUTEX_CMD_MASK) {
	case FUTEX_WAIT:
	case FUTEX_WAIT_BITSET:
	case FUTEX_WAIT_REQUEUE_PI:
	case FUTEX_LOCK_PI:
	case FUTEX_LOCK_PI2:
	case FUTEX_TRYLOCK_PI:
		return true;
	default:
		return false;
	}
}

/* The newer calls have their flag for a private futex in the same bit as futex() has. */
static struct futex_use use_of(const struct tracked_task *task, s64 ret)
{
	enum ki_role role = task->call.role;
	const struct ki_futex_waiter *waiter;
	const u64 *args = task->call.args;
	size_t count;

	if (role == KI_ROLE_FUTEX)
		return (struct futex_use){ args[0], args[1] & FUTEX_PRIVATE_FLAG,
					   command_waits(args[1]) };
	if (role == KI_ROLE_FUTEX_WAIT || role == KI_ROLE_FUTEX_WAKE)
		return (struct futex_use){ args[0], args[3] & FUTEX_PRIVATE_FLAG,
					   role == KI_ROLE_FUTEX_WAIT };
	/* Without the list of futexes, as in light or LinuxKI's traces, its own address stands for
	 * them. */
	count = task->call.active ? ki_enter_futexes(task->entered, &waiter) : 0;
	if (!count)
		return (struct futex_use){ args[0], true, role == KI_ROLE_FUTEX_WAITV };
	/* A wait on several belongs to the one that ended it, or else to the first. */
	if (role == KI_ROLE_FUTEX_WAITV && (u64)ret < count)
		waiter += ret;
	return (struct futex_use){ waiter->address, waiter->flags & FUTEX_PRIVATE_FLAG,
				   role == KI_ROLE_FUTEX_WAITV };
}

static struct trace_futex *futex_of(struct trace *trace, const struct tracked_task *task,
				    struct futex_use use)
{
	/* Processes that share a futex are taken to have it at the same address. */
	const struct tracked_process *owner = use.is_private ? task->process : NULL;
	u64 key = hash_mix(hash_mix(1, owner ? owner->image : 0), use.address);
	struct trace_futex *futex = map_get_pointer(&trace->futexes, key);

	if (futex)
		return futex;
	if (trace->futexes.count >= MAX_FUTEXES) {
		trace->result.overflowed = true;
		return NULL;
	}
	futex = pool_take(&trace->pool, sizeof(*futex));
	*futex = (struct trace_futex){ .pid = owner ? owner->pid : 0, .address = use.address };
	must(map_set_pointer(&trace->futexes, key, futex));
	return futex;
}

static void post_wait(struct trace *trace, struct tracked_task *task, struct trace_futex *futex,
		      s64 ret, u64 ns, bool slept)
{
	struct trace_tally *tally = tally_of(trace, task, TALLY_FUTEX, futex);

	if (futex && slept && task->stack && ns > futex->longest_ns) {
		futex->longest_ns = ns;
		futex->stack = task->stack;
	}
	tally_time(tally, ns);
	tally->errors += ret == -ETIMEDOUT;
	tally->lock.retries += ret == -EAGAIN;
	tally->lock.contenders = !!tally->lock.wakes;
}

static void post_wake(struct trace *trace, struct tracked_task *task,
		      const struct trace_futex *futex, u64 wakes, u64 woken)
{
	struct trace_tally *tally = tally_of(trace, task, TALLY_FUTEX, futex);

	tally->lock.wakes += wakes;
	tally->lock.woken += woken;
	tally->lock.contenders = !!tally->count;
}

void futex_exit(struct trace *trace, struct tracked_task *task, s64 ret)
{
	struct futex_use use = use_of(task, ret);
	struct trace_futex *futex = futex_of(trace, task, use);

	if (use.waits)
		post_wait(trace, task, futex, ret, trace->now - task->call.start,
			  task->call.waited_ns[TRACE_SLEEP]);
	else
		post_wake(trace, task, futex, 1, ret > 0 ? ret : 0);
}

void futex_end_sleep(struct trace *trace, struct tracked_task *task, struct tracked_task *waker,
		     u64 ns)
{
	struct trace_futex *futex;
	bool same_wake;

	if (!ki_role_is_futex(task->call.role))
		return;
	futex = futex_of(trace, task, use_of(task, 0));
	post_wait(trace, task, futex, waker ? 0 : -ETIMEDOUT, ns, true);
	if (!waker || !futex)
		return;
	same_wake =
		futex->last_waker == waker->pub.id && trace->now - futex->last_wake < ONE_WAKE_NS;
	post_wake(trace, waker, futex, !same_wake, 1);
	futex->last_waker = waker->pub.id;
	futex->last_wake = trace->now;
}
