// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * User stacks of waits. The gate picks a wait once its length is known, and perf copies the stack
 * of the thread as it resumes, and that of its waker. They go to the unwinder like any sample.
 */
#include "collect/perf/attributes.h"
#include "collect/perf/decode.h"
#include "collect/perf/sources.h"
#include "collect/sleepers.h"
#include "driver/bpf/gate.h"

/* The unwinder takes a few hundredths of a CPU for this many. */
#define MAX_STACKS_PER_SECOND 2000
#define MAX_WAIT_SHIFT 33
#define REVIEW_NS (50 * NS_PER_MS)
/* A ring holds this many stacks, unless all together would pass the next. */
#define RING_STACKS 240ULL
#define ALL_RINGS_SIZE (128ULL << 20)
#define RECORD_BYTES 2048 /* at most, without the stack copy */

struct wait_source {
	struct source source;
	const struct source_setup *setup;
	struct gate *gate;
	u64 stacks;
	u32 shift;
	/* As of the latest review: */
	u64 reviewed_at;
	u64 picked;
	struct perf_set set;
	union sample_buffer decoded;
};

static struct wait_source *wait_source(struct source *source)
{
	return container_of(source, struct wait_source, source);
}

static int take(struct perf_set *set, struct perf_cpu *cpu, const struct perf_event_header *record,
		struct err *err)
{
	struct wait_source *waits = container_of(set, struct wait_source, set);
	struct rec_sample *sample = &waits->decoded.sample;

	if (record->type != PERF_RECORD_SAMPLE)
		return 0;
	perf_decode_sample(record, set->groups.items->attrs, &(struct source_setup){ 0 },
			   &waits->decoded);
	pending_frames_give(&cpu->frames, sample);
	/* A kernel thread has no user stack, nor has a task late in its exit. */
	if (sample->h.type != REC_RAW_SAMPLE || !rec_sample_user_state(sample)->stack_size ||
	    sample->h.tid <= 0)
		return 0;
	sample->cpu = cpu->number;
	waits->stacks++;
	return set->sink->record(set->sink, &sample->h, err);
}

static void set_outputs(const struct wait_source *waits)
{
	for (size_t i = 0; i < waits->set.cpus.count; i++) {
		const struct perf_cpu *cpu = &waits->set.cpus.items[i];

		if (cpu->events.count)
			gate_set_output(waits->gate, cpu->number, cpu->events.items->fd);
	}
}

/* A lost stack is no lost sample: its wait is still in the trace. */
static int report(struct perf_set *set, const struct rec_header *record, struct err *err)
{
	if (record->type == REC_CPU)
		set_outputs(container_of(set, struct wait_source, set));
	return 0;
}

static int start(struct source *source, struct err *err)
{
	struct wait_source *waits = wait_source(source);

	waits->reviewed_at = now_ns();
	return perf_set_start(&waits->set, err);
}

static void stop(struct source *source)
{
	perf_set_stop(&wait_source(source)->set);
}

/* Each step of the shift halves or doubles the chance that a short wait is picked. */
static void review_rate(struct wait_source *waits)
{
	u64 elapsed = now_ns() - waits->reviewed_at;
	u64 picked = waits->stacks + waits->set.lost - waits->picked;
	u64 allowed = MAX_STACKS_PER_SECOND * max(elapsed, REVIEW_NS) / NS_PER_S;
	u32 shift = waits->shift;

	if (elapsed < REVIEW_NS)
		return;
	for (u64 expected = picked; expected > allowed && shift < MAX_WAIT_SHIFT; expected /= 2)
		shift++;
	if (picked < allowed / 3 && shift > GATE_MIN_WAIT_SHIFT)
		shift--;
	if (shift != waits->shift)
		gate_set_wait_shift(waits->gate, shift);
	waits->shift = shift;
	waits->picked += picked;
	waits->reviewed_at += elapsed;
}

static int drain(struct source *source, u64 until, struct err *err)
{
	struct wait_source *waits = wait_source(source);
	int ret = perf_set_drain(&waits->set, until, err);

	review_rate(waits);
	return ret;
}

static void tick(struct source *source)
{
	perf_set_follow_cpus(&wait_source(source)->set);
}

/* A thread that is still asleep has not resumed, so its stack is read from outside. */
static int copy_sleepers(struct source *source, struct err *err)
{
	struct wait_source *waits = wait_source(source);
	__cleanup(map_free) struct map left_at = { 0 };

	if (gate_list_threads(waits->gate, &left_at))
		return fail_memory(err);
	return sleepers_copy_stacks(waits->setup, &left_at, &waits->stacks, err);
}

static int finish(struct source *source, struct err *err)
{
	struct wait_source *waits = wait_source(source);
	int ret = perf_set_settle(&waits->set, err);

	if (waits->set.lost > waits->stacks / 100)
		sink_warn(
			waits->set.sink,
			"%llu of %llu stacks of waits were dropped, so some waits have only frame pointers' stacks; lower --stack-size",
			waits->set.lost, waits->set.lost + waits->stacks);
	return ret ?: copy_sleepers(source, err);
}

static void describe(struct source *source, struct manifest *manifest)
{
	manifest_set_detail(manifest, "wait_stacks", json_true());
}

static void close_waits(struct source *source)
{
	perf_set_close(&wait_source(source)->set);
	free(wait_source(source));
}

static const struct source_ops wait_ops = {
	.start = start,
	.stop = stop,
	.drain = drain,
	.dump = copy_sleepers,
	.tick = tick,
	.finish = finish,
	.describe = describe,
	.close = close_waits,
};

static int open_set(struct wait_source *waits, struct err *err)
{
	static const id_list none;
	const struct source_setup *setup = waits->setup;
	struct perf_set *set = &waits->set;
	struct perf_group *group = array_add(&set->groups);

	set->sink = setup->sink;
	set->pids = set->tids = &none;
	set->only_cpus = &setup->config->filter.cpus;
	set->cgroup_fd = set->epoll_fd = -1;
	set->ring_size = min(RING_STACKS * setup->stack_size,
			     ALL_RINGS_SIZE / max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
	set->largest_record = RECORD_BYTES + setup->stack_size;
	set->take = take;
	set->report = report;
	if (!group)
		return fail_memory(err);
	group->name = "the stacks of waits";
	perf_wait_attr(&group->attrs[group->count++], setup);
	return perf_set_open(set, err);
}

int perf_waits_open(const struct source_setup *setup, struct gate *gate, struct source **source,
		    struct err *err)
{
	struct wait_source *waits;
	int ret;

	if (!gate)
		return fail(err, -EPERM,
			    "their BPF programs cannot be loaded; opcontrol --check may say why");
	if (!gate_hook_waits(gate))
		return fail(
			err, -EOPNOTSUPP,
			"this kernel has no hook for them; use Linux 6.16, or one with kprobes");
	waits = calloc(1, sizeof(*waits));
	if (!waits)
		return fail_memory(err);
	waits->setup = setup;
	waits->gate = gate;
	waits->shift = GATE_MIN_WAIT_SHIFT;
	ret = open_set(waits, err);
	if (ret) {
		close_waits(&waits->source);
		return ret;
	}
	set_outputs(waits);
	perf_set_use_gate(&waits->set, gate, -1, true);
	waits->source = (struct source){ &wait_ops, waits->set.epoll_fd };
	*source = &waits->source;
	return 0;
}
