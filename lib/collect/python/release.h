/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PYTHON_RELEASE_H
#define OPKI_COLLECT_PYTHON_RELEASE_H

/* Which CPython an ELF file holds, and where that keeps what we read. */
#include <opki/python.h>

#include "base/err.h"
#include "collect/exports.h"

bool python_is_in(const struct exports *file);
/* Gives link-time addresses. Fails for a release or a build whose layout is not known. */
int python_describe(const struct exports *file, struct python_process *process, struct err *err);

#endif
