/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_COPIER_H
#define OPKI_DAEMON_COPIER_H

/* A thread that copies files into the recording, so that copying never holds up the rings. */
#include <sys/stat.h>

#include "collect/source.h"
#include "recording/copies.h"

enum copy_kind {
	COPY_NOW,
	COPY_IF_DISPLACED, /* held open, and copied if its path stops leading to it */
	COPY_GROWING, /* copied again as it grows, until its process has gone */
};

struct copy_job {
	enum copy_kind kind;
	struct copy_name name;
	int fd; /* for a growing file, -1 until the file appears */
	char *path; /* a growing file's name in `directory`, or NULL if it is open already */
	int directory;
	s32 pid;
	uid_t writer; /* a file that appears must be root's or this user's; -1: anyone's */
	time_t not_before; /* an older file was left by another process with this pid */
	/* The copier keeps these two. */
	struct stat seen;
	u64 next_copy;
};

struct copier;

/* Copies stop at `budget` bytes, and leave `min_free` on the disk. */
int copier_start(struct copier **copier, const struct dir *dir, u64 budget, u64 min_free,
		 struct err *err);
/* Takes over the descriptors and the path. */
void copier_add(struct copier *copier, const struct copy_job *job);

/* Asks for every copy to be brought up to date; copier_is_busy() says when they are. */
void copier_catch_up(struct copier *copier);
bool copier_is_busy(struct copier *copier);
/* Passes on what could not be copied, and returns the bytes that were. */
u64 copier_report(struct copier *copier, struct sink *sink);
/* Catches up, waits, reports and frees. */
void copier_finish(struct copier *copier, struct sink *sink);

/* The bytes that a user may still write to the disk, and its size. */
u64 disk_room(const struct dir *dir, u64 *size);

#endif
