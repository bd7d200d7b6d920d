/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_TRACE_COST_H
#define OPKI_CLI_TRACE_COST_H

#include "control/settings.h"

/* A sentence on what the settings' trace costs the tasks that it leaves out; NULL without one. */
const char *trace_cost_note(const struct settings *settings);

#endif
