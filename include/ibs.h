/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef __IBS_H__
#define __IBS_H__

/* AMD instruction-based sampling, with the interface of AMD's libIBS. See libibs(3). */
#include "ibs-uapi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A set of CPUs: one word, or an array of words. */
typedef uint64_t word_t;

#define BITS_PER_WORD (8 * sizeof(word_t))
#define WORD_OFFSET(bit) ((bit) / BITS_PER_WORD)
#define BIT_OFFSET(bit) ((bit) % BITS_PER_WORD)
#define SET_BIT(set, bit) (((word_t *)&(set))[WORD_OFFSET(bit)] |= (word_t)1 << BIT_OFFSET(bit))
#define CLEAR_BIT(set, bit) \
	(((word_t *)&(set))[WORD_OFFSET(bit)] &= ~((word_t)1 << BIT_OFFSET(bit)))
#define IS_BIT_SET(set, bit) \
	((int)(((const word_t *)&(set))[WORD_OFFSET(bit)] >> BIT_OFFSET(bit) & 1))

/* Numbers, strings and functions are all cast to this. */
typedef void *ibs_val_t;

typedef enum {
	IBS_DEBUG, /* explain on standard error */
	IBS_OP, /* take op samples */
	IBS_FETCH, /* take fetch samples */
	IBS_AGGRESSIVE_READ, /* when one CPU is ready, read them all */
	IBS_READ_ON_TIMEOUT, /* when none becomes ready, read what there is */
	IBS_POLL_TIMEOUT, /* in ms; 0 waits for ever */
	IBS_POLL_NUM_SAMPLES, /* so many make a CPU ready */
	IBS_MAX_CNT, /* the period, divided by 16 */
	IBS_CPU_LIST, /* where to sample: a char for each of get_nprocs_conf() CPUs, or a word_t */
	IBS_DAEMON_MAX_SAMPLES, /* that the daemon reads at a time */
	IBS_DAEMON_CPU_LIST, /* where the daemon runs, given likewise */
	IBS_DAEMON_OP_FILE,
	IBS_DAEMON_FETCH_FILE,
	IBS_DAEMON_OP_WRITE, /* void write(FILE *, ibs_op_t *) */
	IBS_DAEMON_FETCH_WRITE /* void write(FILE *, ibs_fetch_t *) */
} ibs_option_t;

#define DEFAULT_IBS_DEBUG 0
#define DEFAULT_IBS_OP 0
#define DEFAULT_IBS_FETCH 0
#define DEFAULT_IBS_AGGRESSIVE_READ 0
#define DEFAULT_IBS_READ_ON_TIMEOUT 1
#define DEFAULT_IBS_POLL_TIMEOUT 1000
#define DEFAULT_IBS_POLL_NUM_SAMPLES 4096
#define DEFAULT_IBS_MAX_CNT 0x3fff
#define DEFAULT_IBS_CPU_LIST (~(word_t)0) /* every CPU, however many */
#define DEFAULT_IBS_DAEMON_MAX_SAMPLES 10000
#define DEFAULT_IBS_DAEMON_CPU_LIST (~(word_t)0)
#define DEFAULT_IBS_DAEMON_OP_FILE "op.ibs"
#define DEFAULT_IBS_DAEMON_FETCH_FILE "fetch.ibs"

typedef struct ibs_option_list {
	ibs_option_t opt;
	ibs_val_t val;
} ibs_option_list_t;

typedef enum {
	IBS_OP_SAMPLE = 1,
	IBS_FETCH_SAMPLE = 2
} ibs_sample_type_t;

typedef struct ibs_sample {
	union {
		ibs_op_t op;
		ibs_fetch_t fetch;
	} ibs_sample;
} ibs_sample_t;

/* Those that return int fail with -1 and errno. One thread at a time. */

/* With daemonize, a child process samples into files until ibs_finalize(). */
int ibs_initialize(ibs_option_list_t *options, int num_opts, int daemonize);
void ibs_finalize(void);
int ibs_set_option(ibs_option_t option, ibs_val_t value);

int ibs_enable_cpu(int cpu);
void ibs_disable_cpu(int cpu);
int ibs_enable_all(void);
void ibs_disable_all(void);

/* Waits for samples of the types in sample_flags. Returns how many it stored, with their types. */
int ibs_sample(int max_samples, int sample_flags, struct ibs_sample *samples,
	       ibs_sample_type_t *sample_types);

#ifdef __cplusplus
}
#endif

#endif
