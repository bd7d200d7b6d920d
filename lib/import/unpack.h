/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_IMPORT_UNPACK_H
#define OPKI_IMPORT_UNPACK_H

/* Inputs that can only be read in order: tar and zip files, compressed files and pipes. */
#include "import/import.h"

#define UNPACK_MAX_FILES 100000
#define UNPACK_MAX_BYTES (256ULL << 30)
#define UNPACK_MAX_DEPTH 16

/*
 * Unpacks an archive into the output and sets import->subdirectory. If the input is a single
 * stream instead, *stream becomes a descriptor of a nameless file that holds it; else -1.
 */
int unpack(struct import *import, int input, int *stream, struct err *err);

#endif
