// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/copies.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/sendfile.h>

#include "recording/copies.h"
#include "symbols/images.h"

#define VDSO_PATH "[vdso]"
#define JITDUMP_MAGIC "DTiJ"
#define MAX_COPY_BYTES (4ULL << 30)

int perf_cache_open(const struct perf_build_id *id, const char *name)
{
	const char *chosen = g_getenv("PERF_BUILDID_DIR");
	g_autofree char *usual = g_build_filename(g_get_home_dir(), ".debug", NULL), *path = NULL;
	char hex[2 * PERF_BUILD_ID_SIZE + 1];

	if (!id->size)
		return -ENOENT;
	build_id_format(hex, id->bytes, id->size);
	path = g_strdup_printf("%s/.build-id/%.2s/%s/%s", chosen ?: usual, hex, hex + 2, name);
	return open_in_root(NULL, path);
}

static bool is_first_sight(struct perf_copies *copies, const char *name)
{
	if (!copies->seen)
		copies->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return g_hash_table_add(copies->seen, g_strdup(name));
}

static void copy_file(struct perf_copies *copies, int from, const char *name, const char *what)
{
	__auto_close int to = -1;
	struct stat status;
	struct err err;
	off_t done = 0;

	if (fstat(from, &status) || (u64)status.st_size > MAX_COPY_BYTES)
		return;
	to = dir_create_file(copies->kernel->import->output, name, &err);
	while (to >= 0 && done < status.st_size)
		if (sendfile(to, from, &done, status.st_size - done) <= 0)
			break;
	if (done < status.st_size)
		manifest_warn(copies->kernel->file->manifest,
			      "cannot make a temporary copy of %s, so names may be missing: %s",
			      what, strerror(errno));
}

static struct perf_build_id build_id_of(const struct rec_mmap *mapping)
{
	struct perf_build_id id = { mapping->build_id_size };

	memcpy(id.bytes, mapping->build_id, sizeof(id.bytes));
	return id;
}

static bool is_in_place(const struct perf_copies *copies, const struct rec_mmap *mapping)
{
	struct binary *binary =
		binary_open(open_in_root(copies->kernel->import->symbols.root, mapping->path));
	char hex[2 * PERF_BUILD_ID_SIZE + 1];
	bool is_same;

	build_id_format(hex, mapping->build_id, mapping->build_id_size);
	is_same = binary && g_str_has_prefix(binary->build_id, hex);
	binary_close(binary);
	return is_same;
}

static void keep_binary(struct perf_copies *copies, const struct rec_mmap *mapping)
{
	struct perf_build_id id = build_id_of(mapping);
	struct copy_name name = binary_copy_name(mapping);
	__auto_close int fd = is_first_sight(copies, name.text) ? perf_cache_open(&id, "elf") : -1;

	if (fd >= 0 && !is_in_place(copies, mapping))
		copy_file(copies, fd, name.text, mapping->path);
}

/* A kernel gives all of its 64-bit processes the same vDSO. */
static void keep_vdso(struct perf_copies *copies)
{
	const struct perf_kernel *kernel = copies->kernel;
	const struct perf_build_id *id = g_hash_table_lookup(kernel->file->build_ids, VDSO_PATH);
	const ElfW(Ehdr) *own = (const void *)getauxval(AT_SYSINFO_EHDR);
	__auto_close int fd = id ? perf_cache_open(id, "vdso") : -1;
	struct err ignored;

	if (fd >= 0)
		copy_file(copies, fd, COPY_VDSO, VDSO_PATH);
	else if (own && perf_kernel_is_running(kernel))
		dir_replace_file(kernel->import->output, COPY_VDSO, own,
				 own->e_shoff + (size_t)own->e_shnum * own->e_shentsize, &ignored);
}

/* A pid means something only on its own host. In /tmp, anybody could have left a file or a link. */
static int open_compilers_file(const struct perf_copies *copies, const char *path)
{
	const struct perf_file *file = copies->kernel->file;
	const char *root = copies->kernel->import->symbols.root;
	bool is_there = root || !strcmp(file->manifest->host, g_get_host_name());
	__auto_close int fd = is_there ? open_in_root(root, path) : -1;
	struct stat status, entry;

	if (fd < 0 || fstat(fd, &status))
		return -ENOENT;
	if (root || (!lstat(path, &entry) && entry.st_ino == status.st_ino && entry.st_nlink == 1 &&
		     (!status.st_uid || status.st_uid == geteuid() ||
		      status.st_uid == file->status.st_uid)))
		return take_fd(&fd);
	manifest_warn(
		file->manifest,
		"%s is a link or another user's, so its names are not used; if you trust it, put a copy in its place",
		path);
	return -EPERM;
}

static void keep_perf_map(struct perf_copies *copies, s32 pid)
{
	g_autofree char *name = g_strdup_printf(COPY_PERF_MAP_FORMAT, pid);
	g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", pid);
	__auto_close int fd = is_first_sight(copies, name) ? open_compilers_file(copies, path) : -1;

	if (fd >= 0)
		copy_file(copies, fd, name, path);
}

/* Its times are CLOCK_MONOTONIC, which perf uses only when it is asked to. */
static void keep_jitdump(struct perf_copies *copies, const struct rec_mmap *mapping)
{
	const struct perf_file *file = copies->kernel->file;
	const struct perf_event_attr *attr = &file->events.items[0]->attr;
	g_autofree char *name = g_strdup_printf(COPY_JITDUMP_FORMAT, mapping->h.pid);
	__auto_close int fd =
		is_first_sight(copies, name) ? open_compilers_file(copies, mapping->path) : -1;
	char magic[sizeof(JITDUMP_MAGIC)] = "";

	if (fd < 0 || pread(fd, magic, sizeof(magic) - 1, 0) < 0 || strcmp(magic, JITDUMP_MAGIC))
		return;
	if (attr->use_clockid && attr->clockid == CLOCK_MONOTONIC)
		copy_file(copies, fd, name, mapping->path);
	else
		manifest_warn(
			file->manifest,
			"%s is on another clock, so its names are not used; add -k mono to perf record",
			mapping->path);
}

/* Some compilers keep their code in shared memory, which has a path. */
static bool may_be_compiled_code(const char *path)
{
	static const char *const prefixes[] = { "//anon", "[anon",   "[heap]", "/anon_hugepage",
						"/dev/",  "/memfd:", "/SYSV" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (g_str_has_prefix(path, prefixes[i]))
			return true;
	return g_str_has_suffix(path, " (deleted)");
}

void perf_copies_see(struct perf_copies *copies, const struct rec_mmap *mapping)
{
	if (!strcmp(mapping->path, VDSO_PATH)) {
		if (is_first_sight(copies, COPY_VDSO))
			keep_vdso(copies);
	} else if (mapping->build_id_size) {
		keep_binary(copies, mapping);
	} else if (g_pattern_match_simple(JITDUMP_PATTERN, mapping->path)) {
		keep_jitdump(copies, mapping);
	} else if (may_be_compiled_code(mapping->path)) {
		keep_perf_map(copies, mapping->h.pid);
	}
}

void perf_copies_free(struct perf_copies *copies)
{
	if (copies->seen)
		g_hash_table_unref(copies->seen);
}
