// SPDX-License-Identifier: GPL-2.0-or-later
/* Opening, starting and closing the events of a set. */
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "collect/perf/access.h"
#include "collect/perf/set.h"
#include "collect/procfs.h"

/* Threads that appear while we attach are looked for this many times. */
#define ATTACH_ROUNDS 3

static int open_ring(struct perf_set *set, struct perf_cpu *cpu, struct err *err)
{
	struct perf_event_attr attr = perf_dummy();
	struct epoll_event interest = { .events = EPOLLIN };
	int pid = perf_set_has_tasks(set) ? 0 : -1, ret;
	u64 spare = min(set->watershed ?: set->ring_size / 2, set->ring_size - 1);

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	attr.disabled = !pid;
	attr.watermark = 1;
	attr.wakeup_watermark = set->wake_at_once ? 1 : set->ring_size - spare;
	ret = perf_open(&attr, pid, cpu->number, -1, 0);
	if (ret == -ENODEV) /* offline */
		return 0;
	if (ret < 0)
		return perf_explain(ret, "a ring", pid, err);
	cpu->ring_fd = ret;
	cpu->alive_at = cpu->last_time = now_ns();
	ret = perf_ring_map(&cpu->ring, cpu->ring_fd, set->ring_size);
	if (ret == -ENOMEM)
		return fail(
			err, -ENOBUFS,
			"there is no memory for a ring of even %s for each CPU; free some, or raise the limit with ulimit -v",
			format_bytes(set->ring_size).text);
	if (ret == -EPERM)
		return fail(
			err, -ENOBUFS,
			"cannot lock even %s of memory for each CPU's ring; raise ulimit -l, or have root raise kernel.perf_event_mlock_kb (now %lld)",
			format_bytes(set->ring_size).text, perf_sysctl("mlock_kb", 0));
	if (!ret && epoll_ctl(set->epoll_fd, EPOLL_CTL_ADD, cpu->ring_fd, &interest))
		ret = -errno;
	return ret ? fail_code(err, ret, "cannot map the ring of CPU %u", cpu->number) : 0;
}

int perf_cpu_adopt(struct perf_set *set, struct perf_cpu *cpu, struct perf_event_fd event)
{
	u64 id;

	if (!array_append(&cpu->events, event)) {
		close(event.fd);
		return -ENOMEM;
	}
	if (!event.leads)
		return 0;
	if (ioctl(event.fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->ring_fd) ||
	    ioctl(event.fd, PERF_EVENT_IOC_ID, &id))
		return err_negative(-errno);
	return map_set(&set->group_of_id, id, event.group + 1);
}

/* tid is -1 for the whole CPU. Returns 0 or a negative errno. */
static int open_group(struct perf_set *set, struct perf_cpu *cpu, size_t index, int tid,
		      bool follow)
{
	const struct perf_group *group = &set->groups.items[index];
	bool by_cgroup = tid < 0 && set->cgroup_fd >= 0;
	int leader = -1, ret = 0;

	if (!perf_group_is_on_cpu(group, cpu))
		return 0;
	for (size_t i = 0; !ret && i < group->count; i++) {
		struct perf_event_attr attr = group->attrs[i];
		int fd;

		attr.inherit &= follow;
		attr.enable_on_exec = !i && tid > 0 && set->on_exec && !set->started;
		fd = perf_open(&attr, by_cgroup ? set->cgroup_fd : tid, cpu->number, leader,
			       by_cgroup ? PERF_FLAG_PID_CGROUP : 0);
		if (fd < 0)
			return fd;
		if (!i)
			perf_event_use_gate(set, fd);
		ret = perf_cpu_adopt(
			set, cpu, (struct perf_event_fd){ .fd = fd, .group = index, .leads = !i });
		if (!i)
			leader = fd;
	}
	if (!ret && tid > 0 && set->started && !(cpu->handed_over & perf_group_bit(index)) &&
	    ioctl(leader, PERF_EVENT_IOC_ENABLE, 0))
		return err_negative(-errno);
	return ret;
}

static int explain_refusal(int code, const struct perf_group *group, int tid, struct err *err)
{
	if (group->attrs->precise_ip && (code == -EOPNOTSUPP || code == -EINVAL))
		return fail(
			err, code,
			"this machine cannot sample %s as precisely as :%.*s asks; give fewer p's, or none",
			group->name, (int)group->attrs->precise_ip, "ppp");
	return perf_explain(code, group->name, tid, err);
}

static int open_whole_cpu(struct perf_set *set, struct perf_cpu *cpu, struct err *err)
{
	for (size_t i = 0; i < set->groups.count; i++) {
		const struct perf_group *group = &set->groups.items[i];
		int ret = group->whole_cpus ? open_group(set, cpu, i, -1, false) : 0;

		if (ret)
			return explain_refusal(ret, group, -1, err);
	}
	return 0;
}

