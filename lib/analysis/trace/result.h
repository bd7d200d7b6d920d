/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_RESULT_H
#define OPKI_ANALYSIS_TRACE_RESULT_H

/* What the trace analysis finds. docs/trace-reports.md gives the accounting rules. */
#include <opki/ki.h>

#include "analysis/histogram.h"
#include "analysis/profile/profile.h"
#include "base/map.h"
#include "base/units.h"

enum trace_state {
	TRACE_RUN,
	TRACE_RUNQ,
	TRACE_SLEEP,
	TRACE_UNKNOWN,
	TRACE_STATES
};

/* What a CPU is doing. The modes before TRACE_IDLE also divide a task's run time. */
enum trace_mode {
	TRACE_USER,
	TRACE_SYSTEM,
	TRACE_HARDIRQ,
	TRACE_SOFTIRQ,
	TRACE_STEAL,
	TRACE_UNDIVIDED, /* busy, but the record of a call or an interrupt is missing */
	TRACE_IDLE,
	TRACE_UNSEEN, /* records were lost, or the filter left out what ran */
	TRACE_MODES,
};

/* A distinct stack, which is named only if a report shows it: see stacks.h. */
struct trace_stack {
	u32 id; /* in order of first appearance */
	s32 pid;
	u64 time; /* when it was first seen: the time to look its symbols up at */
	struct stack stored; /* from a record of the trace; empty if this is a sample's stack */
	bool unwound; /* the user frames of `stored` come from call frame information */
	/* The sample that this is; or one that was taken at this switch, and has better user
	 * frames. */
	const struct profile_stack *sample;
};

static inline bool trace_stack_is_sample(const struct trace_stack *stack)
{
	return stack && !stack->stored.count;
}

struct trace_io_totals {
	u64 reads, writes, read_bytes, write_bytes;
};

/* What tallies count, and what their `of` points at. Past the limits in state.h it is NULL. */
enum trace_tally_kind {
	TALLY_SYSCALL, /* nothing; see nr */
	TALLY_WAIT, /* stack of a sleep, or NULL */
	TALLY_PROFILE, /* stack of a hardclock sample, or NULL */
	TALLY_SAMPLE, /* stack of a sample of the event that follows CPU time; it has no totals */
	TALLY_ALLOCATION, /* stack; count is of pages */
	TALLY_WAKER, /* task, or NULL for an interrupt; total_ns is the sleep that it ended */
	TALLY_WAKEE, /* task; likewise */
	TALLY_RIVAL, /* task; total_ns is how long it ran while this one waited for its CPU */
	TALLY_FILE,
	TALLY_SOCKET, /* also a file */
	TALLY_DISK,
	TALLY_FUTEX, /* count and total_ns are of waits */
	TALLY_LOCK, /* the same, of a file lock or a System V semaphore */
	TALLY_CACHE, /* file */
	TALLY_KINDS,
};

/* The sum of one task's dealings with one thing, or of all the selected tasks'. */
struct trace_tally {
	union {
		u64 key;
		struct {
			s32 nr;
			u32 is32bit;
		};
		const struct trace_stack *stack;
		const struct trace_task *task;
		const struct trace_file *file;
		const struct trace_disk *disk;
		const struct trace_futex *futex;
	} of;
	u64 count, total_ns, max_ns;
	u64 errors; /* for a futex, timeouts; for a disk, requests whose time is not known */
	union {
		u64 sums[5]; /* all of the members below, for adding them up */
		struct {
			struct trace_io_totals io;
			u64 flushes; /* for a file, calls of fsync and the like */
		};
		struct {
			u64 runq_ns, sleep_ns, unknown_ns, bytes;
			u64 faults; /* errors other than the everyday EAGAIN, EINTR and the like */
		} call;
		struct {
			u64 open_ended, open_ended_ns, uninterruptible_ns;
		} wait;
		struct {
			u64 wakes, woken, retries;
			u64 contenders; /* tasks that both waited and woke others */
			u64 held_ns; /* the sleeps that the wakes ended */
		} lock;
		struct {
			u64 inserts, evictions;
		} cache;
		struct {
			u64 weight; /* the sum of the periods; 1 for each tick of the hardclock */
		} profile;
	};
	u32 tasks; /* how many were summed */
	u32 last_error; /* an errno */
	const struct trace_task *top_task; /* the one with the most time, or else count */
	u64 top_weight;
	struct trace_tally *next;
};

