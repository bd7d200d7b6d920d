/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_TRACE_STATE_H
#define OPKI_ANALYSIS_TRACE_STATE_H

/*
 * Inside the trace analysis: what it remembers between records, and its parts' calls. The `pub` of
 * a struct tracked_X is the struct trace_X that the result points at.
 */
#include <stdint.h>

#include "analysis/trace/trace.h"
#include "base/map.h"
#include "base/must.h"
#include "recording/ki/kernel.h"
#include "recording/ki/record.h"
#include "recording/ki/syscalls.h"

/* Stacks, files, futexes and disks past these limits are counted together, without a name. */
#define MAX_STACK_BYTES (48 << 20)
#define MAX_FILES 200000
#define MAX_FUTEXES 200000
#define MAX_DISKS 4096

/* Run time before a task's first call shows whether it was the user's or the system's. */
#define MODE_UNSURE TRACE_UNSEEN
/* In place of a thread id, for a CPU on which it is not known what runs. */
#define TID_UNKNOWN (-2)
#define MAX_NESTED_IRQS 2
#define MAX_RIVALS 32

/* Memory that is given out in pieces, zeroed, and freed at once. */
struct trace_pool {
	ARRAY(char *) blocks;
	size_t used; /* of the last block */
	size_t total;
};

struct tracked_process {
	s32 pid;
	u32 image; /* changes at each exec, as addresses then change their meaning */
	u64 next_change; /* when its addresses may next get other names; 0 if not looked up */
	u32 references;
	struct map descriptors;
};

struct tracked_call {
	bool active;
	bool is32bit;
	u8 role; /* an enum ki_role */
	u16 cpu;
	s32 nr;
	u64 start;
	u64 args[4];
	u64 waited_ns[TRACE_STATES];
};

/* The samples that hit while the records put a task in user mode, or in system mode. */
struct mode_samples {
	u64 all, in_kernel; /* weights */
	u64 with_callers, in_fault; /* counts, of those in the kernel */
};

struct tracked_task {
	struct trace_task pub;
	struct tracked_process *process; /* NULL until a record gives the pid */
	struct tracked_call call;
	/* The tallies last used, by the low bits of a call's number and of a descriptor. */
	struct trace_tally *recent_calls[8], *recent_files[4];
	struct ki_syscall_enter *entered; /* a copy of its enter, where the exit needs that */
	enum trace_state state;
	u64 since; /* its time is posted up to here */
	bool seen; /* a record has shown its state */
	bool open; /* the present interval began at an edge, not at an event */
	bool blocked; /* the sleep is uninterruptible */
	bool left_idle; /* it was preempted, yet nothing else ran */
	bool is_kernel;
	bool is_vm_thread; /* the one that stops a JVM */
	bool is_listed; /* in the trace's list of tasks that may be runnable */
	bool described; /* a KI_SLEEP_CALL has filled in `call` for its coming or present sleep */
	bool sends_on_loopback; /* it has written to a socket whose peer is on this machine */
	bool is_remnant; /* of a first thread that another's exec has replaced; never reported */
	bool visited_cpu, used_disk; /* a CPU or disk that the report's filter names */
	enum trace_mode mode; /* in which it left the CPU */
	u64 mode_run_ns; /* how long it has run in that mode since its latest call record */
	s32 queue_cpu; /* where it began to wait, or -1 */
	u64 cpu_bits; /* where it has been, modulo 64 */
	const struct trace_stack *stack; /* on which it left the CPU, or NULL */
	bool preempted; /* its present wait for a CPU began at a switch, not at a wakeup */
	u64 any_idle_ns; /* the trace's any_idle_ns when the task began to wait */
	u64 woken_running; /* when it was woken during its present stay on a CPU, or 0 */
	u64 preempted_at; /* when its latest stay on a CPU ended, if that was a preemption; else 0
			   */
	u64 unblocked; /* when it last ran again after an uninterruptible sleep */
	struct mode_samples mode_samples[TRACE_SYSTEM + 1];
	u64 exited; /* the time of its exit among the task events, or 0 */
	u64 io_completed; /* when its latest disk request completed, on io_dev */
	u32 io_dev;
	u64 ended_ns; /* the sleeps that it has ended since its latest futex call */
	u64 retried_futex, retry_since; /* of its latest waits, while they time out */
	u64 uring_charged; /* its time before this is charged to no further io_uring request */
	struct trace_tally *faulted_file; /* the latest that a page fault of its did I/O on */
};

