// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/perf/attributes.h"

#include "collect/perf/access.h"
#include "collect/perf/decode.h"

/* A timer's period is made longer by between these many millionths. */
#define MIN_STRETCH 10000
#define MAX_STRETCH 15000
/* IBS counts in steps of 16, and Linux refuses any other period. */
#define IBS_PERIOD_STEP 16

void perf_choose_stack(struct perf_event_attr *attr, const struct source_setup *setup)
{
	const struct collect_config *config = setup->config;

	if (config->callgraph) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->exclude_callchain_kernel = attr->exclude_kernel;
		attr->sample_max_stack = min((s64)config->callgraph, perf_sysctl("max_stack", 127));
	}
	if (setup->stack_size) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = UNWIND_REGISTERS;
		attr->sample_stack_user = setup->stack_size;
	}
}

static void choose_fields(struct perf_event_attr *attr, const struct source_setup *setup)
{
	attr->sample_type |= PERF_SAMPLE_IP;
	/* With a fixed period, asking for it makes a software event sample every occurrence. */
	if (!attr->sample_period) {
		attr->freq = 1;
		attr->sample_freq = setup->frequency;
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	}
	perf_choose_stack(attr, setup);
	for (size_t i = 0; i < setup->value_register_count; i++) {
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
		attr->sample_regs_intr |= 1ULL << setup->value_registers[i];
	}
	if (setup->value_event_count)
		attr->sample_type |= PERF_SAMPLE_READ;
}

/*
 * A timer in step with a loop samples one phase of it for ever. perf cannot vary the period of an
 * inherited event, so each run draws a period of its own, which drifts through a loop of the period
 * that was asked for, or of a round one, within a hundred samples.
 */
static u64 stretch(u64 period)
{
	u64 millionths = MIN_STRETCH + hash_mix(0, now_ns()) % (MAX_STRETCH - MIN_STRETCH);

	return period + (u64)(period * (millionths / 1e6));
}

void perf_sampling_attr(struct perf_event_attr *attr, const struct event *event, unsigned int code,
			const struct source_setup *setup, bool has_ibs)
{
	event_attr(event, code, attr);
	if (event->kind == EVENT_TIMER)
		attr->sample_period = stretch(event->period ?: NS_PER_S / setup->frequency);
	if (perf_samples_by_ibs(event, has_ibs)) {
		attr->exclude_kernel = attr->exclude_user = 0;
		attr->sample_period -= attr->sample_period % IBS_PERIOD_STEP;
	}
	if (event_is_ibs(event))
		attr->sample_type |= PERF_SAMPLE_RAW;
	choose_fields(attr, setup);
}

void perf_wait_attr(struct perf_event_attr *attr, const struct source_setup *setup)
{
	*attr = (struct perf_event_attr){
		.size = sizeof(*attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_RAW,
	};
	perf_choose_stack(attr, setup);
	/* The trace has the kernel's frames of a wait. */
	attr->exclude_callchain_kernel = 1;
}
