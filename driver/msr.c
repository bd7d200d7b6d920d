// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/perf_event.h>

#include "compat.h"
#include "direct.h"
#include "msr.h"

#define FIELD(field) (offsetof(struct ki_msr, field) / sizeof(u64))
#define PRESENT(field) BIT(FIELD(field))

/* Intel's architectural encodings; every other model but the Pentium 4 shares the third. */
static const struct {
	u16 perf_config;
	u8 code;
	u8 umask;
	u8 architectural_bit;
} encodings[MSR_EVENTS] = {
	[FIELD(llc_references)] = { PERF_COUNT_HW_CACHE_REFERENCES, 0x2e, 0x4f, 3 },
	[FIELD(llc_misses)] = { PERF_COUNT_HW_CACHE_MISSES, 0x2e, 0x41, 4 },
	[FIELD(instructions)] = { PERF_COUNT_HW_INSTRUCTIONS, 0xc0, 0, 1 },
	[FIELD(cycles)] = { PERF_COUNT_HW_CPU_CYCLES, 0x3c, 0, 0 },
};

static void make_event(struct opki_event *event, u32 field, const struct pmu_info *info)
{
	bool pentium4 = info->vendor == PMU_VENDOR_INTEL && info->family == 15;

	*event = (struct opki_event){
		.kind = OPKI_EVENT_COUNTER,
		.type = PERF_TYPE_HARDWARE,
		.config = { encodings[field].perf_config },
		.fields = { .code = encodings[field].code, .umask = encodings[field].umask },
	};
	if (info->model && field == FIELD(cycles))
		pmu_cycles_event(info, &event->fields);
	if (info->model && (field == FIELD(cycles) || !pentium4))
		event->flags = OPKI_EVENT_HAS_FIELDS;
	event->fields.user = 1;
	event->fields.kernel = 1;
}

/* Other CPUs' cores have no event for the last level: perf's generic names mean L1 or L2 there. */
static bool has_cache_event(const struct pmu_info *info, u32 field)
{
	return info->vendor == PMU_VENDOR_INTEL && info->version &&
	       !(info->missing_events & BIT(encodings[field].architectural_bit));
}

/*
 * It came with Nehalem and perfmon 3. A hypervisor that hides the PMU may return 0 for it, which
 * would pass for a machine without SMIs.
 */
static bool has_smi_count(const struct pmu_info *info)
{
	u64 count;

	return info->vendor == PMU_VENDOR_INTEL && info->version >= 3 &&
	       !rdmsrq_safe(MSR_SMI_COUNT, &count);
}

void msr_prepare(struct counters *counters)
{
	u32 present = PRESENT(instructions) | PRESENT(cycles);
	struct pmu_info info;

	if (!counters->config.msr)
		return;
	direct_identify(&info);
	for (u32 field = 0; field < MSR_EVENTS; field++)
		make_event(&counters->msr_events[field], field, &info);
	if (has_cache_event(&info, FIELD(llc_references)) &&
	    has_cache_event(&info, FIELD(llc_misses)))
		present |= PRESENT(llc_references) | PRESENT(llc_misses);
	if (boot_cpu_has(X86_FEATURE_APERFMPERF))
		present |= PRESENT(mperf) | PRESENT(aperf);
	if (has_smi_count(&info))
		present |= PRESENT(smis);
	WRITE_ONCE(counters->msr_present, present);
}

void msr_note_start(struct counters *counters)
{
	struct counters_cpu *cpu = this_cpu_ptr(counters->cpus);
	struct pmu_info info;

	if (!counters->config.msr || cpu->has_first_smi_count)
		return;
	direct_identify(&info);
	cpu->has_first_smi_count =
		has_smi_count(&info) && !rdmsrq_safe(MSR_SMI_COUNT, &cpu->first_smi_count);
}

static u64 read_event(struct counters *counters, u32 present, u32 field)
{
	return present & BIT(field) ? counters_read(counters, MSR_EVENT_INDEX(field)) : 0;
}

void msr_read(struct counters *counters, struct ki_msr *values)
{
	u32 present = counters ? READ_ONCE(counters->msr_present) : 0;
	u64 count;

	*values = (struct ki_msr){
		.llc_references = read_event(counters, present, FIELD(llc_references)),
		.llc_misses = read_event(counters, present, FIELD(llc_misses)),
		.instructions = read_event(counters, present, FIELD(instructions)),
		.cycles = read_event(counters, present, FIELD(cycles)),
	};
	if (present & PRESENT(mperf)) {
		rdmsrq_safe(MSR_IA32_MPERF, &values->mperf);
		rdmsrq_safe(MSR_IA32_APERF, &values->aperf);
	}
	if ((present & PRESENT(smis)) && !rdmsrq_safe(MSR_SMI_COUNT, &count))
		values->smis = (u32)(count - this_cpu_ptr(counters->cpus)->first_smi_count);
}
