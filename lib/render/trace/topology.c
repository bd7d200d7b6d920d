// SPDX-License-Identifier: GPL-2.0-or-later
/* The CPUs summed by NUMA node, and by the core whose hyper-threads they are. */
#include "render/trace/page.h"

#define CORE_ROWS 32

struct cpu_group {
	s32 number, package;
	GString *cpus; /* "0-3,8" */
	s32 run_start, last; /* the latest run of consecutive CPUs, which is not in cpus yet */
	u64 count, busy_ns, irq_ns, runq_ns, shared_ns, migrations, migrations_across;
};

struct cpu_groups {
	ARRAY(struct cpu_group) list;
	struct map places;
};

static void end_run(struct cpu_group *group)
{
	g_string_append_printf(group->cpus, "%s%d", group->cpus->len ? "," : "", group->run_start);
	if (group->last != group->run_start)
		g_string_append_printf(group->cpus, "-%d", group->last);
}

static void add_cpu(struct cpu_groups *groups, s32 number, s32 package, const struct trace_cpu *cpu)
{
	u64 key = (u64)(u32)package << 32 | (u32)number, busy_ns = trace_cpu_busy_ns(cpu);
	struct cpu_group *group;

	if (!map_get(&groups->places, key)) {
		*array_push(&groups->list) =
			(struct cpu_group){ number, package, g_string_new(NULL), cpu->cpu };
		must(map_set(&groups->places, key, groups->list.count));
	}
	group = &groups->list.items[map_get(&groups->places, key) - 1];
	if (group->count++ && cpu->cpu != group->last + 1) {
		end_run(group);
		group->run_start = cpu->cpu;
	}
	group->last = cpu->cpu;
	group->busy_ns += busy_ns;
	group->irq_ns += cpu->mode_ns[TRACE_HARDIRQ] + cpu->mode_ns[TRACE_SOFTIRQ];
	group->runq_ns += cpu->runq.total;
	group->shared_ns += min(cpu->shared_ns, busy_ns);
	group->migrations += cpu->migrations_in;
	group->migrations_across += cpu->migrations_across;
}

static void cells_group(struct row *row, const struct cpu_group *group)
{
	cell_text(row, "cpus", "CPUS", group->cpus->str);
	cell_ns(row, "busy_ns", NULL, group->busy_ns);
	cell_percent(row, NULL, "BUSY", group->busy_ns, group->count * page_span(row));
	cell_rare_ns(row, "irq_ns", "IRQ", group->irq_ns);
	cell_ns(row, "runq_ns", "QUEUED", group->runq_ns);
	cell_ns(row, "shared_ns", NULL, group->shared_ns);
	cell_percent(row, NULL, "SHARED", group->shared_ns, group->busy_ns);
}

static void fill_node(struct row *row, const void *item)
{
	const struct cpu_group *node = item;

	cell_id(row, "node", "NODE", node->number);
	cells_group(row, node);
	cell_count(row, "migrations_in", "MIGRATED", node->migrations);
	cell_count(row, "migrations_across", "FROM OTHER NODES", node->migrations_across);
}

static void fill_core(struct row *row, const void *item)
{
	const struct cpu_group *core = item;

	cell_id(row, "package", "PACKAGE", core->package);
	cell_id(row, "core", "CORE", core->number);
	cells_group(row, core);
}

/* Lists the groups, and frees them. */
static void row_groups(struct row *row, const struct table *table, struct cpu_groups *groups)
{
	for (size_t i = 0; i < groups->list.count; i++)
		end_run(&groups->list.items[i]);
	row_list(row, table, groups->list.items, groups->list.count);
	for (size_t i = 0; i < groups->list.count; i++)
		g_string_free(groups->list.items[i].cpus, true);
	array_free(&groups->list);
	map_free(&groups->places);
}

static void fill_topology(struct row *row)
{
	static const struct table node_table = {
		.key = "nodes",
		.title = "NUMA nodes",
		.fill = fill_node,
		.item_size = sizeof(struct cpu_group),
		.sort = "node",
	};
	static const struct table core_table = {
		.key = "cores",
		.title = "Cores",
		.fill = fill_core,
		.item_size = sizeof(struct cpu_group),
		.sort = "shared_ns",
		.text_rows = CORE_ROWS,
	};
	const struct trace_page *page = page_of(row);
	struct cpu_groups nodes = { 0 }, cores = { 0 };
	bool guesses_nodes = false;

	for (size_t i = 0; i < page->result->cpus.count; i++) {
		const struct trace_cpu *cpu = page->result->cpus.items[i];
		const struct ki_cpu_place *place = ki_names_cpu(page->report->names, cpu->cpu);

		if (cpu->node >= 0)
			add_cpu(&nodes, cpu->node, 0, cpu);
		if (place && place->core >= 0)
			add_cpu(&cores, place->core, place->package, cpu);
		guesses_nodes |= place && place->node != cpu->node;
	}
	row_groups(row, &node_table, &nodes);
	if (guesses_nodes)
		row_note(row,
			 "  The trace does not list the nodes, so each package stands for one.");
	row_groups(row, &core_table, &cores);
	row_note(row, "  SHARED is the part of the busy time in which another thread of the same "
		      "core was busy too.");
}

const struct trace_section topology_section = { "topology", fill_topology, .only_by_name = true };
