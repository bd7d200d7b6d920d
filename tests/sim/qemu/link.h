/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SIM_QEMU_LINK_H
#define OPKI_SIM_QEMU_LINK_H

/*
 * All that QEMU and the simulator know of each other. The simulator is a shared library that QEMU
 * links when it starts, so only a change to this file, glue.c or hooks.patch rebuilds QEMU.
 */
#include <stdbool.h>
#include <stdint.h>

#define LINK_MAX_CPUS 8

enum link_mode {
	LINK_KERNEL,
	LINK_USER,
	LINK_HALTED
};
enum link_answer {
	LINK_NOT_MINE,
	LINK_DONE,
	LINK_FAULT
};

struct link_emulator {
	int64_t (*now_ns)(void);
	/* Asks for a tick at that time, in place of any asked for before. */
	void (*tick_at)(int cpu, int64_t ns);
	void (*tick_soon)(int cpu);
};

/* Any thread may call these. An MSR read is given QEMU's own answer, which it may change. */
struct link_simulator {
	void (*reset)(void);
	void (*cpuid)(int cpu, uint32_t leaf, uint32_t subleaf, uint32_t regs[4]);
	enum link_answer (*msr)(int cpu, uint32_t msr, uint64_t *value, bool write);
	enum link_answer (*rdpmc)(int cpu, uint32_t counter, uint64_t *value);
	enum link_answer (*apic)(int cpu, uint32_t offset, uint32_t *value, bool write);
	void (*set_mode)(int cpu, enum link_mode mode);
	/* The CPU stands before the instruction at ip. True raises an NMI on it. */
	bool (*tick)(int cpu, uint64_t ip);
};

/* The library's one export. NULL, after a message, if $OPKI_SIM names no PMU. */
typedef const struct link_simulator *link_attach_fn(const struct link_emulator *host);
link_attach_fn link_attach;

/* The hooks that hooks.patch puts into QEMU, and glue.c defines. */
extern const struct link_simulator *simulator;
void glue_set_mode(int cpu, enum link_mode mode);

#endif
