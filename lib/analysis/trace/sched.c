// SPDX-License-Identifier: GPL-2.0-or-later
/* Switches and wakeups: what each says of the tasks' states, and of why they waited. */
#include "analysis/trace/state.h"

/* Two CPUs' records this close in time may be in either order. */
#define CLOCK_SKEW_NS (10 * NS_PER_US)
/* No CPU takes this long to leave the idle loop for a task that it may run. */
#define HELD_NS NS_PER_MS
/* The default period of a cgroup's CPU quota. */
#define QUOTA_PERIOD_NS (100 * NS_PER_MS)

static void note_cpu(struct tracked_task *task, s32 cpu)
{
	task->cpu_bits |= 1ULL << (u32)cpu % 64;
}

void sched_start_running(struct trace *trace, struct tracked_cpu *cpu, struct tracked_task *task)
{
	account_enter(trace, task, TRACE_RUN);
	if (task->pub.cpu != cpu->pub.cpu && task->pub.cpu >= 0) {
		task->pub.migrations++;
		trace->cpus[task->pub.cpu]->pub.migrations_out += task->pub.selected;
		cpu->pub.migrations_in += task->pub.selected;
		cpu->pub.migrations_across +=
			task->pub.selected && trace->cpus[task->pub.cpu]->pub.node != cpu->pub.node;
	}
	task->pub.cpu = cpu->pub.cpu;
	task->woken_running = 0;
	task->described = false;
	if (task->blocked)
		task->unblocked = trace->now;
	cpu->confirmed = trace->now;
	task->visited_cpu |= filter_cpu(&trace->config.filter, cpu->pub.cpu);
	cpu_occupy(trace, cpu, task->pub.tid, task);
}

/* The task has turned up here, so it has left the CPU that it was thought to be on. */
static void leave_other_cpu(struct trace *trace, struct tracked_task *task)
{
	struct tracked_cpu *other;

	if (task->state != TRACE_RUN)
		return;
	other = trace->cpus[task->pub.cpu];
	if (task->pub.followed && other->has_switched)
		trace_infer_loss(trace);
	cpu_lose_track(trace, other, other->confirmed);
	other->loss_explains = task->pub.followed;
}

/* The command was not followed before its exec, so its span begins at its first record. */
static void join_if_new(struct trace *trace, struct tracked_task *task)
{
	if (unlikely(task->pub.is_command) && !task->seen)
		task_born(task, trace->now);
}

/* Whether a switch that put the task (or else the idle loop) on this CPU had to be recorded. */
static bool switch_is_missing(const struct trace *trace, const struct tracked_cpu *cpu,
			      const struct tracked_task *task)
{
	bool left = cpu->task && cpu->task->pub.followed;
	bool came = task && task->pub.followed && task->seen;

	if (cpu->loss_explains)
		return false;
	if (!cpu->has_switched)
		return came && task->state == TRACE_RUNQ && trace_is_filtered(trace) &&
		       !account_blind_until(trace, task);
	return !trace_is_filtered(trace) || left || came;
}

/* A record shows who is on the CPU, and no switch had said so. */
void sched_found_running(struct trace *trace, struct tracked_cpu *cpu,
			 const struct ki_header *record)
{
	struct trace_interval before;
	struct tracked_task *task;

	exec_note_record(trace, cpu, record);
	if (cpu->tid == record->tid)
		return;
	task = record->tid ? task_find(trace, record->tid, record->pid) : NULL;
	/*
	 * The other CPU's clock is behind: this is the end of a stay that is already closed, and
	 * the switch that seemed to be missing.
	 */
	if (task && task->state == TRACE_RUN && trace->now - task->since < CLOCK_SKEW_NS &&
	    record->type == KI_SCHED_SWITCH && cpu->loss_explains) {
		trace->result.inferred_lost -= !!trace->result.inferred_lost;
		return;
	}
	if (task)
		join_if_new(trace, task);
	if (!cpu->fresh || (task && (task->state == TRACE_RUN || task->since > cpu->slice_start))) {
		if (switch_is_missing(trace, cpu, task))
			trace_infer_loss(trace);
		cpu_lose_track(trace, cpu, cpu->confirmed);
		cpu_end_slice(trace, cpu, trace->now, 0, true);
	}
	if (!task) {
		cpu_occupy(trace, cpu, record->tid ? TID_UNKNOWN : 0, NULL);
		return;
	}
	leave_other_cpu(trace, task);
	note_cpu(task, cpu->pub.cpu);
	before = account_start(task, TRACE_UNKNOWN, cpu->slice_start);
	account_close(trace, task, &before);
	sched_start_running(trace, cpu, task);
	task->open = true;
}

