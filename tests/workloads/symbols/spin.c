// SPDX-License-Identifier: GPL-2.0-or-later
/* main > outer > middle > HOT, with mix inlined into that. The tests build it in many ways. */
#ifndef HOT
#define HOT hot
#endif

#define KEEP __attribute__((noinline))

static volatile unsigned long sink, rounds = 50000000;

static inline __attribute__((always_inline)) unsigned long mix(unsigned long x)
{
	return (x ^ x >> 7) * 0x7f4a7c15 + 1;
}

KEEP static unsigned long HOT(unsigned long x)
{
	for (unsigned long i = rounds; i; i--)
		x = mix(x);
	return x;
}

KEEP static void middle(void)
{
	sink = HOT(sink);
}

void outer(void);

KEEP void outer(void)
{
	middle();
	sink++;
}

#ifndef LIBRARY
int main(void)
{
	outer();
	return sink == 1;
}
#endif
