// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The longest stretch in which a parallel program had only one task to run. The runnable tasks are
 * counted when a sample comes, so that a switch pays next to nothing for it.
 */
#include "analysis/trace/findings.h"
#include "analysis/trace/stacks.h"
#include "analysis/trace/state.h"

#define CENSUS_NS (2 * NS_PER_MS)
/* A stretch survives an exception of this length: a second task, or no sample. */
#define MAX_EXCEPTION_NS (30 * NS_PER_MS)
#define ALONE_SHARE 0.9
#define SERIAL_NS (200 * NS_PER_MS)
#define SERIAL_SHARE 0.25
#define PARALLEL_SHARE 0.15

void serial_clear(struct trace_serial *serial)
{
	map_free(&serial->tasks);
	map_free(&serial->stacks);
	*serial = (struct trace_serial){ 0 };
}

void serial_close(struct trace *trace)
{
	struct trace_serial *present = &trace->serial, *longest = &trace->result.serial;

	if (present->alone_ns > longest->alone_ns &&
	    present->alone_ns >= ALONE_SHARE * (present->end - present->start)) {
		serial_clear(longest);
		*longest = *present;
		*present = (struct trace_serial){ 0 };
	}
	serial_clear(present);
	trace->lone_task = NULL;
}

void serial_prune(struct trace *trace)
{
	size_t kept = 0;

	for (size_t i = 0; i < trace->maybe_runnable.count; i++) {
		struct tracked_task *task = trace->maybe_runnable.items[i];

		task->is_listed = task->state <= TRACE_RUNQ && !task->pub.dead;
		if (task->is_listed)
			trace->maybe_runnable.items[kept++] = task;
	}
	trace->maybe_runnable.count = kept;
}

static void take_census(struct trace *trace, u64 time)
{
	u64 ns = time - trace->last_census, runnable = 0, running = 0;
	struct trace_serial *serial = &trace->serial;
	const struct tracked_task *last = NULL;

	trace->last_census = time;
	if (serial->end && time - serial->end > MAX_EXCEPTION_NS)
		serial_close(trace);
	serial_prune(trace);
	for (size_t i = 0; i < trace->maybe_runnable.count; i++) {
		const struct tracked_task *task = trace->maybe_runnable.items[i];

		if (!task->pub.selected || task->pub.is_kernel_thread)
			continue;
		last = task;
		runnable++;
		running += task->state == TRACE_RUN;
	}
	trace->result.width = max(trace->result.width, running);
	if (running > 1 && ns <= MAX_EXCEPTION_NS)
		trace->result.parallel_ns += ns;
	trace->lone_task = runnable == 1 ? last : NULL;
	if (!trace->lone_task)
		return;
	if (serial->end)
		serial->alone_ns += ns;
	else
		serial->start = time;
	serial->end = time;
	must(map_add(&serial->tasks, (uintptr_t)&last->pub, 1));
}

void serial_take_sample(struct trace *trace, const struct tracked_task *task, u64 time,
			const struct trace_stack *stack)
{
	/* The tasks of a whole machine are no one program. */
	if (!task->pub.selected || trace->config.states_only ||
	    !(trace_is_filtered(trace) || filter_names_tasks(&trace->config.filter)))
		return;
	if (time >= trace->last_census + CENSUS_NS)
		take_census(trace, time);
	if (stack && task == trace->lone_task)
		must(map_add(&trace->serial.stacks, (uintptr_t)stack, 1));
}

static const struct trace_task *busiest(const struct map *tasks)
{
	const struct trace_task *best = NULL;
	u64 most = 0;

	map_for_each(tasks, slot) {
		const struct trace_task *task = (const void *)(uintptr_t)slot->key;

		if (!best || slot->value > most || (slot->value == most && task->id < best->id)) {
			best = task;
			most = slot->value;
		}
	}
	return best;
}

void serial_make_finding(struct trace_report *report)
{
	const struct trace_result *result = report->result;
	const struct trace_serial *serial = &result->serial;
	const struct trace_task *task = busiest(&serial->tasks);
	const struct stack_weights stacks = { serial->stacks };
	u64 ns = serial->end - serial->start, span = trace_span(result);
	struct trace_finding finding = { "serial" };
	g_autofree char *code = NULL;

	if (ns < SERIAL_NS || !is_costly(ns, SERIAL_SHARE, span) ||
	    !is_costly(result->parallel_ns, PARALLEL_SHARE, span))
		return;
	code = trace_stack_code(report->symbols, stack_weights_typical(&stacks, report->symbols),
				false);
	finding.cost_ns = ns - ns / result->width;
	finding.text = say("Serial stretch: for %s only one task had work, and left the other CPUs "
			   "idle. Mostly, %s ran%s%s.",
			   format_ns(ns).text, trace_task_label(task).text, code ? " in " : "",
			   code ?: "");
	finding.evidence = say("It is %.0f%% of the trace, from %s on. For another %s these tasks "
			       "ran side by side, on up to %llu CPUs.",
			       100.0 * ns / span,
			       format_ns(serial->start - result->start + result->window_ns).text,
			       format_ns(result->parallel_ns).text, result->width);
	finding.command = say("profile --tid=%d " WINDOW_FORMAT, task->tid,
			      WINDOW_VALUES(serial->start, serial->end));
	findings_add(report, finding);
}
