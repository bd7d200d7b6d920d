// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/report_load.h"

#include <glib.h>

bool report_has_event(const struct profile *profile)
{
	for (size_t i = 0; i < profile->events.count; i++)
		if (profile->events.items[i].selected)
			return true;
	return false;
}

int report_fail_no_event(const struct profile *profile, struct err *err)
{
	g_autoptr(GString) names = g_string_new("");

	if (!profile->events.count)
		return fail(
			err, -ENOENT,
			"%s has no sampled event; for a trace, use likireport or opreport --time",
			profile->path);
	for (size_t i = 0; i < profile->events.count; i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "", profile->events.items[i].name);
	return fail(err, -ENOENT, "no event of %s matches the specification; it has %s",
		    profile->path, names->str);
}

static int check_selected(const struct report *report, struct err *err)
{
	const struct profile *first = report->inputs.items[0].profile;
	const struct selection *selection = first->selection;
	bool has_event = false;

	for (size_t i = 0; i < report->inputs.count; i++)
		has_event |= report_has_event(report->inputs.items[i].profile);
	if (!has_event && (first->events.count || first->trust.complete))
		return report_fail_no_event(first, err);
	if (!report->opening.trust.kept && !report->microseconds &&
	    (selection->any_images.count || selection->programs.count ||
	     selection->libraries.count))
		return fail(
			err, -ENOENT,
			"%s has no samples in a binary of that name; opreport -f lists those that it has",
			first->path);
	return 0;
}

int report_load(struct report *report, struct err *err)
{
	int ret = 0;

	for (size_t i = 0; i < report->inputs.count && !ret; i++) {
		struct profile *profile = report->inputs.items[i].profile;

		profile->leaves_only = !report->calls;
		ret = report->microseconds ? alltime_load(profile, report->time, err) :
					     profile_load(profile, err);
		opening_add(&report->opening, profile);
	}
	return ret ?: check_selected(report, err);
}

int report_conclude(const struct report *report, int ret, bool strict, const struct err *err)
{
	if (ret < 0)
		return err_report(err);
	return ret == OPTION_DONE ? 0 : opening_conclude(&report->opening, strict);
}

void report_free(struct report *report)
{
	array_free(&report->fleet);
	opening_free(&report->opening);
	summary_view_free(&report->view);
	summary_inputs_free(&report->inputs);
}
