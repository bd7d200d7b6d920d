// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/copies.h"

#include <fnmatch.h>
#include <link.h>
#include <sys/auxv.h>

#include "collect/procfs.h"
#include "daemon/mapped.h"
#include "daemon/moved_code.h"
#include "recording/digest.h"

/* A program of the user's own is apt to be rebuilt, so one of modest size is copied at once. */
#define MODEST_SIZE (4 << 20)
#define CLOCK_SLACK_S 2
#define MAX_VDSO_SIZE (1 << 20)
/* Code is moved early or onto huge pages, whereas a JIT compiler maps pages without end. */
#define EARLY_MAPPINGS 16
#define HUGE_PAGE_SIZE (2 << 20)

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
	copies->runtimes = (struct runtimes){ copies->unwinder, terms->collector, terms->sink };
	if (!ret)
		ret = copier_start(&copies->copier, copies->dir, terms->budget, terms->min_free,
				   err);
	if (!ret && (terms->samples_kernel || terms->trace_tag))
		ret = kernel_copy_begin(&copies->kernel, copies->dir, terms->run, terms->trace_tag,
					err);
	return ret;
}

/* We have only the 64-bit vDSO ourselves. The process may have gone, and then a later one serves.
 */
static bool copy_vdso_32(const struct dir *dir, const struct rec_mmap *mapping)
{
	__auto_close int fd = open(proc_path(mapping->h.pid, "mem").text, O_RDONLY | O_CLOEXEC);
	__auto_free u8 *image = mapping->length <= MAX_VDSO_SIZE ? malloc(mapping->length) : NULL;
	struct err ignored;

	return fd >= 0 && image && mapping->length >= EI_NIDENT &&
	       pread(fd, image, mapping->length, mapping->start) == (ssize_t)mapping->length &&
	       !memcmp(image, ELFMAG, SELFMAG) && image[EI_CLASS] == ELFCLASS32 &&
	       !dir_replace_file(dir, COPY_VDSO_32, image, mapping->length, &ignored);
}