static int open_task(struct perf_set *set, u32 tid, bool follow, struct err *err)
{
	for (size_t i = 0; i < set->groups.count; i++) {
		struct perf_group *group = &set->groups.items[i];

		for (size_t c = 0; !group->whole_cpus && c < set->cpus.count; c++) {
			int ret = open_group(set, &set->cpus.items[c], i, tid, follow);

			if (ret == -ESRCH)
				return 0;
			if (ret == -EINVAL && group->may_widen && !set->started)
				group->whole_cpus = true;
			else if (ret)
				return explain_refusal(ret, group, tid, err);
		}
	}
	return 0;
}

/* Returns how many of the threads were new. A descendant that we may not watch is left out. */
static int open_process(struct perf_set *set, u32 pid, struct map *done, struct err *err)
{
	__auto_ids id_list threads = { 0 };
	int opened = 0;

	if (proc_threads(pid, &threads))
		return fail_memory(err);
	for (size_t i = 0; i < threads.count; i++) {
		u32 tid = threads.items[i];
		int ret;

		if (map_get(done, tid))
			continue;
		ret = map_set(done, tid, 1) ? fail_memory(err) : open_task(set, tid, true, err);
		if ((ret == -EACCES || ret == -EPERM) && !id_list_has(set->pids, pid)) {
			sink_warn(set->sink,
				  "process %u is left out: it is privileged; run as root", pid);
			break;
		}
		if (ret)
			return ret;
		opened++;
	}
	return opened;
}

static int open_families(struct perf_set *set, const id_list *roots, struct map *done,
			 struct err *err)
{
	__auto_ids id_list family = { 0 };
	int opened = 0;

	if (proc_family(roots, &family))
		return fail_memory(err);
	for (size_t i = 0; i < family.count; i++) {
		int ret = open_process(set, family.items[i], done, err);

		if (ret < 0)
			return ret;
		opened += ret;
	}
	return opened;
}

static int open_tasks(struct perf_set *set, struct err *err)
{
	__cleanup(map_free) struct map done = { 0 };
	int ret = 1;

	if (set->on_exec)
		return open_task(set, set->pids->items[0], true, err);
	for (int round = 0; ret > 0 && round < ATTACH_ROUNDS; round++) {
		ret = open_families(set, set->pids, &done, err);
		set->may_overlap |= round && ret;
	}
	for (size_t i = 0; ret >= 0 && i < set->tids->count; i++)
		if (!map_get(&done, set->tids->items[i]))
			ret = open_task(set, set->tids->items[i], false, err);
	return min(ret, 0);
}

int perf_set_attach(struct perf_set *set, u32 tid, bool follow, struct err *err)
{
	__cleanup(map_free) struct map done = { 0 };
	int ret;

	/* The events that spoke for the thread are gone. */
	map_free(&set->owners);
	for (size_t i = 0; i < set->cpus.count; i++)
		perf_cpu_prune(set, &set->cpus.items[i]);
	ret = open_task(set, tid, follow, err);
	if (ret || !follow || !proc_is_ours())
		return ret;
	if (map_set(&done, tid, 1))
		return fail_memory(err);
	/* The program may have started others already, and older children still have events. */
	ret = open_families(set, &(id_list){ &tid, 1 }, &done, err);
	set->may_overlap |= ret != 0;
	return min(ret, 0);
}

void perf_cpu_close(struct perf_cpu *cpu)
{
	for (size_t i = 0; i < cpu->events.count; i++)
		close(cpu->events.items[i].fd);
	array_free(&cpu->events);
	if (cpu->frames_id)
		close(cpu->frames_fd);
	free(cpu->frames.stack);
	perf_ring_unmap(&cpu->ring);
	cleanup_close(&cpu->ring_fd);
	*cpu = (struct perf_cpu){ .number = cpu->number, .ring_fd = -1 };
}

static int switch_cpu(const struct perf_set *set, const struct perf_cpu *cpu, bool on)
{
	for (size_t i = 0; i < cpu->events.count; i++) {
		const struct perf_event_fd *event = &cpu->events.items[i];
		bool at_exec = set->on_exec && !set->groups.items[event->group].whole_cpus;

		if (!event->leads || (on && (at_exec || event->stands_by)))
			continue;
		if (ioctl(event->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) && on)
			return err_negative(-errno);
	}
	return 0;
}

