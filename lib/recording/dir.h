/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_DIR_H
#define OPKI_RECORDING_DIR_H

/*
 * Directories whose contents somebody else may have chosen. Only the path given to dir_open() may
 * pass through links. A name below it may hold slashes, but no link, ".." or device is ever
 * followed or opened. What is created is private to the directory's owner.
 */
#include <fcntl.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/err.h"

struct dir {
	int fd;
	char *path; /* for messages */
	/* Who gets what is created here and below. -1, as opened, leaves it to the caller's ids. */
	uid_t uid;
	gid_t gid;
};

#define DIR_CLOSED       \
	{                \
		.fd = -1 \
	}
#define __auto_dir __cleanup(dir_close)

/* With create, missing directories on the way are made. A failure leaves *dir closed. */
int dir_open(struct dir *dir, const char *path, bool create, struct err *err);
int dir_open_sub(struct dir *sub, const struct dir *dir, const char *name, bool create,
		 struct err *err);
void dir_close(struct dir *dir);

/* These return a descriptor. */
int dir_open_file(const struct dir *dir, const char *name, struct err *err);
/* A new, empty file in place of any old one, open to read and write. Makes directories on the way.
 */
int dir_create_file(const struct dir *dir, const char *name, struct err *err);
/* Opens a file to read and write, or creates it. Refuses one that has a second hard link. */
int dir_update_file(const struct dir *dir, const char *name, struct err *err);

/* As file_read(). */
int dir_read_file(const struct dir *dir, const char *name, size_t limit, char **data, size_t *size,
		  struct err *err);
/* Readers see the old contents or the new, never a part. */
int dir_replace_file(const struct dir *dir, const char *name, const void *data, size_t size,
		     struct err *err);
/* Removes a file or a whole tree. It is no error if there is none. */
int dir_remove(const struct dir *dir, const char *name, struct err *err);

/* The size of a regular file directly in dir, or -1. */
s64 dir_file_size(const struct dir *dir, const char *name);

typedef ARRAY(char *) name_list;
#define __auto_names __cleanup(name_list_free)

/* Adds the entries that start with prefix, sorted with numbers in their numeric order. */
int dir_list(const struct dir *dir, const char *prefix, name_list *names, struct err *err);
/* Adds a copy. Returns 0 or -ENOMEM. */
int name_list_add(name_list *names, const char *name);
bool name_list_has(const name_list *names, const char *name);
void name_list_free(name_list *names);

#endif
