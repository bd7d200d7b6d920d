// SPDX-License-Identifier: GPL-2.0-or-later
/* Opening, starting and closing the events of a feed. */
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "collect/perf/access.h"
#include "collect/perf/feed.h"
#include "collect/procfs.h"

/* Threads that appear while we attach are looked for this many times. */
#define ATTACH_ROUNDS 3

static int open_ring(struct perf_feed *feed, struct perf_cpu *cpu, struct err *err)
{
	struct perf_event_attr attr = perf_dummy();
	struct epoll_event interest = { .events = EPOLLIN };
	int pid = perf_feed_has_tasks(feed) ? 0 : -1, ret;
	u64 spare = min(feed->watershed ?: feed->ring_size / 2, feed->ring_size - 1);

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	attr.disabled = !pid;
	attr.watermark = 1;
	attr.wakeup_watermark = feed->wake_at_once ? 1 : feed->ring_size - spare;
	ret = perf_open(&attr, pid, cpu->number, -1, 0);
	if (ret == -ENODEV) /* offline */
		return 0;
	if (ret < 0)
		return perf_explain(ret, "a ring", pid, err);
	cpu->ring_fd = ret;
	cpu->alive_at = cpu->last_time = now_ns();
	ret = perf_ring_map(&cpu->ring, cpu->ring_fd, feed->ring_size);
	if (ret == -EPERM || ret == -ENOMEM)
		return fail(
			err, -ENOBUFS,
			"cannot lock even %s of memory for each CPU's ring; raise ulimit -l, or have root raise kernel.perf_event_mlock_kb (now %lld)",
			format_bytes(feed->ring_size).text, perf_sysctl("mlock_kb", 0));
	if (!ret && epoll_ctl(feed->epoll_fd, EPOLL_CTL_ADD, cpu->ring_fd, &interest))
		ret = -errno;
	return ret ? fail_code(err, ret, "cannot map the ring of CPU %u", cpu->number) : 0;
}

int perf_cpu_adopt(struct perf_feed *feed, struct perf_cpu *cpu, struct perf_event_fd event)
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
	return map_set(&feed->group_of_id, id, event.group + 1);
}

/* tid is -1 for the whole CPU. Returns 0 or a negative errno. */
static int open_group(struct perf_feed *feed, struct perf_cpu *cpu, size_t index, int tid,
		      bool follow)
{
	const struct perf_group *group = &feed->groups.items[index];
	bool by_cgroup = tid < 0 && feed->cgroup_fd >= 0;
	int leader = -1, ret = 0;

	if (cpu->ring_fd < 0 || (group->cpus.count && !id_list_has(&group->cpus, cpu->number)))
		return 0;
	for (size_t i = 0; !ret && i < group->count; i++) {
		struct perf_event_attr attr = group->attrs[i];
		int fd;

		attr.inherit &= follow;
		attr.enable_on_exec = !i && tid > 0 && feed->on_exec;
		fd = perf_open(&attr, by_cgroup ? feed->cgroup_fd : tid, cpu->number, leader,
			       by_cgroup ? PERF_FLAG_PID_CGROUP : 0);
		if (fd < 0)
			return fd;
		ret = perf_cpu_adopt(
			feed, cpu, (struct perf_event_fd){ .fd = fd, .group = index, .leads = !i });
		if (!i)
			leader = fd;
	}
	return ret;
}

static int open_whole_cpu(struct perf_feed *feed, struct perf_cpu *cpu, struct err *err)
{
	for (size_t i = 0; i < feed->groups.count; i++) {
		const struct perf_group *group = &feed->groups.items[i];
		int ret = group->whole_cpus ? open_group(feed, cpu, i, -1, false) : 0;

		if (ret)
			return perf_explain(ret, group->name, -1, err);
	}
	return 0;
}

static int open_task(struct perf_feed *feed, u32 tid, bool follow, struct err *err)
{
	for (size_t i = 0; i < feed->groups.count; i++) {
		struct perf_group *group = &feed->groups.items[i];

		for (size_t c = 0; !group->whole_cpus && c < feed->cpus.count; c++) {
			int ret = open_group(feed, &feed->cpus.items[c], i, tid, follow);

			if (ret == -ESRCH)
				return 0;
			if (ret == -EINVAL && group->may_widen)
				group->whole_cpus = true;
			else if (ret)
				return perf_explain(ret, group->name, tid, err);
		}
	}
	return 0;
}

/* Returns how many of the threads were new. A descendant that we may not watch is left out. */
static int open_process(struct perf_feed *feed, u32 pid, struct map *done, struct err *err)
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
		ret = map_set(done, tid, 1) ? fail_memory(err) : open_task(feed, tid, true, err);
		if ((ret == -EACCES || ret == -EPERM) && !id_list_has(feed->pids, pid)) {
			sink_warn(feed->sink,
				  "process %u is left out: it is privileged; run as root", pid);
			break;
		}
		if (ret)
			return ret;
		opened++;
	}
	return opened;
}

static int open_families(struct perf_feed *feed, struct map *done, struct err *err)
{
	__auto_ids id_list family = { 0 };
	int opened = 0;

	if (proc_family(feed->pids, &family))
		return fail_memory(err);
	for (size_t i = 0; i < family.count; i++) {
		int ret = open_process(feed, family.items[i], done, err);

		if (ret < 0)
			return ret;
		opened += ret;
	}
	return opened;
}