int perf_cpu_open(struct perf_set *set, struct perf_cpu *cpu, struct err *err)
{
	int ret = open_ring(set, cpu, err) ?: open_whole_cpu(set, cpu, err);

	if (!ret)
		perf_cpu_use_gate(set, cpu);
	if (!ret && set->started && switch_cpu(set, cpu, true))
		ret = fail_errno(err, "cannot start the events of CPU %u", cpu->number);
	if (ret)
		perf_cpu_close(cpu);
	return ret;
}

/* All rings are of one size, halved until they fit the user's share of locked memory. */
static int open_rings(struct perf_set *set, struct err *err)
{
	u64 least = PERF_PAGE_SIZE, size;

	while (least <= set->largest_record)
		least *= 2;
	for (size = least; size < set->ring_size;)
		size *= 2;
	for (;; size /= 2) {
		int ret = 0;

		set->ring_size = size;
		for (size_t i = 0; !ret && i < set->cpus.count; i++)
			ret = open_ring(set, &set->cpus.items[i], err);
		if (ret != -ENOBUFS || size == least)
			return ret;
		for (size_t i = 0; i < set->cpus.count; i++)
			perf_cpu_close(&set->cpus.items[i]);
	}
}

static int list_cpus(struct perf_set *set, struct err *err)
{
	__auto_ids id_list present = { 0 };
	int ret = sys_cpu_list("/sys/devices/system/cpu/present", &present, err);

	for (size_t i = 0; !ret && i < present.count; i++) {
		struct perf_cpu *cpu;

		if (set->only_cpus->count && !id_list_has(set->only_cpus, present.items[i]))
			continue;
		cpu = array_add(&set->cpus);
		if (!cpu)
			return fail_memory(err);
		*cpu = (struct perf_cpu){ .number = present.items[i], .ring_fd = -1 };
	}
	return ret;
}

static void complete_group(struct perf_set *set, struct perf_group *group)
{
	struct perf_event_attr *leader = &group->attrs[0];

	group->whole_cpus = !perf_set_has_tasks(set);
	leader->disabled = 1;
	leader->sample_id_all = 1;
	leader->sample_type |= PERF_SET_SAMPLE_TYPE;
	leader->read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			      PERF_FORMAT_TOTAL_TIME_RUNNING |
			      (set->counts_lost ? PERF_FORMAT_LOST : 0);
	for (size_t i = 0; i < group->count; i++) {
		group->attrs[i].use_clockid = 1;
		group->attrs[i].clockid = CLOCK_MONOTONIC;
		group->attrs[i].inherit = leader->inherit;
	}
}

void perf_set_choose_tasks(struct perf_set *set, const struct source_setup *setup)
{
	static const id_list none;
	const struct collect_filter *filter = &setup->config->filter;

	set->sink = setup->sink;
	set->pids = setup->whole_cpus ? &none : &filter->pids;
	set->tids = setup->whole_cpus ? &none : &filter->tids;
	set->only_cpus = &filter->cpus;
	set->on_exec = filter->on_exec;
	set->epoll_fd = -1;
}

int perf_set_open(struct perf_set *set, struct err *err)
{
	struct perf_event_attr probe = perf_dummy();
	int ret;

	set->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (set->epoll_fd < 0)
		return fail_errno(err, "cannot create an epoll descriptor");
	probe.read_format = PERF_FORMAT_LOST;
	set->counts_lost = perf_accepts(&probe);
	for (size_t i = 0; i < set->groups.count; i++)
		complete_group(set, &set->groups.items[i]);
	ret = list_cpus(set, err) ?: open_rings(set, err) ?: open_tasks(set, err);
	for (size_t i = 0; !ret && i < set->cpus.count; i++)
		ret = open_whole_cpu(set, &set->cpus.items[i], err);
	return ret;
}

int perf_set_start(struct perf_set *set, struct err *err)
{
	set->started = true;
	for (size_t i = 0; i < set->cpus.count; i++) {
		struct perf_cpu *cpu = &set->cpus.items[i];

		cpu->last_time = now_ns();
		if (switch_cpu(set, cpu, true))
			return fail_errno(err, "cannot start the events of CPU %u", cpu->number);
	}
	return 0;
}

void perf_set_stop(struct perf_set *set)
{
	set->started = false;
	for (size_t i = 0; i < set->cpus.count; i++)
		switch_cpu(set, &set->cpus.items[i], false);
}

void perf_set_close(struct perf_set *set)
{
	for (size_t i = 0; i < set->cpus.count; i++)
		perf_cpu_close(&set->cpus.items[i]);
	for (size_t i = 0; i < set->groups.count; i++)
		array_free(&set->groups.items[i].cpus);
	array_free(&set->cpus);
	array_free(&set->groups);
	map_free(&set->group_of_id);
	map_free(&set->owners);
	cleanup_close(&set->epoll_fd);
}
