// SPDX-License-Identifier: GPL-2.0-or-later
/* The waits and wakes of each futex, file lock and semaphore, by whichever call they are made. */
#include "analysis/trace/state.h"

#include <linux/futex.h>

/* Wakeups on one futex by one task that are this close together are taken for one call. */
#define ONE_WAKE_NS (50 * NS_PER_US)
/* The value of a mutex that has waiters, in glibc and others. */
#define MUTEX_CONTENDED 2
/* The futexes of glibc's reader-writer lock have this bit while tasks wait, beside the phase. */
#define RWLOCK_USED 2
/* A condition variable sleeps on either of two words, which lie within this many bytes. */
#define FUTEX_SPREAD 16

enum {
	NR_SEMOP = 65,
	NR_FLOCK = 73,
	NR_SEMTIMEDOP = 220,
	NR32_FLOCK = 143,
	NR32_SEMTIMEDOP = 420,
};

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

bool futex_waits_for_mutex(enum ki_role role, const u64 *args)
{
	int command = (int)args[1] & FUTEX_CMD_MASK;

	return role == KI_ROLE_FUTEX &&
	       ((command == FUTEX_WAIT && (u32)args[2] == MUTEX_CONTENDED) ||
		command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2);
}

static bool waits_as_for_rwlock(const struct tracked_call *call)
{
	return call->role == KI_ROLE_FUTEX &&
	       ((int)call->args[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET &&
	       ((u32)call->args[2] & ~1U) == RWLOCK_USED;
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

static struct trace_futex *lock_create(struct trace *trace, u64 key, struct trace_futex like)
{
	struct trace_futex *lock;

	if (trace->futexes.count >= MAX_FUTEXES) {
		trace->result.overflowed = true;
		return NULL;
	}
	lock = pool_take(&trace->pool, sizeof(*lock));
	*lock = like;
	must(map_set_pointer(&trace->futexes, key, lock));
	return lock;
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
	return lock_create(
		trace, key,
		(struct trace_futex){ .pid = owner ? owner->pid : 0, .address = use.address });
}

static struct trace_tally *tally_of_lock(struct trace *trace, struct tracked_task *task,
					 const struct trace_futex *lock)
{
	return tally_of(trace, task, lock && lock->type != LOCK_FUTEX ? TALLY_LOCK : TALLY_FUTEX,
			lock);
}

static void note_sleep(struct trace *trace, struct tracked_task *task, struct trace_futex *lock,
		       bool timed_out, u64 ns)
{
	bool is_retry = task->retried_futex &&
			lock->address - task->retried_futex + FUTEX_SPREAD < 2 * (u64)FUTEX_SPREAD;

	if (task->stack && ns > lock->longest_ns) {
		lock->longest_ns = ns;
		lock->stack = task->stack;
	}
	lock->mutex_votes += futex_waits_for_mutex(task->call.role, task->call.args) ? 1 : -1;
	lock->may_be_rwlock |= waits_as_for_rwlock(&task->call);
	if (!is_retry)
		task->retry_since = trace->now - ns;
	task->retried_futex = timed_out ? lock->address : 0;
	if (!timed_out && task->pub.selected &&
	    (lock->mutex_votes > 0 || lock->has_contender || lock->may_be_rwlock ||
	     lock->type == LOCK_FILE))
		trace_notify(trace, lock_wait,
			     (&(struct trace_lock_wait){ &task->pub, lock, task->retry_since,
							 trace->now }));
}

static void post_wait(struct trace *trace, struct tracked_task *task, struct trace_futex *futex,
		      s64 ret, u64 ns, bool slept)
{
	struct trace_tally *tally = tally_of_lock(trace, task, futex);

	tally_time(tally, ns);
	tally->errors += ret == -ETIMEDOUT;
	tally->lock.retries += ret == -EAGAIN;
	tally->lock.contenders = !!tally->lock.wakes;
	if (!futex || !slept)
		return;
	futex->has_contender |= tally->lock.contenders;
	note_sleep(trace, task, futex, ret == -ETIMEDOUT, ns);
}

static void post_wake(struct trace *trace, struct tracked_task *task, struct trace_futex *futex,
		      u64 wakes, u64 woken, u64 held_ns)
{
	struct trace_tally *tally = tally_of_lock(trace, task, futex);

	tally->lock.wakes += wakes;
	tally->lock.woken += woken;
	tally->lock.held_ns += held_ns;
	tally->lock.contenders = !!tally->count;
	if (futex && tally->count)
		futex->has_contender = true;
}

void futex_exit(struct trace *trace, struct tracked_task *task, s64 ret)
{
	struct futex_use use = use_of(task, ret);
	struct trace_futex *futex = futex_of(trace, task, use);

	if (use.waits)
		post_wait(trace, task, futex, ret, trace->now - task->call.start,
			  task->call.waited_ns[TRACE_SLEEP]);
	else
		post_wake(trace, task, futex, 1, ret > 0 ? ret : 0, task->ended_ns);
	task->ended_ns = 0;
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
	post_wake(trace, waker, futex, !same_wake, 1, ns);
	futex->last_waker = waker->pub.id;
	futex->last_wake = trace->now;
}

/* The kind of lock for which a call sleeps; LOCK_FUTEX if it is neither of the others. */
static enum trace_lock_type type_of_call(const struct tracked_call *call)
{
	if (call->role == KI_ROLE_FCNTL || call->nr == (call->is32bit ? NR32_FLOCK : NR_FLOCK))
		return LOCK_FILE;
	if (call->is32bit ? call->nr == NR32_SEMTIMEDOP :
			    call->nr == NR_SEMOP || call->nr == NR_SEMTIMEDOP)
		return LOCK_SEMAPHORE;
	return LOCK_FUTEX;
}

void lock_end_sleep(struct trace *trace, struct tracked_task *task, struct tracked_task *waker,
		    u64 ns)
{
	enum trace_lock_type type = type_of_call(&task->call);
	struct trace_futex *lock;
	const char *path;
	u32 number;
	u64 key;

	if (likely(type == LOCK_FUTEX) || task->blocked || trace->config.states_only ||
	    !(task->call.active || task->described))
		return;
	number = task->call.args[0];
	path = type == LOCK_FILE ? descriptor_path(trace, task, number) : NULL;
	/* Without a path, processes are taken to have the file on the same descriptor. */
	key = hash_mix(2, type);
	key = path ? hash_bytes(key, path, strlen(path)) : hash_mix(key, number);
	lock = map_get_pointer(&trace->futexes, key);
	if (!lock)
		lock = lock_create(
			trace, key,
			(struct trace_futex){ .type = type, .address = number, .path = path });
	if (!lock)
		return;
	post_wait(trace, task, lock, 0, ns, true);
	post_wake(trace, waker, lock, 1, 1, ns);
}
