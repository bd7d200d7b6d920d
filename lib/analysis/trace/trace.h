/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_TRACE_H
#define OPKI_ANALYSIS_TRACE_TRACE_H

/*
 * One pass over a trace that accounts for the time of every task, CPU and disk. To analyse files,
 * use analysis/trace/load.h, which feeds this with the records and all that is known beside them.
 */
#include "analysis/trace/result.h"
#include "recording/filter.h"
#include "recording/ki/names.h"
#include "recording/records.h"

struct trace;

enum trace_cause {
	CAUSE_NONE, /* no wakeup was seen */
	CAUSE_TASK,
	CAUSE_DISK,
	CAUSE_NETWORK,
	CAUSE_TIMER,
	CAUSE_INTERRUPT,
	/* No interval has these. They are for blame.h, which knows the code and the request. */
	CAUSE_FAULT,
	CAUSE_GC,
	CAUSE_LOOP,
	TRACE_CAUSES,
};

extern const char *const trace_cause_names[TRACE_CAUSES]; /* NULL for CAUSE_NONE */
/* "slept until a timer fired"; for a cause that names no task or disk. */
const char *trace_sleep_phrase(enum trace_cause cause);

/* A task's intervals come in order, and cover its span without overlap. None is empty. */
struct trace_interval {
	const struct trace_task *task;
	enum trace_state state;
	u64 start, end;
	bool open_ended; /* cut by an edge of the trace or by lost records */
	bool held; /* runq: its CPU idled meanwhile */
	bool blocked; /* sleep: it was uninterruptible */
	/* The system call of a sleep: its enum ki_role, its number or -1, and four arguments or 0s.
	 */
	u8 role;
	s32 nr;
	const u64 *args;
	const struct trace_task *rival; /* runq: who had the CPU for longest, or NULL */
	s32 cpu; /* where it ran, or was about to; -1 if not known */
	const struct trace_stack *stack; /* off the CPU: where it left. May be NULL */
	/* What ended a sleep, at `end`. */
	enum trace_cause cause;
	const struct trace_task *waker; /* with CAUSE_TASK */
	const struct trace_stack *waker_stack; /* its user frames at the wakeup, or NULL */
	u32 dev; /* with CAUSE_DISK */
};

struct trace_io {
	const struct trace_task *task; /* who queued it, or NULL */
	s32 cpu; /* where it was first seen: queued, or else issued or completed */
	u32 dev;
	enum trace_io_op op;
	u64 sector, bytes;
	u64 queued, issued, completed; /* the first two are 0 if not seen */
};

struct trace_call {
	const struct trace_task *task;
	s32 cpu; /* where it began */
	s32 nr;
	bool is32bit;
	s64 ret;
	u64 start, end;
};

/* A read or write on a stream socket. */
struct trace_transfer {
	const struct trace_task *task;
	const struct ki_socket_transfer *record;
	/* The record's; but if the reader that a write woke took the CPU, when that happened. */
	u64 time;
	u64 blind_until; /* the end of the latest loss of records, on any CPU */
	bool by_uring;
};

/* A wait for what looks like a lock has just ended. It includes earlier tries that timed out. */
struct trace_lock_wait {
	const struct trace_task *task;
	const struct trace_futex *lock;
	u64 start, end;
};

/* A call of a function that the user probed, or a marker. */
struct trace_probe_call {
	const struct trace_task *task;
	u32 probe; /* index in the manifest's list */
	u16 flags; /* enum rec_probe_flag */
	u64 start, end;
	const struct trace_stack *stack; /* may be NULL */
};

/* A sample of a running task. */
struct trace_sample {
	const struct trace_task *task;
	u64 time;
	u64 weight_ns; /* the run time that it stands for; 0 if not known */
	const struct trace_stack *stack; /* may be NULL */
};

/*
 * Told, as each ends, of the intervals, calls and samples of every followed task and of every disk
 * request, within the time window. Any function may be NULL. Tasks and stacks last until
 * trace_free() or trace_restart(); a task's name and `selected` are final only after
 * trace_finish().
 */
