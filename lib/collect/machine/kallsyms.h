/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_MACHINE_KALLSYMS_H
#define OPKI_COLLECT_MACHINE_KALLSYMS_H

/* The running kernel's symbols, from which a recording keeps only those that it needs. */
#include "base/array.h"
#include "base/err.h"

#define KALLSYMS_PATH "/proc/kallsyms"
#define KALLSYMS_MAX_SIZE (256 << 20)
#define KALLSYMS_CACHE 4096

struct kallsym {
	u64 address;
	u32 name; /* an offset in the text; a module's symbol ends with a tab and [module] */
	char type;
	bool used;
};

/* All zeros is an empty table, and so is that of a kernel that hides its addresses. */
struct kallsyms {
	char *text;
	ARRAY(struct kallsym) symbols; /* of code, by address */
	u64 text_start, text_end; /* of the kernel itself, without modules */
	void *mapping; /* of the cache, if text and symbols lie in it */
	size_t mapping_size;
	bool changed; /* a symbol was marked since kallsyms_print_used() */
	struct {
		u64 address;
		struct kallsym *symbol;
	} cache[KALLSYMS_CACHE];
};

/* Takes over text, which is in the form of /proc/kallsyms. Returns 0 or -ENOMEM. */
int kallsyms_index(struct kallsyms *table, char *text);
/* Reads /proc/kallsyms, which takes the kernel a tenth of a second to write. */
int kallsyms_read(struct kallsyms *table, struct err *err);
/*
 * Likewise, but root keeps a copy in /run, which holds for as long as the same modules stay loaded.
 * The copy lacks the names of BPF programs and trampolines.
 */
int kallsyms_load(struct kallsyms *table, struct err *err);
void kallsyms_free(struct kallsyms *table);

/* The symbol that holds address, or NULL. */
struct kallsym *kallsyms_find(struct kallsyms *table, u64 address);
/* Marks that symbol as used. */
void kallsyms_use(struct kallsyms *table, u64 address);
/* In the form of /proc/kallsyms. */
void kallsyms_print_used(struct kallsyms *table, FILE *out);

static inline const char *kallsyms_name(const struct kallsyms *table, const struct kallsym *symbol)
{
	return table->text + symbol->name;
}

/* Searches /proc/kallsyms for code or data. 0 if it is absent or hidden. */
u64 kallsyms_address_of(const char *name);

#endif
