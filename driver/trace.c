// SPDX-License-Identifier: GPL-2.0-or-later
/* No trace can be made yet. */
#include <linux/err.h>

#include "trace.h"

struct opki_trace *opki_trace_create(struct opki_trace_host *host)
{
	return ERR_PTR(-EOPNOTSUPP);
}

u64 opki_trace_configure(struct opki_trace *trace, const struct trace_config *config)
{
	return 0;
}

int opki_trace_mark(struct opki_trace *trace, const struct trace_mark *mark)
{
	return -EINVAL;
}

bool opki_trace_selects(struct opki_trace *trace)
{
	return true;
}

void opki_trace_destroy(struct opki_trace *trace)
{
}
