// SPDX-License-Identifier: GPL-2.0-or-later
/* perf's records of mappings, names, forks and exits, as task events. */
#include "import/perf/converter.h"

/* The build's headers may lack this. */
#define MISC_MMAP_BUILD_ID (1 << 14)
#define MMAP2_IDENTITY_SIZE 24

union task_event {
	struct rec_header h;
	struct rec_mmap mmap;
	struct rec_comm comm;
	struct rec_fork fork;
	u8 room[sizeof(struct rec_mmap) + PATH_MAX + sizeof(u64)];
};

static void read_identity(struct rec_mmap *mmap, u16 misc, struct cursor identity)
{
	u32 major;

	if (misc & MISC_MMAP_BUILD_ID) {
		mmap->build_id_size = min((u8)cursor_u32(&identity), (u8)sizeof(mmap->build_id));
		cursor_copy(identity, mmap->build_id, sizeof(mmap->build_id));
		return;
	}
	major = cursor_u32(&identity);
	mmap->dev = KI_DEV(major, cursor_u32(&identity));
	mmap->inode = cursor_u64(&identity);
}

static void read_mapping(const struct perf_file *file, const struct perf_record *record,
			 struct cursor *body, struct rec_mmap *mmap)
{
	const struct perf_build_id *listed;
	const char *path;
	size_t length;

	*mmap = (struct rec_mmap){ .h = { REC_MMAP, .time = record->time } };
	mmap->h.pid = cursor_u32(body);
	mmap->h.tid = cursor_u32(body);
	mmap->start = cursor_u64(body);
	mmap->length = min(cursor_u64(body), ~mmap->start);
	mmap->offset = cursor_u64(body);
	if (record->header.type == PERF_RECORD_MMAP2) {
		read_identity(mmap, record->header.misc, cursor_split(body, MMAP2_IDENTITY_SIZE));
		cursor_u64(body); /* the protection and the flags */
	}
	path = cursor_text(body);
	length = min(strlen(path), (size_t)PATH_MAX - 1);
	mmap->h.size = REC_ROUND(offsetof(struct rec_mmap, path) + length + 1);
	strncpy(mmap->path, path, mmap->h.size - offsetof(struct rec_mmap, path));
	mmap->path[length] = '\0';
	listed = mmap->build_id_size || *path != '/' ? NULL :
						       g_hash_table_lookup(file->build_ids, path);
	if (listed) {
		mmap->build_id_size = listed->size;
		memcpy(mmap->build_id, listed->bytes, sizeof(mmap->build_id));
	}
}

static void read_name(const struct perf_record *record, struct cursor *body, struct rec_comm *comm)
{
	*comm = (struct rec_comm){ { REC_COMM, 0, sizeof(*comm), record->time } };
	comm->h.pid = cursor_u32(body);
	comm->h.tid = cursor_u32(body);
	g_strlcpy(comm->comm, cursor_text(body), sizeof(comm->comm));
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		comm->h.flags = REC_COMM_EXEC;
}

static void read_fork(const struct perf_record *record, struct cursor *body, struct rec_fork *fork)
{
	u16 type = record->header.type == PERF_RECORD_FORK ? REC_FORK : REC_EXIT;

	*fork = (struct rec_fork){ { type, 0, sizeof(*fork), record->time } };
	fork->h.pid = cursor_u32(body);
	fork->parent_pid = cursor_u32(body);
	fork->h.tid = cursor_u32(body);
	fork->parent_tid = cursor_u32(body);
}

/* Returns false for a mapping that is not a process's code. */
static bool see_mapping(struct converter *converter, u16 misc, const struct rec_mmap *mapping)
{
	u16 mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (mode == PERF_RECORD_MISC_KERNEL)
		perf_kernel_add_mapping(&converter->kernel, mapping);
	if (mode != PERF_RECORD_MISC_USER || misc & PERF_RECORD_MISC_MMAP_DATA)
		return false;
	if (misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT)
		manifest_warn(
			&converter->manifest,
			"perf gave up listing the mappings of a process, so names may be missing; give perf record a larger --proc-map-timeout");
	perf_copies_see(&converter->copies, mapping);
	return true;
}

/* Only the program's name is kept, since its arguments may hold passwords. */
static void note_command(struct converter *converter, const struct rec_comm *comm)
{
	for (size_t i = 0; i < converter->file.events.count && !*converter->manifest.command; i++)
		if (converter->file.events.items[i]->attr.enable_on_exec)
			manifest_set_text(converter->manifest.command, comm->comm);
}

int convert_task_event(struct converter *converter, const struct perf_record *record,
		       struct err *err)
{
	u32 type = record->header.type;
	u16 misc = record->header.misc;
	struct cursor body = record->body;
	union task_event event;

	if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
		read_mapping(&converter->file, record, &body, &event.mmap);
	else if (type == PERF_RECORD_COMM)
		read_name(record, &body, &event.comm);
	else if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT)
		read_fork(record, &body, &event.fork);
	else
		return 0;
	if (body.failed) {
		converter->invalid++;
		return 0;
	}
	if (event.h.type == REC_MMAP && !see_mapping(converter, misc, &event.mmap))
		return 0;
	/* perf makes up a fork for each task that was there before it, and then lists its mappings.
	 */
	if (event.h.type == REC_FORK && (!record->time || misc & PERF_RECORD_MISC_FORK_EXEC))
		return 0;
	if (event.h.type == REC_COMM && event.h.flags & REC_COMM_EXEC &&
	    !*converter->manifest.command)
		note_command(converter, &event.comm);
	if (converter->unwinder)
		unwinder_feed(converter->unwinder, &event.h);
	perf_trace_task_event(converter->trace, &event.h, record->cpu);
	return stream_write(converter->tasks, &event.h, err);
}
