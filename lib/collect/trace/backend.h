/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_TRACE_BACKEND_H
#define OPKI_COLLECT_TRACE_BACKEND_H

/* The kernel side of a trace, as the tracer sees it. BPF and the driver each embed one. */
#include <opki/trace.h>

#include "base/err.h"

struct trace_backend {
	const struct trace_backend_ops *ops;
	int fd; /* readable when a ring wants draining */
	u32 cpu_count;
	u32 ring_size;
	struct ring **rings; /* by CPU number; NULL where there is none */
	u32 msr_present; /* bit n: the nth counter of struct ki_msr is real */
	/* The names of the bits of cmd_flags, if the back end knows them. */
	char block_flags[32][24];
};

/* Those marked optional may be NULL. */
struct trace_backend_ops {
	/*
	 * Attaches and detaches hooks to suit config, and says which types are attached. When
	 * config->types is 0, no record is begun after it returns.
	 */
	int (*configure)(struct trace_backend *backend, const struct trace_config *config,
			 u64 *attached, struct err *err);
	int (*mark)(struct trace_backend *backend, const struct trace_mark *mark, struct err *err);
	/* Optional. Makes fd unreadable again; called before the rings are drained. */
	void (*acknowledge)(struct trace_backend *backend);
	/* Optional. Why a type that was asked for is not attached. */
	const char *(*why_missing)(struct trace_backend *backend, u32 type);
	/* Optional. How many records were lost so far without any ring counting them. */
	u64 (*missed)(struct trace_backend *backend);
	/* Optional. About once a second. */
	void (*tick)(struct trace_backend *backend);
	void (*close)(struct trace_backend *backend);
};

/*
 * ring_size is a power of two within the limits of ring.h, and context is for the back end to
 * define; NULL always works. Nothing is attached yet.
 */
typedef int trace_backend_open_fn(void *context, u32 ring_size, bool msr,
				  struct trace_backend **backend, struct err *err);

/* A compiled BPF object. */
struct bpf_image {
	const void *data;
	size_t size;
};

struct bpf_image trace_bpf_image(void);
/* Its context is a struct bpf_image to use in place of the built-in one. */
trace_backend_open_fn trace_bpf_open;

#endif
