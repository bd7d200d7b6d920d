/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_INCIDENTS_H
#define OPKI_DAEMON_INCIDENTS_H

/* Turns the events that fire a run's triggers into incidents, at a bounded rate. */
#include "daemon/saver.h"
#include "daemon/watch_client.h"
#include "daemon/writer.h"

/* All zeros is a run without triggers, on which every function but the first two does nothing. */
struct incidents {
	struct trigger_config config;
	struct incident_source source;
	const struct writer *writer;
	struct sink *sink;
	struct watch_client *watcher;
	struct incident_plan pending, latest; /* the first has no event if nothing waits */
	u64 rate_clock; /* moves on by the interval at each incident, from no earlier than now */
	struct saver saver;
};

/* Before anything is armed: reads the settings, and checks that they fit the rest. */
int incidents_configure(struct incidents *incidents, const struct settings *settings,
			const struct collect_config *config, struct err *err);
/* Once the collector has described itself. The source's `limits` need not be set. */
int incidents_open(struct incidents *incidents, const struct incident_source *source,
		   const struct writer *writer, struct sink *sink, struct err *err);
void incidents_close(struct incidents *incidents);

/* These get each record of the sample and task streams, and each chunk of the trace. */
void incidents_see_task(struct incidents *incidents, const struct rec_header *record);
void incidents_put(struct incidents *incidents, u32 cpu, const struct ki_chunk *chunk);
/* After each flush, which began at that time: saves the incident that is due, if one is. */
void incidents_step(struct incidents *incidents, u64 flushed);
/* After the last flush: saves what is still pending, and waits for it. */
void incidents_finish(struct incidents *incidents, u64 end);

#endif
