/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_RECORDS_CALLS_H
#define OPKI_RENDER_RECORDS_CALLS_H

/* The fields of system call records. */
#include "analysis/records/notes.h"
#include "render/records/line.h"

void describe_enter(struct line *line, const struct note *note);
void describe_exit(struct line *line, const struct note *note, const struct ki_names *names);
void describe_transfer(struct line *line, const struct ki_socket_transfer *record);

#endif
