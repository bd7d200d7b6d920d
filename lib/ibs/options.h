/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_IBS_OPTIONS_H
#define OPKI_IBS_OPTIONS_H

#include <ibs.h>
#include <limits.h>

#include "base/units.h"

struct ibs_cpu_choice {
	bool narrowed; /* false: every CPU */
	id_list cpus;
};

struct ibs_options {
	bool debug, aggressive_read, read_on_timeout;
	int types; /* bits of ibs_sample_type_t */
	u32 poll_timeout_ms, poll_samples, max_count, daemon_samples;
	struct ibs_cpu_choice cpus, daemon_cpus;
	char op_file[PATH_MAX], fetch_file[PATH_MAX];
	void (*write_op)(FILE *file, ibs_op_t *op); /* NULL: a line that names the CPU */
	void (*write_fetch)(FILE *file, ibs_fetch_t *fetch);
};

#define IBS_DEFAULT_OPTIONS                                                                        \
	{                                                                                          \
		.read_on_timeout = DEFAULT_IBS_READ_ON_TIMEOUT,                                    \
		.poll_timeout_ms = DEFAULT_IBS_POLL_TIMEOUT,                                       \
		.poll_samples = DEFAULT_IBS_POLL_NUM_SAMPLES, .max_count = DEFAULT_IBS_MAX_CNT,    \
		.daemon_samples = DEFAULT_IBS_DAEMON_MAX_SAMPLES,                                  \
		.op_file = DEFAULT_IBS_DAEMON_OP_FILE, .fetch_file = DEFAULT_IBS_DAEMON_FETCH_FILE \
	}

/* A list of CPUs has nr_cpus entries. A failure changes nothing. */
int ibs_options_set(struct ibs_options *options, ibs_option_t option, ibs_val_t value, u32 nr_cpus,
		    struct err *err);

static inline bool cpu_is_chosen(const struct ibs_cpu_choice *choice, u32 cpu)
{
	return !choice->narrowed || id_list_has(&choice->cpus, cpu);
}

/* Prints only under IBS_DEBUG. */
void ibs_debug(const struct ibs_options *options, const char *format, ...) __printf(2, 3);

#endif
