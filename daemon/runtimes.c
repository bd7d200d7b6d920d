// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/runtimes.h"

#include <fcntl.h>

#include "collect/procfs.h"
#include "collect/python/release.h"

struct runtime_file {
	bool is_jvm;
	struct python_process python; /* with link-time addresses */
	u64 code_offset, code_address;
};

static bool identify(struct runtimes *all, const struct exports *exports, const char *path,
		     struct runtime_file *file)
{
	struct err why;

	*file = (struct runtime_file){ exports_find(exports, "gHotSpotVMStructs"),
				       .code_offset = exports->code_offset,
				       .code_address = exports->code_address };
	if (file->is_jvm || !python_is_in(exports))
		return file->is_jvm;
	if (!python_describe(exports, &file->python, &why))
		return true;
	sink_warn(all->sink, "Python's own functions are not named for %s: %s", path, why.message);
	return false;
}

void runtimes_see_file(struct runtimes *all, u64 key, const struct rec_mmap *mapping, int fd)
{
	struct runtime_file file, *kept = NULL;
	struct exports exports;

	if (!all->unwinder || map_get(&all->files, key))
		return;
	exports_open(&exports, fd);
	if (identify(all, &exports, mapping->path, &file))
		kept = malloc(sizeof(*kept));
	exports_close(&exports);
	if (!kept)
		return;
	*kept = file;
	if (map_set_pointer(&all->files, key, kept))
		free(kept);
}

static void lend_memory(struct runtimes *all, const struct rec_mmap *mapping)
{
	__auto_close int fd = -1;

	if (map_get(&all->jvms, mapping->h.pid) == mapping->start)
		return;
	map_remember(&all->jvms, mapping->h.pid, mapping->start);
	if (!proc_is_ours()) {
		sink_warn(
			all->sink,
			"the methods of a JVM are not named, as /proc is not that of this PID namespace; mount it (unshare --mount-proc)");
		return;
	}
	fd = open(proc_path(mapping->h.pid, "mem").text, O_RDONLY | O_CLOEXEC);
	if (fd >= 0)
		unwind_client_lend_memory(all->unwinder, mapping, fd);
	else if (errno == EACCES || errno == EPERM)
		sink_warn(
			all->sink,
			"the methods of a JVM are not named, as its memory may not be read; run as root");
}

void runtimes_see_mapping(struct runtimes *all, u64 key, const struct rec_mmap *mapping)
{
	const struct runtime_file *file = map_get_pointer(&all->files, key);
	struct python_process python;
	u64 bias;

	if (!file || file->code_offset - mapping->offset >= mapping->length)
		return;
	if (file->is_jvm) {
		lend_memory(all, mapping);
		return;
	}
	bias = mapping->start - mapping->offset + file->code_offset - file->code_address;
	python = file->python;
	python.interpreters += bias;
	python.code_type += bias;
	collector_add_python(all->collector, mapping->h.pid, &python);
}

void runtimes_see_task(struct runtimes *all, const struct rec_header *record)
{
	if (record->pid == record->tid &&
	    (record->type == REC_EXIT ||
	     (record->type == REC_COMM && record->flags & REC_COMM_EXEC)))
		map_remove(&all->jvms, record->pid);
}

void runtimes_free(struct runtimes *all)
{
	map_for_each(&all->files, slot)
		free(slot->pointer);
	map_free(&all->files);
	map_free(&all->jvms);
}
