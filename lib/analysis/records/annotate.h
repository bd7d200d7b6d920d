/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_RECORDS_ANNOTATE_H
#define OPKI_ANALYSIS_RECORDS_ANNOTATE_H

/* What a listing needs to know of each record: names, latencies, symbols, whether to show it. */
#include "analysis/input.h"
#include "recording/ki/reader.h"

#define NO_LATENCY (~0ULL)

/* Its strings last as long as the annotator, and any thread may read them. */
struct note {
	const struct ki_header *record;
	const char *comm; /* or NULL */
	/* Whom it switches to, wakes or moves; else the file, function or disk that it is about. */
	const char *subject;
	/*
	 * Of the call, interrupt, idle period or disk service that the record ends; of the stay in
	 * a disk's queue, the sleep, or the run before a switch.
	 */
	u64 latency;
	u64 runq; /* of the task that a switch brings in */
	s32 nr; /* of the call that an exit ends */
	u32 nfds; /* its first argument, which the result of a select needs; or 0 */
	u32 first_frame; /* in notes.frames: the kernel's, then the user's */
	u16 kernel_frames;
	u16 user_frames;
};

struct notes {
	ARRAY(struct note) list;
	ARRAY(const char *) frames;
};

struct annotate_options {
	u64 types; /* 0: all, unknown ones too */
	bool no_stacks;
};

struct annotator;

/* The input must outlive it. */
struct annotator *annotator_new(struct input *input, const struct annotate_options *options);
void annotator_free(struct annotator *annotator);

/* Only a switch away from a task names it, so this looks ahead for those in a second reader. */
void annotator_learn_names(struct annotator *annotator);

/* Give it every batch, in order. Replaces the notes with those of the records to show. */
int annotate(struct annotator *annotator, const struct ki_batch *batch, struct notes *notes);

static inline void cleanup_annotator(struct annotator **annotator)
{
	annotator_free(*annotator);
}

#endif
