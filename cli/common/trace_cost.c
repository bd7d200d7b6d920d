// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/trace_cost.h"

#include "recording/ki/types.h"

const char *trace_cost_note(const struct settings *settings)
{
	struct err invalid;
	u64 types = 0;

	/* A trigger alone brings a light trace. */
	if (settings_has(settings, SET_TRACE) ?
		    ki_types_parse("--trace", settings->values[SET_TRACE], &types, &invalid) :
		    !settings_has(settings, SET_TRIGGER))
		return NULL;
	if (types & (KI_BIT(KI_SYSCALL_ENTER) | KI_BIT(KI_SYSCALL_EXIT)))
		return "Tracing adds about 0.1 us to every system call on this machine, also in untraced tasks; --trace=light does not";
	return "Tracing adds about 0.1 us to each event of the chosen types, also in untraced tasks, and nothing to other system calls";
}
