// SPDX-License-Identifier: GPL-2.0-or-later
/* The loop, counted as ocount counts. */
#include <math.h>
#include <string.h>

#include "collect/count/count.h"
#include "control/self_test/checks.h"

/* Most CPUs count an extra instruction or branch at each interrupt, which is far less than this. */
#define COUNTING_TOLERANCE 0.002
/* An emulated CPU can stall in an NMI, where the counters stand still and the clock does not. */
#define SIMULATED_TOLERANCE 0.1
/* For a count that had its counter only part of the time, and is scaled up. */
#define SCALED_TOLERANCE 0.1

enum check_result compare_counts(const struct loop *loop, const struct loop_run *run,
				 const u64 counts[LOOP_EVENTS], double tolerance,
				 struct err *detail)
{
	double errors[LOOP_EVENTS];
	bool close = true;

	if (loop_is_simulated(loop))
		tolerance += SIMULATED_TOLERANCE;
	for (int event = 0; event < LOOP_EVENTS; event++) {
		errors[event] = (double)counts[event] / loop_expected(loop, run, event) - 1;
		close &= fabs(errors[event]) <= tolerance;
	}
	return check_ends(close ? CHECK_PASSED : CHECK_FAILED, detail,
			  "instructions %+.2f %%, branches %+.2f %% (%.1f %% allowed)",
			  100 * errors[LOOP_INSTRUCTIONS], 100 * errors[LOOP_BRANCHES],
			  100 * tolerance);
}

/* A hybrid CPU has a column for each kind of core, of which only one has counted. */
static enum check_result judge(const struct loop *loop, const struct loop_run *run,
			       const struct counting *counting, const struct counts *counts,
			       struct err *detail)
{
	u64 totals[LOOP_EVENTS] = { 0 }, counted_ns[LOOP_EVENTS] = { 0 }, wanted_ns = 0;
	bool shared = false;
	struct err ignored;

	for (size_t i = 0; i < counts->width; i++) {
		const struct count_tally *tally = &counts_row(counts, 0)[i];
		int event = !strcmp(counting->columns.items[i].event.name,
				    loop_event_names[LOOP_BRANCHES]);

		totals[event] += tally->count;
		counted_ns[event] += tally->counted_ns;
		wanted_ns = max(wanted_ns, tally->wanted_ns);
	}
	if (compare_counts(loop, run, totals, COUNTING_TOLERANCE, detail) == CHECK_PASSED)
		return CHECK_PASSED;

	for (int event = 0; event < LOOP_EVENTS; event++) {
		double share = (double)counted_ns[event] / (double)wanted_ns;

		shared |= share < 1 - COUNTING_TOLERANCE;
		totals[event] = share > 0 ? (u64)((double)totals[event] / share) :
					    (u64)loop_expected(loop, run, event);
	}
	if (shared && compare_counts(loop, run, totals, SCALED_TOLERANCE, &ignored) == CHECK_PASSED)
		return check_ends(CHECK_NOT_RUN, detail,
				  "the counters were shared; stop the other users of the PMU");
	return CHECK_FAILED;
}

static enum check_result count_loop(const struct loop *loop, struct counting *counting,
				    struct err *detail)
{
	struct counts before = { 0 }, after = { 0 }, gained = { 0 };
	enum check_result result = CHECK_FAILED;
	int ret = counting_read(counting, &before, detail);
	struct loop_run run = loop_run(loop->run_ns);

	ret = ret ?: counting_read(counting, &after, detail);
	if (!ret && counts_since(&after, &before, &gained))
		ret = fail_memory(detail);
	if (!ret)
		result = judge(loop, &run, counting, &gained, detail);
	counts_free(&before);
	counts_free(&after);
	counts_free(&gained);
	return result;
}

enum check_result check_counting(const struct check *check, const struct loop *loop,
				 struct err *detail)
{
	const char *names =
		loop_is_simulated(loop) ? "instructions,branches" : "instructions:u,branches:u";
	u32 self = gettid();
	struct count_target target = { .tids = { .items = &self, .count = 1 } };
	__auto_catalog struct catalog *catalog = NULL;
	enum check_result result = CHECK_NOT_RUN;
	struct counting counting = { 0 };
	event_set events = { 0 };

	if (!catalog_open(NULL, &catalog, detail) &&
	    !event_set_parse(catalog, names, EVENT_COUNTING | EVENT_TO_OPEN, &events, detail) &&
	    !counting_open(&counting, &target, &events, detail))
		result = count_loop(loop, &counting, detail);
	counting_close(&counting);
	array_free(&events);
	return result;
}
