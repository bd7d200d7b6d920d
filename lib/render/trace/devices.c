// SPDX-License-Identifier: GPL-2.0-or-later
/* The sections about hardware: CPUs, interrupts and disks. */
#include "render/trace/page.h"

#include <math.h>

#define CPU_ROWS 32
#define DEVICES_DETAILED 4

static void cell_percentile(struct row *row, const char *key, const char *title,
			    const struct histogram *histogram, double percent)
{
	cell_ns_if(row, key, title, histogram->count, histogram_percentile(histogram, percent));
}

/* Text shows a share of the trace's length, and if rare no zeros; programs get the time itself. */
static void cell_share(struct row *row, const char *key, const char *title, u64 ns, bool rare)
{
	cell_ns(row, key, NULL, ns);
	cell_percent(row, NULL, title, ns, rare && !ns ? 0 : page_span(row));
}

static void cell_mode_share(struct row *row, const char *key, const char *title, u64 ns)
{
	bool known = trace_tells_modes(page_of(row)->result);

	cell_ns_if(row, key, NULL, known, ns);
	cell_percent(row, NULL, title, ns, known ? page_span(row) : 0);
}

struct idle_state {
	u32 number;
	struct trace_idle_state time;
};

static void fill_idle_state(struct row *row, const void *item)
{
	const struct idle_state *state = item;

	cell_id(row, "state", "STATE", state->number);
	cell_count(row, "count", "ENTERED", state->time.count);
	cell_share(row, "total_ns", "SHARE", state->time.total_ns, false);
	cell_mean(row, "mean_ns", "AVERAGE", state->time.total_ns, state->time.count);
}

static void row_idle_states(struct row *row, const struct trace_cpu *cpu)
{
	static const struct table table = {
		.key = "idle_states",
		.title = "Idle states",
		.fill = fill_idle_state,
		.item_size = sizeof(struct idle_state),
		.whole = true,
	};
	struct idle_state states[TRACE_IDLE_STATES];
	size_t count = 0;

	for (u32 i = 0; i < TRACE_IDLE_STATES; i++)
		if (cpu->idle_states[i].count || cpu->idle_states[i].total_ns)
			states[count++] = (struct idle_state){ i, cpu->idle_states[i] };
	row_list(row, &table, states, count);
}

static void cells_frequency(struct row *row, const struct trace_cpu *cpu)
{
	cell_real(row, "mean_mhz", "MHZ",
		  cpu->khz_known_ns ? cpu->khz_ns / cpu->khz_known_ns / 1000 : NAN);
	cell_real(row, "min_mhz", NULL, cpu->max_khz ? cpu->min_khz / 1000.0 : NAN);
	cell_real(row, "max_mhz", NULL, cpu->max_khz ? cpu->max_khz / 1000.0 : NAN);
	cell_count(row, "frequency_changes", NULL, cpu->frequency_changes);
}

static void fill_cpu(struct row *row, const void *item)
{
	const struct trace_cpu *cpu = item;
	const struct ki_cpu_place *place = ki_names_cpu(page_of(row)->report->names, cpu->cpu);
	const u64 *ns = cpu->mode_ns;

	cell_id(row, "cpu", "CPU", cpu->cpu);
	cell_count_if(row, "node", NULL, place && place->node >= 0, place ? place->node : 0);
	cell_share(row, "busy_ns", "BUSY", trace_cpu_busy_ns(cpu), false);
	cell_mode_share(row, "user_ns", "USER", ns[TRACE_USER]);
	cell_mode_share(row, "system_ns", "SYSTEM", ns[TRACE_SYSTEM]);
	cell_share(row, "irq_ns", "IRQ", ns[TRACE_HARDIRQ] + ns[TRACE_SOFTIRQ], true);
	cell_ns(row, "softirq_ns", NULL, ns[TRACE_SOFTIRQ]);
	cell_share(row, "steal_ns", "STEAL", ns[TRACE_STEAL], true);
	cell_share(row, "undivided_ns", "UNDIVIDED", ns[TRACE_UNDIVIDED], true);
	cell_share(row, "idle_ns", "IDLE", ns[TRACE_IDLE], true);
	cell_share(row, "unknown_ns", "UNSEEN", ns[TRACE_UNSEEN], true);
	cell_count(row, "switches", "SWITCHES", cpu->switches);
	cell_count(row, "migrations_in", "MIGRATED", cpu->migrations_in);
	cell_count(row, "migrations_out", NULL, cpu->migrations_out);
	cell_count(row, "runq_waits", NULL, cpu->runq.count);
	cell_ns(row, "runq_ns", "QUEUED", cpu->runq.total);
	cell_percentile(row, "runq_p50_ns", "P50", &cpu->runq, 50);
	cell_percentile(row, "runq_p90_ns", NULL, &cpu->runq, 90);
	cell_percentile(row, "runq_p99_ns", "P99", &cpu->runq, 99);
	cell_percentile(row, "runq_max_ns", "LONGEST", &cpu->runq, 100);
	cells_frequency(row, cpu);
	cell_count(row, "records", NULL, cpu->records);
	cell_rare_count(row, "lost", "LOST", cpu->lost);
	if (page_of(row)->brief)
		return;
	row_heading(row, "CPU %d", cpu->cpu);
	row_latency(row, "runq_histogram", "Waits for this CPU", &cpu->runq);
	row_idle_states(row, cpu);
}

