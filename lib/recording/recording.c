// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/recording.h"

#include <limits.h>

#include "recording/ki/files.h"
#include "recording/stream.h"

#define CURRENT_PATH "samples/" SESSION_CURRENT

char *recording_path(const char *session_dir, const char *session)
{
	char *path;

	if (session && (session[0] == '/' || session[0] == '.'))
		return strdup(session);
	if (!session_dir)
		session_dir =
			access(SESSION_DIR_LOCAL, F_OK) ? SESSION_DIR_SYSTEM : SESSION_DIR_LOCAL;
	if (asprintf(&path, "%s/samples/%s", session_dir, session ?: SESSION_CURRENT) < 0)
		return NULL;
	return path;
}

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* Users may run zstd on a trace, in either direction. */
static bool has_other_form(const struct dir *dir, const char *name)
{
	const char *suffix = strrchr(name, '.');
	char other[PATH_MAX];

	if (suffix && !strcmp(suffix, KI_ZSTD_SUFFIX))
		snprintf(other, sizeof(other), "%.*s", (int)(suffix - name), name);
	else
		snprintf(other, sizeof(other), "%s" KI_ZSTD_SUFFIX, name);
	return dir_file_size(dir, other) >= 0;
}

static void check_file(struct recording *r, const struct manifest_file *file)
{
	s64 size = dir_file_size(&r->dir, file->name);
	bool is_trace = starts_with(file->name, KI_FILE_PREFIX);

	if (size >= 0 && (u64)size < file->size)
		trust_damage(&r->trust, "%s/%s is cut short at offset %lld of %llu", r->dir.path,
			     file->name, size, file->size);
	if (size >= 0 || (is_trace && has_other_form(&r->dir, file->name)))
		return;
	if (is_trace || starts_with(file->name, STREAM_SAMPLES ".") ||
	    starts_with(file->name, STREAM_TASKS "."))
		trust_damage(&r->trust, "%s/%s is missing", r->dir.path, file->name);
	else
		trust_warn(&r->trust, "%s/%s is missing, so some names may be too", r->dir.path,
			   file->name);
}

static void check(struct recording *r)
{
	const struct manifest *m = &r->manifest;

	if (m->from_spare)
		trust_damage(&r->trust, "%s/%s is damaged or missing; its spare copy was read",
			     r->dir.path, MANIFEST_NAME);
	for (size_t i = 0; i < m->runs.count; i++) {
		if (m->runs.items[i].closed)
			continue;
		if (i == m->runs.count - 1 && manifest_has_writer(&r->dir))
			trust_damage(&r->trust,
				     "%s is still being recorded; this is the data so far",
				     r->dir.path);
		else
			trust_damage(
				&r->trust,
				"%s is incomplete: a collection was never closed, so about its last second is missing",
				r->dir.path);
	}
	for (size_t i = 0; i < m->files.count; i++)
		check_file(r, &m->files.items[i]);
	if (m->end_reason[0])
		trust_warn(&r->trust, "collection ended early: %s", m->end_reason);
	for (size_t i = 0; i < m->warnings.count; i++)
		trust_warn(&r->trust, "%s", m->warnings.items[i]);
}

static int open_folder(struct recording *r, const char *path, struct err *err)
{
	__auto_dir struct dir session = DIR_CLOSED;
	int ret = dir_open(&r->dir, path, false, err) ?: manifest_load(&r->manifest, &r->dir, err);

	if (ret != -ENOENT || r->dir.fd < 0)
		return ret;
	session = r->dir;
	return dir_open_sub(&r->dir, &session, CURRENT_PATH, false, err) ?:
		       manifest_load(&r->manifest, &r->dir, err);
}

int recording_open(struct recording *recording, const char *path, struct err *err)
{
	int ret;

	*recording = (struct recording)RECORDING_CLOSED;
	ret = open_folder(recording, path, err);
	if (!ret) {
		check(recording);
		return 0;
	}
	recording_close(recording);
	if (ret == -ENOENT || ret == -ENOTDIR)
		return fail(
			err, -ENOENT,
			"there is no recording in %s; make one with operf, or give --session-dir",
			path);
	return ret;
}

void recording_close(struct recording *recording)
{
	dir_close(&recording->dir);
	manifest_free(&recording->manifest);
	trust_free(&recording->trust);
}
