// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/count_events.h"

#include "events/listing.h"

#define SOFTWARE_SET "context-switches,cpu-migrations,page-faults"
#define HARDWARE_SET "cycles,instructions,branches,branch-misses"

static int add_list(struct count_events *events, const char *list, struct err *err)
{
	return event_set_parse(events->catalog, list, EVENT_COUNTING | EVENT_TO_OPEN, &events->set,
			       err);
}

/* Passes over what this machine cannot count. */
static int add_listed(void *context, const struct listed_event *listed)
{
	struct count_events *events = context;
	struct event event;
	struct err ignored;

	if (!listed->list ||
	    event_parse(events->catalog, listed->event->entry.name,
			EVENT_COUNTING | EVENT_TO_OPEN | EVENT_ANY_MASK, &event, &ignored) ||
	    event_is_ibs(&event))
		return 0;
	for (size_t i = 0; i < events->set.count; i++)
		if (!strcmp(events->set.items[i].name, event.name))
			return 0;
	return array_append(&events->set, event) ? 0 : -ENOMEM;
}

static bool wants_metrics(const struct count_events *events)
{
	return events->topdown_level || events->metric_lists.count;
}

static int add_default_set(struct count_events *events, bool of_tasks, struct err *err)
{
	int ret = add_list(events, of_tasks ? "task-clock" : "cpu-clock", err);
	struct err why;

	if (ret || wants_metrics(events))
		return ret;
	ret = add_list(events, SOFTWARE_SET, err);
	if (ret || catalog_pmu_available(events->catalog, &why))
		return ret;
	return add_list(events, HARDWARE_SET, err);
}

static bool count_alike(const struct event *a, unsigned int code, const struct event *b)
{
	return a->codes[code].type == b->codes[0].type && a->kernel == b->kernel &&
	       a->user == b->user &&
	       !memcmp(a->codes[code].config, b->codes[0].config, sizeof(b->codes[0].config));
}

/* Finds the column of an event that has one code, and adds the event if it has none yet. */
static int claim_column(event_set *set, const struct event *event, size_t *column, struct err *err)
{
	*column = 0;
	for (size_t i = 0; i < set->count; i++)
		for (unsigned int code = 0; code < set->items[i].nr_codes; code++, ++*column)
			if (count_alike(&set->items[i], code, event))
				return 0;
	return array_append(set, *event) ? 0 : fail_memory(err);
}

/* It is an error only if not one metric can be computed. */
static int check_metrics(const struct metric_plan *plan, struct err *err)
{
	const struct metric *metrics = plan->metrics.items;

	for (size_t i = 0; i < plan->metrics.count; i++)
		if (!metrics[i].problem)
			return 0;
	if (!plan->metrics.count)
		return fail(err, -ENOENT,
			    "no list has top-down formulas for this model; import some");
	return fail(err, -ENODEV, "cannot compute %s: %s", metrics->name, metrics->problem);
}

static int add_metrics(struct count_events *events, const struct count_target *target,
		       bool of_tasks, struct err *err)
{
	struct metric_plan *plan = &events->metrics;
	int ret = 0;

	plan->catalog = events->catalog;
	plan->scope = (struct metric_scope){
		.smt_on = smt_is_on(),
		.of_cpus = !of_tasks,
		.core_wide = !of_tasks && (!smt_is_on() || (!target->cpus.count && !target->split)),
	};
	if (events->topdown_level)
		ret = metrics_add_topdown(plan, events->topdown_level, err);
	for (size_t i = 0; !ret && i < events->metric_lists.count; i++)
		ret = metrics_add_named(plan, events->metric_lists.items[i], err);
	ret = ret ?: check_metrics(plan, err);
	for (size_t i = 0; !ret && i < plan->inputs.count; i++) {
		struct metric_input *input = &plan->inputs.items[i];

		if (input->needed)
			ret = claim_column(&events->set, &input->event, &input->column, err);
	}
	return ret;
}

/* A share of the slots cannot be counted without the slots. */
static int add_slots_leader(event_set *set, struct err *err)
{
	for (size_t i = 0; i < set->count; i++) {
		for (unsigned int code = 0; code < set->items[i].nr_codes; code++) {
			struct event slots = set->items[i];
			size_t column;

			if (slots.codes[code].slots_role != SLOTS_SHARE)
				continue;
			snprintf(slots.name, sizeof(slots.name), "slots");
			slots.codes[0] = slots.codes[code];
			slots.codes[0].config[0] = EVENT_SLOTS_CONFIG;
			slots.codes[0].slots_role = SLOTS_LEADER;
			slots.nr_codes = 1;
			return claim_column(set, &slots, &column, err);
		}
	}
	return 0;
}

/* The shares of the slots take no counter. */
static int check_group(struct count_events *events, struct err *err)
{
	event_set counted = {};
	int ret = 0;

	for (size_t i = 0; !ret && i < events->set.count; i++)
		if (events->set.items[i].codes[0].slots_role != SLOTS_SHARE &&
		    !array_append(&counted, events->set.items[i]))
			ret = fail_memory(err);
	ret = ret ?: event_set_check(events->catalog, &counted, NULL, err);
	array_free(&counted);
	return ret;
}

int count_events_choose(struct count_events *events, const struct count_target *target,
			struct err *err)
{
	bool of_tasks = target->on_exec || target->pids.count || target->tids.count;
	int ret = catalog_open(NULL, &events->catalog, err);

	if (ret)
		return ret;
	if (events->all)
		return catalog_for_each(events->catalog, NULL, add_listed, events, err);
	if (!events->lists.count)
		ret = add_default_set(events, of_tasks, err);
	for (size_t i = 0; !ret && i < events->lists.count; i++)
		ret = add_list(events, events->lists.items[i], err);
	if (!ret && wants_metrics(events))
		ret = add_metrics(events, target, of_tasks, err);
	ret = ret ?: add_slots_leader(&events->set, err);
	return ret || !target->together ? ret : check_group(events, err);
}

void count_events_note_limits(const struct count_events *events, struct count_report *report)
{
	const struct counting *counting = report->counting;
	bool narrowed = false, stood_in = false;
	const char *caveat = NULL;
	struct err why;

	for (size_t i = 0; i < counting->columns.count; i++) {
		const struct count_column *column = &counting->columns.items[i];

		narrowed |= column->narrowed;
		stood_in |= column->event.stands_in;
		caveat = caveat ?: event_caveat(&column->event);
		if (!column->opened && !column->left_out && column->event.kind == EVENT_SYSFS)
			count_report_note(report, "%s is counted only on other CPUs; use -s",
					  column->event.name);
	}
	if (((!events->lists.count && !wants_metrics(events)) || stood_in) &&
	    catalog_pmu_available(events->catalog, &why))
		count_report_note(report, "counting software events only: %.*s",
				  (int)strcspn(why.message, ";"), why.message);
	if (caveat)
		count_report_note(report, "%s", caveat);
	if (narrowed)
		count_report_note(
			report, "counting in user mode only; to count the kernel too, run as root, "
				"or have root run: sysctl kernel.perf_event_paranoid=1");
}

void count_events_free(struct count_events *events)
{
	metrics_free(&events->metrics);
	catalog_close(events->catalog);
	array_free(&events->metric_lists);
	array_free(&events->set);
	array_free(&events->lists);
}
