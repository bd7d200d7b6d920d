// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf/view.h"

#include <glib.h>

#define ALIGNMENT 8

static void pad(GString *image)
{
	while (image->len % ALIGNMENT)
		g_string_append_c(image, '\0');
}

static void append_section_header(GString *image, const Elf64_Shdr *wide)
{
	const Elf32_Shdr narrow = { wide->sh_name,   wide->sh_type, wide->sh_flags, wide->sh_addr,
				    wide->sh_offset, wide->sh_size, wide->sh_link };

	if (image->str[EI_CLASS] == ELFCLASS64)
		g_string_append_len(image, (const char *)wide, sizeof(*wide));
	else
		g_string_append_len(image, (const char *)&narrow, sizeof(narrow));
}

/* The last of the headers is that of the section names. */
static void point_at_section_headers(GString *image, u64 offset, u16 count)
{
	Elf64_Ehdr *wide = (void *)image->str;
	Elf32_Ehdr *narrow = (void *)image->str;

	if (image->str[EI_CLASS] == ELFCLASS64) {
		wide->e_shoff = offset;
		wide->e_shentsize = sizeof(Elf64_Shdr);
		wide->e_shnum = count;
		wide->e_shstrndx = count - 1;
	} else {
		narrow->e_shoff = offset;
		narrow->e_shentsize = sizeof(Elf32_Shdr);
		narrow->e_shnum = count;
		narrow->e_shstrndx = count - 1;
	}
}

/* Takes over the image. If file is NULL, each section stands for the image's first byte. */
static void finish(struct elf_view *view, GString *image, const u8 *file,
		   const struct view_section *sections, size_t count)
{
	Elf64_Shdr names = { .sh_type = SHT_STRTAB, .sh_offset = image->len };
	u32 name = 1;
	size_t size;

	g_string_append_c(image, '\0');
	for (size_t i = 0; i < count; i++)
		g_string_append_len(image, sections[i].name, strlen(sections[i].name) + 1);
	names.sh_size = image->len - names.sh_offset;
	pad(image);
	point_at_section_headers(image, image->len, count + 2);
	append_section_header(image, &(Elf64_Shdr){ 0 });
	for (const struct view_section *section = sections; section < sections + count; section++) {
		Elf64_Shdr header = { .sh_name = name,
				      .sh_type = SHT_NOBITS,
				      .sh_flags = section->flags,
				      .sh_addr = section->address,
				      .sh_link = section->link };

		if (section->bytes.size) {
			header.sh_type = section->type ?: SHT_PROGBITS;
			header.sh_offset = file ? section->bytes.data - file : 0;
			header.sh_size = file ? section->bytes.size : 1;
		}
		append_section_header(image, &header);
		name += strlen(section->name) + 1;
	}
	append_section_header(image, &names);
	size = image->len;
	view->memory = (u8 *)g_string_free(image, false);
	elf_version(EV_CURRENT);
	view->elf = elf_memory((char *)view->memory, size);
}

static void redirect(Elf_Data *data, struct bytes bytes)
{
	if (data && bytes.size) {
		data->d_buf = (void *)bytes.data;
		data->d_size = bytes.size;
	}
}

void elf_view_of_sections(struct elf_view *view, bool is_64, const struct view_section *sections,
			  size_t count)
{
	/* The fields that are set here have the same places in a 32-bit header. */
	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, is_64 ? ELFCLASS64 : ELFCLASS32,
			     ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = is_64 ? EM_X86_64 : EM_386,
		.e_version = EV_CURRENT,
	};

	finish(view, g_string_new_len((const char *)&header, sizeof(header)), NULL, sections,
	       count);
	for (size_t i = 0; i < count; i++) {
		Elf_Scn *section = elf_getscn(view->elf, i + 1);

		redirect(elf_getdata(section, NULL), sections[i].bytes);
		redirect(elf_rawdata(section, NULL), sections[i].bytes);
	}
}

void elf_view_of_file(struct elf_view *view, struct bytes file, const struct view_section *sections,
		      size_t count)
{
	finish(view, g_string_new_len((const char *)file.data, file.size), file.data, sections,
	       count);
}

void elf_view_close(struct elf_view *view)
{
	elf_end(view->elf);
	g_free(view->memory);
	*view = (struct elf_view){ 0 };
}
