// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/dir.h"

#include <dirent.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/file.h"

#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)
#define MAX_ENTRIES 1000000
#define DEEPEST_TREE 256

static int fail_at(const struct dir *dir, const char *verb, const char *name, int code,
		   struct err *err)
{
	if (code == -ELOOP || code == -EMLINK)
		return fail(err, code, "will not %s %s/%s through a link; remove the link", verb,
			    dir->path, name);
	if (code == -EXDEV)
		return fail(err, code, "will not %s '%s', which leads outside %s; rename it", verb,
			    name, dir->path);
	if (code == -ENXIO)
		return fail(err, code, "will not %s %s/%s, which is not a regular file; remove it",
			    verb, dir->path, name);
	return fail_code(err, code, "cannot %s %s/%s", verb, dir->path, name);
}

static int give_away(const struct dir *dir, int fd)
{
	if (dir->uid == (uid_t)-1 || dir->uid == geteuid())
		return 0;
	/* Some file systems have no owners to change. */
	return fchown(fd, dir->uid, dir->gid) && errno != EPERM ? -errno : 0;
}

static int enter(const struct dir *dir, int parent, const char *name, bool create)
{
	bool made = create && !mkdirat(parent, name, 0700);
	__auto_close int fd = -1;
	struct stat st;

	if (create && !made && errno != EEXIST)
		return err_negative(-errno);
	fd = openat(parent, name, FOLDER_FLAGS | O_NOFOLLOW);
	if (fd < 0) {
		int code = err_negative(-errno);
		bool link = !fstatat(parent, name, &st, AT_SYMLINK_NOFOLLOW) && S_ISLNK(st.st_mode);

		return link ? -ELOOP : code;
	}
	return (made ? give_away(dir, fd) : 0) ?: take_fd(&fd);
}

/* Opens the directory that holds name's last part, which is copied to leaf. */
static int walk(const struct dir *dir, const char *name, bool create, char leaf[NAME_MAX + 1])
{
	__auto_close int fd = openat(dir->fd, ".", FOLDER_FLAGS);

	if (fd < 0)
		return err_negative(-errno);
	for (;;) {
		size_t length;
		int next;

		name += strspn(name, "/");
		length = strcspn(name, "/");
		if (length > NAME_MAX)
			return -ENAMETOOLONG;
		snprintf(leaf, NAME_MAX + 1, "%.*s", (int)length, name);
		if (!strcmp(leaf, ".."))
			return -EXDEV;
		name += length;
		if (!name[strspn(name, "/")])
			return take_fd(&fd);
		next = enter(dir, fd, leaf, create);
		if (next < 0)
			return next;
		close(fd);
		fd = next;
	}
}

static void make_directories(const char *path)
{
	char partial[PATH_MAX];

	for (const char *end = path; *end; mkdir(partial, 0755)) {
		end = strchrnul(end + 1, '/');
		snprintf(partial, sizeof(partial), "%.*s", (int)(end - path), path);
	}
}

int dir_open(struct dir *dir, const char *path, bool create, struct err *err)
{
	*dir = (struct dir){ .fd = open(path, FOLDER_FLAGS), .uid = -1, .gid = -1 };
	if (dir->fd < 0 && errno == ENOENT && create) {
		int why;

		make_directories(path);
		why = errno;
		dir->fd = open(path, FOLDER_FLAGS);
		if (dir->fd < 0)
			return fail_code(err, -why, "cannot create the directory %s", path);
	}
	if (dir->fd < 0)
		return fail_errno(err, "cannot open the directory %s", path);
	dir->path = strdup(path);
	if (dir->path)
		return 0;
	dir_close(dir);
	return fail_memory(err);
}

int dir_open_sub(struct dir *sub, const struct dir *dir, const char *name, bool create,
		 struct err *err)
{
	char leaf[NAME_MAX + 1], *path;
	__auto_close int parent = walk(dir, name, create, leaf);
	__auto_close int fd = parent < 0 ? parent : enter(dir, parent, leaf, create);

	*sub = (struct dir)DIR_CLOSED;
	if (fd < 0)
		return fail_at(dir, create ? "create" : "open", name, fd, err);
	if (asprintf(&path, "%s/%s", dir->path, name) < 0)
		return fail_memory(err);
	*sub = (struct dir){ take_fd(&fd), path, dir->uid, dir->gid };
	return 0;
}

void dir_close(struct dir *dir)
{
	cleanup_close(&dir->fd);
	free(dir->path);
	*dir = (struct dir)DIR_CLOSED;
}

static int check_regular(const struct stat *st, int access)
{
	if (!S_ISREG(st->st_mode))
		return S_ISLNK(st->st_mode) ? -ELOOP : -ENXIO;
	return access != O_RDONLY && st->st_nlink > 1 ? -EMLINK : 0;
}

/* Looks before opening, as opening a device can have effects, and after, as it may be swapped. */
static int open_regular(int parent, const char *leaf, int access)
{
	__auto_close int fd = -1;
	struct stat st;
	int ret;

	if (fstatat(parent, leaf, &st, AT_SYMLINK_NOFOLLOW))
		return err_negative(-errno);
	ret = check_regular(&st, access);
	if (ret)
		return ret;
	fd = openat(parent, leaf, access | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &st))
		return err_negative(-errno);
	return check_regular(&st, access) ?: take_fd(&fd);
}

