/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PERF_SET_H
#define OPKI_COLLECT_PERF_SET_H

/*
 * A set of perf events, opened for every chosen task on every chosen CPU, with one ring for each
 * CPU. It counts what the rings drop, and follows CPUs that leave and return.
 */
#include "base/map.h"
#include "collect/perf/ring.h"
#include "collect/python/pending.h"
#include "collect/source.h"

/* Every record starts (a sample) or ends (the rest) with these fields. */
#define PERF_SET_SAMPLE_TYPE (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct perf_sample_start {
	struct perf_event_header header;
	u64 id;
	u64 ip;
	s32 pid, tid;
	u64 time;
};

struct perf_record_end {
	s32 pid, tid;
	u64 time;
	u64 id;
};

static inline const struct perf_record_end *perf_record_end(const struct perf_event_header *record)
{
	return (const struct perf_record_end *)((const u8 *)record + record->size) - 1;
}

/* A leader, and the events that are read with it. */
struct perf_group {
	const char *name;
	struct perf_event_attr attrs[1 + COLLECT_MAX_VALUES];
	size_t count;
	id_list cpus; /* those that have its PMU; empty for all */
	bool whole_cpus; /* opened for CPUs and not for tasks */
	bool may_widen; /* to whole_cpus, if the kernel cannot tie this PMU to tasks */
	bool may_hand_over; /* see handover.h */
};

struct perf_group_reading {
	u64 count;
	u64 enabled_ns;
	u64 running_ns;
	u64 leader_value;
	u64 leader_lost;
	u64 members[2 * COLLECT_MAX_VALUES];
};

/* All zeros if it cannot be read. */
struct perf_group_reading perf_read_group(int leader);

struct perf_event_fd {
	int fd;
	u16 group;
	bool leads;
	bool stands_by; /* starting the set leaves it off */
};

struct perf_cpu {
	u32 number;
	int ring_fd; /* a dummy that outlives the tasks; -1 while the CPU is offline */
	struct perf_ring ring;
	/* The event by which the gate puts Python's frames in the ring. Its id is 0 if there is
	 * none. */
	int frames_fd;
	u64 frames_id;
	struct pending_frames frames;
	ARRAY(struct perf_event_fd) events;
	u64 last_time; /* of the latest record */
	u64 lost_announced; /* by records in the ring */
	u64 lost_counted;
	u64 lost_by_closed; /* by events that have been closed since */
	bool was_full;
	u64 next_time; /* of the record at the ring's tail, during an ordered drain */
	u64 handed_over; /* a bit for each group whose task events are off, for the CPU's own */
	u64 alive_ns, alive_at; /* how long ring_fd had been enabled, and when we looked */
};

struct gate;
struct perf_set;

typedef int perf_record_fn(struct perf_set *set, struct perf_cpu *cpu,
			   const struct perf_event_header *record, struct err *err);

struct perf_set {
	/* The owner sets these. With neither pids nor tids, it is every task. */
	struct sink *sink;
	ARRAY(struct perf_group) groups;
	const id_list *pids; /* with their threads and descendants */
	const id_list *tids;
	const id_list *only_cpus;
	int cgroup_fd;
	bool on_exec;
	u64 ring_size; /* wanted; then what was granted */
	u64 largest_record;
	u64 watershed; /* free bytes at which to wake; 0: half of the ring */
	bool wake_at_once;
	bool in_order; /* records are taken in time order across the CPUs */
	perf_record_fn *take;
	/* Gets each REC_LOST and REC_CPU. */
	int (*report)(struct perf_set *set, const struct rec_header *record, struct err *err);

	ARRAY(struct perf_cpu) cpus;
	struct map group_of_id; /* plus one */
	const struct gate *gate; /* see perf_set_use_gate() */
	int program;
	bool is_of_waits;
	int epoll_fd;
	bool started;
	bool counts_lost; /* the kernel has PERF_FORMAT_LOST */
	bool may_overlap; /* a task may have inherited events and been given its own as well */
	struct map owners; /* the one event that then speaks for it */
	u64 lost;
	u64 throttled;
	u64 watched_by_closed_ns;
	u64 spare[PERF_MAX_RECORD / sizeof(u64)];
};

/* Fills in the sink, the tasks and the CPUs. */
void perf_set_choose_tasks(struct perf_set *set, const struct source_setup *setup);
/* Close the set even if this fails. */
int perf_set_open(struct perf_set *set, struct err *err);
int perf_set_start(struct perf_set *set, struct err *err);
/*
 * Gives new events to a task of a running set, and with `follow` to its descendants. The kernel
 * takes a task's events away when it runs a program that gives it other privileges.
 */
int perf_set_attach(struct perf_set *set, u32 tid, bool follow, struct err *err);
/*
 * Before the start: puts a program of the gate, unless that is -1, before each event that the set
 * has or will open. If the gate reads Python's frames, they come in each CPU's `frames`.
 */
void perf_set_use_gate(struct perf_set *set, const struct gate *gate, int program,
		       bool is_of_waits);
void perf_set_stop(struct perf_set *set);
void perf_set_close(struct perf_set *set);

/* For the set's own files: gives a CPU its ring and its events, or takes them away. */
int perf_cpu_open(struct perf_set *set, struct perf_cpu *cpu, struct err *err);
void perf_cpu_close(struct perf_cpu *cpu);
/* Adds an open event to the CPU's ring, and takes its descriptor. Returns 0 or a negative errno. */
int perf_cpu_adopt(struct perf_set *set, struct perf_cpu *cpu, struct perf_event_fd event);

/* set_gate.c. A failure only costs what the gate would have brought. */
void perf_event_use_gate(const struct perf_set *set, int leader);
void perf_cpu_use_gate(const struct perf_set *set, struct perf_cpu *cpu);

/* Closes the events whose tasks have all ended or lost them. */
void perf_cpu_prune(struct perf_set *set, struct perf_cpu *cpu);

/* Whether the sample comes from a second event that its thread has for the same group. */
bool perf_set_is_duplicate(struct perf_set *set, const struct perf_cpu *cpu,
			   const struct perf_sample_start *start);
int perf_set_drain(struct perf_set *set, u64 until, struct err *err);
/* The kernel announces a loss only with its next record. This asks for those still untold. */
int perf_set_settle(struct perf_set *set, struct err *err);
void perf_set_follow_cpus(struct perf_set *set);
/* The share of the time for which a group had its counters. */
double perf_set_share_counted(const struct perf_set *set, size_t group);
/* For how long the chosen tasks have been on a CPU, by the first group; 0 if it is not known. */
u64 perf_set_watched_ns(const struct perf_set *set);
/* True once every chosen task and all its descendants have ended. */
bool perf_set_tasks_ended(const struct perf_set *set);

static inline u64 perf_group_bit(size_t group)
{
	return group < 64 ? 1ULL << group : 0;
}

static inline bool perf_group_is_on_cpu(const struct perf_group *group, const struct perf_cpu *cpu)
{
	return cpu->ring_fd >= 0 && (!group->cpus.count || id_list_has(&group->cpus, cpu->number));
}

static inline bool perf_set_has_tasks(const struct perf_set *set)
{
	return set->pids->count || set->tids->count;
}

#endif
