/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_UNWINDER_LENDING_H
#define OPKI_DAEMON_UNWINDER_LENDING_H

/* A flag of the record that comes with a descriptor: that is /proc/PID/mem, and not the file. */
#define LENDS_MEMORY 1

#endif
