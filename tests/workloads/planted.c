// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * planted SHAPE CAUSE
 * planted client ADDRESS [pipeline]
 *
 * An echo server on loopback with one planted cause of slow requests, and its client. The server
 * prints its address and its process id; the client prints what it measured, as JSON. The shapes
 * and the causes are in the tables at the end. The shape "ticks" has no sockets.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/un.h>

#include "base/util.h"
#include "tests/workloads/uring.h"

#define CLIENTS 3
#define REQUESTS 200 /* for each client */
#define THINK_US 2000
#define SLOW_EVERY 70
#define STALL_NS (60 * NS_PER_MS)
#define REST_US 90000
#define BIG (32 << 20)
#define NAMED __attribute__((noinline, noclone))

static const struct cause {
	const char *name;
	void (*in_request)(bool slow);
	void (*in_loop)(void); /* between requests, or as a job of the pool's */
	void (*beside)(void); /* again and again, in a thread of its own */
	const char *thread;
} * cause;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static unsigned int *requests; /* shared between processes */
static int listener;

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

/* Each of these is a function of its own, for a report to name. */
#define COMPUTES(name, ns, loops)                                  \
	NAMED static void name(void)                               \
	{                                                          \
		for (u64 end = cpu_ns() + (ns); cpu_ns() < end;)   \
			for (volatile int i = 0; i < (loops); i++) \
				;                                  \
	}

COMPUTES(parse_request, 300 * NS_PER_US, 20000)
COMPUTES(rehash_table, STALL_NS, 100001)
COMPUTES(expire_keys, STALL_NS, 100002)
COMPUTES(compact_index, STALL_NS, 100003)
COMPUTES(slow_query, STALL_NS, 100004)
COMPUTES(rotate_log, STALL_NS, 100005)
COMPUTES(mine_coins, STALL_NS, 100006)

static bool is_slow(void)
{
	return __atomic_add_fetch(requests, 1, __ATOMIC_RELAXED) % SLOW_EVERY == 0;
}

static void compute(bool slow)
{
	if (slow)
		rehash_table();
}

NAMED static void grow_arena(bool slow)
{
	for (u64 end = cpu_ns() + STALL_NS; slow && cpu_ns() < end;) {
		volatile char *arena =
			mmap(NULL, BIG, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		require(arena != MAP_FAILED, "mmap");
		for (size_t at = 0; at < BIG; at += 4096)
			arena[at] = 1;
		munmap((void *)arena, BIG);
	}
}

NAMED static void save_journal(bool slow)
{
	int fd = slow ? open("journal", O_WRONLY | O_CREAT, 0600) : -1;

	for (u64 end = now_ns() + STALL_NS; slow && now_ns() < end;)
		require(pwrite(fd, "x", 1, 0) == 1 && !fdatasync(fd), "journal");
	if (slow)
		close(fd);
}

static void take_lock(bool slow)
{
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
}

static void compute_under_lock(void)
{
	pthread_mutex_lock(&lock);
	compact_index();
	pthread_mutex_unlock(&lock);
}

static void compute_holding_lock(bool slow)
{
	pthread_mutex_lock(&lock);
	compute(slow);
	pthread_mutex_unlock(&lock);
}

static void read_table(bool slow)
{
	pthread_rwlock_rdlock(&table_lock);
	pthread_rwlock_unlock(&table_lock);
}

static void write_table(void)
{
	pthread_rwlock_wrlock(&table_lock);
	compact_index();
	pthread_rwlock_unlock(&table_lock);
}

NAMED static void wait_for_replica(void)
{
	pthread_mutex_lock(&lock);
	usleep(STALL_NS / NS_PER_US);
	pthread_mutex_unlock(&lock);
}

static void with_file_lock(void (*work)(void))
{
	int fd = open("log", O_WRONLY | O_CREAT, 0600);

	require(!flock(fd, LOCK_EX), "flock");
	if (work)
		work();
	close(fd);
}

static void take_file_lock(bool slow)
{
	with_file_lock(NULL);
}

static void compute_under_file_lock(void)
{
	with_file_lock(rotate_log);
}

static void hog_cpu(void)
{
	require(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 2 }), "SCHED_FIFO");
	mine_coins();
}

static pid_t fork_named(const char *name)
{
	pid_t child = fork();

	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_NAME, name);
	}
	return child;
}

/* Returns a socket to a new process that answers each byte, slowly if it is not zero. */
static int start_backend(void)
{
	int ends[2];
	char slow;

	require(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "socketpair");
	if (fork_named("database"))
		return ends[0];
	while (read(ends[1], &slow, 1) == 1) {
		if (slow)
			slow_query();
		require(write(ends[1], &slow, 1) == 1, "write");
	}
	_exit(0);
}

static void ask_backend(bool slow)
{
	static __thread int backend;
	char byte = (char)slow;

	backend = backend ?: start_backend();
	require(write(backend, &byte, 1) == 1 && read(backend, &byte, 1) == 1, "the back end");
}

