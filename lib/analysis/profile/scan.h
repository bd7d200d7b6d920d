/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_PROFILE_SCAN_H
#define OPKI_ANALYSIS_PROFILE_SCAN_H

/* What the readers of our recordings and of OProfile's files share. */
#include "analysis/profile/profile.h"
#include "base/must.h"
#include "symbols/images.h"

struct scan {
	struct profile *profile;
	profile_visitor *visit;
	void *context;
	struct map verdicts; /* by program and image */
};

bool scan_wants_image(struct scan *scan, const struct image *program, const struct image *image);
bool scan_wants_task(const struct scan *scan, u32 pid, u32 tid, const char *comm);
bool scan_wants_address(const struct scan *scan, u64 address);
/* Counts a selected sample in the trust figures, and hands it to the visitor. */
int scan_deliver(struct scan *scan, const struct profile_sample *sample, struct err *err);
const struct profile_task *profile_intern_task(struct profile *profile,
					       const struct profile_task *task);

void recorded_open(struct profile *profile);
int oprofile_open(struct profile *profile, struct err *err);

int recorded_scan(struct scan *scan, struct err *err);
int oprofile_scan(struct scan *scan, struct err *err);
/* Whether the recorder's --image filter, if there was one, keeps such samples. */
bool recorded_keeps(const struct profile *profile, const struct image *program,
		    const struct image *image);
void oprofile_close(struct oprofile_session *session);

#endif
