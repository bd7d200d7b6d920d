// SPDX-License-Identifier: GPL-2.0-or-later
/* Intel architectural perfmon: versions 1 to 5 in direct mode, and later ones for encoding. */
#include "common.h"
#include "intel_cores.h"

#define CPUID_PDCM (1U << 15)
#define CPUID_HYPERVISOR (1U << 31)
#define CPUID_RTM_ALWAYS_ABORTS (1U << 11)
#define CPUID_TSX_FORCE_ABORT (1U << 13)
#define CPUID_HYBRID (1U << 15)
#define CPUID_PERFMON_LEAF (1U << 8)
#define CPUID_NO_ANY_THREAD (1U << 15)

#define FIRST_SELECT 0x186
#define FIRST_COUNTER 0xc1
#define FIRST_WIDE_COUNTER 0x4c1
#define FIRST_FIXED 0x309
#define FIRST_OFFCORE 0x1a6
#define LOAD_LATENCY 0x3f6
#define FRONT_END 0x3f7
#define CAPABILITIES 0x345
#define FIXED_CONTROL 0x38d
#define GLOBAL_STATUS 0x38e
#define GLOBAL_CONTROL 0x38f
#define GLOBAL_CLEAR 0x390

#define CAPABILITY_WIDE_WRITES PMU_BIT(13)
#define UMASK_HIGH_SHIFT 40

/* Each fixed counter has four bits of the fixed control. */
enum {
	FIXED_KERNEL = 1,
	FIXED_USER = 2,
	FIXED_ANY_THREAD = 4,
	FIXED_INTERRUPT = 8
};
#define FIXED_ENABLE_BITS 0x33333333

#define CYCLES 0x003c
#define INSTRUCTIONS 0x00c0
#define PRECISE_INSTRUCTIONS 0x01c0

/* In the order of CPUID's list of missing events. */
static const u16 architectural_events[] = {
	CYCLES, INSTRUCTIONS, 0x013c, 0x4f2e, 0x412e, 0x00c4, 0x00c5,
};

static void read_counters(struct pmu_info *info, struct pmu_cpuid leaf, bool guest)
{
	u32 general = leaf.eax >> 8 & 0xff, fixed = leaf.edx & 0x1f, listed = leaf.eax >> 24;

	info->version = leaf.eax & 0xff;
	info->general = PMU_ONES(general < PMU_MAX_GENERAL ? general : PMU_MAX_GENERAL);
	info->width = leaf.eax >> 16;
	info->missing_events = listed < 8 ? leaf.ebx | ~0U << listed : leaf.ebx;
	info->no_any_thread = info->version < 3 || leaf.edx & CPUID_NO_ANY_THREAD;
	if (info->version < 2)
		return;

	/* The first version 2 parts report none of their three. */
	if (!fixed && !guest && info->version == 2)
		fixed = 3;
	info->fixed =
		(PMU_ONES(fixed) | (info->version >= 5 ? leaf.ecx : 0)) & PMU_ONES(PMU_MAX_FIXED);
	info->fixed_width = (leaf.edx >> 5 & 0xff) ?: info->width;
}

