/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_RECORDS_CONSTANTS_H
#define OPKI_RENDER_RECORDS_CONSTANTS_H

/* The names of the constants and flags in records. */
#include "render/records/line.h"

/* kind is a capital letter of struct ki_syscall's args, or one of these. */
#define CONSTANT_POLL_EVENTS 'Q'
#define CONSTANT_POLICY 'Y'
#define CONSTANT_SCSI_OPCODE 'Z'
#define CONSTANT_AIO_OPCODE 'I'
#define CONSTANT_SOCKET_TYPE 'T' /* also an argument */

/* As "O_RDWR|O_CLOEXEC". What has no name is given as a number. */
void put_constant(struct line *line, char kind, u32 value);

static inline void field_constant(struct line *line, const char *key, char kind, u32 value)
{
	put_key(line, key);
	put_constant(line, kind, value);
}

#endif
