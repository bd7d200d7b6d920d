// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/support/inputs.h"

static void check(int ret, const struct err *err)
{
	if (!ret)
		return;
	err_report(err);
	abort();
}

struct recording *test_recording(const char *path)
{
	static struct recording recording = RECORDING_CLOSED;
	struct err err;

	recording_close(&recording);
	check(recording_open(&recording, path, &err), &err);
	return &recording;
}

struct input *test_input(const char *path, const struct filter *filter)
{
	static struct selection selection;
	static struct input *input;
	struct err err;

	input_close(take_ptr(input));
	selection = (struct selection){ .for_trace = true };
	if (filter)
		selection.filter = *filter;
	if (filter && filter->from)
		selection.from = (struct moment){ MOMENT_MONOTONIC, .ns = filter->from };
	if (filter && filter->to)
		selection.to = (struct moment){ MOMENT_MONOTONIC, .ns = filter->to };
	check(input_open(&input, path, &selection, &err), &err);
	return input;
}
