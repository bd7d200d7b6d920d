// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/statvfs.h>
#include <zlib.h>

#include "base/file.h"
#include "base/must.h"
#include "base/units.h"
#include "recording/recording.h"

#define STREAM_NAME "stream"

struct unpacker {
	struct import *import;
	struct archive *archive;
	gzFile input; /* libarchive does not check gzip's CRC, so zlib undoes that layer */
	u64 room; /* bytes that may be written in all */
	u64 used;
	u32 entries;
	bool ended; /* by damage */
	name_list traces; /* directories that hold one; no more than two are listed */
	char buffer[1 << 17];
};

static la_ssize_t read_input(struct archive *archive, void *context, const void **data)
{
	struct unpacker *unpacker = context;
	int size = gzread(unpacker->input, unpacker->buffer, sizeof(unpacker->buffer));

	*data = unpacker->buffer;
	return max(size, 0);
}

/* What is wrong with the input so far, or NULL. */
static const char *find_fault(struct unpacker *unpacker, bool archive_failed)
{
	int code;

	gzerror(unpacker->input, &code);
	if (code == Z_ERRNO)
		return strerror(errno);
	if (code == Z_BUF_ERROR)
		return "it is cut short";
	if (code)
		return "its compressed data is corrupt";
	return archive_failed ? archive_error_string(unpacker->archive) ?: "it is cut short" : NULL;
}

static void note_damage(struct unpacker *unpacker, const char *fault)
{
	unpacker->ended = true;
	trust_damage(&unpacker->import->trust,
		     "%s is damaged (%s), so files in it may be missing or wrong; get another copy",
		     unpacker->import->name, fault);
}

static int fail_too_large(const struct unpacker *unpacker, struct err *err)
{
	if (unpacker->room == UNPACK_MAX_BYTES)
		return fail(err, -EFBIG,
			    "%s unpacks to more than the limit of %s; unpack it yourself",
			    unpacker->import->name, format_bytes(unpacker->room).text);
	return fail(
		err, -EFBIG,
		"%s unpacks to more than %s, half of the free space for temporary files; set TMPDIR to a larger disk",
		unpacker->import->name, format_bytes(unpacker->room).text);
}

/* Holes stay holes, but they count against the limit, since a reader has to pass over them. */
static int write_entry(struct unpacker *unpacker, u64 declared_size, int fd, struct err *err)
{
	u64 room = unpacker->room - unpacker->used, end = 0;
	la_int64_t offset;
	const void *data;
	size_t size;
	int status;

	while (!(status = archive_read_data_block(unpacker->archive, &data, &size, &offset))) {
		int ret;

		if ((u64)offset > room || size > room - offset)
			return fail_too_large(unpacker, err);
		ret = lseek(fd, offset, SEEK_SET) < 0 ? -errno : write_all(fd, data, size);
		if (ret)
			return fail_code(err, ret, "cannot unpack %s into %s",
					 unpacker->import->name, unpacker->import->output->path);
		end = max(end, (u64)offset + size);
	}
	if (status != ARCHIVE_EOF)
		note_damage(unpacker, find_fault(unpacker, true));
	else if (end < declared_size && !ftruncate(fd, declared_size))
		end = declared_size;
	unpacker->used += end;
	return 0;
}

/* The path without its empty and "." parts. NULL if it is too deep, or has a ".." part. */
static char *clean_path(const char *path)
{
	g_auto(GStrv) parts = g_strsplit(path, "/", 0);
	g_autoptr(GString) clean = g_string_new("");
	unsigned int depth = 0;

	for (char **part = parts; *part; part++) {
		if (!**part || !strcmp(*part, "."))
			continue;
		if (!strcmp(*part, "..") || strlen(*part) > NAME_MAX || depth == UNPACK_MAX_DEPTH)
			return NULL;
		g_string_append_printf(clean, depth++ ? "/%s" : "%s", *part);
	}
	return depth ? g_strdup(clean->str) : NULL;
}

static void note_if_trace(struct unpacker *unpacker, const char *path)
{
	g_autofree char *name = g_path_get_basename(path), *parent = g_path_get_dirname(path);

	if ((g_str_has_prefix(name, KI_FILE_PREFIX) || !strcmp(name, MANIFEST_NAME)) &&
	    unpacker->traces.count < 2 && !name_list_has(&unpacker->traces, parent))
		must(name_list_add(&unpacker->traces, parent));
}

