/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PERF_GATE_H
#define OPKI_COLLECT_PERF_GATE_H

/*
 * BPF programs that follow the chosen tasks. They let a CPU's perf event sample only those tasks,
 * pick the waits whose stacks perf copies, and add CPython's frames to both.
 */
#include <opki/python.h>

#include "base/map.h"
#include "collect/source.h"

struct gate;

struct gate_uses {
	bool narrows;
	bool picks_waits;
	bool reads_python;
};

/* NULL if this user or this kernel cannot have one. Every caller can do without. */
struct gate *gate_open(const struct source_setup *setup, struct gate_uses uses);
/* NULL is fine. */
/* Takes its programs off the tracepoints. Its maps stay until it is closed. */
void gate_detach(struct gate *gate);
void gate_close(struct gate *gate);

/*
 * The program for PERF_EVENT_IOC_SET_BPF on an event that samples a whole CPU and has to be
 * narrowed, or on any other; or -1 if none is needed.
 */
int gate_program(const struct gate *gate, bool narrows);
/* Call it about once a second, before the id of a chosen task that has ended can be reused. */
void gate_forget_ended(struct gate *gate);

/* How often the chosen tasks have left that CPU, as of the latest gate_update(). */
u64 gate_switches(const struct gate *gate, u32 cpu);
/* Returns false once the gate has lost track of some task. */
bool gate_update(struct gate *gate);

/* Of a gate for waits: starts picking them. False if the kernel has no hook for that. */
bool gate_hook_waits(struct gate *gate);
/* Names the PERF_COUNT_SW_BPF_OUTPUT event that takes a CPU's stacks. */
void gate_set_output(const struct gate *gate, u32 cpu, int event_fd);
/* Waits of 2 to that power nanoseconds are always picked, and shorter ones in proportion. */
void gate_set_wait_shift(const struct gate *gate, u32 shift);
/* By tid, when each thread that has run left the CPU, plus one. Returns 0 or -ENOMEM. */
int gate_list_threads(const struct gate *gate, struct map *left_at);

bool gate_reads_python(const struct gate *gate);
/* Names the PERF_COUNT_SW_BPF_OUTPUT event that takes the frames of a CPU's samples or waits. */
void gate_set_frame_output(const struct gate *gate, u32 cpu, bool is_of_waits, int event_fd);
/* With NULL, the process is no longer read. Returns 0 or a negative errno. */
int gate_set_python(const struct gate *gate, u32 pid, const struct python_process *process);

#endif
