/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BASE_DECODE_H
#define OPKI_BASE_DECODE_H

#include "base/err.h"

/*
 * As file_read(), for a file that people edit: it may be UTF-16 of either byte order, and may start
 * with a byte order mark. The result has no mark, and UTF-16 has become UTF-8.
 */
int file_read_text(const char *path, size_t limit, char **data, size_t *size, struct err *err);

#endif
