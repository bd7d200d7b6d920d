// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/sample.h"

#include <limits.h>
#include <string.h>

#include "base/util.h"

#define USER_STATE_WORDS (sizeof(struct rec_user_state) / sizeof(u64))

/* Places within a sample are indexes into its words. */
static u32 end_of_sample(const struct rec_sample *sample)
{
	return (max(sample->h.size, (u32)sizeof(*sample)) - sizeof(*sample)) / sizeof(u64);
}

static u32 first_tagged(const struct rec_sample *sample)
{
	return sample->depth + sample->nr_values + sample->nr_ibs;
}

static struct rec_section header_at(const struct rec_sample *sample, u32 at)
{
	struct rec_section header;

	memcpy(&header, sample->words + at, sizeof(header));
	return header;
}

/* Where a tagged section's header is, or would be. */
static u32 find_header(const struct rec_sample *sample, enum section_tag tag)
{
	u32 at = first_tagged(sample);

	while (at < end_of_sample(sample) && header_at(sample, at).tag < tag)
		at += 1 + header_at(sample, at).count;
	return at;
}

/* An absent section is empty, and lies where it would be added. */
struct sample_section sample_section(const struct rec_sample *sample, enum section_tag tag)
{
	u32 at;

	switch (tag) {
	case SECTION_STACK:
		return (struct sample_section){ sample->words, sample->depth };
	case SECTION_VALUES:
		return (struct sample_section){ rec_sample_values(sample), sample->nr_values };
	case SECTION_IBS:
		return (struct sample_section){ rec_sample_ibs(sample), sample->nr_ibs };
	default:
		at = find_header(sample, tag);
		if (at >= end_of_sample(sample) || header_at(sample, at).tag != tag)
			return (struct sample_section){ sample->words + at, 0 };
		return (struct sample_section){ sample->words + at + 1,
						header_at(sample, at).count };
	}
}

const struct rec_wait *sample_wait(const struct rec_sample *sample)
{
	struct sample_section section = sample_section(sample, SECTION_WAIT);

	return section.count * sizeof(u64) >= sizeof(struct rec_wait) ?
		       (const void *)section.words :
		       NULL;
}

u32 rec_sample_size(const struct rec_sample *sample)
{
	return sizeof(*sample) + sizeof(u64) * find_header(sample, SECTION_FIRST_RAW);
}

const struct rec_user_state *rec_sample_user_state(const struct rec_sample *sample)
{
	return (const void *)sample_section(sample, SECTION_USER_STATE).words;
}

static bool sections_are_valid(const struct rec_sample *sample)
{
	u32 at = first_tagged(sample), end = end_of_sample(sample), previous = SECTION_IBS;

	while (at < end) {
		struct rec_section header = header_at(sample, at++);

		if (header.tag <= previous || !header.count || header.count > end - at)
			return false;
		previous = header.tag;
		at += header.count;
	}
	return at == end;
}

bool sample_is_valid(const struct rec_sample *sample)
{
	u32 state_words;

	if (sample->h.size < sizeof(*sample) || sample->depth > REC_MAX_DEPTH ||
	    !sections_are_valid(sample))
		return false;
	if (sample->h.type != REC_RAW_SAMPLE)
		return rec_sample_size(sample) == sample->h.size;
	state_words = sample_section(sample, SECTION_USER_STATE).count;
	return state_words >= USER_STATE_WORDS &&
	       rec_sample_user_state(sample)->stack_size <=
		       (state_words - USER_STATE_WORDS) * sizeof(u64);
}

static u32 max_words(enum section_tag tag)
{
	if (tag >= SECTION_FIRST_TAGGED)
		return REC_MAX_SIZE / sizeof(u64);
	return tag == SECTION_STACK ? REC_MAX_DEPTH : UCHAR_MAX;
}

u64 *sample_resize_section(struct rec_sample *sample, enum section_tag tag, u32 count)
{
	struct sample_section old = sample_section(sample, tag);
	u32 old_header = tag >= SECTION_FIRST_TAGGED && old.count;
	u32 new_header = tag >= SECTION_FIRST_TAGGED && count;
	u32 start = old.words - sample->words - old_header;
	u32 old_end = start + old_header + old.count, new_end = start + new_header + count;
	size_t rest = (end_of_sample(sample) - old_end) * sizeof(u64);
	size_t size = sizeof(*sample) + new_end * sizeof(u64) + rest;

	if (count > max_words(tag) || size > REC_MAX_SIZE)
		return NULL;
	memmove(sample->words + new_end, sample->words + old_end, rest);
	sample->h.size = size;
	if (tag == SECTION_STACK)
		sample->depth = count;
	else if (tag == SECTION_VALUES)
		sample->nr_values = count;
	else if (tag == SECTION_IBS)
		sample->nr_ibs = count;
	else if (count)
		memcpy(sample->words + start, &(struct rec_section){ tag, count }, sizeof(u64));
	return sample->words + start + new_header;
}

