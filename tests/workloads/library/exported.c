// SPDX-License-Identifier: GPL-2.0-or-later
/* A library that spins when it is loaded, in a function that stripping leaves a name. */

void exported_spin(void);

__attribute__((constructor, noinline)) void exported_spin(void)
{
	for (int i = 0; i < 100000000; i++)
		__asm__ volatile("imul %%eax, %%eax" ::: "eax");
}
