/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_MODELS_MODEL_H
#define OPKI_MODELS_MODEL_H

/*
 * The CPU models: what a PMU can count, how an event is encoded, and how its registers are driven.
 * This builds in the kernel and in user space. It has no state of its own and allocates nothing;
 * CPUID, register access and reservation are passed in.
 */
#include <opki/types.h>

#define PMU_MAX_EVENTS 16

/* Counters are numbered, and masks of them laid out, with the general ones first. */
#define PMU_MAX_GENERAL 16
#define PMU_MAX_FIXED 8
#define PMU_FIXED(n) (PMU_MAX_GENERAL + (n))

/* Pentium 4: the pair of event selection registers (ESCRs) through which an event is counted. */
enum pmu_p4_escr {
	PMU_P4_NONE,
	PMU_P4_BPU,
	PMU_P4_BSU,
	PMU_P4_CRU0, /* CRU_ESCR0 and 1 */
	PMU_P4_CRU2, /* CRU_ESCR2 and 3 */
	PMU_P4_DAC,
	PMU_P4_FIRM,
	PMU_P4_FSB,
	PMU_P4_ITLB,
	PMU_P4_MOB,
	PMU_P4_MS,
	PMU_P4_PMH,
	PMU_P4_RAT,
	PMU_P4_SAAT,
	PMU_P4_TBPU,
	PMU_P4_TC,
	PMU_P4_ALF,
	PMU_P4_ESCRS
};

/* One event. The layout is the same on every ABI, so ioctls carry it as it is. */
struct pmu_event {
	u64 period; /* the mean number of events a sample; 0 counts without sampling */
	u64 extra; /* the off-core, load latency or front-end register; the code says which */
	/* Where it may count: bit n for general or fixed counter n. Both 0: the model decides. */
	u16 counters;
	u16 fixed;
	u16 code; /* 12 bits on AMD; on the Pentium 4 the ESCR's event select */
	u16 umask; /* 16 bits on the Pentium 4 and on Intel version 6 */
	u8 cmask; /* the threshold, on the Pentium 4 */
	u8 invert, edge, any_thread, user, kernel; /* 0 or 1 */
	u8 p4_escr; /* enum pmu_p4_escr */
	u8 reserved; /* 0 */
};

_Static_assert(sizeof(struct pmu_event) == 32, "struct pmu_event crosses the driver interface");

enum pmu_status {
	PMU_OK,
	PMU_NO_MODEL, /* no PMU, or not one that we know */
	PMU_BAD_FIELD, /* a value that this PMU's registers cannot hold */
	PMU_BAD_PERIOD, /* outside pmu_period_limits() */
	PMU_NO_COUNTER, /* no counter of this PMU can count the event */
	PMU_TOO_MANY, /* more than PMU_MAX_EVENTS */
	PMU_COUNTER_CONFLICT, /* the events need more counters than they have between them */
	PMU_EXTRA_CONFLICT, /* the events need different values in one extra register */
	PMU_RESERVED, /* the kernel has given a register to someone else */
	PMU_IN_USE, /* firmware or another user has a counter enabled */
	PMU_NO_RESPONSE, /* a register faults, or does not hold what is written */
};

/* A phrase for a message, in lower case. */
const char *pmu_strerror(enum pmu_status status);

/* Selection */

enum pmu_vendor {
	PMU_VENDOR_OTHER,
	PMU_VENDOR_INTEL,
	PMU_VENDOR_AMD /* and Hygon */
};

struct pmu_cpuid {
	u32 eax, ebx, ecx, edx;
};

/* Called only for leaves that the CPU says it has. */
typedef struct pmu_cpuid pmu_cpuid_fn(void *context, u32 leaf, u32 subleaf);

/*
 * The PMU of one logical CPU. To encode and assign for a CPU that is not at hand, zero this and
 * set model, general and fixed, and where they are known family, cpu_model and version.
 */
struct pmu_info {
	const struct pmu_model *model;
	enum pmu_vendor vendor;
	u32 family, cpu_model, stepping; /* as Linux shows them */
	u32 version; /* Intel architectural perfmon; 2 for AMD PerfMonV2; else 0 */
	u16 general, fixed; /* masks of the counters that exist */
	u16 perf_only; /* general counters that count correctly only with Linux's workarounds */
	u8 width, fixed_width;
	u8 missing_events; /* Intel: the architectural events that CPUID withdraws */
	u8 stagger; /* Pentium 4: 1 on the second hyper-thread */
	bool no_any_thread;
	bool has_capabilities; /* Intel: there is a register that may offer full-width writes */
	bool follows_node; /* AMD: another core counts this node's northbridge events */
	bool hybrid;
};

