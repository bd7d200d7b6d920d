// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/view_options.h"

#include <glib.h>

enum {
	OPT_INCLUDE = VIEW_OPTION_FIRST,
	OPT_EXCLUDE,
	OPT_MERGE,
	OPT_THRESHOLD
};

const struct option_spec view_options[] = {
	{ .help = "Which rows" },
	{ OPT_INCLUDE, 'i', "include-symbols", "LIST", "Only these symbols; patterns are allowed" },
	{ OPT_EXCLUDE, 'e', "exclude-symbols", "LIST", "Leave out these symbols" },
	{ OPT_THRESHOLD, 't', "threshold", "PERCENT", "Hide what has a smaller share" },
	{ OPT_MERGE, 'm', "merge", "LIST", "Add up across cpu, lib, tid, tgid, unitmask or all" },
	{ 0 },
};

int parse_choice_set(const struct options *options, const char *const *names, u32 *set,
		     struct err *err)
{
	g_auto(GStrv) words = g_strsplit(options->value, ",", 0);

	for (char **word = words; *word; word++) {
		int choice = parse_choice(options->flag, *word, names, err);

		if (choice < 0)
			return choice;
		*set |= 1U << choice;
	}
	return 0;
}

static int parse_merge(struct report *report, const struct options *options, struct err *err)
{
	static const char *const names[] = { "cpu", "lib", "tid", "tgid", "unitmask", "all", NULL };
	int ret = parse_choice_set(options, names, &report->merge, err);

	if (report->merge > MERGE_ALL)
		report->merge = MERGE_ALL;
	return ret;
}

static int parse_threshold(struct report *report, const struct options *options, struct err *err)
{
	char *end;
	double percent = strtod(options->value, &end);

	if (end == options->value || (*end && strcmp(end, "%")) ||
	    !(percent >= 0 && percent <= 100))
		return fail(err, -EINVAL, "%s: '%s' is not a percentage; give one from 0 to 100",
			    options->flag, options->value);
	report->view.threshold = percent;
	return 0;
}

int view_option(struct report *report, int id, const struct options *options, struct err *err)
{
	if (id == OPT_MERGE)
		return parse_merge(report, options, err);
	if (id == OPT_THRESHOLD)
		return parse_threshold(report, options, err);
	names_add_list(id == OPT_INCLUDE ? &report->view.included_symbols :
					   &report->view.excluded_symbols,
		       options->value);
	return 0;
}
