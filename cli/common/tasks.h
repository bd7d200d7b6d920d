/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_TASKS_H
#define OPKI_CLI_TASKS_H

#include "base/units.h"

/* True if some processes or threads are named, and every one of them has ended. */
bool tasks_have_ended(const id_list *pids, const id_list *tids);

#endif
