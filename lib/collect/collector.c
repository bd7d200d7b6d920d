// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/collector.h"

#include "collect/argument_watch.h"
#include "collect/bpf/hazard.h"
#include "collect/cgroup_filter.h"
#include "collect/cpu_account.h"
#include "collect/driver/driver.h"
#include "collect/perf/access.h"
#include "collect/perf/sources.h"
#include "collect/plan.h"
#include "collect/probes/source.h"
#include "collect/procfs.h"
#include "collect/python/processes.h"
#include "collect/trace/source.h"

#define DRAIN_INTERVAL_MS 100
/* Task events wake us at once, so a storm of them is met with a rest after each wake. */
#define TASK_REST_NS (5 * NS_PER_MS)

struct collector {
	struct sink inlet; /* what the sources write to; it filters samples for the sink */
	struct sink
		side_inlet; /* for waits and probes, to which the filters of samples do not apply */
	struct sink *sink;
	struct manifest *manifest;
	const struct collect_config *config;
	struct plan plan;
	struct source_setup perf_setup, driver_setup; /* each with its share of the events */
	struct source_setup side_setup;
	struct gate *gate;
	struct python_processes pythons;
	bool on_driver;
	/* In the order of draining: task events go before the samples that need them. */
	struct source *sources[COLLECTOR_POLL_ROOM];
	size_t source_count;
	struct source *tasks;
	struct source *perf_samples;
	struct source *probes;
	bool filters_tasks;
	bool filters_cgroup;
	struct cgroup_filter cgroup;
	bool keeps_arguments;
	struct argument_watch arguments;
	struct cpu_account account;
	u64 watched_before_ns; /* by the task events, which start before the account does */
	bool cpu_has_returned;
	u64 drained_until;
	u64 next_tick;
	u64 tasks_rest_until;
	u64 unwanted_samples;
};

#define for_each_source(collector, source) \
	for (size_t i_ = 0;                \
	     i_ < (collector)->source_count && ((source) = (collector)->sources[i_]); i_++)

/* Calls one operation of each source that has it, until one fails. */
#define call_sources(collector, op, ...)                                       \
	({                                                                     \
		struct source *source_;                                        \
		int ret_ = 0;                                                  \
                                                                               \
		for_each_source(collector, source_) {                          \
			if (!ret_ && source_->ops->op)                         \
				ret_ = source_->ops->op(source_, __VA_ARGS__); \
		}                                                              \
		ret_;                                                          \
	})

static bool is_chosen(const struct collector *c, const struct rec_header *record)
{
	const struct collect_filter *filter = &c->config->filter;

	return id_list_has(&filter->tids, record->tid) ||
	       (filter->pids.count && perf_tasks_follow(c->tasks, record->pid));
}

static int deliver(struct collector *c, const struct rec_header *record, struct err *err)
{
	/* A raw sample lies in its source's buffer, which is ours for the moment. */
	if (c->probes && record->type == REC_RAW_SAMPLE)
		probe_source_repair(c->probes, (struct rec_sample *)record);
	return c->sink->record(c->sink, record, err);
}

static int filter_side_record(struct sink *inlet, const struct rec_header *record, struct err *err)
{
	struct collector *c = container_of(inlet, struct collector, side_inlet);

	return c->plan.setup.whole_cpus && !is_chosen(c, record) ? 0 : deliver(c, record, err);
}

static void pass_side_warning(struct sink *inlet, const char *message)
{
	sink_warn(container_of(inlet, struct collector, side_inlet)->sink, "%s", message);
}

static bool is_wanted(struct collector *c, const struct rec_sample *sample)
{
	const struct collect_config *config = c->config;

	if (config->address_end &&
	    (sample->ip < config->address_start || sample->ip >= config->address_end))
		return false;
	if (c->filters_cgroup && !cgroup_filter_passes(&c->cgroup, sample))
		return false;
	return !c->filters_tasks || is_chosen(c, &sample->h);
}

static int filter_record(struct sink *inlet, const struct rec_header *record, struct err *err)
{
	struct collector *c = container_of(inlet, struct collector, inlet);
	bool is_sample = record->type == REC_SAMPLE || record->type == REC_RAW_SAMPLE;

	if (c->filters_cgroup)
		cgroup_filter_see(&c->cgroup, record);
	if (c->keeps_arguments && argument_watch_see(&c->arguments, record))
		return fail_memory(err);
	cpu_account_see(&c->account, record);
	python_processes_see(&c->pythons, record);
	if (record->type == REC_FORK && c->perf_samples)
		perf_samples_see_birth(c->perf_samples);
	if (record->type == REC_CPU && ((const struct rec_cpu *)record)->online)
		c->cpu_has_returned = true;
	if (!is_sample || is_wanted(c, (const struct rec_sample *)record))
		return deliver(c, record, err);
	c->unwanted_samples++;
	return 0;
}

