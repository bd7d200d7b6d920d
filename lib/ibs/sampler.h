/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_IBS_SAMPLER_H
#define OPKI_IBS_SAMPLER_H

/* The kernel's IBS PMUs, opened on each chosen CPU. */
#include <poll.h>

#include "collect/perf/ring.h"
#include "ibs/options.h"

#define ANY_CPU (-1)

struct ibs_ring {
	int fd, cpu;
	ibs_sample_type_t type;
	struct perf_ring ring;
	bool enabled;
	bool ready; /* the kernel has said that enough samples wait, and some still do */
};

struct ibs_clock_pair {
	u64 ns, tsc;
};

/* All zeros is closed. */
struct ibs_sampler {
	const struct ibs_options *options;
	ARRAY(struct ibs_ring) rings;
	struct pollfd *polls; /* one a ring, and one more */
	void *spare;
	size_t next; /* the ring to read first, so that a busy one starves no other */
	struct ibs_clock_pair opened, now;
	u64 lost;
};

struct ibs_batch {
	ibs_sample_t *samples;
	ibs_sample_type_t *types;
	int room, count;
};

/* Opens it disabled. Close it after a failure too. */
int sampler_open(struct ibs_sampler *sampler, const struct ibs_options *options, struct err *err);
void sampler_close(struct ibs_sampler *sampler);
/* On one CPU, or ANY_CPU for all. */
int sampler_switch(struct ibs_sampler *sampler, int cpu, bool on, struct err *err);
/* Waits as the options say, or until stop_fd (unless -1) is readable, and adds to the batch. */
int sampler_wait_and_read(struct ibs_sampler *sampler, int types, int stop_fd,
			  struct ibs_batch *batch, struct err *err);
/* Adds what the rings of those types hold; or with only_ready, those that are ready. */
void sampler_read(struct ibs_sampler *sampler, int types, bool only_ready, struct ibs_batch *batch);

#endif
