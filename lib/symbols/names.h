/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_NAMES_H
#define OPKI_SYMBOLS_NAMES_H

/* Named address ranges, from a symbol table, kallsyms or a JIT compiler. They may overlap. */
#include "base/must.h"
#include "symbols/symbols.h"

/* Among aliases, the one of the highest rank is shown. */
enum name_rank {
	RANK_BOUNDARY, /* it names no code, and only ends the name before it */
	RANK_LABEL, /* it has no size of its own */
	RANK_LOCAL,
	RANK_GLOBAL,
	RANK_EXACT, /* from a source that knows better than a symbol table */
};

enum name_timing {
	NAME_TIMED, /* it holds from `since` on */
	NAME_UNTIMED, /* `since` is only its place in the order of loading */
	NAME_LATE, /* likewise, and it was written down after the recording */
};

struct name {
	u64 start; /* first, for count_up_to() */
	u64 size;
	u64 since; /* when JIT code was loaded */
	u64 reach; /* the highest end of this range and of all before it */
	const char *text;
	union {
		const char *module; /* in the kernel; NULL for its core */
		const void *detail; /* for JIT code: the source's own record of it, or NULL */
	};
	enum name_rank rank;
	enum name_timing timing;
	const struct symbol *symbol; /* made when first needed */
};

typedef ARRAY(struct name) name_table;

/* By start; the best of several aliases comes last. */
void names_sort(name_table *table);
/* Makes a sorted table, whose sizes are now final, ready for names_find(). */
void names_seal(name_table *table);
/* Moves more names, in any order, into a table that is ready for names_find(), and keeps it so. */
void names_merge(name_table *table, name_table *more);
/* Of the ranges that held the address at that time, the newest and then the innermost. */
struct name *names_find(const name_table *table, u64 address, u64 time);
/* Another range that holds the address under a different text, or NULL. */
const struct name *names_find_rival(const name_table *table, u64 address, const struct name *name);
/* Whether the range at that index shares an address with another. */
bool names_overlap(const name_table *table, size_t index);

/* These parsers skip what they cannot use, and the names point into their input. */
void kallsyms_parse(name_table *table, char *text);
void perf_map_parse(name_table *table, char *text, enum name_timing timing);
/* In place of names_sort() and names_seal(), for kallsyms. */
void kallsyms_finish(name_table *table);
/* The address of _text, or 0 if it is not known. */
u64 kallsyms_text_start(const name_table *table);

/* The readable form of a C++ or Rust name, for g_free(); or NULL. */
char *demangle(const char *name, enum demangle style);

/* Cuts the next line out of a text, without its line ending. NULL at the end. */
char *next_line(char **text);

#endif
