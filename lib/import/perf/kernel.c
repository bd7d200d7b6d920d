// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/kernel.h"

#include <elf.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "import/perf/copies.h"
#include "recording/kallsyms.h"
#include "symbols/images.h"

#define KERNEL_PATH "[kernel.kallsyms]"
#define KALLSYMS_PATH "/proc/kallsyms"
#define MAX_KALLSYMS_BYTES (256 << 20)
#define MAX_LATE_SYMBOL_BYTES (16 << 20)
#define MAX_NOTES_BYTES (1 << 16)
#define KSYMBOL_UNREGISTERED 1
#define NOTE_ROUND(size) (((u64)(size) + 3) & ~3ULL)

/* "[nf_nat]" from "/lib/modules/6.1/nf-nat.ko.xz", and from itself. */
static char *module_name(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	if (*name == '[')
		return g_strdup(name);
	name[strcspn(name, ".")] = '\0';
	return g_strdup_printf("[%s]", g_strdelimit(name, "-", '_'));
}

void perf_kernel_add_mapping(struct perf_kernel *kernel, const struct rec_mmap *mapping)
{
	struct kernel_range range = { mapping->start, mapping->start + mapping->length };
	const struct perf_build_id *listed;

	if (!g_str_has_prefix(mapping->path, KERNEL_PATH)) {
		if (!kernel->modules)
			kernel->modules =
				g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
		g_hash_table_insert(kernel->modules, module_name(mapping->path),
				    g_memdup2(&range, sizeof(range)));
		return;
	}
	/* The path ends with the name of a symbol, and the offset is that symbol's address. */
	manifest_set_text(kernel->anchor, mapping->path + strlen(KERNEL_PATH));
	kernel->anchor_address = mapping->offset;
	kernel->build_id.size = mapping->build_id_size;
	memcpy(kernel->build_id.bytes, mapping->build_id, PERF_BUILD_ID_SIZE);
	listed = g_hash_table_lookup(kernel->file->build_ids, KERNEL_PATH);
	if (listed && !mapping->build_id_size)
		kernel->build_id = *listed;
}

void perf_kernel_add_symbol(struct perf_kernel *kernel, struct cursor body)
{
	u64 address = cursor_u64(&body);
	u32 size = cursor_u32(&body), flags = cursor_u32(&body) >> 16;
	const char *name = cursor_text(&body);

	if (!kernel->late_symbols)
		kernel->late_symbols = g_string_new("");
	if (!*name || strpbrk(name, " \t\n") || flags & KSYMBOL_UNREGISTERED ||
	    kernel->late_symbols->len > MAX_LATE_SYMBOL_BYTES)
		return;
	/* A data symbol ends the function before it. */
	g_string_append_printf(kernel->late_symbols, "%llx t %s\t[bpf]\n%llx d end\t[bpf]\n",
			       address, name, address + size);
}

static struct perf_build_id running_build_id(void)
{
	struct perf_build_id id = { 0 };
	struct cursor notes = { 0 };
	__auto_free char *data = NULL;
	struct err ignored;
	Elf32_Nhdr note;

	if (file_read(AT_FDCWD, "/sys/kernel/notes", MAX_NOTES_BYTES, &data, &notes.rest.size,
		      &ignored))
		return id;
	for (notes.rest.data = (const u8 *)data; notes.rest.size && !id.size;) {
		struct cursor name, value;

		cursor_copy(cursor_split(&notes, sizeof(note)), &note, sizeof(note));
		name = cursor_split(&notes, NOTE_ROUND(note.n_namesz));
		value = cursor_split(&notes, NOTE_ROUND(note.n_descsz));
		if (note.n_type != NT_GNU_BUILD_ID || strcmp(cursor_text(&name), ELF_NOTE_GNU))
			continue;
		id.size = min(value.rest.size, sizeof(id.bytes));
		cursor_copy(value, id.bytes, sizeof(id.bytes));
	}
	return id;
}

/* The pipe form of older versions has no build ids. */
bool perf_kernel_is_running(const struct perf_kernel *kernel)
{
	const struct manifest *manifest = kernel->file->manifest;
	struct perf_build_id running = running_build_id();
	struct utsname names;

	if (kernel->build_id.size && running.size)
		return !memcmp(kernel->build_id.bytes, running.bytes, running.size);
	return !uname(&names) && !strcmp(names.nodename, manifest->host) &&
	       !strcmp(names.release, manifest->kernel);
}

/* Returns 0 if the text lacks the symbol, or hides its address. */
static u64 find_anchor(const struct perf_kernel *kernel, const char *text)
{
	g_autofree char *ending = g_strdup_printf(" %s\n", kernel->anchor);
	const char *at = *kernel->anchor ? strstr(text, ending) : NULL;

	while (at && at > text && at[-1] != '\n')
		at--;
	return at ? strtoull(at, NULL, 16) : 0;
}

/* Modules are loaded anywhere, so a symbol counts only where perf saw its module. */
static bool is_in_its_module(const struct perf_kernel *kernel, const struct kallsyms_line *line)
{
	const struct kernel_range *range =
		kernel->modules ? g_hash_table_lookup(kernel->modules, line->module) : NULL;

	return range && line->address >= range->start && line->address < range->end;
}

