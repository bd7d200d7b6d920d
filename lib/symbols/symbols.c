// SPDX-License-Identifier: GPL-2.0-or-later
/* From an address to a location, and from there to its names. */
#include "base/file.h"
#include "symbols/resolver.h"

struct location_state {
	struct location location;
	const char *label;
	const struct source_frame *source;
	u32 nr_source;
};

static const struct {
	const char *key;
	const char *text;
} reasons[UNRESOLVED_KINDS] = {
	[RESOLVED] = { "resolved", "resolved" },
	[UNRESOLVED_NO_MAPPING] = { "no_mapping", "no code is known to have been mapped there" },
	[UNRESOLVED_MAPPINGS_LOST] = { "mappings_lost",
				       "mapping events were lost; record with a larger --buffer-size" },
	[UNRESOLVED_FILE_MISSING] = { "file_missing",
				      "the binary was not found; give --image-path or --root" },
	[UNRESOLVED_FILE_CHANGED] = { "file_changed",
				      "the binary has changed since; give the old one with --image-path" },
	[UNRESOLVED_NO_SYMBOL] = { "no_symbol",
				   "no symbol covers the address; install the binary's debug package" },
	[UNRESOLVED_ANONYMOUS] = { "anonymous",
				   "code in anonymous memory; have the runtime write a perf map or jitdump" },
	[UNRESOLVED_KERNEL_HIDDEN] = { "kernel_hidden",
				       "kernel symbols were hidden or not saved; record as root" },
};

const char *unresolved_key(enum unresolved reason)
{
	return reasons[reason].key;
}

const char *unresolved_text(enum unresolved reason)
{
	return reasons[reason].text;
}

static void *own(struct symbols *symbols, void *memory)
{
	g_ptr_array_add(symbols->owned, memory);
	return memory;
}

static const char *readable(struct symbols *symbols, const char *name)
{
	g_autofree char *plain = demangle(name, symbols->options.demangle);

	return plain ? g_string_chunk_insert_const(symbols->strings, plain) : name;
}

static bool is_outermost(const char *name)
{
	static const char *const names[] = {
		"main",
		"_start",
		"__libc_start_main",
		"__libc_start_call_main",
		"start_thread",
		"clone",
		"clone3",
		"__clone",
		"__clone3",
		"runtime.goexit",
		"runtime.goexit.abi0",
		"_dl_start",
		"_dl_start_user",
		NULL,
	};

	return g_strv_contains(names, name);
}

static struct symbol *new_symbol(struct symbols *symbols, struct image_state *state,
				 const struct name *name)
{
	struct symbol *symbol = own(symbols, g_new(struct symbol, 1));

	*symbol = (struct symbol){
		.id = symbols->nr_symbols++,
		.image = &state->image,
		.name = readable(symbols, name->text),
		.raw_name = name->text,
		.start = name->start,
		.size = name->size,
		.is_outermost = is_outermost(name->text),
	};
	return symbol;
}

static const struct symbol *unresolved(struct symbols *symbols, struct image_state *state,
				       enum unresolved reason)
{
	if (!state->unresolved[reason]) {
		struct symbol *symbol =
			new_symbol(symbols, state, &(struct name){ .text = "[unresolved]" });

		symbol->reason = reason;
		state->unresolved[reason] = symbol;
	}
	return state->unresolved[reason];
}

static const struct symbol *symbol_of(struct symbols *symbols, struct image_state *state,
				      struct name *name)
{
	if (!name)
		return unresolved(symbols, state, UNRESOLVED_NO_SYMBOL);
	if (!name->symbol)
		name->symbol = new_symbol(symbols, state, name);
	return name->symbol;
}

/* The symbol of that name in the image, among those that have no one address. */
static struct symbol *named_symbol(struct symbols *symbols, struct image_state *state,
				   const struct name *name)
{
	g_autofree char *key = g_strdup_printf("%u %s", state->image.id, name->text);
	struct symbol *symbol = g_hash_table_lookup(symbols->symbols_by_name, key);

	if (!symbol) {
		struct name lasting = *name;

		lasting.text = g_string_chunk_insert(symbols->strings, name->text);
		symbol = new_symbol(symbols, state, &lasting);
		g_hash_table_insert(symbols->symbols_by_name, g_steal_pointer(&key), symbol);
	}
	return symbol;
}

