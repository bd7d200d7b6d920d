/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_PROFILE_VALUES_H
#define OPKI_RENDER_PROFILE_VALUES_H

#include "analysis/values/values.h"
#include "render/profile/report.h"

/* opreport --values */
int values_print(FILE *out, const struct report *report, const struct values *values, bool json,
		 struct err *err);

#endif