static bool names_switching_code(const struct kallsyms_line *line)
{
	static const char *const names[] = { "schedule", "__schedule", "__traceiter_sched_switch",
					     "perf_trace_sched_switch",
					     "do_perf_trace_sched_switch" };
	size_t length = strcspn(line->name, ".\t"); /* the compiler may add a suffix */

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (length == strlen(names[i]) && !memcmp(line->name, names[i], length))
			return true;
	return false;
}

static void note_switching_code(struct perf_kernel *kernel, const struct kallsyms_line *line)
{
	size_t count = kernel->nr_switching;
	struct kernel_range *last = count ? &kernel->switching[count - 1] : NULL;

	if (last && !last->end && line->address > last->start)
		last->end = line->address;
	if (count < MAX_SWITCHING_RANGES && names_switching_code(line))
		kernel->switching[kernel->nr_switching++].start = line->address;
}

/* The kernel is at another address after each boot, so the symbols move with the anchor. */
static void take_symbols(struct perf_kernel *kernel, char *text)
{
	u64 anchor = find_anchor(kernel, text), shift = kernel->anchor_address - anchor;
	struct kallsyms_line line;

	if (!anchor)
		return;
	kernel->symbols = g_string_new("");
	for (char *next; (next = strsep(&text, "\n"));) {
		if (!kallsyms_parse_line(next, &line) ||
		    (line.module && (shift || !is_in_its_module(kernel, &line))))
			continue;
		line.address += shift;
		note_switching_code(kernel, &line);
		if (shift)
			g_string_append_printf(kernel->symbols, "%llx %c %s", line.address,
					       line.type, line.name);
		else
			g_string_append(kernel->symbols, next);
		g_string_append_c(kernel->symbols, '\n');
	}
}

/* Closes fd, which may be negative. */
static void try_file(struct perf_kernel *kernel, int fd)
{
	__auto_close int file = fd;
	__auto_free char *text = NULL;
	struct err ignored;

	if (file >= 0 && !kernel->symbols &&
	    !file_read_fd(file, "", MAX_KALLSYMS_BYTES, &text, NULL, &ignored))
		take_symbols(kernel, text);
}

static void find_symbols(struct perf_kernel *kernel)
{
	const struct symbols_options *options = &kernel->import->symbols;
	g_auto(GStrv) directories = g_strsplit(options->image_path ?: "", ",", 0);
	struct err ignored;

	kernel->searched = true;
	if (!kernel->anchor_address)
		return;
	if (kernel->file->directory.fd >= 0)
		try_file(kernel,
			 dir_open_file(&kernel->file->directory, "kcore_dir/kallsyms", &ignored));
	for (char **directory = directories; *directory; directory++) {
		g_autofree char *path = g_build_filename(*directory, "kallsyms", NULL);

		try_file(kernel, open_in_root(NULL, path));
	}
	if (options->root)
		try_file(kernel, open_in_root(options->root, KALLSYMS_PATH));
	try_file(kernel, perf_cache_open(&kernel->build_id, "kallsyms"));
	if (!kernel->symbols && perf_kernel_is_running(kernel))
		try_file(kernel, open(KALLSYMS_PATH, O_RDONLY | O_CLOEXEC));
}

bool perf_kernel_is_switching(struct perf_kernel *kernel, u64 address)
{
	if (!kernel->searched)
		find_symbols(kernel);
	for (size_t i = 0; i < kernel->nr_switching; i++)
		if (address >= kernel->switching[i].start && address < kernel->switching[i].end)
			return true;
	return false;
}

int perf_kernel_store(struct perf_kernel *kernel, struct err *err)
{
	struct manifest *manifest = kernel->file->manifest;
	__auto_close int fd = -1;
	int ret;

	if (!kernel->searched)
		find_symbols(kernel);
	if (!kernel->anchor_address)
		manifest_warn(
			manifest,
			"perf could not see where the kernel was, so kernel code has no names; record as root, with kernel.kptr_restrict below 2");
	else if (!kernel->symbols)
		manifest_warn(
			manifest,
			"%s has no kernel symbols, and those of its kernel cannot be read here; copy /proc/kallsyms from %s, as root, into a directory of --image-path",
			kernel->file->name, *manifest->host ? manifest->host : "its machine");
	if (!kernel->symbols)
		return 0;
	if (kernel->late_symbols)
		g_string_append(kernel->symbols, kernel->late_symbols->str);
	fd = dir_create_file(kernel->import->output, "kallsyms.0", err);
	if (fd < 0)
		return fd;
	ret = write_all(fd, kernel->symbols->str, kernel->symbols->len);
	return ret ? fail_code(err, ret, "cannot write in %s", kernel->import->output->path) : 0;
}

void perf_kernel_free(struct perf_kernel *kernel)
{
	if (kernel->modules)
		g_hash_table_unref(kernel->modules);
	if (kernel->late_symbols)
		g_string_free(kernel->late_symbols, true);
	if (kernel->symbols)
		g_string_free(kernel->symbols, true);
}
