/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PYTHON_PROCESSES_H
#define OPKI_COLLECT_PYTHON_PROCESSES_H

/* The processes that run CPython. Keeps whichever of the gate and the driver there are informed. */
#include "collect/perf/gate.h"

/* The owner sets the first four, and the rest starts as zeros. */
struct python_processes {
	struct sink *sink;
	struct gate *gate;
	struct source *driver;
	bool needs_gate; /* perf takes some of the stacks */
	struct map by_pid; /* of struct python_process */
	bool gate_was_checked;
	u32 task_fs_base; /* 0 if the gate cannot read frames */
};

/* The addresses are those of the process. A failure is a warning. */
void python_processes_add(struct python_processes *all, u32 pid,
			  const struct python_process *process);
/* Follows them through forks, execs and exits. */
void python_processes_see(struct python_processes *all, const struct rec_header *task_event);
void python_processes_free(struct python_processes *all);

/* Reads from outside the frames of a thread that is asleep, and adds them to its raw sample. */
void python_add_sleeper_frames(const struct python_processes *all, struct rec_sample *sample);

#endif
