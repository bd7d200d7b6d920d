// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/ibs.h"

#define OP_REGISTERS 7
#define FETCH_REGISTERS 3
#define PHYSICAL_MASK ((1ULL << 52) - 1)
#define KIB 1024U
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

enum data_bit {
	DATA_RESYNC = 32,
	DATA_RETURN = 34,
	DATA_TAKEN,
	DATA_MISPREDICTED,
	DATA_BRANCH,
	DATA_BAD_RIP,
	DATA_FUSED,
	DATA_MICROCODE,
};

enum data2_bit {
	DATA2_REMOTE = 4,
	DATA2_OWNED
};

enum data3_bit {
	DATA3_LOAD,
	DATA3_STORE,
	DATA3_L1_TLB_MISS,
	DATA3_L2_TLB_MISS,
	DATA3_L1_TLB_2M,
	DATA3_L1_TLB_1G,
	DATA3_L2_TLB_2M,
	DATA3_MISS,
	DATA3_MISALIGNED,
	DATA3_LOAD_BANK_CONFLICT,
	DATA3_STORE_BANK_CONFLICT,
	DATA3_FORWARDED,
	DATA3_FORWARD_CANCELLED,
	DATA3_WRITE_COMBINING,
	DATA3_UNCACHED,
	DATA3_LOCKED,
	DATA3_ALREADY_FILLING,
	DATA3_HAS_LINEAR,
	DATA3_HAS_PHYSICAL,
	DATA3_L2_TLB_1G,
	DATA3_L2_MISS,
	DATA3_PREFETCH,
};

enum fetch_bit {
	FETCH_COMPLETED = 50,
	FETCH_MISS,
	FETCH_HAS_PHYSICAL,
	FETCH_L1_TLB_MISS = 55,
	FETCH_L2_TLB_MISS,
	FETCH_L2_MISS = 58,
	FETCH_OP_CACHE_MISS = 60,
	FETCH_L3_MISS,
};

static bool bit(u64 word, unsigned int n)
{
	return word >> n & 1;
}

static void set(struct ibs_facts *facts, enum ibs_fact fact, bool known, bool value)
{
	if (known)
		facts->known |= 1U << fact;
	if (known && value)
		facts->true_facts |= 1U << fact;
}

/* Family 10h and its laptop part, 12h. */
static bool is_first_generation(struct ibs_part part)
{
	return part.family == 0x10 || part.family == 0x12;
}

/* Bulldozer and Piledriver. Erratum 718: the L2 TLB bits stick, and Linux does not clear them. */
static bool is_early_15h(struct ibs_part part)
{
	return part.family == 0x15 && part.model < 0x20;
}

/* Steamroller and Jaguar added the L2 miss, prefetch, width and TLB latency fields. */
static bool has_memory_detail(struct ibs_part part)
{
	return part.family >= 0x16 || (part.family == 0x15 && part.model >= 0x30);
}

/* Milan, with errata 1197, 1238, 1293 and 1347. */
static bool is_milan(struct ibs_part part)
{
	return part.family == 0x19 && part.model < 0x10;
}

static bool is_zen3(struct ibs_part part)
{
	return is_milan(part) || (part.family == 0x19 && part.model >= 0x20 && part.model < 0x60);
}

/* From Zen 6, the latency and misses of a fetch hold only if it has a physical address. */
static bool is_zen6_or_later(struct ibs_part part)
{
	if (part.family != 0x1a)
		return part.family > 0x1a;
	return (part.model >= 0x50 && part.model < 0x60) ||
	       (part.model >= 0x80 && part.model < 0xb0) ||
	       (part.model >= 0xc0 && part.model < 0xd0);
}

/* Bobcat and Jaguar have a single node, and say nothing of nodes or line states. */
static bool is_cat(struct ibs_part part)
{
	return part.family == 0x14 || part.family == 0x16;
}

bool ibs_op_registers(const u64 *words, u32 count, struct ibs_op_registers *registers)
{
	u32 next = 1 + OP_REGISTERS;

	if (count < next)
		return false;
	*registers = (struct ibs_op_registers){ words[1], words[2], words[3], words[4],
						words[5], words[6], words[7] };
	if (words[0] & IBS_CAN_BRANCH_TARGET && next < count)
		registers->branch_target = words[next++];
	if (words[0] & IBS_CAN_DATA4 && next < count)
		registers->data4 = words[next];
	return true;
}

