/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_IMPORT_PERF_FILE_H
#define OPKI_IMPORT_PERF_FILE_H

/*
 * A perf.data file, mapped into memory, and what its header says. Linux describes the format in
 * tools/perf/Documentation/perf.data-file-format.txt.
 */
#include <linux/perf_event.h>
#include <sys/stat.h>

#include "base/map.h"
#include "base/must.h"
#include "import/cursor.h"
#include "recording/manifest.h"

#define PERF_MAX_EVENTS MANIFEST_MAX_EVENTS
#define PERF_MAX_IDS (1 << 24)
#define PERF_MAX_STREAMS 4096
#define PERF_BUILD_ID_SIZE 20

/* The types that perf itself adds, and the kernel's that the build's headers may lack. */
enum perf_file_record {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_FIRST_OF_PERF = 64,
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE = 71,
	RECORD_STAT_CONFIG = 75,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

struct perf_file_event {
	struct perf_event_attr attr;
	u32 number; /* in perf_file.events */
	char name[128]; /* as perf shows it; "" if the file does not say */
	bool is_indexed; /* the file says where it was opened, so the next two are known */
	bool is_cpu_wide; /* it counts all tasks on its CPUs */
	u32 nr_instances;
};

/* An event as it was opened on one CPU or task. Records refer to it by an id. */
struct perf_instance {
	struct perf_file_event *event;
	s32 cpu; /* -1 for any, or if it is not known */
};

struct perf_build_id {
	u8 size; /* 0 if there is none */
	u8 bytes[PERF_BUILD_ID_SIZE];
};

/* A run of records. `perf record --threads` writes several. */
struct perf_stream {
	struct cursor file; /* the whole mapping */
	struct cursor records; /* those that have not been read */
};

struct perf_file {
	const char *name;
	struct manifest *manifest; /* takes the host's description, warnings and damage */
	struct dir directory; /* closed unless the input is a directory */
	struct stat status;
	ARRAY(struct perf_stream) streams; /* the first is that of the file with the header */

	ARRAY(struct perf_file_event *) events;
	struct map instances; /* by id */
	GHashTable *build_ids; /* struct perf_build_id by path */
	struct cursor tracing_data; /* the formats of tracepoints; may be empty */
	u32 nr_online_cpus;
	bool names_tasks; /* the command line has --pid, --tid or --uid */
	bool is_of_perf_stat;
	bool has_aux_trace;
	/* With `perf record --clockid`, one moment on the wall clock and on the records' clock. */
	u64 wall_reference, clock_reference;
};

/* The descriptor is of a file that starts with perf's magic, or of a directory. Always close. */
int perf_file_open(struct perf_file *file, const char *name, int fd, struct manifest *manifest,
		   struct err *err);
void perf_file_close(struct perf_file *file);

/* Takes a record of perf's own. The pipe form sends in these what a file has in its header. */
int perf_file_take_record(struct perf_file *file, const struct perf_event_header *header,
			  struct cursor body, struct err *err);
/* Notes that the recording is incomplete. The text follows the file's name. */
void perf_file_damage(struct perf_file *file, const char *format, ...) __printf(2, 3);

/* features.c: the optional sections of the header. */
int perf_take_feature(struct perf_file *file, u64 feature, struct cursor data, struct err *err);
void perf_take_build_id(struct perf_file *file, u16 misc, struct cursor body);

#endif
