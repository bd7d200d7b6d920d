/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SIM_DESIGN_H
#define OPKI_SIM_DESIGN_H

/* Between the simulator's core and the file for each vendor's design. */
#include "base/util.h"
#include "sim.h"

#define BIT(n) (1ULL << (n))
#define BITS(high, low) ((~0ULL >> (63 - (high))) & ~0ULL << (low))

enum {
	EAX,
	EBX,
	ECX,
	EDX
};

enum sim_access {
	SIM_PLAIN,
	SIM_CONSTANT, /* reads give constant */
	SIM_READ_ONLY,
	SIM_CLEARS, /* writing a bit clears it in the cell */
	SIM_COUNT,
	SIM_NARROW_COUNT, /* writes take 32 bits and extend the sign */
};

struct sim_register {
	enum sim_access access;
	u64 *cell;
	u64 constant;
	u64 writable;
	u32 counter;
	u32 reserved_as; /* the MSR that must have been reserved, or 0 */
};

struct sim_counting {
	u32 rate;
	u32 width;
	bool user, kernel, interrupt;
};

struct sim_design {
	const char *vendor;
	const u32 (*ranges)[2]; /* of MSRs, up to an empty one */
	void (*cpuid)(const struct sim_part *part, u32 cpu, u32 leaf, u32 subleaf, u32 regs[4]);
	/* Sets the registers that do not start at 0. May be NULL. */
	void (*reset)(struct sim *sim, u32 cpu);
	/* False if the register does not exist. */
	bool (*find)(struct sim *sim, u32 cpu, u32 msr, struct sim_register *found);
	/* Sees each valid write first. False loses it. May be NULL. */
	bool (*writing)(struct sim *sim, u32 cpu, u32 msr, u64 value);
	/* False if the counter does not count for this CPU. */
	bool (*counting)(struct sim *sim, u32 cpu, u32 counter, struct sim_counting *how);
	/* Sets the flags that an overflow sets. May be NULL. */
	void (*overflow)(struct sim *sim, u32 cpu, u32 counter);
	/* The flags that are set for this CPU. NULL if they are in the status register. */
	u64 (*status)(struct sim *sim, u32 cpu);
};

extern const struct sim_design sim_intel, sim_p4, sim_amd;

void sim_violate(struct sim *sim, enum sim_violation kind, u32 cpu, const char *format, ...)
	__printf(4, 5);

bool sim_lvt_gives_nmi(u32 entry);

/* Hyper-threads of a Pentium 4 have one set between them. */
struct sim_registers *sim_registers(struct sim *sim, u32 cpu);

/* The common event select: its privilege and interrupt bits. */
struct sim_counting sim_select_counting(u64 select, u32 rate, u32 width);

/* Each fills in found and returns true. */
bool sim_found_plain(struct sim_register *found, u64 *cell, u64 writable, u32 reserved_as);
bool sim_found_count(struct sim_register *found, struct sim_registers *registers, u32 counter,
		     u32 width, u32 reserved_as);
bool sim_found_constant(struct sim_register *found, u64 value);

/* settings.c: the rate that a test has set for the event in a select, or else the usual one. */
u32 sim_rate(const struct sim *sim, u64 select, u32 usual);

/* intel.c: the top-down shares of the slots, a byte each. */
u64 sim_intel_metrics(const struct sim *sim);

/* ibs.c */

bool sim_ibs_find(struct sim *sim, u32 cpu, u32 msr, struct sim_register *found);
void sim_ibs_writing(struct sim *sim, u32 cpu, u32 msr, u64 value);
void sim_ibs_run(struct sim *sim, u32 cpu, u64 ns);
u64 sim_ibs_quiet_ns(struct sim *sim, u32 cpu, enum sim_mode mode);
/* Takes the samples that are due. True if one raises an NMI. */
bool sim_ibs_tag(struct sim *sim, u32 cpu, u64 ip);

#endif