struct trace_observer {
	void (*interval)(void *context, const struct trace_interval *interval);
	void (*io)(void *context, const struct trace_io *io);
	void (*call)(void *context, const struct trace_call *call);
	void (*transfer)(void *context, const struct trace_transfer *transfer);
	void (*lock_wait)(void *context, const struct trace_lock_wait *wait);
	void (*sample)(void *context, const struct trace_sample *sample);
	void (*probe_call)(void *context, const struct trace_probe_call *call);
	/* The hardclock's ticks, which `sample` gets too if the recording has no samples. */
	void (*tick)(void *context, const struct trace_sample *tick);
	/* Before the pass: the samples of every event in the window, selected or not, in no order.
	 */
	void (*scanned)(void *context, const struct profile_sample *sample);
	void *context;
	const struct trace_observer *next; /* another observer of the same pass, or NULL */
};

#define TRACE_NO_LATENCY (~0ULL)

/* What one record meant. A latency is TRACE_NO_LATENCY unless both of its ends were seen. */
struct trace_step {
	/*
	 * Of the call, interrupt, idle period or disk service that the record ends; of the stay in
	 * a disk's queue, the sleep before a wakeup, or the run before a switch.
	 */
	u64 latency;
	u64 runq; /* of the task that a switch brings in */
	/* Of the call that an exit ends, if it has a latency. Set only with states_only. */
	s32 nr;
	u64 first_argument;
	const struct trace_task *owner; /* of a disk request, or NULL */
};

/* All zeros will do. What it points at must outlive the analysis. */
struct trace_setup {
	struct filter filter; /* chooses what is reported; everything is still analysed */
	const struct ki_names *names; /* may be NULL */
	struct symbols *symbols; /* may be NULL, unless there are samples */
	struct wait_stacks *wait_stacks; /* may be NULL */
	struct trace_observer observer;
	bool has_samples; /* trace_clock_sample() will be called, so the hardclock is second best */
	bool samples_tell_modes; /* they are of the kernel and of user code alike */
	bool states_only; /* keep no tallies or stacks, and no dead tasks: for trace_step() */
	/* For use until a startup record says. No types means all of them. */
	u64 types, features;
	/* Under a filter by thread or cgroup, task events also tell of tasks not followed. */
	bool events_of_bystanders;
	id_list traced_tids; /* those that are followed even so */
};

struct trace *trace_new(const struct trace_setup *config);
void trace_free(struct trace *trace);

/* Records and gaps, as in a struct ki_batch. False once the time window has passed. */
bool trace_feed(struct trace *trace, const struct ki_header *const *records, size_t count);
/* The same for one record. The answer lasts until the next call. */
const struct trace_step *trace_step(struct trace *trace, const struct ki_header *record);
/* A fork, name, exit or cgroup, in order with the records. */
void trace_task_event(struct trace *trace, const struct rec_header *event);
/*
 * Samples, likewise in order. The first is of the event that follows CPU time, and returns the task
 * that it fell to, or NULL. The second was taken as a task left its CPU.
 */
const struct trace_task *trace_clock_sample(struct trace *trace, u64 time,
					    const struct trace_stack *stack, u64 weight,
					    bool is_time);
void trace_switch_sample(struct trace *trace, u64 time, const struct trace_stack *sampled);
/* Likewise, at its end. Its task is filled in. */
void trace_probe_call(struct trace *trace, s32 tid, struct trace_probe_call *call);
/* Tracing went on until then, though there was nothing to record. */
void trace_advance(struct trace *trace, u64 time);
/* Nothing was being recorded from now until then. */
void trace_pause(struct trace *trace, u64 until);

/* Closes the books. The result belongs to the analysis. */
int trace_finish(struct trace *trace, const struct trace_result **result, struct err *err);
/* For live views, after trace_finish(): zeroes the figures, but keeps what each task is doing. */
void trace_restart(struct trace *trace);

#endif
