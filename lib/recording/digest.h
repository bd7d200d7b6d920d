/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_DIGEST_H
#define OPKI_RECORDING_DIGEST_H

/*
 * A build id is whatever the linker was told, and some build systems give every program the same
 * one. These digests tell such programs apart. They are part of the stored format.
 */
#include "base/util.h"

struct file_digests {
	u32 code; /* of the executable segments, which stripping leaves alone; never 0 */
	u16 rest; /* of the file's size and its end, where the symbol tables are */
};

/* Reads only the ends of large files and segments. */
struct file_digests file_digests(int fd);

#endif
