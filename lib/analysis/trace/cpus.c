// SPDX-License-Identifier: GPL-2.0-or-later
/* The books of each CPU: who is on it and in which mode, its interrupts, idle states and clock. */
#include "analysis/trace/state.h"

/* A running task has a hardclock sample every 10 ms. */
#define MAX_SILENT_RUN_NS (100 * NS_PER_MS)

static void place_cpu(struct trace *trace, struct tracked_cpu *cpu)
{
	const struct ki_cpu_place *place = ki_names_cpu(trace->config.names, cpu->pub.cpu);

	cpu->pub.node = -1;
	if (!place)
		return;
	cpu->pub.node = place->node >= 0 ? place->node : place->package;
	for (s32 i = 0; place->core >= 0 && (u32)i < trace->cpu_limit && !cpu->sibling; i++) {
		const struct ki_cpu_place *other = ki_names_cpu(trace->config.names, i);

		if (!trace->cpus[i] || !other || other->core != place->core ||
		    other->package != place->package)
			continue;
		cpu->sibling = trace->cpus[i]->sibling ?: trace->cpus[i];
		trace->cpus[i]->sibling = cpu;
	}
}

static bool runs_followed(const struct tracked_cpu *cpu)
{
	return cpu->task && cpu->task->pub.followed;
}

/* Posts the time for which the threads of a core have been busy together. */
static void charge_core(const struct trace *trace, struct tracked_cpu *first)
{
	struct tracked_cpu *cpu = first;
	unsigned int busy = 0;

	do
		busy += runs_followed(cpu);
	while ((cpu = cpu->sibling) != first);
	do {
		if (busy > 1 && runs_followed(cpu))
			cpu->pub.shared_ns += trace->now - cpu->core_mark;
		cpu->core_mark = trace->now;
	} while ((cpu = cpu->sibling) != first);
}

struct tracked_cpu *cpu_create(struct trace *trace, s32 number)
{
	struct tracked_cpu *cpu = g_new0(struct tracked_cpu, 1);

	cpu->pub.cpu = number;
	cpu->pub.mode_ns[TRACE_UNSEEN] = trace->epoch - trace->result.start;
	cpu->tid = TID_UNKNOWN;
	cpu->mode = MODE_UNSURE;
	cpu->confirmed = cpu->mark = cpu->slice_start = trace->epoch;
	cpu->fresh = true;
	place_cpu(trace, cpu);
	trace->cpu_limit = max(trace->cpu_limit, number + 1U);
	return trace->cpus[number] = cpu;
}

static enum trace_mode irq_mode(const struct trace_irq *irq)
{
	return irq->kind == TRACE_IRQ_SOFT ? TRACE_SOFTIRQ : TRACE_HARDIRQ;
}

static void charge(struct tracked_cpu *cpu, u64 time)
{
	u64 ns = time - min(time, cpu->mark);

	cpu->mark += ns;
	if (!cpu->depth) {
		cpu->slice_ns[cpu->mode] += ns;
		return;
	}
	cpu->slice_ns[irq_mode(cpu->nest[cpu->depth - 1].irq)] += ns;
	cpu->nest[cpu->depth - 1].ns += ns;
}

/* The task turns out to be in this mode. */
void cpu_settle_mode(struct tracked_cpu *cpu, enum trace_mode mode)
{
	cpu->slice_ns[mode] += cpu->slice_ns[MODE_UNSURE];
	cpu->slice_ns[MODE_UNSURE] = 0;
	cpu->mode = mode;
}

static void move_time(u64 *ns, enum trace_mode from, enum trace_mode to, u64 amount)
{
	ns[from] -= amount;
	ns[to] += amount;
}

/* A record is missing, so the time since the latest change of mode cannot be divided. */
static void doubt_since_mark(struct trace *trace, struct tracked_cpu *cpu)
{
	cpu->slice_ns[TRACE_UNDIVIDED] += trace->now - cpu->mark;
	cpu->mark = trace->now;
	trace_infer_loss(trace);
}

