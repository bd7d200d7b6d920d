// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chrome's trace events, for Perfetto and chrome://tracing: a timeline of tasks, their calls and
 * samples, the CPUs and the disks, with an arrow for each wakeup. Events are written as the trace
 * is read.
 */
#include "base/text.h"
#include "recording/ki/syscalls.h"
#include "render/export/pass.h"
#include "analysis/trace/stacks.h"
#include "base/must.h"

/* Above every real id. Calls do not nest with states, so they have a track of their own. */
#define CALL_TRACK (1 << 23)
#define CPUS_PID (1 << 24)
#define DISKS_PID (CPUS_PID + 1)
#define CPU_TRACK (DISKS_PID + 1)

#define EVENTS_FOR_A_VIEWER 2000000

struct chrome {
	struct pass pass;
	FILE *out;
	u64 events;
	u64 last_id;
	struct map cpus;
	struct map callers; /* the threads that have a track of calls */
};

/* In microseconds, with three decimals. */
static void put_time(FILE *out, const char *key, u64 ns)
{
	char decimals[] = { '.', '0' + ns / 100 % 10, '0' + ns / 10 % 10, '0' + ns % 10, 0 };

	text_put_number(out, key, ns / NS_PER_US);
	fputs_unlocked(decimals, out);
}

/* The caller adds more keys, and the closing brace. */
static void start_event(struct chrome *c, char phase, const char *name, s32 pid, s32 tid, u64 time)
{
	fputs_unlocked(c->events++ ? ",\n{\"ph\":\"" : "{\"traceEvents\":[\n{\"ph\":\"", c->out);
	putc_unlocked(phase, c->out);
	text_put_number(c->out, "\",\"pid\":", pid);
	text_put_number(c->out, ",\"tid\":", tid);
	fputs_unlocked(",\"name\":", c->out);
	text_put_json(c->out, name);
	put_time(c->out, ",\"ts\":", time);
}

static void start_slice(struct chrome *c, const char *category, const char *name, s32 pid, s32 tid,
			u64 start, u64 end)
{
	start_event(c, 'X', name, pid, tid, start);
	put_time(c->out, ",\"dur\":", end - start);
	fputs_unlocked(",\"cat\":", c->out);
	text_put_json(c->out, category);
}

static void put_stack(struct chrome *c, const struct call_stack *calls)
{
	struct symbols *symbols = c->pass.export->profile->input->symbols;

	fputs(",\"stack\":[", c->out);
	for (u32 i = 0; i < calls->depth + calls->truncated; i++) {
		if (i)
			fputc(',', c->out);
		text_put_json(c->out, i < calls->depth ? symbols_label(symbols, calls->frames[i]) :
							 CALL_STACK_TRUNCATED);
	}
	fputc(']', c->out);
}

static void put_wait_stack(struct chrome *c, const struct trace_stack *stack)
{
	const struct location *room[TRACE_MOST_FRAMES];
	struct call_stack calls =
		trace_stack_resolve(c->pass.export->profile->input->symbols, stack, room);

	put_stack(c, &calls);
}

/* An instant, because Perfetto drops the format's own kind of event for samples. */
static void put_sample(void *context, const struct profile_sample *sample)
{
	const struct profile_stack *stack = &sample->stack;
	struct chrome *c = context;

	start_event(c, 'i', stack->calls.frames[0]->symbol->name,
		    pass_find_thread(&c->pass, stack->task->tid)->pid, stack->task->tid,
		    sample->time);
	fputs(",\"s\":\"t\",\"cat\":\"sample\",\"args\":{\"event\":", c->out);
	text_put_json(c->out, c->pass.export->profile->events.items[stack->event].name);
	text_put_number(c->out, ",\"weight\":", stack->weight);
	put_stack(c, &stack->calls);
	fputs("}}", c->out);
}

/* Each end of an arrow needs a slice to hold it, even where the waker is not shown. */
static void put_arrow(struct chrome *c, const struct trace_interval *sleep)
{
	const struct trace_task *from = sleep->waker, *to = sleep->task;
	u64 id = ++c->last_id;

	if (!pass_shows(&c->pass, from)) {
		start_slice(c, "wakeup", "wakes", pass_thread(&c->pass, from)->pid, from->tid,
			    sleep->end, sleep->end + 1);
		fputc('}', c->out);
	}
	start_event(c, 's', "wakeup", pass_thread(&c->pass, from)->pid, from->tid, sleep->end);
	fprintf(c->out, ",\"cat\":\"wakeup\",\"id\":%llu}", id);
	start_event(c, 'f', "wakeup", pass_thread(&c->pass, to)->pid, to->tid, sleep->end);
	fprintf(c->out, ",\"cat\":\"wakeup\",\"id\":%llu}", id);
}