/* One lifetime of a thread id. */
struct trace_task {
	s32 tid, pid; /* pid is 0 if no record gave it */
	u32 id; /* dense, from 1 */
	char comm[KI_COMM_LEN + 1]; /* the latest name; "" if none was seen */
	bool followed; /* false for a bystander in a filtered trace, whose times mean nothing */
	bool selected; /* followed, and passes the report's filter */
	bool dead;
	bool is_exiting; /* it has begun to exit, or is dead */
	bool is_command; /* the recorded command, which a filtered trace follows from its exec on */
	bool is_kernel_thread;
	const struct trace_task *parent; /* the task that forked it during the trace, or NULL */
	bool open_start, open_end; /* asleep at that edge of the trace */
	s32 cpu; /* the latest, or -1 */
	s32 prio, policy; /* -1 if not seen */
	const char *cgroup; /* or NULL */
	u64 start, end; /* end - start is the sum of state_ns */
	u64 state_ns[TRACE_STATES];
	u64 mode_ns[TRACE_IDLE]; /* adds up to state_ns[TRACE_RUN] */
	u64 fault_ns; /* the part of system time that went to page faults, if tells_faults */
	u64 held_ns, holds; /* the part of runq spent while its own CPU idled, as under a quota */
	u64 runq_waits, runq_max_ns;
	u64 sleeps, preemptions, migrations;
	u64 vm_pages, rss_pages, pages_freed;
	/* Only of a JVM's VM thread: the times that it stopped the program. */
	struct trace_pauses {
		u64 count, total_ns, max_ns;
		u64 longest_end;
		u64 waited_ns, counted_ns; /* for its helpers; of that and its time awake */
	} pauses;
	u64 msr_ns; /* the run time that msr covers */
	struct ki_msr msr;
	struct trace_tally *tallies[TALLY_KINDS]; /* lists */
};

#define TRACE_IDLE_STATES 16

struct trace_cpu {
	s32 cpu;
	s32 node; /* else its package, which mostly is one; else -1 */
	u64 records, lost;
	u64 mode_ns[TRACE_MODES]; /* adds up to the length of the trace */
	u64 switches, migrations_in, migrations_out;
	u64 migrations_across; /* those in that came from another node */
	u64 shared_ns; /* in which it and another thread of its core both ran followed tasks */
	struct histogram runq; /* the waits of the selected tasks that then ran here */
	u64 crowded_ns; /* the part of those waits in which this CPU was busy */
	u64 idle_elsewhere_ns; /* the part of that in which another was idle */
	struct trace_idle_state {
		u64 count, total_ns;
	} idle_states[TRACE_IDLE_STATES];
	u64 frequency_changes, min_khz, max_khz, khz_known_ns;
	double khz_ns; /* the integral of the frequency over khz_known_ns */
};

enum trace_io_op {
	TRACE_READ,
	TRACE_WRITE,
	TRACE_FLUSH,
	TRACE_OTHER_OP,
	TRACE_OPS
};

struct trace_disk {
	u32 dev;
	const char *name, *pci; /* or NULL */
	u64 requeues, busy_ns, max_in_flight;
	u64 unknown_requests; /* their issue or completion is missing, so they add no time */
	ARRAY(const struct trace_tally *) users; /* each task is its top_task */
	struct trace_disk_op {
		u64 count, bytes, sequential, random;
		struct histogram queue, service, size;
	} ops[TRACE_OPS];
};

/* A file, a pipe or a socket. */
struct trace_file {
	const char *path; /* NULL if it has no known name */
	u32 dev;
	u64 inode; /* 0 if not known */
	s32 pid, fd; /* where it was first seen; fd is -1 if only the page cache showed it */
	const char *local, *remote; /* of a socket; else NULL */
	const char *protocol;
};

enum trace_lock_type {
	LOCK_FUTEX,
	LOCK_FILE,
	LOCK_SEMAPHORE,
};