/* Samples in a stripped file still add up by function; those in a changed one, by instruction. */
static const struct symbol *nameless(struct symbols *symbols, struct image_state *state,
				     const struct location *location)
{
	enum unresolved reason = state->failure ?: UNRESOLVED_NO_SYMBOL;
	struct name name = { .start = location->offset, .size = 1 };
	u64 offset = location->offset;
	g_autofree char *text = NULL;
	struct symbol *symbol;

	if (reason != UNRESOLVED_FILE_CHANGED &&
	    !(state->files[FILE_CODE] &&
	      binary_function(state->files[FILE_CODE], location->address - location->is_return,
			      &name.start, &name.size) &&
	      binary_offset(state->files[FILE_CODE], name.start, &offset)))
		return unresolved(symbols, state, reason);
	name.text = text = g_strdup_printf("%s+0x%llx", state->image.name, offset);
	symbol = named_symbol(symbols, state, &name);
	symbol->reason = reason;
	return symbol;
}

static const struct location *new_location(struct symbols *symbols, struct map *index, u64 key,
					   const struct location *model)
{
	struct location_state *state = own(symbols, g_new0(struct location_state, 1));

	state->location = *model;
	state->location.id = symbols->nr_locations++;
	must(map_set_pointer(index, key, state));
	return &state->location;
}

/* oparchive keeps /proc/kallsyms at its own path. The running kernel's may be another's. */
static void read_archived_kallsyms(struct symbols *symbols, struct image_state *state)
{
	__auto_close int fd =
		symbols->options.root ? open_in_root(symbols->options.root, state->image.path) : -1;
	struct err ignored;
	char *text;

	state->failure = UNRESOLVED_KERNEL_HIDDEN;
	if (fd < 0 || file_read_fd(fd, "", MAX_NAMES_FILE, &text, NULL, &ignored))
		return;
	kallsyms_parse(&state->names, own(symbols, text));
	kallsyms_finish(&state->names);
	state->base = kallsyms_text_start(&state->names);
	state->failure = RESOLVED;
}

static void read_names(struct symbols *symbols, struct image_state *state)
{
	struct binary *code;
	GElf_Shdr text;

	state->names_read = true;
	if (state->image.kind == IMAGE_KERNEL && !strcmp(state->image.path, "/proc/kallsyms")) {
		read_archived_kallsyms(symbols, state);
		return;
	}
	code = image_file(symbols, &state->image, FILE_CODE);
	if (!code) {
		if (state->image.kind == IMAGE_ANONYMOUS)
			state->failure = UNRESOLVED_ANONYMOUS;
		if (state->image.kind == IMAGE_KERNEL && state->image.path[0] != '/')
			state->failure = UNRESOLVED_KERNEL_HIDDEN;
		return;
	}
	state->failure = RESOLVED;
	binary_read_names(code, image_file(symbols, &state->image, FILE_DEBUG), &state->names);
	if (state->image.kind == IMAGE_VDSO)
		binary_name_jump_targets(code, &state->names);
	if (image_is_kernel(&state->image) && binary_section(code, ".text", &text))
		state->base = text.sh_addr;
}

const struct location *symbols_locate_offset(struct symbols *symbols, const struct image *image,
					     u64 offset, bool is_return)
{
	struct image_state *state = state_of(image);
	u64 key = offset << 1 | is_return;
	const struct location *known = map_get_pointer(&state->locations, key);
	struct location location;
	struct name *name = NULL;

	if (known)
		return known;
	if (!state->names_read)
		read_names(symbols, state);
	location = (struct location){ .is_return = is_return,
				      .address = state->base + offset,
				      .offset = offset };
	if (!state->failure &&
	    (state->linear || binary_address(state->files[FILE_CODE], offset, &location.address)))
		name = names_find(&state->names, location.address - is_return, 0);
	location.symbol =
		name ? symbol_of(symbols, state, name) : nameless(symbols, state, &location);
	return new_location(symbols, &state->locations, key, &location);
}