bool ibs_fetch_registers(const u64 *words, u32 count, struct ibs_fetch_registers *registers)
{
	u32 next = 1 + FETCH_REGISTERS;

	if (count < next)
		return false;
	*registers = (struct ibs_fetch_registers){ words[1], words[2], words[3] };
	if (words[0] & IBS_CAN_FETCH_EXTENDED && next < count)
		registers->extended = words[next];
	return true;
}

static void decode_retirement(struct ibs_part part, u64 caps, const struct ibs_op_registers *op,
			      struct ibs_facts *facts)
{
	bool branch = bit(op->data, DATA_BRANCH);

	facts->completion_to_retire = op->data;
	facts->tag_to_retire = op->data >> 16;
	facts->branch_target = branch ? op->branch_target : 0;
	set(facts, IBS_BRANCH, true, branch);
	set(facts, IBS_TAKEN, branch, bit(op->data, DATA_TAKEN));
	set(facts, IBS_MISPREDICTED, branch, bit(op->data, DATA_MISPREDICTED));
	set(facts, IBS_RETURN, branch, bit(op->data, DATA_RETURN));
	set(facts, IBS_FUSED, branch && caps & IBS_CAN_FLAG_FUSED, bit(op->data, DATA_FUSED));
	set(facts, IBS_MICROCODE, has_memory_detail(part), bit(op->data, DATA_MICROCODE));
	set(facts, IBS_RESYNC, is_first_generation(part) || is_early_15h(part),
	    bit(op->data, DATA_RESYNC));
}

static void decode_data_tlb(struct ibs_part part, u64 caps, u64 data3, struct ibs_facts *facts)
{
	static const u32 sizes[] = { 4 * KIB, 2 * MIB, GIB, 0 };
	bool l1_miss = bit(data3, DATA3_L1_TLB_MISS), l2_miss = bit(data3, DATA3_L2_TLB_MISS);
	bool translated = bit(data3, DATA3_HAS_PHYSICAL);

	if (!bit(data3, DATA3_HAS_LINEAR) || (caps & IBS_CAN_PAGE_SIZE && !translated))
		return;
	set(facts, IBS_L1_TLB_MISS, true, l1_miss);
	set(facts, IBS_L2_TLB_MISS, !l1_miss || !is_early_15h(part), l1_miss && l2_miss);
	if (l1_miss && has_memory_detail(part) && (translated || !(caps & IBS_CAN_ZEN4)))
		facts->tlb_latency = data3 >> 48;
	/* Zen 5 gives the size in the first-level bits, wherever the page was found. */
	if (!l1_miss || caps & IBS_CAN_PAGE_SIZE)
		facts->page_size = sizes[data3 >> DATA3_L1_TLB_2M & 3];
	else if (ibs_is_not(facts, IBS_L2_TLB_MISS))
		facts->page_size =
			sizes[bit(data3, DATA3_L2_TLB_2M) | bit(data3, DATA3_L2_TLB_1G) << 1];
}

static enum ibs_source outer_source(struct ibs_part part, u64 caps, u64 data2, bool remote)
{
	static const u8 first[32] = {
		[1] = IBS_FROM_L3, [2] = IBS_FROM_NEAR_CACHE, [3] = IBS_FROM_DRAM, [7] = IBS_FROM_IO
	};
	static const u8 zen[32] = {
		[2] = IBS_FROM_L3, [3] = IBS_FROM_DRAM, [4] = IBS_FROM_NEAR_CACHE, [7] = IBS_FROM_IO
	};
	static const u8 zen4[32] = {
		[1] = IBS_FROM_L3,	  [2] = IBS_FROM_NEAR_CACHE, [3] = IBS_FROM_DRAM,
		[5] = IBS_FROM_FAR_CACHE, [6] = IBS_FROM_PERSISTENT, [7] = IBS_FROM_IO,
		[8] = IBS_FROM_EXTENSION, [12] = IBS_FROM_PEER,
	};
	enum ibs_source source = caps & IBS_CAN_ZEN4 ? zen4[(data2 & 7) | (data2 >> 3 & 0x18)] :
				 part.family >= 0x17 ? zen[data2 & 7] :
						       first[data2 & 7];

