// SPDX-License-Identifier: GPL-2.0-or-later
/* interrupted SECONDS: does nothing but read the clock, and prints the per cent lost in gaps. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Shorter is a reading, and longer is another task's turn or the hypervisor's. */
#define SHORTEST_GAP_NS 500
#define LONGEST_GAP_NS 100000

static long long clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv)
{
	long long length = (argc > 1 ? strtod(argv[1], NULL) : 1) * 1e9, lost = 0;

	for (long long start = clock_ns(), last = start, now; last - start < length; last = now) {
		now = clock_ns();
		if (now - last > SHORTEST_GAP_NS && now - last < LONGEST_GAP_NS)
			lost += now - last;
	}
	printf("%.3f\n", 100.0 * lost / length);
	return 0;
}
