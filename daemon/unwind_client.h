/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_UNWIND_CLIENT_H
#define OPKI_DAEMON_UNWIND_CLIENT_H

/*
 * The unprivileged child that turns copied stacks into frames. Nothing here waits for it, and no
 * sample depends on it: one that it cannot take keeps the stack that frame pointers gave.
 */
#include <poll.h>

#include "collect/source.h"

#define UNWIND_CLIENT_POLL_FDS 2

struct unwind_client;

/* Gets every sample that was put in, as a REC_SAMPLE; and any REC_FRAME or REC_WARNING. */
typedef void unwound_fn(void *context, const struct rec_header *record);

int unwind_client_start(struct unwind_client **result, unwound_fn *deliver, void *context,
			struct err *err);
/* Delivers what is still owed, as it is. NULL is fine. */
void unwind_client_close(struct unwind_client *client);

/* Lends it a file that it could not open itself. Comes before the first record that maps it. */
void unwind_client_lend_file(struct unwind_client *client, const struct rec_mmap *mapping, int fd);
/* Lends it the memory of the process, after the file of that mapping. */
void unwind_client_lend_memory(struct unwind_client *client, const struct rec_mmap *mapping,
			       int fd);
/* A task event or a REC_RAW_SAMPLE. */
void unwind_client_put(struct unwind_client *client, const struct rec_header *record);

void unwind_client_poll_fds(const struct unwind_client *client,
			    struct pollfd fds[UNWIND_CLIENT_POLL_FDS]);
/* Moves what can be moved through the pipes. */
void unwind_client_pump(struct unwind_client *client);

/* Whether it still owes a sample that was taken at or before that time. */
bool unwind_client_owes(const struct unwind_client *client, u64 time);
/* Warns of the samples that were not unwound, if any, and says why. */
void unwind_client_report(const struct unwind_client *client, struct sink *sink);

#endif
