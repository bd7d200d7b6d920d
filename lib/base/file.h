/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BASE_FILE_H
#define OPKI_BASE_FILE_H

#include <fcntl.h>

#include "base/err.h"

/* Returns 0 or a negative errno. */
int write_all(int fd, const void *data, size_t size);
/* Returns the bytes read, fewer than size only at the end of the file, or a negative errno. */
ssize_t read_all(int fd, void *data, size_t size);

/*
 * Reads a whole file of at most limit bytes, /proc's too, and adds a NUL. Free *data; size may be
 * NULL. name is for messages.
 */
int file_read_fd(int fd, const char *name, size_t limit, char **data, size_t *size,
		 struct err *err);
int file_read(int dirfd, const char *path, size_t limit, char **data, size_t *size,
	      struct err *err);

/* The first line of a file in /proc or /sys, cut to fit. Both return 0 or a negative errno. */
int file_read_line(const char *path, char *line, size_t size);
int file_read_number(const char *path, s64 *number);

/*
 * The path of something installed with the tools, such as "bin/opkid" or "share/opki/events".
 * build/ has the layout of a prefix, so it is found from where the running tool or library is.
 * Free it. NULL if that cannot be found.
 */
char *installed_path(const char *relative);

/* Raises the limit on open files to count, or as near to it as is allowed. */
void allow_open_files(size_t count);

/* Flushes a tool's output, closes it unless it is stdout, and fails if any was not written. */
int output_finish(FILE *out, const char *name, struct err *err);

#endif
