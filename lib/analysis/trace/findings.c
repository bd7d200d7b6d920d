// SPDX-License-Identifier: GPL-2.0-or-later
/* What in the result deserves attention first. docs/findings.md lists the thresholds. */
#include "analysis/trace/findings.h"

#include <sched.h>

#include "analysis/trace/locks.h"
#include "analysis/trace/state.h"

#define MAX_OF_A_KIND 3

#define CROWDED_SHARE 0.25
#define IDLE_ELSEWHERE_SHARE 0.5
#define THROTTLED_SHARE 0.1
#define THROTTLED_TIMES 3
#define DELAY_NS (100 * NS_PER_MS)
#define DELAY_SHARE 0.05
#define NORMAL_PRIORITY 120
#define SLOW_IO_MEAN_NS (20 * NS_PER_MS)
#define SLOW_IO_TAIL_NS (200 * NS_PER_MS)
#define SLOW_IO_STUCK_NS NS_PER_S
#define SLOW_IO_SHARE 0.1
#define SLOW_IO_REQUESTS 5
#define REQUEUES 100
#define REQUEUE_SHARE 0.5
#define STORM_HARD_SHARE 0.1
#define STORM_HARD_RATE 5000
#define STORM_SHARE 0.3
#define STORM_INTERRUPTS 50
#define FAILED_CALLS 200
#define FAILED_RATE 100
#define FAILED_SHARE 0.5
#define POLLED_CALLS 10000
#define POLLED_SHARE 0.95
#define SPIN_SHARE 0.1
#define STEAL_SHARE 0.25

static void finding_free(struct trace_finding *finding)
{
	free(finding->text);
	free(finding->evidence);
	free(finding->command);
}

/* Takes over the three texts. */
static void add(struct trace *trace, const char *kind, u64 cost_ns, char *text, char *evidence,
		char *command)
{
	*array_push(&trace->result.findings) =
		(struct trace_finding){ kind, cost_ns, text, evidence, command };
}

static u64 span_of(const struct trace *trace)
{
	return trace_span(&trace->result);
}

static double per_second(const struct trace *trace, u64 count)
{
	return (double)count * NS_PER_S / max(span_of(trace), 1ULL);
}

static const struct trace_tally *longest(const struct trace_tally *list)
{
	const struct trace_tally *best = list;

	tally_for_each(list, tally)
		if (tally->total_ns > best->total_ns)
			best = tally;
	return best;
}

static u64 crowded_ns(const struct trace_task *task)
{
	return task->state_ns[TRACE_RUNQ] - task->held_ns;
}

static char *describe_victim(const struct trace_cpu *cpu, const struct trace_task *task)
{
	const struct trace_tally *rival = task ? longest(task->tallies[TALLY_RIVAL]) : NULL;
	__auto_free char *behind = NULL, *victim = NULL;

	/* The trace does not show whom an untraced task handed the CPU on to. */
	if (rival && !rival->of.task->followed)
		behind = say(", behind untraced tasks; a system-wide trace would name them");
	else if (rival)
		behind = say(", longest behind %s", trace_task_label(rival->of.task).text);
	if (task)
		victim = say(" %s ran for %s and queued for %s%s.", trace_task_label(task).text,
			     format_ns(task->state_ns[TRACE_RUN]).text,
			     format_ns(crowded_ns(task)).text, behind ?: "");
	return say("%llu waits; median %s, 99th percentile %s.%s", cpu->runq.count,
		   format_ns(histogram_percentile(&cpu->runq, 50)).text,
		   format_ns(histogram_percentile(&cpu->runq, 99)).text, victim ?: "");
}

