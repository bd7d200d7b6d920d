/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DRIVER_STACK_H
#define OPKI_DRIVER_STACK_H

/* The stacks of the current task. All of this is safe in an NMI, and never pages anything in. */
#include <opki/driver.h>

struct pt_regs;

/* Both store frames innermost first, and return how many. regs may be NULL: the caller's own. */
unsigned int stack_kernel(struct pt_regs *regs, u64 *frames, unsigned int most);
unsigned int stack_user(struct pt_regs *regs, u64 *frames, unsigned int most);

/* In an NMI: the registers that it interrupted, or NULL if the unwinder cannot find them. */
struct pt_regs *stack_nmi_regs(void);

/* The registers with which the task left user mode, or NULL if there are none. */
struct pt_regs *stack_user_regs(struct pt_regs *regs);

/* Saves them, and up to size bytes of their stack. Returns the bytes of state that it filled. */
u32 stack_copy_user(const struct pt_regs *user, struct opki_user_state *state, u32 size);

#endif