static void post_msr(struct trace *trace, struct tracked_cpu *cpu, const struct ki_msr *now)
{
	const u64 *before = (const u64 *)&cpu->msr, *after = (const u64 *)now;
	u64 *sums = (u64 *)&cpu->task->pub.msr;
	size_t count = sizeof(*now) / sizeof(u64);

	/* A counter that ran backwards was reset, and the slice's figures would not match. */
	for (size_t i = 0; i < count; i++)
		if (after[i] < before[i])
			return;
	for (size_t i = 0; i < count; i++)
		sums[i] += after[i] - before[i];
	cpu->task->pub.msr_ns += trace->now - cpu->msr_time;
}

static void describe(struct trace *trace, struct tracked_task *task, const struct ki_switch *record)
{
	/* In a filtered trace, only a followed task would have had this switch recorded. */
	if (!task->pub.followed && !record->next_tid)
		task_follow(trace, task);
	if (memcmp(task->pub.comm, record->prev_comm, KI_COMM_LEN))
		task_rename(trace, task, record->prev_comm);
	task->pub.prio = record->prev_prio;
	task->is_kernel = !record->total_vm;
	/* A trace that was converted from perf.data says only that the task has memory. */
	if (record->total_vm > 1) {
		task->pub.vm_pages = record->total_vm;
		task->pub.rss_pages = record->total_rss;
	}
}

/* With no record of the call itself, the switch gives its number, which is taken to be x86-64's. */
static void guess_call(struct tracked_task *task, const struct ki_switch *record)
{
	bool in_call = record->total_vm && (u64)record->syscall < KI_SYSCALL_LIMIT;

	task->call.nr = in_call ? (s32)record->syscall : -1;
	task->call.role = ki_syscall_role(false, task->call.nr);
	memset(task->call.args, 0, sizeof(task->call.args));
}

static void switch_out(struct trace *trace, struct tracked_cpu *cpu, const struct ki_switch *record)
{
	enum ki_task_state state = ki_task_state(trace->kernel, record->prev_state);
	struct tracked_task *task = cpu->task;
	/* One that is being woken as it leaves sleeps until that wakeup is recorded. */
	bool runnable = state == KI_TASK_RUNNABLE && !record->prev_state;

	describe(trace, task, record);
	if (cpu->mode == MODE_UNSURE && !runnable && record->syscall >= 0)
		cpu_settle_mode(cpu, TRACE_SYSTEM);
	cpu_end_slice(trace, cpu, trace->now, record->steal_time, false);
	account_enter(trace, task, runnable ? TRACE_RUNQ : TRACE_SLEEP);
	task->pub.dead = state == KI_TASK_DEAD;
	task->pub.is_exiting |= task->pub.dead;
	task->pub.is_kernel_thread =
		task->is_kernel && !task->pub.vm_pages && !task->pub.is_exiting;
	if (!runnable && !task->call.active && !task->described)
		guess_call(task, record);
	task->preempted_at = runnable ? trace->now : 0;
	task->pub.preemptions += runnable;
	task->pub.sleeps += !runnable && !task->pub.dead;
	task->blocked = state == KI_TASK_BLOCKED;
	task->preempted = runnable;
	task->left_idle = runnable && !record->next_tid;
	task->queue_cpu = cpu->pub.cpu;
	if (task->left_idle)
		trace->last_hold = trace->now;
	task->stack = NULL;
	if (!task->pub.dead && (!runnable || trace->observes_intervals))
		task->stack = stack_intern(trace, task, record->stack, record->depth);
}

/*
 * The CPU for which a task queued before it ran on this one, or NULL if it only waited for this one
 * to leave the idle loop. The CPU in a wakeup record is where the task last ran.
 */