static void see_vdso(struct copies *copies, const struct rec_mmap *mapping)
{
	bool is_64 = mapping->start >> 32;
	__auto_close int fd = -1;
	struct err ignored;

	if (copies->has_vdso[is_64] || (!is_64 && !copy_vdso_32(copies->dir, mapping)))
		return;
	copies->has_vdso[is_64] = true;
	fd = dir_open_file(copies->dir, is_64 ? COPY_VDSO : COPY_VDSO_32, &ignored);
	if (fd >= 0 && copies->unwinder)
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
	u64 earlier = map_get(&copies->compilers, pid);
	s64 own_pid;

	map_remember(&copies->compilers, pid, earlier + 1);
	if (earlier)
		return;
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

static void keep_binary(struct copies *copies, const struct rec_mmap *mapping, int fd)
{
	struct copy_job job = { COPY_NOW, binary_copy_name(mapping), fd, .directory = -1 };

	if (copies->unwinder)
		unwind_client_lend_file(copies->unwinder, mapping, fd);
	runtimes_see_file(&copies->runtimes, file_key(mapping), mapping, fd);
	if (!fstat(fd, &job.seen) && mapped_file_is_at_path(mapping, fd) &&
	    (is_system_file(mapping->path) || job.seen.st_size > MODEST_SIZE))
		job.path = strdup(mapping->path);
	if (job.path)
		job.kind = COPY_IF_DISPLACED;
	copier_add(copies->copier, &job);
}

static void keep_jitdump(struct copies *copies, const struct rec_mmap *mapping, int fd)
{
	struct copy_job job = { COPY_GROWING, .fd = fd, .directory = -1, .pid = mapping->h.pid };

	if (copies->unwinder)
		unwind_client_lend_file(copies->unwinder, mapping, fd);
	snprintf(job.name.text, sizeof(job.name.text), COPY_JITDUMP_FORMAT, job.pid);
	copier_add(copies->copier, &job);
}

static bool recall_digests(const struct copies *copies, u64 key, struct rec_mmap *mapping)
{
	u64 both = map_get(&copies->digests, key);

	mapping->code_digest = both;
	mapping->rest_digest = both >> 32;
	return both;
}

static void add_digests(struct copies *copies, struct rec_mmap *mapping, int fd)
{
	u64 key = file_key(mapping), version_key = hash_mix(key, file_version(fd)), both;

	if (!recall_digests(copies, version_key, mapping)) {
		struct file_digests digests = file_digests(fd);

		mapping->code_digest = digests.code;
		mapping->rest_digest = digests.rest;
	}
	both = (u64)mapping->rest_digest << 32 | mapping->code_digest;
	map_remember(&copies->digests, version_key, both);
	map_remember(&copies->digests, key, both);
}

/* Most mappings are of a file that we have seen. One stat() shows that it is still that file. */
static bool is_known(const struct copies *copies, struct rec_mmap *mapping)
{
	if (mapping->build_id_size &&
	    !recall_digests(copies, hash_mix(file_key(mapping), mapped_file_version(mapping)),
			    mapping))
		return false;
	if (map_get(&copies->files, file_key(mapping)))
		return true;
	mapping->code_digest = mapping->rest_digest = 0;
	return false;
}

/* Returns false if the mapping is not of an ELF file, and may be code that the process made. */
static bool see_file(struct copies *copies, struct rec_mmap *mapping)
{
	__auto_close int fd = -1;

	if (is_known(copies, mapping))
		return true;
	fd = mapped_file_open(mapping, copies->parents[mapping->h.pid % PARENT_SLOTS]);
	if (fd < 0) {
		recall_digests(copies, file_key(mapping), mapping);
		return mapping->build_id_size;
	}
	if (!fnmatch(JITDUMP_PATTERN, mapping->path, 0)) {
		map_remember(&copies->files, file_key(mapping), true);
		keep_jitdump(copies, mapping, take_fd(&fd));
		return true;
	}
	if (!holds_elf_file(fd, mapping->offset))
		return false;
	if (mapping->build_id_size)
		add_digests(copies, mapping, fd);
	if (!map_get(&copies->files, file_key(mapping))) {
		map_remember(&copies->files, file_key(mapping), true);
		keep_binary(copies, mapping, take_fd(&fd));
	}
	return true;
}

static bool may_be_moved_code(const struct copies *copies, const struct rec_mmap *mapping)
{
	return map_get(&copies->compilers, mapping->h.pid) < EARLY_MAPPINGS ||
	       !((mapping->start | mapping->length) % HUGE_PAGE_SIZE);
}

void copies_see_mapping(struct copies *copies, union mmap_buffer *buffer)
{
	struct rec_mmap *mapping = &buffer->mmap;
	bool has_path = mapping->path[0] == '/' && mapping->path[1] != '/';

	if (!strcmp(mapping->path, "[vdso]"))
		see_vdso(copies, mapping);
	else if (!strcmp(mapping->path, "[vsyscall]"))
		return;
	else if (has_path && see_file(copies, mapping))
		runtimes_see_mapping(&copies->runtimes, file_key(mapping), mapping);
	else if (may_be_moved_code(copies, mapping) && moved_code_restore(buffer))
		see_file(copies, mapping);
	else
		expect_perf_map(copies, mapping->h.pid);
}

void copies_see_task(struct copies *copies, const struct rec_header *record)
{
	const struct rec_fork *fork = (const void *)record;

	runtimes_see_task(&copies->runtimes, record);
	if (record->type != REC_FORK || record->pid != record->tid)
		return;
	copies->parents[record->pid % PARENT_SLOTS] = fork->parent_pid;
	map_remove(&copies->compilers, record->pid);
	/* A child may compile into the memory that it inherits, and so map none. */
	if (map_get(&copies->compilers, fork->parent_pid))
		expect_perf_map(copies, record->pid);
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
	map_free(&copies->digests);
	map_free(&copies->compilers);
	runtimes_free(&copies->runtimes);
}
