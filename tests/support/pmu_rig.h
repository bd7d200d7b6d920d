/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_TESTS_PMU_RIG_H
#define OPKI_TESTS_PMU_RIG_H

/* The real models wired to the strict simulator, with what the driver would do between them. */
#include "models/model.h"
#include "tests/sim/sim.h"

#define RIG_CPUS 2

#define for_each_part(part) for (const struct sim_part *(part) = sim_parts; (part)->name; (part)++)

struct rig_cpu {
	struct rig *rig;
	u32 id;
	struct pmu_info info;
	struct pmu_cpu pmu;
	bool in_nmi;
	u32 unclaimed_nmis;
	u64 samples[PMU_MAX_EVENTS], period_sum[PMU_MAX_EVENTS];
	u64 shortest[PMU_MAX_EVENTS], longest[PMU_MAX_EVENTS];
};

struct rig {
	struct sim sim;
	struct rig_cpu cpus[RIG_CPUS];
	struct pmu_plan plan;
	struct pmu_addresses held;
	u64 now_ns;
	u32 skid_ns; /* from an overflow to its NMI */
	u32 sample_ns; /* kernel time that the samples of an NMI take */
	u32 access_ns; /* kernel time that each register access takes; an NMI can follow any */
	u32 accesses;
	u32 faulty_access; /* the one, counting from 1, that faults */
	bool deaf; /* writes vanish and reads give 0, as under many hypervisors */
};

extern const struct pmu_io rig_io;

/* Resets the part and identifies each CPU. Aborts if the models do not know it. */
void rig_init(struct rig *rig, const char *part);

/* Assigns and reserves, then sets up each CPU, undoing it all on failure. */
enum pmu_status rig_setup(struct rig *rig, const struct pmu_event *events, u32 count);
void rig_start(struct rig *rig);
/* Runs one CPU, serving its NMIs. */
void rig_run(struct rig *rig, u32 cpu, enum sim_mode mode, u64 ns);
void rig_stop(struct rig *rig);
void rig_shutdown(struct rig *rig);

/* Sends an NMI, and returns the handler's result. */
u32 rig_nmi(struct rig *rig, u32 cpu);

/* Events for both privilege levels, in the part's own encoding. */
struct pmu_event rig_cycles(const struct rig *rig, u64 period);
struct pmu_event rig_instructions(const struct rig *rig, u64 period);
struct pmu_event rig_event(u16 code, u16 umask, u64 period);

#endif
