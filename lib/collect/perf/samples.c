// SPDX-License-Identifier: GPL-2.0-or-later
/* Samples from perf_event_open(). */
#include "collect/perf/access.h"
#include "collect/perf/attributes.h"
#include "collect/perf/decode.h"
#include "collect/perf/handover.h"
#include "collect/perf/sources.h"
#include "collect/procfs.h"
#include "collect/ibs.h"

#define RING_SIZE (256 << 10)
/* With stack copies, a ring holds this many samples, unless all together would pass the next. */
#define RING_STACKS 240
#define ALL_RINGS_SIZE (512 << 20)
#define SAMPLE_BYTES 2048 /* at most, without its stack copy */
#define FAIR_SHARE 0.9

struct sample_source {
	struct source source;
	const struct source_setup *setup;
	/* For each group of the set, what it samples. */
	struct {
		u8 event, code;
	} origins[COLLECT_MAX_EVENTS * EVENT_MAX_CORE_KINDS];
	struct map readings; /* the previous one of each value event, plus one */
	bool has_ibs;
	struct ibs_part ibs_part;
	u64 samples;
	struct perf_set set;
	struct handover handover;
	union sample_buffer decoded;
};

static struct sample_source *sample_source(struct source *source)
{
	return container_of(source, struct sample_source, source);
}

/* A task has counters of its own on each CPU; whole CPUs have one each. */
static void subtract_previous(struct sample_source *s, struct rec_sample *sample, u64 id,
			      bool whole_cpus)
{
	u64 *readings = sample->words + sample->depth + s->setup->value_register_count;

	for (size_t i = 0; i < s->setup->value_event_count; i++) {
		u64 key = hash_mix(hash_mix(id, i), whole_cpus ? 0 : sample->h.tid);
		u64 previous = (map_get(&s->readings, key) ?: 1) - 1;

		map_remember(&s->readings, key, readings[i] + 1);
		if (readings[i] >= previous)
			readings[i] -= previous;
	}
}

static int take(struct perf_set *set, struct perf_cpu *cpu, const struct perf_event_header *record,
		struct err *err)
{
	struct sample_source *s = container_of(set, struct sample_source, set);
	const struct perf_sample_start *start = (const void *)record;
	size_t index =
		record->type == PERF_RECORD_SAMPLE ? map_get(&set->group_of_id, start->id) : 0;
	const struct perf_group *group;
	const struct event *event;

	if (!index--)
		return 0;
	group = &set->groups.items[index];
	event = &s->setup->events[s->origins[index].event];
	if (handover_took(&s->handover, start->id)) {
		/* The CPU's timer can catch a task so late in its exit that it has no id. */
		if (start->pid <= 0 || start->tid <= 0)
			return 0;
	} else if (perf_set_is_duplicate(set, cpu, start)) {
		return 0;
	}
	perf_decode_sample(record, group->attrs, s->setup, &s->decoded);
	s->decoded.sample.cpu = cpu->number;
	pending_frames_give(&cpu->frames, &s->decoded.sample);
	subtract_previous(s, &s->decoded.sample, start->id, group->whole_cpus);
	if (event_is_ibs(event))
		return collect_ibs_sample(s->setup, s->ibs_part, event->kind, &s->decoded.sample,
					  &s->samples, err);
	/* IBS cannot tell the kernel from user space. */
	if (group->may_widen &&
	    !(s->decoded.sample.h.flags & REC_SAMPLE_KERNEL ? event->kernel : event->user))
		return 0;
	s->handover.samples += index == 0;
	s->decoded.sample.event =
		s->setup->event_ids[s->origins[index].event][s->origins[index].code];
	s->samples++;
	return set->sink->record(set->sink, &s->decoded.sample.h, err);
}

static int report(struct perf_set *set, const struct rec_header *record, struct err *err)
{
	const struct rec_cpu *change = (const void *)record;

	if (record->type == REC_CPU && !change->online)
		sink_warn(set->sink, "CPU %d went offline; its samples have a gap", change->cpu);
	return set->sink->record(set->sink, record, err);
}

