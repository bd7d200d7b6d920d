/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_RUN_PRIVATE_H
#define OPKI_DAEMON_RUN_PRIVATE_H

/* Shared by run_open.c, which sets a run up, and run.c, which takes it from there to its end. */
#include "daemon/incidents.h"
#include "daemon/run.h"
#include "recording/recording.h"

#define FLUSH_INTERVAL_NS (500 * NS_PER_MS)
/* Room that is set aside, so that the manifest can be closed even on a disk that others fill. */
#define RESERVE_NAME ".reserve"
#define RESERVE_SIZE (64 << 10)

struct run {
	struct sink sink;
	const struct session *session;
	name_list *warnings;
	struct collect_config config;
	struct dir dir;
	bool is_draft;
	char displaced_name[64]; /* what the draft renames the current recording to */
	struct manifest manifest;
	struct source_totals earlier; /* the losses and the size of earlier runs */
	struct collector *collector;
	struct writer writer;
	struct trace_writer trace;
	struct incidents incidents;

	bool started;
	bool broken; /* a source has failed, and may not be asked to finish */
	u64 deadline;
	u64 next_flush;
	u64 flushes;
	u64 copied_bytes;
	u64 next_disk_check; /* in bytes written */
};

void run_init_sink(struct run *run);
void run_tell_user(struct run *run, const char *message);

#endif
