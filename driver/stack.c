// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/unwind.h>

#include "capture/frames.h"
#include "compat.h"
#include "stack.h"

unsigned int stack_kernel(struct pt_regs *regs, u64 *frames, unsigned int most)
{
	struct unwind_state state;
	unsigned int depth = 0;

	if (!most || (regs && user_mode(regs)))
		return 0;
	if (regs)
		frames[depth++] = regs->ip;
	unwind_start(&state, current, regs, NULL);
	for (; depth < most && !unwind_done(&state); unwind_next_frame(&state)) {
		unsigned long address = unwind_get_return_address(&state);

		if (!address)
			break;
		frames[depth++] = address;
	}
	return depth;
}

struct pt_regs *stack_nmi_regs(void)
{
	struct unwind_state state;

	for (unwind_start(&state, current, NULL, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		bool partial;
		struct pt_regs *regs = unwind_get_entry_regs(&state, &partial);

		if (regs)
			return partial ? NULL : regs;
	}
	return NULL;
}

struct pt_regs *stack_user_regs(struct pt_regs *regs)
{
	struct pt_regs *user = task_pt_regs(current);

	if (regs && user_mode(regs))
		return regs;
	if (!current->mm || (current->flags & (PF_KTHREAD | PF_USER_WORKER)))
		return NULL;
	/* An NMI may land while the entry code is still pushing them. */
	if (regs && regs->sp > (unsigned long)user && regs->sp <= (unsigned long)(user + 1))
		return NULL;
	return user_mode(user) ? user : NULL;
}

static bool read_user(void *to, u64 size, u64 from)
{
	return !copy_from_user_nmi(to, (void __user *)(unsigned long)from, size);
}

unsigned int stack_user(struct pt_regs *regs, u64 *frames, unsigned int most)
{
	struct pt_regs *user = stack_user_regs(regs);
	struct frames_start start;

	if (!user || !most)
		return 0;
	start = (struct frames_start){
		.ip = user->ip,
		.sp = user->sp,
		.fp = user->bp,
		.wide = user_64bit_mode(user),
	};
	return frames_walk(read_user, &start, frames, most);
}

u32 stack_copy_user(const struct pt_regs *user, struct opki_user_state *state, u32 size)
{
	const u64 regs[ARRAY_SIZE(state->regs)] = {
		user->ax,	 user->dx,  user->cx,  user->bx,
		user->si,	 user->di,  user->bp,  user->sp,
#ifdef CONFIG_X86_64
		user->r8,	 user->r9,  user->r10, user->r11,
		user->r12,	 user->r13, user->r14, user->r15,
#endif
		[16] = user->ip,
	};
	unsigned long sp = user->sp;
	u32 copied = 0;

	memcpy(state->regs, regs, sizeof(regs));
	/* One copy that ran past the end of user space would be refused whole. */
	if (sp < TASK_SIZE_MAX) {
		size = min_t(unsigned long, size, TASK_SIZE_MAX - sp);
		copied = size - copy_from_user_nmi(state->stack, (void __user *)sp, size);
		copied = round_down(copied, sizeof(u64));
	}
	state->stack_size = copied;
	return sizeof(*state) + copied;
}
