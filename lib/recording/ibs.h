/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_IBS_H
#define OPKI_RECORDING_IBS_H

/* The registers of an AMD IBS sample, and what they mean on each family. */
#include <opki/types.h>

/* CPUID 0x8000001b: the first of a sample's IBS words. */
enum ibs_capability {
	IBS_CAN_BRANCH_TARGET = 1 << 5,
	IBS_CAN_FLAG_BAD_RIP = 1 << 7,
	IBS_CAN_FLAG_FUSED = 1 << 8,
	IBS_CAN_FETCH_EXTENDED = 1 << 9,
	IBS_CAN_DATA4 = 1 << 10,
	IBS_CAN_ZEN4 = 1 << 11,
	IBS_CAN_PAGE_SIZE = 1 << 19, /* Zen 5 */
};

/* One that the CPU lacks is 0. */
struct ibs_op_registers {
	u64 control, rip, data, data2, data3, linear, physical, branch_target, data4;
};

struct ibs_fetch_registers {
	u64 control, linear, physical, extended;
};

/* The words are the capabilities, then the registers as Linux gives them. False if too few. */
bool ibs_op_registers(const u64 *words, u32 count, struct ibs_op_registers *registers);
bool ibs_fetch_registers(const u64 *words, u32 count, struct ibs_fetch_registers *registers);

/* As Linux shows them. Errata depend on these. */
struct ibs_part {
	u32 family, model;
};

enum ibs_fact {
	/* Of both kinds of sample; the cache and TLBs are those of data or of instructions. */
	IBS_L1_MISS,
	IBS_L2_MISS,
	IBS_L1_TLB_MISS,
	IBS_L2_TLB_MISS,
	/* Of ops. */
	IBS_LOAD,
	IBS_STORE,
	IBS_PREFETCH,
	IBS_MISALIGNED,
	IBS_LOCKED,
	IBS_UNCACHED,
	IBS_WRITE_COMBINING,
	IBS_ALREADY_FILLING,
	IBS_LOAD_BANK_CONFLICT,
	IBS_STORE_BANK_CONFLICT,
	IBS_FORWARDED,
	IBS_FORWARD_CANCELLED,
	IBS_REMOTE,
	IBS_LINE_OWNED, /* if known and false, the other cache had modified it */
	IBS_BRANCH,
	IBS_TAKEN,
	IBS_MISPREDICTED,
	IBS_RETURN,
	IBS_RESYNC,
	IBS_FUSED,
	IBS_MICROCODE,
	/* Of fetches. */
	IBS_KILLED,
	IBS_COMPLETED,
	IBS_OP_CACHE_MISS,
	IBS_L3_MISS,
	IBS_FACTS
};

/* Where a load found its data. */
enum ibs_source {
	IBS_FROM_UNKNOWN,
	IBS_FROM_L1,
	IBS_FROM_FILL_BUFFER,
	IBS_FROM_L2,
	IBS_FROM_L3, /* from Zen on, also another core of the same CCX */
	IBS_FROM_NEAR_CACHE,
	IBS_FROM_FAR_CACHE,
	IBS_FROM_DRAM,
	IBS_FROM_FAR_DRAM,
	IBS_FROM_PERSISTENT,
	IBS_FROM_EXTENSION,
	IBS_FROM_PEER,
	IBS_FROM_IO,
	IBS_FROM_UNCACHED,
	IBS_SOURCES
};

/* A number that the sample does not give is 0. */
struct ibs_facts {
	u32 known, true_facts; /* bits of enum ibs_fact; the second is within the first */
	u64 address; /* of the instruction */
	u64 data_address, physical_address, branch_target;
	u32 page_size; /* bytes */
	u32 width; /* bytes */
	/* In cycles. */
	u16 latency; /* of a fetch, or of a load that missed the data cache */
	u16 tlb_latency, tag_to_retire, completion_to_retire;
	enum ibs_source source;
};

static inline bool ibs_knows(const struct ibs_facts *facts, enum ibs_fact fact)
{
	return facts->known >> fact & 1;
}

static inline bool ibs_is(const struct ibs_facts *facts, enum ibs_fact fact)
{
	return facts->true_facts >> fact & 1;
}

static inline bool ibs_is_not(const struct ibs_facts *facts, enum ibs_fact fact)
{
	return ibs_knows(facts, fact) && !ibs_is(facts, fact);
}

/* False if the sample is cut short or names no instruction, and must be dropped. */
bool ibs_decode_op(struct ibs_part part, const u64 *words, u32 count, struct ibs_facts *facts);
bool ibs_decode_fetch(struct ibs_part part, const u64 *words, u32 count, struct ibs_facts *facts);

#define IBS_CODE_FETCH_ALL 0xf000
#define IBS_CODE_OP_ALL 0xf100

/* Is a sample one of those that the event with this code (events/amd-ibs.xml) counts? */
bool ibs_selects(struct ibs_part part, u32 code, const u64 *words, u32 count);

#endif
