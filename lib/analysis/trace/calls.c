// SPDX-License-Identifier: GPL-2.0-or-later
/* Pairs each system call's enter with its exit. Most records of a busy trace come through here. */
#include "analysis/trace/state.h"

/* The kernel's own numbers, for calls that it restarts after a signal. */
#define FIRST_RESTART_ERRNO 512
#define LAST_RESTART_ERRNO 516

/* The task is not in the mode that its record of a call implies, or is thought to be interrupted.
 */
__attribute__((cold)) static void correct_mode(struct trace *trace, struct tracked_cpu *cpu,
					       enum trace_mode mode, bool needs_partner)
{
	struct tracked_task *task = cpu->task;

	cpu_abandon_interrupts(trace, cpu, 0);
	if (needs_partner && cpu->mode != mode && cpu->mode != MODE_UNSURE &&
	    trace_tells_modes(&trace->result) && trace->blind_until <= task->call.start) {
		cpu_doubt_mode(trace, cpu);
		if (task->process)
			descriptors_forget(task->process, 0, ~0U);
	}
	cpu_settle_mode(cpu, mode);
}

/* The task was in mode `from` until now, and is now in the other. */
static inline void change_mode(struct trace *trace, struct tracked_cpu *cpu,
			       struct tracked_task *task, enum trace_mode from)
{
	enum trace_mode to = from == TRACE_USER ? TRACE_SYSTEM : TRACE_USER;
	u64 now = trace->now;

	cpu->slice_ns[from] += now - cpu->mark;
	cpu->mark = now;
	cpu->mode = to;
	cpu->mode_base_ns = cpu->slice_ns[to];
	task->mode_run_ns = 0;
}

static void begin_special_call(struct trace *trace, struct tracked_task *task,
			       const struct ki_syscall_enter *record)
{
	switch (task->call.role) {
	case KI_ROLE_FORK:
		trace->has_forked = true;
		break;
	/* Most paths that are tried do not exist, so only the exit of an open makes a file. */
	case KI_ROLE_OPEN:
	case KI_ROLE_FUTEX_WAITV:
	case KI_ROLE_FUTEX_REQUEUE:
		task->entered = g_realloc(task->entered, record->h.length);
		memcpy(task->entered, record, record->h.length);
		break;
	case KI_ROLE_UNLINK:
	case KI_ROLE_SUBMIT:
		files_enter(trace, task, record);
		break;
	}
}

/* Field by field: for a whole struct, the compiler would use a slow string instruction. */
static inline void begin_call(struct trace *trace, struct tracked_call *call,
			      const struct ki_syscall_enter *record)
{
	call->active = true;
	call->is32bit = record->is32bit;
	call->role = ki_syscall_role(record->is32bit, record->nr);
	call->cpu = record->h.cpu;
	call->nr = record->nr;
	call->start = trace->now;
	memcpy(call->args, record->args, sizeof(call->args));
	memset(call->waited_ns, 0, sizeof(call->waited_ns));
}

static inline void call_enter(struct trace *trace, struct tracked_cpu *cpu,
			      struct tracked_task *task, const struct ki_syscall_enter *record)
{
	if (unlikely(cpu->mode != TRACE_USER || cpu->depth))
		correct_mode(trace, cpu, TRACE_USER, task->call.active);
	change_mode(trace, cpu, task, TRACE_USER);
	begin_call(trace, &task->call, record);
	if (task->call.role >= KI_ROLE_SUBMIT && !trace->config.states_only)
		begin_special_call(trace, task, record);
}

static bool is_everyday(const struct tracked_task *task, u32 error)
{
	/* That is how realpath() learns that each part of a path is no link. */
	if (error == EINVAL)
		return call_role(task) == KI_ROLE_READLINK;
	return error == EAGAIN || error == EINTR || error == ETIMEDOUT || error == EINPROGRESS ||
	       error == ECHILD || (error >= FIRST_RESTART_ERRNO && error <= LAST_RESTART_ERRNO);
}

static void post_error(const struct tracked_task *task, struct trace_tally *tally, u32 error)
{
	tally->errors++;
	tally->call.faults += !is_everyday(task, error);
	/* An everyday error does not hide a fault. */
	if (!tally->call.faults || !is_everyday(task, error))
		tally->last_error = error;
}

