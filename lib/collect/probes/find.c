// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a function in an ELF file's symbols, or a USDT marker in its notes. */
#include <fcntl.h>
#include <libiberty/demangle.h>
#undef ARRAY_SIZE

#include "collect/exports.h"
#include "collect/probes/spec.h"

#define MAX_SITES 256
#define MAX_BUILD_ID 64
#define NOTE_MARKER 3
#define NOTE_MARKER_OWNER "stapsdt"

struct search {
	const struct probe_spec *spec;
	struct exports file;
	struct probe_sites *sites;
	bool is_indirect; /* the name is that of an ifunc's resolver */
	char markers[256]; /* some of those that the file has */
};

static Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t strings;

	if (elf_getshdrstrndx(elf, &strings))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, header) &&
		    !strcmp(elf_strptr(elf, strings, header->sh_name) ?: "", name))
			return section;
	return NULL;
}

static bool has_section(Elf *elf, const char *name)
{
	return find_section(elf, name, &(GElf_Shdr){ 0 });
}

static void add_site(struct search *search, u64 address, u64 semaphore)
{
	typeof(search->sites->list) *list = &search->sites->list;
	struct probe_site site = { 0 };

	if (!exports_offset(&search->file, address, &site.offset) ||
	    (semaphore && !exports_offset(&search->file, semaphore, &site.semaphore)))
		return;
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].offset == site.offset)
			return;
	if (list->count < MAX_SITES)
		list->items[list->count++] = site;
}

/* A copy that the compiler specialised has a suffix, but a part that it split off is no entry. */
static bool is_named(const char *symbol, const char *wanted)
{
	const char *last = strrchr(wanted, ':');
	__auto_free char *plain = NULL;
	size_t length = strlen(wanted);

	if (!strcmp(symbol, wanted))
		return true;
	if (strstr(symbol, ".cold") || strstr(symbol, ".part."))
		return false;
	if (!strncmp(symbol, "_Z", 2) && strstr(symbol, last ? last + 1 : wanted))
		symbol = (plain = cplus_demangle(symbol, DMGL_AUTO)) ?: symbol;
	return !strncmp(symbol, wanted, length) && strchr(".@", symbol[length]);
}

static void search_symbols(struct search *search, Elf *elf)
{
	GElf_Shdr header;
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		Elf_Data *data = gelf_getshdr(section, &header) && (header.sh_type == SHT_SYMTAB ||
								    header.sh_type == SHT_DYNSYM) ?
					 elf_getdata(section, NULL) :
					 NULL;

		for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
			int type = GELF_ST_TYPE(symbol.st_info);

			if (symbol.st_shndx == SHN_UNDEF ||
			    (type != STT_FUNC && type != STT_GNU_IFUNC) ||
			    !is_named(elf_strptr(elf, header.sh_link, symbol.st_name) ?: "",
				      search->spec->name))
				continue;
			search->is_indirect |= type == STT_GNU_IFUNC;
			add_site(search, symbol.st_value, 0);
		}
	}
}

static void search_debug_file(struct search *search)
{
	Elf_Data *notes = elf_getdata(
		find_section(search->file.elf, ".note.gnu.build-id", &(GElf_Shdr){ 0 }), NULL);
	char path[64 + 2 * MAX_BUILD_ID], *end = stpcpy(path, "/usr/lib/debug/.build-id/");
	size_t owner, value;
	GElf_Nhdr note;
	Elf *elf;
	int fd;

	if (!gelf_getnote(notes, 0, &note, &owner, &value) || note.n_descsz > MAX_BUILD_ID)
		return;
	for (u32 i = 0; i < note.n_descsz; i++)
		end += snprintf(end, 4, i ? "%02x" : "%02x/",
				((const u8 *)notes->d_buf)[value + i]);
	memcpy(end, ".debug", sizeof(".debug"));
	fd = open(path, O_RDONLY | O_CLOEXEC);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	search_symbols(search, elf);
	elf_end(elf);
	cleanup_close(&fd);
}

