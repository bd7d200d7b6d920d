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

static int add_default_set(struct count_events *events, bool of_tasks, struct err *err)
{
	int ret = add_list(events,
			   of_tasks ? "task-clock," SOFTWARE_SET : "cpu-clock," SOFTWARE_SET, err);
	struct err why;

	if (ret || catalog_pmu_available(events->catalog, &why))
		return ret;
	return add_list(events, HARDWARE_SET, err);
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
	if (!ret && target->together)
		ret = event_set_check(events->catalog, &events->set, NULL, err);
	return ret;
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
	if ((!events->lists.count || stood_in) && catalog_pmu_available(events->catalog, &why))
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
	catalog_close(events->catalog);
	array_free(&events->set);
	array_free(&events->lists);
}
