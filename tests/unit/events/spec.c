// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/event.h"
#include "tests/unit/unit.h"

/* The event as event_spec() writes it, or the message. */
static const char *parsed(const char *type, const char *spec, unsigned int flags)
{
	__auto_catalog struct catalog *catalog = NULL;
	static struct err result;
	struct event event;

	REQUIRE(!catalog_open(type, &catalog, &result));
	if (!event_parse(catalog, spec, flags, &event, &result))
		snprintf(result.message, sizeof(result.message), "%s", event_spec(&event).text);
	return result.message;
}

TEST(every_syntax)
{
	EXPECT_STR(parsed("p6", "cpu_clk_unhalted:100000", 0), "CPU_CLK_UNHALTED:100000:0:1:1");
	EXPECT_STR(parsed("p6", " L2_LD : 0x1000 : 014 : 0 ", 0), "L2_LD:4096:12:0:1");
	EXPECT_STR(parsed("p6", "L2_LD:500:m:1:0", 0), "L2_LD.M:500:8:1:0");
	EXPECT_STR(parsed("p6", "L2_LD:3:0:1", EVENT_COUNTING), "L2_LD::3:0:1");
	EXPECT_STR(parsed("p4", "global_power_events:100000", 0),
		   "GLOBAL_POWER_EVENTS:100000:1:1:1");
	EXPECT_STR(parsed("skl", "l1d.Replacement:9000:0:1:1", 0), "L1D.REPLACEMENT:9000:1:1:1");
	EXPECT_STR(parsed("skl", "L1D:REPLACEMENT:u", 0), "L1D.REPLACEMENT::1:0:1");
	EXPECT_STR(parsed("skl", "CPU_CLK_UNHALTED:100000:0:1:1", 0),
		   "CPU_CLK_UNHALTED:100000:0:1:1");
	EXPECT_STR(parsed("skl", "cpu/uops_issued/::stall_cycles", 0),
		   "cpu/UOPS_ISSUED.STALL_CYCLES/::1:1:1");
	EXPECT_STR(parsed("skl", "CS:1", 0), "context-switches:1:0:1:1");
	EXPECT_STR(parsed("skl", "default", 0), "cycles::0:1:1");
	EXPECT_STR(parsed("skl", "default:200000:0:0:1", 0), "cycles:200000:0:0:1");
	EXPECT_STR(parsed("skl", "r1C2:5000", 0), "r1C2:5000:0:1:1");
	EXPECT_STR(parsed("skl", "cpu/event=0x51,umask=1/k", 0), "cpu/event=0x51,umask=1/::0:1:0");
	EXPECT_STR(parsed("zen5", "ibs_op_load:100000:6", 0), "IBS_OP_LOAD:100000:6:1:1");
}

TEST(precision_is_the_last_field)
{
	EXPECT_STR(parsed("skl", "cycles:p", 0), "cycles::0:1:1:p");
	EXPECT_STR(parsed("skl", "cycles:100000:pp", 0), "cycles:100000:0:1:1:pp");
	EXPECT_STR(parsed("skl", "cycles:100000:0:0:1:ppp", 0), "cycles:100000:0:0:1:ppp");
	EXPECT_STR(parsed("skl", "cycles:upp", 0), "cycles::0:0:1:pp");
	EXPECT_STR(parsed("skl", "cycles:k:pp", 0), "cycles::0:1:0:pp");
	EXPECT_STR(parsed("skl", "L1D:REPLACEMENT:pp", 0), "L1D.REPLACEMENT::1:1:1:pp");
	EXPECT_STR(parsed("skl", "cpu/event=0xc4/ppu", 0), "cpu/event=0xc4/::0:0:1:pp");
	EXPECT_STR(parsed("skl", "cycles:pp", EVENT_COUNTING), "cycles::0:1:1");
	EXPECT_HAS(parsed("skl", "cycles:pppp", 0), "write :p, :pp or :ppp");
	EXPECT_HAS(parsed("skl", "cycles:pp:100000", 0), "takes no unit mask");
	EXPECT_HAS(parsed("skl", "cycles:10:pp", 0), "give at least 3000");
	EXPECT_HAS(parsed("skl", "cyles:pp", 0), "did you mean cycles?");
}

