// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/count_derive.h"

#include <math.h>

#include "events/list.h"

#define CYCLES                                                                       \
	"cycles CPU_CLK_UNHALTED CPU_CLK_UNHALTED.THREAD CPU_CLK_UNHALTED.THREAD_P " \
	"CPU_CLK_UNHALTED.CORE CPU_CLK_UNHALTED.CORE_P UNHALTED_CORE_CYCLES "        \
	"CPU_CLK_THREAD_UNHALTED CYCLES_NOT_IN_HALT ls_not_halted_cyc GLOBAL_POWER_EVENTS"
#define INSTRUCTIONS                                                                         \
	"instructions INST_RETIRED INST_RETIRED.ANY INST_RETIRED.ANY_P INSTRUCTION_RETIRED " \
	"INSTRUCTIONS_RETIRED RETIRED_INSTRUCTIONS RETIRED_INSNS ex_ret_instr INSTR_RETIRED"
#define BRANCHES                                                                             \
	"branches BR_INST_RETIRED BR_INST_RETIRED.ALL_BRANCHES BRANCH_INSTRUCTIONS_RETIRED " \
	"RETIRED_BRANCH_INSTRUCTIONS RETIRED_BRANCHES ex_ret_brn"
#define BRANCH_MISSES                                                                      \
	"branch-misses BR_MISS_PRED_RETIRED BR_MISP_RETIRED BR_MISP_RETIRED.ALL_BRANCHES " \
	"MISPREDICTED_BRANCH_RETIRED RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS "            \
	"RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED RETIRED_BRANCHES_MISPREDICTED ex_ret_brn_misp"

/* Each side is any of some events' names. */
static const struct ratio {
	const char *key, *label;
	const char *top, *bottom;
	double factor;
} ratios[] = {
	{ "ipc", "instructions per cycle", INSTRUCTIONS, CYCLES, 1 },
	{ "clock_ghz", "GHz while running", CYCLES, "task-clock", 1 },
	{ "branch_miss_percent", "% of branches mispredicted", BRANCH_MISSES, BRANCHES, 100 },
	{ "cache_miss_percent", "% of cache references missed",
	  "cache-misses LLC_MISSES LAST_LEVEL_CACHE_MISSES LONGEST_LAT_CACHE.MISS",
	  "cache-references LLC_REFS LLC_REFERENCES LAST_LEVEL_CACHE_REFERENCES "
	  "LONGEST_LAT_CACHE.REFERENCE",
	  100 },
	{ "l1d_miss_percent", "% of L1 data cache accesses missed",
	  "L1-dcache-load-misses DATA_CACHE_MISSES", "L1-dcache-loads DATA_CACHE_ACCESSES", 100 },
	{ "llc_load_miss_percent", "% of last-level cache loads missed", "LLC-load-misses",
	  "LLC-loads", 100 },
	{ "dtlb_load_miss_percent", "% of data TLB loads missed", "dTLB-load-misses", "dTLB-loads",
	  100 },
};

bool count_scaled(const struct count_column *column, const struct count_tally *tally, u64 *scaled)
{
	const struct event *event = &column->event;
	/* These happen in the kernel, so without it they would read 0. */
	bool hidden = column->narrowed && event->kind == EVENT_SOFTWARE &&
		      words_have("context-switches cpu-migrations cgroup-switches", event->name);

	*scaled = tally->count;
	if (tally->counted_ns && tally->counted_ns < tally->wanted_ns)
		*scaled = (long double)tally->count * tally->wanted_ns / tally->counted_ns;
	return tally->present && !hidden && (tally->counted_ns || !tally->wanted_ns);
}

double count_percent(const struct count_column *column, const struct count_tally *tally)
{
	u64 scaled;

	if (!count_scaled(column, tally, &scaled))
		return 0;
	return tally->counted_ns >= tally->wanted_ns ?
		       100 :
		       round(10000.0 * tally->counted_ns / tally->wanted_ns) / 100;
}

json_t *count_percent_json(double percent)
{
	return percent == (int)percent ? json_integer((int)percent) : json_real(percent);
}

static const char *core_of(const struct count_column *column)
{
	return column->event.codes[column->code].pmu;
}

/* A mask given as a number leaves the name as it was, though the meaning changes. */
static bool is_one_of(const struct count_column *column, const char *names)
{
	return words_have(names, column->event.name) && !column->event.mask_by_number;
}

static bool comparable(const struct count_column *a, const struct count_column *b)
{
	bool same_levels = a->event.kernel == b->event.kernel && a->event.user == b->event.user;

	/* A timer runs in the kernel whatever it is told. */
	return same_levels && !strcmp(core_of(a), core_of(b)) &&
	       (b->event.kind != EVENT_TIMER || (a->event.kernel && a->event.user));
}

static bool has_figure(const count_figures *figures, const char *key, const char *core)
{
	for (size_t i = 0; i < figures->count; i++)
		if (figures->items[i].key == key && !strcmp(figures->items[i].core, core))
			return true;
	return false;
}

static void derive_from(const struct counting *counting, const struct count_tally *row, size_t top,
			const struct ratio *ratio, count_figures *figures)
{
	const struct count_column *columns = counting->columns.items;
	struct count_figure *figure;
	u64 above, below;

	if (!is_one_of(&columns[top], ratio->top) ||
	    !count_scaled(&columns[top], &row[top], &above) ||
	    has_figure(figures, ratio->key, core_of(&columns[top])))
		return;
	for (size_t i = 0; i < counting->columns.count; i++) {
		if (!is_one_of(&columns[i], ratio->bottom) ||
		    !comparable(&columns[top], &columns[i]) ||
		    !count_scaled(&columns[i], &row[i], &below) || !below)
			continue;
		figure = array_add(figures);
		if (figure)
			*figure = (struct count_figure){
				.key = ratio->key,
				.label = ratio->label,
				.core = core_of(&columns[top]),
				.value = ratio->factor * above / below,
			};
		return;
	}
}

void count_derive(const struct counting *counting, const struct count_tally *row,
		  count_figures *figures)
{
	for (size_t r = 0; r < ARRAY_SIZE(ratios); r++)
		for (size_t i = 0; i < counting->columns.count; i++)
			derive_from(counting, row, i, &ratios[r], figures);
}