static int start(struct source *source, struct err *err)
{
	return perf_set_start(&sample_source(source)->set, err);
}

static void stop(struct source *source)
{
	perf_set_stop(&sample_source(source)->set);
}

static int drain(struct source *source, u64 until, struct err *err)
{
	struct sample_source *s = sample_source(source);

	handover_review(&s->handover);
	return perf_set_drain(&s->set, until, err);
}

static int flush(struct source *source, struct err *err)
{
	struct perf_set *set = &sample_source(source)->set;

	if (set->throttled)
		sink_warn(
			set->sink,
			"the kernel throttled sampling, so busy periods are under-counted; sample less often");
	set->throttled = 0;
	return perf_set_settle(set, err);
}

static void tick(struct source *source)
{
	perf_set_follow_cpus(&sample_source(source)->set);
}

static int finish(struct source *source, struct err *err)
{
	struct sample_source *s = sample_source(source);

	for (size_t i = 0; i < s->set.groups.count; i++) {
		const struct event *event = &s->setup->events[s->origins[i].event];
		double share =
			event->kind == EVENT_COUNTER ? perf_set_share_counted(&s->set, i) : 1;

		if (share < FAIR_SHARE)
			sink_warn(
				s->set.sink,
				"%s had a counter for only %.0f %% of the time; choose fewer events, or stop the other users of the PMU",
				event->name, 100 * share);
	}
	return flush(source, err);
}

static void totals(struct source *source, struct source_totals *sum)
{
	struct sample_source *s = sample_source(source);

	sum->samples += s->samples;
	sum->lost_samples += s->set.lost;
}

static void describe(struct source *source, struct manifest *manifest)
{
	const struct handover *handover = &sample_source(source)->handover;

	if (handover->cpus)
		manifest_set_detail(manifest, "timer_handovers", json_integer(handover->count));
}

static void close_samples(struct source *source)
{
	struct sample_source *s = sample_source(source);

	handover_close(&s->handover);
	perf_set_close(&s->set);
	map_free(&s->readings);
	free(s);
}

static const struct source_ops sample_ops = {
	.start = start,
	.stop = stop,
	.drain = drain,
	.flush = flush,
	.tick = tick,
	.finish = finish,
	.totals = totals,
	.describe = describe,
	.close = close_samples,
};

static void add_value_events(struct perf_group *group, const char *pmu,
			     const struct source_setup *setup)
{
	for (size_t i = 0; i < setup->value_event_count; i++) {
		const struct event *event = &setup->value_events[i];
		struct perf_event_attr *attr = &group->attrs[group->count++];
		unsigned int code = event->nr_codes - 1;

		while (code && strcmp(event->codes[code].pmu, pmu))
			code--;
		event_attr(event, code, attr);
		attr->sample_period = 0;
	}
}

/* Before Linux 6.12, an event that reads others at each sample cannot be inherited. */
static bool can_inherit(const struct source_setup *setup)
{
	struct perf_event_attr probe = perf_dummy();

	probe.inherit = 1;
	probe.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
	if (!setup->value_event_count || !setup->config->filter.pids.count || setup->whole_cpus ||
	    perf_accepts(&probe))
		return true;
	sink_warn(
		setup->sink,
		"with events in --values, this kernel leaves out threads and processes that start later; use Linux 6.12, or --system-wide");
	return false;
}

static int add_group(struct sample_source *s, size_t index, size_t code, bool inherit,
		     struct err *err)
{
	const struct event *event = &s->setup->events[index];
	const char *pmu = event->codes[code].pmu;
	const char *caveat = event_caveat(event);
	struct perf_group *group = array_add(&s->set.groups);
	char path[128];

