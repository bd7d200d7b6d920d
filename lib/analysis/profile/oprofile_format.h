/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_PROFILE_OPROFILE_FORMAT_H
#define OPKI_ANALYSIS_PROFILE_OPROFILE_FORMAT_H

/* OProfile's sample files: their names, and the header and hash table inside each. */
#include "base/map.h"
#include "recording/trust.h"
#include "symbols/symbols.h"

#define OPROFILE_TIMER_CPU 4
#define OPROFILE_MAX_FILE (1ULL << 30)

struct oprofile_image {
	enum image_kind kind; /* a file, a module (any name below {kern}), or anonymous memory */
	char *path;
	u32 pid; /* of anonymous memory */
	u64 start;
};

/* PROGRAM/{dep}/IMAGE[/{cg}/CALLEE]/EVENT.COUNT.MASK.PID.TID.CPU; "all" becomes ~0. */
struct oprofile_name {
	struct oprofile_image program, image, callee;
	char *event;
	u32 count, unit_mask, pid, tid, cpu;
};

/* False, with nothing to free, if it is not the name of a sample file. */
bool oprofile_name_parse(struct oprofile_name *name, const char *path);
void oprofile_name_free(struct oprofile_name *name);

struct oprofile_header {
	u32 version;
	u32 cpu_type;
	u32 unit_mask;
	u32 count;
	bool is_kernel;
	bool callee_is_kernel;
	double cpu_mhz;
	s64 mtime;
	u64 anonymous_start;
	u64 callee_anonymous_start;
};

struct oprofile_node {
	u64 key;
	u32 count;
	u32 next;
};

struct oprofile_file {
	struct oprofile_header header;
	const char *nodes; /* in the caller's data, and not aligned */
	size_t nr_nodes;
};

/* Versions 0x11 to 0x13, from x86-64 or i386. Of a damaged file it gives what is intact. */
bool oprofile_file_parse(struct oprofile_file *file, const char *data, size_t size,
			 const char *path, struct trust *trust);
struct oprofile_node oprofile_file_node(const struct oprofile_file *file, size_t index);

/* A version 0x13 file for x86-64 that holds counts by key. For g_free(). */
void *oprofile_file_build(const struct oprofile_header *header, const struct map *counts,
			  size_t *size);

const char *oprofile_cpu_name(const struct oprofile_header *header);

#endif
