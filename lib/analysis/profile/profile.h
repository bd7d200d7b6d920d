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
#include "analysis/profile/stack_store.h"
#include "base/map.h"
#include "recording/separation.h"

/* For a pid, tid or CPU that OProfile's files did not keep apart. */
#define ID_ALL (~0U)

struct profile_event {
	const char *name;
	const char *description; /* may be NULL, as may core */
	const char *core; /* on a hybrid CPU, the kind that counted */
	u64 count; /* events a sample; 0 if sampled by frequency */
	u64 unit_mask;
	bool is_time; /* weights are nanoseconds */
	bool is_precise; /* exact addresses were asked for */
	bool selected;
	u64 exact_samples; /* counted by a scan */
	u64 samples; /* the sums of what profile_add() was given */
	u64 weight;
};

/*
 * What a format with one figure for each stack shows. Where the kernel varied the period to keep
 * to a frequency, samples follow time, so only the weights rank the code.
 */
static inline bool event_counts_samples(const struct profile_event *event)
{
	return event->is_time || event->count;
}

static inline u64 event_cost(const struct profile_event *event, u64 samples, u64 weight)
{
	return event_counts_samples(event) ? samples : weight;
}

/* A thread under one name, running one program. Equal tasks are equal pointers. */
struct profile_task {
	u32 id; /* dense, from 0 */
	u32 pid;
	u32 tid;
	const char *comm; /* never NULL */
	const struct image *program;
};

struct profile_sample {
	struct profile_stack stack;
	u64 time; /* 0 in OProfile's files */
	u64 address; /* the leaf's, at run time */
	const void *record; /* the sample record of recording/records.h; NULL in OProfile's files */
	bool selected; /* always, unless profile.visits_all is set */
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
	bool visits_all; /* likewise, to be given every sample in the window, selected or not */
	/* If set, a scan gives it the records of the stream that are not samples. */
	void (*other_records)(void *context, const struct rec_header *record);
	void *other_context;
	ARRAY(struct profile_event) events;
	ARRAY(struct profile_task *) tasks;
	struct stack_store stacks;
	ARRAY(struct profile_arc) arcs;

	/* Private. */
	struct map task_index;
	const struct profile_task *last_task; /* samples come in runs of one task */
	struct oprofile_session *oprofile;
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

/* The selected event whose samples follow CPU time: a timer, else cycles, else NULL. */
const struct profile_event *profile_clock(const struct profile *profile);

/* For callers with stacks of their own, such as time off the CPU. The name must last. */
u32 profile_add_event(struct profile *profile, const char *name, bool is_time);
/* comm may be NULL: the name then comes from the recording. */
const struct profile_task *profile_task(struct profile *profile, u32 pid, u32 tid, u64 time,
					const char *comm);
/* Adds to an equal stack, or copies this one. Returns its index in profile.stacks. */
u32 profile_add(struct profile *profile, const struct profile_stack *stack);

#define profile_warn(profile, ...) trust_warn(&(profile)->input->trust, __VA_ARGS__)

/* One of profile.stacks. Its frames last until the next call for this profile. */
static inline struct profile_stack profile_stack(const struct profile *profile, size_t index)
{
	return stack_store_get(&profile->stacks, index);
}

static inline u64 profile_cost(const struct profile *profile, const struct profile_stack *stack)
{
	return event_cost(&profile->events.items[stack->event], stack->samples, stack->weight);
}

static inline void cleanup_profile(struct profile **profile)
{
	profile_free(*profile);
}

#endif