const struct location *image_locate(struct symbols *symbols, const struct image *image, u64 address)
{
	const struct image_state *state = state_of(image);
	const struct binary *code = image_file(symbols, image, FILE_CODE);
	u64 offset = address - state->base;

	if (code && !state->linear && !binary_offset(code, address, &offset))
		return NULL;
	return symbols_locate_offset(symbols, image, offset, false);
}

/* The kernel's file has lines and code, but is believed only where kallsyms agrees with it. */
static const struct location *locate_in_vmlinux(struct symbols *symbols, const struct name *name,
						u64 address, bool is_return)
{
	const struct location *location = symbols_locate_offset(
		symbols, symbols->vmlinux, address - symbols->kernel->base, is_return);
	const struct symbol *symbol = location->symbol;

	if (symbol->reason == UNRESOLVED_NO_SYMBOL)
		return NULL;
	if (symbol->reason || location->address - symbol->start != address - name->start) {
		trust_warn(
			&symbols->trust,
			"%s is missing or is not the kernel that ran, so it gives no source lines",
			symbols->vmlinux->path);
		return NULL;
	}
	return strcmp(symbol->raw_name, name->text) ? NULL : location;
}

static const struct location *locate_in_kernel(struct symbols *symbols, u64 address, bool is_return)
{
	struct map *index = &symbols->kernel_locations[is_return];
	const struct location *known = map_get_pointer(index, address);
	struct location location = { .is_return = is_return, .address = address };
	struct image_state *state = symbols->kernel;
	struct name *name;

	if (known)
		return known;
	if (!symbols->kernel_read)
		symbols_read_kernel(symbols);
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
				  symbol_of(symbols, state, name) :
				  unresolved(symbols, state, UNRESOLVED_KERNEL_HIDDEN);
	location.offset = address - symbols->kernel->base;
	return new_location(symbols, index, address, &location);
}

/* A function that was compiled again, or in another process, is still one symbol. */
static const struct symbol *jit_symbol(struct symbols *symbols, struct name *name)
{
	if (!name->symbol)
		name->symbol = named_symbol(symbols, symbols->anonymous, name);
	return name->symbol;
}

/* Outside any file, one address may mean many things, so the symbol is part of the key. */
static const struct location *locate_bare(struct symbols *symbols, const struct symbol *symbol,
					  u64 address, bool is_return)
{
	struct map *index = &state_of(symbol->image)->locations;

	for (u64 key = hash_mix(hash_mix(is_return, address), symbol->id);; key++) {
		const struct location *known = map_get_pointer(index, key);

		if (!known)
			return new_location(
				symbols, index, key,
				&(struct location){ 0, is_return, symbol, address, address });
		if (known->symbol == symbol && known->address == address &&
		    known->is_return == is_return)
			return known;
	}
}

const struct location *symbols_locate(struct symbols *symbols, u32 pid, u64 time, u64 address,
				      bool kernel, bool is_return)
{
	const struct mapping *mapping;
	const struct symbol *symbol;
	enum unresolved reason;
	struct name *name;

	if (kernel)
		return locate_in_kernel(symbols, address, is_return);
	mapping = history_find(symbols->history, pid, time, address - is_return, &reason);
	if (mapping && mapping->image->kind != IMAGE_ANONYMOUS) {
		u64 offset = address - mapping->start + mapping->offset;

		return symbols_locate_offset(symbols, mapping->image, offset, is_return);
	}
	name = names_find(symbols_read_jit(symbols, pid), address - is_return, time);
	if (name && reason != UNRESOLVED_MAPPINGS_LOST)
		symbol = jit_symbol(symbols, name);
	else if (mapping)
		symbol = unresolved(symbols, symbols->anonymous, UNRESOLVED_ANONYMOUS);
	else
		symbol = unresolved(symbols, symbols->unknown, reason);
	return locate_bare(symbols, symbol, address, is_return);
}

