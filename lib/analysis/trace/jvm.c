// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The pauses of a JVM. HotSpot stops the program for as long as its VM thread is at work, which
 * includes that thread's waits for the collector's workers. Thread names are all that this needs.
 */
#include "analysis/trace/findings.h"
#include "analysis/trace/stacks.h"
#include "analysis/trace/state.h"

/* The VM thread also wakes for handshakes and timers, which stop nobody for long. */
#define MIN_PAUSE_NS NS_PER_MS
#define PAUSED_SHARE 0.1
/* This is G1's default goal. */
#define LONG_PAUSE_NS (200 * NS_PER_MS)

static bool is_worker(const struct trace_task *task)
{
	static const char *const names[] = {
		"GC Thread",	 "ZWorker",	    "XWorker", "RuntimeWorker",
		"Shenandoah GC", "Safepoint Clean", NULL
	};

	return task && starts_with_any(task->comm, names);
}

void jvm_note_sleep(struct tracked_task *task, const struct trace_interval *sleep)
{
	struct trace_pauses *pauses = &task->pub.pauses;
	u64 ns;

	/* It naps while it waits for the program's threads to stop. */
	if (is_worker(sleep->waker) || sleep->blocked || sleep->role == KI_ROLE_SLEEP ||
	    futex_waits_for_mutex(sleep->role, sleep->args)) {
		pauses->waited_ns += sleep->end - sleep->start;
		return;
	}
	ns = task->pub.state_ns[TRACE_RUN] + task->pub.state_ns[TRACE_RUNQ] + pauses->waited_ns -
	     pauses->counted_ns;
	pauses->counted_ns += ns;
	if (ns < MIN_PAUSE_NS)
		return;
	pauses->count++;
	pauses->total_ns += ns;
	if (ns > pauses->max_ns) {
		pauses->max_ns = ns;
		pauses->longest_end = sleep->start;
	}
}

static void find_pauses(struct trace_report *report, const struct trace_task *vm)
{
	const struct trace_pauses *pauses = &vm->pauses;
	u64 span = trace_span(report->result), workers_ns = 0;
	struct trace_finding finding = { "jvm_pause", pauses->total_ns };
	g_autofree char *helped = NULL;

	if (!is_costly(pauses->total_ns, PAUSED_SHARE, span) && pauses->max_ns < LONG_PAUSE_NS)
		return;
	tally_for_each(vm->tallies[TALLY_WAKER], waker)
		workers_ns += is_worker(waker->of.task) ? waker->total_ns : 0;
	if (workers_ns)
		helped = say(", and waited %s for the garbage collector's threads",
			     format_ns(workers_ns).text);
	finding.text = say("JVM pauses: process %d was stopped for %s, %.0f%% of the time. "
			   "-Xlog:gc,safepoint gives the reasons.",
			   vm->pid, format_ns(pauses->total_ns).text,
			   100.0 * pauses->total_ns / max(span, 1ULL));
	finding.evidence = say("%llu pauses, of %s on average and %s at most. %s ran for %s%s.",
			       pauses->count, format_ns(pauses->total_ns / pauses->count).text,
			       format_ns(pauses->max_ns).text, trace_task_label(vm).text,
			       format_ns(vm->state_ns[TRACE_RUN]).text, helped ?: "");
	finding.command =
		say("why --tid=%d " WINDOW_FORMAT, vm->tid,
		    WINDOW_VALUES(pauses->longest_end - pauses->max_ns, pauses->longest_end));
	findings_add(report, finding);
}

void jvm_make_findings(struct trace_report *report)
{
	for (size_t i = 0; i < report->result->tasks.count; i++)
		find_pauses(report, report->result->tasks.items[i]);
}
