/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_ELF_RELOCATIONS_H
#define OPKI_SYMBOLS_ELF_RELOCATIONS_H

/* The words of a binary that the loader fills in. */
#include "symbols/binary.h"

enum relocation_kind {
	RELOCATION_OTHER,
	RELOCATION_RELATIVE, /* an address in this binary */
	RELOCATION_JUMP_SLOT, /* a function that a stub calls */
	RELOCATION_IFUNC, /* the function that a resolver in this binary chooses */
};

struct relocation {
	u64 address; /* of the word */
	enum relocation_kind kind;
	const char *symbol; /* or NULL */
	u64 target; /* the address or the resolver, for those kinds */
	s64 stub_index; /* its place in the table that lazy stubs index, or -1 */
};

typedef void relocation_visitor(const struct relocation *relocation, void *context);

void binary_for_each_relocation(const struct binary *binary, relocation_visitor *visit,
				void *context);

#endif
