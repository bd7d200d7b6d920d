// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How many frames lie between a hook and the code that was traced depends on the kernel, on its
 * unwinder and on who else is tracing. So they are recognised by name, not counted.
 */
#include "collect/trace/stacks.h"

#include "recording/ki/record.h"

static bool is_own_frame(struct kallsyms *kallsyms, u64 address)
{
	static const char *const prefixes[] = { "bpf_trace_run", "__bpf_trace_", "__traceiter_",
						"bpf_get_stack", "__bpf_get_stack" };
	const struct kallsym *symbol;
	const char *name;

	/* BPF programs and the module lie outside the kernel's text; the hooks lie inside. */
	if (address < kallsyms->text_start || address >= kallsyms->text_end)
		return true;
	symbol = kallsyms_find(kallsyms, address);
	name = kallsyms_name(kallsyms, symbol);
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (name[0] == prefixes[i][0] && !strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	return !strcmp(name, "__schedule") || !strcmp(name, "schedule");
}

static void tidy_stack(struct kallsyms *kallsyms, struct ki_header *record)
{
	struct ki_stack stack = ki_record_stack(record);
	u64 *frames = (u64 *)stack.kernel;
	u32 own = 0;

	if (!stack.nr_kernel)
		return;
	/* A hardclock stack starts from the interrupted registers. */
	while (record->type != KI_HARDCLOCK && own + 1 < stack.nr_kernel &&
	       is_own_frame(kallsyms, frames[own]))
		own++;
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
