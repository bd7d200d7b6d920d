// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/digest.h"

#include <elf.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#define END_SIZE 65536ULL
#define MAX_SEGMENTS 32

static u32 add_bytes(u32 crc, int fd, u64 start, u64 end)
{
	u8 buffer[16384];

	while (start < end) {
		ssize_t size = pread(fd, buffer, min(end - start, (u64)sizeof(buffer)), start);

		if (size <= 0)
			break;
		crc = crc32(crc, buffer, size);
		start += size;
	}
	return crc;
}

static u32 add_end(u32 crc, int fd, u64 start, u64 end)
{
	crc = crc32(crc, (const u8 *)&end, sizeof(end));
	return add_bytes(crc, fd, max(start, end - min(end, END_SIZE)), end);
}

/* Sets *headers_end to the end of the program headers. False past the last of them. */
static bool read_segment(int fd, int index, Elf64_Phdr *segment, u64 *headers_end)
{
	union {
		Elf64_Ehdr wide;
		Elf32_Ehdr narrow;
	} file;
	Elf32_Phdr narrow;

	if (pread(fd, &file, sizeof(file), 0) != sizeof(file) || memcmp(&file, ELFMAG, SELFMAG))
		return false;
	if (file.wide.e_ident[EI_CLASS] == ELFCLASS64) {
		*headers_end = file.wide.e_phoff + file.wide.e_phnum * sizeof(*segment);
		return index < file.wide.e_phnum &&
		       pread(fd, segment, sizeof(*segment),
			     file.wide.e_phoff + index * sizeof(*segment)) == sizeof(*segment);
	}
	*headers_end = file.narrow.e_phoff + file.narrow.e_phnum * sizeof(narrow);
	if (index >= file.narrow.e_phnum ||
	    pread(fd, &narrow, sizeof(narrow), file.narrow.e_phoff + index * sizeof(narrow)) !=
		    sizeof(narrow))
		return false;
	*segment = (Elf64_Phdr){ .p_type = narrow.p_type,
				 .p_flags = narrow.p_flags,
				 .p_offset = narrow.p_offset,
				 .p_filesz = narrow.p_filesz };
	return true;
}

struct file_digests file_digests(int fd)
{
	struct stat status;
	Elf64_Phdr segment;
	u64 headers_end;
	u32 code = 0;

	for (int i = 0; i < MAX_SEGMENTS && read_segment(fd, i, &segment, &headers_end); i++) {
		/* The headers may lie in a segment, and stripping changes them. */
		u64 start = segment.p_offset ?: headers_end;
		u64 end = segment.p_offset + segment.p_filesz;

		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		code = add_bytes(code, fd, start, min(end, start + END_SIZE));
		code = add_end(code, fd, start + END_SIZE, end);
	}
	return (struct file_digests){ code ?: 1,
				      add_end(0, fd, 0, fstat(fd, &status) ? 0 : status.st_size) };
}
