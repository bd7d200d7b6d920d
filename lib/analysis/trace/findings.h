/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_FINDINGS_H
#define OPKI_ANALYSIS_TRACE_FINDINGS_H

/* What the makers of findings share. docs/findings.md lists their thresholds. */
#include "analysis/trace/load.h"

/* Less lost time than this is never a finding, however short the trace. */
#define MIN_COST_NS (50 * NS_PER_MS)

#define say g_strdup_printf

static inline bool is_costly(u64 ns, double share, u64 whole_ns)
{
	return ns >= MIN_COST_NS && ns >= share * whole_ns;
}

/* The arguments of likireport that choose a window, and their values. */
#define WINDOW_FORMAT "--from=mono:%llu.%09llu --to=mono:%llu.%09llu"
#define WINDOW_VALUES(from, to) \
	(from) / NS_PER_S, (from) % NS_PER_S, (to) / NS_PER_S, (to) % NS_PER_S

/* As trace_add_finding(). */
void findings_add(struct trace_report *report, struct trace_finding finding);
void findings_drop(struct trace_report *report, const char *kind);

/* Adds the findings that need the names of functions and variables: those of locks, and these. */
void findings_make_named(struct trace_report *report);
void kernel_costs_make_findings(struct trace_report *report);
void jvm_make_findings(struct trace_report *report);
void serial_make_finding(struct trace_report *report);

#endif
