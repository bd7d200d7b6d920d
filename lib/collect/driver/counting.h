/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_DRIVER_COUNTING_H
#define OPKI_COLLECT_DRIVER_COUNTING_H

/* A run's events in the driver: which mode counts them, and how it yields to other users. */
#include "collect/driver/device.h"
#include "collect/source.h"

struct driver_counting {
	const struct source_setup *setup;
	struct device *device;
	struct opki_counting config;
	/* Where each of config's events came from. A sample's id is an index here. */
	struct driver_counting_origin {
		const struct event *event;
		u16 manifest_id;
	} origins[OPKI_MAX_EVENTS];
	const char *mode; /* with reason, for the manifest */
	char reason[256];
	bool watchdog_starved;
	bool knows_of_guests;
};

/* Translates the setup, touching no device. */
int driver_counting_describe(struct driver_counting *counting, const struct source_setup *setup,
			     u32 cpu_khz, struct err *err);

/* Takes the counters in the mode that was asked for, or the best that is free. */
int driver_counting_begin(struct driver_counting *counting, struct device *device, struct err *err);
/* Call it now and then: it makes way for a watchdog or a KVM guest that has been started. */
void driver_counting_watch(struct driver_counting *counting, bool saw_guest);
/* Gives the counters back. It may be repeated, and may follow a failure to begin. */
void driver_counting_end(struct driver_counting *counting);

#endif