/* A call's enter or exit is missing: the task changed mode at some time since its last one. */
void cpu_doubt_mode(struct trace *trace, struct tracked_cpu *cpu)
{
	struct tracked_task *task = cpu->task;
	enum trace_mode mode = cpu->mode;

	move_time(cpu->slice_ns, mode, TRACE_UNDIVIDED, cpu->slice_ns[mode] - cpu->mode_base_ns);
	move_time(task->pub.mode_ns, mode, TRACE_UNDIVIDED,
		  min(task->mode_run_ns, task->pub.mode_ns[mode]));
	move_time(cpu->pub.mode_ns, mode, TRACE_UNDIVIDED,
		  min(task->mode_run_ns, cpu->pub.mode_ns[mode]));
	doubt_since_mark(trace, cpu);
}

/* The interrupts that are nested deeper than `depth` have ended without a record. */
void cpu_abandon_interrupts(struct trace *trace, struct tracked_cpu *cpu, u32 depth)
{
	for (; cpu->depth > depth; cpu->depth--)
		if (!trace->preempts_interrupts)
			doubt_since_mark(trace, cpu);
}

/* When the hypervisor took the CPU is not known, so both modes give up their share. */
static void take_steal(u64 *ns, u64 steal_ns)
{
	u64 busy = ns[TRACE_USER] + ns[TRACE_SYSTEM], from_user;

	if (!steal_ns || !busy)
		return;
	steal_ns = min(steal_ns, busy);
	from_user = min((u64)((double)ns[TRACE_USER] / busy * steal_ns), ns[TRACE_USER]);
	from_user = min(from_user, steal_ns);
	move_time(ns, TRACE_USER, TRACE_STEAL, from_user);
	move_time(ns, TRACE_SYSTEM, TRACE_STEAL, min(steal_ns - from_user, ns[TRACE_SYSTEM]));
}

static void post_run(struct trace *trace, struct tracked_cpu *cpu, u64 steal_ns, bool cut)
{
	struct tracked_task *task = cpu->task;
	struct trace_interval run = account_start(task, TRACE_RUN, cpu->mark);
	u64 *ns = cpu->slice_ns;

	task->mode_run_ns += ns[cpu->mode] - cpu->mode_base_ns;
	move_time(ns, MODE_UNSURE, task->is_kernel ? TRACE_SYSTEM : TRACE_USER, ns[MODE_UNSURE]);
	take_steal(ns, steal_ns);
	run.open_ended = cut;
	if (account_close(trace, task, &run))
		for (int mode = 0; mode < TRACE_IDLE; mode++)
			task->pub.mode_ns[mode] += ns[mode];
	task->mode = cpu->mode;
}

/*
 * Posts the slice so far; `cut` if no switch ended it. The occupant stays, unless the caller then
 * changes it.
 */
void cpu_end_slice(struct trace *trace, struct tracked_cpu *cpu, u64 time, u64 steal_ns, bool cut)
{
	bool seen = cpu->task ? cpu->task->pub.followed : !cpu->tid && !trace_is_filtered(trace);
	u64 *ns = cpu->slice_ns;

	charge(cpu, time);
	rivals_note_slice(trace, cpu, cpu->mark);
	if (cpu->task) {
		post_run(trace, cpu, steal_ns, cut);
	} else if (seen) {
		move_time(ns, MODE_UNSURE, TRACE_IDLE, ns[MODE_UNSURE]);
		move_time(ns, TRACE_UNDIVIDED, TRACE_UNSEEN, ns[TRACE_UNDIVIDED]);
	}
	seen = seen && trace_has(trace, KI_SCHED_SWITCH);
	for (int mode = 0; mode < TRACE_MODES; mode++) {
		bool is_irq = mode == TRACE_HARDIRQ || mode == TRACE_SOFTIRQ;

		cpu->pub.mode_ns[seen || is_irq ? mode : TRACE_UNSEEN] += ns[mode];
		ns[mode] = 0;
	}
	cpu->slice_start = cpu->mark;
	cpu->mode_base_ns = 0;
}