static int open_tasks(struct perf_feed *feed, struct err *err)
{
	__cleanup(map_free) struct map done = { 0 };
	int ret = 1;

	if (feed->on_exec)
		return open_task(feed, feed->pids->items[0], true, err);
	for (int round = 0; ret > 0 && round < ATTACH_ROUNDS; round++) {
		ret = open_families(feed, &done, err);
		feed->may_overlap |= round && ret;
	}
	for (size_t i = 0; ret >= 0 && i < feed->tids->count; i++)
		if (!map_get(&done, feed->tids->items[i]))
			ret = open_task(feed, feed->tids->items[i], false, err);
	return min(ret, 0);
}

void perf_cpu_close(struct perf_cpu *cpu)
{
	for (size_t i = 0; i < cpu->events.count; i++)
		close(cpu->events.items[i].fd);
	array_free(&cpu->events);
	perf_ring_unmap(&cpu->ring);
	cleanup_close(&cpu->ring_fd);
	*cpu = (struct perf_cpu){ .number = cpu->number, .ring_fd = -1 };
}

static int switch_cpu(const struct perf_feed *feed, const struct perf_cpu *cpu, bool on)
{
	for (size_t i = 0; i < cpu->events.count; i++) {
		const struct perf_event_fd *event = &cpu->events.items[i];
		bool at_exec = feed->on_exec && !feed->groups.items[event->group].whole_cpus;

		if (!event->leads || (on && (at_exec || event->stands_by)))
			continue;
		if (ioctl(event->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) && on)
			return err_negative(-errno);
	}
	return 0;
}

int perf_cpu_open(struct perf_feed *feed, struct perf_cpu *cpu, struct err *err)
{
	int ret = open_ring(feed, cpu, err) ?: open_whole_cpu(feed, cpu, err);

	if (!ret && feed->started && switch_cpu(feed, cpu, true))
		ret = fail_errno(err, "cannot start the events of CPU %u", cpu->number);
	if (ret)
		perf_cpu_close(cpu);
	return ret;
}

/* All rings are of one size, halved until they fit the user's share of locked memory. */
static int open_rings(struct perf_feed *feed, struct err *err)
{
	u64 least = PERF_PAGE_SIZE, size;

	while (least <= feed->largest_record)
		least *= 2;
	for (size = least; size < feed->ring_size;)
		size *= 2;
	for (;; size /= 2) {
		int ret = 0;

		feed->ring_size = size;
		for (size_t i = 0; !ret && i < feed->cpus.count; i++)
			ret = open_ring(feed, &feed->cpus.items[i], err);
		if (ret != -ENOBUFS || size == least)
			return ret;
		for (size_t i = 0; i < feed->cpus.count; i++)
			perf_cpu_close(&feed->cpus.items[i]);
	}
}

static int list_cpus(struct perf_feed *feed, struct err *err)
{
	__auto_ids id_list present = { 0 };
	int ret = sys_cpu_list("/sys/devices/system/cpu/present", &present, err);

	for (size_t i = 0; !ret && i < present.count; i++) {
		struct perf_cpu *cpu;

		if (feed->only_cpus->count && !id_list_has(feed->only_cpus, present.items[i]))
			continue;
		cpu = array_add(&feed->cpus);
		if (!cpu)
			return fail_memory(err);
		*cpu = (struct perf_cpu){ .number = present.items[i], .ring_fd = -1 };
	}
	return ret;
}

static void complete_group(struct perf_feed *feed, struct perf_group *group)
{
	struct perf_event_attr *leader = &group->attrs[0];

	group->whole_cpus = !perf_feed_has_tasks(feed);
	leader->disabled = 1;
	leader->sample_id_all = 1;
	leader->sample_type |= PERF_FEED_SAMPLE_TYPE;
	leader->read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			      PERF_FORMAT_TOTAL_TIME_RUNNING |
			      (feed->counts_lost ? PERF_FORMAT_LOST : 0);
	for (size_t i = 0; i < group->count; i++) {
		group->attrs[i].use_clockid = 1;
		group->attrs[i].clockid = CLOCK_MONOTONIC;
		group->attrs[i].inherit = leader->inherit;
	}
}

int perf_feed_open(struct perf_feed *feed, struct err *err)
{
	struct perf_event_attr probe = perf_dummy();
	int ret;

	feed->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (feed->epoll_fd < 0)
		return fail_errno(err, "cannot create an epoll descriptor");
	probe.read_format = PERF_FORMAT_LOST;
	feed->counts_lost = perf_accepts(&probe);
	for (size_t i = 0; i < feed->groups.count; i++)
		complete_group(feed, &feed->groups.items[i]);
	ret = list_cpus(feed, err) ?: open_rings(feed, err) ?: open_tasks(feed, err);
	for (size_t i = 0; !ret && i < feed->cpus.count; i++)
		ret = open_whole_cpu(feed, &feed->cpus.items[i], err);
	return ret;
}

int perf_feed_start(struct perf_feed *feed, struct err *err)
{
	feed->started = true;
	for (size_t i = 0; i < feed->cpus.count; i++) {
		struct perf_cpu *cpu = &feed->cpus.items[i];

		cpu->last_time = now_ns();
		if (switch_cpu(feed, cpu, true))
			return fail_errno(err, "cannot start the events of CPU %u", cpu->number);
	}
	return 0;
}

void perf_feed_stop(struct perf_feed *feed)
{
	feed->started = false;
	for (size_t i = 0; i < feed->cpus.count; i++)
		switch_cpu(feed, &feed->cpus.items[i], false);
}

void perf_feed_close(struct perf_feed *feed)
{
	for (size_t i = 0; i < feed->cpus.count; i++)
		perf_cpu_close(&feed->cpus.items[i]);
	for (size_t i = 0; i < feed->groups.count; i++)
		array_free(&feed->groups.items[i].cpus);
	array_free(&feed->cpus);
	array_free(&feed->groups);
	map_free(&feed->group_of_id);
	cleanup_close(&feed->epoll_fd);
}