/* A futex, or one of the kernel's locks that programs use in the same way. */
struct trace_futex {
	s32 pid; /* 0 if it is shared */
	enum trace_lock_type type;
	u64 address; /* of a file lock, the descriptor; of a semaphore, the id of its set */
	const char *path; /* of a file lock, or NULL */
	s64 mutex_votes; /* the waits that were made as for a mutex, less the others */
	bool has_contender;
	bool may_be_rwlock; /* it was waited for with a value that glibc's have */
	const struct trace_stack *stack; /* of the longest wait, or NULL */
	u64 longest_ns;
	u32 last_waker; /* a task's id, with the time; only where calls are not traced */
	u64 last_wake;
};

enum trace_irq_kind {
	TRACE_IRQ_HARD,
	TRACE_IRQ_SOFT,
	TRACE_IRQ_IPI
};

/* One interrupt on one CPU. */
struct trace_irq {
	enum trace_irq_kind kind;
	s32 number, cpu;
	char name[KI_COMM_LEN + 1];
	u64 count, total_ns, max_ns;
};

struct trace_container {
	const char *cgroup;
	const char *name; /* or NULL */
	u64 tasks, state_ns[TRACE_STATES], held_ns, syscalls;
	struct trace_io_totals disk;
};

/* A stretch of time in which one task at a time was runnable. */
struct trace_serial {
	u64 start, end;
	u64 alone_ns; /* the rest is brief exceptions */
	struct map tasks, stacks; /* the weights of those that ran, by address */
};

struct trace_finding {
	const char *kind; /* runq, throttled, lock, slow_io, irq_storm, errors, steal, ... */
	u64 cost_ns; /* the time at stake, by which findings are ranked */
	char *text; /* the verdict, in a sentence */
	char *evidence;
	char *command; /* the arguments of likireport that dig deeper */
};

struct trace_result {
	u64 start, end;
	u64 records, lost;
	u64 inferred_lost; /* records that the others prove missing, though no ring dropped them */
	u64 window_ns; /* from the first record to start */
	u64 type_counts[KI_TYPE_BITS]; /* as ki_types[]: the first is for unknown types */
	u64 types, features; /* as in a startup record */
	bool tells_faults; /* else user time includes the page faults of user code */
	bool matched_task; /* some task passed the filter, within the window or before it */
	bool overflowed; /* too many distinct stacks, files or futexes; the rest have no name */
	/* Only what passes the filter, in order of id or first appearance. */
	ARRAY(struct trace_task *) tasks;
	ARRAY(struct trace_cpu *) cpus;
	ARRAY(struct trace_disk *) disks;
	ARRAY(struct trace_irq *) irqs;
	ARRAY(struct trace_container) containers;
	struct trace_tally *totals[TALLY_KINDS]; /* lists; wakers, wakees and rivals have none */
	struct trace_serial serial; /* the longest */
	u64 parallel_ns, width; /* how long several CPUs were in use, and the most at once */
	ARRAY(struct trace_finding) findings; /* the costliest first */
};

#define TRACE_TASK_FILTERS (KI_FILTER_TASK | KI_FILTER_TASK_GROUP | KI_FILTER_FAMILY)

extern const char *const trace_state_names[TRACE_STATES];
extern const char *const trace_op_names[TRACE_OPS];

/* Takes over the finding's texts, and ranks it among the others. */
void trace_add_finding(struct trace_result *result, const struct trace_finding *finding);

struct figure trace_task_label(const struct trace_task *task); /* "ping (162)" */
struct figure trace_dev_text(u32 dev); /* "8:0" */
struct trace_disk_op trace_disk_total(const struct trace_disk *disk);
u64 trace_cpu_busy_ns(const struct trace_cpu *cpu);
/* The waits for all the CPUs. */
struct histogram trace_runq_total(const struct trace_result *result);
/* The sum of a list's counts. */
u64 trace_tallies_count(const struct trace_tally *list);
/* The sum of the weights in a list of samples or ticks. */
u64 trace_tallies_weight(const struct trace_tally *list);

static inline u64 trace_span(const struct trace_result *result)
{
	return result->end - result->start;
}

/* Only the records of system calls tell user time from system time. */
static inline bool trace_tells_modes(const struct trace_result *result)
{
	return result->types & KI_BIT(KI_SYSCALL_ENTER) && result->types & KI_BIT(KI_SYSCALL_EXIT);
}

static inline u64 trace_task_span(const struct trace_task *task)
{
	return task->end - task->start;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): tally is being declared */
#define tally_for_each(list, tally) \
	for (const struct trace_tally *tally = (list); (tally); (tally) = (tally)->next)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
