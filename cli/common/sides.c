// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/sides.h"

enum {
	OPT_PER = OPTION_FIRST_SHARED + 300
};

const struct option_spec comparison_options[] = {
	{ OPT_PER, 0, "per", "BASIS", "Compare the costs of one run, second or request" },
	{ 0 },
};

static int fail_braces(struct err *err)
{
	return fail(
		err, -EINVAL,
		"the braces do not make two specifications; write { OLD } { NEW }, with the spaces");
}

static int take_basis(struct sides *sides, const struct options *options, struct err *err)
{
	int ret = parse_choice(options->flag, options->value, cost_basis_names, err);

	sides->per = PER_RUN + max(ret, 0);
	return min(ret, 0);
}

/* What is outside the braces goes to both sides. */
int sides_option(struct sides *sides, int id, const struct options *options, struct err *err)
{
	bool opens = id == OPTION_WORD && !strcmp(options->value, "{");
	bool closes = id == OPTION_WORD && !strcmp(options->value, "}");

	if (id == OPT_PER)
		return take_basis(sides, options, err);
	if (opens || closes) {
		sides->groups += opens;
		if (sides->in_braces == opens || sides->groups > 2)
			return fail_braces(err);
		sides->in_braces = opens;
		return 0;
	}
	if (sides->in_braces)
		return selection_option(&sides->selections[sides->groups - 1], id, options, err);
	return selection_option(&sides->selections[0], id, options, err) ?:
		       selection_option(&sides->selections[1], id, options, err);
}

int sides_settle(const struct sides *sides, struct report *report, struct err *err)
{
	if (sides->in_braces || sides->groups == 1)
		return fail_braces(err);
	if (sides->per && !sides->groups)
		return fail(err, -EINVAL,
			    "--per is for a comparison; add { OLD } { NEW }, or leave it out");
	report->compare = sides->groups;
	report->comparison.per = sides->per;
	return 0;
}

int sides_open(const struct sides *sides, struct report *report, struct err *err)
{
	int ret = 0;

	for (u32 side = 0; side <= report->compare && !ret; side++)
		ret = summary_inputs_open(&report->inputs, &sides->selections[side], side, err);
	return ret;
}

void sides_free(struct sides *sides)
{
	selection_free(&sides->selections[0]);
	selection_free(&sides->selections[1]);
}
