// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * elusive MODE NUMBER...: work that a sampling timer is apt to miss. At its end it prints the user
 * and the system time of itself and its children, in nanoseconds.
 *
 *   children COUNT US   COUNT times: US of CPU time in in_parent(), and US in a child's in_child()
 *   unwaited COUNT US   the same, but SIGCHLD is ignored, so the kernel drops the children's times
 *   threads COUNT US    the same with a thread in place of each child
 *   kernel MS           that much CPU time, nearly all of it in system calls
 *   lockstep MS NS      a loop with a period of NS, of which a fifth is in minor_phase()
 *   crowd COUNT         COUNT sleeping threads; prints its pid, waits for a line on standard input,
 *                       and then has a new child spin in in_child()
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_US 1000LL
#define NS_PER_MS 1000000LL
#define NS_PER_S 1000000000LL
#define ALWAYS_INLINE inline __attribute__((always_inline))

static long long clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static ALWAYS_INLINE void spin_until(clockid_t clock, long long end, int stride)
{
	while (clock_ns(clock) < end)
		for (int i = 0; i < stride; i++)
			__asm__ volatile("");
}

static ALWAYS_INLINE void spin(long long ns)
{
	spin_until(CLOCK_THREAD_CPUTIME_ID, clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns, 30000);
}

static __attribute__((noipa)) void in_parent(long long ns)
{
	spin(ns);
}

static __attribute__((noipa)) void *in_child(void *ns)
{
	spin(*(long long *)ns);
	return NULL;
}

static void run_child(long long ns)
{
	if (!fork()) {
		in_child(&ns);
		_exit(0);
	}
	wait(NULL);
}

static void run_brief_tasks(long long count, long long ns, bool threads)
{
	pthread_t thread;

	while (count--) {
		in_parent(ns);
		if (!threads)
			run_child(ns);
		else if (!pthread_create(&thread, NULL, in_child, &ns))
			pthread_join(thread, NULL);
	}
}

static void run_in_kernel(long long ns)
{
	static char block[1 << 20];
	int zeros = open("/dev/zero", O_RDONLY);

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < ns && read(zeros, block, sizeof(block)) > 0)
		;
}

static __attribute__((noipa)) void major_phase(long long end)
{
	spin_until(CLOCK_THREAD_CPUTIME_ID, end, 10000);
}

static __attribute__((noipa)) void minor_phase(long long end)
{
	spin_until(CLOCK_THREAD_CPUTIME_ID, end, 10000);
}

/* It goes by the thread's CPU clock, as the thread's timer does. */
static void run_lockstep(long long ns, long long period)
{
	for (long long start = clock_ns(CLOCK_THREAD_CPUTIME_ID); start < ns; start += period) {
		major_phase(start + period * 4 / 5);
		minor_phase(start + period);
	}
}

static void *sleep_for_ever(void *unused)
{
	pause();
	return NULL;
}

static int run_crowd(long long count)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 << 10);
	while (count--)
		if (pthread_create(&thread, &small, sleep_for_ever, NULL))
			return 1;
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	if (getchar() != EOF)
		run_child(NS_PER_S);
	return 0;
}

static long long timeval_ns(struct timeval time)
{
	return time.tv_sec * NS_PER_S + time.tv_usec * NS_PER_US;
}

static void print_times(void)
{
	struct rusage own, children;

	getrusage(RUSAGE_SELF, &own);
	getrusage(RUSAGE_CHILDREN, &children);
	printf("%lld %lld\n", timeval_ns(own.ru_utime) + timeval_ns(children.ru_utime),
	       timeval_ns(own.ru_stime) + timeval_ns(children.ru_stime));
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[1] : "";
	long long first = argc > 2 ? strtoll(argv[2], NULL, 10) : 0;
	long long second = argc > 3 ? strtoll(argv[3], NULL, 10) : 1;

	if (!strcmp(mode, "unwaited"))
		signal(SIGCHLD, SIG_IGN);
	if (!strcmp(mode, "children") || !strcmp(mode, "unwaited") || !strcmp(mode, "threads"))
		run_brief_tasks(first, second * NS_PER_US, !strcmp(mode, "threads"));
	else if (!strcmp(mode, "kernel"))
		run_in_kernel(first * NS_PER_MS);
	else if (!strcmp(mode, "lockstep"))
		run_lockstep(first * NS_PER_MS, second);
	else if (!strcmp(mode, "crowd"))
		return run_crowd(first);
	else
		return 2;
	print_times();
	return 0;
}