/* Posts everything up to now. */
void cpu_close(struct trace *trace, struct tracked_cpu *cpu)
{
	if (cpu->flush.disk)
		disk_post_flush(trace, cpu, NULL);
	/* No later record can show that the task's last switch is missing, but its silence does. */
	if (cpu->task && trace->samples_tasks && trace->now - cpu->confirmed > MAX_SILENT_RUN_NS)
		cpu_lose_track(trace, cpu, cpu->confirmed);
	cpu_end_slice(trace, cpu, trace->now, 0, true);
	cpu_close_power(trace, cpu);
	if (cpu->sibling)
		charge_core(trace, cpu);
}

u64 cpus_any_idle_ns(const struct trace *trace)
{
	return trace->any_idle_ns + (trace->nr_idle ? trace->now - trace->any_idle_mark : 0);
}

void cpu_occupy(struct trace *trace, struct tracked_cpu *cpu, s32 tid, struct tracked_task *task)
{
	trace->any_idle_ns = cpus_any_idle_ns(trace);
	trace->any_idle_mark = trace->now;
	trace->nr_idle += !tid - !cpu->tid;
	if (cpu->sibling)
		charge_core(trace, cpu);
	cpu->tid = tid;
	cpu->task = task;
	cpu->mode = task ? task->mode : MODE_UNSURE;
	cpu->fresh = cpu->loss_explains = false;
	cpu->has_msr = false;
	cpu->switched = 0;
}

/* What ran on the CPU after `time` is not known, nor what became of the task that was there. */
void cpu_lose_track(struct trace *trace, struct tracked_cpu *cpu, u64 time)
{
	cpu_end_slice(trace, cpu, time, 0, true);
	if (cpu->task) {
		account_enter(trace, cpu->task, TRACE_UNKNOWN);
		cpu->task->stack = NULL;
	}
	cpu_occupy(trace, cpu, TID_UNKNOWN, NULL);
	cpu->depth = 0;
	cpu->knows_depth = false;
	cpu->loss_explains = true;
	cpu->idle_state = NULL;
}

void cpu_gap(struct trace *trace, struct tracked_cpu *cpu, const struct ki_gap *gap)
{
	struct trace_period blind = { cpu->pub.records || !cpu->fresh ? trace->now : trace->epoch,
				      gap->until };

	trace->result.lost += gap->lost;
	cpu->pub.lost += gap->lost;
	cpu_lose_track(trace, cpu, trace->now);
	cpu_close_power(trace, cpu);
	cpu->khz = 0;
	if (!cpu->gaps.count)
		*array_push(&trace->lossy_cpus) = cpu;
	*array_push(&cpu->gaps) = blind;
	trace->blind_until = max(trace->blind_until, blind.until);
}

static enum trace_irq_kind irq_kind(u32 type)
{
	if (type == KI_IRQ_HANDLER_ENTRY || type == KI_IRQ_HANDLER_EXIT)
		return TRACE_IRQ_HARD;
	return type == KI_SOFTIRQ_ENTRY || type == KI_SOFTIRQ_EXIT ? TRACE_IRQ_SOFT : TRACE_IRQ_IPI;
}

static struct trace_irq *irq_of(struct trace *trace, const struct ki_header *record)
{
	enum trace_irq_kind kind = irq_kind(record->type);
	s32 number = ((const struct ki_vector *)record)->vec;
	u64 key = (u64)record->cpu << 34 | (u64)kind << 32 | (u32)number;
	struct trace_irq *irq = map_get_pointer(&trace->irqs, key);
	const char *name = "call_function";

	if (irq)
		return irq;
	irq = pool_take(&trace->pool, sizeof(*irq));
	must(map_set_pointer(&trace->irqs, key, irq));
	*array_push(&trace->irq_list) = irq;
	*irq = (struct trace_irq){ .kind = kind, .number = number, .cpu = record->cpu };
	if (kind == TRACE_IRQ_HARD)
		name = ((const struct ki_irq_entry *)record)->name;
	else if (kind == TRACE_IRQ_SOFT)
		name = ki_softirq_name(number) ?: "";
	snprintf(irq->name, sizeof(irq->name), "%.*s", KI_COMM_LEN, name);
	return irq;
}

