// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/perf_event.h>

#include "compat.h"
#include "direct.h"
#include "msr.h"

#define INDEX(field) (offsetof(struct ki_msr, field) / sizeof(u64))
#define PRESENT(field) BIT(INDEX(field))

/* Intel's architectural encodings; every other model but the Pentium 4 shares the third. */
static const struct {
	u16 perf_config;
	u8 code;
	u8 umask;
	u8 architectural_bit;
} encodings[MSR_EVENTS] = {
	[INDEX(llc_references)] = { PERF_COUNT_HW_CACHE_REFERENCES, 0x2e, 0x4f, 3 },
	[INDEX(llc_misses)] = { PERF_COUNT_HW_CACHE_MISSES, 0x2e, 0x41, 4 },
	[INDEX(instructions)] = { PERF_COUNT_HW_INSTRUCTIONS, 0xc0, 0, 1 },
	[INDEX(cycles)] = { PERF_COUNT_HW_CPU_CYCLES, 0x3c, 0, 0 },
};

static void make_event(struct opki_event *event, u32 index, const struct pmu_info *info)
{
	bool pentium4 = info->vendor == PMU_VENDOR_INTEL && info->family == 15;

	*event = (struct opki_event){
		.kind = OPKI_EVENT_COUNTER,
		.type = PERF_TYPE_HARDWARE,
		.config = { encodings[index].perf_config },
		.fields = { .code = encodings[index].code, .umask = encodings[index].umask },
	};
	if (info->model && index == INDEX(cycles))
		pmu_cycles_event(info, &event->fields);
	if (info->model && (index == INDEX(cycles) || !pentium4))
		event->flags = OPKI_EVENT_HAS_FIELDS;
	event->fields.user = 1;
	event->fields.kernel = 1;
}

/* Other CPUs' cores have no event for the last level: perf's generic names mean L1 or L2 there. */
static bool has_cache_event(const struct pmu_info *info, u32 index)
{
	return info->vendor == PMU_VENDOR_INTEL && info->version &&
	       !(info->missing_events & BIT(encodings[index].architectural_bit));
}

/* It came with Nehalem, as did SSE4.2. A hypervisor may return 0 for a register that it lacks. */
static bool read_smi_count(u64 *count)
{
	return boot_cpu_data.x86_vendor == X86_VENDOR_INTEL && boot_cpu_has(X86_FEATURE_XMM4_2) &&
	       !rdmsrq_safe(MSR_SMI_COUNT, count);
}

void msr_prepare(struct counters *counters)
{
	u32 present = PRESENT(instructions) | PRESENT(cycles);
	struct pmu_info info;
	u64 count;

	if (!counters->config.msr)
		return;
	direct_identify(&info);
	for (u32 index = 0; index < MSR_EVENTS; index++)
		make_event(&counters->msr_events[index], index, &info);
	if (has_cache_event(&info, INDEX(llc_references)) &&
	    has_cache_event(&info, INDEX(llc_misses)))
		present |= PRESENT(llc_references) | PRESENT(llc_misses);
	if (boot_cpu_has(X86_FEATURE_APERFMPERF))
		present |= PRESENT(mperf) | PRESENT(aperf);
	if (read_smi_count(&count))
		present |= PRESENT(smis);
	WRITE_ONCE(counters->msr_present, present);
}

void msr_note_start(struct counters *counters)
{
	struct counters_cpu *cpu = this_cpu_ptr(counters->cpus);

	if (counters->config.msr && !READ_ONCE(cpu->stale))
		read_smi_count(&cpu->first_smi_count);
}

static u64 read_event(struct counters *counters, u32 present, u32 index)
{
	return present & BIT(index) ? counters_read(counters, OPKI_MAX_EVENTS + index) : 0;
}

void msr_read(struct counters *counters, struct ki_msr *values)
{
	u32 present = counters ? READ_ONCE(counters->msr_present) : 0;
	u64 count;

	*values = (struct ki_msr){
		.llc_references = read_event(counters, present, INDEX(llc_references)),
		.llc_misses = read_event(counters, present, INDEX(llc_misses)),
		.instructions = read_event(counters, present, INDEX(instructions)),
		.cycles = read_event(counters, present, INDEX(cycles)),
	};
	if (present & PRESENT(mperf)) {
		rdmsrq_safe(MSR_IA32_MPERF, &values->mperf);
		rdmsrq_safe(MSR_IA32_APERF, &values->aperf);
	}
	if ((present & PRESENT(smis)) && read_smi_count(&count))
		values->smis = (u32)(count - this_cpu_ptr(counters->cpus)->first_smi_count);
}
