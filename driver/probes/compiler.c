// SPDX-License-Identifier: GPL-2.0-or-later
/* Compiles everywhere. If it fails, the other probes' failures mean nothing. */
#include <linux/types.h>

extern u32 probe;
