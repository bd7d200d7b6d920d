// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts that can be simulated, and how they answer CPUID. */
#include <string.h>

#include "design.h"

#define P6 .design = &sim_intel, .family = 6, .counters = 2, .width = 40
#define P4 .design = &sim_p4, .family = 15, .counters = 18, .width = 40, .masks_lvtpc = true
#define CORE .design = &sim_intel, .family = 6, .masks_lvtpc = true
#define WIDE CORE, .width = 48, .wide_writes = true
#define ATHLON .design = &sim_amd, .counters = 4, .width = 48
#define AMD .design = &sim_amd, .counters = 6, .width = 48, .interleaved = true

const struct sim_part sim_parts[] = {
	{ "ppro", P6, .model = 1 },
	{ "pentium-m", P6, .model = 13, .masks_lvtpc = true },
	{ "p4", P4, .model = 2 },
	{ "p4-ht", P4, .model = 4, .threads = 2 },
	{ "yonah", CORE, .model = 0x0e, .version = 1, .counters = 2, .width = 40 },
	{ "core2", CORE, .model = 0x17, .version = 2, .counters = 2, .fixed = 3, .width = 40 },
	{ "nehalem", CORE, .model = 0x1a, .version = 3, .counters = 4, .fixed = 3, .width = 48 },
	{ "haswell", WIDE, .model = 0x3c, .version = 3, .counters = 4, .fixed = 3 },
	{ "broadwell", WIDE, .model = 0x3d, .version = 3, .counters = 4, .fixed = 3 },
	{ "skylake", WIDE, .model = 0x55, .version = 4, .counters = 4, .fixed = 3 },
	{ "icelake", WIDE, .model = 0x6a, .version = 5, .counters = 8, .fixed = 4,
	  .metrics = true },
	{ "sapphirerapids", WIDE, .model = 0x8f, .version = 5, .counters = 8, .fixed = 4,
	  .metrics = true },
	{ "gracemont", WIDE, .model = 0xbe, .version = 5, .counters = 6, .fixed = 3 },
	{ "alderlake", WIDE, .model = 0x97, .version = 5, .counters = 6, .fixed = 3,
	  .hybrid = true },
	{ "athlon", ATHLON, .family = 6, .model = 2 },
	{ "barcelona", ATHLON, .family = 0x10, .model = 2, .cores = 4, .ibs = 0x1f },
	{ "bulldozer", AMD, .family = 0x15, .model = 1, .ibs = 0xff },
	{ "zen", AMD, .family = 0x17, .model = 0x31, .ibs = 0x3ff },
	{ "zen4", AMD, .family = 0x19, .model = 0x11, .version = 2, .ibs = 0xbff },
	{ NULL },
};

static u32 signature(const struct sim_part *part)
{
	u32 family = min(part->family, 15U);

	return (part->family - family) << 20 | (part->model >> 4) << 16 | family << 8 |
	       (part->model & 0xf) << 4 | 9;
}

void sim_cpuid(const struct sim *sim, u32 cpu, u32 leaf, u32 subleaf, u32 regs[4])
{
	const struct sim_part *part = sim->part;

	if (leaf == 0) {
		memcpy(&regs[EBX], part->design->vendor, 4);
		memcpy(&regs[EDX], part->design->vendor + 4, 4);
		memcpy(&regs[ECX], part->design->vendor + 8, 4);
	} else if (leaf == 1) {
		regs[EAX] = signature(part);
		regs[EBX] = (regs[EBX] & 0xffffff) | cpu << 24;
	}
	part->design->cpuid(part, cpu, leaf, subleaf, regs);
}
