// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chrome's trace events, for Perfetto and chrome://tracing: a timeline of tasks, their calls, the
 * CPUs and the disks, with an arrow for each wakeup. Events are written as the trace is read.
 */
#include "base/text.h"
#include "recording/ki/syscalls.h"
#include "render/export/export.h"
#include "analysis/trace/stacks.h"
#include "base/must.h"

/* Above every real id. Calls do not nest with states, so they have a track of their own. */
#define CALL_TRACK (1 << 23)
#define CPUS_PID (1 << 24)
#define DISKS_PID (CPUS_PID + 1)
#define CPU_TRACK (DISKS_PID + 1)

#define EVENTS_FOR_A_VIEWER 2000000

/* A task that has appeared, to be named at the end. */
struct track {
	const struct trace_task *task;
	s32 pid; /* its process may come to light late, and its track must not move */
	bool has_calls;
};

struct chrome {
	const struct export *export;
	FILE *out;
	u64 events;
	u64 last_id;
	ARRAY(struct track) tracks;
	struct map track_index;
	struct map cpus;
	struct map named; /* under a filter by name, the ids of the tasks that pass it */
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

static bool is_shown(const struct chrome *c, const struct trace_task *task)
{
	if (c->export->profile->input->filter.comms.count)
		return map_get(&c->named, task->id);
	return task->selected;
}

static bool is_cpu_shown(const struct chrome *c, s32 cpu)
{
	return filter_cpu(&c->export->profile->input->filter, cpu);
}

static struct track *track_of(struct chrome *c, const struct trace_task *task)
{
	if (!map_get(&c->track_index, task->id)) {
		*array_push(&c->tracks) = (struct track){ task, task->pid ?: task->tid };
		must(map_set(&c->track_index, task->id, c->tracks.count));
	}
	return &c->tracks.items[map_get(&c->track_index, task->id) - 1];
}

static void put_stack(struct chrome *c, const struct trace_stack *stack)
{
	struct trace_frames frames;

	trace_frames_of(&frames, c->export->profile->input->symbols, stack);
	fputs(",\"stack\":[", c->out);
	for (size_t i = 0; i < frames.count; i++) {
		if (i)
			fputc(',', c->out);
		text_put_json(c->out, frames.names[i]);
	}
	fputc(']', c->out);
}

/* Each end of an arrow needs a slice to hold it, even where the waker is not shown. */
static void put_arrow(struct chrome *c, const struct trace_interval *sleep)
{
	const struct trace_task *from = sleep->waker, *to = sleep->task;
	u64 id = ++c->last_id;

	if (!is_shown(c, from)) {
		start_slice(c, "wakeup", "wakes", track_of(c, from)->pid, from->tid, sleep->end,
			    sleep->end + 1);
		fputc('}', c->out);
	}
	start_event(c, 's', "wakeup", track_of(c, from)->pid, from->tid, sleep->end);
	fprintf(c->out, ",\"cat\":\"wakeup\",\"id\":%llu}", id);
	start_event(c, 'f', "wakeup", track_of(c, to)->pid, to->tid, sleep->end);
	fprintf(c->out, ",\"cat\":\"wakeup\",\"id\":%llu}", id);
}

static void put_interval(void *context, const struct trace_interval *interval)
{
	static const char *const states[TRACE_STATES] = { "run", "run queue", "sleep", "unknown" };
	const struct trace_task *task = interval->task;
	struct chrome *c = context;
	bool woken = interval->state == TRACE_SLEEP && interval->cause;

	if (!is_shown(c, task) || !is_cpu_shown(c, interval->cpu))
		return;
	start_slice(c, "state", states[interval->state], track_of(c, task)->pid, task->tid,
		    interval->start, interval->end);
	text_put_number(c->out, ",\"args\":{\"cpu\":", interval->cpu);
	if (interval->open_ended)
		fputs(",\"open_ended\":true", c->out);
	if (woken)
		fprintf(c->out, ",\"woken_by\":\"%s\"", trace_cause_names[interval->cause]);
	if (interval->state == TRACE_SLEEP && interval->stack)
		put_stack(c, interval->stack);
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

	if (!is_shown(c, task) || !is_cpu_shown(c, call->cpu))
		return;
	start_slice(c, "syscall", ki_syscall_name(name, call->is32bit, call->nr),
		    track_of(c, task)->pid, CALL_TRACK + task->tid, call->start, call->end);
	if (error)
		fprintf(c->out, ",\"args\":{\"error\":\"%s\"", error);
	else
		text_put_number(c->out, ",\"args\":{\"result\":", call->ret);
	fputs_unlocked("}}", c->out);
	track_of(c, task)->has_calls = true;
}

/* Requests overlap, so they are asynchronous events. */
static void put_io(void *context, const struct trace_io *io)
{
	struct chrome *c = context;
	u64 id = ++c->last_id;
	char name[48];

	if (!is_cpu_shown(c, io->cpu))
		return;
	if (io->task ? !is_shown(c, io->task) :
		       filter_names_tasks(&c->export->profile->input->filter))
		return;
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
	for (size_t i = 0; i < c->tracks.count; i++) {
		const struct track *track = &c->tracks.items[i];
		const struct trace_task *task = track->task;

		if (task->tid == track->pid)
			name_track(c, "process", track->pid, task->tid, task->comm, track->pid);
		name_track(c, "thread", track->pid, task->tid, task->comm, 2LL * task->tid);
		snprintf(name, sizeof(name), "%s calls", task->comm);
		if (track->has_calls)
			name_track(c, "thread", track->pid, CALL_TRACK + task->tid, name,
				   2LL * task->tid + 1);
	}
}

/* A task is chosen by its last name, which is not known when its first events are written. */
static int find_named_tasks(struct chrome *c, struct err *err)
{
	__cleanup(cleanup_trace_report) struct trace_report *report = NULL;
	struct input *input = c->export->profile->input;
	int ret = input->filter.comms.count ? trace_load_alone(&report, input, err) : 0;

	for (size_t i = 0; report && i < report->result->tasks.count; i++)
		must(map_set(&c->named, report->result->tasks.items[i]->id, 1));
	return ret;
}

int export_chrome(const struct export *export, struct err *err)
{
	struct chrome c = { export, export->out };
	struct trace_observer observer = {
		.interval = put_interval,
		.io = put_io,
		.call = put_call,
		.context = &c,
	};
	struct trace_report *report = NULL;
	int ret = find_named_tasks(&c, err) ?:
			  trace_load(&report, export->profile->input, &observer, 0, err);

	if (!ret) {
		name_tracks(&c);
		fputs("\n],\"displayTimeUnit\":\"ns\"}\n", c.out);
	}
	if (c.events > EVENTS_FOR_A_VIEWER)
		profile_warn(
			export->profile,
			"%llu events may be more than a viewer can open; narrow them with --from and --to, or --pid",
			c.events);
	trace_report_free(report);
	array_free(&c.tracks);
	map_free(&c.track_index);
	map_free(&c.cpus);
	map_free(&c.named);
	return ret;
}
