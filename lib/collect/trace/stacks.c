// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How many frames lie between a hook and the code that was traced depends on the kernel, on its
 * unwinder and on who else is tracing. So they are recognised by name, not counted.
 */
#include "collect/trace/stacks.h"

#include "recording/ki/record.h"

static bool has_prefix(const char *name, const char *prefix)
{
	return name[0] == prefix[0] && !strncmp(name, prefix, strlen(prefix));
}

/* Of the kernel itself; "" for a BPF program or a module. */
static const char *kernel_function(struct kallsyms *kallsyms, u64 address)
{
	if (address < kallsyms->text_start || address >= kallsyms->text_end)
		return "";
	return kallsyms_name(kallsyms, kallsyms_find(kallsyms, address));
}

/* First come our own, then the tracepoint's and the scheduler's. The last frame always stays. */
static u32 count_own_frames(struct kallsyms *kallsyms, const u64 *frames, u32 count)
{
	u32 own = 0;

	for (; own + 1 < count; own++) {
		const char *name = kernel_function(kallsyms, frames[own]);

		if (name[0] && !has_prefix(name, "bpf_get_stack") &&
		    !has_prefix(name, "__bpf_get_stack"))
			break;
	}
	for (; own + 1 < count; own++) {
		const char *name = kernel_function(kallsyms, frames[own]);

		if (!has_prefix(name, "bpf_trace_run") && !has_prefix(name, "__bpf_trace_") &&
		    !has_prefix(name, "__traceiter_") && strcmp(name, "__schedule") != 0 &&
		    strcmp(name, "schedule") != 0)
			break;
	}
	return own;
}

static void tidy_stack(struct kallsyms *kallsyms, struct ki_header *record)
{
	struct ki_stack stack = ki_record_stack(record);
	u64 *frames = (u64 *)stack.kernel;
	u32 own = 0;

	if (!stack.nr_kernel)
		return;
	/* A hardclock stack starts from the interrupted registers. */
	if (record->type != KI_HARDCLOCK)
		own = count_own_frames(kallsyms, frames, stack.nr_kernel);
	for (u32 i = own; i < stack.nr_kernel; i++)
		kallsyms_use(kallsyms, frames[i]);

	memmove(frames, frames + own, (char *)record + record->length - (char *)(frames + own));
	frames[-2] -= own; /* the depth, before the kernel's marker */
	record->length -= own * sizeof(u64);
}

void stacks_tidy(struct kallsyms *kallsyms, struct ki_header *record)
{
	if (!kallsyms->text_start || !kallsyms->text_end)
		return;
	switch (record->type) {
	case KI_WORKQUEUE_ENQUEUE:
	case KI_WORKQUEUE_EXECUTE:
		kallsyms_use(kallsyms, ((struct ki_workqueue_execute *)record)->func);
		break;
	case KI_TASKLET_ENQUEUE:
		kallsyms_use(kallsyms, ((struct ki_tasklet_enqueue *)record)->func);
		break;
	default:
		tidy_stack(kallsyms, record);
	}
}
