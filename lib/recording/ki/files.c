/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/files.h"

#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>

#include <opki/ki.h>

struct parsed_name {
	int cpu;
	char tag[NAME_MAX + 1];
};

/* ki.bin.NNN.TAG or ki.bin.TAG, with or without .zst */
static struct parsed_name parse_name(const char *name)
{
	struct parsed_name parsed = { .cpu = KI_MERGED };

	if (strncmp(name, KI_FILE_PREFIX, strlen(KI_FILE_PREFIX)))
		return parsed;
	snprintf(parsed.tag, sizeof(parsed.tag), "%s", name + strlen(KI_FILE_PREFIX));

	char *suffix = strrchr(parsed.tag, '.');

	if (suffix && !strcmp(suffix, KI_ZSTD_SUFFIX))
		*suffix = 0;

	size_t digits = strspn(parsed.tag, "0123456789");
	long cpu = strtol(parsed.tag, NULL, 10);

	if (digits >= 3 && digits <= 4 && parsed.tag[digits] == '.' && cpu < KI_MAX_CPUS) {
		parsed.cpu = cpu;
		memmove(parsed.tag, parsed.tag + digits + 1, strlen(parsed.tag + digits));
	}
	return parsed;
}

static int add_file(struct ki_files *files, const char *name, int cpu, struct err *err)
{
	struct ki_file_name *file = array_add(&files->data);

	if (!file)
		return fail_memory(err);
	*file = (struct ki_file_name){ strdup(name), cpu };
	return file->name ? 0 : fail_memory(err);
}

static int set_tag(struct ki_files *files, const char *tag, struct err *err)
{
	files->tag = strdup(tag);
	return files->tag ? 0 : fail_memory(err);
}

/* Takes the only tag that there is. Per-CPU files decide, as a merged one may have any name. */
static int choose_tag(struct ki_files *files, const name_list *names, bool merged, struct err *err)
{
	for (size_t i = 0; i < names->count; i++) {
		struct parsed_name parsed = parse_name(names->items[i]);
		const char *path = files->recording.dir.path;

		if ((parsed.cpu == KI_MERGED) != merged)
			continue;
		if (!files->tag && set_tag(files, parsed.tag, err))
			return -ENOMEM;
		if (strcmp(files->tag, parsed.tag))
			return fail(
				err, -EINVAL,
				"%s holds more than one trace; choose with %s/ki.bin.%s or %s/ki.bin.%s",
				path, path, files->tag, path, parsed.tag);
	}
	return 0;
}

/* The names are sorted, so a plain file comes before its compressed copy. */
static int add_files(struct ki_files *files, const name_list *names, bool merged, struct err *err)
{
	bool taken[KI_MAX_CPUS + 1] = { false };

	for (size_t i = 0; i < names->count; i++) {
		struct parsed_name parsed = parse_name(names->items[i]);

		if ((parsed.cpu == KI_MERGED) != merged || strcmp(parsed.tag, files->tag) ||
		    taken[parsed.cpu + 1])
			continue;
		taken[parsed.cpu + 1] = true;
		if (add_file(files, names->items[i], parsed.cpu, err))
			return -ENOMEM;
	}
	return 0;
}

static int find_in_folder(struct ki_files *files, struct err *err)
{
	__auto_names name_list names = { 0 };
	const struct dir *dir = &files->recording.dir;
	int ret = dir_list(dir, KI_FILE_PREFIX, &names, err);

	for (int merged = 0; merged <= 1 && !ret && !files->data.count; merged++) {
		if (!files->tag)
			ret = choose_tag(files, &names, merged, err);
		if (!ret && files->tag)
			ret = add_files(files, &names, merged, err);
	}
	if (ret || files->data.count)
		return ret;
	if (files->ours)
		return fail(err, -ENOENT, "the recording in %s has no trace; record with --trace",
			    dir->path);
	return fail(
		err, -ENOENT,
		"there are no ki.bin files in %s; give the folder of a trace, or record one with operf --trace",
		dir->path);
}

static int open_folder(struct ki_files *files, const char *path, struct err *err)
{
	int ret = recording_open(&files->recording, path, err);

	files->ours = !ret;
	return ret == -ENOENT ? dir_open(&files->recording.dir, path, false, err) : ret;
}

/* A file beside a session folder's "samples" is no part of the recording in there. */
static int open_parent(struct ki_files *files, const char *path, struct err *err)
{
	__auto_free char *copy = strdup(path);
	const char *parent = copy ? dirname(copy) : NULL;
	int ret = parent ? dir_open(&files->recording.dir, parent, false, err) : fail_memory(err);

	if (ret || dir_file_size(&files->recording.dir, MANIFEST_NAME) < 0)
		return ret;
	dir_close(&files->recording.dir);
	return open_folder(files, parent, err);
}

int ki_files_find(struct ki_files *files, const char *path, struct err *err)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	struct parsed_name parsed = parse_name(name);
	struct stat status;
	int ret, missing = stat(path, &status) ? -errno : 0;

	*files = (struct ki_files){ .recording = RECORDING_CLOSED };
	if (!missing && S_ISDIR(status.st_mode))
		return open_folder(files, path, err) ?: find_in_folder(files, err);
	if (missing && (missing != -ENOENT || parsed.cpu != KI_MERGED || !parsed.tag[0]))
		return fail(
			err, missing,
			"cannot open %s: %s; give the path of a trace, or record one with operf --trace",
			path, strerror(-missing));
	ret = open_parent(files, path, err) ?: set_tag(files, parsed.tag, err);
	if (ret)
		return ret;
	if (missing) {
		ret = find_in_folder(files, err);
		return ret == -ENOENT ?
			       fail(err, ret,
				    "%s does not exist, nor do per-CPU files with its tag; check the path",
				    path) :
			       ret;
	}
	files->named = true;
	return add_file(files, name, parsed.cpu, err);
}

void ki_files_free(struct ki_files *files)
{
	for (size_t i = 0; i < files->data.count; i++)
		free(files->data.items[i].name);
	array_free(&files->data);
	free(take_ptr(files->tag));
	recording_close(&files->recording);
}

int ki_files_open(const struct ki_files *files, const char *name, struct err *err)
{
	const struct dir *dir = &files->recording.dir;
	bool named = files->named && !strcmp(name, files->data.items[0].name);

	/* Links to large LinuxKI files are followed: only a trace can be read through them. */
	if (!named && (files->ours || strncmp(name, KI_FILE_PREFIX, strlen(KI_FILE_PREFIX))))
		return dir_open_file(dir, name, err);

	__auto_close int fd = openat(dir->fd, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return fail_errno(err, "cannot open %s/%s", dir->path, name);
	if (!S_ISREG(status.st_mode))
		return fail(err, -EINVAL,
			    "%s/%s is not a regular file; save the trace to one first", dir->path,
			    name);
	return take_fd(&fd);
}
