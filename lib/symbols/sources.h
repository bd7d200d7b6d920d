/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_SOURCES_H
#define OPKI_SYMBOLS_SOURCES_H

/*
 * Whatever knows the names, lines or stack frames of some code: a symbol table, DWARF, a language's
 * own tables, a JIT compiler's file. Each source is a file in sources/ and a row of FRAME_SOURCES.
 */
#include "symbols/unwind/machine.h"

#define MAX_INLINED 64

/* For a function, a line or a rule, the first source that has an answer gives it. */
#define FRAME_SOURCES(ROW)     \
	ROW(elf_symbols)       \
	ROW(vdso)              \
	ROW(go)                \
	ROW(stubs)             \
	ROW(dwarf)             \
	ROW(eh_frame)          \
	ROW(debug_frame)       \
	ROW(machine_code)      \
	ROW(python_trampoline) \
	ROW(perf_map)          \
	ROW(jitdump)

/* An instruction. Its address is a link-time one in an image, and a run-time one in a process. */
struct code_place {
	u64 address; /* for a return address, of the last byte of the call */
	bool is_return;
	/* For lines in a process: the name that was found for the address. */
	const struct name *name;
	/* For a rule in a process. */
	u64 time;
	const struct mapping *mapping;
	const struct machine *machine;
	const struct image *callee; /* of the function that was called, or NULL */
	u64 callee_offset;
};

struct line_frame {
	const char *function; /* as the compiler spelt it; NULL for the outermost */
	const char *folder; /* what a relative file is relative to, or NULL */
	const char *file;
	u32 line;
};

/* A source sets one of the two openers, and whichever of the other members it has a use for. */
struct frame_source {
	/*
	 * For the code in an ELF file, or the code that a process made as it ran. They return the
	 * context for the other members, or NULL if the source does not apply. Every source is
	 * opened for all code, also by the unwinder, so an opener reads as little as it can.
	 */
	void *(*open_image)(struct symbols *symbols, const struct image *image,
			    struct binary *code);
	void *(*open_process)(struct symbols *symbols, u32 pid);
	void (*close)(void *context);

	/* Fills an empty table. `earlier` has the names of the sources before this one. */
	void (*read_names)(void *context, const name_table *earlier, name_table *table);
	/* Sets the start, the size and perhaps the text of a function that has no entry there. */
	bool (*find_function)(void *context, u64 address, struct name *function);
	/* Fills in up to MAX_INLINED frames, innermost first, and returns how many. */
	u32 (*find_lines)(void *context, const struct code_place *place, struct line_frame *frames);
	/* How to get to the caller's frame, for g_free(); or NULL. */
	struct rule *(*find_rule)(void *context, const struct code_place *place);
	/* Opens, with image_open_linked(), every file that a lookup may need. For archives. */
	void (*open_files)(void *context);
};

#define DECLARE_SOURCE(name) extern const struct frame_source name##_source;
FRAME_SOURCES(DECLARE_SOURCE)

struct open_source {
	const struct frame_source *source;
	void *context;
};

/* The sources that apply to one image or process. All zeros is none. */
typedef ARRAY(struct open_source) source_set;

void sources_open_image(source_set *set, struct symbols *symbols, const struct image *image,
			struct binary *code);
void sources_open_process(source_set *set, struct symbols *symbols, u32 pid);
void sources_close(source_set *set);

/* Leaves the table ready for names_find(). */
void sources_read_names(const source_set *set, name_table *table);
bool sources_find_function(const source_set *set, u64 address, struct name *function);
/* Gives at least one frame. */
u32 sources_find_lines(const source_set *set, const struct code_place *place,
		       struct line_frame *frames);
struct rule *sources_find_rule(const source_set *set, const struct code_place *place);
void sources_open_files(const source_set *set);

#endif