u32 symbols_locate_stack(struct symbols *symbols, u32 pid, u64 time, const u64 *words, u32 count,
			 const struct location **frames)
{
	bool kernel = true, is_return = false;
	u32 depth = 0;

	for (u32 i = 0; i < count && words[i] != KI_STACK_END; i++) {
		if (words[i] == KI_STACK_KERNEL || words[i] == KI_STACK_USER) {
			kernel = words[i] == KI_STACK_KERNEL;
			is_return = false;
			continue;
		}
		frames[depth] = symbols_locate(symbols, pid, time, words[i], kernel, is_return);
		/* A frame-pointer walk has left the stack once it returns to where no code is. */
		if (is_return && frames[depth]->symbol->reason == UNRESOLVED_NO_MAPPING)
			break;
		depth++;
		is_return = true;
	}
	return depth;
}

static const char *source_path(struct symbols *symbols, const struct line_frame *frame)
{
	g_autofree char *whole = NULL;

	if (!frame->file || !frame->line)
		return NULL;
	if (frame->file[0] == '/' || (frame->folder && frame->folder[0] == '/'))
		whole = g_canonicalize_filename(frame->file,
						frame->file[0] == '/' ? "/" : frame->folder);
	return g_string_chunk_insert_const(symbols->strings, whole ?: frame->file);
}

static void read_source(struct symbols *symbols, struct location_state *place)
{
	const struct location *location = &place->location;
	struct image_state *state = state_of(location->symbol->image);
	struct line_frame frames[MAX_INLINED] = { 0 };
	struct source_frame *source;

	if (!state->lines && state->files[FILE_CODE] && image_dwarf(symbols, &state->image))
		state->lines = lines_open(state->dwarf);
	place->nr_source =
		state->lines ?
			lines_find(state->lines, location->address - location->is_return, frames) :
			1;
	place->source = source = own(symbols, g_new0(struct source_frame, place->nr_source));
	for (u32 i = 0; i < place->nr_source; i++) {
		source[i].symbol = location->symbol;
		source[i].function = symbols_label(symbols, location);
		if (frames[i].function) {
			struct symbol *inlined = named_symbol(
				symbols, state, &(struct name){ .text = frames[i].function });

			inlined->is_inlined = true;
			source[i].symbol = inlined;
			source[i].function = inlined->name;
		}
		source[i].file = source_path(symbols, &frames[i]);
		source[i].line = source[i].file ? frames[i].line : 0;
	}
}

const struct source_frame *symbols_source(struct symbols *symbols, const struct location *location,
					  u32 *count)
{
	struct location_state *place = container_of(location, struct location_state, location);

	if (!place->source)
		read_source(symbols, place);
	*count = place->nr_source;
	return place->source;
}

const struct source_frame *symbols_definition(struct symbols *symbols, const struct symbol *symbol)
{
	const struct location *location = NULL;
	const struct source_frame *source;
	u32 count;

	if (symbol->size && state_of(symbol->image)->files[FILE_CODE])
		location = image_locate(symbols, symbol->image, symbol->start);
	if (!location)
		return NULL;
	source = symbols_source(symbols, location, &count);
	return source[count - 1].file ? &source[count - 1] : NULL;
}

const struct location *symbols_pseudo(struct symbols *symbols, const char *name)
{
	return locate_bare(symbols,
			   named_symbol(symbols, symbols->pseudo, &(struct name){ .text = name }),
			   0, false);
}

const char *symbols_label(struct symbols *symbols, const struct location *location)
{
	struct location_state *place = container_of(location, struct location_state, location);
	const struct symbol *symbol = location->symbol;

	if (!symbol->reason || symbol->size)
		return symbol->name;
	if (symbol->image->kind == IMAGE_UNKNOWN)
		return symbol->image->name;
	if (!place->label)
		place->label = own(symbols, g_strdup_printf("%s+0x%llx", symbol->image->name,
							    location->offset));
	return place->label;
}

const char *symbols_task_name(struct symbols *symbols, u32 tid, u64 time)
{
	return history_name(symbols->history, tid, time);
}

const struct image *symbols_program(struct symbols *symbols, u32 pid, u64 time)
{
	return history_program(symbols->history, pid, time) ?: &symbols->kernel->image;
}
