/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_WATCH_CLIENT_H
#define OPKI_DAEMON_WATCH_CLIENT_H

/*
 * The unprivileged child that looks for slow requests and stalls in the trace. Nothing waits for it
 * while records are collected: what it cannot take in time is a gap to it, and to it alone.
 */
#include "collect/source.h"
#include "control/triggers.h"

struct watch_client;

/* `types` are those that are traced. The filter must outlive the client. */
int watch_client_start(struct watch_client **result, const struct trigger_config *config, u64 types,
		       const struct collect_filter *filter, struct err *err);
/* NULL is fine. */
void watch_client_close(struct watch_client *client);

/* The next chunk of the CPU of that number. */
void watch_client_put(struct watch_client *client, u32 number, const struct ki_chunk *chunk);
/* Takes any record of the sample and task streams. */
void watch_client_see_task(struct watch_client *client, const struct rec_header *event);
/* After each flush of the collector: lets it analyse all that was put. */
void watch_client_flush(struct watch_client *client);
/* After the last flush. From now on, watch_client_take() waits for the last events. */
void watch_client_finish(struct watch_client *client);

/* The next event that it has found, if there is one yet. */
bool watch_client_take(struct watch_client *client, struct trigger_event *event);
/* Warns if it has missed records, or has died. */
void watch_client_report(const struct watch_client *client, struct sink *sink);

#endif
