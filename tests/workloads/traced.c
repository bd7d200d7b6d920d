// SPDX-License-Identifier: GPL-2.0-or-later
/* Usage: traced MODE [COUNT [PATH]]. Makes system calls whose number the trace tests know. */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/aio_abi.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <string.h>

#include "base/util.h"

#define BLOCK 4096

#define must(call)                           \
	({                                   \
		long result_ = (call);       \
		if (result_ < 0)             \
			err(1, "%s", #call); \
		result_;                     \
	})

/*
 * Prints the nanoseconds of CPU time that a call took in the fastest batch. A neighbour on the same
 * core slows a virtual CPU by half for seconds at a time, but seldom in every batch.
 */
static void run_getppid(long count, const char *path)
{
	long batch = count >= 100000 && count % 10000 == 0 ? 10000 : count;
	clock_t least = LONG_MAX;

	for (long done = 0; done < count; done += batch) {
		clock_t start = clock(), took;

		for (long i = 0; i < batch; i++)
			syscall(SYS_getppid);
		took = clock() - start;
		if (took < least)
			least = took;
	}
	printf("%.1f\n", (double)least * NS_PER_S / CLOCKS_PER_SEC / batch);
}

static void run_writes(long count, const char *path)
{
	int fd = must(open(path ?: "/dev/null", O_WRONLY | O_CREAT, 0600));

	for (long i = 0; i < count; i++)
		must(write(fd, "x", 1));
}

/* Each side is a new process, so that it makes no other read or write. */
static void start_side(const char *name, int in, int out, long count, bool leads)
{
	char byte = 'x';

	if (must(fork()))
		return;
	prctl(PR_SET_NAME, name);
	for (long i = 0; i < 2 * count; i++)
		must(i % 2 == leads ? read(in, &byte, 1) : write(out, &byte, 1));
	_exit(0);
}

static void wait_for_all(void)
{
	int status;

	while (wait(&status) > 0)
		if (status)
			exit(1);
}

static void run_pipes(long count, const char *path)
{
	int there[2], back[2];

	must(pipe(there));
	must(pipe(back));
	start_side("ping", back[0], there[1], count, true);
	start_side("pong", there[0], back[1], count, false);
	wait_for_all();
}

/* Sleeps beside a spinner, so that each timer interrupts that. */
static void run_naps(long count, const char *path)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(must(sched_getcpu()), &cpus);
	must(sched_setaffinity(0, sizeof(cpus), &cpus));
	if (!must(fork())) {
		prctl(PR_SET_NAME, "napper");
		for (long i = 0; i < count; i++)
			usleep(2000);
		_exit(0);
	}
	for (u64 until; !waitpid(-1, NULL, WNOHANG);)
		for (until = now_ns() + NS_PER_MS; now_ns() < until;)
			;
}

