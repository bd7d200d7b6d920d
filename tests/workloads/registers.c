// SPDX-License-Identifier: GPL-2.0-or-later
/* registers: spins for half a second of CPU time with a constant in rbx and a countdown in rcx. */
#include <time.h>

static __attribute__((noipa)) void hold(unsigned long constant)
{
	unsigned long left = 10000000;

	asm volatile("1: dec %0; jnz 1b" : "+c"(left) : "b"(constant) : "cc");
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 2)
		hold(0x5ca1ab1e);
	return 0;
}
