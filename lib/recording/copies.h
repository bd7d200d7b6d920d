/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_COPIES_H
#define OPKI_RECORDING_COPIES_H

/* Where a recording keeps what would otherwise vanish. Part of the stored format. */
#include <stdio.h>

#include "recording/records.h"

/* The lines of /proc/kallsyms that a run needs, as one zstd frame. A trace has kallsyms.TAG. */
#define COPY_KALLSYMS_FORMAT "kallsyms.%zu.zst"
/* The vDSO of processes with the collector's word size. */
#define COPY_VDSO "vdso"
/* That of 32-bit processes, read from one of them. */
#define COPY_VDSO_32 "vdso32"
/* A JIT compiler announces its jitdump file by mapping it. */
#define JITDUMP_PATTERN "*/jit-*.dump"
#define COPY_PERF_MAP_FORMAT "jit/%d.map"
#define COPY_JITDUMP_FORMAT "jit/%d.dump"

struct copy_name {
	char text[64];
};

/* binaries/BUILD-ID[-DIGESTS], or binaries/DEV-INODE for a file without an id; all in hex. */
static inline struct copy_name binary_copy_name(const struct rec_mmap *mapping)
{
	struct copy_name name;
	int used = snprintf(name.text, sizeof(name.text), "binaries/");

	if (!mapping->build_id_size)
		snprintf(name.text + used, sizeof(name.text) - used, "%x-%llx", mapping->dev,
			 mapping->inode);
	for (size_t i = 0; i < mapping->build_id_size && i < sizeof(mapping->build_id); i++)
		used += snprintf(name.text + used, 3, "%02x", mapping->build_id[i]);
	if (mapping->code_digest)
		snprintf(name.text + used, sizeof(name.text) - used, "-%08x%04x",
			 mapping->code_digest, mapping->rest_digest);
	return name;
}

#endif
