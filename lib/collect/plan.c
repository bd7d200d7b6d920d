// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/plan.h"

#include <asm/perf_regs.h>
#include <sys/resource.h>

#include "collect/driver/driver.h"
#include "collect/perf/access.h"
#include "collect/procfs.h"

#define EVENTS_OF_A_PROBE 3
#define DEFAULT_STACK_SIZE (16 << 10)
/* Each event costs kernel memory, and time at every fork and at the start. */
#define MAX_TASK_EVENTS 32768ULL

static const char *const register_names[] = {
	[PERF_REG_X86_AX] = "rax",	 [PERF_REG_X86_BX] = "rbx",  [PERF_REG_X86_CX] = "rcx",
	[PERF_REG_X86_DX] = "rdx",	 [PERF_REG_X86_SI] = "rsi",  [PERF_REG_X86_DI] = "rdi",
	[PERF_REG_X86_BP] = "rbp",	 [PERF_REG_X86_SP] = "rsp",  [PERF_REG_X86_IP] = "rip",
	[PERF_REG_X86_FLAGS] = "rflags",
#ifdef __x86_64__
	[PERF_REG_X86_R8] = "r8",	 [PERF_REG_X86_R9] = "r9",   [PERF_REG_X86_R10] = "r10",
	[PERF_REG_X86_R11] = "r11",	 [PERF_REG_X86_R12] = "r12", [PERF_REG_X86_R13] = "r13",
	[PERF_REG_X86_R14] = "r14",	 [PERF_REG_X86_R15] = "r15",
#endif
};

/* rbx, ebx, bx and %rbx are one register. */
static int register_number(const char *name)
{
	name += *name == '%';
	for (size_t i = 0; i < ARRAY_SIZE(register_names); i++) {
		const char *known = register_names[i];

		if (known && (!strcasecmp(name, known) ||
			      (i <= PERF_REG_X86_FLAGS &&
			       !strcasecmp(name + (*name == 'e' || *name == 'E'), known + 1))))
			return i;
	}
	return -1;
}

static int parse_values(struct plan *plan, struct catalog *catalog,
			const struct collect_config *config, unsigned int flags, struct err *err)
{
	struct source_setup *setup = &plan->setup;

	if (config->values.count > COLLECT_MAX_VALUES)
		return fail(err, -E2BIG, "more than %d --values; choose fewer", COLLECT_MAX_VALUES);
	for (size_t i = 0; i < config->values.count; i++) {
		const char *name = config->values.items[i];
		int number = register_number(name), ret;

		if (number >= 0) {
			plan->value_registers[setup->value_register_count++] = number;
			continue;
		}
		ret = event_parse(catalog, name, EVENT_COUNTING | flags,
				  &plan->value_events[setup->value_event_count++], err);
		if (ret) {
			err_prefix(err,
				   "in --values, '%s' is not a register (rax to r15, rip, rflags)",
				   name);
			return ret;
		}
	}
	return 0;
}

static const char *default_event(enum collect_pmu mode)
{
	if (mode == COLLECT_PMU_AUTO)
		return "default";
	return mode == COLLECT_PMU_TIMER ? "cpu-clock" : "cycles";
}

static int parse_events(struct catalog *catalog, const struct collect_config *config,
			unsigned int flags, event_set *events, struct err *err)
{
	bool timer = config->pmu == COLLECT_PMU_TIMER;
	int ret = 0;

	flags |= (config->callgraph ? EVENT_CALLGRAPH : 0) |
		 (config->frequency ? EVENT_ANY_COUNT : 0);
	for (size_t i = 0; !ret && i < (config->events.count ?: 1); i++) {
		const char *spec = config->events.count ? config->events.items[i] : "default";

		if (!strcasecmp(spec, "default"))
			spec = default_event(config->pmu);
		ret = event_set_parse(catalog, spec, flags, events, err);
	}
	if (!ret && events->count > COLLECT_MAX_EVENTS)
		return fail(err, -E2BIG, "more than %d events; choose fewer", COLLECT_MAX_EVENTS);
	for (size_t i = 0; !ret && i < events->count; i++) {
		struct event *event = &events->items[i];

		if (timer && event->kind == EVENT_COUNTER)
			return fail(
				err, -EINVAL,
				"%s needs a counter, and --pmu=timer uses none; leave out one of them",
				event->name);
		for (size_t j = 0; j < i; j++)
			if (!strcmp(event_spec(event).text, event_spec(&events->items[j]).text))
				return fail(err, -EINVAL, "%s is chosen twice; leave out one",
					    event->name);
	}
	return ret ?: event_set_check(catalog, events, NULL, err);
}