/* Chooses the model. The identity is filled in even when the answer is PMU_NO_MODEL. */
enum pmu_status pmu_identify(struct pmu_info *info, pmu_cpuid_fn *cpuid, void *context);

/* "ppro", "p4", "p4-ht", "athlon", "intel" or "amd"; NULL for any other name. */
const struct pmu_model *pmu_model_named(const char *name);

/* Encoding and assignment. These need info->model. */

/* Checks every field, the period included. Nothing in the event is trusted. */
enum pmu_status pmu_check_event(const struct pmu_info *info, const struct pmu_event *event);

/* The shortest and longest mean period. The hardware's own limits are kept out of sight. */
void pmu_period_limits(const struct pmu_info *info, const struct pmu_event *event, u64 *shortest,
		       u64 *longest);

/* The counters that can count a checked event: bit n, and bit PMU_FIXED(n). */
u32 pmu_event_counters(const struct pmu_info *info, const struct pmu_event *event);

/* False if another core counts a checked event for this CPU's whole node. */
bool pmu_counts_here(const struct pmu_info *info, const struct pmu_event *event);

/* perf_event_attr.config of a checked event, for PERF_TYPE_RAW. config1 is event->extra. */
u64 pmu_perf_config(const struct pmu_info *info, const struct pmu_event *event);

/* The reverse, for raw codes. Sets the encoding, and leaves period, extra, user and kernel. */
enum pmu_status pmu_decode_config(const struct pmu_info *info, u64 config, struct pmu_event *event);

/* Sets the encoding of unhalted core cycles likewise. */
void pmu_cycles_event(const struct pmu_info *info, struct pmu_event *event);

struct pmu_plan {
	u32 count;
	struct pmu_event events[PMU_MAX_EVENTS];
	u8 counter[PMU_MAX_EVENTS];
};

/* A set of events that cannot be counted together, though it can with any one of them left out. */
struct pmu_conflict {
	u32 events; /* bit i for events[i]; a single bit when that event is itself invalid */
	u32 counters; /* those that they compete for */
};

/* Checks the events and finds each a counter whenever that is possible. Else fills in conflict. */
enum pmu_status pmu_assign(const struct pmu_info *info, const struct pmu_event *events, u32 count,
			   struct pmu_plan *plan, struct pmu_conflict *conflict);

/* Why only perf can count this plan correctly, as a phrase; NULL if direct mode can. */
const char *pmu_needs_lease(const struct pmu_info *info, const struct pmu_plan *plan);

/*
 * Direct mode:
 *
 *	pmu_reserve()					once for the machine
 *	pmu_identify(), pmu_setup(), pmu_start()	on each CPU, with interrupts off
 *	pmu_check(), the samples, pmu_resume()		in each NMI
 *	pmu_stop(), pmu_shutdown()			on each CPU, with interrupts off
 *	pmu_release()					once
 *
 * The caller saves LVTPC, points it at NMI before pmu_start() and restores it after pmu_stop().
 * NMIs can be late, so its handler should outlast pmu_stop() by a millisecond.
 */

enum pmu_register_kind {
	PMU_COUNTER,
	PMU_CONTROL
};

/* Each is given the context that came with it. */
struct pmu_io {
	/* Both survive a fault, and return false after one. They are also called in NMIs. */
	bool (*read)(void *context, u32 msr, u64 *value);
	bool (*write)(void *context, u32 msr, u64 value);
	/* Writes NMI delivery, unmasked, to this CPU's LVTPC. */
	void (*unmask)(void *context);
	/* reserve_perfctr_nmi() or reserve_evntsel_nmi(), and their opposites. */
	bool (*reserve)(void *context, enum pmu_register_kind kind, u32 msr);
	void (*release)(void *context, enum pmu_register_kind kind, u32 msr);
};

#define PMU_MAX_REGISTERS 96
#define PMU_MAX_SAVED (3 * PMU_MAX_EVENTS + 8)

struct pmu_addresses {
	u32 count;
	struct {
		u32 msr;
		enum pmu_register_kind kind;
	} registers[PMU_MAX_REGISTERS];
};

/* Reserves every counter and control, or none, and lists them in held. */
enum pmu_status pmu_reserve(struct pmu_addresses *held, const struct pmu_info *info,
			    const struct pmu_io *io, void *context);
void pmu_release(struct pmu_addresses *held, const struct pmu_io *io, void *context);

/* One event on its counter. */
struct pmu_slot {
	struct pmu_event event;
	u32 index; /* in the plan */
	u32 counter;
	u32 count_msr, control_msr;
	u64 control; /* without the enable bit */
	u64 mask; /* of the count's bits */
	u64 longest; /* the limits of one load */
	u32 shortest, multiple;
	bool pair;
	u64 loaded; /* the count was last set to minus this */
	u64 total; /* the events before that */
	u64 sampled; /* total at the last sample */
	u64 due; /* total at the next */
};

