/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_TESTS_FUZZ_H
#define OPKI_TESTS_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A file in memory that holds the input, rewound. The descriptor is reused: do not close it. */
static inline int fuzz_fd(const uint8_t *data, size_t size)
{
	static int fd = -1;

	if (fd < 0)
		fd = memfd_create("input", 0);
	if (ftruncate(fd, 0) || lseek(fd, 0, SEEK_SET) || write_all(fd, data, size) ||
	    lseek(fd, 0, SEEK_SET))
		abort();
	return fd;
}

static inline const char *fuzz_path(const uint8_t *data, size_t size)
{
	static char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fuzz_fd(data, size));
	return path;
}

#endif
