/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_UNWIND_MACHINE_H
#define OPKI_SYMBOLS_UNWIND_MACHINE_H

/* The registers of one frame and a copy of the stack, and how to get from them to the caller's. */
#include "symbols/images.h"

#define MACHINE_REGISTERS 17

/* Registers have their DWARF numbers, which differ between x86-64 and i386. */
struct abi {
	u8 word_size;
	u8 sp, bp, ip;
	u8 from_sample[MACHINE_REGISTERS]; /* each one's index in struct rec_user_state */
};

const struct abi *abi_of(bool is_64);

struct machine {
	const struct abi *abi;
	u64 registers[MACHINE_REGISTERS];
	u32 known; /* has one bit for each register whose value is known */
	const u8 *stack;
	u64 stack_start;
	u64 stack_size;
};

void machine_start(struct machine *machine, const struct rec_user_state *state, bool is_32bit);
/* False if the word is not in the copy. */
bool machine_read(const struct machine *machine, u64 address, u64 *value);

/* The call frame information of one instruction. */
struct rule {
	bool is_outermost;
	bool is_signal; /* the caller was interrupted, so its ip is no return address */
	bool uses_frame_pointer;
	bool is_inferred; /* from the code or from habit, and not from a table */
	u16 nr_ops; /* without any, the frame pointer is followed */
	/* Expressions: for the canonical frame address, then for each register that has changed. */
	struct rule_op {
		u8 code; /* DW_OP_*; 0 ends an expression */
		u8 reg; /* what it reads; at the end, what the expression is for */
		s32 number;
	} ops[];
};

/* NULL if the address has no rule, or one with operations that we lack. For g_free(). */
struct rule *rule_compile(Dwarf_CFI *cfi, u64 address, const struct abi *abi);

/* A frame of a fixed shape. The canonical frame address (CFA) is the caller's stack pointer. */
struct frame_layout {
	u8 base; /* a register */
	s32 size; /* from that register's value to the CFA */
	/* From the CFA to each saved register; 0 if it is unchanged, or is an ip that a call
	 * pushed. */
	s32 saved[MACHINE_REGISTERS];
};

/* These are all for g_free(). */
struct rule *rule_of_layout(const struct abi *abi, const struct frame_layout *layout);
/* For a frame that has saved no register. The size includes the return address. */
struct rule *rule_of_frame_size(const struct abi *abi, s32 size);
struct rule *rule_frame_pointer(void);
struct rule *rule_outermost(void);
struct rule *rule_copy(const struct rule *rule);

/* Steps to the caller. False, with the machine unchanged, if its ip cannot be had. */
bool rule_apply(const struct rule *rule, struct machine *machine);

#endif
