/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/files.h"

#include <limits.h>
#include <sys/stat.h>

#include "recording/recording.h"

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
static int choose_tag(struct ki_files *files, const char *path, const name_list *names, bool merged,
		      struct err *err)
{
	for (size_t i = 0; i < names->count; i++) {
		struct parsed_name parsed = parse_name(names->items[i]);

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

int ki_files_find(struct recording *recording, struct err *err)
{
	__auto_names name_list names = { 0 };
	struct ki_files *files = &recording->trace;
	int ret = dir_list(&recording->dir, KI_FILE_PREFIX, &names, err);

	for (int merged = 0; merged <= 1 && !ret && !files->data.count; merged++) {
		if (!files->tag)
			ret = choose_tag(files, recording->dir.path, &names, merged, err);
		if (!ret && files->tag)
			ret = add_files(files, &names, merged, err);
	}
	if (ret != -EINVAL || recording->kind == RECORDING_LINUXKI)
		return ret;
	/* The samples can be read all the same. */
	trust_warn(&recording->trust, "%s", err->message);
	ki_files_free(files);
	return 0;
}

bool ki_files_names_tag(const char *name)
{
	struct parsed_name parsed = parse_name(name);

	return parsed.cpu == KI_MERGED && parsed.tag[0];
}

int ki_files_choose(struct recording *recording, const char *name, bool exists, struct err *err)
{
	struct ki_files *files = &recording->trace;
	struct parsed_name parsed = parse_name(name);
	int ret = set_tag(files, parsed.tag, err);

	files->named = exists;
	ret = ret	     ?:
		      exists ? add_file(files, name, parsed.cpu, err) :
			       ki_files_find(recording, err);
	if (ret || files->data.count)
		return ret;
	return fail(err, -ENOENT,
		    "%s/%s does not exist, nor do per-CPU files with its tag; check the path",
		    recording->dir.path, name);
}

void ki_files_free(struct ki_files *files)
{
	for (size_t i = 0; i < files->data.count; i++)
		free(files->data.items[i].name);
	array_free(&files->data);
	free(take_ptr(files->tag));
}

int ki_files_open(const struct recording *recording, const char *name, struct err *err)
{
	const struct ki_files *files = &recording->trace;
	const struct dir *dir = &recording->dir;
	bool named = files->named && !strcmp(name, files->data.items[0].name);

	/* Links to large LinuxKI files are followed: only a trace can be read through them. */
	if (!named && (recording->kind == RECORDING_OURS ||
		       strncmp(name, KI_FILE_PREFIX, strlen(KI_FILE_PREFIX))))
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
