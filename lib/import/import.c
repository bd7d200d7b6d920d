// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/import.h"

#include <glib.h>
#include <sys/stat.h>

#include "import/perf/convert.h"
#include "import/unpack.h"
#include "recording/foreign.h"

static bool is_perf_file(int fd)
{
	char head[PERF_MAGIC_SIZE];

	return pread(fd, head, sizeof(head), 0) == sizeof(head) && has_perf_magic(head);
}

int import_run(struct import *import, int input, struct err *err)
{
	__auto_close int stream = -1;
	struct stat status;
	int ret;

	if (fstat(input, &status))
		return fail_errno(err, "cannot read %s", import->name);
	if (S_ISDIR(status.st_mode) || is_perf_file(input))
		return perf_convert(import, input, err);
	ret = unpack(import, input, &stream, err);
	if (ret || stream < 0)
		return ret;
	if (!is_perf_file(stream))
		return fail(err, -EINVAL,
			    "%s is neither a perf.data file nor a tar or zip file; check the path",
			    import->name);
	return perf_convert(import, stream, err);
}

void import_free(struct import *import)
{
	g_free(import->subdirectory);
	trust_free(&import->trust);
}