	if (remote && source == IBS_FROM_DRAM)
		return IBS_FROM_FAR_DRAM;
	if (remote && !(caps & IBS_CAN_ZEN4) &&
	    (source == IBS_FROM_NEAR_CACHE || (source == IBS_FROM_L3 && part.family < 0x17)))
		return IBS_FROM_FAR_CACHE;
	return source;
}

/* data2 holds only for a load that left the core. */
static void decode_outer_source(struct ibs_part part, u64 caps, u64 data2, struct ibs_facts *facts)
{
	bool remote = !is_cat(part) && bit(data2, DATA2_REMOTE), from_a_cache;

	facts->source = outer_source(part, caps, data2, remote);
	if (!facts->source)
		return;
	if (facts->source == IBS_FROM_L3 || facts->source == IBS_FROM_NEAR_CACHE)
		remote = false;
	set(facts, IBS_REMOTE, true, remote || facts->source == IBS_FROM_FAR_CACHE);
	from_a_cache = caps & IBS_CAN_ZEN4 ?
			       facts->source >= IBS_FROM_L3 && facts->source <= IBS_FROM_FAR_CACHE :
			       (data2 & 7) == 2;
	set(facts, IBS_LINE_OWNED, from_a_cache && !is_cat(part) && !is_zen3(part),
	    bit(data2, DATA2_OWNED));
}

static void decode_caches(struct ibs_part part, u64 caps, const struct ibs_op_registers *op,
			  struct ibs_facts *facts)
{
	bool miss = bit(op->data3, DATA3_MISS), load = ibs_is(facts, IBS_LOAD);
	bool filling = bit(op->data3, DATA3_ALREADY_FILLING);
	/* Erratum 1293: the L2 bit and data2 are then wrong. */
	bool trusted = !is_milan(part) || !(filling || bit(op->data3, DATA3_PREFETCH));

	if (ibs_is(facts, IBS_UNCACHED)) {
		if (load && outer_source(part, caps, op->data2, false) == IBS_FROM_IO)
			decode_outer_source(part, caps, op->data2, facts);
		else if (load)
			facts->source = IBS_FROM_UNCACHED;
		return;
	}
	set(facts, IBS_L1_MISS, true, miss);
	set(facts, IBS_ALREADY_FILLING, true, filling);
	set(facts, IBS_L2_MISS, has_memory_detail(part) && (!miss || trusted),
	    miss && bit(op->data3, DATA3_L2_MISS));
	if (!load)
		return;
	if (miss && !ibs_is(facts, IBS_PREFETCH))
		facts->latency = op->data3 >> 32;
	if (!miss)
		facts->source = IBS_FROM_L1;
	else if (ibs_is_not(facts, IBS_L2_MISS))
		facts->source = IBS_FROM_L2;
	else if (trusted)
		decode_outer_source(part, caps, op->data2, facts);
	if (!facts->source && filling)
		facts->source = IBS_FROM_FILL_BUFFER;
}

static void decode_access(struct ibs_part part, u64 caps, const struct ibs_op_registers *op,
			  struct ibs_facts *facts)
{
	bool first = is_first_generation(part), old = first || is_early_15h(part);
	bool load = ibs_is(facts, IBS_LOAD);
	u64 data3 = op->data3;
	u32 width = data3 >> 22 & 0xf;

	facts->data_address = bit(data3, DATA3_HAS_LINEAR) ? op->linear : 0;
	if (bit(data3, DATA3_HAS_PHYSICAL) &&
	    (bit(data3, DATA3_HAS_LINEAR) || !(caps & IBS_CAN_ZEN4)))
		facts->physical_address = op->physical & PHYSICAL_MASK;
	facts->width = has_memory_detail(part) && width ? 1U << (width - 1) : 0;
	set(facts, IBS_PREFETCH, has_memory_detail(part), bit(data3, DATA3_PREFETCH));
	set(facts, IBS_MISALIGNED, true, bit(data3, DATA3_MISALIGNED));
	set(facts, IBS_LOCKED, true, bit(data3, DATA3_LOCKED));
	set(facts, IBS_UNCACHED, true, bit(data3, DATA3_UNCACHED));
	set(facts, IBS_WRITE_COMBINING, true, bit(data3, DATA3_WRITE_COMBINING));
	set(facts, IBS_LOAD_BANK_CONFLICT, old, bit(data3, DATA3_LOAD_BANK_CONFLICT));
	set(facts, IBS_STORE_BANK_CONFLICT, first, bit(data3, DATA3_STORE_BANK_CONFLICT));
	set(facts, IBS_FORWARDED, load && (old || is_cat(part)), bit(data3, DATA3_FORWARDED));
	set(facts, IBS_FORWARD_CANCELLED, load && old, bit(data3, DATA3_FORWARD_CANCELLED));
}

