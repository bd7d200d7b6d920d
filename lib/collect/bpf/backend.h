/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_BPF_BACKEND_H
#define OPKI_COLLECT_BPF_BACKEND_H

/* The parts of the BPF back end; private to this directory. */
#include "base/array.h"
#include "collect/trace/backend.h"
#include "driver/bpf/setup.h"
#include "driver/capture/state.h"

#define BPF_USE_DRIVER "use the driver, which opcontrol --init loads"

struct btf;
struct bpf_link;
struct bpf_object;
struct bpf_program;
struct ring_buffer;

enum hook_kind {
	HOOK_LINKED, /* to a tracepoint or a kprobe */
	HOOK_TYPED, /* likewise, to a tracepoint that must be in the kernel's BTF */
	HOOK_FALLBACK, /* likewise, to a kprobe that stands in for such a tracepoint */
	HOOK_TIMED, /* the hardclock */
};

/* A hook whose program has neither been loaded nor refused has not been needed yet. */
struct hook {
	const char *name;
	u64 types;
	enum hook_kind kind;
	struct bpf_program *program;
	struct bpf_link *link;
	char why_not[256];
};

/* One CPU's timer for the hardclock. */
struct cpu_timer {
	struct bpf_link *link;
	int fd;
	u64 count;
};

enum shared_map {
	MAP_STATE,
	MAP_MARKS,
	MAP_RINGS,
	MAP_DOORBELL,
	MAP_COUNTERS,
	NR_SHARED_MAPS
};

struct bpf_backend {
	struct trace_backend backend;
	struct bpf_image image;
	struct bpf_setup setup;
	struct btf *kernel_btf; /* megabytes, so only until the first programs are loaded */
	/* Programs are loaded when first needed, each time as a new object on the same maps. */
	int maps[NR_SHARED_MAPS];
	ARRAY(struct bpf_object *) objects;
	struct hook *hooks;
	size_t hook_count;
	struct capture_state *state;
	void *ring_memory;
	struct ring_buffer *doorbell;
	struct cpu_timer *timers; /* by CPU; NULL while the hardclock is off */
	ARRAY(int) counter_fds;
};

/* Whether a failure is due to a limit of the process, and not to the kernel or a program. */
static inline bool bpf_ran_out(int code)
{
	return code == -EMFILE || code == -ENFILE || code == -ENOMEM;
}

/* Fills in what the programs must know of this kernel. Fails if it lacks a feature they need. */
int bpf_kernel_setup(struct bpf_backend *bpf, struct err *err);

/* Writes, as BTF, the kernel's types that share a name with ours. Returns 0 or a negative errno. */
int bpf_write_excerpt(const struct btf *kernel, const struct btf *ours, int fd);

/* Each hook of these types gets a program, or a reason why not. */
int bpf_load_hooks(struct bpf_backend *bpf, u64 types, struct err *err);

/* Returns 0 or a negative errno. Call it again to take in CPUs that have come online. */
int bpf_timers_start(struct bpf_backend *bpf, struct bpf_program *program);
void bpf_timers_stop(struct bpf_backend *bpf);

/* Opens those counters of struct ki_msr that this machine has. */
int bpf_counters_open(struct bpf_backend *bpf, struct err *err);

#endif
