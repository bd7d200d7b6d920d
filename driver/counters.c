// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/perf_event.h>
#include <linux/random.h>
#include <linux/reboot.h>
#include <linux/slab.h>
#include <linux/suspend.h>

#include "counters.h"
#include "direct.h"
#include "lease.h"
#include "msr.h"
#include "sample.h"

static enum cpuhp_state hotplug_state;

int counters_refuse(struct opki_set_mode *request, int error, int event, const char *reason)
{
	request->event = event;
	strscpy(request->reason, reason, sizeof(request->reason));
	return error;
}

u64 counters_read(struct counters *counters, u32 index)
{
	struct counter *counter = &this_cpu_ptr(counters->cpus)->counter[index];
	unsigned long flags;
	u64 count, total;

	/* Holds off the calls that take either kind of counter away. */
	local_irq_save(flags);
	if (lease_read(counter, &count) || direct_read(counters, index, &count))
		counter->total = counter->base + count;
	total = counter->total;
	local_irq_restore(flags);
	return total;
}

/* Attaching and detaching CPUs, with the lock held */

static bool is_chosen(const struct counters *counters, unsigned int cpu)
{
	return cpu < KI_MAX_CPUS && (counters->config.cpus[cpu / 8] & BIT(cpu % 8));
}

static void detach_cpu(struct counters *counters, unsigned int cpu)
{
	if (counters->mode == OPKI_MODE_DIRECT)
		smp_call_function_single(cpu, direct_detach, counters, true);
	lease_detach(counters, cpu);
	per_cpu_ptr(counters->cpus, cpu)->attached = false;
}

/* Returns 0, with the CPU not attached, if it is offline or goes offline meanwhile. */
static int attach_cpu(struct counters *counters, unsigned int cpu, struct opki_set_mode *request)
{
	struct counters_cpu *state = per_cpu_ptr(counters->cpus, cpu);
	int error = 0;

	smp_store_mb(state->stale, false);
	if (!READ_ONCE(state->online) || !is_chosen(counters, cpu))
		return 0;
	for (u32 index = 0; index < MAX_EVENTS; index++) {
		state->counter[index].event = counters_event(counters, index);
		state->counter[index].base = state->counter[index].total;
	}
	if (counters->mode == OPKI_MODE_DIRECT)
		error = direct_attach(cpu, request);
	if (!error)
		error = lease_attach(counters, cpu, request);
	state->attached = !error;
	if (!error)
		return 0;
	detach_cpu(counters, cpu);
	return READ_ONCE(state->stale) ? 0 : error;
}

/* The mode is already known to work, so a failure here is only counted. */
static void reattach_cpu(struct counters *counters, unsigned int cpu)
{
	struct opki_set_mode request = {};

	detach_cpu(counters, cpu);
	if (attach_cpu(counters, cpu, &request) ||
	    (per_cpu_ptr(counters->cpus, cpu)->attached && !sample_has_ring(counters, cpu)))
		counters->missed_cpus++;
	else if (per_cpu_ptr(counters->cpus, cpu)->attached)
		smp_call_function_single(cpu, sample_note_online, counters, true);
}

static void leave_mode(struct counters *counters)
{
	unsigned int cpu;

	if (counters->mode == OPKI_MODE_OFF)
		return;
	for_each_possible_cpu(cpu)
		detach_cpu(counters, cpu);
	if (counters->mode == OPKI_MODE_DIRECT)
		direct_release();
	counters->mode = OPKI_MODE_OFF;
}

static int enter_mode(struct counters *counters, struct opki_set_mode *request)
{
	unsigned int cpu;
	int error = 0;

	msr_prepare(counters);
	if (request->mode == OPKI_MODE_DIRECT)
		error = direct_claim(counters, request);
	if (error)
		return error;
	counters->mode = request->mode;
	for_each_possible_cpu(cpu) {
		error = attach_cpu(counters, cpu, request);
		if (error) {
			leave_mode(counters);
			return error;
		}
	}
	return 0;
}