static int find_function(struct search *search, struct err *err)
{
	const struct probe_spec *spec = search->spec;
	Elf *elf = search->file.elf;
	GElf_Ehdr header;
	u64 entry;

	if (has_section(elf, ".gopclntab") || has_section(elf, ".go.buildinfo") ||
	    has_section(elf, ".note.go.buildid"))
		return fail(
			err, -EOPNOTSUPP,
			"%s is a Go program, which a return probe would crash; use -g and likireport requests instead",
			spec->file);
	search_symbols(search, elf);
	if (!search->sites->list.count)
		search_debug_file(search);
	if (!search->sites->list.count)
		return fail(
			err, -ENOENT,
			"%s has no function %s; if it is stripped, install its debug package, and if that is inlined, probe its caller",
			spec->file, spec->name);
	if (search->is_indirect)
		return fail(
			err, -EOPNOTSUPP,
			"%s in %s only chooses among functions for each CPU; probe the one that opreport -l shows",
			spec->name, spec->file);
	if (gelf_getehdr(elf, &header) && exports_offset(&search->file, header.e_entry, &entry) &&
	    entry == search->sites->list.items->offset)
		return fail(err, -EINVAL,
			    "nothing calls %s, so a return probe would crash; probe main",
			    spec->name);
	search->sites->may_throw = has_section(elf, ".gcc_except_table");
	return 0;
}

/* A note has three addresses: the marker's, a section's as it was linked, and the semaphore's. */
static void take_marker(struct search *search, const char *note, size_t size, u64 base)
{
	size_t word = exports_are_64_bit(&search->file) ? sizeof(u64) : sizeof(u32);
	const char *provider = note + 3 * word, *end = note + size;
	const char *name = size > 3 * word ? memchr(provider, 0, end - provider) : NULL;
	size_t used = strlen(search->markers);
	char whole[sizeof(search->spec->name)];
	u64 words[3] = { 0 };

	if (!name || !memchr(name + 1, 0, end - name - 1))
		return;
	snprintf(whole, sizeof(whole), "%s:%s", provider, name + 1);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		memcpy(&words[i], note + i * word, word);
	if (!strcmp(whole, search->spec->name))
		add_site(search, words[0] + (base ? base - words[1] : 0), words[2]);
	else if (!strstr(search->markers, whole) &&
		 used + strlen(whole) + 3 < sizeof(search->markers))
		stpcpy(stpcpy(search->markers + used, used ? ", " : ""), whole);
}

static int find_marker(struct search *search, struct err *err)
{
	const struct probe_spec *spec = search->spec;
	GElf_Shdr header;
	u64 base = find_section(search->file.elf, ".stapsdt.base", &header) ? header.sh_addr : 0;
	Elf_Data *notes =
		elf_getdata(find_section(search->file.elf, ".note.stapsdt", &header), NULL);
	size_t at = 0, owner, value;
	GElf_Nhdr note;

	while ((at = gelf_getnote(notes, at, &note, &owner, &value)))
		if (note.n_type == NOTE_MARKER && note.n_namesz == sizeof(NOTE_MARKER_OWNER) &&
		    !memcmp((const char *)notes->d_buf + owner, NOTE_MARKER_OWNER, note.n_namesz))
			take_marker(search, (const char *)notes->d_buf + value, note.n_descsz,
				    base);
	if (search->sites->list.count)
		return 0;
	if (!*search->markers)
		return fail(err, -ENOENT, "%s has no USDT markers; probe a function", spec->file);
	return fail(err, -ENOENT, "%s has no marker %s; readelf -n lists them, such as %s",
		    spec->file, spec->name, search->markers);
}

int probe_find(const struct probe_spec *spec, int fd, struct probe_sites *sites, struct err *err)
{
	struct search search = { spec, .sites = sites };
	int ret;

	if (!array_reserve(&sites->list, MAX_SITES))
		return fail_memory(err);
	exports_open(&search.file, fd);
	if (elf_kind(search.file.elf) != ELF_K_ELF)
		ret = fail(err, -ENOEXEC, "%s is not an ELF file; probe a program or a library",
			   spec->file);
	else
		ret = spec->is_marker ? find_marker(&search, err) : find_function(&search, err);
	exports_close(&search.file);
	return ret;
}
