/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_PROFILE_PROFILE_H
#define OPKI_ANALYSIS_PROFILE_PROFILE_H

/*
 * The samples of one input, ours or OProfile's:
 *
 *	profile_open(&profile, input, &err);
 *	profile_load(profile, &err);	or profile_scan(), to see each sample
 *	... profile->stacks, input->trust ...
 *	profile_free(profile);
 */
#include "analysis/input.h"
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

struct profile {
	struct input *input; /* a scan counts the samples in its trust */
	u32 separation;
	bool leaves_only; /* set it before a scan that has no use for callers */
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

/* The input must outlive the profile. LinuxKI's files open too, and have no events. */
int profile_open(struct profile **result, struct input *input, struct err *err);
void profile_free(struct profile *profile);

/*
 * Calls visit for each selected sample, which lasts only for the call; a negative result ends the
 * scan. Samples of different CPUs are not in time order. Damage is a warning in the trust.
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

#define profile_warn(profile, ...) trust_warn(&(profile)->input->trust, __VA_ARGS__)

static inline void cleanup_profile(struct profile **profile)
{
	profile_free(*profile);
}

#endif
