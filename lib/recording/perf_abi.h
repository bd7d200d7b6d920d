/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_PERF_ABI_H
#define OPKI_RECORDING_PERF_ABI_H

/* A perf sample's fields in our terms, whether it comes from the kernel or from a perf.data file.
 */
#include <asm/perf_regs.h>
#include <linux/perf_event.h>

#include "recording/records.h"

/* perf's number for a register of struct rec_user_state. */
static inline unsigned int perf_register_number(size_t index)
{
	static const u8 numbers[REC_USER_REGISTERS] = {
		PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,
		PERF_REG_X86_SI,  PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,
		PERF_REG_X86_R8,  PERF_REG_X86_R9,  PERF_REG_X86_R10, PERF_REG_X86_R11,
		PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14, PERF_REG_X86_R15,
		PERF_REG_X86_IP,
	};

	return numbers[index];
}

/* The bits of enum rec_sample_flag that a record's header gives. */
static inline u16 perf_sample_flags(u16 misc)
{
	u16 flags = misc & PERF_RECORD_MISC_EXACT_IP ? REC_SAMPLE_EXACT : 0;

	switch (misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_KERNEL:
		return flags | REC_SAMPLE_KERNEL;
	case PERF_RECORD_MISC_GUEST_KERNEL:
	case PERF_RECORD_MISC_GUEST_USER:
		return flags | REC_SAMPLE_GUEST;
	default:
		return flags;
	}
}

#endif
