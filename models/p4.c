// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The Pentium 4, with and without hyper-threading. An ESCR chooses the event, and a counter's CCCR
 * chooses the ESCR. We use eight of the eighteen counters, as OProfile does: for each of four
 * groups, one fed by the even ESCR of a pair (numbers 0 to 3) and one by the odd (4 to 7). No two
 * of them can want the same ESCR. Hyper-threads share all the registers, so each sees four
 * counters: the first thread has the even half and the second, with a stagger of 1, the odd half.
 */
#include "common.h"

#define MISC_ENABLE 0x1a0
#define MISC_ENABLE_PERFMON PMU_BIT(7)
#define FIRST_COUNTER 0x300
#define FIRST_CCCR 0x360
#define HARDWARE_COUNTERS 18
#define WIDTH 40

#define ESCR_SELECT_SHIFT 25
#define ESCR_MASK_SHIFT 9
#define ESCR_KERNEL(thread) ((thread) ? 0x2U : 0x8U)
#define ESCR_USER(thread) ((thread) ? 0x1U : 0x4U)

#define CCCR_ENABLE PMU_BIT(12)
#define CCCR_ESCR_SHIFT 13
#define CCCR_ANY_THREAD (3U << 16)
#define CCCR_COMPARE PMU_BIT(18)
#define CCCR_COMPLEMENT_SHIFT 19
#define CCCR_THRESHOLD_SHIFT 20
#define CCCR_EDGE_SHIFT 24
#define CCCR_INTERRUPT(thread) PMU_BIT(26 + (thread))
#define CCCR_OVERFLOW PMU_BIT(31)

enum group {
	BPU,
	MS,
	FLAME,
	IQ,
	GROUPS
};
enum side {
	BOTH,
	EVEN_ONLY,
	ODD_ONLY
};

static const u8 hardware_counter[2][GROUPS] = { { 0, 4, 8, 16 }, { 2, 6, 10, 17 } };

static const struct escr {
	u16 even_msr;
	u8 group;
	u8 cccr_select;
} escrs[PMU_P4_ESCRS] = {
	[PMU_P4_ALF] = { 0x3ca, IQ, 1 },     [PMU_P4_BPU] = { 0x3b2, BPU, 0 },
	[PMU_P4_BSU] = { 0x3a0, BPU, 7 },    [PMU_P4_CRU0] = { 0x3b8, IQ, 4 },
	[PMU_P4_CRU2] = { 0x3cc, IQ, 5 },    [PMU_P4_DAC] = { 0x3a8, FLAME, 5 },
	[PMU_P4_FIRM] = { 0x3a4, FLAME, 1 }, [PMU_P4_FSB] = { 0x3a2, BPU, 6 },
	[PMU_P4_ITLB] = { 0x3b6, BPU, 3 },   [PMU_P4_MOB] = { 0x3aa, BPU, 2 },
	[PMU_P4_MS] = { 0x3c0, MS, 0 },	     [PMU_P4_PMH] = { 0x3ac, BPU, 4 },
	[PMU_P4_RAT] = { 0x3bc, IQ, 2 },     [PMU_P4_SAAT] = { 0x3ae, FLAME, 2 },
	[PMU_P4_TBPU] = { 0x3c2, MS, 2 },    [PMU_P4_TC] = { 0x3c4, MS, 1 },
};

