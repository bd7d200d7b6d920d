/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PROBES_SPEC_H
#define OPKI_COLLECT_PROBES_SPEC_H

/* What --probe names, and where that lies in its file. */
#include <limits.h>

#include "base/array.h"
#include "base/err.h"

#define PROBE_MARKER_PREFIX "usdt:"

struct probe_spec {
	bool is_marker;
	char file[PATH_MAX];
	char name[256]; /* FUNCTION, or PROVIDER:NAME */
};

/* The file becomes absolute. One without a slash may also be a program in PATH, or a library. */
int probe_parse(const char *text, struct probe_spec *spec, struct err *err);

/* In offsets of the file. */
struct probe_site {
	u64 offset;
	u64 semaphore; /* a marker's count of listeners, or 0 */
};

struct probe_sites {
	ARRAY(struct probe_site) list;
	bool may_throw; /* the file's code takes part in exceptions */
};

/* Finds every place of the function or marker in the open file. Free the list even on failure. */
int probe_find(const struct probe_spec *spec, int fd, struct probe_sites *sites, struct err *err);

#endif