static struct tracked_cpu *queue_of(struct trace *trace, struct tracked_cpu *cpu,
				    const struct tracked_task *task, u64 idle_ns)
{
	struct tracked_cpu *former = task->queue_cpu >= 0 ? trace->cpus[task->queue_cpu] : NULL;

	if (!idle_ns)
		return task->preempted && former ? former : cpu;
	if (former == cpu || (!task->preempted && trace->now - task->since < HELD_NS))
		return NULL;
	/* An idle CPU has pulled it from a crowded one. */
	return former ?: cpu;
}

/* idle_ns is how long the CPU had been idle, and is 0 only if it was busy. */
static void post_wait(struct trace *trace, struct tracked_cpu *cpu, struct tracked_task *task,
		      u64 idle_ns)
{
	struct trace_interval wait = account_start(task, TRACE_RUNQ, trace->now);
	bool same_cpu = task->queue_cpu == cpu->pub.cpu;
	/* A virtual CPU can be slow to wake, so an idle one alone is no sign of a quota. */
	bool under_quota = trace->last_hold && trace->last_hold + QUOTA_PERIOD_NS > task->since;
	struct tracked_cpu *queue = queue_of(trace, cpu, task, idle_ns);
	struct rivals rivals;
	u64 ns;

	wait.cpu = cpu->pub.cpu;
	wait.held = trace->now - task->since >= HELD_NS &&
		    (task->left_idle || (under_quota && same_cpu && idle_ns >= HELD_NS));
	if (task->state == TRACE_RUNQ && !task->open)
		trace->step.runq = trace_time_since(trace, task->since);
	rivals.count = 0;
	if (queue && !trace->config.states_only && !wait.held && task->pub.followed &&
	    task->state == TRACE_RUNQ && !account_blind_until(trace, task)) {
		rivals_find(&rivals, trace, queue, task);
		wait.rival = rivals_longest(&rivals);
	}
	ns = account_close(trace, task, &wait);
	if (!ns)
		return;
	task->pub.runq_waits++;
	task->pub.runq_max_ns = max(task->pub.runq_max_ns, ns);
	task->pub.held_ns += wait.held ? ns : 0;
	task->pub.holds += wait.held && task->left_idle;
	for (size_t i = 0; i < rivals.count; i++)
		tally_time(tally_of(trace, task, TALLY_RIVAL, rivals.items[i].task),
			   rivals.items[i].ns);
	if (!task->pub.selected)
		return;
	histogram_add(&cpu->pub.runq, ns);
	if (wait.held || !queue)
		return;
	queue->pub.crowded_ns += ns;
	if (!trace_is_filtered(trace))
		queue->pub.idle_elsewhere_ns +=
			min(ns, cpus_any_idle_ns(trace) - task->any_idle_ns);
}

static void switch_in(struct trace *trace, struct tracked_cpu *cpu, struct tracked_task *task,
		      u64 idle_ns)
{
	leave_other_cpu(trace, task);
	note_cpu(task, cpu->pub.cpu);
	join_if_new(trace, task);
	/* LinuxKI records no first wakeup, so this is how a new task appears there. */
	if (!task->seen && task->open && trace->has_forked)
		task_born(task, trace->now);
	/* Its wakeup overtook the switch with which it went to sleep. */
	if (task->state == TRACE_SLEEP && task->woken_running > task->call.start) {
		task->state = TRACE_RUNQ;
		task->any_idle_ns = cpus_any_idle_ns(trace);
	}
	if (task->state == TRACE_SLEEP && !trace_has(trace, KI_SCHED_WAKEUP)) {
		struct trace_interval sleep = account_start(task, TRACE_SLEEP, trace->now);

		account_close(trace, task, &sleep);
	} else if (task->state == TRACE_SLEEP && task->pub.followed &&
		   trace->blind_until <= task->since && trace_has_seen(trace, KI_SCHED_WAKEUP)) {
		trace_infer_loss(trace);
	}
	post_wait(trace, cpu, task, idle_ns);
	sched_start_running(trace, cpu, task);
}

