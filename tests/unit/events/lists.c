// SPDX-License-Identifier: GPL-2.0-or-later
/* The shipped lists, against libpfm4 and against the vendors' own tables. */
#include <perfmon/pfmlib.h>

#include "events/listing.h"
#include "tests/unit/unit.h"

static struct catalog *open_type(const char *type)
{
	struct catalog *catalog = NULL;
	struct err err;

	REQUIRE(!catalog_open(type, &catalog, &err));
	return catalog;
}

/* The event select as Linux's raw config has it, and then the extra register. */
static const struct {
	const char *type, *spec;
	u64 config, extra;
} vendor_values[] = {
	/* github.com/intel/perfmon */
	{ "nehalem", "L1D.REPL", 0x0151 },
	{ "i386/sandybridge", "l1d_pend_miss.pending_cycles", 0x1000148 },
	{ "haswell", "MACHINE_CLEARS.COUNT", 0x10401c3 },
	{ "GenuineIntel-6-55", "L1D.REPLACEMENT", 0x0151 },
	{ "skylake", "CPU_CLK_UNHALTED.THREAD_P_ANY", 0x20003c },
	{ "skylake", "CPU_CLK_UNHALTED.REF_TSC", 0x0300 },
	{ "skylake", "INST_RETIRED.ANY", 0x00c0 },
	{ "skylake", "uops_issued:2000003:stall_cycles", 0x180010e },
	{ "skylake", "CYCLE_ACTIVITY.STALLS_L3_MISS", 0x60006a3 },
	{ "skylake", "FRONTEND_RETIRED.LATENCY_GE_16", 0x01c6, 0x401006 },
	{ "skylake", "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_128", 0x01cd, 0x80 },
	{ "icelake", "TOPDOWN.BACKEND_BOUND_SLOTS", 0x02a4 },
	{ "sapphirerapids", "OCR.DEMAND_DATA_RD.ANY_RESPONSE", 0x012a, 0x10001 },
	{ "GenuineIntel-6-AD", "BR_MISP_RETIRED.COND", 0x11c5 },
	{ "gracemont", "MEM_LOAD_UOPS_RETIRED.L2_HIT", 0x02d1 },
	{ "lioncove", "UOPS_ISSUED.ANY", 0x01ae },
	{ "bonnell", "INST_RETIRED.ANY", 0x00c0 },
	{ "bonnell", "CPU_CLK_UNHALTED.CORE", 0x003c },
	{ "bonnell", "CPU_CLK_UNHALTED.REF", 0x0300 },
	{ "GenuineIntel-6-2C", "MEM_UNCORE_RETIRED.REMOTE_DRAM", 0x100f },
	{ "GenuineIntel-6-2F", "MEM_UNCORE_RETIRED.REMOTE_DRAM", 0x200f },
	{ "GenuineIntel-6-2F", "UOPS_EXECUTED.CORE_STALL_COUNT", 0x1843fb1 },
	{ "GenuineIntel-6-2F", "UOPS_EXECUTED.CORE_STALL_COUNT_NO_PORT5", 0x1841fb1 },
	{ "skymont", "TOPDOWN_BAD_SPECULATION.ALL", 0x0073 },
	{ "darkmont", "TOPDOWN_FE_BOUND.ALL", 0x019c },
	{ "arcticwolf", "TOPDOWN_RETIRING.ALL", 0x02c2 },
	{ "GenuineIntel-19-1", "TOPDOWN.BACKEND_BOUND_SLOTS", 0x02a4 },
	{ "skylake", "cpu/UOPS_ISSUED.ANY,cmask=2,inv/", 0x280010e },
	/* AMD's, from Linux's pmu-events */
	{ "zen2", "ls_dc_accesses", 0x0040 },
	{ "zen3", "ic_tag_hit_miss.instruction_cache_miss", 0x10000188e },
	{ "AuthenticAMD-25-11", "de_no_dispatch_per_slot.backend_stalls", 0x100001ea0 },
	{ "AuthenticAMD-26-2", "op_cache_hit_miss.op_cache_miss", 0x20000048f },
	{ "zen5", "LS_ANY_FILLS_FROM_SYS.DRAM_IO_ALL", 0x4844 },
	{ "zen5", "fp_ret_sse_avx_ops", 0x0f03 },
	{ "AuthenticAMD-26-D0", "bp_redirects.resync", 0x019f },
	{ "AuthenticAMD-26-50", "de_no_dispatch_per_slot.smt_contention", 0x1000060a0 },
	/* OProfile's */
	{ "i386/ppro", "L2_LD:500:0x0c", 0x0c29 },
	{ "i386/piii", "BUS_TRAN_ANY", 0x2070 },
	{ "i386/athlon", "DATA_CACHE_WRITEBACKS", 0x1f44 },
	{ "i386/arch_perfmon", "LLC_MISSES:6000:0x41", 0x412e },
	{ "x86-64/generic", "RETIRED_UOPS", 0x00c1 },
};