int plan_check_events(const struct collect_config *config, event_set *events, struct err *err)
{
	__auto_catalog struct catalog *catalog = NULL;
	struct plan plan = { 0 };
	int ret = catalog_open(NULL, &catalog, err);

	if (!ret)
		ret = parse_events(catalog, config, 0, events, err);
	return ret ?: parse_values(&plan, catalog, config, 0, err);
}

static bool occurs_only_in_kernel(const struct event *event)
{
	u64 config = event->codes[0].config[0];

	/* Only the user can know that a tracepoint fires in user mode, as a uprobe's does. */
	if (event->kind == EVENT_TRACEPOINT)
		return event->kernel;
	return event->codes[0].type == PERF_TYPE_SOFTWARE &&
	       (config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		config == PERF_COUNT_SW_CPU_MIGRATIONS || config == PERF_COUNT_SW_CGROUP_SWITCHES);
}

static int check_levels(const event_set *events, struct err *err)
{
	for (size_t i = 0; i < events->count; i++)
		if (!events->items[i].kernel && occurs_only_in_kernel(&events->items[i]))
			return fail(
				err, -EINVAL,
				"%s occurs only in the kernel, so it would have no samples; set its KERNEL field to 1",
				events->items[i].name);
	return 0;
}

static int leave_out_kernel(struct plan *plan, event_set *events, struct err *err)
{
	struct err why;

	if (!perf_check_right(PERF_KERNEL_CODE, &why))
		return 0;
	for (size_t i = 0; i < plan->setup.value_event_count; i++)
		plan->value_events[i].kernel = false;
	for (size_t i = 0; i < events->count; i++) {
		struct event *event = &events->items[i];

		if (!event->user)
			return fail(err, -EACCES, "%s", why.message);
		if (event->kernel && occurs_only_in_kernel(event))
			return fail(err, -EACCES, "%s occurs only in the kernel: %s", event->name,
				    why.message);
		if (event->kernel)
			sink_warn(plan->setup.sink, "time in the kernel is not sampled: %s",
				  why.message);
		plan->kernel_denied[i] = event->kernel;
		event->kernel = false;
	}
	return 0;
}

static int settle_frequency(struct plan *plan, event_set *events, struct err *err)
{
	u64 asked = plan->setup.config->frequency;
	u64 most = perf_sysctl("max_sample_rate", 100000);

	if (asked > most)
		return fail(
			err, -ERANGE,
			"--frequency=%llu is above the kernel's limit of %llu; lower it, or raise kernel.perf_event_max_sample_rate",
			asked, most);
	plan->setup.frequency = asked ?: min((u64)COLLECT_DEFAULT_FREQUENCY, most);
	for (size_t i = 0; asked && i < events->count; i++)
		events->items[i].period = 0;
	return 0;
}

static void name_values(const struct plan *plan, char *text, size_t size)
{
	size_t registers = plan->setup.value_register_count, used = 0;

	for (size_t i = 0; i < registers + plan->setup.value_event_count && used < size; i++)
		used += snprintf(text + used, size - used, "%s%s", i ? "," : "",
				 i < registers ? register_names[plan->value_registers[i]] :
						 plan->value_events[i - registers].name);
}

