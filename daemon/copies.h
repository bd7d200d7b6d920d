/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_COPIES_H
#define OPKI_DAEMON_COPIES_H

/* Decides, from the records that go by, which files a report will need and might not find. */
#include "collect/snapshot.h"
#include "daemon/copier.h"
#include "daemon/kallsyms.h"
#include "daemon/runtimes.h"

#define PARENT_SLOTS 4096

struct copy_terms {
	size_t run; /* its number in the recording */
	u64 budget; /* bytes for programs and JIT maps */
	u64 min_free;
	bool samples_kernel;
	const char *trace_tag; /* NULL without a trace */
	struct collector *collector; /* is told of the runtimes that are found */
	struct sink *sink; /* for warnings */
};

struct copies {
	const struct dir *dir;
	struct copier *copier;
	struct unwind_client *unwinder; /* is lent each file; may be NULL */
	time_t started;
	struct map files; /* the files that were found, by copy name and path */
	struct map digests; /* by build id and path, and also by those and the file's version */
	struct map
		compilers; /* how many mappings of code that is in no file each process has made */
	s32 parents[PARENT_SLOTS]; /* of recent processes, by pid; only a hint */
	struct kernel_copy kernel;
	struct runtimes runtimes;
	bool has_vdso[2]; /* by whether it is the 64-bit one: saved, and lent to the unwinder */
};

/* Fill in dir and unwinder first. */
int copies_start(struct copies *copies, const struct copy_terms *terms, struct err *err);
/* Completes the record: adds digests, any missing build id, and the file of code that was moved. */
void copies_see_mapping(struct copies *copies, union mmap_buffer *buffer);
void copies_see_task(struct copies *copies, const struct rec_header *record);
/* Makes the last copies, and frees everything. */
void copies_finish(struct copies *copies, struct sink *sink);

#endif
