/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_CPU_ACCOUNT_H
#define OPKI_COLLECT_CPU_ACCOUNT_H

/*
 * The CPU time that the kernel accounts to whatever a filter chooses. Reports hold it against the
 * samples, so it owes nothing to them, and where it is in doubt it errs low.
 */
#include "base/map.h"
#include "collect/source.h"

enum account_kind {
	ACCOUNT_NONE, /* the kernel keeps no account that matches the filter */
	ACCOUNT_TASKS,
	ACCOUNT_CGROUP,
	ACCOUNT_CPUS,
};

/* All zeros is an account of ACCOUNT_NONE. */
struct cpu_account {
	enum account_kind kind;
	const struct source_setup *setup;
	struct map processes; /* struct accounted_task, by pid */
	struct map threads; /* the same, for --tid */
	struct cpu_time ended; /* of tasks that left their time to none of the processes */
	struct cpu_time first;
	struct cpu_time spent; /* since the start, as of the latest reading */
	u64 first_steal_ns;
	u64 next_reading;
};

void cpu_account_start(struct cpu_account *account, const struct source_setup *setup);
void cpu_account_free(struct cpu_account *account);

/* Follows the forks and exits among the task events. */
void cpu_account_see(struct cpu_account *account, const struct rec_header *record);
/* Takes a reading if one is due, since a task's time can only be read while the task exists. */
void cpu_account_poll(struct cpu_account *account);
/*
 * Takes a thorough reading. watched_ns, unless 0, is for how long perf has seen the tasks on a CPU,
 * which includes children that nobody waited for.
 */
void cpu_account_read(struct cpu_account *account, u64 watched_ns);

#endif
