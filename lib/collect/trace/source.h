/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_TRACE_SOURCE_H
#define OPKI_COLLECT_TRACE_SOURCE_H

/* A tracer as a source: it writes ki.bin and its side files, or gives chunks to the sink. */
#include "collect/source.h"
#include "collect/trace/backend.h"

/* On BPF. */
source_open_fn trace_source_open;

int trace_source_open_on(trace_backend_open_fn *backend, void *backend_context,
			 const struct source_setup *setup, struct source **source, struct err *err);

#endif
