// SPDX-License-Identifier: GPL-2.0-or-later
/* The public functions. The interface has no handle, so its state is here. */
#include <sys/sysinfo.h>

#include "ibs/daemon.h"
#include "ibs/sampler.h"

static struct ibs_options settings = IBS_DEFAULT_OPTIONS;
static struct ibs_sampler sampler;
static pid_t daemon_pid;

static int conclude(int ret, const struct err *err)
{
	if (ret >= 0)
		return ret;
	ibs_debug(&settings, "%s", err->message);
	errno = -ret;
	return -1;
}

static int check_open(struct err *err)
{
	if (daemon_pid)
		return fail(err, -EBUSY, "the daemon has the samples; read its files");
	return sampler.options ? 0 : fail(err, -EBADF, "not initialized; call ibs_initialize()");
}

int ibs_set_option(ibs_option_t option, ibs_val_t value)
{
	struct err err;

	return conclude(ibs_options_set(&settings, option, value, get_nprocs_conf(), &err), &err);
}

int ibs_initialize(ibs_option_list_t *options, int num_opts, int daemonize)
{
	struct err err;
	int ret;

	if (sampler.options || daemon_pid)
		return conclude(fail(&err, -EALREADY, "already initialized; call ibs_finalize()"),
				&err);
	if (num_opts < 0 || (num_opts && !options))
		return conclude(fail(&err, -EINVAL, "bad list of options; see libibs(3)"), &err);
	for (int i = 0; i < num_opts; i++)
		if (ibs_set_option(options[i].opt, options[i].val))
			return -1;
	ret = daemonize ? ibs_daemon_start(&settings, &err) :
			  sampler_open(&sampler, &settings, &err);
	if (ret < 0)
		sampler_close(&sampler);
	daemon_pid = max(ret, 0);
	return conclude(min(ret, 0), &err);
}

void ibs_finalize(void)
{
	pid_t pid = daemon_pid;

	daemon_pid = 0;
	if (pid)
		ibs_daemon_stop(pid);
	/* A child of the caller may still hold the descriptors, so closing is not enough. */
	if (sampler.options)
		ibs_disable_all();
	sampler_close(&sampler);
}

static int switch_cpu(int cpu, bool all, bool on)
{
	struct err err;
	int ret = check_open(&err);

	if (!ret && !all && cpu < 0)
		ret = fail(&err, -EINVAL, "there is no CPU %d", cpu);
	return conclude(ret ?: sampler_switch(&sampler, cpu, on, &err), &err);
}

int ibs_enable_cpu(int cpu)
{
	return switch_cpu(cpu, false, true);
}

void ibs_disable_cpu(int cpu)
{
	switch_cpu(cpu, false, false);
}

int ibs_enable_all(void)
{
	return switch_cpu(ANY_CPU, true, true);
}

void ibs_disable_all(void)
{
	switch_cpu(ANY_CPU, true, false);
}

int ibs_sample(int max_samples, int sample_flags, struct ibs_sample *samples,
	       ibs_sample_type_t *sample_types)
{
	struct ibs_batch batch = { .samples = samples, .types = sample_types, .room = max_samples };
	struct err err;
	int ret = check_open(&err);

	if (!ret && (max_samples <= 0 || !samples || !sample_types ||
		     !(sample_flags & (IBS_OP_SAMPLE | IBS_FETCH_SAMPLE))))
		ret = fail(&err, -EINVAL, "give room for samples, and at least one type");
	ret = ret ?: sampler_wait_and_read(&sampler, sample_flags, -1, &batch, &err);
	return conclude(ret ?: batch.count, &err);
}
