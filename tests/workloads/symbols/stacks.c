// SPDX-License-Identifier: GPL-2.0-or-later
/* Reaches hot by the way that the argument names. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>

#define KEEP __attribute__((noinline))
#define STACK_SIZE 65536

static char other_stack[STACK_SIZE];
static volatile unsigned long sink;
static volatile int done;

KEEP static void hot(void)
{
	for (long i = 0; i < 40000000; i++)
		sink += i;
}

KEEP static void handler(int number)
{
	hot();
	done = number;
}

KEEP static void raiser(void)
{
	raise(SIGUSR1);
	sink++;
}

KEEP static void set_alarm(void)
{
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 1000 }, NULL);
}

KEEP static void await_alarm(void)
{
	set_alarm();
	while (!done)
		;
}

KEEP static void *thread_main(void *unused)
{
	hot();
	return unused;
}

KEEP static int by_value(const void *left, const void *right)
{
	if (!done++)
		hot();
	return *(const char *)left - *(const char *)right;
}

#ifdef __GLIBC__
KEEP static void fiber_main(void)
{
	hot();
	sink++;
}

KEEP static void run_fiber(void)
{
	static ucontext_t home, fiber;

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = other_stack, .ss_size = STACK_SIZE };
	fiber.uc_link = &home;
	makecontext(&fiber, fiber_main, 0);
	swapcontext(&home, &fiber);
}
#endif

int main(int argc, char **argv)
{
	const char *way = argc > 1 ? argv[1] : "";
	struct sigaction action = { .sa_handler = handler, .sa_flags = argc > 2 ? SA_ONSTACK : 0 };
	char letters[] = "unsorted";
	pthread_t thread;

	sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = STACK_SIZE }, NULL);
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGVTALRM, &action, NULL);
	if (!strcmp(way, "raise"))
		raiser();
	if (!strcmp(way, "alarm"))
		await_alarm();
	if (!strcmp(way, "sort"))
		qsort(letters, sizeof(letters), 1, by_value);
	if (!strcmp(way, "thread") && !pthread_create(&thread, NULL, thread_main, NULL))
		pthread_join(thread, NULL);
#ifdef __GLIBC__
	if (!strcmp(way, "fiber"))
		run_fiber();
#endif
	return sink == 1;
}
