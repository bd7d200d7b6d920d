// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints the rate of the time stamp counter, which a guest shares with its host. */
#include <stdio.h>
#include <time.h>

#define TRIES 100

struct instant {
	long long ticks, ns;
};

static long long read_ticks(void)
{
	unsigned int low, high;

	__asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
	return (long long)high << 32 | low;
}

/* The best of many readings, because any one of them may be preempted half-way. */
static struct instant read_clocks(void)
{
	long long narrowest = -1;
	struct instant best = { 0 };

	for (int i = 0; i < TRIES; i++) {
		long long before = read_ticks(), width;
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC, &now);
		width = read_ticks() - before;
		if (narrowest < 0 || width < narrowest) {
			narrowest = width;
			best = (struct instant){ before, now.tv_sec * 1000000000LL + now.tv_nsec };
		}
	}
	return best;
}

int main(void)
{
	struct instant start = read_clocks(), end;

	nanosleep(&(struct timespec){ .tv_nsec = 20000000 }, NULL);
	end = read_clocks();
	printf("%lld\n", (end.ticks - start.ticks) * 1000000 / (end.ns - start.ns));
	return 0;
}
