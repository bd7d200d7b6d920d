// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/export/pass.h"

#include "base/must.h"

const struct pass_thread *pass_find_thread(const struct pass *pass, s32 tid)
{
	size_t place = map_get(&pass->thread_index, (u32)tid);

	return place ? &pass->threads.items[place - 1] : NULL;
}

static struct pass_thread *thread_of(struct pass *pass, s32 tid, s32 pid)
{
	size_t place = map_get(&pass->thread_index, (u32)tid);

	if (!place) {
		*array_push(&pass->threads) = (struct pass_thread){ tid, pid ?: tid, "" };
		place = pass->threads.count;
		must(map_set(&pass->thread_index, (u32)tid, place));
	}
	return &pass->threads.items[place - 1];
}

const struct pass_thread *pass_thread(struct pass *pass, const struct trace_task *task)
{
	struct pass_thread *thread = thread_of(pass, task->tid, task->pid);

	thread->traced = task;
	return thread;
}

bool pass_shows(const struct pass *pass, const struct trace_task *task)
{
	if (pass->export->profile->input->filter.comms.count)
		return map_get(&pass->named, task->id);
	return task->selected;
}

static bool takes(struct pass *pass, const struct trace_task *task, s32 cpu)
{
	const struct filter *filter = &pass->export->profile->input->filter;

	if (!filter_cpu(filter, cpu) ||
	    (task ? !pass_shows(pass, task) : filter_names_tasks(filter)))
		return false;
	if (task)
		pass_thread(pass, task);
	return true;
}

static void pass_interval(void *context, const struct trace_interval *interval)
{
	struct pass *pass = context;

	if (takes(pass, interval->task, interval->cpu))
		pass->observer.interval(pass->observer.context, interval);
}

static void pass_call(void *context, const struct trace_call *call)
{
	struct pass *pass = context;

	if (takes(pass, call->task, call->cpu))
		pass->observer.call(pass->observer.context, call);
}

static void pass_io(void *context, const struct trace_io *io)
{
	struct pass *pass = context;

	if (takes(pass, io->task, io->cpu))
		pass->observer.io(pass->observer.context, io);
}

static void pass_request(void *context, const struct endpoint *endpoint,
			 const struct request *request)
{
	struct pass *pass = context;

	if (!pass_shows(pass, request->task))
		return;
	pass_thread(pass, request->task);
	pass->request(pass->observer.context, endpoint, request);
}

static void pass_sample(void *context, const struct profile_sample *sample)
{
	const struct profile_task *task = sample->stack.task;
	struct pass *pass = context;

	if (!sample->selected)
		return;
	thread_of(pass, task->tid, task->pid)->comm = task->comm;
	pass->observer.scanned(pass->observer.context, sample);
}

static int visit_sample(void *pass, const struct profile_sample *sample, struct err *err)
{
	pass_sample(pass, sample);
	return 0;
}

/* A task is chosen by its last name, which is not known when its first events are told. */
static int find_named_tasks(struct pass *pass, struct err *err)
{
	__cleanup(cleanup_trace_report) struct trace_report *report = NULL;
	struct input *input = pass->export->profile->input;
	int ret = input->filter.comms.count ? trace_load_alone(&report, input, NULL, err) : 0;

	for (size_t i = 0; report && i < report->result->tasks.count; i++)
		must(map_set(&pass->named, report->result->tasks.items[i]->id, 1));
	return ret;
}

int pass_run(struct pass *pass, struct err *err)
{
	struct profile *profile = pass->export->profile;
	struct trace_observer observer = {
		.interval = pass->observer.interval ? pass_interval : NULL,
		.call = pass->observer.call ? pass_call : NULL,
		.io = pass->observer.io ? pass_io : NULL,
		.scanned = pass_sample,
		.context = pass,
	};
	struct trace_observer of_requests;
	int ret;

	if (!input_has_trace(profile->input))
		return profile_scan(profile, visit_sample, pass, err);
	if (pass->request && input_has_requests(profile->input)) {
		pass->requests = requests_new(NULL);
		pass->requests->each = pass_request;
		pass->requests->context = pass;
		of_requests = requests_observer(pass->requests);
		observer.next = &of_requests;
	}
	ret = find_named_tasks(pass, err) ?:
		      trace_load(&pass->report, profile->input, &observer, 0, err);
	if (!ret && pass->requests)
		requests_finish(pass->requests, pass->report);
	for (size_t i = 0; !ret && i < pass->report->result->tasks.count; i++)
		pass_thread(pass, pass->report->result->tasks.items[i]);
	for (size_t i = 0; !ret && i < pass->threads.count; i++) {
		struct pass_thread *thread = &pass->threads.items[i];

		if (thread->traced && thread->traced->comm[0])
			thread->comm = thread->traced->comm;
	}
	return ret;
}

void pass_free(struct pass *pass)
{
	requests_free(pass->requests);
	trace_report_free(pass->report);
	array_free(&pass->threads);
	map_free(&pass->thread_index);
	map_free(&pass->named);
}
