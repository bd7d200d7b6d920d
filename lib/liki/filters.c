/* SPDX-License-Identifier: GPL-2.0-or-later */
/* In LiKI a record is kept if any one of the traced resources has to do with it. */
#include <sys/sysmacros.h>

#include "base/map.h"
#include "collect/procfs.h"
#include "liki/session.h"

/* A set of (type, id). */
static struct map resources;

static u64 key_of(enum resource_type type, u32 id)
{
	return (u64)type << 32 | id;
}

void filters_lift_if_empty(void)
{
	if (!resources.count)
		tracer_config(session.stream.tracer)->flags &= ~(TRACE_FILTERS | TRACE_MATCH_ANY);
}

static int mark(u32 id, u16 bit, bool on)
{
	struct err ignored;

	return tracer_mark(session.stream.tracer, id, on ? bit : 0, on ? 0 : bit, &ignored);
}

/* The kernel side marks the children that are born from now on. */
static int mark_family(u32 pid)
{
	__auto_ids id_list family = { 0 };
	int ret = mark(pid, TRACE_MARK_FAMILY, true) ?: proc_family(&(id_list){ &pid, 1 }, &family);

	for (size_t i = 0; !ret && i < family.count; i++)
		ret = mark(family.items[i], TRACE_MARK_FAMILY, true);
	return ret;
}

static int set_device(struct trace_config *config, u32 dev, bool on)
{
	if (on && config->dev_count == TRACE_MAX_DEVS)
		return -ENOSPC;
	if (on)
		config->devs[config->dev_count++] = dev;
	for (u32 i = 0; !on && i < config->dev_count; i++)
		if (config->devs[i] == dev)
			config->devs[i] = config->devs[--config->dev_count];
	return 0;
}

static int set_resource(struct trace_config *config, enum resource_type type, u32 id, bool on)
{
	switch (type) {
	case CPUID:
		if (id >= MAXCPUS)
			return -EINVAL;
		trace_set_bit(config->cpus, id, on);
		return 0;
	case DEVICEID:
		return set_device(config, id, on);
	case TASKFAMILY:
		return mark_family(id);
	default:
		return mark(id, type == TASKID ? TRACE_MARK_THREAD : TRACE_MARK_PROCESS, on);
	}
}

static int change_locked(enum resource_type type, u32 id, bool on)
{
	struct trace_config *config = tracer_config(session.stream.tracer);
	u64 key = key_of(type, id);
	struct err ignored;

	if (!!map_get(&resources, key) == on)
		return on ? -EEXIST : -ENOENT;

	int ret = (on ? map_set(&resources, key, 1) : 0) ?: set_resource(config, type, id, on);

	if (ret || !on)
		map_remove(&resources, key);
	if (ret)
		return ret;
	config->flags |= TRACE_MATCH_ANY | (type == CPUID    ? TRACE_BY_CPU :
					    type == DEVICEID ? TRACE_BY_DEV :
							       TRACE_BY_TASK);
	return tracer_apply(session.stream.tracer, &ignored);
}

static int change(enum resource_type type, u32 id, bool on)
{
	SESSION_GUARD();

	if (!session.stream.tracer)
		return -EINVAL;
	return like_write(change_locked(type, id, on), sizeof(resource_op_t));
}

static int reset(bool trace_everything)
{
	SESSION_GUARD();
	struct tracer *tracer = session.stream.tracer;
	struct err ignored;

	if (!tracer)
		return -EINVAL;

	struct trace_config *config = tracer_config(tracer);

	map_free(&resources);
	memset(config->cpus, 0, sizeof(config->cpus));
	config->dev_count = 0;
	if (trace_everything)
		filters_lift_if_empty();
	return like_write(tracer_apply(tracer, &ignored) ?: mark(TRACE_EVERY_ID, 0xffff, false),
			  sizeof(resource_op_t));
}

/* Records number disks as the kernel does. No disk has major 0, so a small number is stat()'s. */
static u32 kernel_dev(dev_t dev)
{
	return KI_DEV_MAJOR(dev) ? dev : KI_DEV(major(dev), minor(dev));
}

int liki_enable_tracing_for_task(pid_t tid)
{
	return change(TASKID, tid, true);
}

int liki_disable_tracing_for_task(pid_t tid)
{
	return change(TASKID, tid, false);
}

int liki_enable_tracing_for_task_group(pid_t pid)
{
	return change(TASKGID, pid, true);
}

int liki_disable_tracing_for_task_group(pid_t pid)
{
	return change(TASKGID, pid, false);
}

int liki_enable_tracing_for_task_family(pid_t pid)
{
	return change(TASKFAMILY, pid, true);
}

int liki_enable_tracing_for_device(dev_t dev)
{
	return change(DEVICEID, kernel_dev(dev), true);
}

int liki_disable_tracing_for_device(dev_t dev)
{
	return change(DEVICEID, kernel_dev(dev), false);
}

int liki_enable_tracing_for_cpu(int cpu)
{
	return change(CPUID, cpu, true);
}

int liki_disable_tracing_for_cpu(int cpu)
{
	return change(CPUID, cpu, false);
}

int liki_reset_traced_resources(void)
{
	return reset(false);
}

int liki_reenable_global_tracing(void)
{
	return reset(true);
}
