// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * tasks MODE COUNT: waits for a line, or the end, on standard input, and then makes work of a known
 * size for the recorder. Before it waits, it prints its pid.
 *
 *   faults   touches COUNT new pages in touch_pages()
 *   maps     makes COUNT executable mappings, and then spins
 *   threads  spins in COUNT threads, which it starts before it waits, and prints their ids
 *   forks    runs COUNT short children one after another; 0 is without end
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096

static pthread_barrier_t started;

static __attribute__((noipa)) void spin(long ms)
{
	clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		for (volatile int i = 0; i < 100000; i++)
			;
}

static __attribute__((noipa)) void touch_pages(long count)
{
	volatile char *page =
		mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	while (count--) {
		*page = 1;
		madvise((void *)page, PAGE, MADV_DONTNEED);
	}
}

static void make_mappings(long count)
{
	while (count--)
		munmap(mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
		       PAGE);
	puts("mapped");
	spin(60000);
}

static void run_children(long count)
{
	for (long i = 0; !count || i < count; i++) {
		if (!fork()) {
			spin(3);
			_exit(0);
		}
		wait(NULL);
	}
}

static void *worker(void *unused)
{
	printf("%d\n", gettid());
	pthread_barrier_wait(&started);
	spin(60000);
	return NULL;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	pthread_t thread = 0;
	char line[16];

	if (argc != 3)
		return 2;
	setlinebuf(stdout);
	if (!strcmp(argv[1], "threads")) {
		pthread_barrier_init(&started, NULL, count + 1);
		for (long i = 0; i < count; i++)
			pthread_create(&thread, NULL, worker, NULL);
		pthread_barrier_wait(&started);
	}
	printf("%d\n", getpid());
	if (!fgets(line, sizeof(line), stdin) && ferror(stdin))
		return 1;
	if (!strcmp(argv[1], "faults"))
		touch_pages(count);
	else if (!strcmp(argv[1], "maps"))
		make_mappings(count);
	else if (!strcmp(argv[1], "forks"))
		run_children(count);
	else if (thread)
		pthread_join(thread, NULL);
	return 0;
}
