// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/call_stack.h"

#include <string.h>

/* Start-up code puts a few frames outside main. */
#define OUTER_FRAMES 4

/*
 * A frame-pointer walk cannot tell its end from a function that uses the register for something
 * else. The names can, unless the last frame has none.
 */
static bool ends_early(const struct call_stack *stack)
{
	const struct symbol *last = stack->frames[stack->depth - 1]->symbol;

	if (image_is_kernel(last->image) || last->reason)
		return false;
	for (u32 i = 1; i <= min(stack->depth, (u32)OUTER_FRAMES); i++)
		if (stack->frames[stack->depth - i]->symbol->is_outermost)
			return false;
	return true;
}

struct call_stack call_stack_resolve(struct symbols *symbols, u32 pid, u64 time,
				     const struct stack *stored, bool unwound,
				     const struct location **room)
{
	struct call_stack stack = {
		.frames = room,
		.depth = symbols_locate_stack(symbols, pid, time, stored->words, stored->count,
					      room),
		.truncated = stored->truncated,
	};

	if (stack.depth && !unwound)
		stack.truncated |= ends_early(&stack);
	return stack;
}

u32 call_stack_kernel_depth(const struct call_stack *stack)
{
	u32 depth = 0;

	while (depth < stack->depth && image_is_kernel(stack->frames[depth]->symbol->image))
		depth++;
	return depth;
}

bool call_stack_in_fault(const struct call_stack *stack)
{
	for (u32 i = call_stack_kernel_depth(stack); i--;) {
		const char *name = stack->frames[i]->symbol->name;

		if (strstr(name, "page_fault") || strstr(name, "handle_mm_fault"))
			return true;
	}
	return false;
}
