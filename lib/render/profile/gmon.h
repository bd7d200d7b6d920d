/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_PROFILE_GMON_H
#define OPKI_RENDER_PROFILE_GMON_H

#include "analysis/profile/flat.h"

/* Writes the gmon.out of GNU gprof. Its unit of time is one sample. */
void gmon_write(FILE *out, const struct flat_profile *flat);

#endif
