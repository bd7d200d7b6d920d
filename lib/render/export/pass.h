/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_EXPORT_PASS_H
#define OPKI_RENDER_EXPORT_PASS_H

/* For formats that list what happened: one pass that tells them only of what the filter selects. */
#include "analysis/trace/requests.h"
#include "render/export/export.h"

/* A thread that something was told of, under its last name. */
struct pass_thread {
	s32 tid, pid;
	const char *comm;
	const struct trace_task *traced; /* its latest lifetime, or NULL if it only has samples */
};

struct pass {
	const struct export *export;
	struct trace_observer observer; /* `scanned` gets the samples, with or without a trace */
	/* May be NULL. It gets the observer's context. */
	void (*request)(void *context, const struct endpoint *endpoint,
			const struct request *request);

	/* These are the results. They last until pass_free(). */
	struct trace_report *report; /* NULL without a trace */
	ARRAY(struct pass_thread) threads;

	struct requests *requests;
	struct map thread_index;
	struct map named; /* under a filter by name, the ids of the tasks that pass it */
};

int pass_run(struct pass *pass, struct err *err);
void pass_free(struct pass *pass);
bool pass_shows(const struct pass *pass, const struct trace_task *task);
/* Adds a task, such as a waker, to the threads. A thread's pid does not change once it is there. */
const struct pass_thread *pass_thread(struct pass *pass, const struct trace_task *task);
/* NULL if nothing was told of it. */
const struct pass_thread *pass_find_thread(const struct pass *pass, s32 tid);

#endif
