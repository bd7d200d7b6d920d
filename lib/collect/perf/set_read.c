// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading the rings of a set, and keeping account of what they could not hold. */
#include <poll.h>

#include "collect/perf/set.h"

/* How far a CPU's event may lag behind our clock before we ask whether the CPU has left. */
#define LAG_NS (20 * NS_PER_MS)

struct perf_lost {
	struct perf_event_header header;
	u64 id;
	u64 count;
};

static int count_lost(struct perf_set *set, struct perf_cpu *cpu, u64 total, u64 time,
		      struct err *err)
{
	struct rec_lost lost = {
		.h = { .type = REC_LOST, .size = sizeof(lost), .time = max(time, cpu->last_time) },
		.since = cpu->last_time,
		.count = total - cpu->lost_counted,
		.cpu = cpu->number,
	};

	if (total <= cpu->lost_counted)
		return 0;
	cpu->lost_counted = total;
	set->lost += lost.count;
	return set->report(set, &lost.h, err);
}

static int take_record(struct perf_set *set, struct perf_cpu *cpu,
		       const struct perf_event_header *record, u64 time, struct err *err)
{
	switch (record->type) {
	case PERF_RECORD_LOST:
		cpu->lost_announced += ((const struct perf_lost *)record)->count;
		return count_lost(set, cpu, cpu->lost_announced, time, err);
	case PERF_RECORD_THROTTLE:
		set->throttled++;
		return 0;
	default:
		cpu->last_time = time;
		return set->take(set, cpu, record, err);
	}
}

static int drain_cpu(struct perf_set *set, struct perf_cpu *cpu, u64 until, struct err *err)
{
	const struct perf_event_header *record;
	int ret = 0;

	if (!cpu->ring.page)
		return 0;
	cpu->was_full |= perf_ring_begin(&cpu->ring) + 2 * set->largest_record >= cpu->ring.size;
	while (!ret && (record = perf_ring_peek(&cpu->ring, set->spare))) {
		u64 time = record->type == PERF_RECORD_SAMPLE ?
				   ((const struct perf_sample_start *)record)->time :
				   perf_record_end(record)->time;

		if (time > until)
			break;
		ret = take_record(set, cpu, record, time, err);
		perf_ring_consume(&cpu->ring, record);
	}
	return ret;
}

int perf_set_drain(struct perf_set *set, u64 until, struct err *err)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < set->cpus.count; i++)
		ret = drain_cpu(set, &set->cpus.items[i], until, err);
	return ret;
}

struct perf_group_reading perf_read_group(int leader)
{
	struct perf_group_reading reading = { 0 };

	if (read(leader, &reading, sizeof(reading)) < 0)
		reading = (struct perf_group_reading){ 0 };
	return reading;
}

static int settle_cpu(struct perf_set *set, struct perf_cpu *cpu, struct err *err)
{
	u64 lost = 0;

	/* Reading an event interrupts its CPU, so a running set asks only when it has cause. */
	if (!set->counts_lost || (set->started && !cpu->was_full))
		return 0;
	cpu->was_full = false;
	for (size_t i = 0; i < cpu->events.count; i++)
		if (cpu->events.items[i].leads)
			lost += perf_read_group(cpu->events.items[i].fd).leader_lost;
	return count_lost(set, cpu, lost, now_ns(), err);
}

int perf_set_settle(struct perf_set *set, struct err *err)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < set->cpus.count; i++)
		ret = settle_cpu(set, &set->cpus.items[i], err);
	return ret;
}

static u64 enabled_ns(const struct perf_cpu *cpu)
{
	u64 words[2] = { 0 };

	return read(cpu->ring_fd, words, sizeof(words)) < 0 ? cpu->alive_ns : words[1];
}

/*
 * A CPU's events die with it and stay dead when it returns, which may be before we look. What
 * gives that away is that their clock stands still. Returns when it stopped, or 0.
 */
static u64 time_of_death(struct perf_cpu *cpu)
{
	u64 now = now_ns(), alive = enabled_ns(cpu);
	u64 reached = cpu->alive_at + (alive - cpu->alive_ns);

	if (reached + LAG_NS < now && enabled_ns(cpu) == alive)
		return reached;
	cpu->alive_ns = alive;
	cpu->alive_at = now;
	return 0;
}

static void report_cpu(struct perf_set *set, u32 number, bool online, u64 time)
{
	struct rec_cpu change = { { REC_CPU, 0, sizeof(change), time }, number, online };
	struct err ignored; /* a sink that fails will do so again at the next drain */

	set->report(set, &change.h, &ignored);
}

void perf_set_follow_cpus(struct perf_set *set)
{
	/* The events of a task wait for a CPU's return by themselves. */
	if (perf_set_has_tasks(set))
		return;
	for (size_t i = 0; i < set->cpus.count; i++) {
		struct perf_cpu *cpu = &set->cpus.items[i];
		u64 death = cpu->ring_fd < 0 ? 0 : time_of_death(cpu);
		struct err ignored;

		if (death) {
			drain_cpu(set, cpu, ~0ULL, &ignored);
			settle_cpu(set, cpu, &ignored);
			perf_cpu_close(cpu);
			report_cpu(set, cpu->number, false, death);
		}
		if (cpu->ring_fd < 0 && !perf_cpu_open(set, cpu, &ignored) && cpu->ring_fd >= 0)
			report_cpu(set, cpu->number, true, now_ns());
	}
}

double perf_set_share_counted(const struct perf_set *set, size_t group)
{
	bool whole_cpus = set->groups.items[group].whole_cpus;
	u64 enabled = 0, running = 0;

	/* The time that a task spends on other CPUs cannot be told from time without a counter. */
	if (!whole_cpus && (set->only_cpus->count || set->groups.items[group].cpus.count))
		return 1;
	for (size_t c = 0; c < set->cpus.count; c++) {
		const struct perf_cpu *cpu = &set->cpus.items[c];
		u64 enabled_here = 0;

		for (size_t i = 0; i < cpu->events.count; i++) {
			const struct perf_event_fd *event = &cpu->events.items[i];
			struct perf_group_reading reading;

			if (event->group != group || !event->leads)
				continue;
			reading = perf_read_group(event->fd);
			enabled_here += reading.enabled_ns;
			running += reading.running_ns;
		}
		enabled = whole_cpus ? enabled + enabled_here : max(enabled, enabled_here);
	}
	return enabled ? (double)running / enabled : 1;
}

u64 perf_set_watched_ns(const struct perf_set *set)
{
	u64 sum = 0;

	if (!perf_set_has_tasks(set) || set->may_overlap)
		return 0;
	for (size_t c = 0; c < set->cpus.count; c++) {
		const struct perf_cpu *cpu = &set->cpus.items[c];

		for (size_t i = 0; i < cpu->events.count; i++)
			if (!cpu->events.items[i].group && cpu->events.items[i].leads)
				sum += perf_read_group(cpu->events.items[i].fd).running_ns;
	}
	return sum;
}

/* An event hangs up when its task and every task that inherited it have ended. */
bool perf_set_tasks_ended(const struct perf_set *set)
{
	const struct perf_cpu *cpu = set->cpus.items;

	if (!perf_set_has_tasks(set) || !set->cpus.count)
		return false;
	for (size_t i = 0; i < cpu->events.count; i++) {
		struct pollfd event = { .fd = cpu->events.items[i].fd };

		if (poll(&event, 1, 0) <= 0 || !(event.revents & POLLHUP))
			return false;
	}
	return true;
}
