// SPDX-License-Identifier: GPL-2.0-or-later
/* Pairs each system call's enter with its exit. Most records of a busy trace come through here. */
#include "analysis/trace/state.h"

#include <linux/futex.h>
#include <pthread.h>

#include "recording/ki/syscalls.h"

/* The kernel's own numbers, for calls that it restarts after a signal. */
#define FIRST_RESTART_ERRNO 512
#define LAST_RESTART_ERRNO 516

static const char *const calls_by_role[] = {
	[ROLE_READ] = " read pread64 readv preadv preadv2 recvfrom recvmsg ",
	[ROLE_WRITE] = " write pwrite64 writev pwritev pwritev2 sendto sendmsg ",
	[ROLE_RECEIVE_MANY] = " recvmmsg recvmmsg_time64 ",
	[ROLE_SEND_MANY] = " sendmmsg ",
	[ROLE_SENDFILE] = " sendfile sendfile64 ",
	[ROLE_SPLICE] = " splice copy_file_range ",
	[ROLE_SYNC] = " fsync fdatasync sync_file_range ",
	[ROLE_SUBMIT] = " io_submit ",
	[ROLE_OPEN] = " open openat openat2 creat ",
	[ROLE_NEW_DESCRIPTOR] = " socket accept accept4 eventfd2 timerfd_create memfd_create ",
	[ROLE_CLOSE] = " close ",
	[ROLE_CLOSE_RANGE] = " close_range ",
	[ROLE_DUP] = " dup dup2 dup3 ",
	[ROLE_FCNTL] = " fcntl fcntl64 ",
	[ROLE_FUTEX] = " futex futex_time64 ",
	[ROLE_FORK] = " fork vfork clone clone3 ",
	[ROLE_EXEC] = " execve execveat ",
	[ROLE_SLEEP] = " nanosleep clock_nanosleep ",
	[ROLE_READLINK] = " readlink readlinkat ",
};

static enum call_role role_of(bool is32bit, int nr)
{
	const struct ki_syscall *call = ki_syscall(is32bit, nr);
	char word[64];

	snprintf(word, sizeof(word), " %s ", call ? call->name : "");
	for (size_t role = ROLE_NONE + 1; call && role < ARRAY_SIZE(calls_by_role); role++)
		if (strstr(calls_by_role[role], word))
			return role;
	return ROLE_NONE;
}

u8 call_roles[2][KI_SYSCALL_LIMIT + 1];

static void fill_roles(void)
{
	for (int nr = 0; nr < KI_SYSCALL_LIMIT; nr++)
		call_roles[false][nr + 1] = role_of(false, nr);
	for (int nr = 0; nr < KI_SYSCALL_LIMIT; nr++)
		call_roles[true][nr + 1] = role_of(true, nr);
}

void calls_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, fill_roles);
}

/* The task was in mode `from` until now, and is now in the other. */
static inline void change_mode(struct trace *trace, struct tracked_cpu *cpu, enum trace_mode from)
{
	if (unlikely(cpu->mode != from || cpu->depth))
		cpu_settle_mode(cpu, from);
	if (unlikely(!cpu->task->pub.followed))
		task_follow(trace, cpu->task);
	cpu->slice_ns[from] += trace->now - cpu->mark;
	cpu->mark = trace->now;
	cpu->mode = from == TRACE_USER ? TRACE_SYSTEM : TRACE_USER;
}

void call_enter(struct trace *trace, struct tracked_cpu *cpu, const struct ki_syscall_enter *record)
{
	struct tracked_task *task = cpu->task;
	enum call_role role;

	change_mode(trace, cpu, TRACE_USER);
	task->call = (struct tracked_call){
		.active = true,
		.is32bit = record->is32bit,
		.cpu = record->h.cpu,
		.nr = record->nr,
		.start = trace->now,
		.args = { record->args[0], record->args[1], record->args[2] },
	};
	role = call_role(task);
	if (role == ROLE_FORK)
		trace->has_forked = true;
	else if (role == ROLE_OPEN || role == ROLE_SUBMIT)
		files_enter(trace, task, record);
}

