/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_EVENTS_METRICS_H
#define OPKI_EVENTS_METRICS_H

/* From the metrics that a user names to the events to count, and from their counts to figures. */
#include "events/catalog.h"
#include "events/formula.h"

/* What formulas may ask about the way in which their events are counted. */
struct metric_scope {
	bool smt_on;
	bool of_cpus; /* CPUs are counted, not tasks */
	bool core_wide; /* every figure covers all the threads of each core */
};

/* A metric on one kind of core. */
struct metric {
	const struct list_metric *listed;
	char name[LIST_MAX_NAME + 1]; /* in the top-down tree, without the vendor's prefix */
	const char *pmu; /* of its kind of core; "" unless the CPU is hybrid */
	unsigned int core;
	bool in_tree;
	u32 node;
	const char *problem; /* why it cannot be computed here, or NULL */
};

/* An event, or a name that a formula has and this machine lacks. */
struct metric_input {
	char *name;
	unsigned int core;
	u32 node;
	char *problem; /* why it cannot be counted, or NULL */
	struct event event; /* it has one code */
	bool needed; /* by a metric that can be computed */
	size_t column; /* the caller's to use */
};

/* Set catalog, which must outlive the plan, and scope. Leave the rest zero. */
struct metric_plan {
	struct catalog *catalog;
	struct metric_scope scope;
	ARRAY(struct metric) metrics;
	ARRAY(struct metric_input) inputs;
	u32 cores_without_tree; /* bit i: no list has top-down formulas for cores[i] */

	formula_nodes nodes;
	ARRAY(struct parsed_metric) parsed;
};

/* Adds the top-down tree down to a level, each metric before its children. Call it first. */
int metrics_add_topdown(struct metric_plan *plan, unsigned int level, struct err *err);
/* Adds the metrics and groups of metrics in a list with commas. */
int metrics_add_named(struct metric_plan *plan, const char *list, struct err *err);
void metrics_free(struct metric_plan *plan);

/* Returns the count of a needed input, which is NAN if it was not counted. */
typedef struct formula_value metric_counter(void *context, const struct metric_input *input);
void metrics_evaluate(struct metric_plan *plan, metric_counter *count, void *context,
		      u64 elapsed_ns);
/* The result of the latest evaluation, in the metric's unit. */
struct formula_value metric_value(const struct metric_plan *plan, const struct metric *metric);

/* The event to sample, to find the code that a metric stands for. */
struct event_spec metric_locating_event(const struct metric_plan *plan,
					const struct metric *metric);

/* The value of #NAME. False if there is no such constant. */
bool metric_constant(const struct metric_scope *scope, const char *name, double *value);
bool smt_is_on(void);

#endif
