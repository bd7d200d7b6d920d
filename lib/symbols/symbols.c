// SPDX-License-Identifier: GPL-2.0-or-later
/* From an address to a location, and from there to its names. */
#include "symbols/elf/instructions.h"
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
				   "code in anonymous memory; have the runtime write a perf map or jitdump, as node --perf-prof does" },
	[UNRESOLVED_KERNEL_HIDDEN] = { "kernel_hidden",
				       "kernel symbols were hidden or not saved; record as root" },
	[UNRESOLVED_NOT_ELF] = { "not_elf",
				 "the code is in a file that is not ELF; have its runtime write a perf map or jitdump" },
	[UNRESOLVED_VDSO_MISSING] = { "vdso_missing",
				      "the recording has no copy of this vDSO; record a longer run, as root" },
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
		"__start_context",
		"runtime.mstart",
		"runtime.mcall",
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

struct symbol *image_symbol_in_file(struct symbols *symbols, struct image_state *state,
				    const struct name *name, const char *file)
{
	g_autofree char *key = g_strdup_printf("%u %s\n%s", state->image.id, name->text, file);
	struct symbol *symbol = g_hash_table_lookup(symbols->symbols_by_name, key);

	if (!symbol) {
		struct name lasting = *name;

		lasting.text = g_string_chunk_insert(symbols->strings, name->text);
		symbol = new_symbol(symbols, state, &lasting);
		g_hash_table_insert(symbols->symbols_by_name, g_steal_pointer(&key), symbol);
	}
	return symbol;
}

struct symbol *image_named_symbol(struct symbols *symbols, struct image_state *state,
				  const struct name *name)
{
	return image_symbol_in_file(symbols, state, name, "");
}

/* A row such as "libz.so.1+0x41a0", for a function or an instruction that has no name. */
static const struct symbol *offset_symbol(struct symbols *symbols, struct image_state *state,
					  struct name name, u64 offset, enum unresolved reason)
{
	g_autofree char *text = g_strdup_printf("%s+0x%llx", state->image.name, offset);
	struct symbol *symbol;

	name.text = text;
	symbol = image_named_symbol(symbols, state, &name);
	symbol->reason = reason;
	return symbol;
}

