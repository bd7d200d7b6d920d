/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_SAMPLE_H
#define OPKI_RECORDING_SAMPLE_H

/* Finding the sections of a sample, and building one. records.h has the layout. */
#include "recording/records.h"

union sample_buffer {
	struct rec_sample sample;
	u8 room[REC_MAX_SIZE];
};

struct sample_section {
	const u64 *words;
	u32 count; /* 0 if the sample has no such section */
};

struct sample_section sample_section(const struct rec_sample *sample, enum section_tag tag);
/* NULL unless it is the stack of a wait. */
const struct rec_wait *sample_wait(const struct rec_sample *sample);
bool sample_is_valid(const struct rec_sample *sample);

/* What a back end knows of a sample. Whatever it leaves zero is absent. */
struct sample_parts {
	u64 time;
	s32 pid, tid;
	u64 ip;
	u64 period;
	u16 event;
	u16 cpu;
	u16 flags; /* enum rec_sample_flag */
	struct stack stack;
	struct sample_section values;
	struct sample_section ibs;
	const struct rec_wait *wait;
	/* With these registers, in the order of struct rec_user_state, it is a REC_RAW_SAMPLE. */
	const u64 *user_registers;
	const void *user_stack;
	u32 user_stack_size;
};

/* The one way in which a back end makes a sample. */
void sample_fill(union sample_buffer *buffer, const struct sample_parts *parts);

/*
 * Adds, resizes or (with a count of 0) removes a section, which keeps its first words. Returns the
 * section's words, or NULL and changes nothing if they do not fit. The sample must lie in a
 * union sample_buffer.
 */
u64 *sample_resize_section(struct rec_sample *sample, enum section_tag tag, u32 count);
/* Copies a sample without its raw sections, which makes it a REC_SAMPLE. */
struct rec_sample *sample_copy_stored(union sample_buffer *buffer, const struct rec_sample *sample);
/* Cuts a stack to that many frames, and marks it if it was longer. */
void sample_limit_depth(struct rec_sample *sample, u32 frames);

#endif
