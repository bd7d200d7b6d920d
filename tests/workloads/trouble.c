// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * trouble MODE SECONDS [FILE]
 *
 * Programs that are slow in one way each, and healthy ones that look much the same. The modes are
 * in the table at the end; each thread runs the mode's function with its own index.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/udp.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "base/util.h"

#define THREADS 3
#define NAPS 30
#define BLOCK 4096

static u64 deadline;
static const char *path;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;

static bool is_over(void)
{
	return now_ns() >= deadline;
}

static void require(bool ok, const char *what)
{
	if (ok)
		return;
	perror(what);
	exit(1);
}

static void spin(long index)
{
	while (!is_over())
		;
}

/* Takes the n-th of the CPUs that it may use, or the last. */
static void pin(long n)
{
	cpu_set_t allowed, one;

	require(!sched_getaffinity(0, sizeof(allowed), &allowed), "sched_getaffinity");
	for (int cpu = 0; cpu < CPU_SETSIZE && n >= 0; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		n--;
	}
	require(!sched_setaffinity(0, sizeof(one), &one), "sched_setaffinity");
}

static void crowd(long index)
{
	pin(0);
	spin(index);
}

static void spread(long index)
{
	pin(index);
	spin(index);
}

static void spin_then_sleep(long index)
{
	u64 ns = deadline - now_ns();

	spin(index);
	for (int nap = 0; nap < NAPS; nap++)
		usleep(3 * ns / NAPS / NS_PER_US);
}

static void convoy(long index)
{
	while (!is_over()) {
		pthread_mutex_lock(&lock);
		usleep(1000);
		pthread_mutex_unlock(&lock);
		usleep(100);
	}
}

/* Workers that are mostly idle. The first thread gives them work. */
static void pool(long index)
{
	while (!is_over()) {
		if (!index) {
			usleep(2000);
			pthread_cond_signal(&work);
			continue;
		}
		pthread_mutex_lock(&lock);
		if (!is_over())
			pthread_cond_wait(&work, &lock);
		pthread_mutex_unlock(&lock);
	}
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	pthread_cond_broadcast(&work);
}

static void look_up(long index)
{
	struct stat status;

	for (int count = 0; count < 1000 || !is_over(); count++) {
		stat(path, &status);
		if (count % 50 == 0)
			usleep(1000);
	}
}

static void read_block(void)
{
	static char block[BLOCK] __attribute__((aligned(BLOCK)));
	static int fd = -1;

	if (fd < 0)
		fd = open(path, O_RDONLY | O_DIRECT);
	require(pread(fd, block, BLOCK, random() % 256 * BLOCK) == BLOCK, path);
}

static void read_disk(long index)
{
	while (!is_over()) {
		read_block();
		usleep(1000);
	}
}

/* The holder reads the disk under the lock, and the waiter only wants the lock. */
static void chain(long index)
{
	prctl(PR_SET_NAME, index ? "waiter" : "holder");
	while (!is_over()) {
		pthread_mutex_lock(&lock);
		if (!index)
			read_block();
		pthread_mutex_unlock(&lock);
		usleep(index ? 200 : 2000);
	}
}

/* The kernel cuts each large datagram into 60, and takes them all in during one softirq. */
static void flood(long index)
{
	struct sockaddr_in self = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_DGRAM, 0), segment = 8;
	socklen_t size = sizeof(self);
	char datagram[480] = "";

	require(!bind(fd, &self, size) && !getsockname(fd, &self, &size) &&
			!connect(fd, &self, size) &&
			!setsockopt(fd, IPPROTO_UDP, UDP_SEGMENT, &segment, sizeof(segment)),
		"loopback");
	while (!is_over())
		send(fd, datagram, sizeof(datagram), 0);
}

static const struct mode {
	const char *name;
	void (*run)(long index);
	long threads;
} modes[] = {
	{ "spin", spin, 1 },	       { "spin-then-sleep", spin_then_sleep, 1 },
	{ "crowd", crowd, 2 },	       { "spread", spread, 2 },
	{ "convoy", convoy, THREADS }, { "pool", pool, THREADS },
	{ "look-up", look_up, 1 },     { "read", read_disk, 1 },
	{ "chain", chain, 2 },	       { "flood", flood, 1 },
}, *mode;

static void *run_thread(void *index)
{
	mode->run(*(long *)index);
	return NULL;
}

int main(int argc, char **argv)
{
	static long indexes[THREADS] = { 0, 1, 2 };
	pthread_t threads[THREADS] = { 0 };

	for (size_t i = 0; argc > 2 && i < ARRAY_SIZE(modes); i++)
		if (!strcmp(argv[1], modes[i].name))
			mode = &modes[i];
	if (!mode) {
		fputs("usage: trouble MODE SECONDS [FILE]\n", stderr);
		return 1;
	}
	deadline = now_ns() + (u64)(strtod(argv[2], NULL) * NS_PER_S);
	path = argv[3] ?: "";
	for (long i = 1; i < mode->threads; i++)
		require(!pthread_create(&threads[i], NULL, run_thread, &indexes[i]), "a thread");
	mode->run(0);
	for (long i = 1; i < mode->threads; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