void sched_switch(struct trace *trace, struct tracked_cpu *cpu, const struct ki_switch *record)
{
	const struct ki_msr *msr = ki_switch_msr(record);
	u64 idle_ns = cpu->tid ? 0 : trace->now - cpu->slice_start + 1;
	struct tracked_task *prev = cpu->tid == record->h.tid ? cpu->task : NULL, *next = NULL;

	if (cpu->switched && cpu->tid == record->h.tid)
		trace->step.latency = trace->now - cpu->switched;
	if (unlikely(cpu->depth))
		cpu_abandon_interrupts(trace, cpu, 0);
	if (unlikely(cpu->flush.disk))
		disk_post_flush(trace, cpu, NULL);
	if (prev && msr && cpu->has_msr)
		post_msr(trace, cpu, msr);
	if (prev)
		switch_out(trace, cpu, record);
	else
		cpu_lose_track(trace, cpu, trace->now);
	cpu->pub.switches++;
	cpu->has_switched = cpu->knows_depth = true;
	cpu->completed = 0;
	if (record->next_tid > 0)
		next = task_find(trace, record->next_tid, record->next_pid);
	if (next) {
		if (!next->pub.followed && !record->h.tid)
			task_follow(trace, next);
		next->pub.prio = record->next_prio;
		next->pub.policy = record->next_policy;
		switch_in(trace, cpu, next, idle_ns);
	} else {
		cpu_occupy(trace, cpu, record->next_tid ? TID_UNKNOWN : 0, NULL);
	}
	cpu->switched = trace->now;
	if (msr) {
		cpu->has_msr = true;
		cpu->msr = *msr;
		cpu->msr_time = trace->now;
	}
}

static u64 end_sleep(struct trace *trace, struct tracked_cpu *cpu, struct tracked_task *task,
		     const struct ki_wakeup *record)
{
	struct trace_interval sleep = account_start(task, TRACE_SLEEP, trace->now);

	if (task->state == TRACE_SLEEP && !task->open)
		trace->step.latency = trace_time_since(trace, task->since);
	if (unlikely(cpu->flush.disk) && task->blocked)
		disk_post_flush(trace, cpu, task);
	cause_find(trace, cpu, task, record, &sleep);
	return account_close(trace, task, &sleep);
}

/* Adds a sleep to what it was for: a lock, or a mapped file. waker may be NULL. */
static void charge_sleep(struct trace *trace, struct tracked_task *task, struct tracked_task *waker,
			 u64 ns)
{
	if (!task->call.active && !task->blocked)
		task->uring_charged = trace->now;
	if (ki_role_is_futex(task->call.role)) {
		if (task->described && !trace_tells_modes(&trace->result))
			futex_end_sleep(trace, task, waker, ns);
		else if (waker && ki_role_is_futex(call_role(waker)))
			waker->ended_ns += ns;
	} else if (task->call.nr < 0) {
		if (task->blocked && task->faulted_file) {
			task->faulted_file->total_ns += ns;
			task->faulted_file->max_ns = max(task->faulted_file->max_ns, ns);
		}
	} else if (waker) {
		lock_end_sleep(trace, task, waker, ns);
	}
}

void sched_wakeup(struct trace *trace, struct tracked_cpu *cpu, const struct ki_wakeup *record)
{
	struct tracked_task *task =
		record->target_tid > 0 ? task_find(trace, record->target_tid, 0) : NULL;
	struct tracked_task *waker = record->h.tid > 0 ? cpu->task : NULL;
	s32 target_cpu = (u32)record->target_cpu < KI_MAX_CPUS ? record->target_cpu : -1;
	u64 slept = 0;

	if (!task)
		return;
	note_cpu(task, target_cpu);
	join_if_new(trace, task);
	if (!task->seen && task->open && waker && call_role(waker) == KI_ROLE_FORK) {
		task_born(task, trace->now);
		task->pub.parent = &waker->pub;
	}
	if (task->state == TRACE_RUN) {
		task->woken_running = trace->now;
	} else if (task->state != TRACE_RUNQ || account_blind_until(trace, task)) {
		/* A task that has just been made has not slept. */
		if (task->seen || task->open)
			slept = end_sleep(trace, cpu, task, record);
		if (slept)
			charge_sleep(trace, task, waker, slept);
		account_enter(trace, task, TRACE_RUNQ);
		task->queue_cpu = target_cpu;
	}
	tally_time(tally_of(trace, task, TALLY_WAKER, waker), slept);
	if (waker)
		tally_time(tally_of(trace, waker, TALLY_WAKEE, task), slept);
}
