// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a set of events can be sampled at once. The models do the matching; this explains it. */
#include "events/catalog.h"

/* The events of a set that one kind of core counts. */
struct demand {
	const struct catalog_core *core;
	u32 count;
	const struct event *events[PMU_MAX_EVENTS];
	struct pmu_event fields[PMU_MAX_EVENTS];
};

/* "a, b and c" */
struct phrase {
	char text[640];
};

static void phrase_add(struct phrase *phrase, const char *word, bool last)
{
	size_t used = strlen(phrase->text);

	snprintf(phrase->text + used, sizeof(phrase->text) - used, "%s%s",
		 !used ? "" :
		 last  ? " and " :
			 ", ",
		 word);
}

static struct phrase name_events(const struct demand *demand, u32 events)
{
	struct phrase phrase = {};

	for (; events; events &= events - 1)
		phrase_add(&phrase, demand->events[__builtin_ctz(events)]->name,
			   !(events & (events - 1)));
	return phrase;
}

static struct phrase name_counters(u32 counters)
{
	struct phrase phrase = {};
	char name[16];

	for (; counters; counters &= counters - 1) {
		int counter = __builtin_ctz(counters);

		snprintf(name, sizeof(name), "%s%d", counter < PMU_MAX_GENERAL ? "" : "fixed ",
			 counter % PMU_MAX_GENERAL);
		phrase_add(&phrase, name, !(counters & (counters - 1)));
	}
	return phrase;
}

static int explain(const struct demand *demand, enum pmu_status status,
		   const struct pmu_conflict *conflict, struct err *err)
{
	struct phrase names = name_events(demand, conflict->events);
	u64 shortest, longest;

	if (status == PMU_BAD_PERIOD) {
		pmu_period_limits(&demand->core->info,
				  &demand->fields[__builtin_ctz(conflict->events)], &shortest,
				  &longest);
		return fail(err, -EINVAL, "this PMU cannot take the count of %s; give %llu to %llu",
			    names.text, shortest, longest);
	}
	if (status == PMU_COUNTER_CONFLICT)
		return fail(err, -EINVAL,
			    "%s conflict: between them they can use only counter%s %s%s%s; "
			    "leave one out, or count them in turns with ocount",
			    names.text, conflict->counters & (conflict->counters - 1) ? "s" : "",
			    name_counters(conflict->counters).text,
			    strcmp(demand->core->pmu, "cpu") ? " of " : "",
			    strcmp(demand->core->pmu, "cpu") ? demand->core->pmu : "");
	return fail(err, -EINVAL, "cannot sample %s: %s; leave one out", names.text,
		    pmu_strerror(status));
}

static int add_demand(struct demand *demand, const struct event *event, unsigned int code,
		      struct err *err)
{
	struct pmu_event *fields = &demand->fields[demand->count];

	if (demand->count == PMU_MAX_EVENTS)
		return fail(err, -E2BIG,
			    "no CPU has counters for more than %d events; count them with ocount",
			    PMU_MAX_EVENTS);
	*fields = event_fields(event, code);
	/* Only the kernel knows its code, so it stands here as any event on a general counter. */
	if (!event->codes[code].has_fields) {
		pmu_cycles_event(&demand->core->info, fields);
		fields->extra = fields->fixed = 0;
		fields->counters = demand->core->info.general;
	}
	demand->events[demand->count++] = event;
	return 0;
}

static int assign_core(const struct catalog_core *core, const event_set *set, int *counters,
		       struct err *err)
{
	struct demand demand = { .core = core };
	struct pmu_conflict conflict;
	enum pmu_status status;
	struct pmu_plan plan;

	for (size_t i = 0; i < set->count; i++) {
		const struct event *event = &set->items[i];

		for (unsigned int c = 0; event->kind == EVENT_COUNTER && c < event->nr_codes; c++)
			if ((!*event->codes[c].pmu || !strcmp(event->codes[c].pmu, core->pmu)) &&
			    add_demand(&demand, event, c, err))
				return -E2BIG;
	}
	if (!demand.count)
		return 0;
	status = pmu_assign(&core->info, demand.fields, demand.count, &plan, &conflict);
	if (status != PMU_OK)
		return explain(&demand, status, &conflict, err);
	for (u32 i = 0; counters && i < demand.count; i++)
		if (counters[demand.events[i] - set->items] < 0)
			counters[demand.events[i] - set->items] = plan.counter[i];
	return 0;
}

static int check_pair(const struct event *a, const struct event *b, struct err *err)
{
	bool alike = a->period == b->period && a->unit_mask == b->unit_mask &&
		     a->kernel == b->kernel && a->user == b->user && a->precise == b->precise;

	if (alike && !strcmp(a->name, b->name))
		return fail(err, -EINVAL, "the event %s is given twice; leave one out", a->name);
	if (!alike && event_is_ibs(a) && a->kind == b->kind)
		return fail(err, -EINVAL,
			    "%s and %s come from the same IBS samples; give them the same count, "
			    "unit mask, KERNEL and USER",
			    a->name, b->name);
	return 0;
}

int event_set_check(struct catalog *catalog, const event_set *set, int *counters, struct err *err)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < set->count; i++) {
		if (counters)
			counters[i] = -1;
		for (size_t j = 0; !ret && j < i; j++)
			ret = check_pair(&set->items[j], &set->items[i], err);
	}
	for (unsigned int i = 0; !ret && i < catalog->nr_cores; i++)
		if (catalog->cores[i].info.model)
			ret = assign_core(&catalog->cores[i], set, counters, err);
	return ret;
}
