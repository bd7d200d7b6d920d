// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Functions whose costs are known.
 *
 *	costs work PARSE_MS RENDER_MS NAP_MS	that much CPU time in two functions, and ten sleeps
 *	costs faults				50,000 page faults in a burst, then 1,000 slow ones
 *	costs phases				prints the date on each side of the second of three
 *	costs reload LIBRARY...			loads each in turn, and calls its entry()
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))
#define PAGE 4096

static volatile unsigned long sink;

static long cpu_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline __attribute__((always_inline)) void spin(long us)
{
	for (long end = cpu_us() + us; cpu_us() < end;)
		for (int i = 0; i < 50000; i++)
			sink += i;
}

static KEEP void parse(long ms)
{
	spin(ms * 1000);
}

static KEEP void render(long ms)
{
	spin(ms * 1000);
}

/* In pieces, because some hosts withhold a few wakeups from BPF. */
static KEEP void nap(long ms)
{
	for (int i = 0; ms && i < 10; i++)
		usleep(ms * 100);
}

static volatile char *fresh_pages(size_t count)
{
	char *pages = mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	if (pages == MAP_FAILED)
		exit(1);
	madvise(pages, count * PAGE, MADV_NOHUGEPAGE);
	return pages;
}

static KEEP void burst(size_t count)
{
	volatile char *pages = fresh_pages(count);

	for (size_t i = 0; i < count; i++)
		pages[i * PAGE] = 1;
}

static KEEP void rare(size_t count)
{
	volatile char *pages = fresh_pages(count);

	for (size_t i = 0; i < count; i++) {
		pages[i * PAGE] = 1;
		spin(300);
	}
}

static void log_time(void)
{
	struct timespec now;
	char date[32];

	clock_gettime(CLOCK_REALTIME, &now);
	strftime(date, sizeof(date), "%FT%T", gmtime(&now.tv_sec));
	printf("%s.%06ldZ\n", date, now.tv_nsec / 1000);
}

static int reload(char **paths)
{
	for (; *paths; paths++) {
		void *library = dlopen(*paths, RTLD_NOW);
		void (*entry)(void) = library ? dlsym(library, "entry") : NULL;

		if (!entry)
			return 1;
		printf("%p\n", entry);
		entry();
		dlclose(library);
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 5 && !strcmp(argv[1], "work")) {
		parse(atol(argv[2]));
		render(atol(argv[3]));
		nap(atol(argv[4]));
	} else if (argc == 2 && !strcmp(argv[1], "faults")) {
		burst(50000);
		rare(1000);
	} else if (argc == 2 && !strcmp(argv[1], "phases")) {
		parse(100);
		log_time();
		render(100);
		log_time();
		parse(100);
	} else {
		return argc > 2 && !strcmp(argv[1], "reload") ? reload(argv + 2) : 2;
	}
	return 0;
}
