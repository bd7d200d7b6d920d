// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * faults PAGES [wait]: touches so many fresh pages itself, twice as many in a thread and three
 * times as many in a child. With "wait" it first reads a line.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096

static void *touch(void *count)
{
	size_t size = (size_t)count * PAGE;
	volatile char *pages =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((char *)pages, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += PAGE)
		pages[at] = 1;
	munmap((char *)pages, size);
	return NULL;
}

int main(int argc, char **argv)
{
	size_t pages = strtoul(argv[1], NULL, 10);
	pthread_t thread;

	if (argc > 2)
		getchar();
	touch((void *)pages);
	pthread_create(&thread, NULL, touch, (void *)(2 * pages));
	pthread_join(thread, NULL);
	if (!fork())
		touch((void *)(3 * pages));
	else
		wait(NULL);
	return 0;
}
