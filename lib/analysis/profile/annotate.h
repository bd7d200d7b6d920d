/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_PROFILE_ANNOTATE_H
#define OPKI_ANALYSIS_PROFILE_ANNOTATE_H

/* Source files and disassembled functions, with the samples of each line. */
#include "analysis/profile/summary.h"

struct annotation_options {
	bool source;
	bool assembly;
	bool intel_syntax;
	const char *root;
	bool confined; /* root is an archive, whose paths may not name files outside it */
	name_list search_dirs;
	name_list base_dirs; /* prefixes of recorded paths that the search drops */
	name_list included_files;
	name_list excluded_files;
};

struct listing_line {
	const char *text; /* NULL if the source or the code was not found */
	struct tally *counts; /* one a column; NULL without samples */
	u32 number; /* of a line of source */
	const struct summary_row *starts; /* the function that begins there */
	u64 address; /* of an instruction */
	const struct source_frame *source; /* its innermost frame, or NULL */
};

struct listing {
	const char *path; /* of a source file, as the compiler recorded it */
	char *found_at; /* NULL if it was not found */
	bool is_newer; /* than a binary that was built from it */
	const struct summary_row *function; /* for assembly */
	struct tally *counts;
	ARRAY(struct listing_line) lines;
};

typedef ARRAY(struct listing *) listings;

struct annotation {
	struct summary *summary;
	listings files; /* the most samples first */
	listings functions;
	u64 samples_without_source;
	struct annotation_state *state; /* private */
};

void annotation_build(struct annotation *annotation, const summary_inputs *inputs,
		      const struct summary_view *view, const struct annotation_options *options);
/* The text of a line of a source file, or NULL. */
const char *annotation_source_text(const struct annotation *annotation,
				   const struct source_frame *source);
void annotation_free(struct annotation *annotation);

#endif