TEST(bad_specs_say_what_is_wrong)
{
	EXPECT_HAS(parsed("p6", "CPU_CLK_UNHALTED:5999", 0), "give at least 6000");
	EXPECT_HAS(parsed("p6", "CPU_CLK_UNHALTED:0", 0), "give at least 6000");
	EXPECT_HAS(parsed("p6", "CPU_CLK_UNHALTED:6000", EVENT_CALLGRAPH), "at least 90000");
	EXPECT_HAS(parsed("p6", "CPU_CLK_UNHALTED:6e3", 0), "bad count '6e3'");
	EXPECT_HAS(parsed("p6", "CPU_CLK_UNHALTED:6000:1", 0), "takes no unit mask");
	EXPECT_HAS(parsed("skl", "default:200000:1", 0), "takes no unit mask; leave out '1'");
	EXPECT_HAS(parsed("p6", "CPU_CLK_UNHALTED:6000:0:0:0", 0), "both 0");
	EXPECT_HAS(parsed("p6", "CPU_CLK_UNHALTED:6000:0:2", 0), "bad KERNEL");
	EXPECT_HAS(parsed("p6", "CPU_CLK_UNHALTED:6000:0:1:1:1", 0), "write NAME[:COUNT");
	EXPECT_HAS(parsed("p6", "", 0), "bad event ''");
	EXPECT_HAS(parsed("p6", "L2_LD:500:0x10", 0), "no unit mask '0x10'");
	EXPECT_HAS(parsed("p6", "FP_MMX_TRANS:3000:3", 0), "no unit mask '3'");
	EXPECT_HAS(parsed("i386/ppro", "MMX_ASSIST", 0), "unknown event");
	EXPECT_HAS(parsed("p4-ht", "BSQ_ALLOCATION", 0), "cannot count BSQ_ALLOCATION");
	EXPECT_HAS(parsed("skl", "UOPS_ISSUED:9000:1", 0), "give it by name");
	EXPECT_HAS(parsed("skl", "L1D.REPLACEMENT:9000:2", 0), "already has a unit mask");
	EXPECT_HAS(parsed("skl", "CYCLE_ACTIVITY", 0), "needs a unit mask");
	EXPECT_HAS(parsed("skl", "cpu/event=0x10000/", 0), "does not fit");
	EXPECT_HAS(parsed("skl", "cpu/event=1", 0), "write PMU/");
	EXPECT_HAS(parsed("skl", "IBS_OP_ALL", 0), "has no IBS");
	EXPECT_HAS(parsed("zen5", "IBS_FETCH_ALL:1048576", 0), "1048575");
	EXPECT_HAS(parsed("zen5", "DATA_CACHE_ACCESSES", 0), "unknown event");
}

TEST(a_misspelt_name_gets_the_nearest)
{
	EXPECT_HAS(parsed("skl", "cyles", 0), "did you mean cycles?");
	EXPECT_HAS(parsed("skl", "page_faults", 0), "did you mean page-faults");
	EXPECT_HAS(parsed("skl", "L1D.REPLACMENT", 0), "did you mean L1D.REPLACEMENT");
	EXPECT_HAS(parsed("skl", "MEM_LAOD_RETIRED.L3_MISS", 0), "mean MEM_LOAD_RETIRED.L3_MISS");
	EXPECT(!strstr(parsed("skl", "qqqqqqqq", 0), "did you mean"));
}

static const char *assigned(const char *type, const char *list)
{
	__auto_catalog struct catalog *catalog = NULL;
	static struct err result;
	event_set set = {};
	int counters[8];

	REQUIRE(!catalog_open(type, &catalog, &result));
	if (!event_set_parse(catalog, list, 0, &set, &result) &&
	    !event_set_check(catalog, &set, counters, &result))
		for (size_t i = 0, used = 0; i < set.count; i++)
			used += sprintf(result.message + used, "%s%d", i ? " " : "", counters[i]);
	array_free(&set);
	return result.message;
}

TEST(assignment_is_a_matching)
{
	/* Taking the first free counter would leave FLOPS none. */
	EXPECT_STR(assigned("p6", "CPU_CLK_UNHALTED,cs,FLOPS"), "1 -1 0");
	EXPECT_STR(assigned("p6", "cpu/event=0x43,umask=0/,FLOPS"), "1 0");
	EXPECT_HAS(assigned("p6", "cs,MUL,DIV"),
		   "MUL and DIV conflict: between them they can use only counter 1");
	EXPECT_HAS(assigned("p4-ht", "INSTR_RETIRED,TC_MISC,BRANCH_RETIRED"),
		   "INSTR_RETIRED and BRANCH_RETIRED conflict");
	EXPECT_STR(assigned("p4", "BSQ_ALLOCATION,GLOBAL_POWER_EVENTS"), "0 4");
	EXPECT_HAS(assigned("p6", "MUL,mul"), "given twice");
	EXPECT_HAS(assigned("p6", "MUL,"), "bad event ''");
	EXPECT_STR(assigned("zen5", "IBS_OP_ALL:60000,IBS_OP_LOAD:60000"), "-1 -1");
	EXPECT_HAS(assigned("zen5", "IBS_OP_ALL:60000,IBS_OP_LOAD:70000"), "the same count");
}

TEST(attributes_for_perf)
{
	__auto_catalog struct catalog *catalog = NULL;
	struct perf_event_attr attr;
	struct event event;
	struct err err;

	REQUIRE(!catalog_open("zen5", &catalog, &err));
	REQUIRE(!event_parse(catalog, "instructions:50000:0:0:1", 0, &event, &err));
	event_attr(&event, 0, &attr);
	EXPECT(attr.type == PERF_TYPE_HARDWARE && attr.config == PERF_COUNT_HW_INSTRUCTIONS);
	EXPECT(attr.exclude_kernel && !attr.exclude_user && attr.sample_period == 50000);
	EXPECT(event.codes[0].has_fields && event_fields(&event, 0).code == 0xc0);

	EXPECT(!attr.precise_ip);
	REQUIRE(!event_parse(catalog, "cycles:50000:pp", 0, &event, &err));
	event_attr(&event, 0, &attr);
	EXPECT(event.precise == 2 && attr.precise_ip == 2);

	/* The kernel refuses exclusions for IBS, and periods that are not multiples of 16. */
	REQUIRE(!event_parse(catalog, "IBS_OP_ALL:100001:1:0:1", 0, &event, &err));
	event_attr(&event, 0, &attr);
	EXPECT(!attr.exclude_kernel && attr.sample_period == 100000 && attr.config == 1 << 19);
}
