// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of a frame. Their figures are rates and shares, as intervals differ in length. */
#include "render/top/frame.h"
#include "render/trace/page.h"

static u64 per_second(const struct row *row, u64 count)
{
	return page_span(row) ? (double)count * NS_PER_S / page_span(row) + 0.5 : 0;
}

static void cell_share(struct row *row, const char *title, bool known, u64 ns)
{
	cell_percent(row, NULL, title, ns, known ? page_span(row) : 0);
}

static void fill_cpu(struct row *row, const void *item)
{
	bool split = trace_tells_modes(page_of(row)->result);
	const struct trace_cpu *cpu = item;
	const u64 *ns = cpu->mode_ns;

	cell_id(row, NULL, "CPU", cpu->cpu);
	cell_percent(row, "busy", "BUSY", trace_cpu_busy_ns(cpu), page_span(row));
	cell_share(row, "USER", split, ns[TRACE_USER]);
	cell_share(row, "SYSTEM", split, ns[TRACE_SYSTEM]);
	cell_share(row, "IRQ", true, ns[TRACE_HARDIRQ] + ns[TRACE_SOFTIRQ]);
	cell_share(row, "IDLE", true, ns[TRACE_IDLE]);
	cell_share(row, "UNSEEN", true, ns[TRACE_UNSEEN]);
	cell_count(row, NULL, "SWITCH/s", per_second(row, cpu->switches));
	cell_mean(row, NULL, "AVG DELAY", cpu->runq.total, cpu->runq.count);
	cell_ns_if(row, NULL, "MAX DELAY", cpu->runq.count, cpu->runq.max);
}

void top_fill_cpus(struct row *row, const void *item)
{
	static const struct table table = { "cpus", "", fill_cpu, .sort = "busy" };
	const struct trace_result *result = page_of(row)->result;

	row_list(row, &table, result->cpus.items, result->cpus.count);
}

static void fill_disk(struct row *row, const void *item)
{
	const struct trace_disk *disk = item;
	struct trace_disk_op all = trace_disk_total(disk);
	struct figure number = trace_dev_text(disk->dev);
	u64 bytes = disk->ops[TRACE_READ].bytes + disk->ops[TRACE_WRITE].bytes;

	cell_name(row, NULL, "DISK", disk->name ? basename(disk->name) : number.text);
	cell_percent(row, "busy", "BUSY", disk->busy_ns, page_span(row));
	cell_count(row, NULL, "READ/s", per_second(row, disk->ops[TRACE_READ].count));
	cell_count(row, NULL, "WRITE/s", per_second(row, disk->ops[TRACE_WRITE].count));
	cell_count(row, NULL, "FLUSH/s", per_second(row, disk->ops[TRACE_FLUSH].count));
	cell_bytes(row, NULL, "BYTES/s", per_second(row, bytes));
	cell_mean(row, NULL, "AVG QUEUE", all.queue.total, all.queue.count);
	cell_mean(row, NULL, "AVG SERV", all.service.total, all.service.count);
	cell_ns_if(row, NULL, "MAX SERV", all.service.count, all.service.max);
}

void top_fill_disks(struct row *row, const void *item)
{
	static const struct table table = { "disks", "", fill_disk, .sort = "busy" };
	const struct trace_result *result = page_of(row)->result;

	row_list(row, &table, result->disks.items, result->disks.count);
}

u64 top_task_weight(const struct trace_task *task, enum top_order order)
{
	u64 bytes = 0;

	if (order == TOP_BY_RUN || order == TOP_BY_RUNQ)
		return task->state_ns[order == TOP_BY_RUN ? TRACE_RUN : TRACE_RUNQ];
	if (order == TOP_BY_CALLS)
		return trace_tallies_count(task->tallies[TALLY_SYSCALL]);
	tally_for_each(task->tallies[TALLY_DISK], tally)
		bytes += tally->io.read_bytes + tally->io.write_bytes;
	return bytes;
}

static void fill_task(struct row *row, const void *item)
{
	const struct trace_task *task = item;

	cell_id(row, NULL, "TID", task->tid);
	cell_id(row, NULL, "PID", task->pid);
	cell_share(row, "RUN", true, task->state_ns[TRACE_RUN]);
	cell_share(row, "DELAY", true, task->state_ns[TRACE_RUNQ]);
	cell_share(row, "SLEEP", true, task->state_ns[TRACE_SLEEP]);
	cell_ns_if(row, NULL, "MAX DELAY", task->runq_waits, task->runq_max_ns);
	cell_count_if(row, NULL, "CALLS/s", trace_tells_modes(page_of(row)->result),
		      per_second(row, top_task_weight(task, TOP_BY_CALLS)));
	cell_bytes(row, NULL, "DISK/s", per_second(row, top_task_weight(task, TOP_BY_DISK)));
	cell_name(row, NULL, "NAME", task->comm);
	cell_text(row, NULL, "", task->dead ? "(exited)" : "");
}

void top_fill_tasks(struct row *row, const void *item)
{
	static const struct table table = { "tasks", "", fill_task };
	const struct trace_result *result = page_of(row)->result;

	row_list(row, &table, result->tasks.items, result->tasks.count);
}
