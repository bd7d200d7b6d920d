// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/snapshot.h"

#include "base/file.h"
#include "collect/procfs.h"

#define DELETED " (deleted)"

void mmap_set_path(union mmap_buffer *buffer, const char *path)
{
	size_t length = strnlen(path, PATH_MAX - 1), mark = strlen(DELETED);

	if (length > mark && !strcmp(path + length - mark, DELETED))
		length -= mark;
	memcpy(buffer->mmap.path, path, length);
	buffer->mmap.h.type = REC_MMAP;
	buffer->mmap.h.size = REC_ROUND(offsetof(struct rec_mmap, path) + length + 1);
}

bool mmap_parse_line(char *line, union mmap_buffer *buffer, bool *is_executable)
{
	struct rec_mmap *mmap = &buffer->mmap;
	u64 start = strtoull(line, &line, 16), end, major;

	end = strtoull(line + 1, &line, 16);
	if (strlen(line) < strlen(" rwxp "))
		return false;
	*is_executable = line[3] == 'x';
	memset(buffer, 0, sizeof(*buffer));
	mmap->start = start;
	mmap->length = end - start;
	mmap->offset = strtoull(line + 5, &line, 16);
	major = strtoull(line, &line, 16);
	mmap->dev = KI_DEV(major, strtoul(line + 1, &line, 16));
	mmap->inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	line[strcspn(line, "\n")] = 0;
	mmap_set_path(buffer, *line && strncmp(line, "[anon:", 6) ? line : "//anon");
	return true;
}

/* Returns 1 if the thread has no mappings, as a leader that ended before the others has not. */
static int snapshot_mappings(struct sink *sink, struct rec_header about, u32 tid, struct err *err)
{
	__auto_fclose FILE *maps = NULL;
	char line[PATH_MAX + 256];
	int ret = 1;

	snprintf(line, sizeof(line), "/proc/%d/task/%u/maps", about.pid, tid);
	maps = fopen(line, "re");
	while (maps && ret >= 0 && fgets(line, sizeof(line), maps)) {
		union mmap_buffer buffer;
		bool is_executable;

		if (!mmap_parse_line(line, &buffer, &is_executable) || !is_executable)
			continue;
		buffer.mmap.h.time = about.time;
		buffer.mmap.h.pid = about.pid;
		buffer.mmap.h.tid = about.tid;
		ret = sink->record(sink, &buffer.mmap.h, err);
	}
	return ret;
}

static int snapshot_name(struct sink *sink, u32 pid, u32 tid, u64 time, struct err *err)
{
	struct rec_comm comm = { { REC_COMM, 0, sizeof(comm), time, pid, tid } };
	__auto_close int fd = -1;
	char text[128];
	ssize_t size;

	snprintf(text, sizeof(text), "/proc/%u/task/%u/comm", pid, tid);
	fd = open(text, O_RDONLY | O_CLOEXEC);
	size = fd < 0 ? 0 : read_all(fd, text, sizeof(text));
	if (size <= 0)
		return 0;
	/* The kernel ends the name with a newline, but the name may hold others. */
	memcpy(comm.comm, text, min((size_t)size, sizeof(comm.comm)) - 1);
	return sink->record(sink, &comm.h, err);
}

int snapshot_cgroup(struct sink *sink, u32 pid, u64 time, struct err *err)
{
	union {
		struct rec_cgroup cgroup;
		char room[sizeof(struct rec_cgroup) + PATH_MAX];
	} buffer = { .room = { 0 } };
	struct rec_cgroup *cgroup = &buffer.cgroup;

	if (!proc_cgroup(pid, cgroup->path, PATH_MAX))
		return 0;
	cgroup->h = (struct rec_header){
		REC_CGROUP, 0, REC_ROUND(sizeof(*cgroup) + strlen(cgroup->path) + 1), time, pid, pid
	};
	return sink->record(sink, &cgroup->h, err);
}

int snapshot_process(struct sink *sink, u32 pid, u64 time, struct err *err)
{
	struct rec_header about = { .time = time, .pid = pid, .tid = pid };
	__auto_ids id_list threads = { 0 };
	bool mapped = false;
	int ret = proc_threads(pid, &threads) ? fail_memory(err) : 0;

	for (size_t i = 0; ret >= 0 && i < threads.count; i++) {
		ret = snapshot_name(sink, pid, threads.items[i], time, err);
		if (!ret && !mapped) {
			ret = snapshot_mappings(sink, about, threads.items[i], err);
			mapped = !ret;
		}
	}
	return ret < 0 ? ret : snapshot_cgroup(sink, pid, time, err);
}
