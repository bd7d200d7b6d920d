// SPDX-License-Identifier: GPL-2.0-or-later
/* From the recording options' filters to the kernel side's. */
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "collect/procfs.h"
#include "collect/trace/tracer.h"

static int set_bits(u8 *bits, u32 limit, const id_list *ids, const char *what, struct err *err)
{
	for (size_t i = 0; i < ids->count; i++) {
		if (ids->items[i] >= limit)
			return fail(err, -EINVAL, "%s %u cannot be traced; give one below %u", what,
				    ids->items[i], limit);
		trace_set_bit(bits, ids->items[i], true);
	}
	return 0;
}

static int ignore_calls(u8 *bits, const id_list *calls, struct err *err)
{
	return set_bits(bits, TRACE_MAX_SYSCALLS, calls, "system call", err);
}

static int set_devices(struct trace_config *config, const id_list *devs, struct err *err)
{
	if (devs->count > TRACE_MAX_DEVS)
		return fail(err, -EINVAL, "--dev names %zu devices; give at most %d", devs->count,
			    TRACE_MAX_DEVS);
	config->dev_count = devs->count;
	for (size_t i = 0; i < devs->count; i++)
		config->devs[i] = devs->items[i];
	return 0;
}

static int set_cgroup(struct trace_config *config, const char *name, int fd, struct err *err)
{
	struct statfs filesystem;
	struct stat directory;

	if (fd < 0)
		return 0;
	if (fstatfs(fd, &filesystem) || fstat(fd, &directory))
		return fail_errno(err, "cannot read the cgroup %s", name);
	if (filesystem.f_type != CGROUP2_SUPER_MAGIC)
		return fail(
			err, -EINVAL,
			"%s is a version 1 cgroup; name one under a cgroup2 mount, or use --pid",
			name);
	config->cgroup = directory.st_ino;
	return 0;
}

static int mark_each(struct tracer *tracer, const id_list *ids, u16 mark, struct err *err)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < ids->count; i++)
		ret = tracer_mark(tracer, ids->items[i], mark, 0, err);
	return ret;
}

static int mark_family(struct tracer *tracer, const struct collect_filter *filter,
		       const id_list *family, struct err *err)
{
	__auto_ids id_list latest = {};
	int ret;

	if (filter->on_exec)
		return mark_each(tracer, &filter->pids, TRACE_MARK_ON_EXEC, err);
	if (!family->count)
		return 0;
	/* From here the kernel side sees each fork. Some may have come since family was listed. */
	ret = tracer_apply(tracer, err) ?: mark_each(tracer, family, TRACE_MARK_FAMILY, err);
	if (ret || !proc_is_ours())
		return ret;
	if (proc_family(&filter->pids, &latest))
		return fail_memory(err);
	return mark_each(tracer, &latest, TRACE_MARK_FAMILY, err);
}

int tracer_set_filter(struct tracer *tracer, const struct collect_filter *filter,
		      const id_list *family, int cgroup_fd, struct err *err)
{
	struct trace_config *config = tracer_config(tracer);
	int ret;

	config->flags |= (filter_has_tasks(filter) ? TRACE_BY_TASK : 0) |
			 (cgroup_fd >= 0 ? TRACE_BY_CGROUP : 0) |
			 (filter->cpus.count ? TRACE_BY_CPU : 0) |
			 (filter->devs.count ? TRACE_BY_DEV : 0);
	ret = set_bits(config->cpus, KI_MAX_CPUS, &filter->cpus, "CPU", err);
	if (!ret)
		ret = ignore_calls(config->ignored_syscalls[0], &filter->ignored_syscalls64, err);
	if (!ret)
		ret = ignore_calls(config->ignored_syscalls[1], &filter->ignored_syscalls32, err);
	if (!ret)
		ret = set_devices(config, &filter->devs, err);
	if (!ret)
		ret = set_cgroup(config, filter->cgroup, cgroup_fd, err);
	if (!ret)
		ret = mark_each(tracer, &filter->tids, TRACE_MARK_THREAD, err);
	return ret ?: mark_family(tracer, filter, family, err);
}
