// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/perf_event.h>

#include "direct.h"
#include "lease.h"
#include "sample.h"

/* What perf puts in hw.interrupts when it stops an event until the next tick. */
#define THROTTLED (~0ULL)
#define IBS_PERIOD_UNIT 16
/* perf's timers never fire sooner, whatever their period. */
#define MIN_TIMER_NS 10000

/* AMD has no PEBS, so perf hands a precise event to IBS. */
static bool uses_ibs(const struct opki_event *event)
{
	return event->kind == OPKI_EVENT_IBS || (event->precise && boot_cpu_has(X86_FEATURE_IBS));
}

static u64 fit_period(const struct opki_event *event, u64 period)
{
	if (event->kind == OPKI_EVENT_TIMER)
		return max_t(u64, period, MIN_TIMER_NS);
	if (uses_ibs(event))
		return round_down(period + IBS_PERIOD_UNIT / 2, IBS_PERIOD_UNIT);
	return period;
}

/* perf reads sample_period at each reload, so a store to it is enough. */
static void vary_period(struct counter *counter, struct perf_event *lease)
{
	const struct opki_event *event = counter->event;

	if (!lease->attr.freq)
		lease->hw.sample_period = fit_period(
			event, pmu_random_period(&counter->random, event->fields.period));
}

/* The period that has just ended. perf's own figure lags when the period changes. */
static u64 ended_period(struct counter *counter, struct perf_event *lease, u64 perf_period)
{
	u64 before = counter->sampled;

	if (counter->event->kind == OPKI_EVENT_TIMER)
		return lease->hw.sample_period;
	if (uses_ibs(counter->event))
		return perf_period;
	/* Newer kernels bring a PEBS event's count up to date only after its sample. */
	if (counter->event->precise)
		lease->pmu->read(lease);
	counter->sampled = local64_read(&lease->count);
	return counter->sampled - before;
}

static void overflow(struct perf_event *lease, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct counter *counter = lease->overflow_handler_context;
	u64 period = ended_period(counter, lease, data->period);

	vary_period(counter, lease);
	if (lease->hw.interrupts == THROTTLED)
		atomic_inc(&counter->counters->throttles);
	else if (counter->event->kind == OPKI_EVENT_TIMER && is_idle_task(current))
		lease->hw.interrupts = 0; /* The limit is for one tick, and idle CPUs have none. */
	sample_take(counter, period, regs, data);
}

static void fill_attr(const struct counters *counters, const struct opki_event *event,
		      struct perf_event_attr *attr)
{
	*attr = (struct perf_event_attr){
		.size = sizeof(*attr),
		.type = event->type,
		.config = event->config[0],
		.config1 = event->config[1],
		.config2 = event->config[2],
		.sample_period = fit_period(event, event->fields.period),
		.precise_ip = event->precise,
		/* Otherwise PEBS would buffer many samples, and pass us only the last. */
		.wakeup_events = 1,
		.pinned = 1,
		.disabled = 1,
	};
	if (event->frequency && event->kind != OPKI_EVENT_TIMER) {
		attr->freq = 1;
		attr->sample_freq = event->frequency;
	}
	if (event->kind == OPKI_EVENT_IBS)
		attr->sample_type = PERF_SAMPLE_RAW;
	/* IBS refuses every exclusion, so sample_take() filters its samples by level. */
	if (uses_ibs(event))
		return;
	attr->exclude_user = !event->fields.user;
	attr->exclude_kernel = !event->fields.kernel;
	attr->exclude_guest = event->kind == OPKI_EVENT_COUNTER && counters->config.host_only;
}

/* A type is only a number. Other PMUs cannot be read in an NMI, or pass other data. */
static bool has_expected_pmu(const struct perf_event *lease, const struct opki_event *event)
{
	const char *name = lease->pmu->name ? lease->pmu->name : "";

	if (uses_ibs(event))
		return str_has_prefix(name, "ibs_");
	return event->kind != OPKI_EVENT_COUNTER || !strcmp(name, "cpu") ||
	       str_has_prefix(name, "cpu_");
}

