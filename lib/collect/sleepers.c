// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/sleepers.h"

#include <limits.h>
#include <stdint.h>
#include <sys/uio.h>

#include "base/file.h"
#include "collect/cgroup_filter.h"
#include "collect/procfs.h"
#include "collect/python/processes.h"
#include "collect/task_registers.h"

/* A thread whose wait is younger is likely to have moved on by the time that it is read. */
#define MIN_WAIT_NS (5 * NS_PER_MS)
/* Where only /proc can be had, the other registers hold this, and a frame that needs one is cut. */
#define UNKNOWN_REGISTER 1

struct sleepers {
	const struct source_setup *setup;
	const struct map *left_at;
	struct cgroup_filter cgroup;
	struct task_registers registers;
	u64 count;
	union sample_buffer sample;
	u8 stack[];
};

/* The file ends with the stack pointer and the address, unless it says "running". */
static bool read_registers(u32 pid, u32 tid, u64 registers[REC_USER_REGISTERS])
{
	char name[32], line[256], *last;

	snprintf(name, sizeof(name), "task/%u/syscall", tid);
	if (file_read_line(proc_path(pid, name).text, line, sizeof(line)))
		return false;
	for (size_t i = 0; i < REC_USER_REGISTERS; i++)
		registers[i] = UNKNOWN_REGISTER;
	for (int i = 0; i < 2; i++) {
		last = strrchr(line, ' ');
		if (!last)
			return false;
		registers[i ? REC_REGISTER_SP : REC_REGISTER_IP] = strtoull(last, NULL, 16);
		*last = 0;
	}
	return registers[REC_REGISTER_IP];
}

static int copy_thread(struct sleepers *s, u32 pid, u32 tid, struct err *err)
{
	u64 registers[REC_USER_REGISTERS], known = map_get(s->left_at, tid);
	struct rec_wait wait = { known ? known - 1 : 0, now_ns(), tid, WAIT_ROLE_WAITER };
	struct iovec to = { s->stack, s->setup->stack_size }, from = to;
	struct sample_parts parts = {
		.time = wait.until,
		.pid = pid,
		.tid = tid,
		.wait = &wait,
		.user_registers = registers,
		.user_stack = s->stack,
	};
	ssize_t size;

	if ((known && (!wait.from || wait.until - wait.from < MIN_WAIT_NS)) ||
	    !read_registers(pid, tid, registers))
		return 0;
	task_registers_complete(&s->registers, pid, registers);
	from.iov_base = (void *)(uintptr_t)registers[REC_REGISTER_SP];
	size = process_vm_readv(tid, &to, 1, &from, 1, 0);
	if (size <= 0)
		return 0;
	parts.user_stack_size = size;
	if (registers[REC_REGISTER_SP] <= UINT_MAX && registers[REC_REGISTER_IP] <= UINT_MAX)
		parts.flags = REC_SAMPLE_32BIT;
	sample_fill(&s->sample, &parts);
	python_add_sleeper_frames(s->setup->pythons, &s->sample.sample);
	s->count++;
	return s->setup->sink->record(s->setup->sink, &s->sample.sample.h, err);
}

static bool is_in_cgroup(struct sleepers *s, u32 pid)
{
	const struct rec_sample about = { .h = { .time = now_ns(), .pid = pid } };

	return s->setup->cgroup_fd < 0 || cgroup_filter_passes(&s->cgroup, &about);
}

static int copy_process(struct sleepers *s, u32 pid, struct err *err)
{
	__auto_ids id_list threads = { 0 };
	int ret = is_in_cgroup(s, pid) && proc_threads(pid, &threads) ? fail_memory(err) : 0;

	for (size_t i = 0; !ret && i < threads.count; i++)
		ret = copy_thread(s, pid, threads.items[i], err);
	return ret;
}

static int copy_chosen(struct sleepers *s, struct err *err)
{
	const struct collect_filter *filter = &s->setup->config->filter;
	__auto_ids id_list pids = { 0 };
	int ret = 0;

	if (filter_has_tasks(filter) ? proc_family(&filter->pids, &pids) : proc_processes(&pids))
		return fail_memory(err);
	for (size_t i = 0; !ret && i < pids.count; i++)
		ret = copy_process(s, pids.items[i], err);
	for (size_t i = 0; !ret && i < filter->tids.count; i++) {
		s64 pid = proc_process_of(filter->tids.items[i]);

		if (pid > 0 && !id_list_has(&pids, pid) && is_in_cgroup(s, pid))
			ret = copy_thread(s, pid, filter->tids.items[i], err);
	}
	return ret;
}

int sleepers_copy_stacks(const struct source_setup *setup, const struct map *left_at, u64 *count,
			 struct err *err)
{
	__auto_free struct sleepers *s = calloc(1, sizeof(*s) + setup->stack_size);
	int ret;

	if (!s)
		return fail_memory(err);
	s->setup = setup;
	s->left_at = left_at;
	if (setup->cgroup_fd >= 0)
		cgroup_filter_init(&s->cgroup, setup->cgroup_fd);
	ret = proc_is_ours() ? copy_chosen(s, err) : 0;
	*count += s->count;
	task_registers_free(&s->registers);
	cgroup_filter_free(&s->cgroup);
	return ret;
}
