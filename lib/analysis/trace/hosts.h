/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_HOSTS_H
#define OPKI_ANALYSIS_TRACE_HOSTS_H

/* Compares the traces of several hosts by figures that do not depend on a trace's length. */
#include "analysis/outlier.h"
#include "analysis/trace/load.h"

enum host_metric {
	HOST_BUSY,
	HOST_SYSTEM,
	HOST_IRQ,
	HOST_STEAL,
	HOST_QUEUED,
	HOST_THROTTLED,
	HOST_RUNQ_P99,
	HOST_DISK_MEAN,
	HOST_DISK_P99,
	HOST_LOCK_WAIT,
	HOST_FAILED_CALLS,
	HOST_METRICS,
};

struct host_metric_info {
	const char *key, *title, *phrase;
	bool is_time; /* else a percentage */
	double noise; /* differences of this size mean nothing */
};

extern const struct host_metric_info host_metrics[HOST_METRICS];

struct host {
	char name[65];
	const char *path;
	u64 span_ns, records, lost;
	bool complete;
	char *finding; /* the costliest, or NULL */
	double values[HOST_METRICS]; /* NAN where the trace has nothing to say */
	double score; /* its highest */
};

/* A host whose figure is far above the others'. */
struct host_outlier {
	const struct host *host;
	enum host_metric metric;
	struct outlier measure;
};

/* All zeros is an empty one. */
struct fleet {
	ARRAY(struct host) hosts;
	ARRAY(struct host_outlier) outliers; /* the farthest first */
	struct trust trust;
};

/* Keeps only a summary, so the report may then be freed. path must last. */
int fleet_add(struct fleet *fleet, const char *path, const struct trace_report *report,
	      struct err *err);
int fleet_compare(struct fleet *fleet, struct err *err);
void fleet_free(struct fleet *fleet);

#endif
