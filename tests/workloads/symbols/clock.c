// SPDX-License-Identifier: GPL-2.0-or-later
/* Spends half a second in the vDSO, or in the system call that it falls back on. */
#include <time.h>

int main(void)
{
	struct timespec now;

	while (clock() < CLOCKS_PER_SEC / 2)
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return 0;
}
