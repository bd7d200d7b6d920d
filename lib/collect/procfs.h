/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PROCFS_H
#define OPKI_COLLECT_PROCFS_H

/* What /proc and /sys say about tasks, CPUs and cgroups. Tasks may vanish at any moment. */
#include <sys/stat.h>

#include "collect/config.h"

/* False if /proc is that of another PID namespace, where ids mean other tasks. */
bool proc_is_ours(void);
/* True, and describes it, if the caller is in a PID namespace other than the initial one. */
bool proc_inner_namespace(struct stat *namespace);

struct proc_path {
	char text[64];
};

/* /proc/ID/NAME */
struct proc_path proc_path(u32 id, const char *name);

/* These add to a list, and return 0 or -ENOMEM. */
int proc_processes(id_list *pids);
int proc_threads(u32 pid, id_list *tids);
/* Each of the roots, and all their descendants but the calling process and its own. */
int proc_family(const id_list *roots, id_list *pids);

/* The last number on a line of /proc/TID/status, such as "Tgid" or "NSpid"; or -1. */
s64 proc_status_number(u32 tid, const char *key);

/* The numbers in a stat file, counted from 1 as in proc(5). Times are in clock ticks. */
enum proc_stat_field {
	STAT_PARENT = 4,
	STAT_USER = 14,
	STAT_SYSTEM,
	STAT_CHILDREN_USER,
	STAT_CHILDREN_SYSTEM,
	STAT_THREADS = 20,
	STAT_START_TIME = 22,
	STAT_FIELDS
};

struct proc_stat {
	char state;
	u64 fields[STAT_FIELDS];
};

/* The stat file of a process, or of one thread alone. False if the task has gone. */
bool proc_read_stat(u32 id, bool thread_only, struct proc_stat *stat);
/* One field of a process's, or -1. */
s64 proc_stat_number(u32 tid, enum proc_stat_field field);

/* These two return -1 if there is no such task. */
s64 proc_process_of(u32 tid);
s64 proc_parent_of(u32 pid);

/* Fails unless each pid is a process and each tid a thread. The flag is for the message. */
int proc_check_tasks(const id_list *pids, const id_list *tids, const char *tid_flag,
		     struct err *err);
/* True if some tasks are named and all have ended, whether or not they were waited for. */
bool proc_tasks_ended(const id_list *pids, const id_list *tids);

/* The calling thread's CPU time, by which readings of /proc are rationed. */
u64 thread_cpu_ns(void);

/* A list of CPUs in a file of /sys. */
int sys_cpu_list(const char *path, id_list *cpus, struct err *err);

/* Opens a cgroup given as its directory, or as in /proc/PID/cgroup. Returns the descriptor. */
int cgroup_open(const char *name, struct err *err);
/* The cgroup of a process as /proc gives it. False if it has gone. */
bool proc_cgroup(u32 pid, char *path, size_t size);

static inline void cleanup_ids(id_list *ids)
{
	array_free(ids);
}
#define __auto_ids __cleanup(cleanup_ids)

#endif