struct trace_period {
	u64 from, until;
};

/* A slice is one task's, or the idle loop's, stay on the CPU. */
struct cpu_slice {
	u64 start, end;
	const struct tracked_task *task;
};

/* A flush that has completed, until a wakeup in the same interrupt shows who waited for it. */
struct pending_flush {
	struct tracked_disk *disk; /* NULL if there is none */
	struct tracked_task *issuer;
	struct trace_io io;
};

struct tracked_cpu {
	s32 tid;
	struct tracked_task *task;
	enum trace_mode mode; /* outside interrupts */
	u32 depth; /* of the interrupts in nest */
	u64 confirmed; /* when a record last showed that tid was here */
	u64 mark; /* slice_ns accounts for the time up to here */
	u64 slice_ns[TRACE_MODES];
	u64 mode_base_ns; /* slice_ns[mode] at the latest call record */
	u64 slice_start;
	u64 switched; /* when a switch brought tid here, or 0 if none was seen to */
	bool has_switched; /* the trace has shown a switch here */
	bool loss_explains; /* tid is unknown because of a loss that has been counted */
	bool knows_depth; /* no interrupt can have begun unseen */
	bool fresh; /* nothing has switched since tracing began */
	bool has_msr; /* msr was read when the slice began */
	struct ki_msr msr;
	u64 msr_time;
	struct {
		struct trace_irq *irq;
		u64 start, ns;
	} nest[MAX_NESTED_IRQS];
	u64 completed; /* when the interrupt now running completed a disk request, or 0 */
	u32 completed_dev;
	struct trace_idle_state *idle_state;
	u64 idle_start, idle_since; /* when it began; up to when it is posted */
	u64 khz, khz_since;
	ARRAY(struct trace_period) gaps;
	ARRAY(struct cpu_slice) slices; /* since it was last idle */
	struct pending_flush flush;
	struct tracked_cpu *sibling; /* a ring of the threads of its core; NULL if it is alone */
	u64 core_mark; /* shared_ns is posted up to here */
	struct mode_samples mode_samples[TRACE_SYSTEM + 1];
	struct trace_cpu pub;
};

struct tracked_file {
	struct trace_file pub;
	u64 signature; /* of the appendage that last identified it */
	const struct tracked_file *opened_as; /* the path by which it was first opened */
	const char *recorded_name; /* what the side files called its inode then, or NULL */
	bool unlinked; /* of a path: it has been removed since it was last opened */
	bool by_path; /* known only by the path that it was opened with */
};

struct disk_peak {
	u64 time, depth;
};

struct tracked_disk {
	struct trace_disk pub;
	u64 next_sector;
	u64 in_flight;
	u64 longest_ns, latest_retired_issue; /* of the requests that have left the device */
	bool shows_flushes; /* the trace has the kernel's own flush requests */
	ARRAY(struct trace_period) busy; /* in order, and apart */
	u64 busy_floor; /* earlier periods have been dropped, or are before the window */
	ARRAY(struct disk_peak) peaks; /* each time that in_flight was higher than ever */
};

struct trace {
	u64 now;
	u64 edge; /* the next edge of the time window; 0 before the first record */
	u64 origin; /* the time of the first record */
	u64 epoch; /* when tracing last began, or the figures were last zeroed */
	u64 tracing_since; /* when tracing last began */
	u64 seen_types; /* a bit for each type, but those of calls, that has had a record */
	bool samples_tasks; /* the hardclock has sampled a task */
	bool preempts_interrupts; /* a real-time kernel may switch tasks inside a handler */
	bool in_window, past_window;
	const struct trace_observer *observers; /* a list; NULL outside the window */
	bool observes_calls, observes_intervals;
	struct trace_setup config;
	u32 kernel;
	struct trace_result result;
	struct trace_step step; /* of the latest record; only trace_step() clears it */
	size_t tasks_before_purge; /* with states_only */