static void find_crowding(struct trace *trace)
{
	const struct trace_result *result = &trace->result;
	const struct trace_task *victims[KI_MAX_CPUS] = { 0 };

	for (size_t i = 0; i < result->tasks.count; i++) {
		const struct trace_task *task = result->tasks.items[i];

		if (task->cpu >= 0 &&
		    (!victims[task->cpu] || crowded_ns(task) > crowded_ns(victims[task->cpu])))
			victims[task->cpu] = task;
	}
	for (size_t i = 0; i < result->cpus.count; i++) {
		const struct trace_cpu *cpu = result->cpus.items[i];
		bool beside_idle = cpu->idle_elsewhere_ns >= IDLE_ELSEWHERE_SHARE * cpu->crowded_ns;

		if (!is_costly(cpu->crowded_ns, CROWDED_SHARE, span_of(trace)))
			continue;
		add(trace, "runq", cpu->crowded_ns,
		    say("CPU %d is crowded%s: tasks queued for it for %s in all.%s", cpu->cpu,
			beside_idle ? " while another is idle" : "",
			format_ns(cpu->crowded_ns).text,
			beside_idle ? " Check their CPU affinity." : ""),
		    describe_victim(cpu, victims[cpu->cpu]),
		    say("cpus tasks --cpu=%d --sort=runq", cpu->cpu));
	}
}

static bool same_cgroup(const char *a, const char *b)
{
	return a == b || (a && b && !strcmp(a, b));
}

static void find_throttling(struct trace *trace, const struct trace_container *container)
{
	const struct trace_result *result = &trace->result;
	const struct trace_task *worst = NULL;
	u64 holds = 0;

	if (!is_costly(container->held_ns, THROTTLED_SHARE,
		       container->state_ns[TRACE_RUN] + container->state_ns[TRACE_RUNQ]))
		return;
	for (size_t i = 0; i < result->tasks.count; i++) {
		const struct trace_task *task = result->tasks.items[i];

		if (!same_cgroup(task->cgroup, container->cgroup))
			continue;
		holds += task->holds;
		if (!worst || task->held_ns > worst->held_ns)
			worst = task;
	}
	if (!worst || holds < THROTTLED_TIMES)
		return;
	add(trace, "throttled", container->held_ns,
	    say("A CPU quota throttles %s%s: it was held back for %s. Check cpu.max.",
		container->cgroup ? "cgroup " : "",
		container->cgroup ?: trace_task_label(worst).text,
		format_ns(container->held_ns).text),
	    say("%llu times a runnable task was taken off a CPU that then went idle. "
		"%s ran for %s and was held back for %s.",
		holds, trace_task_label(worst).text, format_ns(worst->state_ns[TRACE_RUN]).text,
		format_ns(worst->held_ns).text),
	    say("containers tasks --tid=%d", worst->tid));
}

static void find_slow_io(struct trace *trace, const struct trace_disk *disk)
{
	struct trace_disk_op all = trace_disk_total(disk);
	u64 count = all.service.count, total_ns = all.queue.total + all.service.total;
	u64 tail_ns = histogram_percentile(&all.service, 99);
	struct figure dev = trace_dev_text(disk->dev);

	if (disk->requeues >= REQUEUES && disk->requeues >= REQUEUE_SHARE * count &&
	    is_costly(all.queue.total, SLOW_IO_SHARE, span_of(trace)))
		add(trace, "requeues", min(all.queue.total, span_of(trace)),
		    say("Disk %s turns requests away, and they queue again. Check its queue depth.",
			disk->name ?: dev.text),
		    say("%llu requeues for %llu requests, which queued for %s in all.",
			disk->requeues, count, format_ns(all.queue.total).text),
		    say("disks --dev=%s", dev.text));
	if (count < SLOW_IO_REQUESTS || !is_costly(total_ns, SLOW_IO_SHARE, span_of(trace)) ||
	    (total_ns / count < SLOW_IO_MEAN_NS && tail_ns < SLOW_IO_TAIL_NS &&
	     all.service.max < SLOW_IO_STUCK_NS))
		return;
	add(trace, "slow_io", min(total_ns, disk->busy_ns ?: total_ns),
	    say("Slow I/O on disk %s: a request takes %s on average.", disk->name ?: dev.text,
		format_ns(total_ns / count).text),
	    say("%llu requests spent %s in the queue and %s in the device, on average; the 99th "
		"percentile there is %s, and the longest %s. Up to %llu were in flight.",
		count, format_ns(all.queue.total / count).text,
		format_ns(all.service.total / count).text, format_ns(tail_ns).text,
		format_ns(all.service.max).text, disk->max_in_flight),
	    say("disks --dev=%s", dev.text));
}

