/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_DWARF_SPLIT_H
#define OPKI_SYMBOLS_DWARF_SPLIT_H

/*
 * Split DWARF leaves only a skeleton of each unit in the binary. The rest is in a .dwo file, or in
 * a .dwp package of those. libdw would look for the first wherever the binary says, and reads the
 * second only from 0.191, so each unit is put together here.
 */
#include "symbols/dwarf/file.h"

/* The split part of one skeleton. Fill in the first two members. */
struct split_unit {
	Dwarf_Die *skeleton;
	struct binary *skeleton_file;
	struct dwarf_file file;
	Dwarf_Die top;
};

/* Where the compiler left the skeleton's .dwo file, for g_free(); or NULL. */
char *split_path(Dwarf_Die *skeleton);
/* Returns whether the .dwo or .dwp file, which must outlive the unit, had it. */
bool split_unit_open(struct split_unit *unit, struct binary *holder);

#endif