	struct tracked_cpu *cpus[KI_MAX_CPUS];
	u32 cpu_limit;
	u32 nr_idle;
	u64 any_idle_ns, any_idle_mark; /* a clock that runs while some CPU is idle */
	u64 last_hold; /* when a runnable task last left a CPU to idle */
	ARRAY(struct tracked_cpu *) lossy_cpus;
	ARRAY(struct trace_period) pauses;
	u64 blind_until; /* the latest end of any gap or pause */

	ARRAY(struct tracked_task *) tasks;
	ARRAY(struct tracked_task *) maybe_runnable; /* all that are, and some that were */
	struct trace_serial serial; /* the present stretch */
	u64 last_census;
	const struct tracked_task *lone_task; /* the only runnable one then, or NULL */
	struct tracked_task nobody; /* what interrupts and the idle loop do is tallied here */
	struct tracked_task untraced; /* stands for rivals that a filtered trace does not show */
	struct map tids, pids;
	u32 last_task_id, last_image;
	bool has_forked;

	struct map tallies[TALLY_KINDS]; /* the totals, and tallies far down a task's list */
	struct trace_pool tally_pool;
	struct trace_tally unused_tally; /* stands for all of them with states_only */

	/* What lasts as long as the analysis. */
	struct trace_pool pool, stack_pool;
	struct map stacks, files, futexes, irqs, disks, cgroups;
	u32 nr_files;
	ARRAY(struct trace_irq *) irq_list;
	ARRAY(struct tracked_disk *) disk_list;
	struct map queued, issued; /* disk requests */
};

static inline bool trace_has(const struct trace *trace, enum ki_type type)
{
	return trace->result.types & KI_BIT(type);
}

/* A collector may attach its probes one by one, so a type counts only from its first record. */
static inline bool trace_has_seen(const struct trace *trace, enum ki_type type)
{
	return trace->seen_types & KI_BIT(type);
}

/* A record must have existed. Where only some CPUs were traced, it may have been on another. */
static inline void trace_infer_loss(struct trace *trace)
{
	trace->result.inferred_lost += !(trace->result.features & KI_FILTER_CPU);
}

/* For a struct trace_step. A time of 0 is not known, nor is the time across lost records. */
static inline u64 trace_time_since(const struct trace *trace, u64 since)
{
	return since && trace->blind_until <= since ? trace->now - since : TRACE_NO_LATENCY;
}

/* Zeroes a structure from one member to its end. */
#define zero_from(object, member) \
	memset(&(object)->member, 0, sizeof(*(object)) - offsetof(typeof(*(object)), member))

static inline bool trace_is_filtered(const struct trace *trace)
{
	return trace->result.features & TRACE_TASK_FILTERS;
}

/* Passes an item to each observer that has this function. */
#define trace_notify(trace, function, item)                                                   \
	do {                                                                                  \
		for (const struct trace_observer *o_ = (trace)->observers; o_; o_ = o_->next) \
			if (o_->function)                                                     \
				o_->function(o_->context, item);                              \
	} while (0)

/* tally.c */
void *pool_take(struct trace_pool *pool, size_t size);
char *pool_text(struct trace *trace, const char *text, size_t length);
void pool_free(struct trace_pool *pool);
u64 hash_bytes(u64 hash, const void *bytes, size_t size);
const struct trace_stack *stack_intern(struct trace *trace, const struct tracked_task *task,
				       const u64 *words, u64 depth);
const struct trace_stack *stack_with_user_frames(struct trace *trace,
						 const struct trace_stack *stack,
						 const struct trace_stack *sampled);
struct trace_tally *tally_of_key(struct trace *trace, struct tracked_task *task,
				 enum trace_tally_kind kind, u64 key);
void tally_merge(struct trace_tally *sum, const struct trace_tally *part);
void tally_sum(struct trace *trace, enum trace_tally_kind kind, const struct tracked_task *task);
void tally_clear(struct trace *trace);

static inline struct trace_tally *tally_of(struct trace *trace, struct tracked_task *task,
					   enum trace_tally_kind kind, const void *what)
{
	return tally_of_key(trace, task, kind, (uintptr_t)what);
}

