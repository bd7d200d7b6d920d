/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_SNAPSHOT_H
#define OPKI_COLLECT_SNAPSHOT_H

/* The task events that would have described a process, had we been there when it started. */
#include <limits.h>

#include "collect/source.h"

union mmap_buffer {
	struct rec_mmap mmap;
	char room[sizeof(struct rec_mmap) + PATH_MAX + 8];
};

/* Sets the path, without any " (deleted)", and the type and size. The rest must be zeroed. */
void mmap_set_path(union mmap_buffer *buffer, const char *path);
/* A line of /proc/PID/maps: "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH". */
bool mmap_parse_line(char *line, union mmap_buffer *buffer, bool *is_executable);

/* A process that has gone, or that we may not look into, gives nothing and is no error. */
int snapshot_process(struct sink *sink, u32 pid, u64 time, struct err *err);
int snapshot_cgroup(struct sink *sink, u32 pid, u64 time, struct err *err);

#endif