static void handle(void)
{
	parse_request();
	if (cause->in_request)
		cause->in_request(is_slow());
}

static bool take_byte(int fd)
{
	return read(fd, &(char){ 0 }, 1) == 1;
}

static void answer(int fd)
{
	require(write(fd, "", 1) == 1, "write");
}

static void start_thread(void *(*run)(void *), const char *name, void *argument)
{
	pthread_t thread;

	require(!pthread_create(&thread, NULL, run, argument), "a thread");
	pthread_setname_np(thread, name);
}

static void *serve_connection(void *fd)
{
	while (take_byte(*(int *)fd)) {
		handle();
		answer(*(int *)fd);
	}
	return NULL;
}

static void *serve_through_uring(void *fd)
{
	char byte;

	while (uring_request(IORING_OP_RECV, *(int *)fd, &byte, 1, 0) == 1) {
		handle();
		uring_request(IORING_OP_SEND, *(int *)fd, &byte, 1, 0);
	}
	return NULL;
}

static void serve_each(void *(*serve)(void *fd))
{
	static int fds[CLIENTS];

	for (int i = 0; i < CLIENTS; i++) {
		fds[i] = accept(listener, NULL, NULL);
		start_thread(serve, "worker", &fds[i]);
	}
	pause();
}

static void serve_by_threads(void)
{
	serve_each(serve_connection);
}

static void serve_by_uring(void)
{
	serve_each(serve_through_uring);
}

static void serve_by_processes(void)
{
	for (int fd; (fd = accept(listener, NULL, NULL)) >= 0; close(fd)) {
		if (fork_named("worker"))
			continue;
		serve_connection(&fd);
		_exit(0);
	}
}

/* An event's data is its descriptor and, above that, the client that a back end's answer is for. */
static void watch(int loop, int fd, int client)
{
	struct epoll_event event = { EPOLLIN, { .u64 = (u64)client << 32 | (u32)fd } };

	require(!epoll_ctl(loop, EPOLL_CTL_ADD, fd, &event), "epoll");
}

static int event_loop, jobs[2], results[2];

/* A negative job is the pool's own housekeeping. */
static void post_job(int job)
{
	require(write(jobs[1], &job, sizeof(job)) == sizeof(job), "a job");
}

static void run_loop(void (*take_request)(int fd), void (*housekeeping)(void))
{
	u64 due = now_ns() + REST_US * NS_PER_US;
	struct epoll_event event;

	event_loop = epoll_create1(0);
	watch(event_loop, listener, 0);
	if (results[0])
		watch(event_loop, results[0], 0);
	while (epoll_wait(event_loop, &event, 1, -1) == 1) {
		int fd = (int)event.data.u64, client = (int)(event.data.u64 >> 32);

		if (fd == listener)
			watch(event_loop, accept(listener, NULL, NULL), 0);
		else if (fd == results[0] ? read(fd, &client, sizeof(client)) <= 0 : !take_byte(fd))
			epoll_ctl(event_loop, EPOLL_CTL_DEL, fd, NULL);
		else if (client)
			answer(client);
		else
			take_request(fd);
		if (housekeeping && cause->in_loop && now_ns() > due) {
			housekeeping();
			due = now_ns() + STALL_NS + REST_US * NS_PER_US;
		}
	}
}

static void handle_and_answer(int fd)
{
	handle();
	answer(fd);
}

static void serve_by_loop(void)
{
	run_loop(handle_and_answer, cause->in_loop);
}

/* Each client has a back end of its own, and the loop serves the others meanwhile. */
static void pass_to_backend(int fd)
{
	static int backends[FD_SETSIZE];
	char slow = (char)(cause->in_request && is_slow());

	if (!backends[fd]) {
		backends[fd] = start_backend();
		watch(event_loop, backends[fd], fd);
	}
	require(write(backends[fd], &slow, 1) == 1, "the back end");
}

static void serve_by_proxy(void)
{
	run_loop(pass_to_backend, NULL);
}

static void *work(void *unused)
{
	for (int job; read(jobs[0], &job, sizeof(job)) > 0;) {
		if (job < 0) {
			cause->in_loop();
			continue;
		}
		handle();
		if (results[1])
			require(write(results[1], &job, sizeof(job)) > 0, "a result");
		else
			answer(job);
	}
	return NULL;
}

static void post_housekeeping(void)
{
	post_job(-1);
}

static void serve_by_pool(void)
{
	require(!pipe(jobs), "pipe");
	for (int i = 0; i < (cause->in_loop ? 1 : CLIENTS); i++)
		start_thread(work, "worker", NULL);
	run_loop(post_job, post_housekeeping);
}

static void serve_by_pool_and_loop(void)
{
	require(!pipe(results), "pipe");
	serve_by_pool();
}

/* The pause between two bursts is idle, and no stall. */
static void tick(void)
{
	for (int i = 0; i < REQUESTS; i++) {
		handle();
		usleep(i == REQUESTS / 2 ? 300000 : THINK_US);
	}
}

static void *run_beside(void *unused)
{
	for (;;) {
		usleep(REST_US);
		cause->beside();
	}
	return NULL;
}

