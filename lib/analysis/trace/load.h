/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_LOAD_H
#define OPKI_ANALYSIS_TRACE_LOAD_H

/* Analyses a stored trace, with its names, its task events and what is wrong with it. */
#include "analysis/trace/trace.h"

struct symbols;

struct trace_report {
	const struct trace_result *result;
	struct symbols *symbols; /* for the stacks */
	const char *host; /* or NULL */
	const char *backend; /* NULL for LinuxKI's files */
	u64 lost;
	bool complete;
	ARRAY(char *) warnings;
};

/*
 * path is a recording, a folder of LinuxKI's files or one ki.bin file. Of config, only the filter
 * and the observer are used. jobs is the most threads to use; 0 lets it choose.
 */
int trace_load(struct trace_report **report, const char *path, const struct trace_config *config,
	       unsigned int jobs, struct err *err);
void trace_report_free(struct trace_report *report);

#endif