/* When an NMI handler unmasks LVTPC. At the wrong moment it causes spurious NMIs. */
enum pmu_unmask {
	PMU_UNMASK_FIRST,
	PMU_UNMASK_BEFORE_START,
	PMU_UNMASK_LAST
};

/* One CPU's state. The caller provides the memory, and reads none of it. */
struct pmu_cpu {
	struct pmu_info info;
	const struct pmu_io *io;
	void *context;
	u32 count;
	struct pmu_slot slots[PMU_MAX_EVENTS];
	u64 global_bits; /* of our counters, where the PMU has a global control */
	enum pmu_unmask unmask;
	u32 saved_count;
	struct pmu_saved {
		u64 value;
		u32 msr;
	} saved[PMU_MAX_SAVED];
	u64 random;
	u64 spare_until_ns;
	u32 spare_nmis, stopping_nmis;
	u32 reloads;
	bool ready, running, stopping, faulted;
};

/*
 * Saves this CPU's registers, tests them, and programs the plan, stopped. After a failure every
 * register is as it was. info is this CPU's own. Give each CPU a different seed.
 */
enum pmu_status pmu_setup(struct pmu_cpu *cpu, const struct pmu_info *info,
			  const struct pmu_plan *plan, const struct pmu_io *io, void *context,
			  u64 seed);

/* These two may alternate, to pause, and may be called in an NMI. */
void pmu_start(struct pmu_cpu *cpu);
void pmu_stop(struct pmu_cpu *cpu, u64 now_ns);

/* Restores every register of a stopped CPU. */
void pmu_shutdown(struct pmu_cpu *cpu);

/*
 * Serves an NMI: stops the counters, then reloads and acknowledges what has overflowed. periods[i]
 * becomes the number of events that a sample of the plan's event i stands for, or 0 if none is due.
 * Returns the handler's result: how many counters overflowed, or 1 for an empty NMI that an
 * earlier overflow may have sent. 0 means that the NMI is someone else's. It may be called
 * on a zeroed struct pmu_cpu, and after pmu_stop() and pmu_shutdown() to absorb a late NMI.
 */
u32 pmu_check(struct pmu_cpu *cpu, u64 now_ns, u64 periods[PMU_MAX_EVENTS]);
/* Follows every pmu_check(), after the samples, so that the work of taking them is not counted. */
void pmu_resume(struct pmu_cpu *cpu);

/* The count of the plan's event since pmu_setup(), on this CPU, in an NMI or outside one. */
u64 pmu_read(struct pmu_cpu *cpu, u32 event);

/* In an NMI: changes a sampling event's mean period, within its limits, after the next sample. */
void pmu_set_period(struct pmu_cpu *cpu, u32 event, u64 period);

/* Uniform within an eighth of mean on either side, so the mean is exact. Any seed will do. */
u64 pmu_random_period(u64 *state, u64 mean);

/* What a model provides. Only models/ calls these; docs/cpu-models.md says how to add one. */

struct pmu_constraint {
	u32 counters;
	bool pair; /* it also takes the next counter */
	bool per_node; /* one core counts it for the whole node */
	/* Events that name the same extra register may have this many values between them. */
	u32 extra_register, extra_values;
	u32 shortest_period; /* of one load of the counter */
	u32 period_multiple; /* a power of two, or 0 */
	const char *needs_lease;
};

struct pmu_model {
	const char *name;
	/* An overflow's NMI can come long after some other NMI has served the overflow. */
	bool late_nmis;

	/* Given the identity, says whether this is the model, and if so describes the PMU. */
	bool (*probe)(struct pmu_info *info, pmu_cpuid_fn *cpuid, void *context);

	/* False if a field does not fit. Otherwise gives perf's raw config. */
	bool (*encode)(const struct pmu_info *info, const struct pmu_event *event, u64 *config);
	bool (*decode)(u64 config, struct pmu_event *event);
	u64 cycles_config;
	void (*constrain)(const struct pmu_info *info, const struct pmu_event *event,
			  struct pmu_constraint *constraint);

	void (*fill_in_addresses)(const struct pmu_info *info, struct pmu_addresses *addresses);
	enum pmu_status (*setup)(struct pmu_cpu *cpu);
	/* The counters are stopped. periods is NULL if no sample is wanted. */
	u32 (*check)(struct pmu_cpu *cpu, u64 periods[PMU_MAX_EVENTS]);
	void (*start)(struct pmu_cpu *cpu);
	void (*stop)(struct pmu_cpu *cpu);
	void (*shutdown)(struct pmu_cpu *cpu);
};

#endif
