/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_UNWINDER_H
#define OPKI_DAEMON_UNWINDER_H

/*
 * The unprivileged child that turns copied stacks into frames. Nothing here waits for it, and no
 * sample depends on it: one that it cannot take keeps the stack that frame pointers gave.
 */
#include <poll.h>

#include "collect/source.h"

#define UNWINDER_POLL_FDS 2

struct unwinder;

/* Gets every sample that was put in, as a REC_SAMPLE. */
typedef void unwound_fn(void *context, const struct rec_sample *sample);

int unwinder_start(struct unwinder **unwinder, unwound_fn *deliver, void *context, struct err *err);
/* Delivers what is still owed, as it is. NULL is fine. */
void unwinder_close(struct unwinder *unwinder);

/* Lends it a file that it could not open itself. Comes before the first record that maps it. */
void unwinder_lend_file(struct unwinder *unwinder, const struct rec_mmap *mapping, int fd);
/* A task event or a REC_RAW_SAMPLE. */
void unwinder_put(struct unwinder *unwinder, const struct rec_header *record);

void unwinder_poll_fds(const struct unwinder *unwinder, struct pollfd fds[UNWINDER_POLL_FDS]);
/* Moves what can be moved through the pipes. */
void unwinder_pump(struct unwinder *unwinder);

/* Whether it still owes a sample that was taken at or before that time. */
bool unwinder_owes(const struct unwinder *unwinder, u64 time);
/* The samples that it did not unwind, because it was behind or had died. */
u64 unwinder_missed(const struct unwinder *unwinder);

#endif
