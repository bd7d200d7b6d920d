/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_RECORDS_NOTES_H
#define OPKI_ANALYSIS_RECORDS_NOTES_H

/* What a listing needs to know of each record: names, latencies, symbols, whether to show it. */
#include "analysis/input.h"
#include "analysis/trace/trace.h"
#include "recording/ki/reader.h"

#define NO_LATENCY TRACE_NO_LATENCY

/* Its strings last as long as the note taker, and any thread may read them. */
struct note {
	const struct ki_header *record;
	const char *comm; /* or NULL */
	/* Whom it switches to, wakes or moves; else the file, function or disk that it is about. */
	const char *subject;
	u64 latency, runq; /* as in a struct trace_step */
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

struct note_options {
	u64 types; /* 0: all, unknown ones too */
	bool no_stacks;
};

struct note_taker;

/* The input must outlive it. */
struct note_taker *note_taker_new(struct input *input, const struct note_options *options);
void note_taker_free(struct note_taker *taker);

/* Only a switch away from a task names it, so this looks ahead for those in a second reader. */
void note_taker_learn_names(struct note_taker *taker);

/* Give it every batch, in order. Replaces the notes with those of the records to show. */
void notes_take(struct note_taker *taker, const struct ki_batch *batch, struct notes *notes);

static inline void cleanup_note_taker(struct note_taker **taker)
{
	note_taker_free(*taker);
}

#endif
