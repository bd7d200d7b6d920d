// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/output.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"

/* old is the file that it will replace, or NULL. */
static FILE *open_partial(struct output *output, const char *path, const struct stat *old)
{
	static unsigned int opened; /* a tool may write several files at once */
	mode_t mode = old ? old->st_mode & 0777 : 0666;
	const char *slash = strrchr(path, '/');
	__auto_free char *partial = NULL;
	__auto_close int fd = -1;
	FILE *file;

	if (asprintf(&partial, "%.*s.partial.%d.%u", slash ? (int)(slash + 1 - path) : 0, path,
		     getpid(), opened++) < 0)
		return NULL;
	fd = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (fd < 0)
		return NULL;
	if (old)
		fchmod(fd, mode); /* the umask is for new files */
	output->partial = take_ptr(partial);
	file = fdopen(fd, "w");
	if (file)
		take_fd(&fd);
	return file;
}

int output_open(struct output *output, const char *path, struct err *err)
{
	bool exists, in_place;
	struct stat old;

	*output = (struct output){ .file = stdout, .name = "standard output" };
	if (!path || !strcmp(path, "-"))
		return 0;
	output->name = path;
	exists = !lstat(path, &old);
	in_place = exists && !S_ISREG(old.st_mode);
	output->file = in_place ? NULL : open_partial(output, path, exists ? &old : NULL);
	/* A file may be writable in a folder that is not. */
	if (!output->file && (in_place || errno == EACCES))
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
