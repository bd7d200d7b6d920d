/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_RESOLVER_H
#define OPKI_SYMBOLS_RESOLVER_H

/* Private to lib/symbols. */
#include "base/map.h"
#include "symbols/images.h"
#include "symbols/lines.h"
#include "base/must.h"

/* Of kallsyms, a JIT compiler's file, or one of LinuxKI's side files. */
#define MAX_NAMES_FILE (1ULL << 30)

struct image_state {
	struct image image;
	const char *copy; /* its name in the resolver's folder, if it can have a copy */
	u64 inode; /* these two stand in for a build id; 0 if not known */
	s64 mtime;
	u8 elf_class; /* ELFCLASSNONE for any */
	bool linear; /* an address is base + offset, whatever the file's segments say */
	u64 base;

	bool opened[FILE_KINDS];
	struct binary *files[FILE_KINDS];
	enum unresolved failure; /* why there is no code file */
	bool dwarf_opened;
	Dwarf *dwarf;
	Dwarf *shared_dwarf;
	struct lines *lines;
	bool names_read;
	name_table names;

	struct map locations; /* by offset, doubled, plus is_return */
	const struct symbol *unresolved[UNRESOLVED_KINDS];
};

struct location_state {
	struct location location;
	/* These are made when first needed. */
	const char *label;
	const struct source_frame *source;
	u32 nr_source;
};

struct symbols {
	struct symbols_options options;
	bool has_options;
	struct dir folder; /* may be closed */
	char *tag; /* of LinuxKI's side files; NULL for a recording */
	s64 wall_end; /* in seconds: a binary that is newer is not the one that ran. 0 if unknown */
	struct history *history;
	u64 last_event;
	struct trust trust;

	GStringChunk *strings;
	GPtrArray *owned; /* for g_free() */
	GPtrArray *images;
	GHashTable *images_by_key;
	struct image_state *kernel, *anonymous, *unknown, *pseudo;
	const struct image *vmlinux; /* if the user named one when recording */
	u32 nr_symbols;
	u32 nr_locations;

	bool kernel_read;
	name_table kernel_names;
	struct map kernel_locations[2]; /* by is_return, then address */
	struct map jit_names; /* a name_table by pid */
	GHashTable *symbols_by_name; /* those with no one place: JIT code, inlined functions */
};

static inline struct image_state *state_of(const struct image *image)
{
	return container_of(image, struct image_state, image);
}

/* Hands memory from GLib over to the resolver, and returns it. */
static inline void *symbols_own(struct symbols *symbols, void *memory)
{
	g_ptr_array_add(symbols->owned, memory);
	return memory;
}

/* images.c */

/* The same key gives the same image. *is_new may be NULL. */
struct image_state *image_intern(struct symbols *symbols, enum image_kind kind, const char *path,
				 const char *key, bool *is_new);
/* The image of a line of /proc/PID/maps or of a mapping event. */
struct image_state *image_of_mapping(struct symbols *symbols, const char *path, const char *copy,
				     const char *build_id, u64 inode);
struct image_state *image_of_vdso(struct symbols *symbols, u64 address);
void image_free(void *image);

/* symbols.c */

/* The symbol of an entry of a name table, or for NULL the image's UNRESOLVED_NO_SYMBOL. */
const struct symbol *image_symbol(struct symbols *symbols, struct image_state *state,
				  struct name *name);
/* The symbol that stands for all of the image that has no name for that reason. */
const struct symbol *image_unresolved(struct symbols *symbols, struct image_state *state,
				      enum unresolved reason);
/* The symbol of that name in the image, among those that have no one address. */
struct symbol *image_named_symbol(struct symbols *symbols, struct image_state *state,
				  const struct name *name);
/* Numbers a copy of model, and enters it in index. */
const struct location *symbols_add_location(struct symbols *symbols, struct map *index, u64 key,
					    const struct location *model);

/* kernel.c */

const struct location *symbols_locate_kernel(struct symbols *symbols, u64 address, bool is_return);
/* Reads the names of the image that OProfile calls /proc/kallsyms. */
void image_read_kallsyms(struct symbols *symbols, struct image_state *state);

/* open.c */

/* A file of the resolver's folder, NUL-terminated, that lasts as long as the resolver; or NULL. */
char *symbols_read_copy(struct symbols *symbols, const char *name, size_t *size);
const name_table *symbols_read_jit(struct symbols *symbols, u32 pid);

/* linuxki.c */

/* Parsers of LinuxKI's maps.TAG and ps-eLf.TAG. They cut the text up. */
void linuxki_parse_maps(struct symbols *symbols, char *text);
void linuxki_parse_ps(struct symbols *symbols, char *text);

#endif
