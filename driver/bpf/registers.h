/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BPF_REGISTERS_H
#define OPKI_BPF_REGISTERS_H

#include <opki/types.h>

/* What registers.bpf.c writes for each task: the struct pt_regs of x86-64. */
struct saved_registers {
	u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	u64 orig_ax, ip, cs, flags, sp, ss;
};

#endif