static int create_new(const struct dir *dir, int parent, const char *leaf)
{
	__auto_close int fd = openat(parent, leaf, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return fd < 0 ? err_negative(-errno) : give_away(dir, fd) ?: take_fd(&fd);
}

int dir_open_file(const struct dir *dir, const char *name, struct err *err)
{
	char leaf[NAME_MAX + 1];
	__auto_close int parent = walk(dir, name, false, leaf);
	int fd = parent < 0 ? parent : open_regular(parent, leaf, O_RDONLY);

	return fd < 0 ? fail_at(dir, "open", name, fd, err) : fd;
}

int dir_create_file(const struct dir *dir, const char *name, struct err *err)
{
	char leaf[NAME_MAX + 1];
	__auto_close int parent = walk(dir, name, true, leaf);
	int fd = parent;

	if (parent >= 0) {
		unlinkat(parent, leaf, 0);
		fd = create_new(dir, parent, leaf);
	}
	return fd < 0 ? fail_at(dir, "create", name, fd, err) : fd;
}

int dir_update_file(const struct dir *dir, const char *name, struct err *err)
{
	char leaf[NAME_MAX + 1];
	__auto_close int parent = walk(dir, name, true, leaf);
	int fd = parent < 0 ? parent : create_new(dir, parent, leaf);

	if (fd == -EEXIST)
		fd = open_regular(parent, leaf, O_RDWR);
	return fd < 0 ? fail_at(dir, "write", name, fd, err) : fd;
}

int dir_read_file(const struct dir *dir, const char *name, size_t limit, char **data, size_t *size,
		  struct err *err)
{
	__auto_close int fd = dir_open_file(dir, name, err);
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", dir->path, name);
	return fd < 0 ? fd : file_read_fd(fd, path, limit, data, size, err);
}

int dir_replace_file(const struct dir *dir, const char *name, const void *data, size_t size,
		     struct err *err)
{
	char leaf[NAME_MAX + 1], partial[32];
	__auto_close int parent = walk(dir, name, true, leaf);
	__auto_close int fd = -1;
	int ret;

	if (parent < 0)
		return fail_at(dir, "write", name, parent, err);
	snprintf(partial, sizeof(partial), ".partial.%d", gettid());
	unlinkat(parent, partial, 0);
	fd = create_new(dir, parent, partial);
	ret = fd < 0 ? fd : write_all(fd, data, size);
	if (!ret && renameat(parent, partial, parent, leaf))
		ret = -errno;
	if (!ret)
		return 0;
	unlinkat(parent, partial, 0);
	return fail_at(dir, "write", name, ret, err);
}

static int by_version(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

static int list(int directory, const char *prefix, name_list *names)
{
	int fd = openat(directory, ".", FOLDER_FLAGS), ret = 0;
	DIR *entries = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;

	if (!entries) {
		ret = err_negative(-errno);
		cleanup_close(&fd);
		return ret;
	}
	while (!ret && (entry = readdir(entries))) {
		const char *name = entry->d_name;

		if (strcmp(name, ".") && strcmp(name, "..") &&
		    !strncmp(name, prefix, strlen(prefix)))
			ret = names->count < MAX_ENTRIES ? name_list_add(names, name) : -E2BIG;
	}
	closedir(entries);
	array_sort(names, by_version);
	return ret;
}

int dir_list(const struct dir *dir, const char *prefix, name_list *names, struct err *err)
{
	int ret = list(dir->fd, prefix, names);

	if (ret == -E2BIG)
		return fail(err, ret,
			    "%s holds over %d files; check that it is the right directory",
			    dir->path, MAX_ENTRIES);
	return ret ? fail_code(err, ret, "cannot list %s", dir->path) : 0;
}

static int remove_tree(int parent, const char *leaf, unsigned int depth)
{
	__auto_names name_list names = { 0 };
	__auto_close int fd = -1;
	int ret;

	if (!unlinkat(parent, leaf, 0) || errno == ENOENT)
		return 0;
	if (errno != EISDIR)
		return -errno;
	if (depth > DEEPEST_TREE)
		return -ENAMETOOLONG;
	fd = openat(parent, leaf, FOLDER_FLAGS | O_NOFOLLOW);
	ret = fd < 0 ? -errno : list(fd, "", &names);
	for (size_t i = 0; !ret && i < names.count; i++)
		ret = remove_tree(fd, names.items[i], depth + 1);
	return !ret && unlinkat(parent, leaf, AT_REMOVEDIR) ? -errno : ret;
}

int dir_remove(const struct dir *dir, const char *name, struct err *err)
{
	char leaf[NAME_MAX + 1];
	__auto_close int parent = walk(dir, name, false, leaf);
	int ret = parent < 0 ? parent : remove_tree(parent, leaf, 0);

	return ret && ret != -ENOENT ? fail_at(dir, "remove", name, ret, err) : 0;
}

s64 dir_file_size(const struct dir *dir, const char *name)
{
	struct stat st;

	if (strchr(name, '/') || fstatat(dir->fd, name, &st, AT_SYMLINK_NOFOLLOW))
		return -1;
	return S_ISREG(st.st_mode) ? st.st_size : -1;
}

int name_list_add(name_list *names, const char *name)
{
	char *copy = array_reserve(names, names->count + 1) ? strdup(name) : NULL;

	if (!copy)
		return -ENOMEM;
	names->items[names->count++] = copy;
	return 0;
}

bool name_list_has(const name_list *names, const char *name)
{
	for (size_t i = 0; i < names->count; i++)
		if (!strcmp(names->items[i], name))
			return true;
	return false;
}

void name_list_free(name_list *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->items[i]);
	array_free(names);
}
