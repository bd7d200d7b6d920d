/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_PROFILE_SELECTION_H
#define OPKI_ANALYSIS_PROFILE_SELECTION_H

/* Which samples a report is about: OProfile's profile specifications, and a few flags. */
#include "base/options.h"
#include "base/units.h"
#include "recording/dir.h"
#include "symbols/symbols.h"

#define ARCHIVE_SESSIONS "/var/lib/oprofile/samples"

/* All zeros selects everything in the default session. An empty list allows anything. */
struct selection {
	const char *session_dir; /* NULL: OProfile's default */
	name_list archives;
	name_list folders; /* bare words that name a recording */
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
	id_list cpus;
	id_list pids;
	id_list tids;
	u64 first_address; /* run-time addresses, inclusive; both 0 for any */
	u64 last_address;
	bool no_kernel;
	bool no_user;
	bool no_dependents; /* only samples in the program itself */
	struct symbols_options symbols;
};

/*
 * --session-dir, --root, --image-path, --demangle, --exclude-dependent, --pid, --tid, --cpu,
 * --address-range, --user-only and --kernel-only. Their ids start at SELECTION_OPTION_FIRST.
 */
#define SELECTION_OPTION_FIRST (OPTION_FIRST_SHARED + 500)
extern const struct option_spec selection_options[];

/* Takes an option of that table, or an OPTION_WORD, as options_next() returned it. */
int selection_option(struct selection *selection, int id, const struct options *options,
		     struct err *err);
/* One word of a specification, such as "tid:7,9". A folder that holds a recording is a session. */
int selection_add(struct selection *selection, const char *word, struct err *err);
void selection_free(struct selection *selection);

bool selection_has_task(const struct selection *selection, u32 pid, u32 tid);
bool selection_has_cpu(const struct selection *selection, u32 cpu);
bool selection_has_event(const struct selection *selection, const char *name, u64 count,
			 u64 unit_mask);
bool selection_has_image(const struct selection *selection, const struct image *program,
			 const struct image *image);

/* Adds the names of a list with commas, in which "\," is a comma. */
void names_add_list(name_list *names, const char *list);

#endif
