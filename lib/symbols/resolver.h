/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_RESOLVER_H
#define OPKI_SYMBOLS_RESOLVER_H

/* Private to lib/symbols. */
#include "base/map.h"
#include "recording/digest.h"
#include "symbols/sources.h"

/* The largest size of kallsyms, a JIT compiler's file, or one of LinuxKI's side files. */
#define MAX_NAMES_FILE (1ULL << 30)

struct image_state {
	struct image image;
	const char *copy; /* its name in the resolver's folder, if it can have a copy */
	u32 code_digest; /* 0 if not known */
	u64 inode; /* it and the date stand in for a build id; 0 if not known */
	s64 mtime;
	u8 elf_class; /* ELFCLASSNONE for any */
	bool linear; /* an address is base + offset, whatever the file's segments say */
	u64 base;

	bool opened[FILE_KINDS];
	struct binary *files[FILE_KINDS];
	const char *mismatch; /* how the file at its path differs from the recorded one, or NULL */
	bool change_told;
	bool runtime_checked;
	GPtrArray *members; /* the images of the ELF files inside its file, or NULL */
	bool sources_opened;
	source_set sources;
	enum unresolved failure; /* why it has no names */
	bool names_read;
	name_table names;
	struct map unlisted; /* by address: a struct name for each function that those lack */

	struct map locations; /* by offset, doubled, plus is_return */
	const struct symbol *unresolved[UNRESOLVED_KINDS];
};

/* The code that the processes with one pid made as they ran. */
struct process_code {
	u32 pid;
	source_set sources;
	bool names_read;
	name_table names;
	ARRAY(u64) changes; /* the times, in order, at which code was loaded over other code */
	bool told_of_reuse;
	bool explained;
	int jitdump_fd; /* lent to the unwinder, or -1 */
};

struct location_state {
	struct location location;
	bool ends_stack; /* a return address that was planted, and that no call made */
	/* For JIT code that has lines. */
	const struct process_code *process;
	const struct name *name;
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
	u64 wall_end; /* in ns since 1970: a newer binary is not the one that ran. 0 if unknown */
	bool is_offline;
	struct debuginfod *debuginfod; /* NULL until it is needed */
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
	struct map processes; /* a struct process_code by pid */
	struct map named_frames,
		named_locations; /* by word: a struct rec_frame, and its location */
	ARRAY(struct linked_file) linked;
	GHashTable
		*symbols_by_name; /* for JIT code and inlined functions, which have many places */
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
/* The image with the code at an offset of a file: its own, or that of an ELF file inside it. */
struct image_state *image_holding(struct symbols *symbols, struct image_state *state, u64 offset);
/* There are none unless the image has an ELF file. */
const source_set *image_sources(struct symbols *symbols, struct image_state *state);
void image_free(void *image);

/* image_files.c */

/* As image_file() for its own file, but with no warning, for an image that has no samples. */
const struct binary *image_file_if_unchanged(struct symbols *symbols, const struct image *image);
/* Hands a file, which may be NULL, over to the resolver, and returns it. */
struct binary *symbols_keep_linked(struct symbols *symbols, const char *path, struct binary *file);

/* debuginfod.c */

/* A descriptor of the binary or the debug file with that build id, or less than 0. */
int debuginfod_fetch(struct symbols *symbols, enum image_file kind, const char *build_id);
void debuginfod_close(struct debuginfod *servers);

/* process.c */

struct process_code *symbols_process(struct symbols *symbols, u32 pid);
void process_code_free(struct process_code *process);
/* The name that a JIT compiler gave an address, or NULL. Sets the process that gave it. */
struct name *symbols_find_jit_name(struct symbols *symbols, u32 pid, u64 time, u64 address,
				   struct process_code **owner);
/* Warns if the name that was found for an address may be the wrong one. */
void process_check_name(struct symbols *symbols, struct process_code *process,
			const struct name *name, u64 address);
/* Warns with the flag that is missing, if a known runtime has named none of its code. */
void process_explain_unnamed(struct symbols *symbols, u32 pid, u64 time);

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
/* The same where functions of one name in different source files are different symbols. */
struct symbol *image_symbol_in_file(struct symbols *symbols, struct image_state *state,
				    const struct name *name, const char *file);
/* Numbers a copy of model, and enters it in index. */
const struct location *symbols_add_location(struct symbols *symbols, struct map *index, u64 key,
					    const struct location *model);

static inline struct location_state *location_state_of(const struct location *location)
{
	return container_of(location, struct location_state, location);
}

/* named_frames.c */

void symbols_add_named_frame(struct symbols *symbols, const struct rec_frame *frame);
/* NULL if no frame has that word. */
const struct location *symbols_locate_named_frame(struct symbols *symbols, u64 word);

/* kernel.c */

const struct location *symbols_locate_kernel(struct symbols *symbols, u64 address, bool is_return);
/* Reads the names of the image that OProfile calls /proc/kallsyms. */
void image_read_kallsyms(struct symbols *symbols, struct image_state *state);

/* open.c */

/* A file of the resolver's folder, NUL-terminated, that lasts as long as the resolver; or NULL. */
char *symbols_read_copy(struct symbols *symbols, const char *name, size_t *size);

/* linuxki.c */

/* Parsers of LinuxKI's maps.TAG and ps-eLf.TAG. They cut the text up. */
void linuxki_parse_maps(struct symbols *symbols, char *text);
void linuxki_parse_ps(struct symbols *symbols, char *text);

#endif
