/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_MAPPED_H
#define OPKI_DAEMON_MAPPED_H

/* Finding the very file that a task has mapped, whatever its path now leads to. */
#include "recording/records.h"

/*
 * Returns a descriptor or -1. A task that has gone is looked for through its parent, if that is
 * not 0. A build id that the mapping lacks is filled in.
 */
int mapped_file_open(struct rec_mmap *mapping, s32 parent);
/* Whether the mapping's path leads us, too, to a file like the open one. */
bool mapped_file_is_at_path(const struct rec_mmap *mapping, int fd);

/* A number that changes when a file is replaced or written; 0 on failure. */
u64 file_version(int fd);
/* The same for whatever file the task now finds at the mapping's path. */
u64 mapped_file_version(const struct rec_mmap *mapping);

bool is_elf_file(int fd);
/* Whether it is one, or has one that starts on a page not far before the offset, as an archive may.
 */
bool holds_elf_file(int fd, u64 offset);
/* Never opens a device or a FIFO. With O_NOFOLLOW in flags, nor a link. Returns -1 on failure. */
int open_regular_file(int dirfd, const char *path, int flags);

#endif
