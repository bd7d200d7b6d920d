// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * split [SECONDS]: spends 60, 30 and 10 % of that much CPU time (default 1) in hot(), warm() and
 * cold(), all called from main().
 */
#include <stdlib.h>
#include <time.h>

#define ROUNDS 5

static volatile unsigned long sink;

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

/* By the clock and not by the step, so that the shares hold when the CPU's speed changes. */
static inline __attribute__((always_inline)) void spin_until(double end)
{
	while (cpu_seconds() < end)
		for (unsigned long i = 0; i < 200000; i++)
			sink = sink * 3 + i;
}

static __attribute__((noipa)) void hot(double end)
{
	spin_until(end);
}

static __attribute__((noipa)) void warm(double end)
{
	spin_until(end);
}

static __attribute__((noipa)) void cold(double end)
{
	spin_until(end);
}

int main(int argc, char **argv)
{
	double round = (argc > 1 ? strtod(argv[1], NULL) : 1) / ROUNDS;
	double start = cpu_seconds();

	for (int i = 0; i < ROUNDS; i++) {
		hot(start + round * (i + 0.6));
		warm(start + round * (i + 0.9));
		cold(start + round * (i + 1));
	}
	return 0;
}
