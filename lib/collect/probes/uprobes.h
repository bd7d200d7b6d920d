/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PROBES_UPROBES_H
#define OPKI_COLLECT_PROBES_UPROBES_H

/*
 * Uprobes as tracepoints, by way of tracefs. Unlike those of perf's own uprobe PMU, their events
 * can be inherited, so breakpoints are set only in the chosen processes and their descendants.
 */
#include "collect/probes/spec.h"

struct uprobes {
	int tracefs, control;
	char group[48];
};

/* Close it even if this fails. It removes the definitions that a killed daemon left. */
int uprobes_open(struct uprobes *uprobes, struct err *err);
/* Sets *id to the tracepoint of the sites, or of the returns from the functions there. */
int uprobes_define(struct uprobes *uprobes, u32 number, int fd, const struct probe_sites *sites,
		   bool is_return, u64 *id, struct err *err);
/* After their perf events. */
void uprobes_close(struct uprobes *uprobes);

#endif
