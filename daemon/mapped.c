// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/mapped.h"

#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/map.h"
#include "recording/digest.h"

#define MAX_SEGMENTS 256
#define MAX_NOTES_SIZE 65536
#define PAGE_BYTES 4096ULL
/* Further back, the search would hold up the rings. Reports still find such a library. */
#define MAX_MEMBER_PAGES 1024ULL

struct build_id {
	u8 size;
	u8 bytes[sizeof(((struct rec_mmap *)0)->build_id)];
};

int open_regular_file(int dirfd, const char *path, int flags)
{
	__auto_close int place = openat(dirfd, path, O_PATH | O_CLOEXEC | flags);
	char again[32];
	struct stat st;

	if (place < 0 || fstat(place, &st) || !S_ISREG(st.st_mode))
		return -1;
	snprintf(again, sizeof(again), "/proc/self/fd/%d", place);
	return open(again, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static u64 version_of(const struct stat *st)
{
	return hash_mix(hash_mix(hash_mix(st->st_dev, st->st_ino), st->st_size),
			st->st_ctim.tv_sec * NS_PER_S + st->st_ctim.tv_nsec);
}

u64 file_version(int fd)
{
	struct stat st;

	return fstat(fd, &st) ? 0 : version_of(&st);
}

u64 mapped_file_version(const struct rec_mmap *mapping)
{
	char path[PATH_MAX + 32];
	struct stat st;

	snprintf(path, sizeof(path), "/proc/%d/root%s", mapping->h.pid, mapping->path);
	return stat(path, &st) && stat(mapping->path, &st) ? 0 : version_of(&st);
}

static bool has_elf_magic(int fd, u64 offset)
{
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, offset) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

bool is_elf_file(int fd)
{
	return has_elf_magic(fd, 0);
}

bool holds_elf_file(int fd, u64 offset)
{
	u64 page = offset / PAGE_BYTES;
	struct stat st;

	if (is_elf_file(fd))
		return true;
	/* Compilers keep their code in unlinked shared memory, and map it often. */
	if (fstat(fd, &st) || !st.st_nlink)
		return false;
	for (u64 back = 0; back < min(page, MAX_MEMBER_PAGES); back++)
		if (has_elf_magic(fd, (page - back) * PAGE_BYTES))
			return true;
	return false;
}

static void search_notes(Elf *elf, const GElf_Phdr *segment, struct build_id *id)
{
	Elf_Data *data = elf_getdata_rawchunk(elf, segment->p_offset, segment->p_filesz,
					      segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
	size_t at = 0, name, value;
	GElf_Nhdr note;

	while (data && !id->size && (at = gelf_getnote(data, at, &note, &name, &value))) {
		const char *bytes = data->d_buf;

		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(bytes + name, ELF_NOTE_GNU, note.n_namesz) &&
		    note.n_descsz <= sizeof(id->bytes)) {
			id->size = note.n_descsz;
			memcpy(id->bytes, bytes + value, id->size);
		}
	}
}

/* From the program headers, as the kernel reads it. */
static struct build_id read_build_id(int fd)
{
	struct build_id id = { 0 };
	GElf_Phdr segment;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = is_elf_file(fd) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	for (int i = 0; elf && i < MAX_SEGMENTS && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE && segment.p_filesz <= MAX_NOTES_SIZE)
			search_notes(elf, &segment, &id);
	elf_end(elf);
	return id;
}

/* Device numbers are no help: overlayfs and btrfs give stat() and the mapping different ones. */
static int open_if_same(const struct rec_mmap *mapping, const char *path)
{
	__auto_close int fd = open_regular_file(AT_FDCWD, path, 0);
	struct build_id id;
	struct stat st;

	if (fd < 0)
		return -1;
	if (!mapping->build_id_size)
		return !fstat(fd, &st) && st.st_ino == mapping->inode ? take_fd(&fd) : -1;
	id = read_build_id(fd);
	if (id.size != mapping->build_id_size || memcmp(id.bytes, mapping->build_id, id.size))
		return -1;
	return take_fd(&fd);
}

static int open_below_root(const struct rec_mmap *mapping, s32 pid)
{
	char path[PATH_MAX + 32];

	snprintf(path, sizeof(path), "/proc/%d/root%s", pid, mapping->path);
	return pid > 0 ? open_if_same(mapping, path) : -1;
}

int mapped_file_open(struct rec_mmap *mapping, s32 parent)
{
	char path[96];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/map_files/%llx-%llx", mapping->h.pid, mapping->start,
		 mapping->start + mapping->length);
	fd = open_if_same(mapping, path);
	if (fd < 0)
		fd = open_below_root(mapping, mapping->h.pid);
	/* Without privilege, this is the one way to a deleted program. */
	snprintf(path, sizeof(path), "/proc/%d/exe", mapping->h.pid);
	if (fd < 0)
		fd = open_if_same(mapping, path);
	if (fd < 0)
		fd = open_below_root(mapping, parent);
	if (fd < 0)
		fd = open_if_same(mapping, mapping->path);
	if (fd >= 0 && !mapping->build_id_size) {
		struct build_id id = read_build_id(fd);

		mapping->build_id_size = id.size;
		memcpy(mapping->build_id, id.bytes, sizeof(id.bytes));
	}
	return fd;
}

bool mapped_file_is_at_path(const struct rec_mmap *mapping, int fd)
{
	__auto_close int other = -1;
	struct stat ours, theirs;

	if (fstat(fd, &theirs) || stat(mapping->path, &ours))
		return false;
	if (ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino)
		return true;
	/* A stripped twin has the same build id, but not the same size. */
	if (mapping->build_id_size && ours.st_size == theirs.st_size)
		other = open_if_same(mapping, mapping->path);
	return other >= 0 && file_digests(other).code == mapping->code_digest;
}
