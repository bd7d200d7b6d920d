// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A small server on loopback with a typical fault, and its clients. Most of its CPU time goes to
 * checksums, but its slow requests wait for a lock that a janitor holds while it compacts an index.
 */
#include <netinet/in.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/prctl.h>

#include "base/util.h"

#define KEEP __attribute__((noinline, noclone))
#define CLIENTS 3
#define REQUESTS 600 /* for each client */
#define COMPACTION_NS (30 * NS_PER_MS)

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sockaddr_in address = { AF_INET };
static u64 latencies[CLIENTS][REQUESTS];
static atomic_uint sink;
static int listener;

static void require(bool ok, const char *what)
{
	if (ok)
		return;
	perror(what);
	exit(1);
}

static KEEP void checksum(unsigned int rounds)
{
	unsigned int sum = sink;

	for (unsigned int i = 0; i < rounds; i++)
		sum = sum * 31 + (sum >> 7) + i;
	sink = sum;
}

static KEEP void update_table(void)
{
	pthread_mutex_lock(&table_lock);
	sink++;
	pthread_mutex_unlock(&table_lock);
}

static void *handler(void *unused)
{
	int fd = accept(listener, NULL, NULL);
	char byte;

	prctl(PR_SET_NAME, "handler");
	while (read(fd, &byte, 1) == 1) {
		checksum(400000);
		update_table();
		require(write(fd, &byte, 1) == 1, "demo: write");
	}
	return NULL;
}

static KEEP void compact_index(void)
{
	for (u64 end = now_ns() + COMPACTION_NS; now_ns() < end;)
		for (int i = 0; i < 20000; i++)
			sink ^= i;
}

static void *janitor(void *unused)
{
	prctl(PR_SET_NAME, "janitor");
	for (;;) {
		usleep(150000);
		pthread_mutex_lock(&table_lock);
		compact_index();
		pthread_mutex_unlock(&table_lock);
	}
	return NULL;
}

static void *client(void *times)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	char byte = 0;

	prctl(PR_SET_NAME, "client");
	require(!connect(fd, &address, sizeof(address)), "demo: connect");
	for (int i = 0; i < REQUESTS; i++) {
		u64 start = now_ns();

		require(write(fd, &byte, 1) == 1 && read(fd, &byte, 1) == 1, "demo: a request");
		((u64 *)times)[i] = now_ns() - start;
		usleep(2000);
	}
	return NULL;
}

static int shortest_first(const void *a, const void *b)
{
	return compare(*(const u64 *)a, *(const u64 *)b);
}

int main(void)
{
	const size_t count = (size_t)CLIENTS * REQUESTS;
	socklen_t size = sizeof(address);
	pthread_t clients[CLIENTS], other;
	u64 *all = (u64 *)latencies;

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	listener = socket(AF_INET, SOCK_STREAM, 0);
	require(!bind(listener, &address, size) && !listen(listener, CLIENTS) &&
			!getsockname(listener, &address, &size),
		"demo: listen");
	require(!pthread_create(&other, NULL, janitor, NULL), "demo: a thread");
	for (int i = 0; i < CLIENTS; i++)
		require(!pthread_create(&other, NULL, handler, NULL) &&
				!pthread_create(&clients[i], NULL, client, latencies[i]),
			"demo: a thread");
	for (int i = 0; i < CLIENTS; i++)
		pthread_join(clients[i], NULL);
	qsort(all, count, sizeof(*all), shortest_first);
	printf("The clients made %zu requests: the median took %llu us, but the p99 %llu us.\n",
	       count, all[count / 2] / NS_PER_US, all[count * 99 / 100] / NS_PER_US);
	return 0;
}