static int bound_socket(int type, struct sockaddr_in *address)
{
	int fd = must(socket(AF_INET, type, 0));
	socklen_t size = sizeof(*address);

	*address = (struct sockaddr_in){ AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	must(bind(fd, (struct sockaddr *)address, size));
	must(getsockname(fd, (struct sockaddr *)address, &size));
	return fd;
}

static void connect_pair(int *client, int *server)
{
	struct sockaddr_in address;
	int listener = bound_socket(SOCK_STREAM, &address);

	*client = must(socket(AF_INET, SOCK_STREAM, 0));
	must(listen(listener, 1));
	must(connect(*client, (struct sockaddr *)&address, sizeof(address)));
	*server = must(accept(listener, NULL, NULL));
}

static void run_tcp(long count, const char *path)
{
	int client, server;

	connect_pair(&client, &server);
	start_side("client", client, client, count, true);
	start_side("server", server, server, count, false);
	wait_for_all();
}

static int listen_on(const char *path, int *client)
{
	struct sockaddr_un named = { AF_UNIX };
	struct sockaddr_in address;
	int listener;

	*client = must(socket(path ? AF_UNIX : AF_INET, SOCK_STREAM, 0));
	listener =
		path ? must(socket(AF_UNIX, SOCK_STREAM, 0)) : bound_socket(SOCK_STREAM, &address);
	if (path) {
		snprintf(named.sun_path, sizeof(named.sun_path), "%s", path);
		must(bind(listener, (struct sockaddr *)&named, sizeof(named)));
	}
	must(listen(listener, 8));
	must(path ? connect(*client, (struct sockaddr *)&named, sizeof(named)) :
		    connect(*client, (struct sockaddr *)&address, sizeof(address)));
	return listener;
}

/*
 * Requests of 5 bytes, in two parts, that wait 20 ms to be read; the first also waits to be
 * accepted. Each gets 7 bytes back. With a path, on a Unix socket.
 */
static void run_queued(long count, const char *path)
{
	int client, server = -1, listener = listen_on(path, &client);
	char bytes[8] = "";

	for (long i = 0; i < count; i++) {
		must(write(client, bytes, 2));
		usleep(20000);
		must(write(client, bytes, 3));
		server = server < 0 ? must(accept(listener, NULL, NULL)) : server;
		for (int ready = 0; ready < 5; usleep(100))
			must(ioctl(server, FIONREAD, &ready));
		must(read(server, bytes, 5));
		must(write(server, bytes, 7));
		must(read(client, bytes, 7));
	}
	if (path)
		must(unlink(path));
}

static void *exec_true(void *unused)
{
	execlp("true", "true", NULL);
	err(1, "cannot run true");
}

static void run_thread_exec(long count, const char *path)
{
	pthread_t thread;

	pthread_create(&thread, NULL, exec_true, NULL);
	pause();
}

/* Each call that moves data, with a size of its own, between files, pipes and a TCP connection. */
static void run_copies(long count, const char *path)
{
	int from = must(open("from.data", O_RDWR | O_CREAT, 0600));
	int to = must(open("to.data", O_RDWR | O_CREAT, 0600));
	int client, server, first[2], second[2];
	char bytes[100] = "";

	connect_pair(&client, &server);
	must(pipe(first));
	must(pipe(second));
	must(pwritev(from, &(struct iovec){ bytes, 100 }, 1, 0));
	must(preadv2(from, &(struct iovec){ bytes, 11 }, 1, 0, RWF_HIPRI));
	must(sendfile(client, from, NULL, 12));
	must(splice(server, NULL, first[1], NULL, 12, 0));
	must(tee(first[0], second[1], 7, 0));
	must(splice(second[0], NULL, to, NULL, 6, 0));
	must(copy_file_range(from, NULL, to, NULL, 13, 0));
	must(vmsplice(first[1], &(struct iovec){ bytes, 14 }, 1, 0));
}

/* Connects to a socket of its own that never accepts. */
static void run_overflow(long count, const char *path)
{
	struct sockaddr_in address;

	must(listen(bound_socket(SOCK_STREAM, &address), 0));
	for (long i = 0; i < count; i++)
		(void)!connect(must(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0)),
			       (struct sockaddr *)&address, sizeof(address));
}

/* count writes of a block, from the very first, and then as many reads. */
static void run_direct(long count, const char *path)
{
	static char block[BLOCK] __attribute__((aligned(BLOCK)));
	int fd = must(open(path, O_RDWR | O_CREAT | O_DIRECT, 0600));

	if (!must(fork())) {
		prctl(PR_SET_NAME, "direct");
		for (long i = 0; i < count; i++)
			must(pwrite(fd, block, BLOCK, i * BLOCK));
		for (long i = 0; i < count; i++)
			must(pread(fd, block, BLOCK, i * BLOCK));
		_exit(0);
	}
	wait_for_all();
}

