// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/perf/decode.h"

#include <asm/perf_regs.h>

#define MOST_IBS_WORDS 16

/* The optional parts of a sample, which the kernel lays out in this order. */
struct sample_parts {
	const u64 *readings; /* of the group's other events */
	size_t reading_words;
	const u64 *chain; /* a count, then addresses */
	const u32 *raw; /* a size, then bytes */
	const u64 *user_registers; /* the ABI, then registers unless that is 0 */
	const u8 *stack;
	u64 stack_size;
	const u64 *registers; /* likewise */
};

static const u64 *skip_registers(const u64 *at, u64 mask)
{
	return at + 1 + (*at ? __builtin_popcountll(mask) : 0);
}

static u64 register_value(const u64 *registers, u64 mask, unsigned int number)
{
	u64 bit = 1ULL << number;

	return registers[0] && mask & bit ? registers[1 + __builtin_popcountll(mask & (bit - 1))] :
					    0;
}

static void find_parts(const u64 *at, const struct perf_event_attr *attr,
		       struct sample_parts *parts)
{
	if (attr->sample_type & PERF_SAMPLE_READ) {
		const size_t head = 3; /* the number of events, and two times */

		parts->reading_words = attr->read_format & PERF_FORMAT_LOST ? 2 : 1;
		parts->readings = at + head + parts->reading_words;
		at += head + *at * parts->reading_words;
	}
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN) {
		parts->chain = at;
		at += 1 + *at;
	}
	if (attr->sample_type & PERF_SAMPLE_RAW) {
		parts->raw = (const u32 *)at;
		at += (sizeof(u32) + *parts->raw) / sizeof(u64);
	}
	if (attr->sample_type & PERF_SAMPLE_REGS_USER) {
		parts->user_registers = at;
		at = skip_registers(at, attr->sample_regs_user);
	}
	if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
		u64 room = *at++;

		parts->stack = (const u8 *)at;
		at += room / sizeof(u64);
		parts->stack_size = room ? min(*at, room) : 0;
		at += !!room;
	}
	if (attr->sample_type & PERF_SAMPLE_REGS_INTR)
		parts->registers = at;
}

/* Linux's markers are LiKI's. A guest's segments are left out. */
static void copy_chain(struct rec_sample *sample, const u64 *chain, u32 max_frames)
{
	const struct stack stack = { chain + 1, min(chain[0], (u64)REC_MAX_DEPTH - STACK_KINDS) };
	u32 frames = 0;

	for (struct stack_segment segment = { 0 }; stack_next(&stack, &segment);) {
		sample->words[sample->depth++] = stack_marker(segment.kind);
		memcpy(sample->words + sample->depth, segment.frames, segment.count * sizeof(u64));
		sample->depth += segment.count;
		frames += segment.count;
	}
	if (frames >= max_frames || stack.count < chain[0])
		sample->h.flags |= REC_SAMPLE_TRUNCATED;
}

static void copy_values(struct rec_sample *sample, const struct sample_parts *parts,
			const struct perf_event_attr *attr, const struct source_setup *setup)
{
	u64 *values = sample->words + sample->depth;

	for (size_t i = 0; parts->registers && i < setup->value_register_count; i++)
		values[sample->nr_values++] = register_value(
			parts->registers, attr->sample_regs_intr, setup->value_registers[i]);
	for (size_t i = 0; parts->readings && i < setup->value_event_count; i++)
		values[sample->nr_values++] = parts->readings[i * parts->reading_words];
}

/* The raw data is 32 bits of capabilities, and then the registers. */
static void copy_ibs(struct rec_sample *sample, const u32 *raw)
{
	u64 *words = sample->words + sample->depth + sample->nr_values;
	size_t registers = min(raw[0] / sizeof(u64), (size_t)MOST_IBS_WORDS - 1);

	words[0] = raw[1];
	memcpy(words + 1, raw + 2, registers * sizeof(u64));
	sample->nr_ibs = 1 + registers;
}

static void copy_user_state(struct rec_sample *sample, const struct sample_parts *parts)
{
	static const u8 dwarf_order[] = {
		PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,
		PERF_REG_X86_SI,  PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,
		PERF_REG_X86_R8,  PERF_REG_X86_R9,  PERF_REG_X86_R10, PERF_REG_X86_R11,
		PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14, PERF_REG_X86_R15,
		PERF_REG_X86_IP,
	};
	struct rec_user_state *state = (void *)((u8 *)sample + sample->h.size);

	for (size_t i = 0; i < ARRAY_SIZE(dwarf_order); i++)
		state->regs[i] =
			register_value(parts->user_registers, UNWIND_REGISTERS, dwarf_order[i]);
	state->stack_size = parts->stack_size & ~7ULL;
	memcpy(state->stack, parts->stack, state->stack_size);
	sample->h.type = REC_RAW_SAMPLE;
	sample->h.size += sizeof(*state) + state->stack_size;
	if (parts->user_registers[0] == PERF_SAMPLE_REGS_ABI_32)
		sample->h.flags |= REC_SAMPLE_32BIT;
}

static u16 mode_flags(u16 misc)
{
	switch (misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_KERNEL:
		return REC_SAMPLE_KERNEL;
	case PERF_RECORD_MISC_GUEST_KERNEL:
	case PERF_RECORD_MISC_GUEST_USER:
		return REC_SAMPLE_GUEST;
	default:
		return 0;
	}
}

void perf_decode_sample(const struct perf_event_header *record, const struct perf_event_attr *attr,
			const struct source_setup *setup, union sample_buffer *out)
{
	const struct perf_sample_start *start = (const void *)record;
	const u64 *at = (const u64 *)(start + 1);
	struct rec_sample *sample = &out->sample;
	struct sample_parts parts = { 0 };

	*sample = (struct rec_sample){
		.h = { REC_SAMPLE, mode_flags(record->misc), 0, start->time, start->pid,
		       start->tid },
		.ip = start->ip,
		.period = attr->sample_type & PERF_SAMPLE_PERIOD ? *at++ : attr->sample_period,
	};
	find_parts(at, attr, &parts);
	if (parts.chain)
		copy_chain(sample, parts.chain, attr->sample_max_stack);
	copy_values(sample, &parts, attr, setup);
	if (parts.raw)
		copy_ibs(sample, parts.raw);
	sample->h.size = rec_sample_size(sample);
	if (parts.user_registers && parts.user_registers[0] && parts.stack)
		copy_user_state(sample, &parts);
}
