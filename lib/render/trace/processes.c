// SPDX-License-Identifier: GPL-2.0-or-later
/* The tree of processes, each with its own time and that of its descendants. */
#include "render/trace/page.h"

#define PROCESS_ROWS 40
#define MAX_INDENT 16

struct process {
	const struct trace_task *task; /* its first thread, if that was seen */
	struct process *parent;
	ARRAY(struct process *) children;
	u64 threads, state_ns[TRACE_STATES];
	u64 tree_run_ns, descendants;
	u32 depth;
};

typedef ARRAY(struct process *) process_list;

struct tree {
	process_list all;
	struct map by_pid; /* the latest that has had it */
	struct map by_task;
};

static struct process *process_of(struct tree *tree, const struct trace_task *task)
{
	s32 pid = task->pid ?: task->tid;
	struct process *process = map_get_pointer(&tree->by_pid, pid);

	/* A second first thread means that the id was used again. */
	if (!process || (task->tid == pid && process->task->tid == pid)) {
		process = *array_push(&tree->all) = g_new0(struct process, 1);
		must(map_set_pointer(&tree->by_pid, pid, process));
	}
	if (!process->task || task->tid == pid)
		process->task = task;
	must(map_set_pointer(&tree->by_task, task->id, process));
	return process;
}

static struct process *parent_of(const struct tree *tree, const struct process *process,
				 const struct ki_names *names)
{
	const struct ki_task_name *listed = ki_names_task(names, process->task->tid);
	struct process *parent = NULL;

	if (process->task->parent)
		parent = map_get_pointer(&tree->by_task, process->task->parent->id);
	else if (listed && listed->parent > 0)
		parent = map_get_pointer(&tree->by_pid, listed->parent);
	return parent == process ? NULL : parent;
}

static int busiest_last(const void *left, const void *right)
{
	const struct process *a = *(struct process *const *)left;
	const struct process *b = *(struct process *const *)right;

	return compare(a->tree_run_ns, b->tree_run_ns) ?: compare(b->task->id, a->task->id);
}

/* Depth first, without recursion: a chain of forks may be of any length. */
static process_list walk(const process_list *all)
{
	process_list order = { 0 }, pending = { 0 };

	for (size_t i = 0; i < all->count; i++)
		if (!all->items[i]->parent)
			*array_push(&pending) = all->items[i];
	array_sort(&pending, busiest_last);
	while (pending.count) {
		struct process *process = pending.items[--pending.count];

		process->depth = process->parent ? process->parent->depth + 1 : 0;
		*array_push(&order) = process;
		array_sort(&process->children, busiest_last);
		for (size_t i = 0; i < process->children.count; i++)
			*array_push(&pending) = process->children.items[i];
	}
	array_free(&pending);
	return order;
}

static process_list build(struct tree *tree, const struct trace_report *report)
{
	const struct trace_result *result = report->result;
	process_list order;

	for (size_t i = 0; i < result->tasks.count; i++) {
		const struct trace_task *task = result->tasks.items[i];
		struct process *process = process_of(tree, task);

		process->threads++;
		process->tree_run_ns += task->state_ns[TRACE_RUN];
		for (int state = 0; state < TRACE_STATES; state++)
			process->state_ns[state] += task->state_ns[state];
	}
	for (size_t i = 0; i < tree->all.count; i++) {
		struct process *process = tree->all.items[i];

		process->parent = parent_of(tree, process, report->names);
		if (process->parent)
			*array_push(&process->parent->children) = process;
	}
	order = walk(&tree->all);
	for (size_t i = order.count; i--;) {
		const struct process *process = order.items[i];

		if (!process->parent)
			continue;
		process->parent->tree_run_ns += process->tree_run_ns;
		process->parent->descendants += process->descendants + 1;
	}
	array_free(&order);
	return walk(&tree->all);
}

static void fill_process(struct row *row, const void *item)
{
	const struct process *process = item, *parent = process->parent;
	char name[2 * MAX_INDENT + KI_COMM_LEN + 1];

	snprintf(name, sizeof(name), "%*s%s", 2 * (int)min(process->depth, (u32)MAX_INDENT), "",
		 process->task->comm);
	cell_id(row, "pid", "PID", process->task->pid ?: process->task->tid);
	cell_count_if(row, "parent_pid", NULL, parent, parent ? parent->task->pid : 0);
	cell_count(row, "depth", NULL, process->depth);
	cell_name(row, "comm", NULL, process->task->comm);
	cell_count(row, "threads", "THREADS", process->threads);
	cell_ns(row, "run_ns", "RUN", process->state_ns[TRACE_RUN]);
	cell_ns(row, "runq_ns", "QUEUE", process->state_ns[TRACE_RUNQ]);
	cell_ns(row, "sleep_ns", "SLEEP", process->state_ns[TRACE_SLEEP]);
	cell_count(row, "descendants", "BELOW", process->descendants);
	cell_ns(row, "tree_run_ns", "TREE RUN", process->tree_run_ns);
	cell_text(row, NULL, "NAME", name);
	cell_arguments(row, process->task);
}

static void fill_processes(struct row *row)
{
	static const struct table table = {
		.key = "processes",
		.title = "Processes, the busiest branch first",
		.fill = fill_process,
		.text_rows = PROCESS_ROWS,
	};
	struct tree tree = { 0 };
	process_list order = build(&tree, page_of(row)->report);

	row_list(row, &table, order.items, order.count);
	for (size_t i = 0; i < tree.all.count; i++) {
		array_free(&tree.all.items[i]->children);
		g_free(tree.all.items[i]);
	}
	array_free(&order);
	array_free(&tree.all);
	map_free(&tree.by_pid);
	map_free(&tree.by_task);
}

const struct trace_section processes_section = { "processes", fill_processes,
						 .only_by_name = true };
