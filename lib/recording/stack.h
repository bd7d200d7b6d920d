/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_STACK_H
#define OPKI_RECORDING_STACK_H

/*
 * A stack as it is stored, in a sample or in a record of ki.bin: addresses, innermost first, in
 * segments that each follow a marker. This is the only code that reads the markers.
 *
 *	for (struct stack_segment segment = { 0 }; stack_next(&stack, &segment);)
 */
#include <opki/ki.h>

/* In the order in which their segments are stored. */
enum stack_kind {
	STACK_KERNEL,
	STACK_USER,
	STACK_KINDS
};

/* A view: the words belong to the record. */
struct stack {
	const u64 *words;
	u32 count; /* of words, markers included */
	bool truncated; /* known to stop short of its outermost frame */
};

struct stack_segment {
	const u64 *frames;
	u32 count;
	enum stack_kind kind;
};

static inline u64 stack_marker(enum stack_kind kind)
{
	static const u64 markers[STACK_KINDS] = {
		[STACK_KERNEL] = KI_STACK_KERNEL,
		[STACK_USER] = KI_STACK_USER,
	};

	return markers[kind];
}

/* Markers lie in the last page of the address space, where no code is. */
static inline bool stack_is_marker(u64 word)
{
	return word >= (u64)-4095;
}

/* A user frame whose first byte is this is no address, but the hash of a struct rec_frame. */
#define STACK_NAMED_FRAME 0x7fULL

static inline bool stack_is_named_frame(u64 word)
{
	return word >> 56 == STACK_NAMED_FRAME;
}

/* STACK_KINDS for a marker that starts no segment that we know. */
static inline enum stack_kind stack_marker_kind(u64 marker)
{
	enum stack_kind kind = 0;

	while (kind < STACK_KINDS && stack_marker(kind) != marker)
		kind++;
	return kind;
}

/*
 * Moves a segment, which starts zeroed, to the next one that has frames. Returns false at the end.
 * Words before the first marker are the kernel's, as old LiKI wrote them. Words after any other
 * marker, or after one that is out of order, are rubbish or a later release's, and are skipped.
 * So each kind comes at most once.
 */
static inline bool stack_next(const struct stack *stack, struct stack_segment *segment)
{
	const u64 *words = stack->words;
	u32 at = segment->frames ? segment->frames - words + segment->count : 0;
	enum stack_kind least = segment->frames ? segment->kind + 1 : STACK_KERNEL;

	while (at < stack->count) {
		enum stack_kind kind =
			stack_is_marker(words[at]) ? stack_marker_kind(words[at++]) : STACK_KERNEL;
		u32 first = at;

		while (at < stack->count && !stack_is_marker(words[at]))
			at++;
		if (at > first && kind >= least && kind < STACK_KINDS) {
			*segment = (struct stack_segment){ words + first, at - first, kind };
			return true;
		}
	}
	return false;
}

/* The segment of one kind. It has no frames if the stack has no such segment. */
static inline struct stack_segment stack_find(const struct stack *stack, enum stack_kind kind)
{
	for (struct stack_segment segment = { 0 }; stack_next(stack, &segment);)
		if (segment.kind == kind)
			return segment;
	return (struct stack_segment){ stack->words, 0, kind };
}

static inline u32 stack_frame_count(const struct stack *stack)
{
	u32 count = 0;

	for (struct stack_segment segment = { 0 }; stack_next(stack, &segment);)
		count += segment.count;
	return count;
}

/* The innermost part of a stack that has at most that many frames. */
static inline struct stack stack_limit(const struct stack *stack, u32 frames)
{
	u32 kept = 0;

	for (struct stack_segment segment = { 0 }; stack_next(stack, &segment);) {
		u32 first = segment.frames - stack->words;

		if (segment.count > frames)
			return (struct stack){ stack->words, frames ? first + frames : kept, true };
		frames -= segment.count;
		kept = first + segment.count;
	}
	return *stack;
}

#endif
