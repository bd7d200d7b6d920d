// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sampling periods. Each event keeps a running total, and the total at which its next sample is
 * due. A sample stands for the events since the one before, so the periods add up to the count
 * however late an NMI is, and a period may be longer than the counter.
 */
#include "common.h"

/* SplitMix64: any seed will do, and it needs no division. */
static u64 next_random(u64 *state)
{
	u64 bits = *state += 0x9e3779b97f4a7c15ULL;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
	return bits ^ bits >> 31;
}

u64 pmu_random_period(u64 *state, u64 mean)
{
	u64 spread = mean >> 3, mask = 2 * spread, offset;

	for (u32 shift = 1; shift < 64; shift *= 2)
		mask |= mask >> shift;
	/* Drawing again, less than half of the time, is what keeps every offset equally likely. */
	do
		offset = next_random(state) & mask;
	while (offset > 2 * spread);
	return mean - spread + offset;
}

static u64 load(struct pmu_slot *slot)
{
	u64 round = slot->multiple ? slot->multiple - 1 : 0;
	u64 left = slot->longest;

	if (slot->event.period)
		left = slot->due > slot->total ? slot->due - slot->total : 0;
	if (left < slot->shortest)
		left = slot->shortest;
	left += round;
	if (left > slot->longest)
		left = slot->longest;
	slot->loaded = left & ~round;
	return -slot->loaded & slot->mask;
}

bool pmu_load_and_verify(struct pmu_cpu *cpu, struct pmu_slot *slot)
{
	u64 count;

	slot->due = pmu_random_period(&cpu->random, slot->event.period);
	count = load(slot);
	/* Twice, for the Pentium 4, which can lose a write (erratum N15). */
	pmu_put(cpu, slot->count_msr, count);
	pmu_put(cpu, slot->count_msr, count);
	return (pmu_get(cpu, slot->count_msr) & slot->mask) == count;
}

u64 pmu_next_count(struct pmu_cpu *cpu, struct pmu_slot *slot, u64 count, u64 *periods)
{
	cpu->reloads++;
	slot->total += (count + slot->loaded) & slot->mask;

	if (periods && slot->event.period && slot->total >= slot->due) {
		u64 period = pmu_random_period(&cpu->random, slot->event.period);

		periods[slot->index] += slot->total - slot->sampled;
		slot->sampled = slot->total;
		/* The next period makes up for skid, but a long delay starts no burst. */
		if (slot->total - slot->due > period >> 1)
			slot->due = slot->total;
		slot->due += period;
	}
	return load(slot);
}

static struct pmu_slot *find_slot(struct pmu_cpu *cpu, u32 event)
{
	pmu_for_each_slot(slot, cpu)
		if (slot->index == event)
			return slot;
	return NULL;
}

u64 pmu_read(struct pmu_cpu *cpu, u32 event)
{
	const struct pmu_slot *slot = find_slot(cpu, event);
	u32 reloads;
	u64 total;

	if (!slot)
		return 0;
	/* An NMI between these reads reloads the counter, and the sum would be wrong. */
	do {
		reloads = cpu->reloads;
		pmu_barrier();
		total = slot->total + ((pmu_get(cpu, slot->count_msr) + slot->loaded) & slot->mask);
		pmu_barrier();
	} while (reloads != cpu->reloads);
	return total;
}

void pmu_set_period(struct pmu_cpu *cpu, u32 event, u64 period)
{
	struct pmu_slot *slot = find_slot(cpu, event);
	u64 shortest, longest;

	if (!slot || !slot->event.period)
		return;
	pmu_period_limits(&cpu->info, &slot->event, &shortest, &longest);
	slot->event.period = period < shortest ? shortest : period > longest ? longest : period;
}
