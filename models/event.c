// SPDX-License-Identifier: GPL-2.0-or-later
/* One event: its checks, its limits and its raw code. */
#include "common.h"

#define LONGEST_PERIOD PMU_BIT(48)
/* A counter that is loaded with -1 can overflow before the write has taken effect. */
#define SHORTEST_PERIOD 2

struct pmu_constraint pmu_constraint_of(const struct pmu_info *info, const struct pmu_event *event)
{
	struct pmu_constraint constraint = {
		.counters = info->general,
		.shortest_period = SHORTEST_PERIOD,
	};

	info->model->constrain(info, event, &constraint);
	constraint.counters &= info->general | (u32)info->fixed << PMU_FIXED(0);
	if (event->counters || event->fixed)
		constraint.counters &= event->counters | (u32)event->fixed << PMU_FIXED(0);
	if (constraint.pair)
		constraint.counters &= info->general >> 1;
	return constraint;
}

enum pmu_status pmu_check_event(const struct pmu_info *info, const struct pmu_event *event)
{
	u8 switches = event->invert | event->edge | event->any_thread | event->user | event->kernel;
	struct pmu_constraint constraint;
	u64 config;

	if (!info->model)
		return PMU_NO_MODEL;
	if (switches > 1 || event->reserved || !(event->user | event->kernel) ||
	    !info->model->encode(info, event, &config))
		return PMU_BAD_FIELD;

	constraint = pmu_constraint_of(info, event);
	if (event->extra && !constraint.extra_register)
		return PMU_BAD_FIELD;
	if (!constraint.counters)
		return PMU_NO_COUNTER;
	if (event->period &&
	    (event->period < constraint.shortest_period || event->period > LONGEST_PERIOD))
		return PMU_BAD_PERIOD;
	return PMU_OK;
}

void pmu_period_limits(const struct pmu_info *info, const struct pmu_event *event, u64 *shortest,
		       u64 *longest)
{
	*shortest = pmu_constraint_of(info, event).shortest_period;
	*longest = LONGEST_PERIOD;
}

u32 pmu_event_counters(const struct pmu_info *info, const struct pmu_event *event)
{
	return pmu_constraint_of(info, event).counters;
}

bool pmu_counts_here(const struct pmu_info *info, const struct pmu_event *event)
{
	return !info->follows_node || !pmu_constraint_of(info, event).per_node;
}

u64 pmu_perf_config(const struct pmu_info *info, const struct pmu_event *event)
{
	u64 config = 0;

	info->model->encode(info, event, &config);
	return config;
}

enum pmu_status pmu_decode_config(const struct pmu_info *info, u64 config, struct pmu_event *event)
{
	struct pmu_event decoded = {
		.period = event->period,
		.extra = event->extra,
		.user = event->user,
		.kernel = event->kernel,
	};

	if (!info->model->decode(config, &decoded) || !info->model->encode(info, &decoded, &config))
		return PMU_BAD_FIELD;
	*event = decoded;
	return PMU_OK;
}

void pmu_cycles_event(const struct pmu_info *info, struct pmu_event *event)
{
	pmu_decode_config(info, info->model->cycles_config, event);
}
