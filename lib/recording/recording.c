// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/recording.h"

#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>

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
	bool is_trace = ki_file_is_data(file->name);

	if (size >= 0 && (u64)size < file->size)
		trust_damage(&r->trust, "%s/%s is cut short at offset %lld of %llu", r->dir.path,
			     file->name, size, file->size);
	if (size >= 0 || (is_trace && has_other_form(&r->dir, file->name)))
		return;
	if (!is_trace && ki_file_parse(file->name, &(struct ki_parsed_name){ 0 }))
		trust_warn(&r->trust, "%s/%s is missing, so damage to the trace may go unnoticed",
			   r->dir.path, file->name);
	else if (is_trace || starts_with(file->name, STREAM_SAMPLES ".") ||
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
	for (size_t i = 0; i < m->damage.count; i++)
		trust_damage(&r->trust, "%s", m->damage.items[i]);
	for (size_t i = 0; i < m->files.count; i++)
		check_file(r, &m->files.items[i]);
	manifest_set_text(r->trust.backend, m->backend);
	manifest_set_text(r->trust.pmu, m->pmu);
	r->trust.ended_early = m->end_reason[0];
	if (r->trust.ended_early)
		trust_warn(&r->trust, "collection ended early: %s", m->end_reason);
	for (size_t i = 0; i < m->warnings.count; i++)
		trust_warn(&r->trust, "%s", m->warnings.items[i]);
}

static bool has_entry(const struct dir *dir, const char *prefix)
{
	__auto_names name_list names = { 0 };
	struct err ignored;

	return !dir_list(dir, prefix, &names, &ignored) && names.count;
}

/* Returns -ENOENT unless the directory holds a manifest, or OProfile's {root} or {kern} tree. */
static int identify(struct recording *r, struct err *err)
{
	int ret = manifest_load(&r->manifest, &r->dir, err);

	if (ret != -ENOENT || !has_entry(&r->dir, "{"))
		return ret;
	r->kind = RECORDING_OPROFILE;
	return 0;
}

static int open_directory(struct recording *r, const char *path, struct err *err)
{
	__auto_dir struct dir session = DIR_CLOSED;
	int ret = dir_open(&r->dir, path, false, err) ?: identify(r, err);

	if (ret != -ENOENT || r->dir.fd < 0)
		return ret;
	session = r->dir;
	ret = dir_open_sub(&r->dir, &session, CURRENT_PATH, false, err) ?: identify(r, err);
	if ((ret != -ENOENT && ret != -ENOTDIR) ||
	    !(has_entry(&session, KI_FILE_PREFIX) || has_entry(&session, KI_COMPACT_PREFIX)))
		return ret;
	dir_close(&r->dir);
	r->dir = session;
	r->kind = RECORDING_LINUXKI;
	session = (struct dir)DIR_CLOSED;
	return 0;
}

/* A file beside a session directory's "samples" is no part of the recording in there. */
static int open_parent(struct recording *r, const char *path, struct err *err)
{
	__auto_free char *copy = strdup(path);
	int ret = copy ? dir_open(&r->dir, dirname(copy), false, err) : fail_memory(err);

	if (ret || dir_file_size(&r->dir, MANIFEST_NAME) >= 0)
		return ret ?: manifest_load(&r->manifest, &r->dir, err);
	r->kind = RECORDING_LINUXKI;
	return 0;
}

static int open_path(struct recording *r, const char *path, struct err *err)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	struct stat status;
	bool exists = !stat(path, &status);
	int ret;

	if (exists ? !S_ISDIR(status.st_mode) : errno == ENOENT && ki_files_names_tag(name))
		return open_parent(r, path, err) ?: ki_files_choose(r, name, exists, err);
	ret = open_directory(r, path, err);
	if (ret == -ENOENT || ret == -ENOTDIR)
		return fail(err, -ENOENT,
			    "there is no recording in %s%s; make one with operf, or give its path",
			    path, exists ? ", and no ki.bin files in it" : "");
	return ret ?: ki_files_find(r, err);
}

int recording_open(struct recording *recording, const char *path, struct err *err)
{
	int ret;

	*recording = (struct recording)RECORDING_CLOSED;
	ret = open_path(recording, path, err);
	if (ret)
		recording_close(recording);
	else
		check(recording);
	return ret;
}

void recording_close(struct recording *recording)
{
	dir_close(&recording->dir);
	manifest_free(&recording->manifest);
	ki_files_free(&recording->trace);
	trust_free(&recording->trust);
	array_free(&recording->task_events);
}

static int keep_task_event(const struct rec_header *event, void *context, struct err *err)
{
	struct recording *r = context;

	if (!array_reserve(&r->task_events, r->task_events.count + event->size))
		return fail_memory(err);
	memcpy(r->task_events.items + r->task_events.count, event, event->size);
	r->task_events.count += event->size;
	return 0;
}

int recording_read_tasks(struct recording *recording, struct err *err)
{
	const struct manifest *manifest = &recording->manifest;
	struct trust found = { 0 };
	int ret = stream_read_sorted(&recording->dir, STREAM_TASKS, keep_task_event, recording,
				     &found, err);

	recording->tasks_cut = found.incomplete;
	/* Only its size tells that a file was cut between two blocks. */
	for (size_t i = 0; i < manifest->files.count; i++) {
		const struct manifest_file *file = &manifest->files.items[i];

		if (starts_with(file->name, STREAM_TASKS ".") &&
		    dir_file_size(&recording->dir, file->name) < (s64)file->size)
			recording->tasks_cut = true;
	}
	trust_merge(&recording->trust, &found);
	trust_free(&found);
	recording->trust.lost_task_events = manifest->lost_task_events;
	if (manifest->lost_task_events)
		trust_warn(
			&recording->trust,
			"%llu task and mapping events were lost; record with a larger --buffer-size",
			manifest->lost_task_events);
	return ret;
}
