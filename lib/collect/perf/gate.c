// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/perf/gate.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>

#include "collect/perf/access.h"
#include "collect/procfs.h"
#include "driver/bpf/gate.h"

/* Room for the processes that start while we attach. */
#define SPARE_IDS 1024
#define MIN_TASKS 16384U
#define MAX_LINKS 5

__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"gate_image_start: .incbin \"gate.bpf.o\"\n"
	"gate_image_end:\n"
	".popsection");
extern const char gate_image_start[] __attribute__((visibility("hidden")));
extern const char gate_image_end[] __attribute__((visibility("hidden")));

struct gate {
	struct bpf_object *object;
	struct bpf_link *links[MAX_LINKS];
	size_t link_count;
	struct gate_setup setup;
	bool follows_tasks;
	id_list ids; /* the keys of the map of that name */
	u32 cpu_count;
	struct gate_cpu cpus[];
};

static struct bpf_map *find_map(const struct gate *gate, const char *name)
{
	return bpf_object__find_map_by_name(gate->object, name);
}

static int map_fd(const struct gate *gate, const char *name)
{
	return bpf_map__fd(find_map(gate, name));
}

static struct bpf_program *find_program(const struct gate *gate, const char *name)
{
	return bpf_object__find_program_by_name(gate->object, name);
}

static bool keep_link(struct gate *gate, struct bpf_link *link)
{
	if (link)
		gate->links[gate->link_count++] = link;
	return link;
}

static bool attach(struct gate *gate, const char *program)
{
	return keep_link(gate, bpf_program__attach(find_program(gate, program)));
}

/* The table is allocated whole, which takes time, so it is only as large as is likely needed. */
static u32 table_size(void)
{
	struct sysinfo system;

	return sysinfo(&system) ? MIN_TASKS : MIN_TASKS + system.procs;
}

static bool resize(struct gate *gate, const char *map, u32 entries)
{
	return !bpf_map__set_max_entries(find_map(gate, map), entries);
}

static bool load(struct gate *gate, u32 id_count, bool narrows)
{
	static const char *const for_waits[] = { "on_resume", "on_finish_switch", "on_waking" };
	static const char *const for_tasks[] = { "on_free", "on_fork", "on_switch" };
	bool loaded;

	libbpf_set_print(NULL);
	gate->object =
		bpf_object__open_mem(gate_image_start, gate_image_end - gate_image_start, NULL);
	if (!gate->object)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(for_waits); i++)
		bpf_program__set_autoload(find_program(gate, for_waits[i]),
					  gate->setup.copies_waits);
	/* A kernel without kprobes refuses their programs. */
	if (access("/sys/bus/event_source/devices/kprobe", F_OK))
		bpf_program__set_autoload(find_program(gate, "on_finish_switch"), false);
	for (size_t i = 0; i < ARRAY_SIZE(for_tasks); i++)
		bpf_program__set_autoload(find_program(gate, for_tasks[i]), gate->follows_tasks);
	bpf_program__set_autoload(find_program(gate, "on_sample"), narrows);
	bpf_program__set_autoload(find_program(gate, "on_chosen_sample"), gate->setup.reads_python);
	loaded = resize(gate, "ids", id_count + SPARE_IDS) &&
		 resize(gate, "tasks", gate->follows_tasks ? table_size() : 1) &&
		 resize(gate, "pythons", gate->setup.reads_python ? PYTHON_MAX_PROCESSES : 1) &&
		 resize(gate, "frame_outputs", GATE_FRAME_OUTPUT(gate->cpu_count, 0)) &&
		 !bpf_map__set_initial_value(find_map(gate, ".rodata.setup"), &gate->setup,
					     sizeof(gate->setup)) &&
		 !bpf_object__load(gate->object);
	for (size_t i = 0; loaded && gate->follows_tasks && i < ARRAY_SIZE(for_tasks); i++)
		loaded = attach(gate, for_tasks[i]);
	return loaded;
}

/* Outside the initial namespace, BPF can give only the ids of tasks that are in our own. */
static bool can_know_by_id(const struct gate *gate, u32 id)
{
	struct stat namespace;

	return !gate->setup.namespace_inode || !proc_is_ours() ||
	       stat(proc_path(id, "ns/pid").text, &namespace) ||
	       namespace.st_ino == gate->setup.namespace_inode;
}

static bool add_ids(struct gate *gate, const id_list *ids, u32 kind)
{
	int map = map_fd(gate, "ids");

	for (size_t i = 0; i < ids->count; i++) {
		u32 key = ids->items[i] | kind;

		if (!can_know_by_id(gate, ids->items[i]) || id_list_add(&gate->ids, key) ||
		    bpf_map_update_elem(map, &key, &(u8){ 1 }, BPF_ANY))
			return false;
	}
	return true;
}

static bool add_chosen_tasks(struct gate *gate, const struct source_setup *setup)
{
	const struct collect_filter *filter = &setup->config->filter;
	__auto_ids id_list latest = { 0 };

	if (gate->setup.has_cgroup &&
	    bpf_map_update_elem(map_fd(gate, "cgroup"), &(u32){ 0 }, &setup->cgroup_fd, BPF_ANY))
		return false;
	if (!add_ids(gate, &setup->family, 0) || !add_ids(gate, &filter->tids, GATE_THREAD))
		return false;
	/* The gate sees each fork from here on. Some may have come since the family was listed. */
	return filter->on_exec ||
	       (!proc_family(&filter->pids, &latest) && add_ids(gate, &latest, 0));
}

