/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CONTROL_CHECK_H
#define OPKI_CONTROL_CHECK_H

#include <stdio.h>

/* What this machine and user can record, found by trying, and the remedy for the rest. */
void check_print(FILE *out);

#endif
