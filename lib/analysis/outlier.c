// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/outlier.h"

#include <math.h>

/* Makes the median absolute deviation of normal data equal its standard deviation. */
#define MAD_TO_SIGMA 1.4826

static int by_value(const void *a, const void *b)
{
	return compare(*(const double *)a, *(const double *)b);
}

static double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_value);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

struct outlier outlier_measure(const double *values, size_t count, size_t which, double noise)
{
	__auto_free double *others = calloc(count, sizeof(*others));
	struct outlier result = { .typical = NAN };
	size_t used = 0;
	double spread;

	for (size_t i = 0; others && i < count; i++)
		if (i != which && !isnan(values[i]))
			others[used++] = values[i];
	if (!used)
		return result;
	result.typical = median(others, used);
	for (size_t i = 0; i < used; i++)
		others[i] = fabs(others[i] - result.typical);
	spread = fmax(MAD_TO_SIGMA * median(others, used), fmax(noise, fabs(result.typical) / 10));
	if (spread > 0 && !isnan(values[which]))
		result.score = (values[which] - result.typical) / spread;
	return result;
}