static void section_cpus(struct row *row)
{
	struct table table = {
		.key = "cpus",
		.title = "CPUs, and the waits for them",
		.fill = fill_cpu,
		.sort = "busy_ns",
		.text_rows = CPU_ROWS,
		.text_details = DEVICES_DETAILED,
	};
	const struct trace_result *result = page_of(row)->result;

	/* Their own order reads best, as long as all of them fit. */
	if (result->cpus.count <= (page_of(row)->view->table.top ?:
					   page_of(row)->brief	 ? OVERVIEW_ROWS :
								   CPU_ROWS))
		table.sort = "cpu";
	page_list(row, &table, result->cpus.items, result->cpus.count);
}

const struct trace_section cpus_section = { "cpus", section_cpus };

static void fill_irq(struct row *row, const void *item)
{
	static const char *const kinds[] = { "hard", "soft", "ipi" };
	const struct trace_irq *irq = item;
	const char *pci = ki_names_irq_pci(page_of(row)->report->names, irq->number);

	cell_name(row, "kind", "KIND", kinds[irq->kind]);
	cell_id(row, "irq", "IRQ", irq->number);
	cell_name(row, "name", "NAME", irq->name);
	cell_id(row, "cpu", "CPU", irq->cpu);
	cell_count(row, "count", "COUNT", irq->count);
	cell_ns(row, "total_ns", "TOTAL", irq->total_ns);
	cell_percent(row, NULL, "OF CPU", irq->total_ns, page_span(row));
	cell_mean(row, "mean_ns", "AVERAGE", irq->total_ns, irq->count);
	cell_ns(row, "max_ns", "LONGEST", irq->max_ns);
	cell_text(row, "pci", "DEVICE", irq->kind == TRACE_IRQ_HARD ? pci : NULL);
}

static void section_irqs(struct row *row)
{
	static const struct table table = {
		.key = "irqs",
		.title = "Interrupts",
		.fill = fill_irq,
		.sort = "total_ns",
		.text_rows = SECTION_ROWS,
	};
	const struct trace_result *result = page_of(row)->result;

	page_list(row, &table, result->irqs.items, result->irqs.count);
}

const struct trace_section irqs_section = { "irqs", section_irqs, .is_minor = true };

void cells_requests(struct row *row, const struct trace_tally *requests)
{
	cells_io(row, &requests->io);
	cell_rare_count(row, "flushes", "FLUSHES", requests->flushes);
	cell_count(row, "requests", NULL, requests->count);
	cell_ns(row, "total_ns", "TIME", requests->total_ns);
	cell_mean(row, "mean_ns", "AVERAGE", requests->total_ns,
		  requests->count - requests->errors);
	cell_ns(row, "max_ns", "LONGEST", requests->max_ns);
}

