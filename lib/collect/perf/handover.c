// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/perf/handover.h"

#include <sys/ioctl.h>

#include "collect/perf/access.h"

/* Each change can cost a sample, so a CPU's timer comes on duty quickly but leaves slowly. */
#define SHORT_LOOK_NS (20 * NS_PER_MS)
#define LONG_LOOK_NS NS_PER_S
/* At a low sample rate, a few switches in a short look would pass for many. */
#define FEWEST_SWITCHES 20ULL

int handover_group(const struct perf_set *set)
{
	for (size_t i = 0; i < set->groups.count; i++) {
		const struct perf_group *group = &set->groups.items[i];

		/* Events that are read with a sample must go on counting for its task alone. */
		if (group->attrs->type == PERF_TYPE_SOFTWARE &&
		    group->attrs->config == PERF_COUNT_SW_CPU_CLOCK && group->count == 1 &&
		    !group->whole_cpus)
			return i;
	}
	return -1;
}

/* Returns the descriptor or -1. It reaches the ring only with its gate in place. */
static int open_timer(const struct handover *handover, struct perf_cpu *cpu, int program, u64 *id)
{
	struct perf_event_attr attr = *handover->set->groups.items[handover->group].attrs;
	struct perf_event_fd event = { .group = handover->group, .leads = true, .stands_by = true };
	__auto_close int fd = -1;

	attr.inherit = 0;
	attr.exclude_idle = 1;
	fd = perf_open(&attr, -1, cpu->number, -1, 0);
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_BPF, program) ||
	    ioctl(fd, PERF_EVENT_IOC_ID, id))
		return -1;
	event.fd = take_fd(&fd);
	return perf_cpu_adopt(handover->set, cpu, event) ? -1 : event.fd;
}

void handover_open(struct handover *handover, struct perf_set *set,
		   const struct trace_backend *gate)
{
	int group = handover_group(set), program = trace_bpf_gate(gate);
	const struct perf_event_attr *attr;

	if (group < 0 || program < 0)
		return;
	attr = set->groups.items[group].attrs;
	*handover = (struct handover){
		.set = set,
		.gate = gate,
		.group = group,
		.period = attr->freq ? NS_PER_S / attr->sample_freq : attr->sample_period,
		.cpus = calloc(set->cpus.count, sizeof(*handover->cpus)),
	};
	for (size_t i = 0; handover->cpus && i < set->cpus.count; i++) {
		struct handover_cpu *own = &handover->cpus[i];

		own->fd = open_timer(handover, &set->cpus.items[i], program, &own->id);
		own->time = now_ns();
	}
}

void handover_close(struct handover *handover)
{
	free(handover->cpus);
}

static void switch_timers(const struct handover *handover, const struct perf_cpu *cpu, bool of_cpu,
			  unsigned long request)
{
	for (size_t i = 0; i < cpu->events.count; i++) {
		const struct perf_event_fd *event = &cpu->events.items[i];

		if (event->group == handover->group && event->stands_by == of_cpu)
			ioctl(event->fd, request, 0);
	}
}

/* The old timer stops first, so that no time is sampled twice. */
static void change_shift(const struct handover *handover, const struct perf_cpu *cpu, bool to_cpu)
{
	switch_timers(handover, cpu, !to_cpu, PERF_EVENT_IOC_DISABLE);
	switch_timers(handover, cpu, to_cpu, PERF_EVENT_IOC_ENABLE);
}

/* A CPU's timer stops for good when the CPU goes offline. Those of tasks wait for its return. */
static bool has_died(const struct handover_cpu *own)
{
	u64 before = perf_read_group(own->fd).enabled_ns;

	return perf_read_group(own->fd).enabled_ns == before;
}

static void review_cpu(struct handover *handover, const struct perf_cpu *cpu,
		       struct handover_cpu *own)
{
	u64 now = now_ns(), elapsed = now - own->time, switches;
	bool wanted;

	/* A task that was being forked during a change may have inherited the old state. */
	if (own->unsettled && elapsed >= SHORT_LOOK_NS) {
		change_shift(handover, cpu, own->on_duty);
		own->unsettled = false;
	}
	if (own->fd < 0 || elapsed < (own->on_duty ? LONG_LOOK_NS : SHORT_LOOK_NS))
		return;
	switches = trace_bpf_followed_switches(handover->gate, cpu->number) - own->switches;
	own->switches += switches;
	own->time = now;
	/* Once on duty it stays down to half the rate, so that it does not come and go. */
	wanted = switches * (own->on_duty ? 2 : 1) >
		 max(elapsed / handover->period, FEWEST_SWITCHES);
	if (own->on_duty && has_died(own)) {
		sink_warn(handover->set->sink, "CPU %u went offline; its samples have a gap",
			  cpu->number);
		own->fd = -1;
		wanted = false;
	}
	if (wanted == own->on_duty)
		return;
	change_shift(handover, cpu, wanted);
	own->on_duty = wanted;
	own->unsettled = true;
	handover->count += wanted;
}

void handover_review(struct handover *handover)
{
	if (!handover->cpus || !handover->set->started)
		return;
	for (size_t i = 0; i < handover->set->cpus.count; i++)
		review_cpu(handover, &handover->set->cpus.items[i], &handover->cpus[i]);
}

bool handover_took(const struct handover *handover, const struct perf_cpu *cpu, u64 id)
{
	return handover->cpus && handover->cpus[cpu - handover->set->cpus.items].id == id;
}
