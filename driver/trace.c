// SPDX-License-Identifier: GPL-2.0-or-later
/* Attaches a trace's hooks: tracepoints, of the kernel and of modules; kprobes; the hardclock. */
#include <linux/cpuhotplug.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <linux/vmalloc.h>
#include <asm/irq_regs.h>

#include "compat.h"
#include "trace_private.h"

#define HARDCLOCK_PERIOD (NSEC_PER_SEC / TRACE_HARDCLOCK_HZ)

struct hook_spec {
	const char *name;
	u64 types;
};

static const struct hook_spec tracepoint_specs[] = {
#define TRACEPOINT(name, types, ...) { #name, types },
#include "capture/hooks.h"
};

static const struct hook_spec kprobe_specs[] = {
#define KPROBE(name, types, ...) { #name, types },
#include "capture/hooks.h"
};

struct tracepoint_hook {
	struct tracepoint *tracepoint; /* NULL while the kernel has none of that name */
	bool attached;
};

struct kprobe_hook {
	struct kprobe kprobe;
	struct opki_trace *trace; /* NULL while detached */
};

struct hardclock {
	struct hrtimer timer;
	struct opki_trace *trace;
};

struct opki_trace {
	struct capture capture;
	struct notifier_block module_notifier;
	struct mutex lock; /* of needed and tracepoints, against that notifier */
	u64 needed;
	struct tracepoint_hook tracepoints[NR_TRACEPOINTS];
	struct kprobe_hook kprobes[NR_KPROBES];
	struct hardclock __percpu *hardclocks;
	int hotplug_state; /* positive while the hardclock runs */
	struct hlist_node hotplug_node;
};

static void update_tracepoint(struct opki_trace *trace, unsigned int id, bool wanted)
{
	struct tracepoint_hook *hook = &trace->tracepoints[id];

	if (!hook->tracepoint || hook->attached == wanted)
		return;
	if (wanted) {
		hook->attached = !tracepoint_probe_register(hook->tracepoint, trace_probe(id),
							    &trace->capture);
		return;
	}
	tracepoint_probe_unregister(hook->tracepoint, trace_probe(id), &trace->capture);
	hook->attached = false;
}

static void tracepoint_came(struct tracepoint *tracepoint, void *data)
{
	struct opki_trace *trace = data;

	for (unsigned int id = 0; id < NR_TRACEPOINTS; id++) {
		if (trace->tracepoints[id].tracepoint ||
		    strcmp(tracepoint->name, tracepoint_specs[id].name))
			continue;
		trace->tracepoints[id].tracepoint = tracepoint;
		update_tracepoint(trace, id, tracepoint_specs[id].types & trace->needed);
	}
}

static void tracepoint_went(struct tracepoint *tracepoint, struct opki_trace *trace)
{
	for (unsigned int id = 0; id < NR_TRACEPOINTS; id++) {
		if (trace->tracepoints[id].tracepoint != tracepoint)
			continue;
		update_tracepoint(trace, id, false);
		trace->tracepoints[id].tracepoint = NULL;
	}
}

/* Also called for every loaded module when the notifier is registered and unregistered. */
static int on_module(struct notifier_block *notifier, unsigned long event, void *data)
{
	struct opki_trace *trace = container_of(notifier, struct opki_trace, module_notifier);
	struct module *module = ((struct tp_module *)data)->mod;

	mutex_lock(&trace->lock);
	for (unsigned int i = 0; i < module->num_tracepoints; i++) {
		struct tracepoint *tracepoint = tracepoint_ptr_deref(&module->tracepoints_ptrs[i]);

		if (event == MODULE_STATE_COMING)
			tracepoint_came(tracepoint, trace);
		else if (event == MODULE_STATE_GOING)
			tracepoint_went(tracepoint, trace);
	}
	mutex_unlock(&trace->lock);
	return NOTIFY_OK;
}

static int on_kprobe(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct kprobe_hook *hook = container_of(kprobe, struct kprobe_hook, kprobe);

	trace_on_kprobe(&hook->trace->capture, hook - hook->trace->kprobes, regs);
	return 0;
}

static void update_kprobe(struct opki_trace *trace, unsigned int id, bool wanted)
{
	struct kprobe_hook *hook = &trace->kprobes[id];

	if (!!hook->trace == wanted)
		return;
	if (!wanted) {
		unregister_kprobe(&hook->kprobe);
		hook->trace = NULL;
		return;
	}
	*hook = (struct kprobe_hook){
		{ .symbol_name = kprobe_specs[id].name, .pre_handler = on_kprobe }, trace
	};
	if (register_kprobe(&hook->kprobe))
		hook->trace = NULL;
}

static enum hrtimer_restart on_hardclock(struct hrtimer *timer)
{
	struct pt_regs *regs = get_irq_regs();