static int register_event(const struct plan *plan, const struct event *event, unsigned int code,
			  bool kernel_denied, struct manifest *manifest)
{
	static const char *const kinds[] = {
		[EVENT_SOFTWARE] = EVENT_KIND_SOFTWARE,	  [EVENT_TIMER] = EVENT_KIND_TIMER,
		[EVENT_COUNTER] = EVENT_KIND_HARDWARE,	  [EVENT_SYSFS] = EVENT_KIND_HARDWARE,
		[EVENT_IBS_FETCH] = EVENT_KIND_IBS_FETCH, [EVENT_IBS_OP] = EVENT_KIND_IBS_OP,
		[EVENT_TRACEPOINT] = EVENT_KIND_SOFTWARE,
	};
	const struct event_code *encoding = &event->codes[code];
	struct manifest_event entry = {
		.period = event->period,
		.frequency = event->period ? 0 : plan->setup.frequency,
		.code = event->code,
		.unit_mask = event->unit_mask,
		.kernel = event->kernel,
		.user = event->user,
		.precise = event->precise,
		.kernel_denied = kernel_denied,
	};

	manifest_set_text(entry.name, event->name);
	manifest_set_text(entry.description, event->desc);
	manifest_set_text(entry.kind, kinds[event->kind]);
	if (event->kind == EVENT_COUNTER)
		manifest_set_text(entry.core, encoding->pmu);
	name_values(plan, entry.values, sizeof(entry.values));
	return manifest_add_event(manifest, &entry);
}

/* The manifest has the events in the user's order. */
static int place_events(struct plan *plan, const event_set *events, struct manifest *manifest,
			struct err *err)
{
	size_t next_for_driver = 0, next_other;

	for (size_t i = 0; i < events->count; i++)
		plan->driver_event_count += driver_samples(&events->items[i]);
	next_other = plan->driver_event_count;
	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->items[i];
		size_t place = driver_samples(event) ? next_for_driver++ : next_other++;

		plan->events[place] = *event;
		for (unsigned int code = 0; code < event->nr_codes; code++) {
			int id =
				register_event(plan, event, code, plan->kernel_denied[i], manifest);

			if (id < 0)
				return fail(
					err, id,
					"the recording cannot take another event; start a new one");
			plan->event_ids[place][code] = id;
		}
	}
	plan->setup.event_count = events->count;
	return 0;
}

static int plan_samples(struct plan *plan, struct manifest *manifest, struct err *err)
{
	const struct collect_config *config = plan->setup.config;
	/* Direct mode does without the kernel's PMU driver, and says itself what it cannot do. */
	unsigned int flags = config->pmu == COLLECT_PMU_DIRECT ? 0 : EVENT_TO_OPEN;
	__auto_catalog struct catalog *catalog = NULL;
	event_set events = { 0 };
	int ret = catalog_open(NULL, &catalog, err);

	if (ret)
		return ret;
	manifest_set_text(manifest->cpu_type, catalog_cpu_type(catalog));
	ret = parse_events(catalog, config, flags, &events, err);
	if (!ret)
		ret = parse_values(plan, catalog, config, flags, err);
	if (!ret)
		ret = check_levels(&events, err);
	if (!ret)
		ret = leave_out_kernel(plan, &events, err) ?: settle_frequency(plan, &events, err);
	if (!ret)
		ret = place_events(plan, &events, manifest, err);
	array_free(&events);
	return ret;
}

static int check_tasks(const struct collect_filter *filter, struct err *err)
{
	if (filter->on_exec)
		return filter->pids.count == 1 ? 0 : fail(err, -EINVAL, "a command has one pid");
	if (filter_has_tasks(filter) && !proc_is_ours())
		return fail(
			err, -ESRCH,
			"/proc is not that of this PID namespace; mount it (unshare --mount-proc)");
	return proc_check_tasks(&filter->pids, &filter->tids, "--tid", err);
}

