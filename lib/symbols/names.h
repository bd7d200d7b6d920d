/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_NAMES_H
#define OPKI_SYMBOLS_NAMES_H

/* Named address ranges, from a symbol table, kallsyms or a JIT compiler. They may overlap. */
#include "base/must.h"
#include "symbols/symbols.h"

struct name {
	u64 start; /* first, for count_up_to() */
	u64 size;
	u64 since; /* when JIT code was loaded */
	u64 reach; /* the highest end of this range and of all before it */
	const char *text;
	const char *module; /* in the kernel; NULL for its core */
	int rank; /* among aliases, the highest is shown */
	const struct symbol *symbol; /* made when first needed */
};

typedef ARRAY(struct name) name_table;

/* By start; the best of several aliases comes last. */
void names_sort(name_table *table);
/* Makes a sorted table, whose sizes are now final, ready for names_find(). */
void names_seal(name_table *table);
/* Of the ranges that held the address at that time, the newest and then the innermost. */
struct name *names_find(const name_table *table, u64 address, u64 time);
/* Whether the range at that index shares an address with another. */
bool names_overlap(const name_table *table, size_t index);

/* These parsers skip what they cannot use, and the names point into their input. */
void kallsyms_parse(name_table *table, char *text);
void perf_map_parse(name_table *table, char *text);
void jitdump_parse(name_table *table, const char *data, size_t size);
/* In place of names_sort() and names_seal(), for kallsyms. */
void kallsyms_finish(name_table *table);
/* 0 if it is not known. */
u64 kallsyms_text_start(const name_table *table);

/* The readable form of a C++ or Rust name, for g_free(); or NULL. */
char *demangle(const char *name, enum demangle style);

/* Cuts the next line out of a text, without its line ending. NULL at the end. */
char *next_line(char **text);

#endif
