// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/perf/handover.h"

#include <sys/ioctl.h>

#include "collect/perf/access.h"

/* Each change can cost a sample, so a CPU's events come on duty quickly but leave slowly. */
#define SHORT_LOOK_NS (20 * NS_PER_MS)
#define LONG_LOOK_NS NS_PER_S
/* At a low sample rate, a few switches in a short look would pass for many. */
#define MIN_SWITCHES 20ULL
/* A new task costs half a sample on average, so at this rate 1 % of the samples are missing. */
#define SAMPLES_PER_BIRTH 50
/* With these two, a single birth is forgotten after ten seconds. */
#define FADE_PER_SECOND 0.8
#define MIN_BIRTHS 0.1

/* Events that are read with a sample must go on counting for its task alone. */
static bool can_hand_over(const struct perf_set *set, size_t index)
{
	const struct perf_group *group = &set->groups.items[index];

	return group->may_hand_over && group->count == 1 && !group->whole_cpus &&
	       perf_group_bit(index);
}

bool handover_is_possible(const struct perf_set *set)
{
	for (size_t i = 0; i < set->groups.count; i++)
		if (can_hand_over(set, i))
			return true;
	return false;
}

/* Returns the descriptor or -1. The event reaches the ring only with its gate in place. */
static int open_reserve(struct handover *handover, struct perf_cpu *cpu, size_t group)
{
	struct perf_event_attr attr = *handover->set->groups.items[group].attrs;
	struct perf_event_fd event = { .group = group, .leads = true, .stands_by = true };
	__auto_close int fd = -1;
	u64 id;

	attr.inherit = 0;
	attr.exclude_idle = attr.type == PERF_TYPE_SOFTWARE;
	fd = perf_open(&attr, -1, cpu->number, -1, 0);
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_BPF, gate_program(handover->gate, true)) ||
	    ioctl(fd, PERF_EVENT_IOC_ID, &id) || map_set(&handover->reserve_ids, id, true))
		return -1;
	event.fd = take_fd(&fd);
	return perf_cpu_adopt(handover->set, cpu, event) ? -1 : event.fd;
}

static void open_reserves(struct handover *handover, size_t index)
{
	const struct perf_group *group = &handover->set->groups.items[index];
	u64 period = group->attrs->sample_period;

	if (group->attrs->type == PERF_TYPE_SOFTWARE)
		handover->period = min(handover->period ?: period, period);
	for (size_t i = 0; i < handover->set->cpus.count; i++) {
		struct perf_cpu *cpu = &handover->set->cpus.items[i];
		int fd = perf_group_is_on_cpu(group, cpu) ? open_reserve(handover, cpu, index) : -1;

		if (fd < 0)
			continue;
		handover->cpus[i].groups |= perf_group_bit(index);
		handover->cpus[i].fd = fd;
		handover->cpus[i].time = now_ns();
	}
}

void handover_open(struct handover *handover, struct perf_set *set, struct gate *gate)
{
	*handover = (struct handover){
		.set = set,
		.gate = gate,
		.cpus = calloc(set->cpus.count, sizeof(*handover->cpus)),
		.faded_at = now_ns(),
	};
	for (size_t i = 0; handover->cpus && i < set->groups.count; i++)
		if (can_hand_over(set, i))
			open_reserves(handover, i);
}

void handover_close(struct handover *handover)
{
	free(handover->cpus);
	map_free(&handover->reserve_ids);
}

static void switch_events(const struct perf_cpu *cpu, u64 groups, bool of_cpu,
			  unsigned long request)
{
	for (size_t i = 0; i < cpu->events.count; i++) {
		const struct perf_event_fd *event = &cpu->events.items[i];

		if (groups & perf_group_bit(event->group) && event->stands_by == of_cpu)
			ioctl(event->fd, request, 0);
	}
}

/* The old events stop first, so that no time is sampled twice. */
static void hand_over(struct perf_cpu *cpu, u64 groups, bool to_cpu)
{
	switch_events(cpu, groups, !to_cpu, PERF_EVENT_IOC_DISABLE);
	switch_events(cpu, groups, to_cpu, PERF_EVENT_IOC_ENABLE);
	cpu->handed_over = to_cpu ? groups : 0;
}

/* A CPU's events stop for good when the CPU goes offline. Those of tasks wait for its return. */
static bool has_died(const struct handover_cpu *own)
{
	u64 before = perf_read_group(own->fd).enabled_ns;

	return perf_read_group(own->fd).enabled_ns == before;
}

/* Once on duty a timer stays down to half the rate, so that it does not come and go. */
static bool switches_are_dear(const struct handover *handover, const struct perf_cpu *cpu,
			      u64 switches, u64 elapsed)
{
	return handover->period && switches * (cpu->handed_over ? 2 : 1) >
					   max(elapsed / handover->period, MIN_SWITCHES);
}

static void review_cpu(struct handover *handover, struct perf_cpu *cpu, struct handover_cpu *own)
{
	u64 now = now_ns(), elapsed = now - own->time, switches;
	bool many_births =
		handover->births > max(MIN_BIRTHS, handover->samples / SAMPLES_PER_BIRTH);
	bool on_duty = cpu->handed_over, wanted;

	/* A task that was being forked during a change may have inherited the old state. */
	if (own->unsettled && elapsed >= SHORT_LOOK_NS) {
		hand_over(cpu, own->groups, on_duty);
		own->unsettled = false;
	}
	if (!own->groups || own->fd < 0 ||
	    elapsed < (on_duty	   ? LONG_LOOK_NS :
		       many_births ? 0 :
				     SHORT_LOOK_NS))
		return;
	switches = gate_switches(handover->gate, cpu->number) - own->switches;
	own->switches += switches;
	own->time = now;
	wanted = handover->gate_is_sound &&
		 (many_births || switches_are_dear(handover, cpu, switches, elapsed));
	if (wanted && !on_duty)
		hand_over(cpu, own->groups, true);
	if (cpu->handed_over && has_died(own)) {
		if (on_duty)
			sink_warn(handover->set->sink,
				  "CPU %u went offline; its samples have a gap", cpu->number);
		own->fd = -1;
		wanted = false;
	}
	if (!wanted && cpu->handed_over)
		hand_over(cpu, own->groups, false);
	own->unsettled |= wanted != on_duty;
	handover->count += wanted && !on_duty;
}

void handover_review(struct handover *handover)
{
	if (!handover->cpus || !handover->set->started)
		return;
	for (; now_ns() - handover->faded_at >= NS_PER_S; handover->faded_at += NS_PER_S) {
		handover->births *= FADE_PER_SECOND;
		handover->samples *= FADE_PER_SECOND;
	}
	handover->gate_is_sound = gate_update(handover->gate);
	for (size_t i = 0; i < handover->set->cpus.count; i++)
		review_cpu(handover, &handover->set->cpus.items[i], &handover->cpus[i]);
}

bool handover_took(const struct handover *handover, u64 id)
{
	return map_get(&handover->reserve_ids, id);
}
