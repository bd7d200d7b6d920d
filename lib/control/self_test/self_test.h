/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CONTROL_SELF_TEST_SELF_TEST_H
#define OPKI_CONTROL_SELF_TEST_SELF_TEST_H

#include "base/err.h"

/*
 * Measures a loop whose counts are known in every way that this machine and user allow, and prints
 * a line for each and a verdict. Fails if a check did, or if none could run. It changes no setting
 * and loads nothing, but leaves the calling thread pinned to a CPU.
 */
int self_test(FILE *out, struct err *err);

#endif