	if (regs)
		trace_on_hardclock(&container_of(timer, struct hardclock, timer)->trace->capture,
				   regs);
	hrtimer_forward_now(timer, HARDCLOCK_PERIOD);
	return HRTIMER_RESTART;
}

static struct hardclock *hardclock_of(struct hlist_node *node, unsigned int cpu)
{
	return per_cpu_ptr(hlist_entry(node, struct opki_trace, hotplug_node)->hardclocks, cpu);
}

/* These two run on the CPU in question. */
static int hardclock_start(unsigned int cpu, struct hlist_node *node)
{
	struct hardclock *hardclock = hardclock_of(node, cpu);

	hardclock->trace = hlist_entry(node, struct opki_trace, hotplug_node);
	hrtimer_setup(&hardclock->timer, on_hardclock, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&hardclock->timer, HARDCLOCK_PERIOD, HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

static int hardclock_stop(unsigned int cpu, struct hlist_node *node)
{
	hrtimer_cancel(&hardclock_of(node, cpu)->timer);
	return 0;
}

static void update_hardclock(struct opki_trace *trace, bool wanted)
{
	int state = trace->hotplug_state;

	if ((state > 0) == wanted)
		return;
	trace->hotplug_state = 0;
	if (!wanted) {
		cpuhp_state_remove_instance(state, &trace->hotplug_node);
		cpuhp_remove_multi_state(state);
		return;
	}
	state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "opki/hardclock:online",
					hardclock_start, hardclock_stop);
	if (state > 0 && cpuhp_state_add_instance(state, &trace->hotplug_node))
		cpuhp_remove_multi_state(state);
	else
		trace->hotplug_state = state;
}

/* Returns the types that have all their hooks. */
static u64 update_hooks(struct opki_trace *trace, u64 needed)
{
	u64 present = 0, absent = 0;

	mutex_lock(&trace->lock);
	trace->needed = needed;
	for (unsigned int id = 0; id < NR_TRACEPOINTS; id++) {
		update_tracepoint(trace, id, tracepoint_specs[id].types & needed);
		*(trace->tracepoints[id].attached ? &present : &absent) |=
			tracepoint_specs[id].types;
	}
	mutex_unlock(&trace->lock);

	for (unsigned int id = 0; id < NR_KPROBES; id++) {
		update_kprobe(trace, id, kprobe_specs[id].types & needed);
		*(trace->kprobes[id].trace ? &present : &absent) |= kprobe_specs[id].types;
	}
	update_hardclock(trace, needed & KI_BIT(KI_HARDCLOCK));
	if (trace->hotplug_state > 0)
		present |= KI_BIT(KI_HARDCLOCK);
	return present & ~absent;
}

static void free_trace(struct opki_trace *trace)
{
	free_percpu(trace->hardclocks);
	vfree(trace->capture.state);
	kfree(trace);
}

struct opki_trace *opki_trace_create(struct opki_trace_host *host)
{
	struct opki_trace *trace = kzalloc(sizeof(*trace), GFP_KERNEL);
	int ret = -ENOMEM;

	if (!trace)
		return ERR_PTR(ret);
	trace->capture.host = host;
	trace->capture.state = vzalloc(sizeof(*trace->capture.state));
	trace->hardclocks = alloc_percpu(struct hardclock);
	trace->module_notifier.notifier_call = on_module;
	mutex_init(&trace->lock);
	if (trace->capture.state && trace->hardclocks) {
		for_each_kernel_tracepoint(tracepoint_came, trace);
		ret = register_tracepoint_module_notifier(&trace->module_notifier);
	}
	if (!ret)
		return trace;
	free_trace(trace);
	return ERR_PTR(ret);
}

u64 opki_trace_configure(struct opki_trace *trace, const struct trace_config *config)
{
	struct capture_state *state = trace->capture.state;
	u64 attached = update_hooks(trace, capture_hooks_needed(config));
	bool was_writing = state->config.types;

	capture_configure(state, config);
	/* Every writer runs with preemption off. */
	if (was_writing && !state->config.types)
		synchronize_rcu_expedited();
	return attached & config->types & ~CAPTURE_UPKEEP;
}

int opki_trace_mark(struct opki_trace *trace, const struct trace_mark *mark)
{
	return capture_mark(trace->capture.state, mark) ? 0 : -EINVAL;
}

bool opki_trace_selects(struct opki_trace *trace)
{
	return trace_follows_current(&trace->capture);
}

void opki_trace_destroy(struct opki_trace *trace)
{
	update_hooks(trace, 0);
	unregister_tracepoint_module_notifier(&trace->module_notifier);
	tracepoint_synchronize_unregister();
	free_trace(trace);
}
