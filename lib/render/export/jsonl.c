// SPDX-License-Identifier: GPL-2.0-or-later
/* Flat rows for a database, one JSON object a line. docs/fleet.md lists the keys. */
#include "base/text.h"
#include "render/export/pass.h"

static void put_text(FILE *out, const char *key, const char *text)
{
	fprintf(out, ",\"%s\":", key);
	text_put_json(out, text);
}

static void put_number(FILE *out, const char *key, u64 number)
{
	fprintf(out, ",\"%s\":%llu", key, number);
}

/* OProfile's files may not say; that is -1. */
static void put_id(FILE *out, const char *key, u32 id)
{
	fprintf(out, ",\"%s\":%d", key, (s32)id);
}

static void start_row(const struct export *export, const char *type, u64 time)
{
	fprintf(export->out, "{\"type\":\"%s\"", type);
	put_text(export->out, "host", export->profile->input->host);
	put_number(export->out, "recording",
		   recording_wall_time(&export->profile->input->recording, 0));
	put_number(export->out, "time_ns",
		   recording_wall_time(&export->profile->input->recording, time));
}

static void put_sample(void *context, const struct profile_sample *sample)
{
	const struct export *export = context;
	const struct profile_stack *stack = &sample->stack;
	struct export_frame frames[EXPORT_MAX_FRAMES];
	u32 depth = export_frames(export, stack, frames);
	FILE *out = export->out;

	start_row(export, "sample", sample->time);
	put_id(out, "pid", stack->task->pid);
	put_id(out, "tid", stack->task->tid);
	put_text(out, "comm", stack->task->comm);
	put_id(out, "cpu", stack->cpu);
	put_text(out, "event", export->profile->events.items[stack->event].name);
	put_number(out, "samples", stack->samples);
	put_number(out, "weight", stack->weight);
	put_text(out, "image", stack->calls.frames[0]->symbol->image->path);
	put_text(out, "symbol", stack->calls.frames[0]->symbol->name);
	fputs(",\"stack\":[", out);
	for (u32 i = 0; i < depth; i++) {
		if (i)
			fputc(',', out);
		text_put_json(out, frames[i].name);
	}
	fputs("]}\n", out);
}

static void put_task(const struct export *export, const struct trace_task *task)
{
	static const char *const keys[TRACE_STATES] = { "run_ns", "runq_ns", "sleep_ns",
							"unknown_ns" };
	FILE *out = export->out;

	start_row(export, "task", task->start);
	put_id(out, "pid", task->pid);
	put_id(out, "tid", task->tid);
	put_text(out, "comm", task->comm);
	put_text(out, "cgroup", task->cgroup ?: "");
	put_number(out, "span_ns", trace_task_span(task));
	for (int state = 0; state < TRACE_STATES; state++)
		put_number(out, keys[state], task->state_ns[state]);
	fputs("}\n", out);
}

static void put_request(void *context, const struct endpoint *endpoint,
			const struct request *request)
{
	const struct export *export = context;
	FILE *out = export->out;

	start_row(export, "request", request->start);
	put_id(out, "pid", request->task->pid);
	put_id(out, "tid", request->task->tid);
	put_text(out, "comm", request->task->comm);
	put_text(out, "endpoint", endpoint->name);
	put_number(out, "duration_ns", request->ns);
	fputs("}\n", out);
}

/* Without this row, a query could not tell a quiet host from one that lost its data. */
static void put_trust(const struct export *export)
{
	const struct trust *trust = &export->profile->input->trust;
	FILE *out = export->out;

	start_row(export, "recording", 0);
	put_number(out, "span_ns", input_duration_ns(export->profile->input));
	put_number(out, "lost_samples", trust->lost_samples);
	put_number(out, "lost_records", trust->lost_records);
	put_number(out, "unresolved", trust->unresolved);
	put_number(out, "unseen_cpu_ns", trust->unseen_cpu_ns);
	put_number(out, "inferred_lost", trust->inferred_lost);
	put_number(out, "complete", !trust->incomplete);
	fputs("}\n", out);
}

int export_jsonl(const struct export *export, struct err *err)
{
	struct pass pass = { export,
			     { .scanned = put_sample, .context = (void *)export },
			     put_request };
	int ret = pass_run(&pass, err);

	for (size_t i = 0; !ret && pass.report && i < pass.report->result->tasks.count; i++)
		put_task(export, pass.report->result->tasks.items[i]);
	if (!ret)
		put_trust(export);
	pass_free(&pass);
	return ret;
}
