// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/exports.h"

#include <string.h>

#define MAX_SEGMENTS 256
/* A larger table would hold up the rings. */
#define MAX_TABLE_SIZE (16 << 20)

static Elf_Data *read_table(Elf_Scn *section)
{
	GElf_Shdr header;

	return gelf_getshdr(section, &header) && header.sh_size <= MAX_TABLE_SIZE ?
		       elf_getdata(section, NULL) :
		       NULL;
}

void exports_open(struct exports *file, int fd)
{
	GElf_Phdr segment;
	GElf_Shdr header;

	elf_version(EV_CURRENT);
	*file = (struct exports){ fd, elf_begin(fd, ELF_C_READ, NULL) };
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM) {
			file->symbols = read_table(section);
			file->names = read_table(elf_getscn(file->elf, header.sh_link));
			break;
		}
	}
	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X) {
			file->code_offset = segment.p_offset;
			file->code_address = segment.p_vaddr;
			break;
		}
	}
}

void exports_close(struct exports *file)
{
	elf_end(file->elf);
}

bool exports_are_64_bit(const struct exports *file)
{
	return gelf_getclass(file->elf) == ELFCLASS64;
}

u64 exports_find(const struct exports *file, const char *name)
{
	const Elf_Data *names = file->names;
	size_t size = strlen(name) + 1;
	GElf_Sym symbol;

	/* Most files lack the name altogether, which is quicker to see. */
	if (!names || !names->d_buf || !memmem(names->d_buf, names->d_size, name, size))
		return 0;
	for (int i = 1; gelf_getsym(file->symbols, i, &symbol); i++)
		if (symbol.st_shndx != SHN_UNDEF && symbol.st_name <= names->d_size - size &&
		    !memcmp((const char *)names->d_buf + symbol.st_name, name, size))
			return symbol.st_value;
	return 0;
}

bool exports_offset(const struct exports *file, u64 address, u64 *offset)
{
	GElf_Phdr segment;

	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
			*offset = address - segment.p_vaddr + segment.p_offset;
			return true;
		}
	}
	return false;
}

bool exports_read(const struct exports *file, u64 address, void *to, size_t size)
{
	u64 offset;

	return exports_offset(file, address, &offset) &&
	       pread(file->fd, to, size, offset) == (ssize_t)size;
}