struct gate *gate_open(const struct source_setup *setup, struct gate_uses uses)
{
	const id_list *tids = &setup->config->filter.tids;
	struct stat namespace;
	struct gate *gate;
	struct err ignored;
	int cpu_count;

	if (perf_check_right(PERF_ALL_TASKS, &ignored))
		return NULL;
	cpu_count = libbpf_num_possible_cpus();
	gate = cpu_count > 0 ? calloc(1, sizeof(*gate) + cpu_count * sizeof(*gate->cpus)) : NULL;
	if (!gate)
		return NULL;
	gate->cpu_count = cpu_count;
	gate->setup.chooses_all = !filter_has_tasks(&setup->config->filter);
	gate->follows_tasks = uses.narrows || uses.picks_waits;
	gate->setup.copies_waits = uses.picks_waits;
	gate->setup.reads_python = uses.reads_python;
	gate->setup.has_cgroup = uses.picks_waits && setup->cgroup_fd >= 0;
	gate->setup.has_threads = tids->count > 0;
	/* The collector filters the samples of whole CPUs again. */
	gate->setup.opens_when_full = setup->whole_cpus;
	if (proc_inner_namespace(&namespace)) {
		gate->setup.namespace_dev = namespace.st_dev;
		gate->setup.namespace_inode = namespace.st_ino;
	}
	if (load(gate, setup->family.count + tids->count, uses.narrows) &&
	    (!gate->follows_tasks || add_chosen_tasks(gate, setup)))
		return gate;
	gate_close(gate);
	return NULL;
}

void gate_detach(struct gate *gate)
{
	while (gate && gate->link_count)
		bpf_link__destroy(gate->links[--gate->link_count]);
}

void gate_close(struct gate *gate)
{
	if (!gate)
		return;
	gate_detach(gate);
	bpf_object__close(gate->object);
	array_free(&gate->ids);
	free(gate);
}

int gate_program(const struct gate *gate, bool narrows)
{
	return max(bpf_program__fd(find_program(gate, narrows ? "on_sample" : "on_chosen_sample")),
		   -1);
}

void gate_forget_ended(struct gate *gate)
{
	for (size_t i = gate->ids.count; i--;) {
		u32 *key = &gate->ids.items[i];

		if (!kill(*key & ~GATE_THREAD, 0) || errno != ESRCH)
			continue;
		bpf_map_delete_elem(map_fd(gate, "ids"), key);
		*key = gate->ids.items[--gate->ids.count];
	}
}

u64 gate_switches(const struct gate *gate, u32 cpu)
{
	return cpu < gate->cpu_count ? gate->cpus[cpu].switches : 0;
}

bool gate_update(struct gate *gate)
{
	u32 first = 0, is_full = 0;

	bpf_map_lookup_elem(map_fd(gate, "cpus"), &first, gate->cpus);
	bpf_map_lookup_elem(map_fd(gate, ".bss"), &first, &is_full);
	return !is_full;
}

static bool attach_kprobe(struct gate *gate, const char *function)
{
	return keep_link(gate, bpf_program__attach_kprobe(find_program(gate, "on_finish_switch"),
							  false, function));
}

/* The compiler often gives finish_task_switch() a suffix. */
bool gate_hook_waits(struct gate *gate)
{
	return (attach(gate, "on_resume") || attach_kprobe(gate, "finish_task_switch.isra.0") ||
		attach_kprobe(gate, "finish_task_switch")) &&
	       attach(gate, "on_waking");
}

void gate_set_output(const struct gate *gate, u32 cpu, int event_fd)
{
	bpf_map_update_elem(map_fd(gate, "outputs"), &cpu, &event_fd, BPF_ANY);
}

void gate_set_wait_shift(const struct gate *gate, u32 shift)
{
	bpf_map_update_elem(map_fd(gate, ".data"), &(u32){ 0 }, &shift, BPF_ANY);
}

int gate_list_threads(const struct gate *gate, struct map *left_at)
{
	int map = map_fd(gate, "tasks");
	struct gate_task task;
	u64 key = 0;

	/* The walk starts over when its key has just been deleted, so it needs a bound. */
	for (u32 left = 2 * bpf_map__max_entries(find_map(gate, "tasks"));
	     left && !bpf_map_get_next_key(map, &key, &key); left--)
		if (!bpf_map_lookup_elem(map, &key, &task) &&
		    map_set(left_at, task.tid, task.left_at + 1))
			return -ENOMEM;
	return 0;
}

bool gate_reads_python(const struct gate *gate)
{
	return gate && gate->setup.reads_python;
}

void gate_set_frame_output(const struct gate *gate, u32 cpu, bool is_of_waits, int event_fd)
{
	bpf_map_update_elem(map_fd(gate, "frame_outputs"),
			    &(u32){ GATE_FRAME_OUTPUT(cpu, is_of_waits) }, &event_fd, BPF_ANY);
}

int gate_set_python(const struct gate *gate, u32 pid, const struct python_process *process)
{
	int map = map_fd(gate, "pythons");

	return process ? bpf_map_update_elem(map, &pid, process, BPF_ANY) :
			 bpf_map_delete_elem(map, &pid);
}
