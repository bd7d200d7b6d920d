// SPDX-License-Identifier: GPL-2.0-or-later
#include <asm/perf_regs.h>

#include "collect/collector.h"
#include "collect/perf/decode.h"
#include "tests/unit/unit.h"

#define START(misc) (u64)(misc) << 32 | PERF_RECORD_SAMPLE, 77, 0x1000, 6ULL << 32 | 5, 123

static union sample_buffer out;

TEST(every_part_of_a_sample_is_found)
{
	static const u8 registers[] = { PERF_REG_X86_IP, PERF_REG_X86_BX };
	const struct source_setup setup = { .value_registers = registers,
					    .value_register_count = 2,
					    .value_event_count = 1 };
	const struct perf_event_attr attr = {
		.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN |
			       PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_INTR,
		.read_format = PERF_FORMAT_LOST,
		.sample_regs_intr = 1 << PERF_REG_X86_IP | 1 << PERF_REG_X86_BX,
		.sample_max_stack = 127,
	};
	/* clang-format off */
	const u64 record[] = {
		START(PERF_RECORD_MISC_KERNEL), 4000,
		2, 0, 0, 11, 0, 22, 0,
		6, PERF_CONTEXT_GUEST, 9, PERF_CONTEXT_KERNEL, 0x1000, 0x1100, PERF_CONTEXT_USER,
		0x3ffULL << 32 | 20, 0xaa, 0xbb,
		PERF_SAMPLE_REGS_ABI_64, 0xb, 0x1000,
	};
	/* clang-format on */
	const u64 want[] = { KI_STACK_KERNEL, 0x1000, 0x1100, 0x1000, 0xb, 22, 0x3ff, 0xaa, 0xbb };

	perf_decode_sample((const void *)record, &attr, &setup, &out);
	EXPECT(rec_is_valid(&out.sample.h));
	EXPECT_EQ(out.sample.h.flags, REC_SAMPLE_KERNEL);
	EXPECT_EQ(out.sample.h.pid, 5);
	EXPECT_EQ(out.sample.h.tid, 6);
	EXPECT_EQ(out.sample.period, 4000);
	EXPECT_EQ(out.sample.h.size, sizeof(out.sample) + sizeof(want));
	EXPECT(!memcmp(out.sample.words, want, sizeof(want)));

	sample_limit_depth(&out.sample, 1);
	EXPECT_EQ(out.sample.depth, 2);
	EXPECT(out.sample.h.flags & REC_SAMPLE_TRUNCATED);
	EXPECT_EQ(rec_sample_ibs(&out.sample)[2], 0xbb);
}

TEST(a_kernel_thread_has_no_stack_to_unwind)
{
	const struct source_setup setup = { 0 };
	const struct perf_event_attr attr = {
		.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = UNWIND_REGISTERS,
		.sample_period = 9,
	};
	const u64 record[] = { START(PERF_RECORD_MISC_KERNEL), PERF_SAMPLE_REGS_ABI_NONE, 0 };

	perf_decode_sample((const void *)record, &attr, &setup, &out);
	EXPECT_EQ(out.sample.h.type, REC_SAMPLE);
	EXPECT_EQ(out.sample.period, 9);
}

/* PEBS and IBS give the address of the event, and the stack of the interrupt that follows it. */
TEST(each_precise_sample_is_marked_exact_or_not)
{
	const struct source_setup setup = { 0 };
	const struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_CALLCHAIN,
					      .sample_max_stack = 127,
					      .precise_ip = 2 };

	for (int exact = 0; exact < 2; exact++) {
		const u64 record[] = { START(PERF_RECORD_MISC_USER |
					     (exact ? PERF_RECORD_MISC_EXACT_IP : 0)),
				       3, PERF_CONTEXT_USER, 0x1040, 0x2000 };

		perf_decode_sample((const void *)record, &attr, &setup, &out);
		EXPECT_EQ(out.sample.h.flags, exact ? REC_SAMPLE_EXACT : 0);
		EXPECT_EQ(out.sample.words[1], exact ? 0x1000 : 0x1040);
		EXPECT_EQ(out.sample.words[2], 0x2000);
	}
}
