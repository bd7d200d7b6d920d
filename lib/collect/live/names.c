// SPDX-License-Identifier: GPL-2.0-or-later
#include <limits.h>

#include "collect/live/trace.h"
#include "collect/machine/survey.h"
#include "collect/procfs.h"

static void add_descriptor(void *names, u32 pid, u32 fd, const struct ki_open_file *file)
{
	ki_names_add_fd(names, pid, fd, file);
}

static void add_process(struct ki_names *names, u32 pid)
{
	struct surveyed_process process;
	bool alive = survey_process(pid, &process);
	char cgroup[PATH_MAX];

	for (size_t i = 0; alive && i < process.threads.count; i++)
		ki_names_add_task(names, pid, process.threads.items[i], process.command);
	array_free(&process.threads);
	if (proc_cgroup(pid, cgroup, sizeof(cgroup)))
		ki_names_add_cgroup(names, pid, cgroup);
	survey_descriptors(pid, add_descriptor, names);
}

static void add_disk(void *names, u32 dev, const char *name, const char *mapped)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/dev/%s%s", mapped ? "mapper/" : "", mapped ?: name);
	ki_names_add_disk(names, dev, path);
}

static void add_function(void *names, bool is_disk, u32 number, const char *text)
{
	ki_names_add_pci(names, is_disk, number, text);
}

int live_names_survey(struct ki_names *names, const struct collect_filter *filter, struct err *err)
{
	__auto_ids id_list pids = { 0 };
	__auto_ids id_list cpus = { 0 };
	int ret = survey_processes(filter, &pids, err) ?:
			  sys_cpu_list("/sys/devices/system/cpu/online", &cpus, err);

	for (size_t i = 0; i < pids.count; i++)
		add_process(names, pids.items[i]);
	for (size_t i = 0; i < cpus.count; i++)
		ki_names_add_cpu(names, cpus.items[i], -1);
	survey_disks(add_disk, names);
	survey_pci(add_function, names);
	return ret;
}
