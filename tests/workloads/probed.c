// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * probed calls COUNT | jumps COUNT | flood COUNT
 *
 * Functions to probe. With "calls", each of two threads and a child process calls handle() COUNT
 * times, and one call in 50 is slow. It prints the longest call's time in nanoseconds.
 */
#include <pthread.h>
#include <setjmp.h>
#include <string.h>
#include <sys/wait.h>

#include "base/util.h"

#define NAMED __attribute__((noinline, noclone, optimize("no-optimize-sibling-calls")))
#define SLOW_EVERY 50

static long count;
static u64 longest;
static jmp_buf escape;
static volatile long sink;

static NAMED void compact(void)
{
	for (u64 end = now_ns() + 30 * NS_PER_MS; now_ns() < end;)
		for (int i = 0; i < 10000; i++)
			sink++;
}

static NAMED void handle(bool is_slow)
{
	if (is_slow)
		compact();
	else
		usleep(200);
}

static NAMED void usual(void)
{
	handle(false);
}

static NAMED void rare(void)
{
	u64 start = now_ns();

	handle(true);
	longest = max(longest, now_ns() - start);
}

static NAMED void *serve(void *unused)
{
	for (long i = 1; i <= count; i++)
		(i % SLOW_EVERY ? usual : rare)();
	return NULL;
}

static NAMED void descend(int depth, bool jumps)
{
	if (depth)
		descend(depth - 1, jumps);
	else if (jumps)
		longjmp(escape, 1);
	sink++;
}

static void calls(void)
{
	pthread_t thread;

	if (!fork()) {
		serve(NULL);
		_exit(0);
	}
	wait(NULL);
	pthread_create(&thread, NULL, serve, NULL);
	pthread_join(thread, NULL);
	serve(NULL);
	printf("%llu\n", longest);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 1;
	count = strtol(argv[2], NULL, 10);
	if (!strcmp(argv[1], "calls")) {
		calls();
		return 0;
	}
	while (count--) {
		if (!strcmp(argv[1], "flood"))
			descend(0, false);
		else if (!setjmp(escape))
			descend(2, count % 2);
	}
	return 0;
}
