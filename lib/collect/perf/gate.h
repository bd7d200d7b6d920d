/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PERF_GATE_H
#define OPKI_COLLECT_PERF_GATE_H

/* A BPF program that lets a CPU's perf event sample only the chosen tasks. */
#include "collect/source.h"

struct gate;

/* NULL if this user or this kernel cannot have one. Every caller can do without. */
struct gate *gate_open(const struct source_setup *setup);
/* NULL is fine. */
void gate_close(struct gate *gate);

/* Puts the gate before an event. Returns 0 or a negative errno. */
int gate_narrow(const struct gate *gate, int event_fd);
/* Call it about once a second, before the id of a chosen task that has ended can be reused. */
void gate_forget_ended(struct gate *gate);

/* How often the chosen tasks have left that CPU, as of the latest gate_update(). */
u64 gate_switches(const struct gate *gate, u32 cpu);
/* Returns false once the gate has lost track of some task. */
bool gate_update(struct gate *gate);

#endif
