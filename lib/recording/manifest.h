/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_MANIFEST_H
#define OPKI_RECORDING_MANIFEST_H

/* manifest.json: what was recorded, where, how, and what was lost. Part of the stored format. */
#include <jansson.h>

#include "recording/dir.h"

#define MANIFEST_NAME "manifest.json"
#define MANIFEST_VERSION 1
#define MANIFEST_MAX_SIZE (16 << 20)
#define MANIFEST_MAX_EVENTS 1024
#define MANIFEST_MAX_FILES 100000

/* What a sample's period is a count of. */
#define EVENT_KIND_TIMER "timer" /* nanoseconds */
#define EVENT_KIND_SOFTWARE "software"
#define EVENT_KIND_HARDWARE "hardware"
#define EVENT_KIND_IBS_FETCH "ibs_fetch"
#define EVENT_KIND_IBS_OP "ibs_op"

struct manifest_event {
	char name[128];
	char description[256];
	char kind[16];
	char core[32]; /* on a hybrid CPU, the kind of core, as "cpu_atom" */
	char values[512]; /* what each sample keeps, as "rbx,rip" */
	u64 period; /* one of these two is 0 */
	u64 frequency;
	u64 code;
	u64 unit_mask;
	u64 precise; /* the number of p's in :p, :pp or :ppp */
	bool kernel;
	bool user;
	bool kernel_denied; /* the kernel was wanted, and this user may not sample it */
};

/* CPU time as the kernel accounts it, which is independent of the samples. */
struct cpu_time {
	u64 user_ns;
	u64 system_ns;
};

static inline u64 cpu_time_total(struct cpu_time time)
{
	return time.user_ns + time.system_ns;
}

/* Why a run was cut short. manifest.end_reason has the sentence, for the latest run. */
#define CUT_BY_MAX_SIZE "max-size"
#define CUT_BY_MIN_FREE "min-free"
#define CUT_BY_FAILURE "failure"

/* One stretch of collection. Nothing is known of the time between two. */
struct manifest_run {
	u64 start;
	u64 end; /* if not closed, the time of the last save */
	u64 wall_start; /* CLOCK_REALTIME at start */
	u64 wall_end; /* CLOCK_REALTIME at end; 0 in the first release's recordings */
	bool closed;
	char cut_by[16]; /* empty unless something other than the user ended the run */
	/*
	 * The CPU time of what was recorded, from start (or samples_kept_since) to end, without
	 * the idle task. Where the kernel's accounts leave a doubt, it errs low. There is none
	 * without samples, or under a filter that the kernel keeps no account for.
	 */
	bool has_cpu_time;
	struct cpu_time cpu_time;
};

struct manifest_file {
	char name[256];
	u64 size;
};

/* All zeros is an empty manifest. */
struct manifest {
	/* The host; manifest_describe_host() fills these in, except cpu_type. */
	char host[65];
	char kernel[65];
	char machine[16];
	char boot_id[40]; /* times from two boots cannot share a recording */
	char cpu_name[64];
	char cpu_vendor[16];
	char cpu_type[64]; /* the event list's name */
	u64 cpu_family;
	u64 cpu_model;
	u64 cpu_khz;
	u64 nr_cpus;

	char command[1024]; /* what operf ran, for people */
	char backend[16]; /* builtin or driver */
	char pmu[16]; /* direct, lease, timer; or perf, for the built-in back end on a real PMU */
	char pmu_reason[256];
	char unwind[8]; /* none, fp or dwarf */
	char end_reason[256]; /* set when something other than the user ended collection */
	bool system_wide; /* no filter chose among tasks */
	bool has_arguments; /* --arguments: exports may show them, and those in `command` */
	u64 trace_types; /* KI_BIT() of the types that were really attached; 0 without a trace */
	/* A flight recorder has dropped what is older. 0 if it has dropped nothing. */
	u64 samples_kept_since;
	u64 trace_kept_since;
	u64 kept_since; /* the later of the two */

	u64 lost_samples;
	u64 lost_task_events;
	u64 lost_records; /* of the trace */

	ARRAY(struct manifest_event) events;
	ARRAY(struct manifest_run) runs;
	ARRAY(struct manifest_file) files; /* as of the last close */
	name_list warnings; /* what could not be recorded; every report repeats them */
	name_list damage; /* data that was collected and is gone: the recording is incomplete */
	/* An object for what one kind of source tells one kind of report. Use the calls below. */
	json_t *details;

	/* Not stored. */
	bool running;
	u64 stopped_at; /* if set, the end of the open run: flushing it takes a while longer */
	bool spare_due;
	bool from_spare; /* the file was damaged, and its spare copy was read */
};

/* Returns -ENOENT if dir holds none. A failure leaves *manifest empty. */
int manifest_load(struct manifest *manifest, const struct dir *dir, struct err *err);
int manifest_parse(struct manifest *manifest, const char *text, size_t size, const char *path,
		   struct err *err);
/* Replaces the file atomically. */
int manifest_store(struct manifest *manifest, const struct dir *dir, struct err *err);
/* The same, and while a run is open, its end becomes now. */
int manifest_save(struct manifest *manifest, const struct dir *dir, struct err *err);
void manifest_free(struct manifest *manifest);

void manifest_describe_host(struct manifest *manifest);
/* Returns the index of this event, added unless an equal one is there; or -ENOMEM. */
int manifest_add_event(struct manifest *manifest, const struct manifest_event *event);
void manifest_warn(struct manifest *manifest, const char *format, ...) __printf(2, 3);
void manifest_note_damage(struct manifest *manifest, const char *text);
/* Takes over the reference to value. */
void manifest_set_detail(struct manifest *manifest, const char *key, json_t *value);
/* Borrowed; NULL if absent. It comes from a file, so check its type. */
json_t *manifest_detail(const struct manifest *manifest, const char *key);

/* The sum over the runs whose samples are kept. False unless each of them has a CPU time. */
bool manifest_cpu_time(const struct manifest *manifest, struct cpu_time *sum);
/*
 * Turns nanoseconds of CLOCK_REALTIME into CLOCK_MONOTONIC, by the nearest moment at which both
 * clocks were read. A time before the boot gives 0. False if there is no such moment.
 */
bool manifest_monotonic_time(const struct manifest *manifest, u64 wall_ns, u64 *monotonic_ns);

/*
 * Call the first before collection starts, and the second once every file is flushed. Both save.
 * In between, and only while dir stays open, readers can tell that the writer is alive.
 */
int manifest_begin_run(struct manifest *manifest, const struct dir *dir, struct err *err);
int manifest_end_run(struct manifest *manifest, const struct dir *dir, struct err *err);
bool manifest_has_writer(const struct dir *dir);

/* There must be a run. */
static inline struct manifest_run *manifest_last_run(const struct manifest *manifest)
{
	return &manifest->runs.items[manifest->runs.count - 1];
}

/* Text for one of the fixed-size fields above. */
#define manifest_set_text(field, text) \
	((void)snprintf(field, sizeof(field), "%.*s", (int)sizeof(field) - 1, text))

#endif
