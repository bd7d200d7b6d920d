// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * wild-frames [forever]: spins, makes system calls and sleeps in wild(), with each kind of rubbish
 * in turn as its frame pointer, and 0x5eed in the B register.
 */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096UL
#define CLOCKS_EACH (CLOCKS_PER_SEC / 25)

#ifdef __x86_64__
static __attribute__((noipa)) void wild(unsigned long frame)
{
	static const struct timespec nap = { 0, 3000000 };
	unsigned long call = SYS_nanosleep, steps = 1000000, saved;

	__asm__ volatile("mov %%rbp, %[saved]; mov %[frame], %%rbp\n"
			 "1: dec %[steps]; jnz 1b\n"
			 "syscall; mov %[saved], %%rbp"
			 : "+a"(call), [steps] "+d"(steps), [saved] "=&r"(saved)
			 : [frame] "r"(frame), "D"(&nap), "S"(0), "b"(0x5eed)
			 : "rcx", "r11", "memory");
}

int main(int argc, char **argv)
{
	/* On the stack, as no walk looks below the stack pointer. */
	char pages[3 * PAGE] __attribute__((aligned(PAGE)));
	unsigned long base = (unsigned long)pages, *circle = (unsigned long *)pages;
	const unsigned long frames[] = {
		base, /* a frame that is its own caller's */
		base + 1,
		base + PAGE - 8, /* half in a page that cannot be read */
		base + 2 * PAGE, /* never touched */
		0x10000,
		0x7ffffffffff8,
		0xdead000000000000,
		0xffffffff81000000,
		~7UL,
	};

	if (madvise(pages, sizeof(pages), MADV_DONTNEED) || mprotect(pages + PAGE, PAGE, PROT_NONE))
		_exit(1);
	circle[0] = base;
	circle[1] = (unsigned long)main;
	for (;;) {
		for (unsigned int i = 0; i < sizeof(frames) / sizeof(*frames); i++)
			for (clock_t end = clock() + CLOCKS_EACH; clock() < end;)
				wild(frames[i]);
		if (argc == 1)
			_exit(0); /* a return would lead calls into the page that cannot be read */
	}
}
#else
int main(void)
{
	return 1; /* Only tests on x86-64 run it. */
}
#endif
