/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_OUT_OF_MEMORY_H
#define OPKI_CLI_OUT_OF_MEMORY_H

/*
 * For the main() of a tool that analyses recordings. From now on, running out of memory in GLib or
 * in must() ends the tool with one message and status 1, and not with a core dump.
 */
void exit_when_out_of_memory(void);

#endif
