/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/files.h"

#include <sys/stat.h>

#include "recording/recording.h"

#define OWN_SUFFIX ".opki"

static const char *const prefixes[KI_STREAMS][KI_FILE_KINDS] = {
	[KI_STREAM_OWN] = { "opki.bin.", "opki.compact.", "opki.sums." },
	[KI_STREAM_LIKI] = { KI_FILE_PREFIX, KI_COMPACT_PREFIX, "ki.sums." },
};

/* Parses NNN.TAG or TAG, with or without .zst. */
static void parse_rest(const char *rest, struct ki_parsed_name *parsed)
{
	size_t digits = strspn(rest, "0123456789"), length = strlen(rest);
	const char *suffix = strrchr(rest, '.');
	long cpu = strtol(rest, NULL, 10);

	parsed->zstd = suffix && !strcmp(suffix, KI_ZSTD_SUFFIX);
	if (parsed->zstd)
		length = suffix - rest;
	if (digits >= 3 && digits <= 4 && digits < length && rest[digits] == '.' &&
	    cpu < KI_MAX_CPUS) {
		parsed->cpu = cpu;
		rest += digits + 1;
		length -= digits + 1;
	}
	snprintf(parsed->tag, sizeof(parsed->tag), "%.*s", (int)length, rest);
}

bool ki_file_parse(const char *name, struct ki_parsed_name *parsed)
{
	*parsed = (struct ki_parsed_name){ KI_STREAM_LIKI, KI_BIN, KI_MERGED };
	for (size_t stream = 0; stream < KI_STREAMS; stream++) {
		for (size_t kind = 0; kind < KI_FILE_KINDS; kind++) {
			size_t length = strlen(prefixes[stream][kind]);

			if (strncmp(name, prefixes[stream][kind], length) != 0)
				continue;
			parsed->stream = stream;
			parsed->kind = kind;
			parse_rest(name + length, parsed);
			return true;
		}
	}
	return false;
}

struct ki_file_text ki_file_name(enum ki_stream stream, enum ki_file_kind kind, int cpu,
				 const char *tag, bool zstd)
{
	struct ki_file_text name;
	char number[16] = "";

	if (cpu != KI_MERGED)
		snprintf(number, sizeof(number), "%03d.", cpu);
	snprintf(name.text, sizeof(name.text), "%s%.5s%.255s%s", prefixes[stream][kind], number,
		 tag, zstd ? KI_ZSTD_SUFFIX : "");
	return name;
}

bool ki_file_is_data(const char *name)
{
	struct ki_parsed_name parsed;

	return ki_file_parse(name, &parsed) && parsed.kind != KI_SUMS;
}

struct ki_file_text ki_own_file_name(const char *name)
{
	struct ki_parsed_name parsed;
	struct ki_file_text own;

	if (ki_file_parse(name, &parsed) && parsed.stream == KI_STREAM_LIKI)
		return ki_file_name(KI_STREAM_OWN, parsed.kind, parsed.cpu, parsed.tag,
				    parsed.zstd);
	snprintf(own.text, sizeof(own.text), "%.255s" OWN_SUFFIX, name);
	return own;
}

struct ki_file_text ki_sums_file_name(const char *name)
{
	struct ki_parsed_name parsed;

	if (!ki_file_parse(name, &parsed) || parsed.kind != KI_BIN)
		return (struct ki_file_text){ "" };
	return ki_file_name(parsed.stream, KI_SUMS, parsed.cpu, parsed.tag, false);
}

static int add_file(struct ki_files *files, enum ki_stream stream, const char *name,
		    const struct ki_parsed_name *parsed, struct err *err)
{
	struct ki_file_name *file = array_add(stream == KI_STREAM_OWN ? &files->own : &files->data);

	if (!file)
		return fail_memory(err);
	*file = (struct ki_file_name){ strdup(name), parsed->cpu, parsed->kind == KI_COMPACT };
	return file->name ? 0 : fail_memory(err);
}

/* Parses the name of a file of that stream's records, which is either merged or of one CPU. */
static bool is_part(const char *name, enum ki_stream stream, bool merged,
		    struct ki_parsed_name *parsed)
{
	return ki_file_parse(name, parsed) && parsed->kind != KI_SUMS && parsed->stream == stream &&
	       (parsed->cpu == KI_MERGED) == merged;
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
		struct ki_parsed_name parsed;

		if (!is_part(names->items[i], KI_STREAM_LIKI, merged, &parsed))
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
static int add_files(struct ki_files *files, enum ki_stream stream, const name_list *names,
		     bool merged, struct err *err)
{
	bool taken[KI_MAX_CPUS + 1] = { false };

	for (size_t i = 0; i < names->count; i++) {
		struct ki_parsed_name parsed;

		if (!is_part(names->items[i], stream, merged, &parsed) ||
		    strcmp(parsed.tag, files->tag) || taken[parsed.cpu + 1])
			continue;
		taken[parsed.cpu + 1] = true;
		if (add_file(files, stream, names->items[i], &parsed, err))
			return -ENOMEM;
	}
	return 0;
}

int ki_files_find(struct recording *recording, struct err *err)
{
	__auto_names name_list names = { 0 };
	struct ki_files *files = &recording->trace;
	int ret = dir_list(&recording->dir, "", &names, err);

	for (int merged = 0; merged <= 1 && !ret && !files->data.count; merged++) {
		if (!files->tag)
			ret = choose_tag(files, recording->dir.path, &names, merged, err);
		if (!ret && files->tag)
			ret = add_files(files, KI_STREAM_LIKI, &names, merged, err);
		if (!ret && files->data.count)
			ret = add_files(files, KI_STREAM_OWN, &names, merged, err);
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
	struct ki_parsed_name parsed;

	return is_part(name, KI_STREAM_LIKI, true, &parsed) && parsed.tag[0];
}

static int add_named(struct recording *recording, const char *name,
		     const struct ki_parsed_name *parsed, struct err *err)
{
	struct ki_file_text own = ki_own_file_name(name);
	int ret = add_file(&recording->trace, KI_STREAM_LIKI, name, parsed, err);

	if (ret || dir_file_size(&recording->dir, own.text) < 0)
		return ret;
	return add_file(&recording->trace, KI_STREAM_OWN, own.text, parsed, err);
}

int ki_files_choose(struct recording *recording, const char *name, bool exists, struct err *err)
{
	struct ki_files *files = &recording->trace;
	struct ki_parsed_name parsed;
	int ret;

	ki_file_parse(name, &parsed);
	files->named = exists;
	ret = set_tag(files, parsed.tag, err);
	if (!ret)
		ret = exists ? add_named(recording, name, &parsed, err) :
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
	for (size_t i = 0; i < files->own.count; i++)
		free(files->own.items[i].name);
	array_free(&files->data);
	array_free(&files->own);
	free(take_ptr(files->tag));
}

int ki_files_open(const struct recording *recording, const char *name, struct err *err)
{
	const struct ki_files *files = &recording->trace;
	const struct dir *dir = &recording->dir;
	bool named = files->named && !strcmp(name, files->data.items[0].name);

	/* Links to large LinuxKI files are followed: only a trace can be read through them. */
	if (!named && (recording->kind == RECORDING_OURS || !ki_file_is_data(name)))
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
