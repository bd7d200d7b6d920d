// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/output.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"

static FILE *open_partial(struct output *output, const char *path, mode_t mode)
{
	const char *slash = strrchr(path, '/');
	__auto_free char *partial = NULL;
	__auto_close int fd = -1;
	FILE *file;

	if (asprintf(&partial, "%.*s.partial.%d", slash ? (int)(slash + 1 - path) : 0, path,
		     getpid()) < 0)
		return NULL;
	fd = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (fd < 0)
		return NULL;
	output->partial = take_ptr(partial);
	file = fdopen(fd, "w");
	if (file)
		take_fd(&fd);
	return file;
}

int output_open(struct output *output, const char *path, struct err *err)
{
	struct stat st = { .st_mode = S_IFREG | 0666 };

	*output = (struct output){ stdout, "standard output" };
	if (!path || !strcmp(path, "-"))
		return 0;
	output->name = path;
	lstat(path, &st);
	output->file = S_ISREG(st.st_mode) ? open_partial(output, path, st.st_mode & 0777) : NULL;
	/* A file may be writable in a folder that is not. */
	if (!output->file && (!S_ISREG(st.st_mode) || errno == EACCES))
		output->file = fopen(path, "we");
	return output->file ? 0 : fail_errno(err, "cannot write %s", path);
}

int output_commit(struct output *output, struct err *err)
{
	int ret = output_finish(take_ptr(output->file), output->name, err);

	if (ret || !output->partial)
		return ret;
	if (rename(output->partial, output->name))
		return fail_errno(err, "cannot write %s", output->name);
	free(take_ptr(output->partial));
	return 0;
}

void output_discard(struct output *output)
{
	if (output->file && output->file != stdout)
		fclose(output->file);
	if (output->partial)
		unlink(output->partial);
	free(output->partial);
	*output = (struct output){ 0 };
}
