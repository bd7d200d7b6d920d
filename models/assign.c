// SPDX-License-Identifier: GPL-2.0-or-later
/* From events to counters: a bipartite matching, after the few events that take two are placed. */
#include "common.h"

#define COUNTERS (PMU_MAX_GENERAL + PMU_MAX_FIXED)
#define NOBODY 0xff

#define for_each_member(i, set) \
	for (u32 i = next_member(set, 0); (i) < COUNTERS; (i) = next_member(set, (i) + 1))

static u32 next_member(u32 set, u32 from)
{
	return set >> from ? from + __builtin_ctz(set >> from) : COUNTERS;
}

struct problem {
	const struct pmu_event *events;
	struct pmu_constraint constraints[PMU_MAX_EVENTS];
	u8 owner[COUNTERS];
};

/* Finds the event a counter outside *closed, moving others along if need be. */
static bool augment(struct problem *problem, u32 event, u32 *closed)
{
	u32 open = problem->constraints[event].counters & ~*closed;
	u32 fixed = open & ~(u32)PMU_ONES(PMU_MAX_GENERAL);

	/* A free counter moves nobody, and a fixed one is of no use to other events. */
	for (u32 pass = 0; pass < 2; pass++) {
		for_each_member(counter, pass ? open : fixed) {
			if (problem->owner[counter] == NOBODY) {
				problem->owner[counter] = event;
				return true;
			}
		}
	}
	*closed |= open;
	for_each_member(counter, open) {
		if (augment(problem, problem->owner[counter], closed)) {
			problem->owner[counter] = event;
			return true;
		}
	}
	return false;
}

static bool match(struct problem *problem, u32 set, u32 taken)
{
	for_each_member(event, set) {
		const struct pmu_constraint *constraint = &problem->constraints[event];

		if (!constraint->pair)
			continue;
		for_each_member(counter, constraint->counters & ~taken & ~(taken >> 1)) {
			if (match(problem, set & ~(1U << event), taken | 3U << counter)) {
				problem->owner[counter] = event;
				return true;
			}
		}
		return false;
	}

	for (u32 counter = 0; counter < COUNTERS; counter++)
		problem->owner[counter] = NOBODY;
	for_each_member(event, set) {
		u32 closed = taken;

		if (!augment(problem, event, &closed))
			return false;
	}
	return true;
}

/* How many values the set wants in an extra register. */
static u32 count_values(const struct problem *problem, u32 set, u32 extra_register)
{
	u32 values = 0, seen = 0;

	for_each_member(event, set) {
		bool repeated = false;

		if (problem->constraints[event].extra_register != extra_register)
			continue;
		for_each_member(other, seen)
			repeated |= problem->events[other].extra == problem->events[event].extra;
		values += !repeated;
		seen |= 1U << event;
	}
	return values;
}

static enum pmu_status solve(struct problem *problem, u32 set)
{
	for_each_member(event, set) {
		const struct pmu_constraint *constraint = &problem->constraints[event];

		if (constraint->extra_register &&
		    count_values(problem, set, constraint->extra_register) >
			    constraint->extra_values)
			return PMU_EXTRA_CONFLICT;
	}
	return match(problem, set, 0) ? PMU_OK : PMU_COUNTER_CONFLICT;
}

/* Drops each event without which the rest still fail. */
static enum pmu_status explain(struct problem *problem, u32 set, struct pmu_conflict *conflict)
{
	for (u32 event = PMU_MAX_EVENTS; event--;)
		if (solve(problem, set & ~(1U << event)) != PMU_OK)
			set &= ~(1U << event);

	conflict->events = set;
	for_each_member(event, set) {
		const struct pmu_constraint *constraint = &problem->constraints[event];

		conflict->counters |= constraint->counters | constraint->counters
								     << constraint->pair;
	}
	return solve(problem, set);
}

enum pmu_status pmu_assign(const struct pmu_info *info, const struct pmu_event *events, u32 count,
			   struct pmu_plan *plan, struct pmu_conflict *conflict)
{
	struct problem problem = { .events = events };

	*conflict = (struct pmu_conflict){ 0 };
	plan->count = 0;
	if (count > PMU_MAX_EVENTS)
		return PMU_TOO_MANY;

	for (u32 i = 0; i < count; i++) {
		enum pmu_status status = pmu_check_event(info, &events[i]);

		if (status != PMU_OK) {
			conflict->events = 1U << i;
			return status;
		}
		problem.constraints[i] = pmu_constraint_of(info, &events[i]);
	}
	if (solve(&problem, PMU_ONES(count)) != PMU_OK)
		return explain(&problem, PMU_ONES(count), conflict);

	for (u32 counter = 0; counter < COUNTERS; counter++) {
		u32 event = problem.owner[counter];

		if (event != NOBODY) {
			plan->events[event] = events[event];
			plan->counter[event] = counter;
		}
	}
	plan->count = count;
	return PMU_OK;
}

const char *pmu_needs_lease(const struct pmu_info *info, const struct pmu_plan *plan)
{
	for (u32 i = 0; i < plan->count; i++) {
		const char *reason = pmu_constraint_of(info, &plan->events[i]).needs_lease;

		if (reason)
			return reason;
		if (info->perf_only >> plan->counter[i] & 1)
			return "on this CPU one of the counters is reliable only under perf";
	}
	return NULL;
}
