/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DRIVER_SESSION_H
#define OPKI_DRIVER_SESSION_H

#include <linux/mutex.h>

#include "rings.h"
#include "trace.h"

/* One open of the device. Each part is made once, and then lasts until the file is released. */
struct session {
	/*
	 * Held by ioctls, but never while they touch user memory, nor by mmap. The locks of perf
	 * and of CPU hotplug are taken inside it, and the kernel takes mmap_lock inside those.
	 */
	struct mutex lock;
	struct pid_namespace *namespace;
	struct rings rings[OPKI_RING_KINDS];
	struct waker waker;
	struct opki_trace_host host;
	bool sampling;
	/* Probes and NMIs may be running when these are set, so they use smp_load_acquire(). */
	struct opki_trace *trace;
	struct counters *counters;
	struct pythons *pythons;
};

#endif
