/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_TRACE_SOURCE_H
#define OPKI_COLLECT_TRACE_SOURCE_H

/* A tracer as a source: it gives its chunks, and the names of files, to the sink. */
#include "collect/source.h"
#include "collect/trace/backend.h"

struct tracer;

/* On BPF. */
source_open_fn trace_source_open;

int trace_source_open_on(trace_backend_open_fn *backend, void *backend_context,
			 const struct source_setup *setup, struct source **source, struct err *err);
const struct tracer *trace_source_tracer(struct source *source);

/* A tracer that records nothing, and only follows the setup's tasks. Close it even on failure. */
int trace_filter_open(trace_backend_open_fn *backend, void *backend_context,
		      const struct source_setup *setup, struct tracer **tracer, struct err *err);

#endif
