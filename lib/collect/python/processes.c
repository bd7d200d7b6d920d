// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/python/processes.h"

#include <bpf/btf.h>

#include "collect/bpf/hazard.h"
#include "collect/driver/driver.h"

#define UNNAMED "Python's own functions are not named"

/* Adds a member's offset to *offset, and returns its type. Any failure gives a negative type. */
static int find_member(const struct btf *btf, int type_id, const char *name, u32 *offset)
{
	const struct btf_type *type = type_id > 0 ? btf__type_by_id(btf, type_id) : NULL;

	for (u32 i = 0; type && btf_is_struct(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = btf_members(type) + i;

		if (!strcmp(btf__name_by_offset(btf, member->name_off), name)) {
			*offset += btf_member_bit_offset(type, i) / 8;
			return btf__resolve_type(btf, member->type);
		}
	}
	return -ENOENT;
}

/* Parsing BTF takes some milliseconds, which only a run that meets a Python has to spend. */
static u32 find_task_fs_base(void)
{
	struct btf *btf = btf__load_vmlinux_btf();
	int type = btf ? btf__find_by_name_kind(btf, "task_struct", BTF_KIND_STRUCT) : -ENOENT;
	u32 offset = 0;

	type = find_member(btf, find_member(btf, type, "thread", &offset), "fsbase", &offset);
	btf__free(btf);
	return type < 0 ? 0 : offset;
}

static void check_gate(struct python_processes *all)
{
	struct err why;

	all->gate_was_checked = true;
	if (bpf_check_user_reads(&why))
		sink_warn(all->sink, UNNAMED ": %s", why.message);
	else if (!gate_reads_python(all->gate))
		sink_warn(all->sink, UNNAMED ", as BPF programs cannot be loaded; run as root");
	else if (!(all->task_fs_base = find_task_fs_base()))
		sink_warn(all->sink, UNNAMED ", as this kernel has no BTF; use the driver");
}

static int publish(const struct python_processes *all, u32 pid,
		   const struct python_process *process)
{
	int by_gate = all->task_fs_base ? gate_set_python(all->gate, pid, process) : 0;

	return (all->driver ? driver_source_set_python(all->driver, pid, process) : 0) ?: by_gate;
}

static void forget(struct python_processes *all, u32 pid)
{
	struct python_process *process = map_get_pointer(&all->by_pid, pid);

	if (!process)
		return;
	publish(all, pid, NULL);
	map_remove(&all->by_pid, pid);
	free(process);
}

void python_processes_add(struct python_processes *all, u32 pid,
			  const struct python_process *process)
{
	struct python_process *own = map_get_pointer(&all->by_pid, pid);

	if (all->needs_gate && !all->gate_was_checked)
		check_gate(all);
	if (!own && (own = malloc(sizeof(*own))) && map_set_pointer(&all->by_pid, pid, own))
		free(take_ptr(own));
	if (own) {
		*own = *process;
		own->task_fs_base = all->task_fs_base;
	}
	if (!own || publish(all, pid, own))
		sink_warn(all->sink,
			  UNNAMED " in every process, as there were too many; record fewer");
}

void python_processes_see(struct python_processes *all, const struct rec_header *task_event)
{
	const struct rec_fork *fork = (const void *)task_event;
	const struct python_process *parent;
	u16 type = task_event->type;

	if (!all->by_pid.count || task_event->pid != task_event->tid)
		return;
	if (type == REC_FORK || type == REC_EXIT ||
	    (type == REC_COMM && task_event->flags & REC_COMM_EXEC))
		forget(all, task_event->pid);
	parent = type == REC_FORK ? map_get_pointer(&all->by_pid, fork->parent_pid) : NULL;
	if (parent)
		python_processes_add(all, task_event->pid, parent);
}

void python_processes_free(struct python_processes *all)
{
	map_for_each(&all->by_pid, slot)
		free(slot->pointer);
	map_free(&all->by_pid);
}
