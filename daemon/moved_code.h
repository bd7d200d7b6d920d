/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_MOVED_CODE_H
#define OPKI_DAEMON_MOVED_CODE_H

#include "collect/snapshot.h"

/*
 * To get huge pages, some programs copy their code into anonymous memory at the same address. If a
 * mapping lies where a file that is still loaded has its code, this makes it a mapping of that file
 * and returns true.
 */
bool moved_code_restore(union mmap_buffer *mapping);

#endif
