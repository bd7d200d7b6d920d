/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_UNWIND_UNWIND_H
#define OPKI_SYMBOLS_UNWIND_UNWIND_H

/* Turns a sample's registers and copy of the stack into frames, without frame pointers. */
#include "recording/records.h"

struct symbols_options;
struct unwinder;

/* The arguments say where to find binaries, as for symbols_new(). */
struct unwinder *unwinder_open(int dirfd, const struct symbols_options *options);
void unwinder_free(struct unwinder *unwinder);

/* Gets a REC_FRAME before the first sample that has it, or a REC_WARNING. */
typedef void unwinder_output_fn(void *context, const struct rec_header *record);

/* For processes that are running: has it name the frames of their runtimes too. */
void unwinder_read_runtimes(struct unwinder *unwinder, unwinder_output_fn *output, void *context);
/* Gives it /proc/PID/mem of a process that has mapped a runtime. Closes fd. */
void unwinder_adopt_memory(struct unwinder *unwinder, const struct rec_mmap *mapping, int fd);

/* Gives it the file of a mapping, which it may not be able to open itself. Closes fd. */
void unwinder_adopt(struct unwinder *unwinder, const struct rec_mmap *mapping, int fd);
void unwinder_feed(struct unwinder *unwinder, const struct rec_header *task_event);
/* Writes the REC_SAMPLE for a REC_RAW_SAMPLE into REC_MAX_SIZE bytes. */
void unwinder_run(struct unwinder *unwinder, const struct rec_sample *raw,
		  struct rec_sample *sample);

#endif