static void pass_warning(struct sink *inlet, const char *message)
{
	sink_warn(container_of(inlet, struct collector, inlet)->sink, "%s", message);
}

static void pass_damage(struct sink *inlet, const char *message)
{
	sink_damage(container_of(inlet, struct collector, inlet)->sink, "%s", message);
}

static int pass_chunk(struct sink *inlet, u32 cpu, const struct ki_chunk *chunk, struct err *err)
{
	struct sink *sink = container_of(inlet, struct collector, inlet)->sink;

	return sink->chunk(sink, cpu, chunk, err);
}

static void pass_file_name(struct sink *inlet, u64 time, u32 dev, u64 inode, const char *path)
{
	struct sink *sink = container_of(inlet, struct collector, inlet)->sink;

	sink->file_name(sink, time, dev, inode, path);
}

static int add_source(struct collector *c, source_open_fn *open, const struct source_setup *setup,
		      struct err *err)
{
	int ret = open(setup, &c->sources[c->source_count], err);

	c->source_count += !ret;
	return ret;
}

/* Samples the plan's events from index `first` on through perf. */
static int add_perf_samples(struct collector *c, size_t first, struct err *err)
{
	struct source_setup *setup = &c->perf_setup;
	int ret;

	*setup = c->plan.setup;
	setup->events += first;
	setup->event_ids += first;
	setup->event_count -= first;
	if (!setup->event_count)
		return 0;
	if (setup->cgroup_fd >= 0 &&
	    (filter_has_tasks(&c->config->filter) || !perf_accepts_cgroup(setup->cgroup_fd))) {
		c->filters_cgroup = true;
		cgroup_filter_init(&c->cgroup, take_fd(&setup->cgroup_fd));
	}
	ret = add_source(c, perf_samples_open, setup, err);
	if (ret)
		return ret;
	c->perf_samples = c->sources[c->source_count - 1];
	c->filters_tasks = perf_samples_need_filter(c->perf_samples);
	return 0;
}

static int open_builtin(struct collector *c, struct err *err)
{
	int ret = add_perf_samples(c, 0, err);

	if (ret || !c->config->trace_types)
		return ret;
	return add_source(c, trace_source_open, &c->plan.setup, err);
}

static int open_driver(struct collector *c, struct err *err)
{
	c->driver_setup = c->plan.setup;
	c->driver_setup.event_count = c->plan.driver_event_count;
	return add_source(c, driver_source_open, &c->driver_setup, err);
}

static bool needs_driver(const struct collect_config *config)
{
	return config->pmu == COLLECT_PMU_DIRECT || config->pmu == COLLECT_PMU_LEASE;
}

/* Says at once what no choice of events could mend. */
static int check_backend(const struct collect_config *config, struct err *err)
{
	if (config->backend == BACKEND_BUILTIN && needs_driver(config))
		return fail(
			err, -EINVAL,
			"that --pmu is a mode of the driver; leave it out, or use --backend=driver");
	return config->backend == BACKEND_DRIVER || needs_driver(config) ? driver_probe(err) : 0;
}

static int open_backend(struct collector *c, struct err *err)
{
	const struct collect_config *config = c->config;
	struct err why;
	int ret;

	if (config->backend == BACKEND_BUILTIN)
		return open_builtin(c, err);
	ret = driver_probe(&why) ?: open_driver(c, &why);
	if (!ret) {
		c->on_driver = true;
		c->pythons.driver = c->sources[c->source_count - 1];
		return add_perf_samples(c, c->plan.driver_event_count, err);
	}
	if (config->backend == BACKEND_DRIVER || needs_driver(config))
		return fail(err, ret, "%s", why.message);
	/* A driver that is not loaded, or not for this user, is the usual case. */
	if (ret != -ENOENT && ret != -EACCES && ret != -EPERM)
		sink_warn(c->sink, "the built-in back end stands in for the driver: %s",
			  why.message);
	return open_builtin(c, err);
}

