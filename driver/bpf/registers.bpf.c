// SPDX-License-Identifier: GPL-2.0-or-later
/* An iterator that gives the saved user registers of tasks, most of which /proc leaves out. */
#include <linux/bpf.h>

#include "registers.h"

#include <bpf/bpf_helpers.h>

char licence[] SEC("license") = "GPL";

/* The start of the kernel's struct bpf_iter__task, whose meta starts with the output file. */
struct task_context {
	void **meta;
	void *task;
};

int on_task(struct task_context *context);
SEC("iter/task") int on_task(struct task_context *context)
{
	void *task = context->task;
	struct saved_registers saved;

	if (task && !bpf_probe_read_kernel(&saved, sizeof(saved), (void *)bpf_task_pt_regs(task)))
		bpf_seq_write(*context->meta, &saved, sizeof(saved));
	return 0;
}