TEST(events_encode_as_the_vendors_say)
{
	for (size_t i = 0; i < ARRAY_SIZE(vendor_values); i++) {
		__auto_catalog struct catalog *catalog = open_type(vendor_values[i].type);
		struct err err = {};
		struct event event;

		event_parse(catalog, vendor_values[i].spec, 0, &event, &err);
		EXPECT_STR(err.message, "");
		EXPECT_EQ(event.codes[0].config[0], vendor_values[i].config);
		EXPECT_EQ(event.codes[0].config[1], vendor_values[i].extra);
	}
}

TEST(events_get_the_counters_that_intel_allows)
{
	static const struct {
		const char *type, *spec;
		u32 counters;
	} rows[] = {
		{ "nehalem", "LOAD_HIT_PRE", 0x3 },
		{ "westmereex", "L1D_PREFETCH.MISS", 0x3 },
		{ "ivybridge", "MEM_TRANS_RETIRED.PRECISE_STORE", 0x8 },
		{ "broadwell", "INST_RETIRED.PREC_DIST", 0x2 },
		{ "goldencove", "CYCLE_ACTIVITY.STALLS_L2_MISS", 0xf },
		{ "redwoodcove", "CYCLE_ACTIVITY.STALLS_L2_MISS", 0xf },
		{ "redwoodcove", "CYCLE_ACTIVITY.STALLS_TOTAL", 0xff },
		{ "redwoodcove", "TOPDOWN.BR_MISPREDICT_SLOTS", 0x1 },
		{ "lioncove", "TOPDOWN.MEMORY_BOUND_SLOTS", 0x8 },
		{ "lioncove", "UOPS_ISSUED.ANY", 0x3ff },
		{ "coyotecove", "MEM_LOAD_RETIRED.L1_MISS", 0xf },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		__auto_catalog struct catalog *catalog = open_type(rows[i].type);
		struct event event;
		struct err err;

		REQUIRE(!event_parse(catalog, rows[i].spec, 0, &event, &err));
		EXPECT_EQ(pmu_event_counters(&catalog->cores[0].info, &event.codes[0].fields),
			  rows[i].counters);
	}
}

struct comparison {
	struct catalog *catalog;
	const char *pmu;
	size_t compared;
};

static void compare_entry(struct comparison *comparison, const char *event_name, const char *mask)
{
	uint64_t codes[4] = {};
	pfm_pmu_encode_arg_t arg = { .codes = codes, .count = 4, .size = sizeof(arg) };
	char theirs[256], ours[256];
	struct pmu_event fields;
	struct event event;
	struct err err;

	snprintf(theirs, sizeof(theirs), "%s::%s%s%s", comparison->pmu, event_name, mask ? ":" : "",
		 mask ?: "");
	snprintf(ours, sizeof(ours), "%s%s%s", event_name, mask ? "." : "", mask ?: "");
	if (pfm_get_os_event_encoding(theirs, PFM_PLM3, PFM_OS_NONE, &arg))
		return;
	REQUIRE(!event_parse(comparison->catalog, ours, 0, &event, &err));
	fields = event.codes[0].fields;
	if (fields.p4_escr ? codes[0] >> 9 != ((u32)fields.code << 16 | fields.umask) :
			     (codes[0] & ~0x7f0000ULL) != event.codes[0].config[0])
		EXPECT_STR(ours, "the same encoding as in libpfm4");
	comparison->compared++;
}

