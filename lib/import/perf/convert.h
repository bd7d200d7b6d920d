/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_IMPORT_PERF_CONVERT_H
#define OPKI_IMPORT_PERF_CONVERT_H

#include "import/import.h"

/* Writes a recording from a perf.data file or directory. */
int perf_convert(struct import *import, int fd, struct err *err);

#endif
