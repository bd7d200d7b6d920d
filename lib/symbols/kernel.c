// SPDX-License-Identifier: GPL-2.0-or-later
/* Addresses in the kernel: names from kallsyms, and lines and code from a vmlinux that agrees. */
#include "base/file.h"
#include "symbols/resolver.h"
#include "symbols/search.h"

/* oparchive keeps /proc/kallsyms at its own path. The running kernel's may be another's. */
void image_read_kallsyms(struct symbols *symbols, struct image_state *state)
{
	__auto_close int fd =
		symbols->options.root ? open_in_root(symbols->options.root, state->image.path) : -1;
	struct err ignored;
	char *text;

	state->failure = UNRESOLVED_KERNEL_HIDDEN;
	if (fd < 0 || file_read_fd(fd, "", MAX_NAMES_FILE, &text, NULL, &ignored))
		return;
	kallsyms_parse(&state->names, symbols_own(symbols, text));
	kallsyms_finish(&state->names);
	state->base = kallsyms_text_start(&state->names);
	state->failure = RESOLVED;
}

static void read_kernel_names(struct symbols *symbols)
{
	g_autofree char *prefix =
		g_strconcat("kallsyms", symbols->tag ? "." : NULL, symbols->tag, NULL);
	__auto_names name_list files = { 0 };
	struct err ignored;

	symbols->kernel_read = true;
	if (symbols->folder.fd >= 0)
		dir_list(&symbols->folder, prefix, &files, &ignored);
	for (size_t i = 0; i < files.count; i++) {
		char *text = symbols_read_copy(symbols, files.items[i], NULL);

		if (text)
			kallsyms_parse(&symbols->kernel_names, text);
	}
	kallsyms_finish(&symbols->kernel_names);
	symbols->kernel->base = kallsyms_text_start(&symbols->kernel_names);
}

/* Whether a name begins exactly there; any name, if text is NULL. Labels and aliases count. */
static bool has_name_at(const name_table *table, u64 start, const char *text)
{
	for (size_t i = array_count_up_to(table, start); i && table->items[i - 1].start == start;
	     i--)
		if (!text || !strcmp(table->items[i - 1].text, text))
			return true;
	return false;
}

/*
 * The kernel's file has lines and code, but is believed only where it has the name that kallsyms
 * gave, at the same place. That may be a label inside the file's function.
 */
static const struct location *locate_in_vmlinux(struct symbols *symbols, const struct name *name,
						u64 address, bool is_return)
{
	const struct image_state *file = state_of(symbols->vmlinux);
	const struct location *location = symbols_locate_offset(
		symbols, symbols->vmlinux, address - symbols->kernel->base, is_return);
	enum unresolved reason = location->symbol->reason;
	u64 start = name->start - symbols->kernel->base + file->base;

	if (reason == UNRESOLVED_NO_SYMBOL)
		return NULL;
	if (!reason && has_name_at(&file->names, start, name->text))
		return location;
	if (reason || !has_name_at(&file->names, start, NULL))
		trust_warn(
			&symbols->trust,
			"%s is missing or is not the kernel that ran, so it gives no source lines; record with the running kernel's --vmlinux",
			symbols->vmlinux->path);
	return NULL;
}

const struct location *symbols_locate_kernel(struct symbols *symbols, u64 address, bool is_return)
{
	struct map *index = &symbols->kernel_locations[is_return];
	const struct location *known = map_get_pointer(index, address);
	struct location location = { .is_return = is_return, .address = address };
	struct image_state *state = symbols->kernel;
	struct name *name;

	if (known)
		return known;
	if (!symbols->kernel_read)
		read_kernel_names(symbols);
	name = names_find(&symbols->kernel_names, address - is_return, 0);
	if (name && !name->module && symbols->vmlinux)
		known = locate_in_vmlinux(symbols, name, address, is_return);
	if (known) {
		must(map_set_pointer(index, address, (void *)known));
		return known;
	}
	if (name && name->module)
		state = image_intern(symbols, IMAGE_MODULE, name->module, "", NULL);
	location.symbol = symbols->kernel_names.count ?
				  image_symbol(symbols, state, name) :
				  image_unresolved(symbols, state, UNRESOLVED_KERNEL_HIDDEN);
	location.offset = address - symbols->kernel->base;
	return symbols_add_location(symbols, index, address, &location);
}
