// SPDX-License-Identifier: GPL-2.0-or-later
/* What samples add to the trace: the code that a task ran, better stacks, and its page faults. */
#include "analysis/trace/stacks.h"
#include "analysis/trace/state.h"

/* The task of a sample, or NULL if the trace does not cover that task and time. */
static struct tracked_task *sampled_task(struct trace *trace, u64 time, s32 tid)
{
	struct tracked_task *task;

	if (time >= trace->edge)
		trace_advance(trace, time);
	if (!trace->in_window || trace->past_window || time < trace->result.start)
		return NULL;
	task = map_get_pointer(&trace->tids, tid);
	return task && !task->pub.dead ? task : NULL;
}

/* Where the samples are counted that hit while the records put a task in its present mode. */
static struct mode_samples *mode_samples_of(struct mode_samples *modes,
					    const struct tracked_cpu *cpu)
{
	if (cpu->depth || cpu->task->is_kernel)
		return NULL;
	return &modes[cpu->mode == TRACE_SYSTEM ? TRACE_SYSTEM : TRACE_USER];
}

static void count_mode(struct mode_samples *counts, const struct call_stack *calls, u64 weight)
{
	if (!counts)
		return;
	counts->all += weight;
	if (!call_stack_kernel_depth(calls))
		return;
	counts->in_kernel += weight;
	if (calls->depth == 1)
		return;
	counts->with_callers++;
	counts->in_fault += call_stack_in_fault(calls);
}

const struct trace_task *trace_clock_sample(struct trace *trace, u64 time,
					    const struct trace_stack *stack, u64 weight,
					    bool is_time)
{
	const struct profile_stack *sample = stack->sample;
	struct tracked_task *task = sampled_task(trace, time, sample->task->tid);
	struct tracked_cpu *cpu = sample->cpu < KI_MAX_CPUS ? trace->cpus[sample->cpu] : NULL;
	struct trace_tally *tally;

	if (!task)
		return NULL;
	if (cpu && cpu->task == task) {
		count_mode(mode_samples_of(task->mode_samples, cpu), &sample->calls, weight);
		count_mode(mode_samples_of(cpu->mode_samples, cpu), &sample->calls, weight);
	}
	if (task->pub.followed)
		trace_notify(
			trace, sample,
			(&(struct trace_sample){ &task->pub, time, is_time ? weight : 0, stack }));
	serial_take_sample(trace, task, time, stack);
	if (!filter_cpu(&trace->config.filter, sample->cpu))
		return &task->pub;
	tally = tally_of(trace, task, TALLY_SAMPLE, stack);
	tally->count++;
	tally->profile.weight += weight;
	return &task->pub;
}

void trace_switch_sample(struct trace *trace, u64 time, const struct trace_stack *sampled)
{
	const struct call_stack *calls = &sampled->sample->calls;
	struct tracked_task *task;

	if (time >= trace->edge)
		trace_advance(trace, time);
	task = map_get_pointer(&trace->tids, sampled->sample->task->tid);
	if (task && task->state != TRACE_RUN && task->stack && !task->stack->sample &&
	    call_stack_kernel_depth(calls) < calls->depth)
		task->stack = stack_with_user_frames(trace, task->stack, sampled);
}

void trace_probe_call(struct trace *trace, s32 tid, struct trace_probe_call *call)
{
	struct tracked_task *task = sampled_task(trace, call->end, tid);

	if (!task || !task->pub.followed)
		return;
	call->task = &task->pub;
	trace_notify(trace, probe_call, call);
}

/* Samples without callers cannot tell a fault from the way into a call, but the ticks can. */
static void count_tick(struct trace *trace, struct tracked_cpu *cpu,
		       const struct trace_stack *stack)
{
	struct mode_samples *counts = mode_samples_of(cpu->task->mode_samples, cpu);
	const struct location *room[REC_MAX_DEPTH];
	struct stack_segment segment = stack_find(&stack->stored, STACK_KERNEL);
	struct stack kernel = { segment.frames, min(segment.count, (u32)REC_MAX_DEPTH) };
	struct call_stack calls;

	if (!counts || kernel.count < 2)
		return;
	calls = call_stack_resolve(trace->config.symbols, 0, trace->now, &kernel, true, room);
	counts->with_callers++;
	counts->in_fault += call_stack_in_fault(&calls);
}

void samples_take_hardclock(struct trace *trace, struct tracked_cpu *cpu,
			    const struct ki_hardclock *record)
{
	struct tracked_task *task = cpu->task ?: &trace->nobody;
	const struct trace_stack *stack;
	struct trace_tally *tally;
	struct trace_sample tick;

	if (record->h.tid > 0 && cpu->task && !task->pub.followed)
		task_follow(trace, task);
	trace->samples_tasks |= record->h.tid > 0;
	if (ki_hardclock_mode(record) == KI_MODE_IDLE ||
	    !filter_cpu(&trace->config.filter, cpu->pub.cpu))
		return;
	stack = stack_intern(trace, task, record->stack, record->depth);
	tally = tally_of(trace, task, TALLY_PROFILE, stack);
	tally->count++;
	tally->profile.weight++;
	tick = (struct trace_sample){ &task->pub, trace->now, 0, stack };
	if (task->pub.followed)
		trace_notify(trace, tick, &tick);
	if (task->pub.followed && !trace->config.has_samples)
		trace_notify(trace, sample, &tick);
	serial_take_sample(trace, task, trace->now, trace->config.has_samples ? NULL : stack);
	if (trace->config.samples_tell_modes && trace->in_window && cpu->task && stack)
		count_tick(trace, cpu, stack);
}

static u64 share_of(u64 ns, u64 part, u64 whole)
{
	return whole ? min((u64)((double)ns * (double)part / (double)whole), ns) : 0;
}

/* Moves to system time the share of user time that the samples found in the kernel. */
static u64 move_to_system(u64 *mode_ns, const struct mode_samples *user)
{
	u64 ns = share_of(mode_ns[TRACE_USER], user->in_kernel, user->all);

	mode_ns[TRACE_USER] -= ns;
	mode_ns[TRACE_SYSTEM] += ns;
	return ns;
}

void samples_split_modes(struct trace *trace)
{
	if (!trace->config.samples_tell_modes)
		return;
	trace->result.tells_faults = true;
	for (u32 i = 0; i < trace->cpu_limit; i++)
		if (trace->cpus[i])
			move_to_system(trace->cpus[i]->pub.mode_ns,
				       &trace->cpus[i]->mode_samples[TRACE_USER]);
	for (size_t i = 0; i < trace->tasks.count; i++) {
		struct tracked_task *task = trace->tasks.items[i];
		const struct mode_samples *user = &task->mode_samples[TRACE_USER];
		const struct mode_samples *system = &task->mode_samples[TRACE_SYSTEM];
		u64 in_calls = share_of(task->pub.mode_ns[TRACE_SYSTEM], system->in_fault,
					system->with_callers);
		u64 moved = move_to_system(task->pub.mode_ns, user);

		task->pub.fault_ns =
			in_calls + (user->with_callers ?
					    share_of(moved, user->in_fault, user->with_callers) :
					    moved);
	}
}
