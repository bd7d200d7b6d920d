// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * convoy FOLDER: One thread sorts and checksums; three handle
 * requests under a lock that a fifth holds while it writes the journal to disk.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define BLOCK (32 * 1024)
#define HANDLERS 3

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool stopping;
static atomic_uint sink;
static int journal;

static KEEP void checksum(unsigned int rounds)
{
	unsigned int sum = sink;

	for (unsigned int i = 0; i < rounds; i++)
		sum = sum * 31 + (sum >> 7) + i;
	sink = sum;
}

static int compare_keys(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static KEEP void sort_keys(unsigned int *state)
{
	static int keys[20000];
	size_t count = sizeof(keys) / sizeof(*keys);

	for (size_t i = 0; i < count; i++)
		keys[i] = rand_r(state);
	qsort(keys, count, sizeof(*keys), compare_keys);
	sink = keys[0];
}

static void *indexer(void *unused)
{
	unsigned int state = 1;

	prctl(PR_SET_NAME, "indexer");
	while (!stopping) {
		sort_keys(&state);
		checksum(1500000);
		usleep(3000);
	}
	return NULL;
}

static KEEP void update_table(void)
{
	pthread_mutex_lock(&table_lock);
	checksum(30000);
	pthread_mutex_unlock(&table_lock);
}

static void *handler(void *unused)
{
	prctl(PR_SET_NAME, "handler");
	while (!stopping) {
		update_table();
		usleep(300);
	}
	return NULL;
}

static KEEP int write_journal(void)
{
	static char block[BLOCK];
	int failed = 0;

	pthread_mutex_lock(&table_lock);
	for (off_t offset = 0; offset < 8 * BLOCK && !failed; offset += BLOCK)
		failed = pwrite(journal, block, BLOCK, offset) != BLOCK || fdatasync(journal);
	pthread_mutex_unlock(&table_lock);
	return failed;
}

static void *writer(void *unused)
{
	prctl(PR_SET_NAME, "journal");
	while (!stopping && !write_journal())
		usleep(2000);
	if (!stopping)
		perror("demo: cannot write the journal");
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[HANDLERS + 2];

	journal = argc == 2 && !chdir(argv[1]) ? creat("journal", 0600) : -1;
	if (journal < 0) {
		fputs("demo: name a folder that may be written\n", stderr);
		return 1;
	}
	for (int i = 0; i < HANDLERS + 2; i++)
		if (pthread_create(&threads[i], NULL, i > 1 ? handler : i ? writer : indexer, NULL))
			return 1;
	sleep(2);
	stopping = 1;
	for (int i = 0; i < HANDLERS + 2; i++)
		pthread_join(threads[i], NULL);
	return unlink("journal") != 0;
}