/* perf's raw config names an event by its place in this order, not by its hardware select. */
static const struct known_event {
	u8 escr, code, side;
	u8 first_model;
	/* Linux gives these a CCCR select of 3, though every other event of their ESCR has 6. */
	bool perf_only;
} known_events[] = {
	{ PMU_P4_TC, 0x01 }, /* tc_deliver_mode */
	{ PMU_P4_BPU, 0x03 }, /* bpu_fetch_request */
	{ PMU_P4_ITLB, 0x18 }, /* itlb_reference */
	{ PMU_P4_DAC, 0x02 }, /* memory_cancel */
	{ PMU_P4_SAAT, 0x08 }, /* memory_complete */
	{ PMU_P4_SAAT, 0x04 }, /* load_port_replay */
	{ PMU_P4_SAAT, 0x05 }, /* store_port_replay */
	{ PMU_P4_MOB, 0x03 }, /* mob_load_replay */
	{ PMU_P4_PMH, 0x01 }, /* page_walk_type */
	{ PMU_P4_BSU, 0x0c }, /* bsq_cache_reference */
	{ PMU_P4_FSB, 0x03 }, /* ioq_allocation */
	{ PMU_P4_FSB, 0x1a, ODD_ONLY }, /* ioq_active_entries */
	{ PMU_P4_FSB, 0x17 }, /* fsb_data_activity */
	{ PMU_P4_BSU, 0x05, EVEN_ONLY }, /* bsq_allocation */
	{ PMU_P4_BSU, 0x06, ODD_ONLY }, /* bsq_active_entries */
	{ PMU_P4_FIRM, 0x34 }, /* sse_input_assist */
	{ PMU_P4_FIRM, 0x08 }, /* packed_sp_uop */
	{ PMU_P4_FIRM, 0x0c }, /* packed_dp_uop */
	{ PMU_P4_FIRM, 0x0a }, /* scalar_sp_uop */
	{ PMU_P4_FIRM, 0x0e }, /* scalar_dp_uop */
	{ PMU_P4_FIRM, 0x02 }, /* 64bit_mmx_uop */
	{ PMU_P4_FIRM, 0x1a }, /* 128bit_mmx_uop */
	{ PMU_P4_FIRM, 0x04 }, /* x87_fp_uop */
	{ PMU_P4_TC, 0x06 }, /* tc_misc */
	{ PMU_P4_FSB, 0x13 }, /* global_power_events */
	{ PMU_P4_MS, 0x05 }, /* tc_ms_xfer */
	{ PMU_P4_MS, 0x09 }, /* uop_queue_writes */
	{ PMU_P4_TBPU, 0x05 }, /* retired_mispred_branch_type */
	{ PMU_P4_TBPU, 0x04 }, /* retired_branch_type */
	{ PMU_P4_ALF, 0x01 }, /* resource_stall */
	{ PMU_P4_DAC, 0x05 }, /* wc_buffer */
	{ PMU_P4_FSB, 0x16, .perf_only = true }, /* b2b_cycles */
	{ PMU_P4_FSB, 0x08, .perf_only = true }, /* bnr */
	{ PMU_P4_FSB, 0x06, .perf_only = true }, /* snoop */
	{ PMU_P4_FSB, 0x04, .perf_only = true }, /* response */
	{ PMU_P4_CRU2, 0x08 }, /* front_end_event */
	{ PMU_P4_CRU2, 0x0c }, /* execution_event */
	{ PMU_P4_CRU2, 0x09 }, /* replay_event */
	{ PMU_P4_CRU0, 0x02 }, /* instr_retired */
	{ PMU_P4_CRU0, 0x01 }, /* uops_retired */
	{ PMU_P4_RAT, 0x02 }, /* uop_type */
	{ PMU_P4_CRU2, 0x06 }, /* branch_retired */
	{ PMU_P4_CRU0, 0x03 }, /* mispred_branch_retired */
	{ PMU_P4_CRU2, 0x03 }, /* x87_assist */
	{ PMU_P4_CRU2, 0x02 }, /* machine_clear */
	{ PMU_P4_CRU0, 0x07, .first_model = 3 }, /* instr_completed */
	/* perf lacks this one, and refuses its number. */
	{ PMU_P4_FIRM, 0x2e }, /* x87_simd_moves_uop */
};

/* global_power_events, while running. */
#define CYCLES_CONFIG ((24ULL << ESCR_SELECT_SHIFT | 1 << ESCR_MASK_SHIFT) << 32)

static const struct known_event *find_event(const struct pmu_event *event)
{
	for (u32 i = 0; i < PMU_LENGTH(known_events); i++)
		if (known_events[i].escr == event->p4_escr && known_events[i].code == event->code)
			return &known_events[i];
	return NULL;
}

static bool is_threaded(const struct pmu_info *info)
{
	return info->model == &pmu_p4_ht_model;
}

static bool p4_probe(struct pmu_info *info, pmu_cpuid_fn *cpuid, void *context)
{
	info->general = PMU_ONES(2 * GROUPS);
	info->width = WIDTH;
	return info->vendor == PMU_VENDOR_INTEL && info->family == 15;
}

