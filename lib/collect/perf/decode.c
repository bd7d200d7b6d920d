// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/perf/decode.h"

#include "driver/bpf/gate.h"
#include "recording/perf_abi.h"

#define MAX_IBS_WORDS 16

/* The optional fields of a sample, which the kernel lays out in this order. */
struct sample_fields {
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

static void find_fields(const u64 *at, const struct perf_event_attr *attr,
			struct sample_fields *fields)
{
	if (attr->sample_type & PERF_SAMPLE_READ) {
		const size_t head = 3; /* the number of events, and two times */

		fields->reading_words = attr->read_format & PERF_FORMAT_LOST ? 2 : 1;
		fields->readings = at + head + fields->reading_words;
		at += head + *at * fields->reading_words;
	}
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN) {
		fields->chain = at;
		at += 1 + *at;
	}
	if (attr->sample_type & PERF_SAMPLE_RAW) {
		fields->raw = (const u32 *)at;
		at += (sizeof(u32) + *fields->raw) / sizeof(u64);
	}
	if (attr->sample_type & PERF_SAMPLE_REGS_USER) {
		fields->user_registers = at;
		at = skip_registers(at, attr->sample_regs_user);
	}
	if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
		u64 room = *at++;

		fields->stack = (const u8 *)at;
		at += room / sizeof(u64);
		fields->stack_size = room ? min(*at, room) : 0;
		at += !!room;
	}
	if (attr->sample_type & PERF_SAMPLE_REGS_INTR)
		fields->registers = at;
}

/* Linux's markers are LiKI's. The kernel does not say whether it cut the chain at its limit. */
static struct stack read_chain(const u64 *chain, u32 max_frames)
{
	struct stack stack = { chain + 1, chain[0] };

	stack.truncated = stack_frame_count(&stack) >= max_frames;
	return stack;
}

static struct sample_section read_values(u64 values[COLLECT_MAX_VALUES],
					 const struct sample_fields *fields,
					 const struct perf_event_attr *attr,
					 const struct source_setup *setup)
{
	u32 count = 0;

	for (size_t i = 0; fields->registers && i < setup->value_register_count; i++)
		values[count++] = register_value(fields->registers, attr->sample_regs_intr,
						 setup->value_registers[i]);
	for (size_t i = 0; fields->readings && i < setup->value_event_count; i++)
		values[count++] = fields->readings[i * fields->reading_words];
	return (struct sample_section){ values, count };
}

/* The raw data is its size, 32 bits of capabilities, and then the registers. */
static struct sample_section read_ibs(u64 words[MAX_IBS_WORDS], const u32 *raw)
{
	size_t registers = min(raw[0] / sizeof(u64), (size_t)MAX_IBS_WORDS - 1);

	words[0] = raw[1];
	memcpy(words + 1, raw + 2, registers * sizeof(u64));
	return (struct sample_section){ words, 1 + registers };
}

static const u64 *read_user_registers(u64 registers[REC_USER_REGISTERS], const u64 *field)
{
	for (size_t i = 0; i < REC_USER_REGISTERS; i++)
		registers[i] = register_value(field, UNWIND_REGISTERS, perf_register_number(i));
	return registers;
}

/* The address of such a sample is that of the gate's hook, which is of no use. */
static void describe_wait(struct sample_parts *parts, struct rec_wait *wait, const u32 *raw)
{
	struct gate_wait picked;

	memcpy(&picked, raw + 1, sizeof(picked));
	*wait = (struct rec_wait){ picked.from, parts->time,
				   picked.is_waker ? (s32)picked.tid : parts->tid,
				   picked.is_waker ? WAIT_ROLE_WAKER : WAIT_ROLE_WAITER };
	parts->wait = wait;
	parts->ip = 0;
	parts->flags = 0;
}

void perf_decode_sample(const struct perf_event_header *record, const struct perf_event_attr *attr,
			const struct source_setup *setup, union sample_buffer *out)
{
	const struct perf_sample_start *start = (const void *)record;
	const u64 *at = (const u64 *)(start + 1);
	u64 values[COLLECT_MAX_VALUES], ibs[MAX_IBS_WORDS], registers[REC_USER_REGISTERS];
	struct sample_fields fields = { 0 };
	struct rec_wait wait;
	struct sample_parts parts = {
		.time = start->time,
		.pid = start->pid,
		.tid = start->tid,
		.ip = start->ip,
		.period = attr->sample_type & PERF_SAMPLE_PERIOD ? *at++ : attr->sample_period,
		.flags = perf_sample_flags(record->misc),
	};

	find_fields(at, attr, &fields);
	if (fields.chain)
		parts.stack = read_chain(fields.chain, attr->sample_max_stack);
	parts.values = read_values(values, &fields, attr, setup);
	if (fields.raw && attr->type == PERF_TYPE_SOFTWARE)
		describe_wait(&parts, &wait, fields.raw);
	else if (fields.raw)
		parts.ibs = read_ibs(ibs, fields.raw);
	if (fields.user_registers && fields.user_registers[0] && fields.stack) {
		parts.user_registers = read_user_registers(registers, fields.user_registers);
		parts.user_stack = fields.stack;
		parts.user_stack_size = fields.stack_size;
		if (fields.user_registers[0] == PERF_SAMPLE_REGS_ABI_32)
			parts.flags |= REC_SAMPLE_32BIT;
	}
	sample_fill(out, &parts);
}
