/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_TRACE_TRACER_H
#define OPKI_COLLECT_TRACE_TRACER_H

/*
 * A running trace on either back end, read as ki.bin chunks. It needs no recording. Use it from
 * one thread at a time.
 */
#include "collect/config.h"
#include "collect/trace/backend.h"

struct kallsyms;
struct tracer;

struct tracer_options {
	trace_backend_open_fn *backend; /* NULL: BPF */
	void *backend_context;
	u64 ring_size; /* rounded up to a power of two; 0: the default */
	bool msr; /* open the counters that TRACE_MSR needs */
	/* Optional. Gets the path of each file the first time that it is read or written. */
	void (*file_name)(void *context, u64 time, u32 dev, u64 inode, const char *path);
	void *context;
	/* Optional. Loaded if it is empty; the symbols that records refer to are marked in it. */
	struct kallsyms *kallsyms;
};

/* Traces nothing until tracer_apply(). */
int tracer_open(const struct tracer_options *options, struct tracer **result, struct err *err);
void tracer_close(struct tracer *tracer);

/*
 * Change this, then call tracer_apply(), as often as you like. It starts with no types and no
 * filter, and with the system calls of the thread that opened the tracer left out. When types go
 * from none to some, a startup record is written. A type that cannot be had is no error: see
 * tracer_attached().
 */
struct trace_config *tracer_config(struct tracer *tracer);
int tracer_apply(struct tracer *tracer, struct err *err);
/* Sets and clears TRACE_MARK_* bits of a task id, at once. They matter under TRACE_BY_TASK. */
int tracer_mark(struct tracer *tracer, u32 id, u16 set, u16 clear, struct err *err);
/*
 * Puts the recording options' filters in the config and marks their tasks; apply it afterwards.
 * family is filter->pids with their present descendants, and cgroup_fd is -1 or filter->cgroup.
 */
int tracer_set_filter(struct tracer *tracer, const struct collect_filter *filter,
		      const id_list *family, int cgroup_fd, struct err *err);

/* For the config's cpus and ignored_syscalls. */
static inline void trace_set_bit(u8 *bits, u32 bit, bool on)
{
	bits[bit / 8] = (bits[bit / 8] & ~(1 << bit % 8)) | on << bit % 8;
}

u64 tracer_attached(const struct tracer *tracer);
#define TRACER_NO_HOOK "this kernel has no hook for it"
const char *tracer_why_missing(const struct tracer *tracer, u32 type);
/* For its fd, cpu_count and msr_present. */
const struct trace_backend *tracer_backend(const struct tracer *tracer);

/* Call before each round of tracer_next_chunk(): it rearms the fd and looks after the hooks. */
void tracer_poll(struct tracer *tracer);

/*
 * The CPU's next full chunk, or NULL. With sync, in place of NULL, the partial one with sync_time
 * set: no later record of this CPU will be older. That chunk will come again, longer, with the
 * same time. Records are in order and numbered from 0. A chunk is valid until the next call for its
 * CPU; it has KI_CHUNK_SIZE bytes, and a full one ends in zeros.
 */
const struct ki_chunk *tracer_next_chunk(struct tracer *tracer, u32 cpu, bool sync);

enum tracer_take {
	TAKE_FULL,
	TAKE_SYNC,
	TAKE_AS_IT_STANDS, /* without reading the ring: a way to end on a sync chunk */
};

/* As tracer_next_chunk(), but no record comes twice: the next chunk begins after this one. */
const struct ki_chunk *tracer_take_chunk(struct tracer *tracer, u32 cpu, enum tracer_take how);

/* Over all CPUs, of what has been put in chunks. */
void tracer_totals(const struct tracer *tracer, u64 *records, u64 *lost);
/* Those of the lost records for which the kernel did not run our program. */
u64 tracer_skipped(const struct tracer *tracer);

#endif