int counters_set_mode(struct counters *counters, struct opki_set_mode *request)
{
	int error = 0;

	memset(request->reason, 0, sizeof(request->reason));
	request->event = -1;
	if (request->mode > OPKI_MODE_LEASE || request->spare_counter > 1)
		return -EINVAL;
	mutex_lock(&counters->lock);
	if (counters->suspended && request->mode != OPKI_MODE_OFF) {
		error = counters_refuse(request, -EAGAIN, -1,
					"the machine is being suspended or shut down");
	} else {
		leave_mode(counters);
		if (request->mode != OPKI_MODE_OFF)
			error = enter_mode(counters, request);
	}
	request->msr_present = counters->msr_present;
	mutex_unlock(&counters->lock);
	return error;
}

int counters_status(struct counters *counters, struct opki_status *status)
{
	status->throttles = atomic_read(&counters->throttles);
	status->missed_cpus = READ_ONCE(counters->missed_cpus);
	return 0;
}

/*
 * Hotplug and suspend. The callbacks run on the CPU itself. Making a software event takes the
 * hotplug lock, which they run under, so they leave attaching to a work item.
 */

static void reattach_cpus(struct work_struct *work)
{
	struct counters *counters = container_of(work, struct counters, reattach);
	unsigned int cpu;

	mutex_lock(&counters->lock);
	for_each_possible_cpu(cpu) {
		const struct counters_cpu *state = per_cpu_ptr(counters->cpus, cpu);

		if (counters->mode != OPKI_MODE_OFF && !counters->suspended &&
		    READ_ONCE(state->online) && (READ_ONCE(state->stale) || !state->attached))
			reattach_cpu(counters, cpu);
	}
	mutex_unlock(&counters->lock);
}

static int cpu_arrives(unsigned int cpu, struct hlist_node *node)
{
	struct counters *counters = container_of(node, struct counters, hotplug);

	msr_note_start(counters);
	WRITE_ONCE(this_cpu_ptr(counters->cpus)->online, true);
	schedule_work(&counters->reattach);
	return 0;
}

static int cpu_leaves(unsigned int cpu, struct hlist_node *node)
{
	struct counters *counters = container_of(node, struct counters, hotplug);
	struct counters_cpu *state = this_cpu_ptr(counters->cpus);

	local_irq_disable();
	WRITE_ONCE(state->online, false);
	WRITE_ONCE(state->stale, true);
	direct_detach(counters);
	if (READ_ONCE(state->attached))
		sample_note_offline(counters);
	local_irq_enable();
	return 0;
}

static void suspend(struct counters *counters)
{
	unsigned int cpu;

	counters->suspended = true;
	for_each_possible_cpu(cpu) {
		const struct counters_cpu *state = per_cpu_ptr(counters->cpus, cpu);
		bool was_sampling = state->attached && !READ_ONCE(state->stale);

		detach_cpu(counters, cpu);
		if (was_sampling)
			smp_call_function_single(cpu, sample_note_offline, counters, true);
	}
}

/* Registers do not survive sleep, even on the CPU that stays online, and firmware may use them. */
static int power_changes(struct notifier_block *block, unsigned long event, void *unused)
{
	struct counters *counters = container_of(block, struct counters, power);

	mutex_lock(&counters->lock);
	switch (event) {
	case PM_SUSPEND_PREPARE:
	case PM_HIBERNATION_PREPARE:
	case PM_RESTORE_PREPARE:
		suspend(counters);
		break;
	default:
		counters->suspended = false;
		schedule_work(&counters->reattach);
	}
	mutex_unlock(&counters->lock);
	return NOTIFY_OK;
}

/* kexec resets no register, and the next kernel would blame the firmware for a running counter. */
static int reboot_begins(struct notifier_block *block, unsigned long event, void *unused)
{
	struct counters *counters = container_of(block, struct counters, reboot);

	mutex_lock(&counters->lock);
	suspend(counters);
	mutex_unlock(&counters->lock);
	return NOTIFY_OK;
}

/* Creation */