static void use_sockets(void)
{
	struct sockaddr_un named = { AF_UNIX, "traced.sock" };
	struct sockaddr_in6 six = { AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	struct sockaddr_in four;
	socklen_t size = sizeof(six);
	char bytes[8] = "";
	struct iovec parts[2] = { { bytes, 3 }, { bytes, 4 } };
	struct mmsghdr messages[2] = { { .msg_hdr = { .msg_iov = parts, .msg_iovlen = 1 } },
				       { .msg_hdr = { .msg_iov = parts + 1, .msg_iovlen = 1 } } };
	int fd = bound_socket(SOCK_DGRAM, &four);

	must(sendto(fd, bytes, 5, 0, (struct sockaddr *)&four, sizeof(four)));
	must(connect(fd, (struct sockaddr *)&four, sizeof(four)));
	must(sendmmsg(fd, messages, 2, 0));

	fd = must(socket(AF_UNIX, SOCK_DGRAM, 0));
	must(bind(fd, (struct sockaddr *)&named, sizeof(named)));
	must(connect(fd, (struct sockaddr *)&named, sizeof(named)));
	must(write(fd, bytes, 2));
	must(unlink(named.sun_path));

	fd = socket(AF_INET6, SOCK_DGRAM, 0);
	if (fd >= 0 && !bind(fd, (struct sockaddr *)&six, size) &&
	    !getsockname(fd, (struct sockaddr *)&six, &size))
		must(sendto(fd, bytes, 6, 0, (struct sockaddr *)&six, size));
}

static void use_aio(int fd)
{
	struct iocb request = { .aio_data = 77,
				.aio_lio_opcode = IOCB_CMD_PWRITE,
				.aio_fildes = fd,
				.aio_buf = (unsigned long)"abc",
				.aio_nbytes = 3,
				.aio_offset = 9 };
	struct iocb *list[] = { &request };
	aio_context_t context = 0;
	struct io_event event;

	must(syscall(SYS_io_setup, 1, &context));
	must(syscall(SYS_io_submit, context, 1, list));
	must(syscall(SYS_io_getevents, context, 1, 1, &event, NULL));
}

/* One call for each kind of appendage, in the current folder. */
static void run_appendages(long count, const char *path)
{
	char name[] = "traced.data";
	int fd = must(open(name, O_RDWR | O_CREAT, 0600));
	struct pollfd polled = { fd, POLLOUT };
	struct timespec timeout = { 7, 8 };
	fd_set set;

	must(write(fd, "hello", 5));
	must(poll(&polled, 1, 0));
	must(ppoll(&polled, 1, &timeout, NULL));
	FD_ZERO(&set);
	FD_SET(fd, &set);
	must(pselect(fd + 1, NULL, &set, NULL, &timeout, NULL));
	use_aio(fd);
	use_sockets();
	/* This is futex_waitv. It fails at once, because it may not wait on address 8. */
	syscall(449, (u64[]){ 0, 8, 2 }, 1, 0, NULL, 0);
	must(unlink(name));
}

/* getppid by its i386 number, which in the 64-bit table is semget. */
static void run_int80(long count, const char *path)
{
	for (long i = 0; i < count; i++) {
		long nr = 64;

		__asm__ volatile("int $0x80" : "+a"(nr) : : "memory", "cc");
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long count, const char *path);
	} modes[] = {
		{ "getppid", run_getppid },
		{ "writes", run_writes },
		{ "pipes", run_pipes },
		{ "tcp", run_tcp },
		{ "copies", run_copies },
		{ "queued", run_queued },
		{ "thread-exec", run_thread_exec },
		{ "overflow", run_overflow },
		{ "direct", run_direct },
		{ "appendages", run_appendages },
		{ "int80", run_int80 },
		{ "naps", run_naps },
	};

	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(modes); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run(argc > 2 ? strtol(argv[2], NULL, 10) : 1,
				     argc > 3 ? argv[3] : NULL);
			return 0;
		}
	}
	errx(1, "usage: traced MODE [COUNT [PATH]]");
}