/* Without the right to load BPF, or the hooks, a run only goes without what the gate brings. */
static void open_gate(struct collector *c)
{
	bool copies_stacks = c->tasks && c->plan.setup.stack_size;
	struct gate_uses uses = {
		.narrows = c->perf_samples && perf_samples_want_gate(c->perf_samples),
		.picks_waits = copies_stacks && c->config->trace_types & KI_BIT(KI_SCHED_SWITCH),
	};
	struct err why;

	c->pythons.needs_gate = copies_stacks && (c->perf_samples || uses.picks_waits);
	uses.reads_python = c->pythons.needs_gate && !bpf_check_user_reads(&why);
	if (uses.narrows || uses.picks_waits || uses.reads_python)
		c->gate = c->pythons.gate = gate_open(&c->plan.setup, uses);
	if (c->gate && c->perf_samples)
		perf_samples_use_gate(c->perf_samples, c->gate);
	if (!uses.picks_waits)
		return;
	if (perf_waits_open(&c->side_setup, c->gate, &c->sources[c->source_count], &why))
		sink_warn(c->sink, "the stacks of waits come from frame pointers only: %s",
			  why.message);
	else
		c->source_count++;
}

static int open_probes(struct collector *c, struct err *err)
{
	int ret = c->tasks && c->config->probes.count ?
			  probe_source_open(&c->side_setup, c->manifest, &c->probes, err) :
			  0;

	if (c->probes)
		c->sources[c->source_count++] = c->probes;
	return ret;
}

static int open_sources(struct collector *c, struct err *err)
{
	if (c->sink->record) {
		int ret = add_source(c, perf_tasks_open, &c->plan.setup, err);

		if (ret)
			return ret;
		c->tasks = c->sources[0];
		c->keeps_arguments = c->config->arguments && proc_is_ours();
		if (c->config->arguments && !c->keeps_arguments)
			sink_warn(
				c->sink,
				"arguments are not kept, as /proc is not that of this PID namespace; mount it (unshare --mount-proc)");
	}
	c->side_setup = c->plan.setup;
	c->side_setup.sink = &c->side_inlet;
	c->side_setup.pythons = &c->pythons;
	return open_probes(c, err) ?: open_backend(c, err);
}

int collector_open(struct collector **collector, const struct collect_config *config,
		   struct sink *sink, struct manifest *manifest, struct err *err)
{
	int ret = check_backend(config, err);
	struct collector *c;

	if (ret)
		return ret;
	c = calloc(1, sizeof(*c));
	if (!c)
		return fail_memory(err);
	c->inlet = (struct sink){
		.record = filter_record,
		.warn = pass_warning,
		.damage = pass_damage,
		.chunk = pass_chunk,
		.file_name = sink->file_name ? pass_file_name : NULL,
		.kallsyms = sink->kallsyms,
	};
	c->side_inlet = (struct sink){ .record = filter_side_record, .warn = pass_side_warning };
	c->sink = c->pythons.sink = sink;
	c->manifest = manifest;
	c->config = config;
	ret = plan_make(&c->plan, config, &c->inlet, manifest, err) ?: open_sources(c, err);
	if (ret) {
		collector_close(c);
		return ret;
	}
	open_gate(c);
	*collector = c;
	return 0;
}

int collector_start(struct collector *collector, struct err *err)
{
	int ret;

	collector->drained_until = now_ns();
	ret = call_sources(collector, start, err);
	if (ret || !collector->tasks)
		return ret;
	cpu_account_start(&collector->account, &collector->plan.setup);
	collector->watched_before_ns = perf_tasks_watched_ns(collector->tasks);
	return 0;
}

static void read_account(struct collector *c)
{
	u64 watched = c->account.kind == ACCOUNT_TASKS ? perf_tasks_watched_ns(c->tasks) : 0;

	cpu_account_read(&c->account, watched - min(watched, c->watched_before_ns));
}

bool collector_cpu_time(const struct collector *collector, struct cpu_time *time)
{
	*time = collector->account.spent;
	return collector->account.kind != ACCOUNT_NONE;
}

int collector_wait(struct collector *collector, struct pollfd *fds, size_t count, int timeout_ms)
{
	u64 now = now_ns();
	bool resting = now < collector->tasks_rest_until;
	int most =
		resting ? (collector->tasks_rest_until - now) / NS_PER_MS + 1 : DRAIN_INTERVAL_MS;
	struct pollfd *own = fds + count;
	struct source *source;
	int ready;

	for_each_source(collector, source) {
		bool ignored = resting && source == collector->tasks;

		fds[count++] = (struct pollfd){ .fd = ignored ? -1 : source->fd, .events = POLLIN };
	}
	ready = poll(fds, count, timeout_ms < 0 ? most : min(timeout_ms, most));
	/* A brief process's arguments can only be read while it lives. */
	if (collector->tasks && own->revents && !collector->keeps_arguments)
		collector->tasks_rest_until = now_ns() + TASK_REST_NS;
	return ready;
}

