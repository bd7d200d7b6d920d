// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs code that is not where the loader would put it.
 *   moved self               its own, copied to anonymous memory at the same address
 *   moved library FILE       the same for a library's `outer`, again and again until it is ended
 *   moved archive FILE OFFSET ADDRESS   a function of a library that lies inside another file
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define PAGE 4096
#define APART __attribute__((noinline, section("apart")))

typedef void function(void);

static volatile unsigned long sink;

APART __attribute__((aligned(PAGE))) static void hot(void)
{
	for (long i = 0; i < 40000000; i++)
		sink += i;
}

APART static void outer(void)
{
	hot();
	sink++;
}

static function *move_page_of(function *code)
{
	char *page = (char *)code - (uintptr_t)code % PAGE, copy[PAGE];

	memcpy(copy, page, PAGE);
	if (mmap(page, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		 0) != page)
		exit(1);
	memcpy(page, copy, PAGE);
	mprotect(page, PAGE, PROT_READ | PROT_EXEC);
	return code;
}

static void run_library(const char *path)
{
	function *code = move_page_of((function *)dlsym(dlopen(path, RTLD_NOW), "outer"));

	puts("moved");
	fflush(stdout);
	for (;;)
		code();
}

/* The library's file offsets are its addresses, but for its data, which lies a page further on. */
static void run_archive(const char *path, off_t offset, long address)
{
	int fd = open(path, O_RDONLY);
	char *base = mmap(NULL, 8L * PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, offset);

	if (mmap(base + 3L * PAGE, 2L * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, fd,
		 offset + 2L * PAGE) != MAP_FAILED)
		((function *)(base + address))();
}

int main(int argc, char **argv)
{
	if (argc == 2)
		move_page_of(outer)();
	else if (argc == 3)
		run_library(argv[2]);
	else if (argc == 5)
		run_archive(argv[2], strtol(argv[3], NULL, 0), strtol(argv[4], NULL, 16));
	return sink == 1;
}
