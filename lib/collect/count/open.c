// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "collect/count/slot.h"
#include "collect/perf/access.h"
#include "collect/procfs.h"
#include "events/sysfs.h"

#define EXIT_RING_SIZE (128 << 10)

static int add_columns(struct counting *counting, const event_set *events, struct err *err)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->items[i];

		if (event_is_ibs(event))
			return fail(err, -EINVAL, "%s can only be sampled; record it with operf",
				    event->name);
		for (unsigned int code = 0; code < event->nr_codes; code++) {
			struct count_column *column = array_add(&counting->columns);

			if (!column)
				return fail_memory(err);
			*column = (struct count_column){ *event, code };
			counting->has_slots_shares |= event->codes[code].slots_role == SLOTS_SHARE;
			if (sysfs_pmu_cpus(SYSFS_PMUS, event->codes[code].pmu, &column->cpus, err))
				return -EINVAL;
		}
	}
	return 0;
}

static bool has_tasks(const struct count_target *target)
{
	return target->pids.count || target->tids.count;
}

static bool needs_each_cpu(const struct counting *counting)
{
	const struct count_target *target = counting->target;

	for (size_t i = 0; i < counting->columns.count; i++)
		if (counting->columns.items[i].cpus.count)
			return true;
	return !has_tasks(target) || target->split == SPLIT_CPUS || reports_exits(target);
}

static int choose_cpus(const struct counting *counting, id_list *cpus, struct err *err)
{
	const id_list *chosen = &counting->target->cpus;
	int ret;

	if (!needs_each_cpu(counting))
		return id_list_add(cpus, -1) ? fail_memory(err) : 0;
	ret = sys_cpu_list("/sys/devices/system/cpu/online", cpus, err);
	for (size_t i = 0; !ret && i < chosen->count; i++)
		if (!id_list_has(cpus, chosen->items[i]))
			ret = fail(err, -ENODEV, "CPU %u is not online; see lscpu",
				   chosen->items[i]);
	if (!ret && chosen->count) {
		cpus->count = chosen->count;
		memcpy(cpus->items, chosen->items, chosen->count * sizeof(*cpus->items));
	}
	return ret;
}

static int add_slots(struct counting *counting, s32 tid, bool inherit, const id_list *cpus,
		     struct err *err)
{
	size_t size = (counting->columns.count + 1) * sizeof(int);

	for (size_t i = 0; i < cpus->count; i++) {
		int *fds = malloc(size);
		struct counting_slot *slot = fds ? array_add(&counting->slots) : NULL;

		if (!slot) {
			free(fds);
			return fail_memory(err);
		}
		*slot = (struct counting_slot){ tid, cpus->items[i], inherit, memset(fds, -1, size),
						.anchor_fd = -1 };
	}
	return 0;
}

static int add_task_slots(struct counting *counting, const id_list *cpus, struct err *err)
{
	const struct count_target *target = counting->target;
	__auto_ids id_list threads = {};
	int ret;

	if (target->on_exec)
		return add_slots(counting, target->pids.items[0], true, cpus, err);
	ret = proc_check_tasks(&target->pids, &target->tids, "--thread-list", err);
	for (size_t i = 0; !ret && i < target->pids.count; i++)
		if (proc_threads(target->pids.items[i], &threads))
			return fail_memory(err);
	for (size_t i = 0; !ret && i < threads.count; i++)
		ret = add_slots(counting, threads.items[i], true, cpus, err);
	for (size_t i = 0; !ret && i < target->tids.count; i++)
		ret = add_slots(counting, target->tids.items[i], false, cpus, err);
	return ret;
}

static int open_in_slot(const struct counting *counting, const struct counting_slot *slot,
			struct perf_event_attr *attr, int leader)
{
	attr->read_format = COUNT_READ_FORMAT;
	attr->disabled = leader < 0;
	attr->enable_on_exec = attr->disabled && counting->target->on_exec;
	attr->inherit = slot->inherit;
	attr->inherit_stat = reports_exits(counting->target);
	attr->use_clockid = attr->clockid = 0;
	return perf_open(attr, slot->tid, slot->cpu, leader, 0);
}

/* ENXIO: the event needs a register that a hypervisor withholds. */
static bool is_unsupported(int code)
{
	return code == -ENOENT || code == -EINVAL || code == -EOPNOTSUPP || code == -ENXIO;
}

static int explain(const struct counting *counting, const struct counting_slot *slot,
		   const struct count_column *column, int code, struct err *err)
{
	const struct event *event = &column->event;

	if (code == -EACCES || code == -EPERM) {
		if (perf_check_right(slot->tid < 0 ? PERF_ALL_TASKS :
				     event->kernel ? PERF_KERNEL_CODE :
						     PERF_OWN_TASKS,
				     err))
			return code;
		return perf_explain(code, event->name, slot->tid, err);
	}
	if (!is_unsupported(code))
		return fail_code(err, code, "cannot count %s", event->name);
	if (column->narrowed && event->kind == EVENT_SYSFS)
		return fail(err, code,
			    "%s cannot leave the kernel out, as this user must; run as root",
			    event->name);
	if (event->kind == EVENT_SYSFS)
		return fail(err, code,
			    "the kernel refuses %s here; such events may need --system-wide, with "
			    "both KERNEL and USER",
			    event->name);
	if (code == -EINVAL && counting->target->together)
		return fail(err, code, "%s does not fit beside the other events; leave out --group",
			    event->name);
	return fail(err, code, "this machine cannot count %s; choose another event from ophelp",
		    event->name);
}

