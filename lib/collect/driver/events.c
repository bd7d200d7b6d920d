// SPDX-License-Identifier: GPL-2.0-or-later
/* From a source's setup to the driver's. */
#include <string.h>

#include "collect/driver/counting.h"
#include "collect/driver/driver.h"
#include "collect/driver/kvm.h"

#define FIRST_GUESS 100000
#define IBS_PERIOD_UNIT 16

static enum opki_event_kind kind_of(const struct event *event)
{
	switch (event->kind) {
	case EVENT_COUNTER:
		return OPKI_EVENT_COUNTER;
	case EVENT_TIMER:
		return OPKI_EVENT_TIMER;
	case EVENT_SOFTWARE:
		return OPKI_EVENT_SOFTWARE;
	default:
		return OPKI_EVENT_IBS;
	}
}

static int add_event(struct driver_counting *counting, const struct event *event, unsigned int code,
		     struct opki_event **added, struct err *err)
{
	const struct event_code *spelling = &event->codes[code];
	u32 index = counting->config.event_count;
	struct opki_event *new = &counting->config.events[index];

	if (event->kind == EVENT_SYSFS || event->kind == EVENT_TRACEPOINT)
		return fail(err, -EOPNOTSUPP, "the driver cannot read %s; use --backend=builtin",
			    event->name);
	if (index == OPKI_MAX_EVENTS)
		return fail(err, -E2BIG, "the driver takes at most %d events; choose fewer",
			    OPKI_MAX_EVENTS);
	*new = (struct opki_event){ .kind = kind_of(event), .type = spelling->type, .id = index };
	memcpy(new->config, spelling->config, sizeof(new->config));
	if (spelling->has_fields) {
		new->fields = spelling->fields;
		new->flags |= OPKI_EVENT_HAS_FIELDS;
	}
	if (event->kind == EVENT_COUNTER && *spelling->pmu)
		new->flags |= OPKI_EVENT_SOME_CPUS;
	new->fields.user = event->user;
	new->fields.kernel = event->kernel;
	counting->origins[counting->config.event_count++].event = event;
	*added = new;
	return 0;
}

/*
 * Time and cycles get a steady period. Steering to a frequency would shorten it whenever a CPU is
 * idle, and so over-sample the code that runs just after it wakes.
 */
static void set_period(struct opki_event *new, const struct event *event, u64 frequency,
		       u32 cpu_khz)
{
	bool cycles =
		new->type == PERF_TYPE_HARDWARE && (u32) new->config[0] == PERF_COUNT_HW_CPU_CYCLES;
	u64 period = event->period;

	if (!period && event->kind == EVENT_TIMER)
		period = NS_PER_S / frequency;
	if (!period && cycles)
		period = cpu_khz * 1000ULL / frequency;
	if (!period) {
		period = FIRST_GUESS;
		new->frequency = min(frequency, (u64)OPKI_MAX_FREQUENCY);
	}
	if (event_is_ibs(event))
		period = max(period - period % IBS_PERIOD_UNIT, (u64)IBS_PERIOD_UNIT);
	new->fields.period = period;
}

/* All IBS events of one kind choose from one stream, which must suit each of them. */
static bool joins_stream(struct driver_counting *counting, const struct event *event)
{
	for (u32 i = 0; event_is_ibs(event) && i < counting->config.event_count; i++) {
		if (counting->origins[i].event->kind == event->kind) {
			counting->config.events[i].fields.user |= event->user;
			counting->config.events[i].fields.kernel |= event->kernel;
			return true;
		}
	}
	return false;
}

static int add_sampled(struct driver_counting *counting, size_t index, u32 cpu_khz, struct err *err)
{
	const struct source_setup *setup = counting->setup;
	const struct event *event = &setup->events[index];

	if (!driver_samples(event) || joins_stream(counting, event))
		return 0;
	for (unsigned int code = 0; code < event->nr_codes; code++) {
		struct opki_event *new;
		int ret = add_event(counting, event, code, &new, err);

		if (ret)
			return ret;
		set_period(new, event, setup->frequency ?: COLLECT_DEFAULT_FREQUENCY, cpu_khz);
		new->precise = event->kind == EVENT_COUNTER ? event->precise : 0;
		counting->origins[new->id].manifest_id = setup->event_ids[index][code];
	}
	return 0;
}

static int add_values(struct driver_counting *counting, struct err *err)
{
	const struct source_setup *setup = counting->setup;
	struct opki_counting *config = &counting->config;

	_Static_assert(COLLECT_MAX_VALUES <= OPKI_MAX_VALUES, "the driver must hold every value");
	for (size_t i = 0; i < setup->value_register_count; i++)
		config->registers[config->value_count++] = setup->value_registers[i];
	config->register_count = config->value_count;
	for (size_t i = 0; i < setup->value_event_count; i++, config->value_count++) {
		for (unsigned int code = 0; code < setup->value_events[i].nr_codes; code++) {
			struct opki_event *new;
			int ret = add_event(counting, &setup->value_events[i], code, &new, err);

			if (ret)
				return ret;
			new->flags |= OPKI_EVENT_VALUE;
			new->id = config->value_count;
		}
	}
	return 0;
}

static void choose_cpus(struct opki_counting *config, const id_list *cpus)
{
	if (!cpus->count)
		memset(config->cpus, 0xff, sizeof(config->cpus));
	for (size_t i = 0; i < cpus->count; i++)
		if (cpus->items[i] < KI_MAX_CPUS)
			config->cpus[cpus->items[i] / 8] |= 1 << cpus->items[i] % 8;
}

int driver_counting_describe(struct driver_counting *counting, const struct source_setup *setup,
			     u32 cpu_khz, struct err *err)
{
	const struct collect_config *wanted = setup->config;
	int ret = 0;

	*counting = (struct driver_counting){ .setup = setup };
	counting->config = (struct opki_counting){
		.address_start = wanted->address_start,
		.address_end = wanted->address_end,
		.depth = min(wanted->callgraph, (u32)OPKI_MAX_DEPTH),
		.stack_size = min(setup->stack_size, (u32)OPKI_MAX_STACK_COPY) & ~7U,
		.msr = wanted->msr && wanted->trace_types,
		.host_only = kvm_mediates_pmu(),
	};
	choose_cpus(&counting->config, &wanted->filter.cpus);
	for (size_t i = 0; !ret && i < setup->event_count; i++)
		ret = add_sampled(counting, i, cpu_khz, err);
	return ret || !counting->config.event_count ? ret : add_values(counting, err);
}
