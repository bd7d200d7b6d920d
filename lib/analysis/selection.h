/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_SELECTION_H
#define OPKI_ANALYSIS_SELECTION_H

/* What the user asked a report to be about: which recordings, and which part of each. */
#include "analysis/moment.h"
#include "recording/filter.h"
#include "symbols/symbols.h"

#define ARCHIVE_SESSIONS "/var/lib/oprofile/samples"

/* All zeros selects everything in the default session. An empty list allows anything. */
struct selection {
	/* The LinuxKI tools set this. A bare word is then a path, and the task lists add up. */
	bool for_trace;
	const char *session_dir; /* NULL: OProfile's default */
	name_list archives;
	name_list paths; /* bare words that name a recording */
	name_list sessions; /* names or paths */
	name_list excluded_sessions;
	name_list any_images; /* bare words: a program or a library */
	name_list programs; /* image: */
	name_list excluded_images;
	name_list libraries; /* lib-image: */
	name_list excluded_libraries;
	name_list events;
	id_list counts;
	id_list unit_masks;
	struct filter filter; /* each input adds the next three in its own recording's terms */
	struct moment from, to;
	name_list disks;
	u64 first_address; /* run-time addresses, inclusive; both 0 for any */
	u64 last_address;
	bool no_kernel;
	bool no_user;
	bool no_dependents; /* only samples in the program itself */
	struct symbols_options symbols;
	name_list typed; /* the words and flags that narrow the report */
};

/* One word of a specification, such as "tid:7,9". A directory that holds a recording is a path. */
int selection_add(struct selection *selection, const char *word, struct err *err);
/* The filters in force, as the user typed them; "" if there is none. */
void selection_describe(const struct selection *selection, char *text, size_t size);
void selection_free(struct selection *selection);

static inline bool selection_names_recording(const struct selection *selection)
{
	return selection->session_dir || selection->paths.count || selection->archives.count ||
	       selection->sessions.count;
}

bool selection_has_event(const struct selection *selection, const char *name, u64 count,
			 u64 unit_mask);
bool selection_has_image(const struct selection *selection, const struct image *program,
			 const struct image *image);

/* Adds the names of a list with commas, in which "\," is a comma. */
void names_add_list(name_list *names, const char *list);

#endif
