/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_TESTS_MOCK_KERNEL_H
#define OPKI_TESTS_MOCK_KERNEL_H

/* The fillers' primitives over a kernel that a test makes up. The first page is unreadable. */
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "driver/bpf/kernel.h"

#define MOCK_RING_SIZE 16384

struct capture {
	struct capture_state *state;
	struct ring *ring;
};

#define capture_has_field(type, field) true
#define capture_offset(type, field) offsetof(type, field)
#define capture_switch_state(c, prev, state) (state)

#include "driver/capture/fillers.h"

static struct mock_kernel {
	struct task_struct *current;
	struct pt_regs regs;
	u32 cpu, preempt_count, wakes;
	u64 time, steal_time, kernel_frames, user_frames;
	void (*interrupt)(void); /* comes once, while the clock is being read */
} mock;

capture_inline struct capture_state *capture_state(const struct capture *c)
{
	return c->state;
}

capture_inline u8 *capture_marks(const struct capture *c)
{
	return c->state->marks;
}

capture_inline struct ring *capture_ring(const struct capture *c)
{
	return c->ring;
}

capture_inline u32 capture_ring_size(const struct capture *c)
{
	return MOCK_RING_SIZE;
}

capture_inline u32 capture_pid_namespace(const struct capture *c)
{
	return c->state->config.pid_namespace;
}

capture_inline u64 capture_cgroup(const struct capture *c)
{
	return c->state->config.cgroup;
}

capture_inline void capture_wake(const struct capture *c)
{
	mock.wakes++;
}

capture_inline u64 capture_clock(void)
{
	void (*interrupt)(void) = mock.interrupt;
	u64 time = ++mock.time;

	mock.interrupt = NULL;
	if (interrupt)
		interrupt();
	return time;
}

capture_inline u32 capture_cpu(void)
{
	return mock.cpu;
}

capture_inline struct task_struct *capture_current(void)
{
	return mock.current;
}

capture_inline u32 capture_preempt_count(void)
{
	return mock.preempt_count;
}

capture_inline u64 capture_steal_time(void)
{
	return mock.steal_time;
}

capture_inline struct pt_regs *capture_user_regs(struct task_struct *task)
{
	return &mock.regs;
}

capture_inline s64 capture_rss(struct mm_struct *mm)
{
	return mm->rss_stat[0].count;
}

capture_inline u64 capture_pfn(struct page *page)
{
	return page->flags;
}

capture_inline void capture_msr(const struct capture *c, struct ki_msr *counters)
{
	*counters = (struct ki_msr){ 1, 2, 3, 4, 5, 6, 7 };
}

capture_inline struct request *capture_scsi_request(struct scsi_cmnd *cmd)
{
	return (struct request *)cmd - 1;
}

capture_inline u32 capture_task_state(struct task_struct *task)
{
	return task->__state;
}

capture_inline u32 capture_task_cpu(struct task_struct *task)
{
	return task->thread_info.cpu;
}

capture_inline struct gendisk *capture_request_disk(struct request *rq)
{
	return peek(peek(rq->q)->disk);
}

capture_inline u8 capture_tcp_nonagle(struct tcp_sock *tcp)
{
	return tcp->nonagle;
}

capture_inline u8 *capture_scsi_command(struct scsi_cmnd *cmd)
{
	return cmd->cmnd;
}

capture_inline struct address_space *capture_page_mapping(void *page)
{
	return ((struct folio *)page)->mapping;
}

capture_inline u64 capture_page_index(void *page)
{
	return ((struct folio *)page)->index;
}

capture_inline bool capture_read(void *to, u64 size, const void *from)
{
	bool readable = (unsigned long)from >= RING_PAGE;

	if (readable)
		memcpy(to, from, size);
	else
		memset(to, 0, size);
	return readable;
}

capture_inline bool capture_read_user(void *to, u64 size, u64 from)
{
	return capture_read(to, size, (void *)from);
}

capture_inline long capture_read_string(char *to, u64 size, const char *from)
{
	if ((unsigned long)from < RING_PAGE)
		return -1;
	size = strnlen(from, size - 1);
	*(char *)mempcpy(to, from, size) = '\0';
	return size + 1;
}

capture_inline long capture_read_user_string(char *to, u64 size, u64 from)
{
	return capture_read_string(to, size, (const char *)from);
}

capture_inline u64 capture_path(struct trace_file_name *name, struct file *file)
{
	return capture_read_string(name->parts, TRACE_MAX_PATH, file->f_path.dentry->d_name.name);
}

capture_inline u64 mock_frames(u64 *frames, u64 count, u64 most, u64 first)
{
	for (u64 i = 0; i < count && i < most; i++)
		frames[i] = first + i;
	return count < most ? count : most;
}

capture_inline u64 capture_kernel_stack(const struct capture *c, u64 *frames, u64 most)
{
	return mock_frames(frames, mock.kernel_frames, most, 0x1000);
}

capture_inline u64 capture_user_stack(const struct capture *c, u64 *frames, u64 most)
{
	return mock_frames(frames, mock.user_frames, most, 0x2000);
}

#endif
