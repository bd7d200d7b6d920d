/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_INPUT_H
#define OPKI_ANALYSIS_INPUT_H

/*
 * A recording, opened once, with its names, its filter and its trust. Every analysis borrows it,
 * whether it reads the samples, the trace or both.
 */
#include "analysis/selection.h"
#include "recording/ki/names.h"
#include "recording/ki/reader.h"

struct input {
	const struct selection *selection; /* must outlive the input */
	struct recording recording;
	const char *path; /* of its directory */
	struct symbols *symbols;
	struct symbols_options symbols_options;
	struct filter filter; /* the selection's, with this recording's times and disks */
	u64 kept_since; /* a flight recorder has dropped older data of a kind that was read */
	bool has_task; /* some task of the recording, at any time, passes the filter */
	struct trust trust; /* each analysis adds what it has read and found */
	char host[65]; /* "" if unknown */
	const char *cpu_name;
	double cpu_mhz;

	struct ki_names *names; /* use input_names() */
};

/* The paths of the selected recordings, at least one. */
int input_paths(const struct selection *selection, name_list *paths, struct err *err);
/* The same for a tool that reads only one. Free the path. */
int input_only_path(const struct selection *selection, char **path, struct err *err);
/* Where the binaries of a recording are: in its archive, or below --root. */
const char *input_root(const struct selection *selection, const char *path);

int input_open(struct input **input, const char *path, const struct selection *selection,
	       struct err *err);
/* Opens the one recording that the selection names. */
int input_open_only(struct input **input, const struct selection *selection, struct err *err);
void input_close(struct input *input);

/* The names in the trace's side files, which are read on first need. */
const struct ki_names *input_names(struct input *input);
/* The trust, with what the resolver has found wrong with binaries so far. */
const struct trust *input_trust(struct input *input);
/* Adds to the trust what a reader of the trace has counted and found. */
void input_take_trace_totals(struct input *input, const struct ki_totals *totals);
/* For how long, within the window, the data that was kept was collected; 0 if that is not known. */
u64 input_duration_ns(const struct input *input);
/* Call it after the analysis. Fails if the filter names no task or CPU of this recording. */
int input_check_filter(const struct input *input, struct err *err);

static inline bool input_is_ours(const struct input *input)
{
	return input->recording.kind == RECORDING_OURS;
}

static inline bool input_has_trace(const struct input *input)
{
	return recording_has_trace(&input->recording);
}

static inline void cleanup_input(struct input **input)
{
	input_close(*input);
}

#define __auto_input __cleanup(cleanup_input)

#endif
