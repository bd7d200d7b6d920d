// SPDX-License-Identifier: GPL-2.0-or-later
#include "ibs/daemon.h"

#include <sched.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/file.h"
#include "ibs/sampler.h"

#define BOTH_TYPES (IBS_OP_SAMPLE | IBS_FETCH_SAMPLE)

struct daemon {
	const struct ibs_options *options;
	struct ibs_sampler sampler;
	struct ibs_batch batch;
	FILE *op_file, *fetch_file;
	u64 ops, fetches;
	int stop_fd;
};

/* What the child tells its parent, once. */
struct verdict {
	int status;
	struct err err;
};

static int move_to_cpus(const struct ibs_cpu_choice *choice, struct err *err)
{
	u32 limit = choice->cpus.count ? choice->cpus.items[choice->cpus.count - 1] + 1 : 0;
	size_t size = CPU_ALLOC_SIZE(limit);
	__auto_free cpu_set_t *set = limit ? calloc(1, size) : NULL;

	if (!limit)
		return 0;
	if (!set)
		return fail_memory(err);
	for (size_t i = 0; i < choice->cpus.count; i++)
		CPU_SET_S(choice->cpus.items[i], size, set);
	return sched_setaffinity(0, size, set) ?
		       fail_errno(err, "cannot run on IBS_DAEMON_CPU_LIST") :
		       0;
}

static int create(FILE **file, const char *path, struct err *err)
{
	*file = fopen(path, "we");
	return *file ? 0 : fail_errno(err, "cannot write %s", path);
}

static int set_up(struct daemon *daemon, const sigset_t *stops, struct err *err)
{
	const struct ibs_options *options = daemon->options;
	struct ibs_batch *batch = &daemon->batch;
	int ret;

	batch->room = options->daemon_samples;
	batch->samples = calloc(batch->room, sizeof(*batch->samples));
	batch->types = calloc(batch->room, sizeof(*batch->types));
	if (!batch->samples || !batch->types)
		return fail_memory(err);
	daemon->stop_fd = signalfd(-1, stops, SFD_CLOEXEC | SFD_NONBLOCK);
	if (daemon->stop_fd < 0)
		return fail_errno(err, "cannot wait for signals");
	ret = sampler_open(&daemon->sampler, options, err);
	if (!ret)
		ret = move_to_cpus(&options->daemon_cpus, err);
	if (!ret && options->types & IBS_OP_SAMPLE)
		ret = create(&daemon->op_file, options->op_file, err);
	if (!ret && options->types & IBS_FETCH_SAMPLE)
		ret = create(&daemon->fetch_file, options->fetch_file, err);
	return ret ?: sampler_switch(&daemon->sampler, ANY_CPU, true, err);
}

/* Without a function of the caller's, the lines are those that readers of AMD's files expect. */
static int write_batch(struct daemon *daemon)
{
	const struct ibs_options *options = daemon->options;
	int count = daemon->batch.count;

	for (int i = 0; i < count; i++) {
		ibs_fetch_t *fetch = &daemon->batch.samples[i].ibs_sample.fetch;
		ibs_op_t *op = &daemon->batch.samples[i].ibs_sample.op;
		bool is_op = daemon->batch.types[i] == IBS_OP_SAMPLE;

		++*(is_op ? &daemon->ops : &daemon->fetches);
		if (is_op && options->write_op)
			options->write_op(daemon->op_file, op);
		else if (is_op)
			fprintf(daemon->op_file, "Got IBS OP sample on cpu %d\n", op->cpu);
		else if (options->write_fetch)
			options->write_fetch(daemon->fetch_file, fetch);
		else
			fprintf(daemon->fetch_file, "Got IBS FETCH sample on cpu %d\n", fetch->cpu);
	}
	daemon->batch.count = 0;
	return count;
}

static void finish_file(const struct daemon *daemon, FILE *file, const char *kind, u64 count)
{
	struct err err;

	if (!file)
		return;
	fprintf(file, "IBS %-5s samples: %llu\nIBS total samples: %llu\n", kind, count,
		daemon->ops + daemon->fetches);
	if (daemon->sampler.lost)
		fprintf(file, "IBS lost  samples: %llu\n", daemon->sampler.lost);
	if (output_finish(file, "the daemon's file", &err))
		ibs_debug(daemon->options, "%s", err.message);
}

static void serve(struct daemon *daemon)
{
	struct signalfd_siginfo stop;
	struct err err;

	while (daemon->sampler.rings.count && read(daemon->stop_fd, &stop, sizeof(stop)) < 0 &&
	       !sampler_wait_and_read(&daemon->sampler, BOTH_TYPES, daemon->stop_fd, &daemon->batch,
				      &err))
		write_batch(daemon);
	sampler_switch(&daemon->sampler, ANY_CPU, false, &err);
	do
		sampler_read(&daemon->sampler, BOTH_TYPES, false, &daemon->batch);
	while (write_batch(daemon));
	finish_file(daemon, daemon->op_file, "OP", daemon->ops);
	finish_file(daemon, daemon->fetch_file, "FETCH", daemon->fetches);
}

/* The caller's exit handlers are not this process's to run. */
static __attribute__((noreturn)) void be_daemon(const struct ibs_options *options,
						const sigset_t *stops, int parent)
{
	struct daemon daemon = { options };
	struct verdict verdict = {};

	verdict.status = set_up(&daemon, stops, &verdict.err);
	if (!write_all(parent, &verdict, sizeof(verdict)) && !verdict.status)
		serve(&daemon);
	fflush(NULL);
	_exit(0);
}

pid_t ibs_daemon_start(const struct ibs_options *options, struct err *err)
{
	static const int stop_signals[] = { SIGUSR1, SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	struct verdict verdict = { -ECHILD, { "the daemon ended before it began sampling" } };
	sigset_t stops, before;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return fail_errno(err, "cannot start the daemon");
	sigemptyset(&stops);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		sigaddset(&stops, stop_signals[i]);
	/* Blocked first, so that the child never runs the caller's handlers for them. */
	pthread_sigmask(SIG_BLOCK, &stops, &before);
	fflush(NULL);
	pid = fork();
	if (!pid)
		be_daemon(options, &stops, ends[1]);
	if (pid < 0)
		verdict.status = fail_errno(&verdict.err, "cannot start the daemon");
	close(ends[1]);
	read_all(ends[0], &verdict, sizeof(verdict));
	close(ends[0]);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!verdict.status)
		return pid;
	if (pid > 0)
		ibs_daemon_stop(pid);
	*err = verdict.err;
	return verdict.status;
}

void ibs_daemon_stop(pid_t pid)
{
	/* The caller may have collected it already, and its id may have been reused. */
	if (waitpid(pid, NULL, WNOHANG))
		return;
	kill(pid, SIGUSR1);
	while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
		continue;
}
