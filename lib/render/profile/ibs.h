/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_PROFILE_IBS_H
#define OPKI_RENDER_PROFILE_IBS_H

#include "analysis/profile/ibs.h"
#include "render/profile/report.h"

/* opreport --ibs */
int ibs_print(FILE *out, const struct report *report, const struct ibs_profile *ibs, bool json,
	      struct err *err);

#endif
