/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_DRIVER_WATCHDOG_H
#define OPKI_COLLECT_DRIVER_WATCHDOG_H

/* The kernel's NMI watchdog. One that found no counter still reads as on. */
#include <stdbool.h>

bool watchdog_is_on(void);
/* Makes it ask for its counters again, changing no setting. Returns 0 or a negative errno. */
int watchdog_rearm(void);

#endif
