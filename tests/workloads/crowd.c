// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * crowd SECONDS: ten processes of a hundred threads, which each work briefly ten times a second.
 * One of them, the latecomer, does the least work and has the longest sleep.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROCESSES 10
#define THREADS 100
#define PERIOD_US 100000

static volatile unsigned long sink;
static long rounds;

static void *worker(void *unused)
{
	for (long round = 0; round < rounds; round++) {
		for (int i = 0; i < 3000; i++)
			sink += i;
		usleep(PERIOD_US);
	}
	return NULL;
}

static void *latecomer(void *unused)
{
	prctl(PR_SET_NAME, "latecomer");
	usleep(rounds * PERIOD_US);
	return NULL;
}

static void run_process(int number)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, number == 7 && i == 50 ? latecomer : worker,
				   NULL))
			exit(1);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	exit(0);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	rounds = atol(argv[1]) * 1000000 / PERIOD_US;
	for (int i = 0; i < PROCESSES; i++)
		if (!fork())
			run_process(i);
	while (wait(NULL) > 0)
		continue;
	return 0;
}