union address {
	struct sockaddr any;
	struct sockaddr_in inet;
	struct sockaddr_un local;
};

/* A port, or else the path of a Unix socket. */
static int socket_for(const char *text, union address *address, socklen_t *size)
{
	bool is_path = *text > '9';
	int fd = socket(is_path ? AF_UNIX : AF_INET, SOCK_STREAM, 0);

	*size = is_path ? sizeof(address->local) : sizeof(address->inet);
	if (is_path) {
		address->local = (struct sockaddr_un){ AF_UNIX };
		snprintf(address->local.sun_path, sizeof(address->local.sun_path), "%s", text);
		return fd;
	}
	address->inet = (struct sockaddr_in){ AF_INET,
					      htons(strtol(text, NULL, 10)),
					      { htonl(INADDR_LOOPBACK) } };
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	return fd;
}

static void start_listening(const char *path)
{
	union address address;
	socklen_t size;

	listener = socket_for(path ?: "0", &address, &size);
	require(!bind(listener, &address.any, size) && !listen(listener, CLIENTS) &&
			!getsockname(listener, &address.any, &size),
		"listen");
	if (path)
		dprintf(STDOUT_FILENO, "%s %d\n", path, getpid());
	else
		dprintf(STDOUT_FILENO, "%d %d\n", ntohs(address.inet.sin_port), getpid());
}

struct client {
	pthread_t thread;
	const char *address;
	int depth;
	u64 max_ns;
};

static void *run_client(void *context)
{
	struct client *client = context;
	union address address;
	socklen_t size;
	int fd = socket_for(client->address, &address, &size);

	require(!connect(fd, &address.any, size), "connect");
	for (int i = 0; i < REQUESTS; i += client->depth) {
		u64 start;

		usleep(THINK_US);
		start = now_ns();
		for (int sent = 0; sent < client->depth; sent++)
			answer(fd);
		for (int got = 0; got < client->depth; got++)
			require(take_byte(fd), "read");
		client->max_ns = max(client->max_ns, now_ns() - start);
	}
	return NULL;
}

static int run_clients(const char *address, bool pipelines)
{
	struct client clients[CLIENTS];
	u64 max_ns = 0;

	for (int i = 0; i < CLIENTS; i++) {
		clients[i] = (struct client){ .address = address, .depth = pipelines ? 4 : 1 };
		require(!pthread_create(&clients[i].thread, NULL, run_client, &clients[i]),
			"a thread");
	}
	for (int i = 0; i < CLIENTS; i++) {
		pthread_join(clients[i].thread, NULL);
		max_ns = max(max_ns, clients[i].max_ns);
	}
	printf("{\"count\": %d, \"max_ns\": %llu}\n", CLIENTS * REQUESTS, max_ns);
	return 0;
}

static const struct shape {
	const char *name;
	void (*serve)(void);
	const char *path;
} shapes[] = {
	{ "loop", serve_by_loop },
	{ "threads", serve_by_threads },
	{ "unix", serve_by_threads, "socket" },
	{ "uring", serve_by_uring },
	{ "processes", serve_by_processes },
	{ "proxy", serve_by_proxy },
	{ "pool", serve_by_pool },
	{ "pool-and-loop", serve_by_pool_and_loop },
	{ "ticks", tick },
};

static const struct cause causes[] = {
	{ "none" },
	{ "compute", compute },
	{ "faults", grow_arena },
	{ "disk", save_journal },
	{ "backend", ask_backend },
	{ "housekeeping", .in_loop = expire_keys },
	{ "lock", take_lock, NULL, compute_under_lock, "janitor" },
	{ "compute-under-lock", compute_holding_lock },
	{ "rwlock", read_table, NULL, write_table, "janitor" },
	{ "sleep-under-lock", take_lock, NULL, wait_for_replica, "replicator" },
	{ "gc", take_lock, NULL, compute_under_lock, "GC Thread#0" },
	{ "file-lock", take_file_lock, NULL, compute_under_file_lock, "logrotate" },
	{ "rival", NULL, NULL, hog_cpu, "miner" },
};

int main(int argc, char **argv)
{
	const struct shape *shape = NULL;

	if (argc > 2 && !strcmp(argv[1], "client"))
		return run_clients(argv[2], argc > 3);
	for (size_t i = 0; argc > 2 && i < ARRAY_SIZE(shapes); i++)
		shape = strcmp(argv[1], shapes[i].name) ? shape : &shapes[i];
	for (size_t i = 0; argc > 2 && i < ARRAY_SIZE(causes); i++)
		cause = strcmp(argv[2], causes[i].name) ? cause : &causes[i];
	if (!shape || !cause) {
		fputs("usage: planted SHAPE CAUSE, or planted client ADDRESS [pipeline]\n", stderr);
		return 1;
	}
	requests = mmap(NULL, sizeof(*requests), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	if (cause->beside)
		start_thread(run_beside, cause->thread, NULL);
	start_listening(shape->path);
	shape->serve();
	return 0;
}
