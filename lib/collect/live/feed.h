/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_LIVE_FEED_H
#define OPKI_COLLECT_LIVE_FEED_H

/* A trace under the recording options, delivered in batches as the reader of files does it. */
#include "collect/config.h"
#include "recording/ki/batch.h"
#include "recording/ki/names.h"

struct live_feed;

/* What is known of it once it is open. */
struct live_facts {
	const char *backend;
	struct ki_names *names;
	id_list family; /* the processes that the filter's pids stood for */
	u32 msr_present;
	name_list warnings;
};

/*
 * Describes the machine in side files, in a scratch folder that is then no longer needed. The
 * config must outlive the feed, and only this thread may use it.
 */
int live_feed_open(struct live_feed **feed, const struct collect_config *config,
		   const struct recording *scratch, struct err *err);
int live_feed_start(struct live_feed *feed, struct err *err);
void live_feed_close(struct live_feed *feed);
const struct live_facts *live_feed_facts(const struct live_feed *feed);

/* As live_stream_poll() and live_stream_wait(). */
u64 live_feed_poll(struct live_feed *feed, u64 until);
bool live_feed_wait(const struct live_feed *feed, u64 until, int wake_fd);

/* Replaces the batch with the next records up to limit. Returns how many. */
int live_feed_read(struct live_feed *feed, u64 limit, struct ki_batch *batch, struct err *err);

#endif
