// SPDX-License-Identifier: GPL-2.0-or-later
/* From an address to a location, and from there to its names. */
#include "symbols/resolver.h"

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
	struct symbol *symbol = symbols_own(symbols, g_new(struct symbol, 1));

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

const struct symbol *image_unresolved(struct symbols *symbols, struct image_state *state,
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

const struct symbol *image_symbol(struct symbols *symbols, struct image_state *state,
				  struct name *name)
{
	if (!name)
		return image_unresolved(symbols, state, UNRESOLVED_NO_SYMBOL);
	if (!name->symbol)
		name->symbol = new_symbol(symbols, state, name);
	return name->symbol;
}

struct symbol *image_named_symbol(struct symbols *symbols, struct image_state *state,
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
		return image_unresolved(symbols, state, reason);
	name.text = text = g_strdup_printf("%s+0x%llx", state->image.name, offset);
	symbol = image_named_symbol(symbols, state, &name);
	symbol->reason = reason;
	return symbol;
}

const struct location *symbols_add_location(struct symbols *symbols, struct map *index, u64 key,
					    const struct location *model)
{
	struct location_state *state = symbols_own(symbols, g_new0(struct location_state, 1));

	state->location = *model;
	state->location.id = symbols->nr_locations++;
	must(map_set_pointer(index, key, state));
	return &state->location;
}

static void read_names(struct symbols *symbols, struct image_state *state)
{
	struct binary *code;
	GElf_Shdr text;

	state->names_read = true;
	if (state->image.kind == IMAGE_KERNEL && !strcmp(state->image.path, "/proc/kallsyms")) {
		image_read_kallsyms(symbols, state);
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
		name ? image_symbol(symbols, state, name) : nameless(symbols, state, &location);
	return symbols_add_location(symbols, &state->locations, key, &location);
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

/* A function that was compiled again, or in another process, is still one symbol. */
static const struct symbol *jit_symbol(struct symbols *symbols, struct name *name)
{
	if (!name->symbol)
		name->symbol = image_named_symbol(symbols, symbols->anonymous, name);
	return name->symbol;
}

/* Outside any file, one address may mean many things, so the symbol is part of the key. */
static const struct location *locate_bare(struct symbols *symbols, const struct symbol *symbol,
					  u64 address, bool is_return)
{
	const struct location model = {
		.is_return = is_return, .symbol = symbol, .address = address, .offset = address
	};
	struct map *index = &state_of(symbol->image)->locations;

	for (u64 key = hash_mix(hash_mix(is_return, address), symbol->id);; key++) {
		const struct location *known = map_get_pointer(index, key);

		if (!known)
			return symbols_add_location(symbols, index, key, &model);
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
		return symbols_locate_kernel(symbols, address, is_return);
	mapping = history_find(symbols->history, pid, time, address - is_return, &reason);
	if (mapping && mapping->image->kind != IMAGE_ANONYMOUS) {
		u64 offset = address - mapping->start + mapping->offset;

		return symbols_locate_offset(symbols, mapping->image, offset, is_return);
	}
	name = names_find(symbols_read_jit(symbols, pid), address - is_return, time);
	if (name && reason != UNRESOLVED_MAPPINGS_LOST)
		symbol = jit_symbol(symbols, name);
	else if (mapping)
		symbol = image_unresolved(symbols, symbols->anonymous, UNRESOLVED_ANONYMOUS);
	else
		symbol = image_unresolved(symbols, symbols->unknown, reason);
	return locate_bare(symbols, symbol, address, is_return);
}

u32 symbols_locate_stack(struct symbols *symbols, u32 pid, u64 time, const u64 *words, u32 count,
			 const struct location **frames)
{
	const struct stack stack = { words, count };
	u32 depth = 0;

	for (struct stack_segment segment = { 0 }; stack_next(&stack, &segment);) {
		for (u32 i = 0; i < segment.count; i++) {
			const struct location *frame =
				symbols_locate(symbols, pid, time, segment.frames[i],
					       segment.kind == STACK_KERNEL, i > 0);

			/* A frame-pointer walk has left the stack once it returns to unmapped
			 * memory. */
			if (i && frame->symbol->reason == UNRESOLVED_NO_MAPPING)
				break;
			frames[depth++] = frame;
		}
	}
	return depth;
}

u64 symbols_next_change(struct symbols *symbols, u32 pid, u64 time)
{
	const name_table *names = symbols_read_jit(symbols, pid);
	u64 next = history_next_change(symbols->history, pid, time);

	for (size_t i = 0; i < names->count; i++)
		if (names->items[i].since > time && names_overlap(names, i))
			next = min(next, names->items[i].since);
	return next;
}

const struct location *symbols_pseudo(struct symbols *symbols, const char *name)
{
	return locate_bare(
		symbols,
		image_named_symbol(symbols, symbols->pseudo, &(struct name){ .text = name }), 0,
		false);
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
		place->label =
			symbols_own(symbols, g_strdup_printf("%s+0x%llx", symbol->image->name,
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
