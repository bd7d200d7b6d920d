// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading the rings of a set, and keeping account of what they could not hold. */
#include <poll.h>

#include "collect/perf/set.h"

/* How far a CPU's event may lag behind our clock before we ask whether the CPU has left. */
#define LAG_NS (20 * NS_PER_MS)
#define NO_RECORD (~0ULL)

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

bool perf_set_is_duplicate(struct perf_set *set, const struct perf_cpu *cpu,
			   const struct perf_sample_start *start)
{
	u64 key, owner;

	if (!set->may_overlap)
		return false;
	key = (u64)(u32)start->tid << 32 | cpu->number << 8 | map_get(&set->group_of_id, start->id);
	owner = map_get(&set->owners, key);
	if (!owner)
		map_remember(&set->owners, key, start->id);
	return owner && owner != start->id;
}

static bool keep_frames(struct perf_cpu *cpu, const struct perf_event_header *record)
{
	const struct perf_sample_start *start = (const void *)record;
	const u32 *raw = (const u32 *)(start + 1); /* a size, then bytes */

	if (!cpu->frames_id || record->type != PERF_RECORD_SAMPLE || start->id != cpu->frames_id)
		return false;
	pending_frames_keep(&cpu->frames, start->tid, start->time, raw + 1, *raw);
	return true;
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
		return keep_frames(cpu, record) ? 0 : set->take(set, cpu, record, err);
	}
}

static u64 record_time(const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return ((const struct perf_sample_start *)record)->time;
	return perf_record_end(record)->time;
}

static void begin_drain(struct perf_set *set, struct perf_cpu *cpu)
{
	cpu->next_time = cpu->ring.page ? 0 : NO_RECORD;
	if (cpu->ring.page)
		cpu->was_full |=
			perf_ring_begin(&cpu->ring) + 2 * set->largest_record >= cpu->ring.size;
}

/* Takes a ring's records up to that time, and notes the time of the next. */
static int take_until(struct perf_set *set, struct perf_cpu *cpu, u64 until, struct err *err)
{
	int ret = 0;

	while (!ret && cpu->next_time != NO_RECORD) {
		const struct perf_event_header *record = perf_ring_peek(&cpu->ring, set->spare);

		cpu->next_time = record ? record_time(record) : NO_RECORD;
		if (!record || cpu->next_time > until)
			break;
		ret = take_record(set, cpu, record, cpu->next_time, err);
		perf_ring_consume(&cpu->ring, record);
	}
	return ret;
}

static int take_in_order(struct perf_set *set, u64 until, struct err *err)
{
	int ret = 0;

	while (!ret) {
		struct perf_cpu *earliest = NULL;

		for (size_t i = 0; i < set->cpus.count; i++)
			if (set->cpus.items[i].next_time <
			    (earliest ? earliest->next_time : NO_RECORD))
				earliest = &set->cpus.items[i];
		if (!earliest || earliest->next_time > until)
			break;
		ret = take_until(set, earliest, earliest->next_time, err);
	}
	return ret;
}

int perf_set_drain(struct perf_set *set, u64 until, struct err *err)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < set->cpus.count; i++) {
		begin_drain(set, &set->cpus.items[i]);
		if (!set->in_order)
			ret = take_until(set, &set->cpus.items[i], until, err);
	}
	return ret || !set->in_order ? ret : take_in_order(set, until, err);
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
	u64 lost = cpu->lost_by_closed;

	/* Reading an event interrupts its CPU, so a running set asks only when it has cause. */
	if (!set->counts_lost || (set->started && !cpu->was_full))
		return 0;
	cpu->was_full = false;
	if (cpu->frames_id)
		lost += perf_read_group(cpu->frames_fd).leader_lost;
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
			begin_drain(set, cpu);
			take_until(set, cpu, ~0ULL, &ignored);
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
	u64 sum = set->watched_by_closed_ns;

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
static bool has_hung_up(const struct perf_event_fd *event)
{
	struct pollfd answer = { .fd = event->fd };

	return poll(&answer, 1, 0) > 0 && answer.revents & POLLHUP;
}

void perf_cpu_prune(struct perf_set *set, struct perf_cpu *cpu)
{
	bool group_is_dead = false;
	size_t kept = 0;

	for (size_t i = 0; i < cpu->events.count; i++) {
		struct perf_event_fd event = cpu->events.items[i];

		if (event.leads)
			group_is_dead = has_hung_up(&event);
		if (!group_is_dead) {
			cpu->events.items[kept++] = event;
			continue;
		}
		if (event.leads) {
			struct perf_group_reading last = perf_read_group(event.fd);

			cpu->lost_by_closed += set->counts_lost ? last.leader_lost : 0;
			set->watched_by_closed_ns += event.group ? 0 : last.running_ns;
		}
		close(event.fd);
	}
	cpu->events.count = kept;
}

bool perf_set_tasks_ended(const struct perf_set *set)
{
	const struct perf_cpu *cpu = set->cpus.items;

	if (!perf_set_has_tasks(set) || !set->cpus.count)
		return false;
	for (size_t i = 0; i < cpu->events.count; i++)
		if (!has_hung_up(&cpu->events.items[i]))
			return false;
	return true;
}