void cpu_irq_entry(struct trace *trace, struct tracked_cpu *cpu, const struct ki_header *record)
{
	struct trace_irq *irq = irq_of(trace, record);

	irq->count++;
	/* Without its exit, the next type, an entry would make all that follows interrupt time. */
	if (!trace_has(trace, record->type + 1))
		return;
	/* Only a hard interrupt can begin inside another, and only inside a soft one. */
	cpu_abandon_interrupts(trace, cpu,
			       irq->kind != TRACE_IRQ_SOFT && cpu->depth &&
				       cpu->nest[0].irq->kind == TRACE_IRQ_SOFT);
	cpu->knows_depth = true;
	charge(cpu, record->time);
	cpu->nest[cpu->depth].irq = irq;
	cpu->nest[cpu->depth].start = trace->now;
	cpu->nest[cpu->depth++].ns = 0;
}

void cpu_irq_exit(struct trace *trace, struct tracked_cpu *cpu, const struct ki_header *record)
{
	enum trace_irq_kind kind = irq_kind(record->type);
	struct trace_irq *irq;

	cpu->completed = 0;
	if (unlikely(cpu->flush.disk))
		disk_post_flush(trace, cpu, NULL);
	if (kind == TRACE_IRQ_SOFT && cpu->depth)
		cpu_abandon_interrupts(trace, cpu, cpu->nest[0].irq->kind == TRACE_IRQ_SOFT);
	irq = cpu->depth ? cpu->nest[cpu->depth - 1].irq : NULL;
	if (!irq || irq->kind != kind) {
		if (cpu->knows_depth && !trace->preempts_interrupts &&
		    trace_has_seen(trace, record->type - 1))
			doubt_since_mark(trace, cpu);
		return;
	}
	charge(cpu, record->time);
	cpu->depth--;
	trace->step.latency = trace->now - cpu->nest[cpu->depth].start;
	irq->total_ns += cpu->nest[cpu->depth].ns;
	irq->max_ns = max(irq->max_ns, cpu->nest[cpu->depth].ns);
}

/* Posts the idle state and the frequency up to now. */
void cpu_close_power(struct trace *trace, struct tracked_cpu *cpu)
{
	struct trace_cpu *pub = &cpu->pub;

	if (cpu->idle_state)
		cpu->idle_state->total_ns += trace->now - cpu->idle_since;
	if (cpu->khz) {
		pub->khz_known_ns += trace->now - cpu->khz_since;
		pub->khz_ns += (double)cpu->khz * (trace->now - cpu->khz_since);
		pub->min_khz = min(pub->min_khz ?: cpu->khz, cpu->khz);
		pub->max_khz = max(pub->max_khz, cpu->khz);
	}
	cpu->idle_since = cpu->khz_since = trace->now;
}

void cpu_power(struct trace *trace, struct tracked_cpu *cpu, const struct ki_header *record)
{
	const struct ki_power_start *start = (const void *)record;
	const struct ki_power_freq *change = (const void *)record;

	if (record->type == KI_POWER_FREQ) {
		cpu = change->target_cpu < KI_MAX_CPUS ? cpu_get(trace, change->target_cpu) : NULL;
		if (!cpu)
			return;
		cpu_close_power(trace, cpu);
		cpu->khz = change->freq;
		cpu->pub.frequency_changes++;
		return;
	}
	cpu_close_power(trace, cpu);
	if (record->type == KI_POWER_END && cpu->idle_state)
		trace->step.latency = trace->now - cpu->idle_start;
	cpu->idle_state = NULL;
	cpu->idle_start = trace->now;
	if (record->type == KI_POWER_START && start->state < TRACE_IDLE_STATES) {
		cpu->idle_state = &cpu->pub.idle_states[start->state];
		cpu->idle_state->count++;
	}
}
