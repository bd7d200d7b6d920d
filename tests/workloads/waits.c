// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * waits MODE MS: waits whose callers only an unwinder can tell. It is built without frame pointers.
 *
 *   sleeps   for that long, sleeps of 100 us in short_sleeper() and of 50 ms in long_sleeper();
 *            then prints the nanoseconds that each took
 *   wakes    a thread waits in consume(), and main() wakes it from deliver() every 5 ms
 *   parks    two threads wait in parked_then_woken() and parked_for_good(); main() prints its pid
 *            and, at a line on standard input, wakes the first, which moves to parked_again()
 *   spins    two threads spin in contend(); on one CPU they preempt each other
 */
#include <alloca.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_MS 1000000LL
#define NS_PER_S 1000000000LL
/* Each function keeps a frame of its own: no call in it becomes a jump. */
#define KEPT __attribute__((noipa, optimize("no-optimize-sibling-calls")))

static sem_t posted, never;
static long long end;

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static KEPT void short_sleeper(void)
{
	usleep(100);
}

static KEPT void long_sleeper(void)
{
	usleep(50000);
}

static void run_sleeps(void)
{
	long long short_ns = 0, long_ns = 0;

	while (now() < end) {
		long long start = now(), middle;

		for (int i = 0; i < 150; i++)
			short_sleeper();
		middle = now();
		long_sleeper();
		short_ns += middle - start;
		long_ns += now() - middle;
	}
	printf("%lld %lld\n", short_ns, long_ns);
}

static KEPT void *consume(void *unused)
{
	while (!sem_wait(&posted))
		;
	return NULL;
}

static KEPT void deliver(void)
{
	sem_post(&posted);
}

static KEPT void parked_again(void)
{
	puts("moved");
	sem_wait(&never);
}

static KEPT void *parked_then_woken(void *unused)
{
	sem_wait(&posted);
	return NULL;
}

static KEPT void *mover(void *unused)
{
	parked_then_woken(NULL);
	parked_again();
	return NULL;
}

/* alloca() gives it a frame that can only be unwound through rbp. */
static KEPT void *parked_for_good(void *unused)
{
	*(volatile char *)alloca(getpid() % 64 + 1) = 0;
	sem_wait(&never);
	return NULL;
}

static KEPT void *contend(void *unused)
{
	while (now() < end)
		for (volatile int i = 0; i < 100000; i++)
			;
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 3)
		return 2;
	end = now() + strtoll(argv[2], NULL, 10) * NS_PER_MS;
	setlinebuf(stdout);
	sem_init(&posted, 0, 0);
	sem_init(&never, 0, 0);
	if (!strcmp(argv[1], "sleeps")) {
		run_sleeps();
	} else if (!strcmp(argv[1], "wakes")) {
		pthread_create(&thread, NULL, consume, NULL);
		while (now() < end && !usleep(5000))
			deliver();
	} else if (!strcmp(argv[1], "parks")) {
		pthread_create(&thread, NULL, mover, NULL);
		pthread_create(&thread, NULL, parked_for_good, NULL);
		printf("%d\n", getpid());
		if (getchar() != EOF)
			deliver();
		pthread_join(thread, NULL);
	} else {
		pthread_create(&thread, NULL, contend, NULL);
		contend(NULL);
	}
	return 0;
}
