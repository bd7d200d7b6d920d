// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/file.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <sys/resource.h>

#include "base/units.h"

int write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t n = write(fd, (const char *)data + done, size - done);

		if (n >= 0)
			done += n;
		else if (errno != EINTR)
			return -errno;
	}
	return 0;
}

ssize_t read_all(int fd, void *data, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t n = read(fd, (char *)data + done, size - done);

		if (!n)
			break;
		if (n > 0)
			done += n;
		else if (errno != EINTR)
			return -errno;
	}
	return done;
}

int file_read_fd(int fd, const char *name, size_t limit, char **data, size_t *size, struct err *err)
{
	__auto_free char *buffer = NULL;
	size_t room = 0, used = 0;

	do {
		ssize_t n;

		if (!array_grow(&buffer, &room, used + 16384, 1))
			return fail_memory(err);
		n = read_all(fd, buffer + used, room - used);
		if (n < 0)
			return fail_code(err, n, "cannot read %s", name);
		used += n;
		if (used > limit)
			return fail(err, -EFBIG,
				    "%s is over the limit of %s; check that it is the right file",
				    name, format_bytes(limit).text);
	} while (used == room);
	buffer[used] = '\0';
	*data = take_ptr(buffer);
	if (size)
		*size = used;
	return 0;
}

int file_read(int dirfd, const char *path, size_t limit, char **data, size_t *size, struct err *err)
{
	__auto_close int fd = openat(dirfd, path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return fail_errno(err, "cannot open %s", path);
	return file_read_fd(fd, path, limit, data, size, err);
}

int file_read_line(const char *path, char *line, size_t size)
{
	__auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t n = fd < 0 ? err_negative(-errno) : read_all(fd, line, size - 1);

	if (n < 0)
		return n;
	line[n] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return 0;
}

int file_read_number(const char *path, s64 *number)
{
	char line[32], *end;
	int ret = file_read_line(path, line, sizeof(line));

	if (ret)
		return ret;
	*number = strtoll(line, &end, 0);
	return end == line ? -EINVAL : 0;
}

/* The program or shared library that holds this code. */
static const char *own_file(void)
{
	const struct link_map *map = NULL;
	Dl_info info;

	dladdr1(own_file, &info, (void **)&map, RTLD_DL_LINKMAP);
	return map && map->l_name[0] ? map->l_name : "/proc/self/exe";
}

char *installed_path(const char *relative)
{
	__auto_free char *tool = realpath(own_file(), NULL);
	char *path;

	if (!tool || asprintf(&path, "%s/%s", dirname(dirname(tool)), relative) < 0)
		return NULL;
	return path;
}

void allow_open_files(size_t count)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit) && limit.rlim_cur < count) {
		limit.rlim_cur = min(limit.rlim_max, (rlim_t)count);
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

int output_finish(FILE *out, const char *name, struct err *err)
{
	bool failed = fflush(out) || ferror(out);

	if (out != stdout && fclose(out))
		failed = true;
	return failed ? fail_errno(err, "cannot write %s", name) : 0;
}
