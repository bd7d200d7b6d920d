/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_TRACE_SECTION_H
#define OPKI_RENDER_TRACE_SECTION_H

/* A section of likireport is a file that defines NAME_section, and a row in TRACE_SECTIONS. */
#include "analysis/trace/history.h"
#include "render/trace/report.h"

/* An analysis of a section's own, which watches the one pass over the trace. */
struct section_analysis {
	size_t history_size; /* the entries that it needs */
	/* Returns its state, and may fill in the observer. */
	void *(*start)(const struct trace_history *history, struct trace_observer *observer);
	/* is_shown is false if it ran only for its findings. */
	void (*finish)(void *state, struct input *input, struct trace_report *report,
		       bool is_shown);
	void (*free)(void *state);
	/* If set, and true of the input, it runs for the findings too. */
	bool (*has_findings)(const struct input *input);
	/* If set, it follows start, for an analysis that depends on the command or the input. */
	int (*prepare)(void *state, const struct trace_view *view, const struct input *input,
		       struct trace_observer *observer, struct err *err);
};

struct trace_section {
	const char *name;
	void (*fill)(struct row *row);
	u32 stacks; /* a bit for each kind of tally whose stacks it shows */
	/* With one, the section is printed only when named. fill finds its state in the page. */
	const struct section_analysis *analysis;
	bool leads; /* the overview has it after all, if its analysis ran for the findings */
	bool only_by_name; /* the same, for one without */
	bool is_minor; /* the overview in text leaves it out */
};

/* In the order in which they are printed. */
#define TRACE_SECTIONS(X) \
	X(incident)       \
	X(findings)       \
	X(requests)       \
	X(stalls)         \
	X(critical_path)  \
	X(probes)         \
	X(locks)          \
	X(tasks)          \
	X(processes)      \
	X(cpus)           \
	X(topology)       \
	X(waits)          \
	X(profile)        \
	X(syscalls)       \
	X(disks)          \
	X(volumes)        \
	X(files)          \
	X(sockets)        \
	X(futexes)        \
	X(irqs)           \
	X(memory)         \
	X(containers)     \
	X(records)

#define DECLARE_SECTION(name) extern const struct trace_section name##_section;
TRACE_SECTIONS(DECLARE_SECTION)

#endif