static bool intel_probe(struct pmu_info *info, pmu_cpuid_fn *cpuid, void *context)
{
	const struct pmu_cpuid core2 = { .eax = 0x07280202, .edx = 0x503 };
	struct pmu_cpuid leaf = pmu_leaf(cpuid, context, 0xa, 0);
	u32 features = pmu_leaf(cpuid, context, 1, 0).ecx;
	u32 extended = pmu_leaf(cpuid, context, 7, 0).edx;
	bool guest = features & CPUID_HYPERVISOR;

	if (info->vendor != PMU_VENDOR_INTEL || info->family == 15)
		return false;
	/* Some Core 2 firmware hides the leaf. */
	if (!(leaf.eax & 0xff) && !guest && info->family == 6 && info->cpu_model == 15)
		leaf = core2;
	read_counters(info, leaf, guest);
	info->has_capabilities = features & CPUID_PDCM;
	info->hybrid = extended & CPUID_HYBRID;
	/* Some Skylake microcode borrows counter 3 for transactions, unless they always abort. */
	if (extended & CPUID_TSX_FORCE_ABORT && !(extended & CPUID_RTM_ALWAYS_ABORTS))
		info->perf_only = 0x8;

	/* Leaf 0xA has only what all the cores share; this one has this core's own. */
	if (pmu_leaf(cpuid, context, 7, 1).eax & CPUID_PERFMON_LEAF &&
	    pmu_leaf(cpuid, context, 0x23, 0).eax & 2) {
		leaf = pmu_leaf(cpuid, context, 0x23, 1);
		info->general = leaf.eax;
		info->fixed = leaf.ebx & PMU_ONES(PMU_MAX_FIXED);
	}
	/* With a single counter, the kernel's allocator does not know these registers. */
	return info->version && info->general > 1 && info->width >= 32 && info->width < 64 &&
	       (!info->fixed || (info->fixed_width >= 32 && info->fixed_width < 64));
}

/* Event lists give fixed counter n the code 0 and the mask n + 1. perf does so from counter 2. */
static u32 code_and_umask(const struct pmu_event *event)
{
	u32 both = event->code | event->umask << 8;

	return both == 0x0100 ? INSTRUCTIONS : both == 0x0200 ? CYCLES : both;
}

static bool intel_encode(const struct pmu_info *info, const struct pmu_event *event, u64 *config)
{
	bool long_umask = !info->version || info->version >= 6;

	*config = (pmu_select_encode(event) & ~0xffffULL) | (code_and_umask(event) & 0xffff) |
		  (u64)(event->umask >> 8) << UMASK_HIGH_SHIFT;
	return event->code <= 0xff && (event->umask <= 0xff || long_umask) && !event->p4_escr &&
	       !(event->any_thread && info->no_any_thread);
}

static bool intel_decode(u64 config, struct pmu_event *event)
{
	pmu_select_decode(config, event);
	event->umask |= (config >> UMASK_HIGH_SHIFT & 0xff) << 8;
	return !((config & ~(0xffULL << UMASK_HIGH_SHIFT)) >> 32);
}

static u32 general_counters(const struct pmu_info *info, const struct pmu_event *event)
{
	const struct intel_rule *rule = pmu_intel_core(info)->rules;
	u32 both = code_and_umask(event);

	if (!(both & 0xff))
		return 0;
	for (u32 i = 0; i < PMU_LENGTH(architectural_events); i++)
		if (both == architectural_events[i] && info->missing_events >> i & 1)
			return 0;
	for (; rule && rule->counters; rule++)
		if (event->code >= rule->first_code && event->code <= rule->last_code &&
		    (!rule->umask || rule->umask == event->umask))
			return rule->counters;
	return info->general;
}

static u32 fixed_counters(const struct pmu_event *event)
{
	u32 both = code_and_umask(event);

	if (event->cmask || event->invert || event->edge)
		return 0;
	if (both == INSTRUCTIONS || both == CYCLES)
		return both == CYCLES ? 0x2 : 0x1;
	return !event->code && event->umask && event->umask <= PMU_MAX_FIXED ?
		       1U << (event->umask - 1) :
		       0;
}

static bool is_offcore(const struct pmu_event *event)
{
	return event->extra && (event->code == 0xb7 || event->code == 0xbb || event->code == 0x2a ||
				event->code == 0x2b);
}

static void constrain_extra(const struct intel_core *core, const struct pmu_event *event,
			    struct pmu_constraint *constraint)
{
	constraint->extra_values = 1;
	if (is_offcore(event)) {
		constraint->extra_register = FIRST_OFFCORE;
		constraint->extra_values = core->one_offcore_register ? 1 : 2;
		if (core->offcore == INTEL_OFFCORE_PERF_ONLY)
			constraint->needs_lease =
				"only perf can share this CPU's off-core registers";
	} else if (event->extra) {
		constraint->extra_register =
			event->code == 0xcd || event->code == 0x0b ? LOAD_LATENCY : FRONT_END;
		constraint->needs_lease = "the event needs one of the PEBS registers";
	}
}

