// SPDX-License-Identifier: GPL-2.0-or-later
/* A 32-bit program without frame pointers. It has no C library, which the host may lack. */

#define KEPT __attribute__((noinline, used))

void _start(void);

static KEPT void inner(void)
{
	volatile int counter;

	for (counter = 0; counter < 1000000; counter++)
		;
}

static KEPT void outer(int rounds)
{
	while (rounds--)
		inner();
}

void _start(void)
{
	__asm__ volatile(".cfi_undefined eip");
	outer(300);
	__asm__ volatile("int $0x80" : : "a"(1), "b"(0));
}
