// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/unwind.h>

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

/* Reads the saved frame pointer and the return address that lie at fp. */
static bool read_frame(unsigned long fp, bool wide, u64 frame[2])
{
	u32 narrow[2];

	if (wide)
		return !(fp % 8) && !copy_from_user_nmi(frame, (void __user *)fp, 2 * sizeof(u64));
	if (fp % 4 || copy_from_user_nmi(narrow, (void __user *)fp, sizeof(narrow)))
		return false;
	frame[0] = narrow[0];
	frame[1] = narrow[1];
	return true;
}

unsigned int stack_user(struct pt_regs *regs, u64 *frames, unsigned int most)
{
	struct pt_regs *user = stack_user_regs(regs);
	unsigned int depth = 0;
	unsigned long fp;
	u64 frame[2];
	bool wide;

	if (!user || !most)
		return 0;
	frames[depth++] = user->ip;
	wide = user_64bit_mode(user);
	fp = wide ? user->bp : (u32)user->bp;
	/* Even a survived fault is slow, so a register that holds a count is not tried. */
	while (depth < most && fp >= PAGE_SIZE && read_frame(fp, wide, frame)) {
		if (!frame[1] || frame[1] >= TASK_SIZE_MAX)
			break;
		frames[depth++] = frame[1];
		/* Callers lie higher, so rubbish cannot lead in a circle. */
		if (frame[0] <= fp)
			break;
		fp = frame[0];
	}
	return depth;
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