static bool p4_ht_probe(struct pmu_info *info, pmu_cpuid_fn *cpuid, void *context)
{
	struct pmu_cpuid features = pmu_leaf(cpuid, context, 1, 0);
	u32 cores = (pmu_leaf(cpuid, context, 4, 0).eax >> 26) + 1;
	u32 threads = features.edx >> 28 & 1 ? features.ebx >> 16 & 0xff : 1;

	if (!p4_probe(info, cpuid, context) || threads <= cores)
		return false;
	info->general = PMU_ONES(GROUPS);
	info->stagger = features.ebx >> 24 & 1;
	return true;
}

static u64 cccr_filter(const struct pmu_event *event)
{
	u64 filter = (u32)(event->cmask << CCCR_THRESHOLD_SHIFT |
			   event->invert << CCCR_COMPLEMENT_SHIFT | event->edge << CCCR_EDGE_SHIFT);

	return filter ? filter | CCCR_COMPARE : 0;
}

static bool p4_encode(const struct pmu_info *info, const struct pmu_event *event, u64 *config)
{
	const struct known_event *known = find_event(event);
	u64 escr;

	if (!known || event->cmask > 0xf || event->any_thread)
		return false;
	escr = (u64)(known - known_events) << ESCR_SELECT_SHIFT | event->umask << ESCR_MASK_SHIFT;
	*config = escr << 32 | cccr_filter(event);
	return true;
}

static bool p4_decode(u64 config, struct pmu_event *event)
{
	u32 escr = config >> 32, number = escr >> ESCR_SELECT_SHIFT;

	/* Tagging, in the ESCR's low bits, and replay metrics, in the CCCR's, are not offered. */
	if (number >= PMU_LENGTH(known_events) || escr & 0x1f0 || config & 0x1ff)
		return false;
	event->p4_escr = known_events[number].escr;
	event->code = known_events[number].code;
	event->umask = escr >> ESCR_MASK_SHIFT;
	event->cmask = config >> CCCR_THRESHOLD_SHIFT & 0xf;
	event->invert = config >> CCCR_COMPLEMENT_SHIFT & 1;
	event->edge = config >> CCCR_EDGE_SHIFT & 1;
	return true;
}

static void p4_constrain(const struct pmu_info *info, const struct pmu_event *event,
			 struct pmu_constraint *constraint)
{
	const struct known_event *known = find_event(event);
	u32 even = known ? 1U << escrs[known->escr].group : 0, odd = even << GROUPS;

	if (!known || (info->family && info->cpu_model < known->first_model)) {
		constraint->counters = 0;
		return;
	}
	if (known->perf_only)
		constraint->needs_lease = "only the kernel's PMU driver counts this bus event";
	if (known->side == BOTH)
		constraint->counters = even | odd;
	else if (is_threaded(info))
		constraint->counters = 0; /* one thread of each core would go without */
	else
		constraint->counters = known->side == EVEN_ONLY ? even : odd;
}

/* Both threads' registers, since a reservation is for the whole machine. */
static void p4_fill_in_addresses(const struct pmu_info *info, struct pmu_addresses *addresses)
{
	static const u16 ranges[][2] = {
		{ 0x3a0, 0x3be },
		{ 0x3c0, 0x3c5 },
		{ 0x3c8, 0x3cd },
		{ 0x3e0, 0x3e1 },
	};

	for (u32 i = 0; i < HARDWARE_COUNTERS; i++) {
		pmu_add_address(addresses, PMU_COUNTER, FIRST_COUNTER + i);
		pmu_add_address(addresses, PMU_CONTROL, FIRST_CCCR + i);
	}
	for (u32 i = 0; i < PMU_LENGTH(ranges); i++) {
		for (u32 msr = ranges[i][0]; msr <= ranges[i][1]; msr++) {
			/* IQ_ESCR0 and 1 are gone from model 3 on. */
			if (info->cpu_model < 3 || (msr != 0x3ba && msr != 0x3bb))
				pmu_add_address(addresses, PMU_CONTROL, msr);
		}
	}
}

