// SPDX-License-Identifier: GPL-2.0-or-later
/* The images of a resolver, each made once. */
#include "recording/copies.h"
#include "symbols/resolver.h"

#define DELETED " (deleted)"

struct image_state *image_intern(struct symbols *symbols, enum image_kind kind, const char *path,
				 const char *key, bool *is_new)
{
	g_autofree char *whole_key = g_strdup_printf("%d %s %s", kind, key, path);
	struct image_state *state = g_hash_table_lookup(symbols->images_by_key, whole_key);
	const char *slash;

	if (is_new)
		*is_new = !state;
	if (state)
		return state;
	state = g_new0(struct image_state, 1);
	path = g_string_chunk_insert(symbols->strings, path);
	slash = strrchr(path, '/');
	state->image = (struct image){
		.id = symbols->images->len,
		.kind = kind,
		.path = path,
		.name = slash && slash[1] ? slash + 1 : path,
		.build_id = "",
	};
	g_ptr_array_add(symbols->images, state);
	g_hash_table_insert(symbols->images_by_key, g_steal_pointer(&whole_key), state);
	return state;
}

static bool is_anonymous(const char *path, const char *build_id)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"/memfd:" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes) && !*build_id; i++)
		if (g_str_has_prefix(path, prefixes[i]))
			return true;
	return path[0] != '/';
}

struct image_state *image_of_mapping(struct symbols *symbols, const char *path, const char *copy,
				     const char *build_id, u64 inode)
{
	g_autofree char *plain = g_strdup(path);
	struct image_state *state;
	bool is_new;

	if (is_anonymous(path, build_id))
		return symbols->anonymous;
	if (g_str_has_suffix(plain, DELETED))
		plain[strlen(plain) - strlen(DELETED)] = '\0';
	state = image_intern(symbols, IMAGE_FILE, plain, copy, &is_new);
	if (is_new) {
		state->image.build_id = g_string_chunk_insert(symbols->strings, build_id);
		state->copy = g_string_chunk_insert(symbols->strings, copy);
		state->inode = inode;
	}
	return state;
}

struct image_state *image_of_vdso(struct symbols *symbols, u64 address)
{
	bool is_64 = address >> 32;
	struct image_state *state =
		image_intern(symbols, IMAGE_VDSO, "[vdso]", is_64 ? "64" : "32", NULL);

	state->copy = symbols->tag ? NULL : is_64 ? COPY_VDSO : COPY_VDSO_32;
	state->elf_class = is_64 ? ELFCLASS64 : ELFCLASS32;
	return state;
}

const struct image *symbols_add_image(struct symbols *symbols, const struct image_origin *origin)
{
	g_autofree char *key = g_strdup_printf("%s %llx", origin->copy ?: "", origin->base);
	struct image_state *state = image_intern(symbols, origin->kind, origin->path, key, NULL);

	state->mtime = origin->mtime ?: state->mtime;
	state->linear = origin->kind != IMAGE_FILE;
	if (origin->kind == IMAGE_ANONYMOUS)
		state->base = origin->base;
	if (origin->copy)
		state->copy = g_string_chunk_insert_const(symbols->strings, origin->copy);
	return &state->image;
}

const struct image *symbols_image(const struct symbols *symbols, u32 id)
{
	return id < symbols->images->len ? symbols->images->pdata[id] : NULL;
}

static bool has_offset(const struct image_state *state, u64 offset)
{
	u64 address;

	return binary_address(state->files[FILE_CODE], offset, &address);
}

struct image_state *image_holding(struct symbols *symbols, struct image_state *state, u64 offset)
{
	struct binary *outer = image_file(symbols, &state->image, FILE_CODE);
	g_autofree char *key = NULL;
	struct image_state *member;
	struct binary *inner;

	if (!outer || state->linear || has_offset(state, offset))
		return state;
	for (guint i = 0; state->members && i < state->members->len; i++)
		if (has_offset(state->members->pdata[i], offset))
			return state->members->pdata[i];
	inner = outer->elf_offset ? NULL : binary_open_member(outer, offset);
	if (!inner)
		return state;
	key = g_strdup_printf("%u at %llx", state->image.id, inner->elf_offset);
	member = image_intern(symbols, IMAGE_FILE, state->image.path, key, NULL);
	member->image.build_id = inner->build_id;
	member->copy = state->copy;
	member->opened[FILE_CODE] = true;
	member->files[FILE_CODE] = inner;
	if (!state->members)
		state->members = g_ptr_array_new();
	g_ptr_array_add(state->members, member);
	return member;
}

const source_set *image_sources(struct symbols *symbols, struct image_state *state)
{
	struct binary *code = image_file(symbols, &state->image, FILE_CODE);

	if (!state->sources_opened && code && code->elf) {
		state->sources_opened = true;
		sources_open_image(&state->sources, symbols, &state->image, code);
	}
	return &state->sources;
}

void image_open_all_linked(struct symbols *symbols, const struct image *image)
{
	sources_open_files(image_sources(symbols, state_of(image)));
}

void image_free(void *image)
{
	struct image_state *state = state_of(image);

	sources_close(&state->sources);
	for (int kind = 0; kind < FILE_KINDS; kind++)
		binary_close(state->files[kind]);
	g_clear_pointer(&state->members, g_ptr_array_unref);
	array_free(&state->names);
	map_free(&state->unlisted);
	map_free(&state->locations);
	g_free(state);
}
