/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SIM_SIM_H
#define OPKI_SIM_SIM_H

/*
 * A strict register-level simulator of x86 PMUs. It shares no code or constant with models/, so
 * that each checks the other. Unit tests drive it directly, and qemu/ puts it into an emulator.
 */
#include <opki/types.h>

#define SIM_CPUS 8
#define SIM_COUNTERS 20
#define SIM_FIRST_FIXED 16
#define SIM_NEVER (~0ULL)

/* Events a microsecond, while the CPU is not halted. Any other event's is 100 + its code's low
 * byte. */
enum sim_rate {
	SIM_CYCLES = 2000, /* also APERF */
	SIM_INSTRUCTIONS = 3000,
	SIM_REFERENCE_CYCLES = 2500, /* also MPERF */
	SIM_SLOTS = 8000,
	SIM_BRANCHES = 400,
	SIM_MISPREDICTS = 20,
	SIM_CACHE_REFERENCES = 50,
	SIM_CACHE_MISSES = 10,
	SIM_FETCHES = 250, /* for IBS, whose ops come at the rate of instructions */
	SIM_OTHER = 100,
	SIM_SMALL_CORE_INSTRUCTIONS = 1000, /* the odd CPUs of a hybrid part */
};

/* An off-core event's rate is its register's low byte. An SMI comes in each 10 ms not halted. */
#define SIM_SMI_NS 10000000

enum sim_mode {
	SIM_KERNEL,
	SIM_USER,
	SIM_HALTED
};

enum sim_violation {
	SIM_NO_SUCH_REGISTER,
	SIM_RESERVED_BIT,
	SIM_WRONG_WIDTH,
	SIM_UNRESERVED,
	SIM_SIBLINGS_REGISTER,
	SIM_MISSED_ACK,
	SIM_NOT_LOADED, /* a counter that may interrupt runs before it has been written */
	SIM_WRONG_COUNTER,
	SIM_ERRATUM, /* a documented workaround was left out */
	SIM_LEFT_RUNNING, /* the next kernel would find a counter enabled */
	SIM_VIOLATIONS
};

/* A guest changes setting n by writing to the MSR SIM_SETTINGS_MSR + n. */
#define SIM_SETTINGS_MSR 0x53494d00

enum sim_setting {
	SIM_SET_DEFAULTS,
	SIM_SET_RATE, /* the rate from bit 40 up, over the event as perf's raw config spells it */
	SIM_SET_NMI_DELAY, /* nanoseconds from an overflow to its NMI */
	SIM_SET_STATUS_CLEARED, /* 1: an earlier handler clears the global status in each NMI */
	SIM_SET_IDLE_AT_EXIT, /* 1: no counter may be left running when the guest reboots */
	SIM_SETTINGS
};

struct sim_settings {
	struct {
		u64 event;
		u32 rate;
	} rates[64];
	u32 rate_count;
	u64 nmi_delay_ns;
	bool status_cleared, idle_at_exit;
};

struct sim_part {
	const char *name;
	const struct sim_design *design;
	u32 family, model;
	u32 version; /* Intel perfmon, or 2 for PerfMonV2 */
	u32 counters, fixed, width;
	u32 threads; /* that share a Pentium 4 */
	u32 cores; /* that share an AMD northbridge */
	u32 ibs; /* the capability bits */
	bool masks_lvtpc, wide_writes, interleaved, hybrid;
	bool metrics; /* Intel's register of top-down shares */
};

/* All that software can see. */
struct sim_registers {
	u64 count[SIM_COUNTERS], select[SIM_COUNTERS];
	u64 escr[0x42];
	u64 fixed_control, global_control, status;
	u64 offcore[2];
	u64 metrics;
};

struct sim_ibs {
	u64 registers[14];
	u64 progress[2]; /* fetch and op, in thousandths of an event */
	u32 taken[2];
};

struct sim_cpu {
	struct sim_registers registers;
	u64 fraction[SIM_COUNTERS]; /* thousandths of an event */
	u32 written; /* counters that software has loaded */
	u32 overflowed; /* counters that have interrupted this CPU and wait to be reloaded */
	u32 owed; /* those of them that the NMI in progress came for */
	u64 owed_status;
	u32 lvtpc, extended_lvt[4];
	bool held, nmi; /* an interrupt that waits for LVTPC; one that waits for the CPU */
	u64 late_ns; /* until a delayed interrupt is raised, or 0 */
	bool primed;
	u32 last_write;
	u64 busy_ns;
	struct sim_ibs ibs;
};

struct sim {
	const struct sim_part *part;
	struct sim_cpu cpus[SIM_CPUS];
	/* Checks reservations, sharing and workarounds, and acts out errata. Not for Linux's
	 * drivers. */
	bool strict;
	struct sim_settings settings;
	u32 reserved[128], reserved_count;
	u32 violations[SIM_VIOLATIONS];
	char first_violation[160];
	void (*report)(const char *violation);
};

/* The parts, up to one with no name. */
extern const struct sim_part sim_parts[];

/* False if there is no such part. */
bool sim_init(struct sim *sim, const char *part, bool strict);
void sim_reset(struct sim *sim);
/* False if there is no such setting, or no room for another rate. */
bool sim_set(struct sim *sim, enum sim_setting setting, u64 value);

/* Puts the part's identity and PMU into an answer to CPUID: EAX, EBX, ECX and EDX. */
void sim_cpuid(const struct sim *sim, u32 cpu, u32 leaf, u32 subleaf, u32 regs[4]);

/* Whether an MSR lies among the part's PMU registers, which is not to say that it exists. */
bool sim_covers(const struct sim *sim, u32 msr);
/* False is a fault. */
bool sim_read(struct sim *sim, u32 cpu, u32 msr, u64 *value);
bool sim_write(struct sim *sim, u32 cpu, u32 msr, u64 value);
bool sim_rdpmc(struct sim *sim, u32 cpu, u32 counter, u64 *value);

/* LVTPC and AMD's extended entries, by offset in the APIC; NULL for any other register. */
const u32 *sim_lvt(struct sim *sim, u32 cpu, u32 offset);
void sim_write_lvt(struct sim *sim, u32 cpu, u32 offset, u32 value);

/* False if the register is taken. */
bool sim_reserve(struct sim *sim, u32 msr);
void sim_release(struct sim *sim, u32 msr);

void sim_run(struct sim *sim, u32 cpu, enum sim_mode mode, u64 ns);
/* How long the CPU can run before something wants sim_take_nmi(): 0 for now, or SIM_NEVER. */
u64 sim_quiet_ns(struct sim *sim, u32 cpu, enum sim_mode mode);
/* Whether an NMI is delivered now. IBS tags the instruction at ip. */
bool sim_take_nmi(struct sim *sim, u32 cpu, u64 ip);
/* The handler has returned: all that it came for must have been acknowledged. */
void sim_end_nmi(struct sim *sim, u32 cpu);

/* The kernel has ended: no counter may still be running. */
void sim_check_idle(struct sim *sim);

u32 sim_violation_count(const struct sim *sim);

#endif