/* For an address that the name table lacks. Samples in a stripped file still add up by function. */
static const struct symbol *unlisted_symbol(struct symbols *symbols, struct image_state *state,
					    u64 address)
{
	struct name function, *known;
	u64 offset;

	if (!sources_find_function(&state->sources, address, &function) ||
	    !binary_offset(state->files[FILE_CODE], function.start, &offset))
		return image_unresolved(symbols, state, UNRESOLVED_NO_SYMBOL);
	if (!function.text)
		return offset_symbol(symbols, state, function, offset, UNRESOLVED_NO_SYMBOL);
	known = map_get_pointer(&state->unlisted, function.start);
	if (!known) {
		known = symbols_own(symbols, g_memdup2(&function, sizeof(function)));
		must(map_set_pointer(&state->unlisted, function.start, known));
	}
	return image_symbol(symbols, state, known);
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

static enum unresolved why_no_file(const struct image_state *state)
{
	if (state->mismatch)
		return UNRESOLVED_FILE_CHANGED;
	/* Shared memory is a file that is soon unlinked, and that only JIT compilers execute. */
	if (state->image.kind == IMAGE_ANONYMOUS ||
	    (!*state->image.build_id && g_str_has_prefix(state->image.path, "/dev/shm/")))
		return UNRESOLVED_ANONYMOUS;
	if (state->image.kind == IMAGE_KERNEL && state->image.path[0] != '/')
		return UNRESOLVED_KERNEL_HIDDEN;
	return state->image.kind == IMAGE_VDSO ? UNRESOLVED_VDSO_MISSING : UNRESOLVED_FILE_MISSING;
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
	if (!code || !code->elf) {
		state->failure = code ? UNRESOLVED_NOT_ELF : why_no_file(state);
		return;
	}
	sources_read_names(image_sources(symbols, state), &state->names);
	if (image_is_kernel(&state->image) && binary_section(code, ".text", &text))
		state->base = text.sh_addr;
}

/*
 * The kernel makes a signal handler return to a trampoline, and makecontext() makes a fiber return
 * to a function. No call precedes such an address, so it is named after itself.
 */
static bool is_planted(const struct image_state *state, u64 address, bool *ends_stack)
{
	struct binary *code = state->files[FILE_CODE];
	struct address_range function;

	if (state->linear)
		return false;
	if (binary_signal_trampoline(code, address))
		return true;
	*ends_stack = binary_function(code, address, &function) && function.start == address &&
		      !binary_follows_call(code, address);
	return *ends_stack;
}

static const struct location *locate_in_image(struct symbols *symbols, struct image_state *state,
					      u64 offset, bool is_return)
{
	struct location location = { .is_return = is_return, .offset = offset };
	const struct location *added;
	bool ends_stack = false;

	if (!state->names_read)
		read_names(symbols, state);
	location.address = state->base + offset;
	if (state->failure == UNRESOLVED_FILE_CHANGED) {
		location.symbol = offset_symbol(symbols, state, (struct name){ offset, 1 }, offset,
						state->failure);
	} else if (state->failure ||
		   (!state->linear &&
		    !binary_address(state->files[FILE_CODE], offset, &location.address))) {
		location.symbol =
			image_unresolved(symbols, state, state->failure ?: UNRESOLVED_NO_SYMBOL);
	} else {
		struct name *name;

		location.is_return = is_return && !is_planted(state, location.address, &ends_stack);
		name = names_find(&state->names, location.address - location.is_return, 0);
		location.symbol = name ? image_symbol(symbols, state, name) :
					 unlisted_symbol(symbols, state,
							 location.address - location.is_return);
	}
	added = symbols_add_location(symbols, &state->locations, offset << 1 | is_return,
				     &location);
	location_state_of(added)->ends_stack = ends_stack;
	return added;
}

const struct location *symbols_locate_offset(struct symbols *symbols, const struct image *image,
					     u64 offset, bool is_return)
{
	struct image_state *state = state_of(image), *holder;
	u64 key = offset << 1 | is_return;
	const struct location *location = map_get_pointer(&state->locations, key);

	if (location)
		return location;
	holder = image->kind == IMAGE_FILE ? image_holding(symbols, state, offset) : state;
	if (holder == state)
		return locate_in_image(symbols, state, offset, is_return);
	location = symbols_locate_offset(symbols, &holder->image, offset, is_return);
	must(map_set_pointer(&state->locations, key, (void *)location));
	return location;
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

/*
 * Outside any file, one address may mean many things. So the key includes the symbol, and the name
 * if that has lines of its own. Sets *is_new, which may be NULL.
 */
static struct location_state *locate_bare(struct symbols *symbols, const struct symbol *symbol,
					  const struct name *name, u64 address, bool is_return,
					  bool *is_new)
{
	const struct location model = {
		.is_return = is_return, .symbol = symbol, .address = address, .offset = address
	};
	struct map *index = &state_of(symbol->image)->locations;

	for (u64 key =
		     hash_mix(hash_mix(hash_mix(is_return, address), symbol->id), (uintptr_t)name);
	     ; key++) {
		struct location_state *known = map_get_pointer(index, key);

		if (is_new)
			*is_new = !known;
		if (!known) {
			known = location_state_of(
				symbols_add_location(symbols, index, key, &model));
			known->name = name;
			return known;
		}
		if (known->location.symbol == symbol && known->location.address == address &&
		    known->location.is_return == is_return && known->name == name)
			return known;
	}
}

static const struct location *locate_jit(struct symbols *symbols, u32 pid, u64 time, u64 address,
					 bool is_return, bool is_mapped)
{
	struct process_code *owner;
	struct name *name = symbols_find_jit_name(symbols, pid, time, address - is_return, &owner);
	struct location_state *place;
	bool is_new;

	/* A late map may be that of a later process with the same pid. */
	if (!name || (name->timing == NAME_LATE && !is_mapped))
		return NULL;
	/* A function that was compiled again, or in another process, is still one symbol. */
	if (!name->symbol)
		name->symbol = image_named_symbol(symbols, symbols->anonymous, name);
	place = locate_bare(symbols, name->symbol, name->detail ? name : NULL, address, is_return,
			    &is_new);
	if (is_new) {
		place->process = name->detail ? owner : NULL;
		process_check_name(symbols, owner, name, address - is_return);
	}
	return &place->location;
}

/* A runtime may keep the code that it compiled in shared memory, or in a file such as a DLL. */
static bool may_be_jit(struct symbols *symbols, const struct image *image)
{
	const struct binary *code;

	if (image->kind != IMAGE_FILE || *image->build_id)
		return image->kind == IMAGE_ANONYMOUS;
	code = image_file_if_unchanged(symbols, image);
	return !code || !code->elf;
}

const struct location *symbols_locate(struct symbols *symbols, u32 pid, u64 time, u64 address,
				      bool kernel, bool is_return)
{
	const struct location *compiled = NULL;
	const struct mapping *mapping;
	const struct symbol *symbol;
	enum unresolved reason;

	if (kernel)
		return symbols_locate_kernel(symbols, address, is_return);
	if (stack_is_named_frame(address) &&
	    (compiled = symbols_locate_named_frame(symbols, address)))
		return compiled;
	mapping = history_find(symbols->history, pid, time, address - is_return, &reason);
	if (mapping ? may_be_jit(symbols, mapping->image) : reason != UNRESOLVED_MAPPINGS_LOST)
		compiled = locate_jit(symbols, pid, time, address, is_return, mapping);
	if (compiled)
		return compiled;
	if (mapping && mapping->image->kind != IMAGE_ANONYMOUS)
		return symbols_locate_offset(symbols, mapping->image,
					     address - mapping->start + mapping->offset, is_return);
	if (mapping)
		process_explain_unnamed(symbols, pid, time);
	symbol = mapping ? image_unresolved(symbols, symbols->anonymous, UNRESOLVED_ANONYMOUS) :
			   image_unresolved(symbols, symbols->unknown, reason);
	return &locate_bare(symbols, symbol, NULL, address, is_return, NULL)->location;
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
			if (location_state_of(frame)->ends_stack)
				break;
		}
	}
	return depth;
}

const struct location *symbols_pseudo(struct symbols *symbols, const char *name)
{
	const struct symbol *symbol =
		image_named_symbol(symbols, symbols->pseudo, &(struct name){ .text = name });

	return &locate_bare(symbols, symbol, NULL, 0, false, NULL)->location;
}

const char *symbols_label(struct symbols *symbols, const struct location *location)
{
	struct location_state *place = location_state_of(location);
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
