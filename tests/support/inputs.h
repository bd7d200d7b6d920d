/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_TESTS_SUPPORT_INPUTS_H
#define OPKI_TESTS_SUPPORT_INPUTS_H

/* Opens what a test has built. Each result lasts until the next call. Any failure aborts. */
#include "analysis/input.h"

struct recording *test_recording(const char *path);
/* The filter may be NULL. Its times are in CLOCK_MONOTONIC. */
struct input *test_input(const char *path, const struct filter *filter);

#endif
