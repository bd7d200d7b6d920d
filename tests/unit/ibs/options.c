// SPDX-License-Identifier: GPL-2.0-or-later
#include "ibs/options.h"

#include "tests/unit/unit.h"

#define CPUS 384

TEST(the_bit_macros_span_words)
{
	word_t set[CPUS / 64] = {}, all = DEFAULT_IBS_CPU_LIST;

	SET_BIT(set, 8);
	SET_BIT(set, 30 + 1);
	SET_BIT(set, 63);
	SET_BIT(set, 200);
	CLEAR_BIT(set, 8);
	EXPECT(set[0] == (1ULL << 31 | 1ULL << 63) && !set[1] && set[3] == 1 << 8);
	EXPECT(IS_BIT_SET(set, 200) && !IS_BIT_SET(set, 201) && IS_BIT_SET(all, 63));
}

TEST(lists_of_more_than_64_cpus)
{
	struct ibs_options options = IBS_DEFAULT_OPTIONS;
	char list[CPUS] = { [1] = 1, [64] = 1, [CPUS - 1] = 1 };
	struct err err;

	EXPECT(cpu_is_chosen(&options.cpus, CPUS - 1));
	REQUIRE(!ibs_options_set(&options, IBS_CPU_LIST, list, CPUS, &err));
	EXPECT_EQ(options.cpus.cpus.count, 3);
	EXPECT(cpu_is_chosen(&options.cpus, 64) && cpu_is_chosen(&options.cpus, CPUS - 1));

	REQUIRE(!ibs_options_set(&options, IBS_CPU_LIST, (ibs_val_t)0x105, CPUS, &err));
	EXPECT(cpu_is_chosen(&options.cpus, 8) && !cpu_is_chosen(&options.cpus, 64));
	REQUIRE(!ibs_options_set(&options, IBS_CPU_LIST, (ibs_val_t)DEFAULT_IBS_CPU_LIST, CPUS,
				 &err));
	EXPECT(cpu_is_chosen(&options.cpus, CPUS - 1));
}

TEST(a_bad_value_changes_nothing)
{
	struct ibs_options options = IBS_DEFAULT_OPTIONS;
	struct err err;

	EXPECT_EQ(ibs_options_set(&options, IBS_MAX_CNT, (ibs_val_t)8, 1, &err), -EINVAL);
	EXPECT_EQ(ibs_options_set(&options, IBS_DAEMON_OP_FILE, NULL, 1, &err), -EINVAL);
	EXPECT_EQ(ibs_options_set(&options, 99, NULL, 1, &err), -EINVAL);
	EXPECT_EQ(options.max_count, DEFAULT_IBS_MAX_CNT);
	EXPECT_STR(options.op_file, "op.ibs");
}

/* As in AMD's ibs-uapi.h. */
TEST(sample_layouts)
{
	ibs_op_t op = { .op_ctl.val = 1ULL << 19 | 5ULL << 32,
			.op_data.val = 1ULL << 40,
			.op_data2.val = 0x23,
			.op_data3.val = 1 << 20 | 9 << 26 | 77ULL << 32 };
	ibs_fetch_t fetch = { .fetch_ctl.val = 2ULL << 53 | 1ULL << 58 };

	EXPECT(sizeof(ibs_op_t) == 104 && sizeof(ibs_fetch_t) == 64 && sizeof(ibs_sample_t) == 104);
	EXPECT(offsetof(ibs_op_t, tsc) == 72 && offsetof(ibs_fetch_t, kern_mode) == 60);
	EXPECT(op.op_ctl.reg.ibs_op_cnt_ctl && op.op_ctl.reg.ibs_op_cur_cnt == 5);
	EXPECT(op.op_data.reg.ibs_op_microcode && op.op_data2.reg.ibs_nb_req_cache_hit_st);
	EXPECT(op.op_data3.reg.ibs_l2_miss && op.op_data3.reg.ibs_op_dc_miss_open_mem_reqs == 9);
	EXPECT_EQ(op.op_data3.reg.ibs_dc_miss_lat, 77);
	EXPECT(fetch.fetch_ctl.reg.ibs_l1_tlb_pg_sz == 2 && fetch.fetch_ctl.reg.ibs_fetch_l2_miss);
}