static inline void tally_time(struct trace_tally *tally, u64 ns)
{
	tally->count++;
	tally->total_ns += ns;
	tally->max_ns = max(tally->max_ns, ns);
}

static inline void count_transfer(struct trace_io_totals *io, bool writes, u64 bytes)
{
	io->reads += !writes;
	io->writes += writes;
	*(writes ? &io->write_bytes : &io->read_bytes) += bytes;
}

/* tasks.c. A pid of 0 is not known. */
struct tracked_task *task_find(struct trace *trace, s32 tid, s32 pid);
void task_begin_span(struct tracked_task *task, u64 time);
void task_born(struct tracked_task *task, u64 time);
void task_rename(struct trace *trace, struct tracked_task *task, const char *comm);
void task_follow(struct trace *trace, struct tracked_task *task);
void task_select(struct trace *trace, struct tracked_task *task);
void task_exec(struct trace *trace, struct tracked_task *task);
void task_free(struct trace *trace, struct tracked_task *task);

/* account.c */
/* An interval whose last event implies that the task was in this state just before it. */
static inline struct trace_interval account_start(const struct tracked_task *task,
						  enum trace_state implied, u64 end)
{
	return (struct trace_interval){
		.task = &task->pub,
		.state = implied,
		.end = end,
		.cpu = task->pub.cpu,
	};
}

u64 account_close(struct trace *trace, struct tracked_task *task, struct trace_interval *ending);
void account_enter(struct trace *trace, struct tracked_task *task, enum trace_state state);
u64 account_blind_until(const struct trace *trace, const struct tracked_task *task);
void account_end_life(struct trace *trace, struct tracked_task *task);

/* cpus.c */
struct tracked_cpu *cpu_create(struct trace *trace, s32 number);
void cpu_end_slice(struct trace *trace, struct tracked_cpu *cpu, u64 time, u64 steal_ns, bool cut);
void cpu_occupy(struct trace *trace, struct tracked_cpu *cpu, s32 tid, struct tracked_task *task);
void cpu_lose_track(struct trace *trace, struct tracked_cpu *cpu, u64 time);
void cpu_settle_mode(struct tracked_cpu *cpu, enum trace_mode mode);
void cpu_doubt_mode(struct trace *trace, struct tracked_cpu *cpu);
void cpu_abandon_interrupts(struct trace *trace, struct tracked_cpu *cpu, u32 depth);
void cpu_close(struct trace *trace, struct tracked_cpu *cpu);
u64 cpus_any_idle_ns(const struct trace *trace);
void cpu_irq_entry(struct trace *trace, struct tracked_cpu *cpu, const struct ki_header *record);
void cpu_irq_exit(struct trace *trace, struct tracked_cpu *cpu, const struct ki_header *record);
void cpu_power(struct trace *trace, struct tracked_cpu *cpu, const struct ki_header *record);
void cpu_close_power(struct trace *trace, struct tracked_cpu *cpu);
void cpu_gap(struct trace *trace, struct tracked_cpu *cpu, const struct ki_gap *gap);

static inline struct tracked_cpu *cpu_get(struct trace *trace, s32 number)
{
	if (unlikely((u32)number >= KI_MAX_CPUS))
		return NULL;
	return trace->cpus[number] ?: cpu_create(trace, number);
}

/* sched.c */
void sched_start_running(struct trace *trace, struct tracked_cpu *cpu, struct tracked_task *task);
void sched_found_running(struct trace *trace, struct tracked_cpu *cpu,
			 const struct ki_header *record);
void sched_switch(struct trace *trace, struct tracked_cpu *cpu, const struct ki_switch *record);
void sched_wakeup(struct trace *trace, struct tracked_cpu *cpu, const struct ki_wakeup *record);

/* rivals.c */
struct rivals {
	size_t count;
	struct rival {
		const struct tracked_task *task;
		u64 ns;
	} items[MAX_RIVALS + 1];
};

void rivals_note_slice(struct trace *trace, struct tracked_cpu *cpu, u64 end);
/* Adds to an empty list those who had this CPU during the waiter's present interval. */
void rivals_find(struct rivals *rivals, const struct trace *trace, const struct tracked_cpu *cpu,
		 const struct tracked_task *waiter);
