// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Every hit of a probe is a small perf sample. With -g each probe has a second event, which copies
 * the stack into rings of its own: a flood fills those, and then costs no copies and loses no call.
 */
#include "collect/probes/source.h"

#include <asm/perf_regs.h>
#include <fcntl.h>

#include "collect/perf/access.h"
#include "collect/perf/attributes.h"
#include "collect/perf/decode.h"
#include "collect/perf/set.h"
#include "collect/probes/calls.h"
#include "collect/probes/uprobes.h"

#define HITS_RING_SIZE (8ULL << 20)
#define RING_STACKS 120ULL
#define ALL_RINGS_SIZE (128ULL << 20)
#define RECORD_BYTES 2048 /* at most, without the stack copy */
#define MAX_STACKS_PER_SECOND 2000

/* What follows a struct perf_sample_start in a hit. */
struct hit_fields {
	u64 abi, sp;
	u64 stack_size, top;
};

struct probe {
	struct probe_source *source;
	u32 number; /* in the manifest */
	u32 stacks_left; /* until the next flush */
	struct perf_set stacks;
};

struct probe_source {
	struct source source;
	const struct source_setup *setup;
	struct uprobes uprobes;
	struct perf_set hits;
	struct probe_hit kinds[2 * COLLECT_MAX_PROBES]; /* of each group of that set */
	struct probe_calls calls;
	ARRAY(struct probe *) probes;
	union sample_buffer decoded;
};

static struct probe_source *probe_source(struct source *source)
{
	return container_of(source, struct probe_source, source);
}

static int take_hit(struct perf_set *set, struct perf_cpu *cpu,
		    const struct perf_event_header *record, struct err *err)
{
	struct probe_source *s = container_of(set, struct probe_source, hits);
	const struct perf_sample_start *start = (const void *)record;
	const struct hit_fields *fields = (const void *)(start + 1);
	size_t group =
		record->type == PERF_RECORD_SAMPLE ? map_get(&set->group_of_id, start->id) : 0;
	struct probe_hit hit;

	if (!group || record->size < sizeof(*start) + sizeof(*fields) || start->tid <= 0 ||
	    perf_set_is_duplicate(set, cpu, start))
		return 0;
	hit = s->kinds[group - 1];
	hit.pid = start->pid;
	hit.tid = start->tid;
	hit.time = start->time;
	hit.sp = fields->sp;
	hit.top = fields->top;
	return probe_calls_see(&s->calls, &hit, err);
}

/* A return that was lost, with the entry after it, would make one long call of two. */
static int report_hits(struct perf_set *set, const struct rec_header *record, struct err *err)
{
	return probe_calls_abandon(&container_of(set, struct probe_source, hits)->calls, true, err);
}

static int take_stack(struct perf_set *set, struct perf_cpu *cpu,
		      const struct perf_event_header *record, struct err *err)
{
	struct probe *probe = container_of(set, struct probe, stacks);
	struct rec_sample *sample = &probe->source->decoded.sample;
	const struct rec_user_state *state;
	struct probe_hit entry;
	u64 start, *section;

	if (record->type != PERF_RECORD_SAMPLE || !probe->stacks_left)
		return 0;
	perf_decode_sample(record, set->groups.items->attrs, &(struct source_setup){ 0 },
			   &probe->source->decoded);
	state = rec_sample_user_state(sample);
	if (sample->h.type != REC_RAW_SAMPLE || !state->stack_size)
		return 0;
	entry = (struct probe_hit){ HIT_ENTRY,	   probe->number,  sample->h.pid,
				    sample->h.tid, sample->h.time, state->regs[REC_REGISTER_SP] };
	memcpy(&entry.top, state->stack, sizeof(entry.top));
	start = probe_calls_find(&probe->source->calls, &entry);
	section = start ? sample_resize_section(sample, SECTION_PROBE, 2) : NULL;
	if (!section)
		return 0;
	section[0] = start;
	section[1] = probe->number;
	probe->stacks_left--;
	return set->sink->record(set->sink, &sample->h, err);
}

/* A call without a stack is still counted. */
static int report_stacks(struct perf_set *set, const struct rec_header *record, struct err *err)
{
	return 0;
}

static int start(struct source *source, struct err *err)
{
	struct probe_source *s = probe_source(source);
	int ret = perf_set_start(&s->hits, err);

	for (size_t i = 0; !ret && i < s->probes.count; i++)
		ret = perf_set_start(&s->probes.items[i]->stacks, err);
	return ret;
}