bool ibs_decode_op(struct ibs_part part, const u64 *words, u32 count, struct ibs_facts *facts)
{
	struct ibs_op_registers op;

	if (!ibs_op_registers(words, count, &op) ||
	    (words[0] & IBS_CAN_FLAG_BAD_RIP && bit(op.data, DATA_BAD_RIP)))
		return false;
	*facts = (struct ibs_facts){ .address = op.rip };
	decode_retirement(part, words[0], &op, facts);
	set(facts, IBS_LOAD, true, bit(op.data3, DATA3_LOAD));
	set(facts, IBS_STORE, true, bit(op.data3, DATA3_STORE));
	if (ibs_is(facts, IBS_LOAD) || ibs_is(facts, IBS_STORE)) {
		decode_access(part, words[0], &op, facts);
		decode_data_tlb(part, words[0], op.data3, facts);
		decode_caches(part, words[0], &op, facts);
	}
	return true;
}

static void decode_fetch_tlb(struct ibs_part part, const struct ibs_fetch_registers *fetch,
			     struct ibs_facts *facts)
{
	/* The second row is erratum 1347. */
	static const u32 sizes[2][4] = { { 4 * KIB, 2 * MIB, GIB, 0 },
					 { 4 * KIB, 16 * KIB, 2 * MIB, GIB } };
	bool translated = bit(fetch->control, FETCH_HAS_PHYSICAL);
	bool l1_miss = bit(fetch->control, FETCH_L1_TLB_MISS);

	set(facts, IBS_L1_TLB_MISS, translated || l1_miss, l1_miss);
	set(facts, IBS_L2_TLB_MISS, translated || l1_miss,
	    l1_miss && bit(fetch->control, FETCH_L2_TLB_MISS));
	facts->tlb_latency = l1_miss ? fetch->extended : 0;
	if (translated) {
		facts->physical_address = fetch->physical & PHYSICAL_MASK;
		facts->page_size = sizes[is_milan(part)][fetch->control >> 53 & 3];
	}
}

bool ibs_decode_fetch(struct ibs_part part, const u64 *words, u32 count, struct ibs_facts *facts)
{
	struct ibs_fetch_registers fetch;
	bool completed, miss, zen4;

	/* Erratum 1197: a sample with address 0 is void. */
	if (!ibs_fetch_registers(words, count, &fetch) || (is_milan(part) && !fetch.linear))
		return false;
	completed = bit(fetch.control, FETCH_COMPLETED);
	miss = bit(fetch.control, FETCH_MISS);
	zen4 = words[0] & IBS_CAN_ZEN4;
	*facts = (struct ibs_facts){ .address = fetch.linear };
	set(facts, IBS_COMPLETED, true, completed);
	if (is_zen6_or_later(part) && !bit(fetch.control, FETCH_HAS_PHYSICAL))
		return true;
	facts->latency = fetch.control >> 32;
	decode_fetch_tlb(part, &fetch, facts);
	/* Erratum 1238: Milan's miss bit is wrong. */
	set(facts, IBS_L1_MISS, !is_milan(part) && (completed || miss), miss);
	set(facts, IBS_KILLED, true,
	    !completed && !ibs_is(facts, IBS_L1_MISS) && !ibs_knows(facts, IBS_L1_TLB_MISS));
	set(facts, IBS_L2_MISS,
	    completed && (part.family >= 0x17 || (part.family == 0x15 && part.model >= 0x60)),
	    bit(fetch.control, FETCH_L2_MISS));
	set(facts, IBS_OP_CACHE_MISS, zen4, bit(fetch.control, FETCH_OP_CACHE_MISS));
	set(facts, IBS_L3_MISS, zen4, bit(fetch.control, FETCH_L3_MISS));
	return true;
}