const struct trace_task *rivals_longest(const struct rivals *rivals);

/* causes.c */
void cause_find(const struct trace *trace, const struct tracked_cpu *cpu,
		const struct tracked_task *task, const struct ki_wakeup *record,
		struct trace_interval *sleep);

/* exec.c. A process has called exec; a record is not of the task that was thought to be running. */
void exec_note_event(struct trace *trace, s32 pid);
void exec_note_record(struct trace *trace, struct tracked_cpu *cpu, const struct ki_header *record);

/* calls.c */
static inline bool is_call_record(const struct ki_header *record)
{
	return record->type == KI_SYSCALL_ENTER || record->type == KI_SYSCALL_EXIT;
}

/* Takes records for as long as they are of calls by tasks known to be running. Returns how many. */
size_t calls_feed(struct trace *trace, const struct ki_header *const *records, size_t count);
/* Where calls are not traced, what is known of the one in which a task is about to sleep. */
void call_describe(struct tracked_task *task, const struct ki_syscall_enter *record);
/* Ends the task's call, which will have no exit record of its own. */
void call_end(struct trace *trace, struct tracked_task *task, s64 ret);

static inline enum ki_role call_role(const struct tracked_task *task)
{
	return task->call.active ? task->call.role : KI_ROLE_NONE;
}

/* futexes.c */
/* Whether a futex() call with these arguments waits for a mutex. */
bool futex_waits_for_mutex(enum ki_role role, const u64 *args);
/* A task has ended a sleep, which may have been for a file lock or a semaphore. */
void lock_end_sleep(struct trace *trace, struct tracked_task *task, struct tracked_task *waker,
		    u64 ns);
void futex_exit(struct trace *trace, struct tracked_task *task, s64 ret);
/* Stands in for that where calls are not traced. waker may be NULL. */
void futex_end_sleep(struct trace *trace, struct tracked_task *task, struct tracked_task *waker,
		     u64 ns);

/* files.c */
void files_enter(struct trace *trace, struct tracked_task *task,
		 const struct ki_syscall_enter *record);
u64 files_exit(struct trace *trace, struct tracked_task *task,
	       const struct ki_syscall_exit *record);
struct tracked_file *file_of_inode(struct trace *trace, u32 dev, u64 inode);
void files_take_io(struct trace *trace, struct tracked_task *task, const struct ki_file_io *record);
/* NULL if it is not known. */
const char *descriptor_path(const struct trace *trace, const struct tracked_task *task, u32 fd);
void descriptors_forget(struct tracked_process *process, u32 first, u32 last);
void descriptors_name(struct trace *trace, const struct tracked_process *process);

/* transfers.c */
void transfer_record(struct trace *trace, struct tracked_cpu *cpu,
		     const struct ki_socket_transfer *record);

/* disks.c */
void disk_record(struct trace *trace, struct tracked_cpu *cpu, const struct ki_block *record);
void disk_post_flush(struct trace *trace, struct tracked_cpu *cpu, struct tracked_task *woken);
void disks_close(struct trace *trace);
void disks_forget_requests(struct trace *trace);
void disks_forget_dead_tasks(struct trace *trace);
void disks_restart(struct trace *trace);
void disks_free(struct trace *trace);

/* samples.c */
void samples_take_hardclock(struct trace *trace, struct tracked_cpu *cpu,
			    const struct ki_hardclock *record);
void samples_split_modes(struct trace *trace);

/* jvm.c. The VM thread's sleep has just been posted. */
void jvm_note_sleep(struct tracked_task *task, const struct trace_interval *sleep);

/* serial.c. Each sample is a chance to count the runnable tasks. stack may be NULL. */
void serial_take_sample(struct trace *trace, const struct tracked_task *task, u64 time,
			const struct trace_stack *stack);
void serial_close(struct trace *trace);
void serial_clear(struct trace_serial *serial);
/* Drops from maybe_runnable the tasks that are not. */
void serial_prune(struct trace *trace);

/* findings.c */
void findings_make(struct trace *trace);
void findings_clear(struct trace_result *result);

/* books.c */
void books_close(struct trace *trace);
void books_forget_dead_tasks(struct trace *trace);
void books_free_result(struct trace *trace);

#endif