static void notify_call(struct trace *trace, const struct tracked_task *task, s64 ret)
{
	struct trace_call ended = {
		.task = &task->pub,
		.cpu = task->call.cpu,
		.nr = task->call.nr,
		.is32bit = task->call.is32bit,
		.ret = ret,
		.start = task->call.start,
		.end = trace->now,
	};

	trace_notify(trace, call, &ended);
}

__attribute__((always_inline)) static inline struct trace_tally *
post_call(struct trace *trace, struct tracked_task *task, s64 ret)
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
	if (unlikely(ki_syscall_failed(ret)))
		post_error(task, tally, -ret);
	if (unlikely(trace->observes_calls))
		notify_call(trace, task, ret);
	return tally;
}

void call_describe(struct tracked_task *task, const struct ki_syscall_enter *record)
{
	task->described = true;
	task->call.is32bit = record->is32bit;
	task->call.nr = record->nr;
	task->call.role = ki_syscall_role(record->is32bit, record->nr);
	memcpy(task->call.args, record->args, sizeof(task->call.args));
}

void call_end(struct trace *trace, struct tracked_task *task, s64 ret)
{
	post_call(trace, task, ret);
	task->call.active = false;
}

/* A call that seccomp refuses has no enter, and the exit of an ignored sigreturn has no number. */
static bool must_have_entered(const struct ki_syscall_exit *record)
{
	return record->nr >= 0 && record->ret != -ENOSYS && record->ret != -EPERM;
}

static void note_step(struct trace *trace, const struct tracked_task *task,
		      const struct ki_syscall_exit *record)
{
	const struct tracked_call *call = &task->call;

	/* Returning from a signal handler wipes the call's number. */
	if (!call->active || (record->nr >= 0 && record->nr != call->nr))
		return;
	trace->step.nr = call->nr;
	trace->step.latency = trace->now - call->start;
	trace->step.first_argument = call->args[0];
}

static inline void call_exit(struct trace *trace, struct tracked_cpu *cpu,
			     struct tracked_task *task, const struct ki_syscall_exit *record)
{
	enum ki_role role = call_role(task);

	if (unlikely(cpu->mode != TRACE_SYSTEM || cpu->depth))
		correct_mode(trace, cpu, TRACE_SYSTEM, must_have_entered(record));
	change_mode(trace, cpu, task, TRACE_SYSTEM);
	if (unlikely(trace->config.states_only)) {
		note_step(trace, task, record);
	} else if (likely(task->call.active && task->call.nr == record->nr)) {
		struct trace_tally *tally = post_call(trace, task, record->ret);

		if (ki_role_is_futex(role))
			futex_exit(trace, task, record->ret);
		else if (ki_role_has_descriptors(role) && task->process)
			tally->call.bytes += files_exit(trace, task, record);
	}
	if (role == KI_ROLE_EXEC && !record->ret)
		task_exec(trace, task);
	task->call.active = false;
}

/* Takes the first record, and those of the same task's calls that follow. Returns how many. */
static inline size_t take_calls(struct trace *trace, struct tracked_cpu *cpu,
				const struct ki_header *const *records, size_t count)
{
	const struct ki_header *record = records[0];
	struct tracked_task *task = cpu->task;
	const s32 number = record->cpu, tid = record->tid;
	const u64 edge = trace->edge;
	size_t taken = 0, exits = 0;

	if (unlikely(!task->pub.followed))
		task_follow(trace, task);
	do {
		trace->now = max(trace->now, record->time);
		if (record->type == KI_SYSCALL_ENTER) {
			call_enter(trace, cpu, task, (const void *)record);
		} else {
			call_exit(trace, cpu, task, (const void *)record);
			exits++;
		}
		record = ++taken < count ? records[taken] : NULL;
	} while (record && record->tid == tid && record->cpu == number && is_call_record(record) &&
		 record->time < edge);
	trace->result.type_counts[KI_SYSCALL_ENTER] += taken - exits;
	trace->result.type_counts[KI_SYSCALL_EXIT] += exits;
	cpu->pub.records += taken;
	cpu->confirmed = trace->now;
	return taken;
}

size_t calls_feed(struct trace *trace, const struct ki_header *const *records, size_t count)
{
	size_t taken = 0;

	while (taken < count) {
		const struct ki_header *record = records[taken];
		struct tracked_cpu *cpu = trace->cpus[(u32)record->cpu % KI_MAX_CPUS];

		if (!is_call_record(record) || record->time >= trace->edge || !cpu ||
		    record->tid != cpu->tid || !cpu->task)
			break;
		taken += take_calls(trace, cpu, records + taken, count - taken);
	}
	return taken;
}