static int take_lease(struct counter *counter, unsigned int cpu)
{
	const struct opki_event *event = counter->event;
	struct perf_event_attr attr;
	struct perf_event *lease;
	int error = -EOPNOTSUPP;

	counter->sampled = 0;
	fill_attr(counter->counters, event, &attr);
	lease = perf_event_create_kernel_counter(&attr, cpu, NULL, overflow, counter);
	if (IS_ERR(lease))
		return PTR_ERR(lease);
	if (has_expected_pmu(lease, event)) {
		/* Linux loads a Pentium 4's counter with the period of the load before. */
		if (boot_cpu_data.x86_vendor == X86_VENDOR_INTEL && boot_cpu_data.x86 == 15) {
			perf_event_enable(lease);
			perf_event_disable(lease);
		}
		perf_event_enable(lease);
		/* One that does not fit is made all the same, and is left in the error state. */
		error = lease->state == PERF_EVENT_STATE_ACTIVE ? 0 : -ENOSPC;
	}
	if (error)
		perf_event_release_kernel(lease);
	else
		smp_store_release(&counter->lease, lease);
	return error;
}

static void return_lease(struct counter *counter)
{
	struct perf_event *lease = xchg(&counter->lease, NULL);

	if (lease)
		perf_event_release_kernel(lease);
}

static const char *explain(const struct opki_event *event, int error)
{
	if (event->precise && (error == -ENOENT || error == -EOPNOTSUPP || error == -EINVAL))
		return uses_ibs(event) ?
			       "on AMD, only cycles and retired ops (rc1) are precise, with :p or :pp" :
			       "this CPU, or its hypervisor, cannot sample it that precisely";
	switch (error) {
	case -ENOSPC:
		return "no counter is free for it, with one left for the NMI watchdog";
	case -EBUSY:
		return "another profiler has taken the counters for itself";
	case -ENOENT:
	case -ENODEV:
		return "the kernel has no PMU that counts it";
	case -ENOMEM:
		return "the kernel is out of memory";
	default:
		return "the kernel's PMU driver refuses it";
	}
}

/* perf would count a northbridge event on every core of the node, or refuse it on the fifth. */
static bool needs_lease(const struct counters *counters, const struct opki_event *event,
			const struct pmu_info *info)
{
	if (!event || event->kind != OPKI_EVENT_COUNTER)
		return event;
	return counters->mode == OPKI_MODE_LEASE &&
	       (!(event->flags & OPKI_EVENT_HAS_FIELDS) || pmu_counts_here(info, &event->fields));
}

static void identify_here(void *info)
{
	direct_identify(info);
}

static int take_leases(struct counters *counters, unsigned int cpu, struct opki_set_mode *request)
{
	struct pmu_info info = {};

	smp_call_function_single(cpu, identify_here, &info, true);
	for (u32 index = 0; index < MAX_EVENTS; index++) {
		const struct opki_event *event = counters_event(counters, index);
		int error;

		if (!needs_lease(counters, event, &info))
			continue;
		error = take_lease(&per_cpu_ptr(counters->cpus, cpu)->counter[index], cpu);
		if (!error || (error == -ENOENT && (event->flags & OPKI_EVENT_SOME_CPUS)))
			continue;
		/* ENODEV: the CPU is going offline, which says nothing of the event. */
		if (error == -ENODEV || !counters_give_up(counters, index))
			return counters_refuse(request, error, index, explain(event, error));
	}
	return 0;
}

/* The watchdog dies unnoticed if it finds no counter, so an event like its own keeps its seat. */
int lease_attach(struct counters *counters, unsigned int cpu, struct opki_set_mode *request)
{
	static const struct opki_event watchdog = {
		.kind = OPKI_EVENT_COUNTER,
		.type = PERF_TYPE_HARDWARE,
		.config = { PERF_COUNT_HW_CPU_CYCLES },
		.fields = { .user = 1, .kernel = 1 },
	};
	struct counter seat = { .counters = counters, .event = &watchdog };
	int error;

	if (request->spare_counter && counters->mode == OPKI_MODE_LEASE)
		take_lease(&seat, cpu);
	error = take_leases(counters, cpu, request);
	return_lease(&seat);
	return error;
}

void lease_detach(struct counters *counters, unsigned int cpu)
{
	for (u32 index = 0; index < MAX_EVENTS; index++)
		return_lease(&per_cpu_ptr(counters->cpus, cpu)->counter[index]);
}

/* This is perf_event_read_local(), which modules cannot call. */
bool lease_read(struct counter *counter, u64 *count)
{
	struct perf_event *lease = smp_load_acquire(&counter->lease);

	if (!lease || lease->oncpu != smp_processor_id())
		return false;
	lease->pmu->read(lease);
	*count = local64_read(&lease->count);
	return true;
}