static int compare_event(void *context, const struct listed_event *listed)
{
	const struct list_event *event = listed->event;
	__auto_free char *aliases = strdup(event->entry.aliases ?: "");
	char *rest = aliases;

	/* On each real CPU, libpfm4 gives that name to the fixed counter instead. */
	if (event->type != LIST_COUNTER || !strcmp(event->entry.name, "UNHALTED_REFERENCE_CYCLES"))
		return 0;
	for (const char *name = event->entry.name; name && *name; name = strsep(&rest, " ")) {
		if (!event->masks.count || !event->masks.items[0].name)
			compare_entry(context, name, NULL);
		for (size_t i = 0; i < event->masks.count; i++)
			if (event->masks.items[i].name)
				compare_entry(context, name, event->masks.items[i].name);
	}
	return 0;
}

/* The 64-bit libpfm4 has no P6, and lists the architectural events only on an Intel CPU. */
TEST(committed_lists_agree_with_libpfm4)
{
	static const struct {
		const char *type, *pmu;
		size_t least;
	} pairs[] = {
		{ "i386/p4", "netburst_p", 140 },
		{ "i386/athlon", "amd64_k7", 30 },
		{ "i386/arch_perfmon", "hsw", 8 },
		{ "AuthenticAMD-27-0", "amd64_fam19h_zen4", 6 },
		{ "amd-generic", "amd64_fam16h", 8 },
	};
	struct err err;

	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	REQUIRE(!pfm_initialize());
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		struct comparison comparison = { open_type(pairs[i].type), pairs[i].pmu };

		EXPECT(!catalog_for_each(comparison.catalog, NULL, compare_event, &comparison,
					 &err));
		EXPECT_EQ(min(comparison.compared, pairs[i].least), pairs[i].least);
		catalog_close(comparison.catalog);
	}
}

/* It must encode, and its spec must give the same event again. */
static size_t round_trip(struct catalog *catalog, const char *name, const char *mask)
{
	struct event event, again;
	struct err err = {};
	char spec[256];

	snprintf(spec, sizeof(spec), "%s%s%s", name, mask ? "." : "", mask ?: "");
	if (event_parse(catalog, spec, EVENT_ANY_MASK, &event, &err) ||
	    event_parse(catalog, event_spec(&event).text, 0, &again, &err))
		EXPECT_STR(err.message, "");
	else if (event.codes[0].config[0] != again.codes[0].config[0] ||
		 event.codes[0].config[1] != again.codes[0].config[1])
		EXPECT_STR(event_spec(&event).text, "a spec for the same event");
	return 1;
}

static size_t check_list(const struct catalog_list *shipped)
{
	__auto_catalog struct catalog *catalog = open_type(shipped->list.name);
	__cleanup(list_free) struct list list = {};
	struct err err = {};
	size_t count = 0;

	list_read_checked(&list, shipped->path, &err);
	EXPECT_STR(err.message, "");
	for (size_t e = 0; e < list.events.count; e++) {
		const struct list_event *event = &list.events.items[e];

		if (!catalog_has(catalog, event))
			continue;
		count += round_trip(catalog, event->entry.name, NULL);
		for (size_t m = 0; m < event->masks.count; m++)
			if (event->masks.items[m].name)
				count += round_trip(catalog, event->entry.name,
						    event->masks.items[m].name);
	}
	return count;
}

TEST(every_shipped_event_is_valid_and_encodes_on_its_cpu)
{
	__auto_catalog struct catalog *catalog = open_type("zen5");
	size_t count = 0;

	for (size_t i = 0; i < catalog->lists.count; i++)
		if (catalog->lists.items[i].shipped)
			count += check_list(&catalog->lists.items[i]);
	EXPECT(catalog->lists.count > 60);
	EXPECT(count > 14000);
}