static void find_storm(struct trace *trace, const struct trace_irq *irq)
{
	double rate = per_second(trace, irq->count);
	bool soft = irq->kind == TRACE_IRQ_SOFT;
	bool heavy = irq->count >= STORM_INTERRUPTS &&
		     is_costly(irq->total_ns, STORM_SHARE, span_of(trace));
	bool frequent = !soft && rate >= STORM_HARD_RATE &&
			is_costly(irq->total_ns, STORM_HARD_SHARE, span_of(trace));

	if (!heavy && !frequent)
		return;
	add(trace, "irq_storm", irq->total_ns,
	    say("Interrupt storm: %s %d (%s) takes %.0f%% of CPU %d.",
		soft ? "softirq" : "interrupt", irq->number, irq->name,
		100.0 * irq->total_ns / span_of(trace), irq->cpu),
	    say("%llu of them, %.0f a second, taking %s each on average.", irq->count, rate,
		format_ns(irq->total_ns / irq->count).text),
	    say("irqs cpus --cpu=%d", irq->cpu));
}

static void find_failures(struct trace *trace, const struct trace_task *task,
			  const struct trace_tally *calls)
{
	bool failing = calls->call.faults >= FAILED_CALLS &&
		       calls->call.faults >= FAILED_SHARE * calls->count;
	bool polling = calls->errors >= POLLED_CALLS && calls->last_error == EAGAIN &&
		       calls->errors >= POLLED_SHARE * calls->count;
	u64 cost_ns;
	char name[24];

	if ((!failing && !polling) || per_second(trace, calls->errors) < FAILED_RATE)
		return;
	cost_ns = (u64)((double)calls->total_ns * calls->errors / calls->count);
	add(trace, "errors", cost_ns,
	    say("Failing calls: %.0f%% of the %s calls of %s fail%s.",
		100.0 * calls->errors / calls->count,
		ki_syscall_name(name, calls->of.is32bit, calls->of.nr), trace_task_label(task).text,
		failing ? "" : ", as it polls without waiting"),
	    say("%llu of %llu failed, the last with %s. They took about %s.", calls->errors,
		calls->count, ki_errno_name(calls->last_error) ?: "an unknown error",
		format_ns(cost_ns).text),
	    say("syscalls --tid=%d --sort=errors", task->tid));
}

/* A task that has work to do makes other calls between its polls. */
static void find_polling(struct trace *trace, const struct trace_task *task,
			 const struct trace_tally *calls)
{
	char name[24];

	if (ki_syscall_role(calls->of.is32bit, calls->of.nr) != KI_ROLE_POLL ||
	    calls->count < POLLED_CALLS || calls->call.sleep_ns > SPIN_SHARE * calls->total_ns ||
	    calls->count < POLLED_SHARE * trace_tallies_count(task->tallies[TALLY_SYSCALL]) ||
	    !is_costly(calls->total_ns, SPIN_SHARE, span_of(trace)))
		return;
	add(trace, "polling", calls->total_ns,
	    say("Busy polling: %s calls %s over and over, without waiting. Check its timeout.",
		trace_task_label(task).text,
		ki_syscall_name(name, calls->of.is32bit, calls->of.nr)),
	    say("%llu calls, %.0f a second, took %s.", calls->count,
		per_second(trace, calls->count), format_ns(calls->total_ns).text),
	    say("syscalls profile --tid=%d", task->tid));
}

/* One long wait for a CPU, where no CPU is crowded on the whole. A niced task has asked for it. */
static void find_delay(struct trace *trace)
{
	const struct trace_result *result = &trace->result;
	const struct trace_task *worst = NULL;
	const struct trace_tally *rival;

	for (size_t i = 0; i < result->tasks.count; i++) {
		const struct trace_task *task = result->tasks.items[i];

		if (task->runq_max_ns >= DELAY_NS && task->prio <= NORMAL_PRIORITY &&
		    task->policy != SCHED_IDLE && task->held_ns < task->runq_max_ns &&
		    (!worst || task->runq_max_ns > worst->runq_max_ns))
			worst = task;
	}
	if (!worst || !is_costly(worst->runq_max_ns, DELAY_SHARE, span_of(trace)))
		return;
	rival = longest(worst->tallies[TALLY_RIVAL]);
	add(trace, "runq_delay", worst->runq_max_ns,
	    say("%s once waited %s for a CPU. Check for real-time tasks and CPU affinity.",
		trace_task_label(worst).text, format_ns(worst->runq_max_ns).text),
	    say("It queued for %s in all%s%s.", format_ns(worst->state_ns[TRACE_RUNQ]).text,
		rival ? ", longest behind " : "",
		rival ? trace_task_label(rival->of.task).text : ""),
	    say("tasks --tid=%d", worst->tid));
}