static void intel_constrain(const struct pmu_info *info, const struct pmu_event *event,
			    struct pmu_constraint *constraint)
{
	const struct intel_core *core = pmu_intel_core(info);

	constraint->counters = general_counters(info, event) | fixed_counters(event)
								       << PMU_FIXED(0);
	constrain_extra(core, event, constraint);

	if (core->shortest_period)
		constraint->shortest_period = core->shortest_period;
	if (core->precise_period && code_and_umask(event) == PRECISE_INSTRUCTIONS) {
		constraint->shortest_period = core->precise_period;
		constraint->period_multiple = core->precise_multiple;
	}

	if (info->hybrid)
		constraint->needs_lease = "this CPU has two kinds of core";
	else if (info->version >= 6)
		constraint->needs_lease = "this CPU has perfmon version 6 or later";
	else if (core->corrupts_sibling && event->code >= 0xd0 && event->code <= 0xd3)
		constraint->needs_lease =
			"on this CPU the event corrupts the sibling thread's count";
}

/* The kernel's allocator knows only the narrow addresses, and none of the fixed counters. */
static void intel_fill_in_addresses(const struct pmu_info *info, struct pmu_addresses *addresses)
{
	const struct pmu_bank bank = { .select = FIRST_SELECT,
				       .count = FIRST_COUNTER,
				       .stride = 1 };

	pmu_bank_addresses(&bank, info->general, addresses);
}

static struct pmu_bank general_bank(struct pmu_cpu *cpu)
{
	bool wide = cpu->info.version >= 2 && cpu->info.has_capabilities &&
		    pmu_get(cpu, CAPABILITIES) & CAPABILITY_WIDE_WRITES;

	return (struct pmu_bank){
		.select = FIRST_SELECT,
		.count = wide ? FIRST_WIDE_COUNTER : FIRST_COUNTER,
		.stride = 1,
		.width = cpu->info.width,
		.narrow = !wide,
	};
}

/* Nehalem and Westmere miscount until these events have run for a moment. */
static void prime(struct pmu_cpu *cpu, const struct pmu_bank *bank)
{
	static const u32 selects[] = { 0x4300b5, 0x4300d2, 0x4300b1, 0x4300b1 };

	for (u32 i = 0; i < PMU_LENGTH(selects); i++) {
		pmu_save(cpu, bank->select + i);
		pmu_bank_save_count(cpu, bank, i);
		pmu_put(cpu, bank->select + i, selects[i]);
		pmu_put(cpu, bank->count + i, 0);
	}
	pmu_put(cpu, GLOBAL_CONTROL, 0xf);
	pmu_put(cpu, GLOBAL_CONTROL, 0);
	for (u32 i = 0; i < PMU_LENGTH(selects); i++)
		pmu_put(cpu, bank->select + i, 0);
}

/* The first off-core value of the plan gets register 0 and the other register 1. */
static u64 bind_offcore(struct pmu_cpu *cpu, struct pmu_event event)
{
	const struct pmu_slot *first = cpu->slots;
	bool second;

	while (!is_offcore(&first->event))
		first++;
	second = event.extra != first->event.extra;
	pmu_save(cpu, FIRST_OFFCORE + second);
	pmu_put(cpu, FIRST_OFFCORE + second, event.extra);

	switch (pmu_intel_core(&cpu->info)->offcore) {
	case INTEL_OFFCORE_2A_2B:
		event.code = second ? 0x2b : 0x2a;
		break;
	case INTEL_OFFCORE_B7_UMASK:
		event.umask = second ? 2 : 1;
		break;
	default:
		event.code = second ? 0xbb : 0xb7;
	}
	return pmu_perf_config(&cpu->info, &event);
}

