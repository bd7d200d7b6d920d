/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_ANALYSIS_OUTLIER_H
#define OPKI_ANALYSIS_OUTLIER_H

#include "base/util.h"

/* A score of this size, above or below zero, marks an outlier. */
#define OUTLIER_SCORE 3.5

struct outlier {
	double typical; /* the median of the other values */
	double score; /* robust standard deviations above that; negative below it */
};

/*
 * Compares values[which] with the rest, leaving out any NAN. The spread is the others' median
 * absolute deviation, but at least noise and a tenth of the typical value: hosts that happen to
 * agree closely must not make a trifling difference look large. Two values differ from each other
 * alike, so it takes three to say which one is odd.
 */
struct outlier outlier_measure(const double *values, size_t count, size_t which, double noise);

#endif