int collector_drain(struct collector *collector, struct err *err)
{
	struct source *tasks = collector->tasks;
	int ret;

	collector->drained_until = now_ns();
	ret = call_sources(collector, drain, collector->drained_until, err);
	if (!ret && collector->keeps_arguments)
		ret = argument_watch_update(&collector->arguments, collector->sink, err);
	if (!ret && collector->perf_samples) {
		const id_list *pids = perf_tasks_reattached(tasks);

		for (size_t i = 0; i < pids->count; i++)
			perf_samples_attach(collector->perf_samples, pids->items[i]);
	}
	if (ret || !collector->cpu_has_returned || !tasks)
		return ret;
	/* A CPU's samples have resumed, so its task events must not wait for the next tick. */
	collector->cpu_has_returned = false;
	tasks->ops->tick(tasks);
	return tasks->ops->flush(tasks, err);
}

int collector_flush(struct collector *collector, struct err *err)
{
	u64 now = now_ns();
	struct source *source;

	if (now >= collector->next_tick) {
		collector->next_tick = now + NS_PER_S - DRAIN_INTERVAL_MS * NS_PER_MS;
		for_each_source(collector, source)
			if (source->ops->tick)
				source->ops->tick(source);
		if (collector->gate)
			gate_forget_ended(collector->gate);
	}
	cpu_account_poll(&collector->account);
	return call_sources(collector, flush, err);
}

void collector_add_python(struct collector *collector, u32 pid,
			  const struct python_process *process)
{
	python_processes_add(&collector->pythons, pid, process);
}

int collector_dump(struct collector *collector, struct err *err)
{
	return call_sources(collector, dump, err);
}

int collector_snapshot(struct collector *collector, struct err *err)
{
	if (!collector->tasks)
		return 0;
	read_account(collector);
	return perf_tasks_snapshot(collector->tasks, collector->drained_until, err);
}

/* Sources stop in the reverse of their start, and the account spans no more than the samples. */
void collector_halt(struct collector *collector)
{
	read_account(collector);
	for (size_t i = collector->source_count; i--;)
		if (collector->sources[i]->ops->stop)
			collector->sources[i]->ops->stop(collector->sources[i]);
}

int collector_finish(struct collector *collector, struct err *err)
{
	return call_sources(collector, drain, ~0ULL, err) ?: call_sources(collector, finish, err);
}

void collector_close(struct collector *collector)
{
	struct source *source;

	if (!collector)
		return;
	/* The kernel waits for a grace period whenever the older of a tracepoint's two probes goes.
	 */
	gate_detach(collector->gate);
	for_each_source(collector, source)
		source->ops->close(source);
	gate_close(collector->gate);
	python_processes_free(&collector->pythons);
	argument_watch_free(&collector->arguments);
	cpu_account_free(&collector->account);
	cgroup_filter_free(&collector->cgroup);
	plan_free(&collector->plan);
	free(collector);
}

struct source_totals collector_totals(const struct collector *collector)
{
	struct source_totals totals = { 0 };
	struct source *source;

	for_each_source(collector, source)
		if (source->ops->totals)
			source->ops->totals(source, &totals);
	totals.samples -= collector->unwanted_samples;
	return totals;
}

static void describe_events(const struct plan *plan, struct manifest *manifest)
{
	struct err why;

	manifest_set_text(manifest->pmu, "timer");
	manifest->pmu_reason[0] = 0;
	for (size_t i = 0; i < plan->setup.event_count; i++) {
		const struct event *event = &plan->events[i];

		if (!event_is_software(event))
			manifest_set_text(manifest->pmu, "perf");
		if (event->stands_in && pmu_available(&why))
			manifest_set_text(manifest->pmu_reason, why.message);
	}
}

static const char *unwind_name(const struct source_setup *setup)
{
	if (!setup->config->callgraph)
		return "none";
	return setup->stack_size ? "dwarf" : "fp";
}

void collector_describe(const struct collector *collector)
{
	const struct collect_config *config = collector->config;
	struct manifest *manifest = collector->manifest;
	struct source *source;

	manifest_set_text(manifest->backend, collector->on_driver ? "driver" : "builtin");
	manifest_set_text(manifest->unwind, unwind_name(&collector->plan.setup));
	manifest->system_wide = !filter_has_tasks(&config->filter) && !config->filter.cgroup;
	manifest->has_arguments = config->arguments;
	describe_events(&collector->plan, manifest);
	for_each_source(collector, source)
		if (source->ops->describe)
			source->ops->describe(source, manifest);
}

bool collector_samples_kernel(const struct collector *collector)
{
	for (size_t i = 0; i < collector->plan.setup.event_count; i++)
		if (collector->plan.events[i].kernel)
			return true;
	return false;
}

bool collector_targets_ended(const struct collector *collector)
{
	return collector->tasks && perf_tasks_ended(collector->tasks);
}