static int check_cpus(const id_list *cpus, struct err *err)
{
	__auto_ids id_list present = { 0 };
	int ret = cpus->count ? sys_cpu_list("/sys/devices/system/cpu/present", &present, err) : 0;

	for (size_t i = 0; !ret && i < cpus->count; i++)
		if (!id_list_has(&present, cpus->items[i]))
			ret = fail(err, -ENODEV, "there is no CPU %u; lscpu lists them",
				   cpus->items[i]);
	return ret;
}

static int plan_targets(struct source_setup *setup, struct err *err)
{
	const struct collect_filter *filter = &setup->config->filter;
	int ret = check_tasks(filter, err) ?: check_cpus(&filter->cpus, err);

	if (!ret && filter->cgroup) {
		setup->cgroup_fd = cgroup_open(filter->cgroup, err);
		ret = min(setup->cgroup_fd, 0);
	}
	if (ret)
		return ret;
	ret = filter->on_exec ? id_list_add(&setup->family, filter->pids.items[0]) :
				proc_family(&filter->pids, &setup->family);
	if (ret)
		return fail_memory(err);
	return perf_check_right(filter_has_tasks(filter) ? PERF_OWN_TASKS : PERF_ALL_TASKS, err);
}

static u64 count_threads(const id_list *ids)
{
	u64 count = 0;

	for (size_t i = 0; i < ids->count; i++)
		count += max(proc_stat_number(ids->items[i], STAT_THREADS), 0LL);
	return count;
}

/* perf needs a descriptor for each thread, CPU and event, or else one for each CPU and event. */
static int plan_descriptors(struct source_setup *setup, struct err *err)
{
	const struct collect_filter *filter = &setup->config->filter;
	u64 threads = count_threads(&setup->family), cpus = sysconf(_SC_NPROCESSORS_CONF), needed;
	struct rlimit limit;

	if (filter->on_exec || !setup->sink->record || getrlimit(RLIMIT_NOFILE, &limit))
		return 0;
	needed = (threads + filter->tids.count) * (filter->cpus.count ?: cpus) *
		 (setup->event_count * (1 + setup->value_event_count) +
		  EVENTS_OF_A_PROBE * setup->config->probes.count);
	/* Task events follow whole processes on every CPU. */
	for (size_t i = 0; i < filter->tids.count; i++)
		if (!i || proc_process_of(filter->tids.items[i]) !=
				  proc_process_of(filter->tids.items[i - 1]))
			threads += count_threads(&(id_list){ &filter->tids.items[i], 1 });
	needed += threads * cpus;
	if (needed <= min((u64)limit.rlim_cur / 2, MAX_TASK_EVENTS))
		return 0;
	setup->whole_cpus = !perf_check_right(PERF_ALL_TASKS, err);
	if (setup->whole_cpus || needed < limit.rlim_cur)
		return 0;
	return fail(
		err, -EMFILE,
		"%llu threads need %llu descriptors, and the limit is %llu; raise it with ulimit -n, or run as root, who needs none for each thread",
		threads, needed, (u64)limit.rlim_cur);
}

int plan_make(struct plan *plan, const struct collect_config *config, struct sink *sink,
	      struct manifest *manifest, struct err *err)
{
	int ret;

	plan->setup = (struct source_setup){
		.config = config,
		.sink = sink,
		.events = plan->events,
		.event_ids = plan->event_ids,
		.value_registers = plan->value_registers,
		.value_events = plan->value_events,
		.cgroup_fd = -1,
	};
	if (config->callgraph && config->unwind != UNWIND_FP)
		plan->setup.stack_size = config->stack_size ?: DEFAULT_STACK_SIZE;
	ret = plan_targets(&plan->setup, err);
	if (!ret && !config->no_samples)
		ret = plan_samples(plan, manifest, err);
	return ret ?: plan_descriptors(&plan->setup, err);
}

void plan_free(struct plan *plan)
{
	array_free(&plan->setup.family);
	cleanup_close(&plan->setup.cgroup_fd);
}
