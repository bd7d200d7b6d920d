// SPDX-License-Identifier: GPL-2.0-or-later
/* OProfile's derived IBS events, as conditions on a decoded sample. */
#include "base/util.h"
#include "recording/ibs.h"

#define F(fact) (1U << IBS_##fact)
#define FROM(source) (1U << IBS_FROM_##source)
#define PAGE_4K (4U << 10)
#define PAGE_2M (2U << 20)
#define PAGE_1G (1U << 30)

enum duration {
	ANY_TIME,
	LATENCY,
	TAG_TO_RETIRE,
	COMPLETION_TO_RETIRE
};

static const struct rule {
	u16 code;
	u32 yes, no; /* facts that must be known to be true, and known to be false */
	u32 page_size;
	u32 sources;
	enum duration duration; /* must not be 0 */
} rules[] = {
	{ IBS_CODE_FETCH_ALL },
	{ 0xf001, .yes = F(KILLED) },
	{ 0xf002, .no = F(KILLED) },
	{ 0xf003, .yes = F(COMPLETED) },
	{ 0xf004, .no = F(KILLED) | F(COMPLETED) },
	{ 0xf005, .no = F(L1_TLB_MISS) },
	{ 0xf006, .yes = F(L1_TLB_MISS), .no = F(L2_TLB_MISS) },
	{ 0xf007, .yes = F(L2_TLB_MISS) },
	{ 0xf008, .yes = F(L1_MISS) },
	{ 0xf009, .no = F(L1_MISS) },
	{ 0xf00a, .page_size = PAGE_4K },
	{ 0xf00b, .page_size = PAGE_2M },
	{ 0xf00e, .duration = LATENCY },

	{ IBS_CODE_OP_ALL },
	{ 0xf101, .duration = TAG_TO_RETIRE },
	{ 0xf102, .duration = COMPLETION_TO_RETIRE },
	{ 0xf103, .yes = F(BRANCH) },
	{ 0xf104, .yes = F(MISPREDICTED) },
	{ 0xf105, .yes = F(TAKEN) },
	{ 0xf106, .yes = F(TAKEN) | F(MISPREDICTED) },
	{ 0xf107, .yes = F(RETURN) },
	{ 0xf108, .yes = F(RETURN) | F(MISPREDICTED) },
	{ 0xf109, .yes = F(RESYNC) },

	/* A code with two rows takes what either does. */
	{ 0xf200, .yes = F(LOAD) },
	{ 0xf200, .yes = F(STORE) },
	{ 0xf201, .yes = F(LOAD) },
	{ 0xf202, .yes = F(STORE) },
	{ 0xf203, .no = F(L1_TLB_MISS) },
	{ 0xf204, .yes = F(L1_TLB_MISS), .no = F(L2_TLB_MISS) },
	{ 0xf205, .yes = F(L2_TLB_MISS) },
	{ 0xf206, .yes = F(L1_MISS) },
	{ 0xf207, .no = F(L1_MISS) },
	{ 0xf208, .yes = F(MISALIGNED) },
	{ 0xf209, .yes = F(LOAD_BANK_CONFLICT) },
	{ 0xf20a, .yes = F(STORE_BANK_CONFLICT) },
	{ 0xf20b, .yes = F(FORWARDED) },
	{ 0xf20c, .yes = F(FORWARD_CANCELLED) },
	{ 0xf20d, .yes = F(UNCACHED) },
	{ 0xf20e, .yes = F(WRITE_COMBINING) },
	{ 0xf20f, .yes = F(LOCKED) },
	{ 0xf210, .yes = F(ALREADY_FILLING) },
	{ 0xf211, .no = F(L1_TLB_MISS), .page_size = PAGE_4K },
	{ 0xf212, .no = F(L1_TLB_MISS), .page_size = PAGE_2M },
	{ 0xf213, .no = F(L1_TLB_MISS), .page_size = PAGE_1G },
	{ 0xf215, .yes = F(L1_TLB_MISS), .no = F(L2_TLB_MISS), .page_size = PAGE_4K },
	{ 0xf216, .yes = F(L1_TLB_MISS), .no = F(L2_TLB_MISS), .page_size = PAGE_2M },
	{ 0xf217, .yes = F(L1_TLB_MISS), .no = F(L2_TLB_MISS), .page_size = PAGE_1G },
	{ 0xf219, .yes = F(LOAD) | F(L1_MISS) },

	{ 0xf240, .no = F(REMOTE) },
	{ 0xf241, .yes = F(REMOTE) },
	{ 0xf242, .sources = FROM(L3) },
	{ 0xf243, .sources = FROM(NEAR_CACHE) },
	{ 0xf244, .sources = FROM(FAR_CACHE) },
	{ 0xf245, .sources = FROM(DRAM) },
	{ 0xf246, .sources = FROM(FAR_DRAM) },
	{ 0xf247, .no = F(REMOTE), .sources = FROM(IO) },
	{ 0xf248, .yes = F(REMOTE), .sources = FROM(IO) },
	{ 0xf249, .no = F(LINE_OWNED) },
	{ 0xf24a, .yes = F(LINE_OWNED) },
	{ 0xf24b, .no = F(REMOTE) },
	{ 0xf24c, .yes = F(REMOTE) },
};

static bool holds(const struct rule *rule, const struct ibs_facts *facts)
{
	const u16 durations[] = { 1, facts->latency, facts->tag_to_retire,
				  facts->completion_to_retire };

	return !(rule->yes & ~facts->true_facts) &&
	       !(rule->no & (facts->true_facts | ~facts->known)) &&
	       (!rule->page_size || rule->page_size == facts->page_size) &&
	       (!rule->sources || rule->sources >> facts->source & 1) && durations[rule->duration];
}

bool ibs_selects(struct ibs_part part, u32 code, const u64 *words, u32 count)
{
	struct ibs_facts facts;

	if (!(code < IBS_CODE_OP_ALL ? ibs_decode_fetch : ibs_decode_op)(part, words, count,
									 &facts))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].code == code && holds(&rules[i], &facts))
			return true;
	return false;
}