static void stop(struct source *source)
{
	struct probe_source *s = probe_source(source);

	for (size_t i = 0; i < s->probes.count; i++)
		perf_set_stop(&s->probes.items[i]->stacks);
	perf_set_stop(&s->hits);
}

static int drain(struct source *source, u64 until, struct err *err)
{
	struct probe_source *s = probe_source(source);
	int ret;

	probe_calls_forget(&s->calls);
	ret = perf_set_drain(&s->hits, until, err);
	for (size_t i = 0; !ret && i < s->probes.count; i++)
		ret = perf_set_drain(&s->probes.items[i]->stacks, until, err);
	return ret;
}

static void allow_stacks(struct probe_source *s)
{
	for (size_t i = 0; i < s->probes.count; i++)
		s->probes.items[i]->stacks_left = MAX_STACKS_PER_SECOND / 2;
}

static int flush(struct source *source, struct err *err)
{
	struct probe_source *s = probe_source(source);

	allow_stacks(s);
	return perf_set_settle(&s->hits, err) ?: probe_calls_abandon(&s->calls, false, err);
}

static void tick(struct source *source)
{
	struct probe_source *s = probe_source(source);

	perf_set_follow_cpus(&s->hits);
	for (size_t i = 0; i < s->probes.count; i++)
		perf_set_follow_cpus(&s->probes.items[i]->stacks);
}

static int finish(struct source *source, struct err *err)
{
	struct probe_source *s = probe_source(source);
	int ret = perf_set_settle(&s->hits, err) ?: probe_calls_abandon(&s->calls, true, err);

	if (s->hits.lost)
		sink_warn(
			s->hits.sink,
			"%llu entries and returns of probes were lost, so their counts are too low; raise --buffer-size, or probe a rarer function",
			s->hits.lost);
	return ret;
}

static void totals(struct source *source, struct source_totals *sum)
{
	sum->lost_trace_records += probe_source(source)->hits.lost;
}

static void close_source(struct source *source)
{
	struct probe_source *s = probe_source(source);

	for (size_t i = 0; i < s->probes.count; i++) {
		perf_set_close(&s->probes.items[i]->stacks);
		free(s->probes.items[i]);
	}
	array_free(&s->probes);
	perf_set_close(&s->hits);
	uprobes_close(&s->uprobes);
	probe_calls_free(&s->calls);
	free(s);
}

static const struct source_ops probe_ops = {
	.start = start,
	.stop = stop,
	.drain = drain,
	.flush = flush,
	.tick = tick,
	.finish = finish,
	.totals = totals,
	.close = close_source,
};

