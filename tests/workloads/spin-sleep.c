// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * spin-sleep SPIN_MS SLEEP_MS [NAME]: spins in spin() and then sleeps in rest(), both by the wall
 * clock, under the task name NAME.
 */
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

static volatile unsigned long sink;

static long long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* Its symbol is markup, a formula and a frame separator at once. */
static void spin(long long ms) __asm__("\"=spin</script><b id=x>;&\"");

static __attribute__((noipa)) void spin(long long ms)
{
	for (long long end = now_ms() + ms; now_ms() < end;)
		for (int i = 0; i < 100000; i++)
			sink++;
}

static __attribute__((noipa)) void rest(long long ms)
{
	struct timespec time = { ms / 1000, ms % 1000 * 1000000 };

	nanosleep(&time, NULL);
	sink++;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 1;
	if (argc > 3)
		prctl(PR_SET_NAME, argv[3]);
	spin(atoll(argv[1]));
	rest(atoll(argv[2]));
	return 0;
}
