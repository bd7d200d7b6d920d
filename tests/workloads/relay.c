// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * relay SECONDS...: each argument is a phase that takes that much CPU time. In the first, third
 * and so on, it works in relayed() between round trips to a child; in the others, in alone().
 */
#include <err.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define LEG_SECONDS 50e-6

static volatile unsigned long sink;
static int there[2], back[2];

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void spin_until(double end)
{
	while (cpu_seconds() < end)
		for (unsigned long i = 0; i < 20000; i++)
			sink = sink * 3 + i;
}

static bool pass(int from, int to)
{
	char baton;

	return read(from, &baton, 1) == 1 && write(to, &baton, 1) == 1;
}

static __attribute__((noipa)) void relayed(double end)
{
	while (cpu_seconds() < end && pass(back[0], there[1]))
		spin_until(cpu_seconds() + LEG_SECONDS);
}

static __attribute__((noipa)) void alone(double end)
{
	spin_until(end);
}

int main(int argc, char **argv)
{
	if (pipe(there) || pipe(back) || write(back[1], "", 1) != 1)
		err(1, "cannot make pipes");
	if (!fork()) {
		close(there[1]);
		while (pass(there[0], back[1]))
			continue;
		return 0;
	}
	for (int i = 1; i < argc; i++)
		(i % 2 ? relayed : alone)(cpu_seconds() + strtod(argv[i], NULL));
	return 0;
}