static bool program_general(struct pmu_cpu *cpu, struct pmu_slot *slot, const struct pmu_bank *bank)
{
	u64 config = is_offcore(&slot->event) ? bind_offcore(cpu, slot->event) :
						pmu_perf_config(&cpu->info, &slot->event);

	if (!pmu_bank_program(cpu, slot, bank, config))
		return false;
	if (cpu->info.version >= 2)
		pmu_put(cpu, slot->control_msr, slot->control | PMU_SELECT_ENABLE);
	return true;
}

static bool program_fixed(struct pmu_cpu *cpu, struct pmu_slot *slot)
{
	const struct pmu_event *event = &slot->event;
	u32 number = slot->counter - PMU_FIXED(0);
	u64 bits = FIXED_INTERRUPT | event->kernel * FIXED_KERNEL | event->user * FIXED_USER |
		   event->any_thread * FIXED_ANY_THREAD;

	slot->count_msr = FIRST_FIXED + number;
	slot->mask = PMU_ONES(cpu->info.fixed_width);
	slot->longest = slot->mask >> 1;
	pmu_save(cpu, FIXED_CONTROL);
	pmu_save(cpu, slot->count_msr);
	if (!pmu_load_and_verify(cpu, slot))
		return false;
	pmu_put(cpu, FIXED_CONTROL,
		(pmu_get(cpu, FIXED_CONTROL) & ~(0xfULL << 4 * number)) | bits << 4 * number);
	return true;
}

static u64 global_bit(const struct pmu_slot *slot)
{
	return PMU_BIT(slot->counter < PMU_FIXED(0) ? slot->counter :
						      32 + slot->counter - PMU_FIXED(0));
}

static enum pmu_status intel_setup(struct pmu_cpu *cpu)
{
	struct pmu_bank bank = general_bank(cpu);

	if (pmu_bank_enabled(cpu, &bank) ||
	    (cpu->info.fixed && pmu_get(cpu, FIXED_CONTROL) & FIXED_ENABLE_BITS))
		return PMU_IN_USE;

	cpu->unmask = pmu_intel_core(&cpu->info)->unmask;
	if (cpu->info.version >= 2) {
		pmu_save(cpu, GLOBAL_CONTROL);
		pmu_put(cpu, GLOBAL_CONTROL, 0);
		if (pmu_intel_core(&cpu->info)->needs_priming && (cpu->info.general & 0xf) == 0xf)
			prime(cpu, &bank);
	}
	pmu_for_each_slot(slot, cpu) {
		if (!(slot->counter < PMU_FIXED(0) ? program_general(cpu, slot, &bank) :
						     program_fixed(cpu, slot)))
			return PMU_NO_RESPONSE;
		cpu->global_bits |= global_bit(slot);
	}
	if (cpu->info.version >= 2)
		pmu_put(cpu, GLOBAL_CLEAR, cpu->global_bits);
	return PMU_OK;
}

static void intel_start(struct pmu_cpu *cpu)
{
	if (cpu->info.version >= 2)
		pmu_put(cpu, GLOBAL_CONTROL, cpu->global_bits);
	else
		pmu_bank_start(cpu);
}

static void intel_stop(struct pmu_cpu *cpu)
{
	if (cpu->info.version >= 2)
		pmu_put(cpu, GLOBAL_CONTROL, 0);
	else
		pmu_bank_stop(cpu);
}

static u32 intel_check(struct pmu_cpu *cpu, u64 periods[PMU_MAX_EVENTS])
{
	if (cpu->info.version < 2)
		return pmu_bank_check(cpu, periods);
	return pmu_global_check(cpu, GLOBAL_STATUS, GLOBAL_CLEAR, periods);
}

const struct pmu_model pmu_intel_model = {
	.name = "intel",
	.probe = intel_probe,
	.encode = intel_encode,
	.decode = intel_decode,
	.cycles_config = CYCLES,
	.constrain = intel_constrain,
	.fill_in_addresses = intel_fill_in_addresses,
	.setup = intel_setup,
	.check = intel_check,
	.start = intel_start,
	.stop = intel_stop,
	.shutdown = pmu_restore,
};