static void add_section(struct rec_sample *sample, enum section_tag tag, struct sample_section from)
{
	u64 *words = from.count ? sample_resize_section(sample, tag, from.count) : NULL;

	if (words)
		memcpy(words, from.words, from.count * sizeof(u64));
}

/* The stack is still the sample's only section. */
static void add_segment(struct rec_sample *sample, struct stack_segment segment)
{
	u32 at = sample->depth;

	sample_resize_section(sample, SECTION_STACK, at + 1 + segment.count);
	sample->words[at] = stack_marker(segment.kind);
	memcpy(sample->words + at + 1, segment.frames, segment.count * sizeof(u64));
}

/*
 * The stack of an exact sample is walked at the interrupt, which comes some instructions after the
 * event. So its innermost frame is replaced, and it may be on the other side of a kernel entry.
 */
static void add_stack(struct rec_sample *sample, const struct stack *whole)
{
	struct stack stack = stack_limit(whole, REC_MAX_DEPTH - STACK_KINDS - 2);
	enum stack_kind kind = sample->h.flags & REC_SAMPLE_KERNEL ? STACK_KERNEL : STACK_USER;
	bool exact = sample->h.flags & REC_SAMPLE_EXACT && stack.count;

	if (exact && !stack_find(&stack, kind).count)
		add_segment(sample, (struct stack_segment){ &sample->ip, 1, kind });
	for (struct stack_segment segment = { 0 }; stack_next(&stack, &segment);)
		if (!exact || segment.kind >= kind)
			add_segment(sample, segment);
	if (exact)
		sample->words[1] = sample->ip;
	if (stack.truncated)
		sample->h.flags |= REC_SAMPLE_TRUNCATED;
}

static void add_user_state(struct rec_sample *sample, const struct sample_parts *parts)
{
	u32 stack_words = parts->user_stack_size / sizeof(u64);
	struct rec_user_state *state = (void *)sample_resize_section(
		sample, SECTION_USER_STATE, USER_STATE_WORDS + stack_words);

	if (!state)
		return;
	memcpy(state->regs, parts->user_registers, sizeof(state->regs));
	state->stack_size = stack_words * sizeof(u64);
	memcpy(state->stack, parts->user_stack, state->stack_size);
	sample->h.type = REC_RAW_SAMPLE;
}

void sample_fill(union sample_buffer *buffer, const struct sample_parts *parts)
{
	struct rec_sample *sample = &buffer->sample;

	*sample = (struct rec_sample){
		.h = { REC_SAMPLE, parts->flags, sizeof(*sample), parts->time, parts->pid,
		       parts->tid },
		.ip = parts->ip,
		.period = parts->period,
		.event = parts->event,
		.cpu = parts->cpu,
	};
	add_stack(sample, &parts->stack);
	add_section(sample, SECTION_VALUES, parts->values);
	add_section(sample, SECTION_IBS, parts->ibs);
	if (parts->wait)
		add_section(sample, SECTION_WAIT,
			    (struct sample_section){ (const u64 *)parts->wait,
						     sizeof(*parts->wait) / sizeof(u64) });
	if (parts->user_registers)
		add_user_state(sample, parts);
}

struct rec_sample *sample_copy_stored(union sample_buffer *buffer, const struct rec_sample *sample)
{
	u32 size = rec_sample_size(sample);

	memcpy(buffer, sample, size);
	buffer->sample.h.type = REC_SAMPLE;
	buffer->sample.h.size = size;
	return &buffer->sample;
}

void sample_limit_depth(struct rec_sample *sample, u32 frames)
{
	struct stack stack = rec_sample_stack(sample);
	u32 kept = stack_limit(&stack, frames).count;

	if (kept == sample->depth)
		return;
	sample_resize_section(sample, SECTION_STACK, kept);
	sample->h.flags |= REC_SAMPLE_TRUNCATED;
}
