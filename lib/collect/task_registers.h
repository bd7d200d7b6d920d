/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_TASK_REGISTERS_H
#define OPKI_COLLECT_TASK_REGISTERS_H

/* All the user registers of sleeping threads, through BPF. It needs Linux 6.1 and its BTF. */
#include "base/map.h"
#include "recording/records.h"

/* All zeros is ready for use. The program is loaded at the first need, since that takes long. */
struct task_registers {
	bool was_loaded;
	struct bpf_object *object; /* NULL if loading failed */
	u32 pid; /* the process that was read last */
	char *saved; /* a struct saved_registers for each of its threads */
	struct map by_sp;
};

/*
 * Fills in the other registers of the thread of that process which has this stack pointer and
 * address. They stay as they are if it cannot be done.
 */
void task_registers_complete(struct task_registers *reader, u32 pid,
			     u64 registers[REC_USER_REGISTERS]);
void task_registers_free(struct task_registers *reader);

#endif