static void prepare_set(struct perf_set *set, const struct source_setup *setup, u64 ring_size,
			size_t sharers)
{
	set->cgroup_fd = setup->cgroup_fd >= 0 && perf_accepts_cgroup(setup->cgroup_fd) ?
				 setup->cgroup_fd :
				 -1;
	perf_set_choose_tasks(set, setup);
	set->ring_size =
		min(ring_size, ALL_RINGS_SIZE / sharers / max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
	set->largest_record = RECORD_BYTES;
}

static struct perf_event_attr *add_event(struct perf_set *set, u64 tracepoint)
{
	struct perf_group *group = array_add(&set->groups);

	if (!group)
		return NULL;
	*group = (struct perf_group){ "a probe", .count = 1 };
	*group->attrs = (struct perf_event_attr){ .size = sizeof(*group->attrs),
						  .type = PERF_TYPE_TRACEPOINT,
						  .config = tracepoint,
						  .sample_period = 1,
						  .sample_type = PERF_SAMPLE_IP,
						  .inherit = 1 };
	return group->attrs;
}

static int add_hits(struct probe_source *s, u64 tracepoint, struct probe_hit kind, struct err *err)
{
	struct perf_event_attr *attr = add_event(&s->hits, tracepoint);

	if (!attr)
		return fail_memory(err);
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = 1ULL << PERF_REG_X86_SP;
	attr->sample_stack_user = sizeof(u64);
	s->kinds[s->hits.groups.count - 1] = kind;
	return 0;
}

static int add_stacks(struct probe_source *s, u64 tracepoint, u32 number, struct err *err)
{
	const struct source_setup *setup = s->setup;
	struct probe *probe = calloc(1, sizeof(*probe));
	struct perf_event_attr *attr;

	if (!probe || !array_append(&s->probes, probe)) {
		free(probe);
		return fail_memory(err);
	}
	*probe = (struct probe){ s, number,
				 .stacks = { .take = take_stack, .report = report_stacks } };
	prepare_set(&probe->stacks, setup, RING_STACKS * setup->stack_size,
		    setup->config->probes.count);
	probe->stacks.largest_record += setup->stack_size;
	attr = add_event(&probe->stacks, tracepoint);
	if (!attr)
		return fail_memory(err);
	perf_choose_stack(attr, setup);
	return perf_set_open(&probe->stacks, err);
}

/* Returns its index. The runs of one recording share the list. */
static u32 list_probe(struct manifest *manifest, const struct probe_spec *spec)
{
	json_t *entry = json_pack("{s:s, s:s, s:b}", "name", spec->name, "file", spec->file,
				  "is_marker", spec->is_marker);
	json_t *list;
	u32 index = 0;

	if (!json_is_array(manifest_detail(manifest, DETAIL_PROBES)))
		manifest_set_detail(manifest, DETAIL_PROBES, json_array());
	list = manifest_detail(manifest, DETAIL_PROBES);
	while (index < json_array_size(list) && !json_equal(json_array_get(list, index), entry))
		index++;
	if (index == json_array_size(list))
		json_array_append(list, entry);
	json_decref(entry);
	return index;
}

static int define_probe(struct probe_source *s, const struct probe_spec *spec, u32 number, int fd,
			const struct probe_sites *sites, struct err *err)
{
	struct probe_hit kind = { spec->is_marker ? HIT_MARKER : HIT_ENTRY, number };
	u64 tracepoint = 0;
	int ret;

	for (size_t i = 0; i < s->hits.groups.count; i++)
		if (s->kinds[i].probe == number)
			return 0;
	if (sites->may_throw)
		sink_warn(s->hits.sink,
			  "an exception that passes through %s while it is probed ends the program",
			  spec->name);
	ret = uprobes_define(&s->uprobes, number, fd, sites, false, &tracepoint, err) ?:
		      add_hits(s, tracepoint, kind, err);
	if (!ret && s->setup->stack_size)
		ret = add_stacks(s, tracepoint, number, err);
	if (ret || spec->is_marker)
		return ret;
	kind.kind = HIT_RETURN;
	return uprobes_define(&s->uprobes, number, fd, sites, true, &tracepoint, err) ?:
		       add_hits(s, tracepoint, kind, err);
}

static int add_probe(struct probe_source *s, struct manifest *manifest, const char *text,
		     struct err *err)
{
	struct probe_sites sites = { 0 };
	__auto_close int fd = -1;
	struct probe_spec spec;
	int ret = probe_parse(text, &spec, err);

	if (ret)
		return ret;
	fd = open(spec.file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return fail_errno(err, "cannot probe %s", spec.file);
	ret = probe_find(&spec, fd, &sites, err);
	if (!ret && s->uprobes.control < 0)
		ret = uprobes_open(&s->uprobes, err);
	ret = ret ?: define_probe(s, &spec, list_probe(manifest, &spec), fd, &sites, err);
	array_free(&sites.list);
	return ret;
}

int probe_source_open(const struct source_setup *setup, struct manifest *manifest,
		      struct source **source, struct err *err)
{
	const struct collect_config *config = setup->config;
	struct probe_source *s = calloc(1, sizeof(*s));
	int ret = 0;

	if (!s)
		return fail_memory(err);
	s->setup = setup;
	s->uprobes = (struct uprobes){ -1, -1 };
	s->calls.sink = setup->sink;
	prepare_set(&s->hits, setup, HITS_RING_SIZE, 1);
	s->hits.ring_size = config->buffer_size ?: s->hits.ring_size;
	s->hits.in_order = true;
	s->hits.take = take_hit;
	s->hits.report = report_hits;
	for (size_t i = 0; !ret && i < config->probes.count; i++)
		ret = add_probe(s, manifest, config->probes.items[i], err);
	ret = ret ?: perf_set_open(&s->hits, err);
	if (ret) {
		close_source(&s->source);
		return ret;
	}
	allow_stacks(s);
	s->source = (struct source){ &probe_ops, s->hits.epoll_fd };
	*source = &s->source;
	return 0;
}

void probe_source_repair(struct source *source, struct rec_sample *sample)
{
	probe_calls_repair(&probe_source(source)->calls, sample);
}
