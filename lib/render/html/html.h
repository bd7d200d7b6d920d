/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_HTML_HTML_H
#define OPKI_RENDER_HTML_HTML_H

/*
 * Inside the HTML export. gather.c collects what happened and when, thin.c bounds its memory,
 * pack.c fits it into JSON, describe.c adds what is said in words, and the files in script/ add it
 * up for each view.
 */
#include <jansson.h>

#include "analysis/trace/requests.h"
#include "render/html/series.h"
#include "render/html/tree.h"
#include "render/profile/report.h"

#define HTML_MAX_TEXT 1024
/* The cells of each series, while gathering and at a scale of 1. */
#define HTML_MAX_TIMES 200000
#define HTML_MAX_SAMPLES 400000
#define HTML_MAX_LATENCIES 60000

/* The kinds of cell in page.times are enum trace_state. These are the kinds in page.samples. */
enum sample_kind {
	SAMPLE_TICK, /* of the trace's hardclock */
	SAMPLE_UNLISTED, /* the filter leaves it out, but it has its share of its task's run time */
	SAMPLE_EVENT, /* plus the event's index; in a comparison, plus the side */
};

/* A thread id. Task 0 stands for none. */
struct html_task {
	u32 tid, pid;
	const char *comm;
	const struct trace_task *traced; /* its latest lifetime in the trace, or NULL */
	bool selected; /* in the trace */
};

/* A kind of cell in page.latencies. */
struct html_histogram {
	char title[64];
	bool is_call;
	u64 count, total_ns;
};

struct html_page {
	const struct export *export;
	struct trace_report *report; /* NULL without a trace */
	struct requests *requests; /* NULL if the trace cannot show any */
	ARRAY(struct html_task) tasks;
	ARRAY(struct html_histogram) histograms;
	/*
	 * Once gathered, the `what` of a cell in the first two is a node of the tree. That of an
	 * event's sample is one from the start.
	 */
	struct series times, samples, latencies;
	struct tree tree;

	const struct profile_event *clock;
	struct trace_history *history;
	size_t least_thinned; /* the size that html_thin() last got down to */
	struct map task_index, histogram_index;
};

void html_init(struct html_page *page, const struct export *export);
void html_free(struct html_page *page);
int html_gather(struct html_page *page, struct err *err);
/* In place of that, for two sides whose profiles are loaded. */
void html_gather_comparison(struct html_page *page, const summary_inputs *sides);

/* Prunes the tree, if it and the samples have outgrown anything that a page could hold. */
void html_thin(struct html_page *page);

/* Sets the keys of the tree, the tasks and the series. A scale of 1 aims at the whole 10 MB. */
void html_pack(const struct html_page *page, double scale, json_t *data);
void html_describe(const struct html_page *page, json_t *data);
int html_describe_comparison(const struct report *report, json_t *data, struct err *err);

/* A JSON string of foreign text, made safe and cut to a length that can be shown. */
json_t *html_text(const char *text);

#endif
