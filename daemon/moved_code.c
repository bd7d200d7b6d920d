// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/moved_code.h"

#include <gelf.h>

#include "collect/procfs.h"
#include "daemon/mapped.h"

#define PAGE_MASK (~4095ULL)
#define MAX_SEGMENTS 256

/* The first mapping of a file that is mapped both below and above the anonymous one. */
static bool find_surrounding_file(const struct rec_mmap *anonymous, union mmap_buffer *first)
{
	__auto_fclose FILE *maps = fopen(proc_path(anonymous->h.pid, "maps").text, "re");
	char line[PATH_MAX + 256];
	union mmap_buffer next;
	bool is_executable;

	first->mmap.inode = 0;
	while (maps && fgets(line, sizeof(line), maps)) {
		if (!mmap_parse_line(line, &next, &is_executable) || !next.mmap.inode)
			continue;
		if (next.mmap.start >= anonymous->start + anonymous->length)
			return next.mmap.inode == first->mmap.inode &&
			       next.mmap.dev == first->mmap.dev;
		if (!next.mmap.offset && next.mmap.start + next.mmap.length <= anonymous->start)
			*first = next;
	}
	return false;
}

/* Makes the file's first mapping that of the part of its code that the anonymous one covers. */
static bool place_in_code(Elf *elf, const struct rec_mmap *anonymous, struct rec_mmap *file)
{
	u64 bias = file->start;
	GElf_Phdr segment;

	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(elf, i, &segment); i++) {
		u64 start, end;

		if (segment.p_type != PT_LOAD)
			continue;
		if (!segment.p_offset)
			bias = file->start - segment.p_vaddr;
		start = max((bias + segment.p_vaddr) & PAGE_MASK, anonymous->start);
		end = min((bias + segment.p_vaddr + segment.p_filesz + ~PAGE_MASK) & PAGE_MASK,
			  anonymous->start + anonymous->length);
		if (segment.p_flags & PF_X && start < end) {
			file->offset = start - bias - segment.p_vaddr + segment.p_offset;
			file->start = start;
			file->length = end - start;
			return true;
		}
	}
	return false;
}

bool moved_code_restore(union mmap_buffer *mapping)
{
	const struct rec_header *header = &mapping->mmap.h;
	__auto_close int fd = -1;
	union mmap_buffer file;
	bool is_code;
	Elf *elf;

	if (!find_surrounding_file(&mapping->mmap, &file))
		return false;
	file.mmap.h.time = header->time;
	file.mmap.h.pid = header->pid;
	file.mmap.h.tid = header->tid;
	fd = mapped_file_open(&file.mmap, 0);
	elf_version(EV_CURRENT);
	elf = fd >= 0 && is_elf_file(fd) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	is_code = place_in_code(elf, &mapping->mmap, &file.mmap);
	elf_end(elf);
	if (is_code)
		*mapping = file;
	return is_code;
}