/* The sibling may have started already, so its four counters are its own business. */
static bool any_enabled(struct pmu_cpu *cpu)
{
	u32 siblings = 0;

	for (u32 group = 0; is_threaded(&cpu->info) && group < GROUPS; group++)
		siblings |= 1U << hardware_counter[!cpu->info.stagger][group];
	for (u32 i = 0; i < HARDWARE_COUNTERS; i++)
		if (!(siblings >> i & 1) && pmu_get(cpu, FIRST_CCCR + i) & CCCR_ENABLE)
			return true;
	return false;
}

static bool program(struct pmu_cpu *cpu, struct pmu_slot *slot)
{
	const struct pmu_event *event = &slot->event;
	const struct escr *escr = &escrs[event->p4_escr];
	u32 thread = cpu->info.stagger, odd = thread || slot->counter >= GROUPS;

	slot->count_msr = FIRST_COUNTER + hardware_counter[odd][escr->group];
	slot->control_msr = FIRST_CCCR + hardware_counter[odd][escr->group];
	slot->mask = PMU_ONES(WIDTH);
	slot->longest = slot->mask >> 1;
	slot->control = cccr_filter(event) | escr->cccr_select << CCCR_ESCR_SHIFT |
			CCCR_ANY_THREAD | CCCR_INTERRUPT(thread);

	pmu_save(cpu, slot->control_msr);
	pmu_save(cpu, escr->even_msr + odd);
	pmu_save(cpu, slot->count_msr);
	pmu_put(cpu, slot->control_msr, slot->control);
	pmu_put(cpu, escr->even_msr + odd,
		(u32)(event->code << ESCR_SELECT_SHIFT | event->umask << ESCR_MASK_SHIFT) |
			(event->user ? ESCR_USER(thread) : 0) |
			(event->kernel ? ESCR_KERNEL(thread) : 0));
	return pmu_load_and_verify(cpu, slot);
}

static enum pmu_status p4_setup(struct pmu_cpu *cpu)
{
	if (!(pmu_get(cpu, MISC_ENABLE) & MISC_ENABLE_PERFMON))
		return PMU_NO_RESPONSE;
	if (any_enabled(cpu))
		return PMU_IN_USE;
	/* With an overflow flag still set, unmasking would raise a second NMI. */
	cpu->unmask = PMU_UNMASK_BEFORE_START;
	pmu_for_each_slot(slot, cpu)
		if (!program(cpu, slot))
			return PMU_NO_RESPONSE;
	return PMU_OK;
}

static void p4_start(struct pmu_cpu *cpu)
{
	pmu_for_each_slot(slot, cpu)
		pmu_put(cpu, slot->control_msr, slot->control | CCCR_ENABLE);
}

static void p4_stop(struct pmu_cpu *cpu)
{
	pmu_for_each_slot(slot, cpu)
		pmu_put(cpu, slot->control_msr, slot->control);
}

static u32 p4_check(struct pmu_cpu *cpu, u64 periods[PMU_MAX_EVENTS])
{
	u32 overflows = 0;

	pmu_for_each_slot(slot, cpu) {
		u64 control = pmu_get(cpu, slot->control_msr);
		u64 count = pmu_get(cpu, slot->count_msr);

		/* The flag is sometimes missing. */
		if (!(control & CCCR_OVERFLOW) && !pmu_wrapped(slot, count))
			continue;
		pmu_put(cpu, slot->control_msr, control & ~CCCR_OVERFLOW);
		count = pmu_next_count(cpu, slot, count, periods);
		/* Erratum N15: a write can be lost. */
		pmu_put(cpu, slot->count_msr, count);
		pmu_put(cpu, slot->count_msr, count);
		overflows++;
	}
	return overflows;
}

#define P4_OPERATIONS                                                                            \
	.encode = p4_encode, .decode = p4_decode, .cycles_config = CYCLES_CONFIG,                \
	.constrain = p4_constrain, .fill_in_addresses = p4_fill_in_addresses, .setup = p4_setup, \
	.check = p4_check, .start = p4_start, .stop = p4_stop, .shutdown = pmu_restore

const struct pmu_model pmu_p4_model = { .name = "p4", .probe = p4_probe, P4_OPERATIONS };
const struct pmu_model pmu_p4_ht_model = { .name = "p4-ht", .probe = p4_ht_probe, P4_OPERATIONS };
