/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_AHEAD_H
#define OPKI_KI_AHEAD_H

/* A thread that fills batches ahead of the one that uses them. */
#include "recording/ki/batch.h"

struct ki_ahead;

/* fill returns false at the end. NULL if there is no memory or no thread. */
struct ki_ahead *ki_ahead_start(bool (*fill)(void *context, struct ki_batch *batch), void *context);
/* Gives back the batch before, and waits for the next. NULL at the end. */
const struct ki_batch *ki_ahead_next(struct ki_ahead *ahead);
void ki_ahead_stop(struct ki_ahead *ahead);

#endif
