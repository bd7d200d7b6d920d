// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/report_load.h"

#include <glib.h>

static bool has_event(const struct profile *profile)
{
	for (size_t i = 0; i < profile->events.count; i++)
		if (profile->events.items[i].selected)
			return true;
	return false;
}

static int fail_no_event(const struct profile *profile, struct err *err)
{
	g_autoptr(GString) names = g_string_new("");

	if (!profile->events.count)
		return fail(
			err, -ENOENT,
			"%s has no sampled event; for a trace, use likireport or opreport --time",
			profile->input->path);
	for (size_t i = 0; i < profile->events.count; i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "", profile->events.items[i].name);
	return fail(err, -ENOENT, "no event of %s matches the specification; it has %s",
		    profile->input->path, names->str);
}

int report_check_event(struct matches *matches, const struct profile *profile, bool is_last,
		       struct err *err)
{
	const struct selection *selection = profile->input->selection;
	bool named =
		selection->events.count || selection->counts.count || selection->unit_masks.count;

	matches->event |= has_event(profile) || (matches->trace_will_do && !named);
	/* A recording that was cut before its events were stored has a better story to tell. */
	if (!is_last || matches->event ||
	    (!profile->events.count && profile->input->trust.incomplete))
		return 0;
	return fail_no_event(profile, err);
}

int report_check_matches(struct matches *matches, const struct profile *profile, bool is_last,
			 struct err *err)
{
	const struct selection *selection = profile->input->selection;
	bool named = selection->any_images.count || selection->programs.count ||
		     selection->libraries.count;
	int ret = input_check_filter(profile->input, err);

	/* Scripts that use OProfile's words expect an empty report. */
	if (ret && is_last && !matches->filter && matches->words_may_miss &&
	    !strstr(profile->input->trust.filter, "--")) {
		warning("%s", err->message);
		ret = 0;
	}
	matches->filter |= !ret;
	matches->binary |= !named || profile->input->trust.samples || profile->stacks.count;
	if (is_last && !matches->filter)
		return ret;
	if (!is_last || matches->binary)
		return 0;
	return fail(
		err, -ENOENT,
		"%s has no samples in a binary of that name; opreport -f lists those that it has",
		profile->input->path);
}

int report_load(struct report *report, struct err *err)
{
	struct matches matches = { .trace_will_do = report->microseconds, .words_may_miss = true };
	int ret = 0;

	for (size_t i = 0; i < report->inputs.count && !ret; i++) {
		struct profile *profile = report->inputs.items[i].profile;
		bool is_last = i + 1 == report->inputs.count;

		profile->leaves_only = !report->calls && !report->whole_stacks;
		ret = report_check_event(&matches, profile, is_last, err);
		if (!ret)
			ret = report->microseconds ? alltime_load(profile, report->time, err) :
						     profile_load(profile, err);
		trust_add(&report->trust, input_trust(profile->input), NULL);
		ret = ret ?: report_check_matches(&matches, profile, is_last, err);
	}
	if (!ret && report->compare)
		ret = comparison_start(&report->comparison, &report->inputs, err);
	return ret;
}

int report_conclude(struct report *report, int ret, bool strict, const struct err *err)
{
	if (ret < 0)
		return err_report(err);
	/* Debug data is read as a report is written, and may have been found wanting. */
	for (size_t i = 0; i < report->inputs.count; i++)
		trust_merge(&report->trust, input_trust(report->inputs.items[i].profile->input));
	return ret == OPTION_DONE ? 0 : trust_conclude(&report->trust, strict);
}

void report_free(struct report *report)
{
	array_free(&report->fleet);
	trust_free(&report->trust);
	summary_view_free(&report->view);
	summary_inputs_free(&report->inputs);
}