static bool event_is_valid(const struct opki_event *event, const struct opki_counting *config)
{
	const struct pmu_event *fields = &event->fields;
	bool software = event->kind == OPKI_EVENT_TIMER || event->kind == OPKI_EVENT_SOFTWARE;

	if (event->kind >= OPKI_EVENT_KINDS || (event->flags & ~OPKI_EVENT_FLAGS) ||
	    event->reserved || fields->user > 1 || fields->kernel > 1)
		return false;
	if (event->precise && (event->precise > OPKI_MAX_PRECISE ||
			       event->kind != OPKI_EVENT_COUNTER || !fields->period))
		return false;
	if (software != (event->type == PERF_TYPE_SOFTWARE) ||
	    event->type == PERF_TYPE_TRACEPOINT || event->type == PERF_TYPE_BREAKPOINT)
		return false;
	if (software &&
	    (event->kind == OPKI_EVENT_TIMER) != (event->config[0] <= PERF_COUNT_SW_TASK_CLOCK))
		return false;
	if (event->flags & OPKI_EVENT_VALUE)
		return event->kind != OPKI_EVENT_IBS && !fields->period && !event->frequency &&
		       event->id >= config->register_count && event->id < config->value_count;
	return event->kind != OPKI_EVENT_SOFTWARE && fields->period &&
	       fields->period < BIT_ULL(62) && event->frequency <= OPKI_MAX_FREQUENCY;
}

static bool config_is_valid(const struct session *session, const struct opki_counting *config)
{
	if (config->event_count > OPKI_MAX_EVENTS || config->msr > 1 || config->host_only > 1 ||
	    (config->event_count && !sample_config_is_valid(config, session)))
		return false;
	for (u32 index = 0; index < config->event_count; index++)
		if (!event_is_valid(&config->events[index], config))
			return false;
	return true;
}

static void init_cpu(struct counters *counters, unsigned int cpu)
{
	for (u32 index = 0; index < MAX_EVENTS; index++)
		per_cpu_ptr(counters->cpus, cpu)->counter[index] =
			(struct counter){ .counters = counters, .random = get_random_u64() };
}

struct counters *counters_create(struct session *session, const struct opki_counting *config)
{
	struct counters *counters;
	unsigned int cpu;
	int error = -ENOMEM;

	if (!config_is_valid(session, config))
		return ERR_PTR(-EINVAL);
	counters = kzalloc(sizeof(*counters), GFP_KERNEL);
	if (!counters)
		return ERR_PTR(-ENOMEM);
	counters->session = session;
	counters->config = *config;
	mutex_init(&counters->lock);
	INIT_WORK(&counters->reattach, reattach_cpus);
	counters->power.notifier_call = power_changes;
	counters->reboot.notifier_call = reboot_begins;
	counters->cpus = alloc_percpu(struct counters_cpu);
	if (!counters->cpus)
		goto free;
	for_each_possible_cpu(cpu)
		init_cpu(counters, cpu);

	error = register_pm_notifier(&counters->power);
	if (error)
		goto free;
	error = register_reboot_notifier(&counters->reboot);
	if (error)
		goto unregister_power;
	error = cpuhp_state_add_instance(hotplug_state, &counters->hotplug);
	if (!error)
		return counters;

	unregister_reboot_notifier(&counters->reboot);
unregister_power:
	unregister_pm_notifier(&counters->power);
	cancel_work_sync(&counters->reattach);
free:
	counters_destroy(counters);
	return ERR_PTR(error);
}

void counters_stop(struct counters *counters)
{
	mutex_lock(&counters->lock);
	leave_mode(counters);
	mutex_unlock(&counters->lock);
	cpuhp_state_remove_instance_nocalls(hotplug_state, &counters->hotplug);
	unregister_reboot_notifier(&counters->reboot);
	unregister_pm_notifier(&counters->power);
	cancel_work_sync(&counters->reattach);
	/* The interrupt that removed a software event may have landed in that event's handler. */
	synchronize_rcu_expedited();
}

void counters_destroy(struct counters *counters)
{
	free_percpu(counters->cpus);
	kfree(counters);
}

int __init counters_init(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "opki:counters", cpu_arrives,
					    cpu_leaves);

	hotplug_state = state;
	return min(state, 0);
}

void counters_exit(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}