static void find_steal(struct trace *trace, const struct trace_cpu *cpu)
{
	u64 steal_ns = cpu->mode_ns[TRACE_STEAL];

	if (!is_costly(steal_ns, STEAL_SHARE, span_of(trace)))
		return;
	add(trace, "steal", steal_ns,
	    say("The hypervisor took CPU %d away for %.0f%% of the time.", cpu->cpu,
		100.0 * steal_ns / span_of(trace)),
	    say("Its tasks lost %s, and had it for %s.", format_ns(steal_ns).text,
		format_ns(cpu->mode_ns[TRACE_USER] + cpu->mode_ns[TRACE_SYSTEM]).text),
	    say("cpus tasks --cpu=%d --sort=steal", cpu->cpu));
}

static int by_cost(const void *first, const void *second)
{
	const struct trace_finding *a = first, *b = second;

	return compare(b->cost_ns, a->cost_ns) ?: strcmp(a->text, b->text);
}

/* A hundred crowded CPUs must not push the one slow disk off the screen. */
static void rank(struct trace_result *result)
{
	struct trace_finding *findings = result->findings.items;
	size_t kept = 0;

	array_sort(&result->findings, by_cost);
	for (size_t i = 0; i < result->findings.count; i++) {
		size_t alike = 0;

		for (size_t j = 0; j < kept; j++)
			alike += !strcmp(findings[j].kind, findings[i].kind);
		if (alike < MAX_OF_A_KIND)
			findings[kept++] = findings[i];
		else
			finding_free(&findings[i]);
	}
	result->findings.count = kept;
}

void findings_make(struct trace *trace)
{
	struct trace_result *result = &trace->result;

	find_crowding(trace);
	for (size_t i = 0; i < result->containers.count; i++)
		find_throttling(trace, &result->containers.items[i]);
	if (!result->findings.count)
		find_delay(trace);
	for (size_t i = 0; i < result->disks.count; i++)
		find_slow_io(trace, result->disks.items[i]);
	for (size_t i = 0; i < result->irqs.count; i++)
		find_storm(trace, result->irqs.items[i]);
	for (size_t i = 0; i < result->tasks.count; i++)
		tally_for_each(result->tasks.items[i]->tallies[TALLY_SYSCALL], calls) {
			find_failures(trace, result->tasks.items[i], calls);
			find_polling(trace, result->tasks.items[i], calls);
		}
	for (size_t i = 0; i < result->cpus.count; i++)
		find_steal(trace, result->cpus.items[i]);
	rank(result);
}

void trace_add_finding(struct trace_result *result, const struct trace_finding *finding)
{
	*array_push(&result->findings) = *finding;
	rank(result);
}

void findings_add(struct trace_report *report, struct trace_finding finding)
{
	trace_add_finding((struct trace_result *)report->result, &finding);
}

void findings_drop(struct trace_report *report, const char *kind)
{
	struct trace_result *result = (struct trace_result *)report->result;
	size_t kept = 0;

	for (size_t i = 0; i < result->findings.count; i++)
		if (strcmp(result->findings.items[i].kind, kind))
			result->findings.items[kept++] = result->findings.items[i];
		else
			finding_free(&result->findings.items[i]);
	result->findings.count = kept;
}

void findings_make_named(struct trace_report *report)
{
	lock_array locks = locks_gather(report, NULL);

	locks_make_findings(&locks, report);
	locks_free(&locks);
	kernel_costs_make_findings(report);
	jvm_make_findings(report);
	serial_make_finding(report);
}

void findings_clear(struct trace_result *result)
{
	for (size_t i = 0; i < result->findings.count; i++)
		finding_free(&result->findings.items[i]);
	array_free(&result->findings);
}
