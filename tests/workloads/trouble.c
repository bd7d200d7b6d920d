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
#include <semaphore.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/stat.h>

#include "base/util.h"
#include "tests/workloads/uring.h"

#define THREADS 3
#define NAPS 30
#define BLOCK 4096
#define BLOCKS 64
#define KEEP __attribute__((noinline))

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

static KEEP void wait_for_replica(void)
{
	usleep(5000);
	__asm__ volatile(""); /* This is no tail call. */
}

/* The first thread keeps a lock for long, and the others only pass through it. */
static KEEP void take_turns(long index, void (*change)(bool take))
{
	prctl(PR_SET_NAME, index ? "waiter" : "holder");
	while (!is_over()) {
		change(true);
		if (!index)
			wait_for_replica();
		change(false);
		usleep(index ? 200 : 1000);
	}
}

static pthread_rwlock_t *heap_lock;
static sem_t gate;
static int semaphores;

static KEEP void change_heap_lock(bool take)
{
	require(!(take ? pthread_rwlock_wrlock : pthread_rwlock_unlock)(heap_lock), "a lock");
}

static void change_file_lock(bool take)
{
	static __thread int fd;

	fd = fd ?: open(path, O_RDWR | O_CREAT, 0600);
	require(!flock(fd, take ? LOCK_EX : LOCK_UN), path);
}

static void change_gate(bool take)
{
	require(!(take ? sem_wait : sem_post)(&gate), "a semaphore");
}

static void change_semaphore(bool take)
{
	require(!semop(semaphores, &(struct sembuf){ 0, take ? -1 : 1 }, 1), "semop");
}

static void remove_semaphores(void)
{
	semctl(semaphores, 0, IPC_RMID);
}

static void make_semaphores(void)
{
	semaphores = semget(IPC_PRIVATE, 1, 0600);
	require(semaphores >= 0 && !atexit(remove_semaphores), "semget");
	change_semaphore(false);
}

static void make_locks(void)
{
	heap_lock = malloc(sizeof(*heap_lock));
	require(heap_lock && !pthread_rwlock_init(heap_lock, NULL) && !sem_init(&gate, 0, 1),
		"a lock");
}

static void on_heap(long index)
{
	take_turns(index, change_heap_lock);
}

static void on_file(long index)
{
	take_turns(index, change_file_lock);
}

static void on_gate(long index)
{
	take_turns(index, change_gate);
}

static void on_semaphore(long index)
{
	take_turns(index, change_semaphore);
}

/* Workers that wait on a semaphore for work, which the first thread gives them. */
static void semaphore_pool(long index)
{
	while (!is_over()) {
		if (!index)
			usleep(2000);
		change_semaphore(index);
	}
	for (int i = 0; !index && i < THREADS; i++)
		change_semaphore(false);
}

static int jobs[2];

static void make_pipe(void)
{
	require(!pipe(jobs), "a pipe");
}

/* Idle workers queue on the lock, while its holder waits for the first thread's next job. */
static void followers(long index)
{
	char job = 0;

	while (!index && !is_over())
		require(!usleep(2000) && write(jobs[1], &job, 1) == 1, "a pipe");
	if (!index)
		close(jobs[1]);
	for (bool more = index; more; usleep(100)) {
		pthread_mutex_lock(&lock);
		more = read(jobs[0], &job, 1) == 1;
		pthread_mutex_unlock(&lock);
	}
}

static KEEP void commit(long index)
{
	int fd = open(path, O_WRONLY | O_CREAT, 0600);

	while (!is_over())
		require(write(fd, "x", 1) == 1 && !fdatasync(fd), path);
}

static KEEP void merge_results(void)
{
	spin(0);
	__asm__ volatile("");
}

/* Two threads work for half of the time, and then one goes on alone. */
static void then_serial(long index)
{
	u64 half = (now_ns() + deadline) / 2;

	pin(index);
	while (now_ns() < half)
		;
	if (!index)
		merge_results();
}

/* Writes BLOCKS blocks, syncs them, and reads half of them back. */
static void use_uring(long index)
{
	static char block[BLOCK];
	int fd = open(path, O_RDWR | O_CREAT, 0600);

	for (u64 i = 0; i < BLOCKS; i++)
		require(uring_request(IORING_OP_WRITE, fd, block, BLOCK, i * BLOCK) == BLOCK, path);
	require(!uring_request(IORING_OP_FSYNC, fd, NULL, 0, 0), path);
	for (u64 i = 0; i < BLOCKS / 2; i++)
		require(uring_request(IORING_OP_READ, fd, block, BLOCK, i * BLOCK) == BLOCK, path);
}

/* Reads all of a file that is not cached through a mapping, and then changes all of it. */
static void use_mapping(long index)
{
	int fd = open(path, O_RDWR);
	off_t size = lseek(fd, 0, SEEK_END);
	volatile char *bytes;

	require(!fsync(fd) && !posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED), path);
	bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	require(bytes != MAP_FAILED && !close(fd), path);
	for (off_t at = 0; at < size; at += BLOCK)
		bytes[at] = (char)(bytes[at] + 1);
}

static const struct mode {
	const char *name;
	void (*run)(long index);
	long threads;
	void (*prepare)(void);
} modes[] = {
	{ "spin", spin, 1 },	       { "spin-then-sleep", spin_then_sleep, 1 },
	{ "crowd", crowd, 2 },	       { "spread", spread, 2 },
	{ "convoy", convoy, THREADS }, { "pool", pool, THREADS },
	{ "look-up", look_up, 1 },     { "read", read_disk, 1 },
	{ "chain", chain, 2 },	       { "flood", flood, 1 },
	{ "heap-lock", on_heap, THREADS, make_locks },
	{ "file-lock", on_file, THREADS },
	{ "gate", on_gate, THREADS, make_locks },
	{ "semaphore", on_semaphore, THREADS, make_semaphores },
	{ "semaphore-pool", semaphore_pool, THREADS, make_semaphores },
	{ "followers", followers, THREADS, make_pipe },
	{ "commit", commit, 1 },
	{ "then-serial", then_serial, 2 },
	{ "uring", use_uring, 1 },
	{ "mapping", use_mapping, 1 },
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
	if (mode->prepare)
		mode->prepare();
	for (long i = 1; i < mode->threads; i++)
		require(!pthread_create(&threads[i], NULL, run_thread, &indexes[i]), "a thread");
	mode->run(0);
	for (long i = 1; i < mode->threads; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
