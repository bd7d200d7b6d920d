/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_RECORDS_DESCRIBE_H
#define OPKI_RENDER_RECORDS_DESCRIBE_H

/* One line for each record, with every field decoded. */
#include "analysis/records/notes.h"
#include "render/records/line.h"

struct describe_options {
	u64 origin; /* the time that text shows as 0 */
	const struct ki_names *names; /* may be NULL */
};

void describe_records(struct line *line, const struct notes *notes,
		      const struct describe_options *options);
/* The last line of JSON. */
void describe_trust(struct line *line, const struct trust *trust);

#endif
