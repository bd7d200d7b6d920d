/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_PRIVILEGE_H
#define OPKI_DAEMON_PRIVILEGE_H

/* Each of these gives up capabilities for good, in this thread and those that it starts. */
#include "base/util.h"

/* Keeps what any later run may need. */
void privilege_keep_for_runs(void);
/* Keeps what one run needs once it is armed. With `admin`, that includes CAP_SYS_ADMIN. */
void privilege_keep_for_armed_run(bool admin);
/* Becomes nobody, if it was root, and keeps nothing. False if that could not be done. */
bool privilege_drop_all(void);

#endif