static const struct trace_futex *futex_of(struct trace *trace, const struct tracked_task *task,
					  u64 ns)
{
	/* Processes that share a futex are taken to have it at the same address. */
	const struct tracked_process *owner =
		task->call.args[1] & FUTEX_PRIVATE_FLAG ? task->process : NULL;
	u64 key = hash_mix(hash_mix(1, owner ? owner->image : 0), task->call.args[0]);
	struct trace_futex *futex = map_get_pointer(&trace->futexes, key);

	if (!futex && trace->futexes.count >= MOST_FUTEXES) {
		trace->result.overflowed = true;
		return NULL;
	}
	if (!futex) {
		futex = pool_take(trace, &trace->pool, sizeof(*futex));
		if (!futex || !trace_remember(trace, &trace->futexes, key, futex))
			return NULL;
		*futex = (struct trace_futex){
			.pid = owner ? owner->pid : 0,
			.address = task->call.args[0],
		};
	}
	if (task->call.waited_ns[TRACE_SLEEP] && task->stack && ns > futex->longest_ns) {
		futex->longest_ns = ns;
		futex->stack = task->stack;
	}
	return futex;
}

static void futex_exit(struct trace *trace, struct tracked_task *task, s64 ret, u64 ns)
{
	struct trace_tally *tally = tally_of(trace, task, TALLY_FUTEX, futex_of(trace, task, ns));

	switch ((int)task->call.args[1] & FUTEX_CMD_MASK) {
	case FUTEX_WAIT:
	case FUTEX_WAIT_BITSET:
	case FUTEX_WAIT_REQUEUE_PI:
	case FUTEX_LOCK_PI:
	case FUTEX_LOCK_PI2:
	case FUTEX_TRYLOCK_PI:
		tally_time(tally, ns);
		tally->errors += ret == -ETIMEDOUT;
		tally->lock.retries += ret == -EAGAIN;
		break;
	default:
		tally->lock.wakes++;
		tally->lock.woken += ret > 0 ? ret : 0;
	}
	tally->lock.contenders = tally->count && tally->lock.wakes;
}

static bool is_everyday(const struct tracked_task *task, u32 error)
{
	/* That is how realpath() learns that each part of a path is no link. */
	if (error == EINVAL)
		return call_role(task) == ROLE_READLINK;
	return error == EAGAIN || error == EINTR || error == ETIMEDOUT || error == EINPROGRESS ||
	       error == ECHILD || (error >= FIRST_RESTART_ERRNO && error <= LAST_RESTART_ERRNO);
}

static struct trace_tally *post_call(struct trace *trace, struct tracked_task *task, s64 ret)
{
	const struct tracked_call *call = &task->call;
	u64 key = (u64)call->is32bit << 32 | (u32)call->nr;
	struct trace_tally **recent =
		&task->recent_calls[(u32)call->nr % ARRAY_SIZE(task->recent_calls)];
	struct trace_tally *tally = *recent;

	if (unlikely(!tally || tally->of.key != key))
		tally = *recent = tally_of_key(trace, task, TALLY_SYSCALL, key);
	tally_time(tally, trace->now - call->start);
	tally->call.runq_ns += call->waited_ns[TRACE_RUNQ];
	tally->call.sleep_ns += call->waited_ns[TRACE_SLEEP];
	tally->call.unknown_ns += call->waited_ns[TRACE_UNKNOWN];
	if (unlikely(ki_syscall_failed(ret))) {
		tally->errors++;
		tally->call.faults += !is_everyday(task, -ret);
		/* An everyday error does not hide a fault. */
		if (!tally->call.faults || !is_everyday(task, -ret))
			tally->last_error = -ret;
	}
	if (unlikely(trace->observes_calls)) {
		struct trace_call ended = {
			.task = &task->pub,
			.cpu = call->cpu,
			.nr = call->nr,
			.is32bit = call->is32bit,
			.ret = ret,
			.start = call->start,
			.end = trace->now,
		};

		trace_notify(trace, call, &ended);
	}
	return tally;
}

void call_exit(struct trace *trace, struct tracked_cpu *cpu, const struct ki_syscall_exit *record)
{
	struct tracked_task *task = cpu->task;
	enum call_role role = call_role(task);

	change_mode(trace, cpu, TRACE_SYSTEM);
	if (likely(task->call.active && task->call.nr == record->nr)) {
		struct trace_tally *tally = post_call(trace, task, record->ret);

		if (role == ROLE_FUTEX)
			futex_exit(trace, task, record->ret, trace->now - task->call.start);
		else if (role_has_descriptors(role) && task->process)
			tally->call.bytes += files_exit(trace, task, record);
	}
	if (role == ROLE_EXEC && !record->ret)
		task_exec(trace, task);
	task->call.active = false;
}