static int take_entry(struct unpacker *unpacker, struct archive_entry *entry, struct err *err)
{
	struct import *import = unpacker->import;
	const char *given = archive_entry_pathname(entry) ?: "";
	g_autofree char *path = clean_path(given);
	u64 size = max(archive_entry_size(entry), 0);
	__auto_close int fd = -1;

	if (++unpacker->entries > UNPACK_MAX_FILES)
		return fail(err, -EFBIG,
			    "%s holds more than the limit of %d files; unpack it yourself",
			    import->name, UNPACK_MAX_FILES);
	if (size > unpacker->room - unpacker->used)
		return fail_too_large(unpacker, err);
	if (archive_entry_filetype(entry) == AE_IFDIR)
		return 0;
	if (archive_entry_is_encrypted(entry))
		return fail(err, -ENOTSUP, "%s is encrypted; unpack it yourself", import->name);
	if (!path || archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry)) {
		unpacker->used += size; /* it is still decompressed */
		import->trust.incomplete |= !!strstr(given, KI_FILE_PREFIX);
		trust_warn(&import->trust, "'%s' in %s is left out, because %s", given,
			   import->name,
			   path ? "it is a link or a special file" :
				  "its path leads outside or is too long");
		return 0;
	}
	fd = dir_create_file(import->output, path, err);
	if (fd < 0) {
		err_prefix(err, "cannot unpack %s", import->name);
		return fd;
	}
	note_if_trace(unpacker, path);
	return write_entry(unpacker, size, fd, err);
}

static int take_stream(struct unpacker *unpacker, int *stream, struct err *err)
{
	const struct dir *output = unpacker->import->output;

	*stream = dir_create_file(output, STREAM_NAME, err);
	if (*stream < 0)
		return *stream;
	return dir_remove(output, STREAM_NAME, err) ?: write_entry(unpacker, 0, *stream, err);
}

/* gzip's checksum comes after the end of the archive inside it. */
static void check_rest(struct unpacker *unpacker)
{
	const char *fault;
	const void *ignored;
	la_ssize_t size;

	while (unpacker->used < unpacker->room && (size = read_input(NULL, unpacker, &ignored)))
		unpacker->used += size;
	fault = find_fault(unpacker, false);
	if (fault)
		note_damage(unpacker, fault);
}

static int choose_trace(struct unpacker *unpacker, struct err *err)
{
	struct import *import = unpacker->import;
	const name_list *traces = &unpacker->traces;

	if (!traces->count && unpacker->ended)
		return fail(err, -EBADMSG,
			    "%s is damaged before its first ki.bin file (%s); get another copy",
			    import->name, find_fault(unpacker, true));
	if (!traces->count)
		return fail(
			err, -ENOENT,
			"%s holds no ki.bin files, so it is not what runki writes; if it holds a perf.data file or other archives, unpack it and name one",
			import->name);
	if (traces->count > 1)
		return fail(
			err, -EINVAL,
			"%s holds traces in both '%s' and '%s'; unpack it and name the directories",
			import->name, traces->items[0], traces->items[1]);
	import->subdirectory = g_strdup(traces->items[0]);
	return 0;
}

static int take_entries(struct unpacker *unpacker, int *stream, struct err *err)
{
	struct archive *archive = unpacker->archive;
	struct archive_entry *entry;
	int ret = 0;

	while (!ret && !unpacker->ended && *stream < 0) {
		int status = archive_read_next_header(archive, &entry);

		if (status == ARCHIVE_EOF)
			break;
		/* A warning is about a name's character set. */
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			note_damage(unpacker, find_fault(unpacker, true));
		else if (archive_format(archive) == ARCHIVE_FORMAT_RAW)
			ret = take_stream(unpacker, stream, err);
		else
			ret = take_entry(unpacker, entry, err);
	}
	if (!ret && !unpacker->ended)
		check_rest(unpacker);
	if (ret || *stream >= 0)
		return ret;
	if (archive_format(archive) == ARCHIVE_FORMAT_EMPTY && !unpacker->ended)
		return fail(err, -ENODATA, "%s is empty; check the command that wrote it",
			    unpacker->import->name);
	return choose_trace(unpacker, err);
}

static u64 find_room(const struct dir *output)
{
	struct statvfs disk;

	if (fstatvfs(output->fd, &disk) || !disk.f_blocks)
		return UNPACK_MAX_BYTES;
	return min((u64)disk.f_bavail * disk.f_frsize / 2, UNPACK_MAX_BYTES);
}

static struct archive *new_archive(void)
{
	struct archive *archive = archive_read_new();

	must(!archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_format_empty(archive);
	archive_read_support_format_raw(archive);
	archive_read_support_format_tar(archive);
	archive_read_support_format_zip_streamable(archive);
	return archive;
}

int unpack(struct import *import, int input, int *stream, struct err *err)
{
	g_autofree struct unpacker *unpacker = g_new0(struct unpacker, 1);
	int ret;

	*stream = -1;
	unpacker->import = import;
	unpacker->room = find_room(import->output);
	unpacker->input = gzdopen(dup(input), "rb");
	if (!unpacker->input)
		return fail_errno(err, "cannot read %s", import->name);
	gzbuffer(unpacker->input, sizeof(unpacker->buffer) / 2);
	unpacker->archive = new_archive();
	if (archive_read_open(unpacker->archive, unpacker, NULL, read_input, NULL))
		ret = fail(err, -EBADMSG, "%s is damaged (%s); get another copy", import->name,
			   find_fault(unpacker, true));
	else
		ret = take_entries(unpacker, stream, err);
	archive_read_free(unpacker->archive);
	gzclose(unpacker->input);
	name_list_free(&unpacker->traces);
	return ret;
}
