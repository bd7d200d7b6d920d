/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_REQUESTS_H
#define OPKI_ANALYSIS_TRACE_REQUESTS_H

/*
 * A server's requests, inferred from the transfers on the sockets that it accepted, and why the
 * slowest were slow. docs/requests.md gives the rules.
 */
#include "analysis/trace/blame.h"

#define REQUESTS_SLOWEST 20

struct request {
	u64 start, ns;
	const struct trace_task *task; /* the one that answered */
};

/* The requests whose durations fall in one bucket of a histogram. */
struct request_bucket {
	u64 total_ns;
	struct request example;
	/* Once they are many, only some are explained, each weighing for those that were not. */
	struct blame blame;
	u64 explained_weight, skipped;
};

/* A listening socket. */
struct endpoint {
	char *name; /* "tcp 127.0.0.1:6379" */
	const struct trace_task *server; /* the first thread of the process that mostly serves it */
	struct histogram durations;
	ARRAY(struct request) slowest; /* the slowest first */
	u64 overlapped; /* requests that arrived before the previous one had been answered */
	u64 by_uring; /* requests that were read through io_uring */
	/* Answers that Nagle's algorithm held, after which the client was silent as for a late ACK.
	 */
	u64 held, held_ns;
	u64 unknown; /* requests that were left out because records were lost in them */

	/* requests_finish() sets these, which are about the slowest 1 %. */
	u64 slow_count, slow_mean_ns;
	struct request typical;
	blamed_array causes; /* of the time that they take beyond a median request, on average */
	const char *doubt; /* a sentence on what may have defeated the inference, or NULL */
	bool forgot; /* some of their time is unknown because the history is too short */

	u64 server_votes;
	struct request_bucket *buckets[HISTOGRAM_BUCKETS];
};

/* In place of sockets: a request lasts from the start of one probe to the end of another. */
struct request_span {
	const char *name; /* NULL for none */
	u32 first, last;
};

struct requests {
	struct request_span span; /* set it before requests_observer() */
	ARRAY(struct endpoint *) endpoints;
	/* If set, it is told of each request, some time after its end. */
	void (*each)(void *context, const struct endpoint *endpoint, const struct request *request);
	void *context;
};

/* With no history, requests are counted and timed, but get no causes and no findings. */
struct requests *requests_new(const struct trace_history *history);
void requests_free(struct requests *requests);
struct trace_observer requests_observer(struct requests *requests);
/* Call it once the trace is finished. It adds its findings to the report. */
void requests_finish(struct requests *requests, struct trace_report *report);

bool input_has_requests(const struct input *input);
/* The arguments of likireport that explain one stretch of a task's time. Free them. */
char *request_command(const struct request *request);

/* tails.c, for requests_finish(). */
void endpoint_explain(struct endpoint *endpoint, struct trace_report *report);

#endif