static void put_interval(void *context, const struct trace_interval *interval)
{
	static const char *const states[TRACE_STATES] = { "run", "run queue", "sleep", "unknown" };
	const struct trace_task *task = interval->task;
	struct chrome *c = context;
	bool woken = interval->state == TRACE_SLEEP && interval->cause;

	start_slice(c, "state", states[interval->state], pass_thread(&c->pass, task)->pid,
		    task->tid, interval->start, interval->end);
	text_put_number(c->out, ",\"args\":{\"cpu\":", interval->cpu);
	if (interval->open_ended)
		fputs(",\"open_ended\":true", c->out);
	if (woken)
		fprintf(c->out, ",\"woken_by\":\"%s\"", trace_cause_names[interval->cause]);
	if (interval->state == TRACE_SLEEP && interval->stack)
		put_wait_stack(c, interval->stack);
	fputs("}}", c->out);

	if (woken && interval->cause == CAUSE_TASK && interval->waker)
		put_arrow(c, interval);
	if (interval->state == TRACE_RUN && interval->cpu >= 0) {
		start_slice(c, "cpu", task->comm[0] ? task->comm : "task", CPUS_PID,
			    CPU_TRACK + interval->cpu, interval->start, interval->end);
		fprintf(c->out, ",\"args\":{\"tid\":%d}}", task->tid);
		must(map_set(&c->cpus, interval->cpu, 1));
	}
}

static void put_call(void *context, const struct trace_call *call)
{
	const struct trace_task *task = call->task;
	const char *error = ki_syscall_failed(call->ret) ? ki_errno_name(-call->ret) : NULL;
	struct chrome *c = context;
	char name[24];

	start_slice(c, "syscall", ki_syscall_name(name, call->is32bit, call->nr),
		    pass_thread(&c->pass, task)->pid, CALL_TRACK + task->tid, call->start,
		    call->end);
	if (error)
		fprintf(c->out, ",\"args\":{\"error\":\"%s\"", error);
	else
		text_put_number(c->out, ",\"args\":{\"result\":", call->ret);
	fputs_unlocked("}}", c->out);
	must(map_set(&c->callers, task->tid, 1));
}

/* Requests overlap, so they are asynchronous events. */
static void put_io(void *context, const struct trace_io *io)
{
	struct chrome *c = context;
	u64 id = ++c->last_id;
	char name[48];

	snprintf(name, sizeof(name), "%s %s", trace_dev_text(io->dev).text, trace_op_names[io->op]);
	start_event(c, 'b', name, DISKS_PID, DISKS_PID, io->queued ?: io->issued ?: io->completed);
	fprintf(c->out,
		",\"cat\":\"disk\",\"id\":%llu,\"args\":{\"sector\":%llu,\"bytes\":%llu,\"tid\":%d}}",
		id, io->sector, io->bytes, io->task ? io->task->tid : -1);
	start_event(c, 'e', name, DISKS_PID, DISKS_PID, io->completed);
	fprintf(c->out, ",\"cat\":\"disk\",\"id\":%llu}", id);
}

static void name_track(struct chrome *c, const char *what, s32 pid, s32 tid, const char *name,
		       s64 order)
{
	char key[32];

	snprintf(key, sizeof(key), "%s_name", what);
	start_event(c, 'M', key, pid, tid, 0);
	fputs(",\"args\":{\"name\":", c->out);
	text_put_json(c->out, name);
	fputs("}}", c->out);
	snprintf(key, sizeof(key), "%s_sort_index", what);
	start_event(c, 'M', key, pid, tid, 0);
	fprintf(c->out, ",\"args\":{\"sort_index\":%lld}}", order);
}

static void name_tracks(struct chrome *c)
{
	char name[64];

	name_track(c, "process", CPUS_PID, CPUS_PID, "CPUs", -2);
	name_track(c, "process", DISKS_PID, DISKS_PID, "Disks", -1);
	for (s32 cpu = 0; cpu < KI_MAX_CPUS; cpu++) {
		snprintf(name, sizeof(name), "CPU %d", cpu);
		if (map_get(&c->cpus, cpu))
			name_track(c, "thread", CPUS_PID, CPU_TRACK + cpu, name, cpu);
	}
	for (size_t i = 0; i < c->pass.threads.count; i++) {
		const struct pass_thread *thread = &c->pass.threads.items[i];

		if (thread->tid == thread->pid)
			name_track(c, "process", thread->pid, thread->tid, thread->comm,
				   thread->pid);
		name_track(c, "thread", thread->pid, thread->tid, thread->comm, 2LL * thread->tid);
		snprintf(name, sizeof(name), "%s calls", thread->comm);
		if (map_get(&c->callers, thread->tid))
			name_track(c, "thread", thread->pid, CALL_TRACK + thread->tid, name,
				   2LL * thread->tid + 1);
	}
}

int export_chrome(const struct export *export, struct err *err)
{
	const struct input *input = export->profile->input;
	struct chrome c = {
		.pass = { export,
			  { .interval = put_interval,
			    .io = put_io,
			    .call = put_call,
			    .scanned = put_sample,
			    .context = &c } },
		.out = export->out,
	};
	int ret;

	if (input->recording.kind == RECORDING_OPROFILE)
		return fail(
			err, -EINVAL,
			"OProfile's files in %s have no times for a timeline; give --format=html",
			input->path);
	ret = pass_run(&c.pass, err);
	if (!ret) {
		name_tracks(&c);
		fputs("\n],\"displayTimeUnit\":\"ns\"}\n", c.out);
	}
	if (c.events > EVENTS_FOR_A_VIEWER)
		profile_warn(
			export->profile,
			"%llu events may be more than a viewer can open; narrow them with --from and --to, or --pid",
			c.events);
	pass_free(&c.pass);
	map_free(&c.cpus);
	map_free(&c.callers);
	return ret;
}
