/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * liki-user MODE [ARG...]: a program on libliki.so and liki.h alone, for tests/cli/libliki.sh.
 * It traces only itself and its children, and says nothing unless a check fails.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include <liki.h>

#define CALLS (TT_BIT(TT_SYSCALL_ENTER) | TT_BIT(TT_SYSCALL_EXIT))
#define WORKERS 3
/* Several chunks, but well within the smallest ring. */
#define ROUNDS 2500
#define MS 1000000UL
#define RESOURCE_DONE ((int)sizeof(resource_op_t))

#define CHECK(condition)                                                                          \
	do {                                                                                      \
		if (!(condition)) {                                                               \
			fprintf(stderr, "line %d: %s (errno %d)\n", __LINE__, #condition, errno); \
			exit(1);                                                                  \
		}                                                                                 \
	} while (0)

static _Alignas(8) char chunk[CHUNK_SIZE];

/* Each worker calls getpgid(-1 - round), so every record can be told from every other. */
static struct worker {
	pid_t pid;
	int enters;
	int exits;
	long last_argument;
} workers[WORKERS];
static int gate[2];
static unsigned long latest;
static int startups, strangers;

static void work(int number)
{
	cpu_set_t allowed, one;
	char byte;

	close(gate[1]);
	CHECK(!sched_getaffinity(0, sizeof(allowed), &allowed) && !read(gate[0], &byte, 1));
	for (int round = 0, cpu = number; round < ROUNDS; round++) {
		if (round % 500 == 0) {
			do
				cpu = (cpu + 1) % CPU_SETSIZE;
			while (!CPU_ISSET(cpu, &allowed));
			CPU_ZERO(&one);
			CPU_SET(cpu, &one);
			sched_setaffinity(0, sizeof(one), &one);
		}
		syscall(SYS_getpgid, -1L - round);
	}
	_exit(0);
}

static void start_workers(void)
{
	memset(workers, 0, sizeof(workers));
	CHECK(!pipe(gate));
	for (int i = 0; i < WORKERS; i++) {
		workers[i].pid = fork();
		CHECK(workers[i].pid >= 0);
		if (!workers[i].pid)
			work(i);
	}
	close(gate[0]);
}

static void run_workers(void)
{
	close(gate[1]);
	for (int i = 0, status; i < WORKERS; i++)
		CHECK(waitpid(workers[i].pid, &status, 0) > 0 && !status);
}

static void trace_workers(void)
{
	start_workers();
	for (int i = 0; i < WORKERS; i++)
		CHECK(liki_enable_tracing_for_task_group(workers[i].pid) == RESOURCE_DONE);
}

static void take_record(const common_t *record)
{
	const syscall_enter_t *call = (const void *)record;
	struct worker *worker = workers;

	CHECK(record->hrtime >= latest);
	latest = record->hrtime;
	startups += record->id == TT_STARTUP;
	if (record->id != TT_SYSCALL_ENTER && record->id != TT_SYSCALL_EXIT)
		return;
	while (worker < workers + WORKERS && worker->pid != record->tgid)
		worker++;
	strangers += worker == workers + WORKERS;
	if (worker == workers + WORKERS || call->syscallno != SYS_getpgid)
		return;
	if (record->id == TT_SYSCALL_ENTER) {
		CHECK(worker->enters == worker->exits && call->args[0] < worker->last_argument);
		worker->last_argument = call->args[0];
		worker->enters++;
	} else {
		CHECK(((const syscall_exit_t *)record)->ret == -ESRCH);
		worker->exits++;
	}
}

static void take_chunk(int size)
{
	CHECK(size > 0 && (size_t)size == BYTES_IN_CHUNK(chunk));
	CHECK(!liki_validate_chunk(NULL, chunk, NULL, NULL, NULL, NULL));
	for (char *at = chunk + TRACE_SIZE(info_t); at < END_OF_DATA(chunk);
	     at += ((common_t *)at)->reclen)
		take_record((common_t *)at);
	CHECK(!IS_SYNC_CHUNK(chunk) || IS_SYNC_CHUNK(chunk) >= latest);
}

static void expect_rounds(int first, int second, int third)
{
	const int rounds[WORKERS] = { first, second, third };

	for (int i = 0; i < WORKERS; i++)
		CHECK(workers[i].enters == rounds[i] && workers[i].exits == rounds[i]);
}

static void trace_one_run(void)
{
	int size;

	CHECK(liki_set_tracemask(CALLS) == sizeof(long));
	CHECK(liki_get_tracemask() == CALLS);
	run_workers();
	CHECK(liki_set_tracemask(TT_BITMASK_NO_TRACES) == sizeof(long));
	while ((size = liki_next_live_chunk(chunk)))
		take_chunk(size);
}

static void test_live(char **args)
{
	CHECK(!liki_init(NULL));
	trace_workers();
	CHECK(!liki_open_live_stream());
	CHECK(liki_open_live_stream() == -1 && errno == EBUSY);
	trace_one_run();
	expect_rounds(ROUNDS, ROUNDS, ROUNDS);
	CHECK(startups == 1 && !strangers);
	liki_close_live_stream();
	CHECK(liki_next_live_chunk(chunk) == -EIO);
}

static void test_filters(char **args)
{
	CHECK(!liki_init(NULL) && !liki_open_live_stream());
	trace_workers();
	CHECK(liki_disable_tracing_for_task_group(workers[1].pid) == RESOURCE_DONE);
	trace_one_run();
	expect_rounds(ROUNDS, 0, ROUNDS);

	CHECK(liki_reset_traced_resources() == RESOURCE_DONE);
	start_workers();
	CHECK(liki_enable_tracing_for_task(workers[1].pid) == RESOURCE_DONE);
	CHECK(liki_enable_tracing_for_task(workers[2].pid) == RESOURCE_DONE);
	CHECK(liki_disable_tracing_for_task(workers[2].pid) == RESOURCE_DONE);
	CHECK(liki_ignore_syscall32(SYS_getpgid) == sizeof(long));
	trace_one_run();
	expect_rounds(0, ROUNDS, 0);

	trace_workers();
	CHECK(liki_ignore_syscall64(SYS_getpgid) == sizeof(long));
	trace_one_run();
	expect_rounds(0, 0, 0);
	CHECK(!strangers);

	CHECK(liki_ignore_syscall64(-1) == sizeof(long));
	CHECK(liki_enable_tracing_for_task_family(getpid()) == RESOURCE_DONE);
	CHECK(liki_set_tracemask(CALLS) > 0);
	start_workers();
	trace_one_run();
	expect_rounds(ROUNDS, ROUNDS, ROUNDS);
}

/* It traces every task, so it belongs in a guest. That must have two CPUs. */
static void test_global(char **args)
{
	CHECK(!liki_init(NULL) && !liki_open_live_stream());
	CHECK(liki_enable_tracing_for_device(makedev(8, 0)) == RESOURCE_DONE);
	start_workers();
	trace_one_run();
	expect_rounds(0, 0, 0);

	CHECK(liki_enable_tracing_for_cpu(0) == RESOURCE_DONE);
	CHECK(liki_enable_tracing_for_cpu(1) == RESOURCE_DONE);
	CHECK(liki_disable_tracing_for_cpu(0) == RESOURCE_DONE);
	start_workers();
	trace_one_run();
	expect_rounds(ROUNDS * 3 / 5, ROUNDS * 2 / 5, ROUNDS * 2 / 5);

	CHECK(liki_reenable_global_tracing() == RESOURCE_DONE);
	start_workers();
	trace_one_run();
	expect_rounds(ROUNDS, ROUNDS, ROUNDS);
	CHECK(strangers);
}

static void *close_stream(void *unused)
{
	liki_close_live_stream();
	return NULL;
}

static void test_samples(char **args)
{
	unsigned long end = 0;
	pthread_t closer;

	CHECK(!liki_init(NULL));
	trace_workers();
	CHECK(!liki_open_live_stream() && liki_set_tracemask(CALLS) > 0);
	run_workers();
	for (int i = 0;
	     i < 3 || workers[0].exits + workers[1].exits + workers[2].exits < 3 * ROUNDS; i++) {
		liki_set_end_of_sample(30 * MS);
		do
			take_chunk(liki_next_live_chunk(chunk));
		while (!IS_SYNC_CHUNK(chunk));
		CHECK(!end || IS_SYNC_CHUNK(chunk) == end + 30 * MS);
		end = IS_SYNC_CHUNK(chunk);
	}
	expect_rounds(ROUNDS, ROUNDS, ROUNDS);

	liki_set_end_of_sample(3600000 * MS);
	CHECK(!pthread_create(&closer, NULL, close_stream, NULL));
	CHECK(liki_next_live_chunk(chunk) == -EIO);
	pthread_join(closer, NULL);
}

static int count_stacks(void)
{
	int stacks = 0;

	CHECK(liki_set_tracemask(TT_BIT(TT_SCHED_SWITCH)) > 0);
	for (int i = 0; i < 30; i++)
		usleep(500);
	CHECK(liki_set_tracemask(TT_BITMASK_NO_TRACES) > 0);
	while (liki_next_live_chunk(chunk) > 0)
		for (char *at = chunk + TRACE_SIZE(info_t); at < END_OF_DATA(chunk);
		     at += ((common_t *)at)->reclen)
			stacks += ((common_t *)at)->id == TT_SCHED_SWITCH &&
				  ((sched_switch_t *)at)->stack_depth;
	return stacks;
}

static void test_throttling(char **args)
{
	CHECK(!liki_init(NULL) && !liki_open_live_stream());
	CHECK(liki_enable_tracing_for_task(getpid()) > 0);
	CHECK(count_stacks() >= 10);
	CHECK(liki_set_backtrace_throttling(3600000 * MS) == sizeof(long));
	CHECK(count_stacks() <= sysconf(_SC_NPROCESSORS_CONF));
}

static ssize_t read_chunk(int fd, void *buffer)
{
	return read(fd, buffer, CHUNK_SIZE);
}

static void write_chunk(int fd, int size)
{
	size = IS_SYNC_CHUNK(chunk) ? size : CHUNK_SIZE;
	CHECK(write(fd, chunk, size) == size);
}

static int open_rings(int *rings, int *cpus)
{
	int count = 0;

	while ((rings[count] = liki_open_ringbuf(&cpus[count])) >= 0)
		count++;
	CHECK(count && rings[count] == -ENOENT);
	return count;
}

/* Merges the rings themselves, after a sync has made each give its first chunk twice. */
static void test_rings(char **args)
{
	static int rings[MAXCPUS + 1], cpus[MAXCPUS + 1];
	merge_params_t params = { read_chunk, 0, rings };
	int size;

	CHECK(!liki_init(NULL));
	trace_workers();
	params.num_sources = open_rings(rings, cpus);
	CHECK(liki_sync(cpus[0]) == sizeof(int));
	CHECK(read_chunk(rings[0], chunk) == sizeof(info_t) && IS_SYNC_CHUNK(chunk));
	CHECK(liki_set_tracemask(CALLS) > 0 && liki_sync(ALL_CPUS) == sizeof(int));
	run_workers();
	CHECK(liki_sync(OTHER_CPUS) == sizeof(int) && liki_set_tracemask(TT_BITMASK_NO_TRACES) > 0);
	CHECK(!liki_begin_merge(&params) && liki_begin_merge(&params) == -EBUSY);
	while ((size = liki_next_merged_chunk(chunk)))
		take_chunk(size);
	liki_end_merge();
	expect_rounds(ROUNDS, ROUNDS, ROUNDS);
	CHECK(startups == 1 && !strangers);
	for (int i = 0; i < params.num_sources; i++)
		CHECK(!read_chunk(rings[i], chunk) && !liki_close_ringbuf(rings[i]));
}

/* Saves the rings as files, the way that LinuxKI's collector does. */
static void test_dump(char **args)
{
	static int rings[MAXCPUS + 1], cpus[MAXCPUS + 1];

	CHECK(!liki_init(NULL));
	trace_workers();

	int count = open_rings(rings, cpus);

	CHECK(liki_set_tracemask(TT_BITMASK_DEFAULT_TRACES) > 0);
	run_workers();
	CHECK(liki_set_tracemask(TT_BITMASK_NO_TRACES) > 0 && liki_sync(ALL_CPUS) > 0);
	for (int i = 0, size; i < count; i++) {
		char name[32];

		snprintf(name, sizeof(name), DEFAULT_DATAFILE_NAME ".%03d.dump", cpus[i]);

		int fd = creat(name, 0600);

		while ((size = read_chunk(rings[i], chunk)) > 0)
			write_chunk(fd, size);
		CHECK(!size && !close(fd) && !liki_close_ringbuf(rings[i]));
	}
}

static void test_merge(char **args)
{
	static int files[MAXCPUS];
	merge_params_t params = { read_chunk, 0, files };
	int size;

	for (; *args; args++)
		CHECK((files[params.num_sources++] = open(*args, O_RDONLY)) >= 0);
	CHECK(!liki_begin_merge(&params));
	while ((size = liki_next_merged_chunk(chunk)) > 0)
		write_chunk(STDOUT_FILENO, size);
	CHECK(!size || size == -EMEDIUMTYPE);
	liki_end_merge();
	exit(size ? 3 : 0);
}

static void test_count(char **args)
{
	unsigned long chunks = 0, records = 0, lost = 0;
	int ret = liki_trace_count(open(args[0], O_RDONLY), &chunks, &records, &lost);

	printf("%d %lu %lu %ld\n", ret, chunks, records, (long)lost);
}

static void test_before_init(char **args)
{
	merge_params_t params = { 0 };
	int cpu;

	CHECK(liki_set_tracemask(CALLS) == -1 && errno == EBADF && !liki_get_tracemask());
	CHECK(liki_sync(ALL_CPUS) == -EINVAL && liki_open_ringbuf(&cpu) == -EINVAL);
	CHECK(liki_enable_tracing_for_task(1) == -EINVAL &&
	      liki_reset_traced_resources() == -EINVAL);
	CHECK(liki_ignore_syscall64(0) == -1 && liki_ignore_syscall64(-2) == -EINVAL);
	CHECK(liki_open_live_stream() == -1 && liki_next_live_chunk(chunk) == -EIO);
	CHECK(liki_begin_merge(&params) == -EINVAL && !liki_next_merged_chunk(chunk));
	CHECK(liki_close_ringbuf(-1) == -1 &&
	      liki_validate_chunk(NULL, chunk, NULL, NULL, NULL, NULL) == -1);
	liki_close_live_stream();
}

static void test_returns(char **args)
{
	CHECK(!liki_init(NULL) && liki_init(NULL) == -EINVAL);
	CHECK(liki_get_tracemask() == TT_BITMASK_READS_BLOCK);
	CHECK(liki_sync(-3) == -EINVAL && liki_ignore_syscall32(1 << 20) == -EINVAL);
	CHECK(liki_enable_tracing_for_cpu(0) == RESOURCE_DONE);
	CHECK(liki_enable_tracing_for_cpu(0) == -1 && errno == EEXIST);
	CHECK(liki_disable_tracing_for_cpu(1) == -1 && errno == ENOENT);
	CHECK(liki_enable_tracing_for_cpu(MAXCPUS) == -1 && liki_enable_tracing_for_task(-1) == -1);
	CHECK(liki_enable_tracing_for_device(makedev(8, 16)) == RESOURCE_DONE);
	CHECK(liki_disable_tracing_for_device(8 << 20 | 16) == RESOURCE_DONE);
	CHECK(liki_reenable_global_tracing() == RESOURCE_DONE);
	CHECK(liki_disable_tracing_for_cpu(0) == -1 && errno == ENOENT);
}

static void test_refused(char **args)
{
	CHECK(liki_init(NULL) < 0 && !liki_get_tracemask());
}

int main(int argc, char **argv)
{
#define MODE(name)                 \
	{                          \
#name, test_##name \
	}
	static const struct {
		const char *name;
		void (*run)(char **args);
	} modes[] = { MODE(live),	MODE(filters),	   MODE(global),  MODE(samples),
		      MODE(throttling), MODE(rings),	   MODE(dump),	  MODE(merge),
		      MODE(count),	MODE(before_init), MODE(returns), MODE(refused) };

	alarm(600);
	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(modes[0]); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run(argv + 2);
			return 0;
		}
	}
	fprintf(stderr, "usage: liki-user MODE [ARG...]\n");
	return 1;
}