	if (!group)
		return fail_memory(err);
	if (caveat)
		sink_warn(s->setup->sink, "%s", caveat);
	s->origins[s->set.groups.count - 1].event = index;
	s->origins[s->set.groups.count - 1].code = code;
	group->name = event->name;
	group->may_widen = perf_samples_by_ibs(event, s->has_ibs);
	group->may_hand_over =
		event->kind == EVENT_TIMER || (event->kind == EVENT_COUNTER && !event->precise);
	perf_sampling_attr(&group->attrs[group->count++], event, code, s->setup, s->has_ibs);
	group->attrs->inherit = inherit;
	if (event_is_ibs(event))
		s->ibs_part = collect_ibs_part();
	add_value_events(group, pmu, s->setup);
	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/cpus", pmu);
	return *pmu && !access(path, R_OK) ? sys_cpu_list(path, &group->cpus, err) : 0;
}

static int add_groups(struct sample_source *s, struct err *err)
{
	bool inherit = can_inherit(s->setup);
	u32 kinds = 0;
	int ret = 0;

	for (size_t i = 0; i < s->setup->event_count; i++) {
		const struct event *event = &s->setup->events[i];

		if (event_is_ibs(event) && kinds & 1U << event->kind)
			continue;
		kinds |= 1U << event->kind;
		for (size_t code = 0; !ret && code < event->nr_codes; code++)
			ret = add_group(s, i, code, inherit, err);
	}
	return ret;
}

static u64 default_ring_size(const struct source_setup *setup)
{
	u64 fair = ALL_RINGS_SIZE / max(sysconf(_SC_NPROCESSORS_ONLN), 1L);

	return max((u64)RING_SIZE, min((u64)RING_STACKS * setup->stack_size, fair / 2));
}

int perf_samples_open(const struct source_setup *setup, struct source **source, struct err *err)
{
	const struct collect_config *config = setup->config;
	struct sample_source *s = calloc(1, sizeof(*s));
	struct err ignored;
	struct perf_set *set;
	int ret;

	if (!s)
		return fail_memory(err);
	s->setup = setup;
	s->has_ibs = !ibs_available(&ignored);
	set = &s->set;
	perf_set_choose_tasks(set, setup);
	set->cgroup_fd = setup->cgroup_fd;
	set->ring_size = config->buffer_size ?: default_ring_size(setup);
	set->largest_record = SAMPLE_BYTES + setup->stack_size;
	set->watershed = config->buffer_watershed;
	set->take = take;
	set->report = report;
	ret = add_groups(s, err) ?: perf_set_open(set, err);
	if (ret) {
		close_samples(&s->source);
		return ret;
	}
	if (set->ring_size < config->buffer_size)
		sink_warn(
			setup->sink,
			"the sample rings were shrunk to %s to fit the limits on memory; raise ulimit -l, or ulimit -v",
			format_bytes(set->ring_size).text);
	s->source = (struct source){ &sample_ops, set->epoll_fd };
	*source = &s->source;
	return 0;
}

bool perf_samples_want_gate(struct source *source)
{
	const struct sample_source *s = sample_source(source);

	return s->setup->whole_cpus || handover_is_possible(&s->set);
}

void perf_samples_use_gate(struct source *source, struct gate *gate)
{
	struct sample_source *s = sample_source(source);

	/* Narrowing only saves work here, since the collector filters the samples again. */
	perf_set_use_gate(&s->set, gate, gate_program(gate, s->setup->whole_cpus), false);
	if (!s->setup->whole_cpus && handover_is_possible(&s->set))
		handover_open(&s->handover, &s->set, gate);
}

bool perf_samples_need_filter(struct source *source)
{
	const struct sample_source *s = sample_source(source);

	for (size_t i = 0; i < s->set.groups.count; i++)
		if (s->set.groups.items[i].whole_cpus)
			return filter_has_tasks(&s->setup->config->filter);
	return false;
}

void perf_samples_see_birth(struct source *source)
{
	sample_source(source)->handover.births++;
}

void perf_samples_attach(struct source *source, u32 pid)
{
	struct sample_source *s = sample_source(source);
	bool is_chosen_thread = id_list_has(s->set.tids, pid);
	struct err why;

	if (!is_chosen_thread && !s->set.pids->count)
		return;
	if (perf_set_attach(&s->set, pid, !is_chosen_thread, &why))
		sink_warn(s->set.sink, "a privileged program is not sampled: %s", why.message);
}