static int open_column(struct counting *counting, struct counting_slot *slot, size_t index,
		       int leader, struct err *err)
{
	struct count_column *column = &counting->columns.items[index];
	struct event *event = &column->event;
	struct perf_event_attr attr;
	int fd;

	event_attr(event, column->code, &attr);
	fd = open_in_slot(counting, slot, &attr, leader);
	/* Nearly all tracepoints would count 0 without the kernel. */
	if (fd == -EACCES && event->kernel && !event->levels_given && !column->opened &&
	    event->kind != EVENT_TRACEPOINT) {
		event->kernel = false;
		column->narrowed = true;
		attr.exclude_kernel = 1;
		fd = open_in_slot(counting, slot, &attr, leader);
	}
	if (fd >= 0) {
		slot->fds[index] = fd;
		column->opened = true;
	} else if (counting->target->optional && !column->opened && is_unsupported(fd)) {
		column->left_out = true;
	} else if (fd != -ESRCH) {
		return explain(counting, slot, column, fd, err);
	}
	return 0;
}

static int open_clock(struct counting *counting, struct counting_slot *slot, struct err *err)
{
	struct perf_event_attr attr = perf_dummy();
	int fd = open_in_slot(counting, slot, &attr, -1);

	slot->fds[counting->columns.count] = max(fd, -1);
	return fd >= 0 || fd == -ESRCH ? 0 : perf_explain(fd, "a clock", slot->tid, err);
}

static enum slots_role slots_role(const struct count_column *column)
{
	return column->event.codes[column->code].slots_role;
}

static int open_slot(struct counting *counting, struct counting_slot *slot, struct err *err)
{
	int leader = -1, ret = 0;

	/* The slots are opened in a pass of their own, because they must lead their group. */
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; !ret && i < counting->columns.count; i++) {
			const struct count_column *column = &counting->columns.items[i];
			bool grouped = slots_role(column) || (counting->target->together &&
							      column->event.kind == EVENT_COUNTER);

			if (column->left_out || pass != (slots_role(column) != SLOTS_LEADER) ||
			    (column->cpus.count && !id_list_has(&column->cpus, slot->cpu)))
				continue;
			ret = open_column(counting, slot, i, grouped ? leader : -1, err);
			if (grouped && leader < 0)
				leader = slot->fds[i];
		}
	}
	return ret || slot->tid < 0 || slot->cpu < 0 ? ret : open_clock(counting, slot, err);
}

/*
 * The ring belongs to an event that is not inherited. That also stops the kernel from swapping the
 * first thread's events with a child's, which would make the first thread's row another's.
 */
static int open_ring(struct counting *counting, struct counting_slot *slot, struct err *err)
{
	struct perf_event_attr attr = perf_dummy();
	int ret;

	attr.use_clockid = attr.clockid = 0;
	ret = slot->anchor_fd = perf_open(&attr, slot->tid, slot->cpu, -1, 0);
	if (ret >= 0)
		ret = perf_ring_map(&slot->ring, slot->anchor_fd, EXIT_RING_SIZE);
	if (ret < 0)
		return fail_code(err, ret, "cannot map a buffer for the counts of threads");
	for (size_t i = 0; i <= counting->columns.count; i++) {
		u64 id;

		if (slot->fds[i] < 0)
			continue;
		if (ioctl(slot->fds[i], PERF_EVENT_IOC_SET_OUTPUT, slot->anchor_fd) ||
		    ioctl(slot->fds[i], PERF_EVENT_IOC_ID, &id))
			return fail_errno(err, "cannot follow the threads of the command");
		if (map_set(&slot->columns, id, i + 1))
			return fail_memory(err);
	}
	if (epoll_ctl(counting->wake_fd, EPOLL_CTL_ADD, slot->anchor_fd,
		      &(struct epoll_event){ .events = EPOLLIN | EPOLLET }))
		return fail_errno(err, "cannot follow the threads of the command");
	return 0;
}

static void enable(const struct counting *counting)
{
	for (size_t s = 0; s < counting->slots.count; s++)
		for (size_t i = 0; i <= counting->columns.count; i++)
			if (counting->slots.items[s].fds[i] >= 0)
				ioctl(counting->slots.items[s].fds[i], PERF_EVENT_IOC_ENABLE, 0);
}

int counting_open(struct counting *counting, const struct count_target *target,
		  const event_set *events, struct err *err)
{
	__auto_ids id_list cpus = {};
	int ret;

	counting->target = target;
	allow_open_files(SIZE_MAX);
	ret = add_columns(counting, events, err) ?: choose_cpus(counting, &cpus, err);
	if (ret)
		return ret;
	counting->exited.width = counting->columns.count;
	if (reports_exits(target) && (counting->wake_fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
		return fail_errno(err, "cannot follow the threads of the command");
	ret = has_tasks(target) ? add_task_slots(counting, &cpus, err) :
				  add_slots(counting, -1, false, &cpus, err);
	for (size_t i = 0; !ret && i < counting->slots.count; i++) {
		ret = open_slot(counting, &counting->slots.items[i], err);
		if (!ret && reports_exits(target))
			ret = open_ring(counting, &counting->slots.items[i], err);
	}
	if (!ret && !target->on_exec)
		enable(counting);
	return ret;
}

void counting_close(struct counting *counting)
{
	for (size_t s = 0; s < counting->slots.count; s++) {
		struct counting_slot *slot = &counting->slots.items[s];

		for (size_t i = 0; i <= counting->columns.count; i++)
			cleanup_close(&slot->fds[i]);
		perf_ring_unmap(&slot->ring);
		cleanup_close(&slot->anchor_fd);
		map_free(&slot->columns);
		free(slot->fds);
	}
	for (size_t i = 0; i < counting->columns.count; i++)
		array_free(&counting->columns.items[i].cpus);
	if (counting->wake_fd > 0)
		close(counting->wake_fd);
	array_free(&counting->slots);
	array_free(&counting->columns);
	counts_free(&counting->exited);
	*counting = (struct counting){};
}
