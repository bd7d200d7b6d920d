/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_FOREIGN_H
#define OPKI_RECORDING_FOREIGN_H

/* What the readers and opki-import, which converts other tools' files for them, both know. */
#include <string.h>

#include "base/util.h"

#define IMPORT_PROGRAM "libexec/opki/opki-import"

/*
 * Its standard output is a socket. It sends messages that each start with one of these characters
 * and end with a NUL, and then shuts down its half. When the reader closes the other half, or dies,
 * it removes the directory and ends.
 */
enum import_message {
	IMPORT_WARNING = 'W',
	IMPORT_DAMAGE = 'D',
	IMPORT_ERROR = 'E', /* the last message, after a failure */
	IMPORT_DONE = 'P', /* the last message otherwise: the path of the recording */
};

/* manifest.backend of a converted perf.data. */
#define BACKEND_PERF_DATA "perf.data"
/* Details of its manifest. The first two are true if perf did not record that field. */
#define DETAIL_NO_TIMES "no_times"
#define DETAIL_NO_CPUS "no_cpus"
/* CLOCK_REALTIME when perf wrote the file. A newer binary is not the one that ran. */
#define DETAIL_WRITTEN "written_ns"

#define PERF_MAGIC_SIZE 8
#define PERF_MAGIC "PERFILE2"
#define PERF_MAGIC_BIG_ENDIAN "2ELIFREP"
#define PERF_MAGIC_FIRST_VERSION "PERFFILE"
/* `perf record --threads` and `--kcore` write a directory, with the header in this file. */
#define PERF_DIRECTORY_HEADER "data"

static inline bool has_perf_magic(const void *head)
{
	return !memcmp(head, PERF_MAGIC, PERF_MAGIC_SIZE) ||
	       !memcmp(head, PERF_MAGIC_BIG_ENDIAN, PERF_MAGIC_SIZE) ||
	       !memcmp(head, PERF_MAGIC_FIRST_VERSION, PERF_MAGIC_SIZE);
}

#endif
