// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/copies.h"

#include <fnmatch.h>
#include <link.h>
#include <sys/auxv.h>

#include "collect/procfs.h"
#include "daemon/mapped.h"

/* A program of the user's own is apt to be rebuilt, so one of modest size is copied at once. */
#define MODEST_SIZE (4 << 20)
#define CLOCK_SLACK_S 2

static int copy_vdso(const struct dir *dir, struct err *err)
{
	const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!image)
		return 0;
	return dir_replace_file(dir, COPY_VDSO, image,
				image->e_shoff + image->e_shnum * image->e_shentsize, err);
}

int copies_start(struct copies *copies, const struct copy_terms *terms, struct err *err)
{
	int ret = copy_vdso(copies->dir, err);

	copies->started = time(NULL);
	if (!ret)
		ret = copier_start(&copies->copier, copies->dir, terms->budget, terms->min_free,
				   err);
	if (!ret && (terms->samples_kernel || terms->trace_tag))
		ret = kernel_copy_begin(&copies->kernel, copies->dir, terms->run, terms->trace_tag,
					err);
	return ret;
}

static void lend_vdso(struct copies *copies, const struct rec_mmap *mapping)
{
	__auto_close int fd = -1;
	struct err ignored;

	if (!copies->unwinder || copies->lent_vdso)
		return;
	copies->lent_vdso = true;
	fd = dir_open_file(copies->dir, COPY_VDSO, &ignored);
	if (fd >= 0)
		unwind_client_lend_file(copies->unwinder, mapping, fd);
}

static time_t birth_time(s32 pid, time_t otherwise)
{
	s64 ticks = proc_stat_number(pid, STAT_START_TIME);
	struct timespec uptime;

	if (ticks < 0 || clock_gettime(CLOCK_BOOTTIME, &uptime))
		return otherwise;
	return time(NULL) - uptime.tv_sec + ticks / sysconf(_SC_CLK_TCK);
}

/* A JIT compiler names its code in /tmp/perf-PID.map, with the /tmp and the pid that it sees. */
static void expect_perf_map(struct copies *copies, s32 pid)
{
	struct copy_job job = { COPY_GROWING, .fd = -1, .pid = pid };
	s64 own_pid;

	if (map_get(&copies->compilers, pid))
		return;
	map_remember(&copies->compilers, pid, true);
	own_pid = proc_status_number(pid, "NSpid");
	if (asprintf(&job.path, "perf-%lld.map", own_pid > 0 ? own_pid : pid) < 0)
		return;
	snprintf(job.name.text, sizeof(job.name.text), COPY_PERF_MAP_FORMAT, pid);
	job.directory = open(proc_path(pid, "root/tmp").text,
			     O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (job.directory < 0)
		job.directory = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
	job.writer = proc_status_number(pid, "Uid");
	job.not_before = birth_time(pid, copies->started) - CLOCK_SLACK_S;
	copier_add(copies->copier, &job);
}

static bool is_system_file(const char *path)
{
	static const char *const directories[] = { "/usr/", "/lib", "/bin/", "/sbin/" };

	for (size_t i = 0; i < ARRAY_SIZE(directories); i++)
		if (!strncmp(path, directories[i], strlen(directories[i])))
			return true;
	return false;
}

static void keep_binary(struct copies *copies, const struct rec_mmap *mapping, int fd)
{
	struct copy_job job = { COPY_NOW, binary_copy_name(mapping), fd, .directory = -1 };

	if (copies->unwinder)
		unwind_client_lend_file(copies->unwinder, mapping, fd);
	if (!fstat(fd, &job.seen) && mapped_file_is_at_path(mapping, fd) &&
	    (is_system_file(mapping->path) || job.seen.st_size > MODEST_SIZE))
		job.path = strdup(mapping->path);
	if (job.path)
		job.kind = COPY_IF_DISPLACED;
	copier_add(copies->copier, &job);
}

/* A compiler announces its jitdump file by mapping it. */
static void keep_jitdump(struct copies *copies, s32 pid, int fd)
{
	struct copy_job job = { COPY_GROWING, .fd = fd, .directory = -1, .pid = pid };

	snprintf(job.name.text, sizeof(job.name.text), COPY_JITDUMP_FORMAT, pid);
	copier_add(copies->copier, &job);
}

static u64 file_key(const struct rec_mmap *mapping)
{
	struct copy_name name = binary_copy_name(mapping);
	u64 key = 0;

	for (const char *at = name.text; *at; at++)
		key = hash_mix(key, *at);
	for (const char *at = mapping->path; *at; at++)
		key = hash_mix(key, *at);
	return key;
}

static void see_file(struct copies *copies, struct rec_mmap *mapping)
{
	s32 pid = mapping->h.pid;
	__auto_close int fd = -1;

	if (map_get(&copies->files, file_key(mapping)))
		return;
	fd = mapped_file_open(mapping, copies->parents[pid % PARENT_SLOTS]);
	if (fd >= 0 && !fnmatch("*/jit-*.dump", mapping->path, 0)) {
		map_remember(&copies->files, file_key(mapping), true);
		keep_jitdump(copies, pid, take_fd(&fd));
	} else if (fd < 0 || !is_elf_file(fd)) {
		/* Some compilers keep their code in shared memory. */
		if (!mapping->build_id_size)
			expect_perf_map(copies, pid);
	} else if (!map_get(&copies->files, file_key(mapping))) {
		map_remember(&copies->files, file_key(mapping), true);
		keep_binary(copies, mapping, take_fd(&fd));
	}
}

void copies_see_mapping(struct copies *copies, struct rec_mmap *mapping)
{
	if (!strcmp(mapping->path, "[vdso]"))
		lend_vdso(copies, mapping);
	else if (mapping->path[0] == '/' && mapping->path[1] != '/')
		see_file(copies, mapping);
	else if (strcmp(mapping->path, "[vsyscall]"))
		expect_perf_map(copies, mapping->h.pid);
}

void copies_see_task(struct copies *copies, const struct rec_header *record)
{
	if (record->type != REC_FORK || record->pid != record->tid)
		return;
	copies->parents[record->pid % PARENT_SLOTS] = ((const struct rec_fork *)record)->parent_pid;
	map_remove(&copies->compilers, record->pid);
}

void copies_finish(struct copies *copies, struct sink *sink)
{
	struct err err;

	if (!copies->copier)
		return;
	copier_finish(take_ptr(copies->copier), sink);
	if (kernel_copy_end(&copies->kernel, &err))
		sink_warn(sink, "%s", err.message);
	map_free(&copies->files);
	map_free(&copies->compilers);
}
