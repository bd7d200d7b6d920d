// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * accounts MODE [FILE]
 *
 * Programs whose time or I/O is easily put down to the wrong thing. Some print, as JSON, what the
 * kernel has counted for them. The modes are in the table at the end.
 */
#include <fcntl.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/util.h"

#define BLOCK 4096
#define WORK_NS (400 * NS_PER_MS)
#define TIMEOUT_MS 20
#define TIMES 200

static char block[BLOCK] __attribute__((aligned(BLOCK)));
static const char *path;

static void require(bool ok, const char *what)
{
	if (ok)
		return;
	perror(what);
	exit(1);
}

static u64 cpu_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static void compute(u64 ns)
{
	for (u64 end = cpu_ns() + ns; cpu_ns() < end;)
		for (volatile int i = 0; i < 100000; i++)
			;
}

static u64 ns_of(struct timeval time)
{
	return time.tv_sec * NS_PER_S + time.tv_usec * NS_PER_US;
}

/* What the kernel has counted for this thread so far. */
static void print_counts(void)
{
	int fd = open("/proc/thread-self/schedstat", O_RDONLY);
	char text[128] = "", *rest;
	struct rusage usage;
	u64 run_ns;

	getrusage(RUSAGE_THREAD, &usage);
	require(read(fd, text, sizeof(text) - 1) > 0, "schedstat");
	run_ns = strtoull(text, &rest, 10);
	dprintf(STDOUT_FILENO,
		"{\"tid\": %d, \"at_ns\": %llu, \"run_ns\": %llu, \"runq_ns\": %llu, "
		"\"user_ns\": %llu, \"system_ns\": %llu}\n",
		gettid(), now_ns(), run_ns, strtoull(rest, NULL, 10), ns_of(usage.ru_utime),
		ns_of(usage.ru_stime));
}

static void *computer(void *unused)
{
	compute(WORK_NS);
	print_counts();
	return NULL;
}

static void *caller(void *unused)
{
	static char zeros[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);

	while (cpu_ns() < WORK_NS)
		require(read(fd, zeros, sizeof(zeros)) > 0, "/dev/zero");
	print_counts();
	return NULL;
}

static void *napper(void *unused)
{
	while (cpu_ns() < WORK_NS / 4) {
		compute(NS_PER_MS);
		usleep(2000);
	}
	print_counts();
	return NULL;
}

static void mix(void)
{
	void *(*const jobs[])(void *) = { computer, caller, napper };
	pthread_t threads[ARRAY_SIZE(jobs)];

	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		require(!pthread_create(&threads[i], NULL, jobs[i], NULL), "a thread");
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		pthread_join(threads[i], NULL);
}

static void brief(void)
{
	compute(3 * NS_PER_MS);
	print_counts();
}

static void *exec_again(void *unused)
{
	compute(10 * NS_PER_MS);
	execl("/proc/self/exe", "accounts", "time-out", NULL);
	return NULL;
}

static void exec_from_thread(void)
{
	pthread_t thread;

	require(!pthread_create(&thread, NULL, exec_again, NULL), "a thread");
	pause();
}

static void time_out(void)
{
	struct timespec timeout = { .tv_nsec = TIMEOUT_MS * NS_PER_MS };
	struct epoll_event event;
	u32 word = 0;

	poll(NULL, 0, TIMEOUT_MS);
	epoll_wait(epoll_create1(0), &event, 1, TIMEOUT_MS);
	syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &timeout);
	select(0, NULL, NULL, NULL, &(struct timeval){ .tv_usec = TIMEOUT_MS * 1000L });
}

static int listen_on_loopback(struct sockaddr_in *address)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(*address);

	*address = (struct sockaddr_in){ AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	require(!bind(fd, (void *)address, size) && !listen(fd, 1) &&
			!getsockname(fd, (void *)address, &size),
		"loopback");
	return fd;
}

/* Prints its port, and reads what one client sends. */
static void receive(void)
{
	struct sockaddr_in address;
	int fd = listen_on_loopback(&address);

	dprintf(STDOUT_FILENO, "%d\n", ntohs(address.sin_port));
	fd = accept(fd, NULL, NULL);
	while (poll(&(struct pollfd){ fd, POLLIN }, 1, -1) > 0 && read(fd, block, BLOCK) > 0)
		;
}

/* One block goes from "source" through a socket and a pipe to "sink", and from there to "copy". */
static void copy(void)
{
	int source = open("source", O_RDWR | O_CREAT, 0600),
	    sink = open("sink", O_RDWR | O_CREAT, 0600);
	int sender = socket(AF_INET, SOCK_STREAM, 0), ends[2];
	struct iovec vector = { block, BLOCK };
	struct sockaddr_in address;
	int receiver = listen_on_loopback(&address);

	require(!connect(sender, (void *)&address, sizeof(address)) && !pipe(ends), "connect");
	receiver = accept(receiver, NULL, NULL);
	require(pwritev(source, &vector, 1, 0) == BLOCK &&
			sendfile(sender, source, NULL, BLOCK) == BLOCK &&
			splice(receiver, NULL, ends[1], NULL, BLOCK, 0) == BLOCK &&
			splice(ends[0], NULL, sink, &(loff_t){ 0 }, BLOCK, 0) == BLOCK &&
			copy_file_range(sink, NULL, creat("copy", 0600), NULL, BLOCK, 0) == BLOCK &&
			preadv(sink, &vector, 1, 0) == BLOCK,
		"a copy");
}

/* One file under two names in turn; then two files that may well get the same inode. */
static void two_names(void)
{
	static const char *const names[] = { "file", "link", "first", "second" };

	require(write(creat("file", 0600), block, 1) == 1 && !link("file", "link"), "link");
	for (int i = 0; i < TIMES; i++) {
		int fd = open(names[i % 2], O_RDONLY);

		require(read(fd, block, 1) == 1 && !close(fd), "read");
	}
	for (int i = 2; i < 4; i++) {
		int fd = creat(names[i], 0600);

		require(write(fd, block, 1) == 1 && !close(fd) && !unlink(names[i]), "write");
	}
}

static void use_disk(void)
{
	int fd = open(path, O_RDWR | O_DIRECT);

	for (off_t i = 0; i < TIMES / 4; i++)
		require(pwrite(fd, block, BLOCK, i * BLOCK) == BLOCK && !fsync(fd) &&
				pread(fd, block, BLOCK, i * BLOCK) == BLOCK && !usleep(20000),
			path);
}

static const struct mode {
	const char *name;
	void (*run)(void);
} modes[] = {
	{ "mix", mix },
	{ "brief", brief },
	{ "exec-from-thread", exec_from_thread },
	{ "time-out", time_out },
	{ "receive", receive },
	{ "copy", copy },
	{ "two-names", two_names },
	{ "disk", use_disk },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(modes); i++) {
		if (strcmp(argv[1], modes[i].name))
			continue;
		path = argv[2] ?: "";
		modes[i].run();
		return 0;
	}
	fputs("usage: accounts MODE [FILE]\n", stderr);
	return 1;
}
