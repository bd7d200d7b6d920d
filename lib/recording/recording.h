/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_RECORDING_H
#define OPKI_RECORDING_RECORDING_H

/* Finding stored data, whether it is ours, OProfile's or LinuxKI's, and opening it to read. */
#include "recording/ki/files.h"
#include "recording/manifest.h"
#include "recording/records.h"
#include "recording/trust.h"

#define SESSION_DIR_LOCAL "oprofile_data"
#define SESSION_DIR_SYSTEM "/var/lib/oprofile"
#define SESSION_CURRENT "current"

enum recording_kind {
	RECORDING_OURS,
	RECORDING_OPROFILE,
	RECORDING_LINUXKI,
};

struct recording {
	enum recording_kind kind;
	struct dir dir;
	struct manifest manifest; /* empty unless the recording is ours */
	struct ki_files trace;
	/* Starts with the manifest's warnings, unclosed runs and files that are cut or missing. */
	struct trust trust;

	/* These are set by recording_read_tasks(). */
	ARRAY(u8) task_events; /* whole records, in time order */
	bool tasks_cut; /* the last events may be missing */
};

#define RECORDING_CLOSED          \
	{                         \
		.dir = DIR_CLOSED \
	}
#define __auto_recording __cleanup(recording_close)

/*
 * SESSION_DIR/samples/SESSION, by OProfile's rules; either may be NULL for its default. A session
 * that starts with / or . is itself a path. Free the result.
 */
char *recording_path(const char *session_dir, const char *session);

/*
 * path is a recording, a session directory with a current one, a directory of OProfile's or
 * LinuxKI's files, or one file of a trace. DIR/ki.bin.TAG need not exist, and so picks one of
 * several traces. A failure leaves *recording closed.
 */
int recording_open(struct recording *recording, const char *path, struct err *err);
void recording_close(struct recording *recording);

/* Reads the task stream into memory. Call it once. */
int recording_read_tasks(struct recording *recording, struct err *err);

/* The task event after this one, or the first if it is NULL. NULL after the last. */
static inline const struct rec_header *recording_next_task_event(const struct recording *recording,
								 const struct rec_header *event)
{
	const u8 *events = recording->task_events.items;
	size_t at = event ? (const u8 *)event - events + event->size : 0;

	return at < recording->task_events.count ? (const void *)(events + at) : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): event is being declared */
#define recording_for_each_task_event(recording, event)                                            \
	for (const struct rec_header *event = recording_next_task_event(recording, NULL); (event); \
	     (event) = recording_next_task_event(recording, event))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool recording_has_trace(const struct recording *recording)
{
	return recording->trace.data.count;
}

#endif
