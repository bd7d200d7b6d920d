/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_PROFILE_OPROFILE_WRITE_H
#define OPKI_ANALYSIS_PROFILE_OPROFILE_WRITE_H

#include "analysis/profile/profile.h"

/*
 * Writes a loaded profile as SESSION_DIR/samples/current, for the tools of OProfile 1.x. Refuses
 * if that already holds anything.
 */
int oprofile_write(struct profile *profile, const char *session_dir, struct err *err);

#endif
