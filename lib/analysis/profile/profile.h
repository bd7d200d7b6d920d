/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_PROFILE_PROFILE_H
#define OPKI_ANALYSIS_PROFILE_PROFILE_H

/*
 * The samples of one session, ours or OProfile's:
 *
 *	profile_open_path(&profile, path, &selection, &err);
 *	profile_load(profile, &err);	or profile_scan(), to see each sample
 *	... profile->stacks, profile->trust ...
 *	profile_free(profile);
 */
#include "analysis/profile/selection.h"
#include "base/map.h"
#include "recording/separation.h"

/* For a pid, tid or CPU that OProfile's files did not keep apart. */
#define ID_ALL (~0U)

/* The name of the frame that stands for the missing callers of a cut stack. */
#define PROFILE_TRUNCATED "[truncated]"

struct profile_event {
	const char *name;
	const char *description; /* may be NULL, as may core */
	const char *core; /* on a hybrid CPU, the kind that counted */
	u64 count; /* events a sample; 0 if sampled by frequency */
	u64 unit_mask;
	bool is_time; /* weights are nanoseconds */
	bool selected;
	u64 samples; /* the sums of what profile_add() was given */
	u64 weight;
};

/* A thread under one name, running one program. Equal tasks are equal pointers. */
struct profile_task {
	u32 id; /* dense, from 0 */
	u32 pid;
	u32 tid;
	const char *comm; /* never NULL */
	const struct image *program;
};

/* One sample during a scan; or in profile.stacks, all that differ only in time. */
struct profile_stack {
	u32 event; /* an index in profile.events */
	u32 cpu;
	const struct profile_task *task;
	u64 samples;
	u64 weight; /* events, or nanoseconds */
	bool truncated; /* outer frames are missing */
	u32 depth; /* at least 1 */
	const struct location *const *frames; /* the leaf first */
};

struct profile_sample {
	struct profile_stack stack;
	u64 time; /* 0 in OProfile's files */
	u64 address; /* the leaf's, at run time */
	const void *record; /* the sample record of recording/records.h; NULL in OProfile's files */
};

/* OProfile's files hold stacks of depth 1, and apart from them these pairs. */
struct profile_arc {
	u32 event;
	u32 cpu;
	const struct profile_task *task;
	const struct location *caller;
	const struct location *callee;
	u64 samples;
};

/* Filled in by a scan. */
struct profile_trust {
	u64 samples; /* selected */
	u64 lost;
	u64 lost_records; /* of the trace, where one is joined in */
	u64 lost_task_events;
	u64 truncated;
	u64 unresolved; /* by their leaf */
	u64 unresolved_by_reason[UNRESOLVED_KINDS];
	bool complete;
	const char *backend; /* "builtin", "driver" or "oprofile" */
	const char *pmu;
	name_list warnings;
};

struct profile {
	const struct selection *selection; /* must outlive the profile */
	char *path; /* the session's folder */
	struct recording *recording; /* NULL for OProfile's or LinuxKI's files */
	struct symbols *symbols;
	struct symbols_options symbols_options;
	const char *host; /* "" if unknown */
	const char *cpu_name;
	double cpu_mhz;
	u32 separation;
	bool leaves_only; /* set it before a scan that has no use for callers */
	struct profile_trust trust;
	ARRAY(struct profile_event) events;
	ARRAY(struct profile_task *) tasks;
	ARRAY(struct profile_stack) stacks; /* in the order of first appearance */
	ARRAY(struct profile_arc) arcs;

	/* Private. */
	struct map task_index;
	struct map stack_index;
	struct oprofile_session *oprofile;
	ARRAY(const struct location **) blocks; /* hold the frames of stacks */
	size_t block_room;
};

/* The folders of the selected sessions, at least one. */
int profile_sessions(const struct selection *selection, name_list *paths, struct err *err);

/* A folder of LinuxKI's files opens too: it has symbols, but no events. */
int profile_open_path(struct profile **result, const char *path, const struct selection *selection,
		      struct err *err);
void profile_free(struct profile *profile);
/* For how long the samples that were kept were collected; 0 if that is not known. */
u64 profile_duration_ns(const struct profile *profile);

/*
 * Calls visit for each selected sample, which lasts only for the call; a negative result ends the
 * scan. Samples of different CPUs are not in time order. Damage is a warning in profile.trust.
 */
typedef int profile_visitor(void *context, const struct profile_sample *sample, struct err *err);
int profile_scan(struct profile *profile, profile_visitor *visit, void *context, struct err *err);
/* A scan that adds every sample to profile.stacks. */
int profile_load(struct profile *profile, struct err *err);

/* For callers with stacks of their own, such as time off the CPU. The name must last. */
u32 profile_add_event(struct profile *profile, const char *name, bool is_time);
/* comm may be NULL: the name then comes from the recording. */
const struct profile_task *profile_task(struct profile *profile, u32 pid, u32 tid, u64 time,
					const char *comm);
/* Adds to an equal stack, or copies this one. */
void profile_add(struct profile *profile, const struct profile_stack *stack);
void profile_warn(struct profile *profile, const char *format, ...) __printf(2, 3);

/* Brings profile.trust up to date with what the resolver has found wrong since the scan. */
void profile_collect_warnings(struct profile *profile);

#endif
