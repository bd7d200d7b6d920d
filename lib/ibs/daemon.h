/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_IBS_DAEMON_H
#define OPKI_IBS_DAEMON_H

#include "ibs/options.h"

/* Returns the pid of a child that is by then sampling into the files, or a negative errno. */
pid_t ibs_daemon_start(const struct ibs_options *options, struct err *err);
/* Returns once the files are whole. */
void ibs_daemon_stop(pid_t pid);

#endif
