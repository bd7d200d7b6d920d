/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_KEEPER_H
#define OPKI_DAEMON_KEEPER_H

/* A thread that copies files into the recording, so that copying never holds up the rings. */
#include <sys/stat.h>

#include "collect/source.h"
#include "recording/copies.h"

enum keep_kind {
	KEEP_NOW,
	KEEP_IF_DISPLACED, /* held open, and copied if its path stops leading to it */
	KEEP_GROWING, /* copied again as it grows, until its process has gone */
};

struct keep {
	enum keep_kind kind;
	struct copy_name name;
	int fd; /* of a growing file: -1 until it appears */
	char *path; /* of a growing file: its name in `folder`, or NULL if it is open already */
	int folder;
	s32 pid;
	uid_t writer; /* a file that appears must be root's or this user's; -1: anyone's */
	time_t not_before; /* and one that is older was left by another process with this pid */
	/* The keeper's own: */
	struct stat seen;
	u64 next_copy;
};

struct keeper;

/* Copies stop at `budget` bytes, and leave `min_free` on the disk. */
int keeper_start(struct keeper **keeper, const struct dir *dir, u64 budget, u64 min_free,
		 struct err *err);
/* Takes over the descriptors and the path. */
void keeper_add(struct keeper *keeper, const struct keep *keep);

/* Asks for every copy to be brought up to date; keeper_is_busy() says when they are. */
void keeper_catch_up(struct keeper *keeper);
bool keeper_is_busy(struct keeper *keeper);
/* Passes on what could not be copied, and returns the bytes that were. */
u64 keeper_report(struct keeper *keeper, struct sink *sink);
/* Catches up, waits, reports and frees. */
void keeper_finish(struct keeper *keeper, struct sink *sink);

/* The bytes that a user may still write to the disk, and its size. */
u64 disk_room(const struct dir *dir, u64 *size);

#endif