static void cells_service(struct row *row, const struct trace_disk_op *op)
{
	cell_count(row, "sequential", NULL, op->sequential);
	cell_count(row, "random", NULL, op->random);
	cell_percent(row, NULL, "SEQ", op->sequential, op->sequential + op->random);
	cell_ns(row, "queue_ns", NULL, op->queue.total);
	cell_mean(row, "queue_mean_ns", "QUEUE", op->queue.total, op->queue.count);
	cell_percentile(row, "queue_p99_ns", NULL, &op->queue, 99);
	cell_percentile(row, "queue_max_ns", NULL, &op->queue, 100);
	cell_ns(row, "service_ns", NULL, op->service.total);
	cell_mean(row, "service_mean_ns", "SERVICE", op->service.total, op->service.count);
	cell_percentile(row, "service_p50_ns", "P50", &op->service, 50);
	cell_percentile(row, "service_p90_ns", NULL, &op->service, 90);
	cell_percentile(row, "service_p99_ns", "P99", &op->service, 99);
	cell_percentile(row, "service_max_ns", "LONGEST", &op->service, 100);
}

struct operation {
	const char *name;
	const struct trace_disk_op *op;
};

static void fill_operation(struct row *row, const void *item)
{
	const struct operation *operation = item;
	const struct trace_disk_op *op = operation->op;

	cell_name(row, "op", "", operation->name);
	cell_count(row, "count", "REQUESTS", op->count);
	cell_bytes(row, "bytes", "BYTES", op->bytes);
	cell_bytes(row, "mean_bytes", "AVERAGE", op->bytes / op->count);
	cells_service(row, op);
}

static void row_operations(struct row *row, const struct trace_disk *disk)
{
	static const struct table table = {
		.key = "operations",
		.title = "",
		.fill = fill_operation,
		.item_size = sizeof(struct operation),
		.whole = true,
	};
	struct operation operations[TRACE_OPS];
	size_t count = 0;

	for (int op = 0; op < TRACE_OPS; op++)
		if (disk->ops[op].count)
			operations[count++] =
				(struct operation){ trace_op_names[op], &disk->ops[op] };
	row_list(row, &table, operations, count);
}

static void fill_disk_user(struct row *row, const void *item)
{
	const struct trace_tally *requests = item;

	cells_task(row, requests->top_task);
	cells_requests(row, requests);
}

static void fill_disk(struct row *row, const void *item)
{
	static const struct table users = {
		.key = "tasks",
		.title = "By task",
		.fill = fill_disk_user,
		.sort = "total_ns",
		.text_rows = NESTED_ROWS,
	};
	const struct trace_disk *disk = item;
	const struct trace_disk_op *reads = &disk->ops[TRACE_READ],
				   *writes = &disk->ops[TRACE_WRITE];
	struct trace_disk_op all = trace_disk_total(disk);
	struct figure dev = trace_dev_text(disk->dev);

	cell_name(row, "dev", "DEVICE", dev.text);
	cell_text(row, "name", "NAME", disk->name);
	cell_text(row, "pci", NULL, disk->pci);
	cells_io(row, &(struct trace_io_totals){ reads->count, writes->count, reads->bytes,
						 writes->bytes });
	cell_rare_count(row, "flushes", "FLUSHES", disk->ops[TRACE_FLUSH].count);
	cell_count(row, "others", NULL, all.count - reads->count - writes->count);
	cell_rare_count(row, "unknown_requests", "UNKNOWN", disk->unknown_requests);
	cell_rare_count(row, "requeues", "REQUEUED", disk->requeues);
	cell_share(row, "busy_ns", "BUSY", disk->busy_ns, false);
	cell_count(row, "max_in_flight", NULL, disk->max_in_flight);
	cells_service(row, &all);
	if (page_of(row)->brief)
		return;
	row_heading(row, "%s%s%s", disk->name ?: dev.text, disk->pci ? " on " : "",
		    disk->pci ?: "");
	row_operations(row, disk);
	row_list(row, &users, disk->users.items, disk->users.count);
	row_latency(row, "service_histogram", "Service time", &all.service);
	row_latency(row, "queue_histogram", NULL, &all.queue);
	row_sizes(row, "size_histogram", "Request size", &all.size);
}

static void section_disks(struct row *row)
{
	static const struct table table = {
		.key = "disks",
		.title = "Disks",
		.fill = fill_disk,
		.sort = "busy_ns",
		.text_rows = SECTION_ROWS,
		.text_details = DEVICES_DETAILED,
	};
	const struct trace_result *result = page_of(row)->result;

	page_list(row, &table, result->disks.items, result->disks.count);
}

const struct trace_section disks_section = { "disks", section_disks };
