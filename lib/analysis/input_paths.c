// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the recordings that a selection names. */
#include "analysis/input.h"
#include "base/must.h"

static int add_all_archived(const struct dir *archive, name_list *paths, struct err *err)
{
	__auto_dir struct dir samples = DIR_CLOSED;
	__auto_names name_list names = { 0 };
	size_t before = paths->count;
	int ret = dir_open_sub(&samples, archive, ARCHIVE_SESSIONS, false, err) ?:
			  dir_list(&samples, "", &names, err);

	for (size_t i = 0; i < names.count && !ret; i++) {
		__auto_dir struct dir session = DIR_CLOSED;

		ret = dir_open_sub(&session, &samples, names.items[i], false, err);
		if (!ret)
			must(name_list_add(paths, session.path));
	}
	if (ret == -ENOENT || (!ret && paths->count == before))
		return fail(err, -ENOENT, "%s is not an archive; make one with oparchive",
			    archive->path);
	return ret;
}

/* An archive's links are not followed, as they could lead anywhere. */
static int add_archived(const struct selection *selection, const char *folder, const char *session,
			name_list *paths, struct err *err)
{
	__auto_dir struct dir archive = DIR_CLOSED, inside = DIR_CLOSED;
	__auto_free char *own =
		recording_path(selection->session_dir ?: SESSION_DIR_SYSTEM, session);
	__auto_free char *usual = recording_path(SESSION_DIR_SYSTEM, session);
	int ret = own && usual ? dir_open(&archive, folder, false, err) : fail_memory(err);

	if (ret)
		return ret;
	if (dir_open_sub(&inside, &archive, own, false, err))
		ret = dir_open_sub(&inside, &archive, usual, false, err);
	if (ret == -ENOENT)
		return fail(err, ret,
			    "the archive %s has no session '%s'; name one with session:", folder,
			    session);
	if (!ret)
		must(name_list_add(paths, inside.path));
	return ret;
}

static int add_archive(const struct selection *selection, const char *folder, name_list *paths,
		       struct err *err)
{
	__auto_dir struct dir archive = DIR_CLOSED;
	int ret = 0;

	for (size_t i = 0; i < selection->sessions.count && !ret; i++)
		if (!name_list_has(&selection->excluded_sessions, selection->sessions.items[i]))
			ret = add_archived(selection, folder, selection->sessions.items[i], paths,
					   err);
	if (selection->sessions.count)
		return ret;
	ret = add_archived(selection, folder, SESSION_CURRENT, paths, err);
	if (ret != -ENOENT)
		return ret;
	return dir_open(&archive, folder, false, err) ?: add_all_archived(&archive, paths, err);
}

static void add_session(const struct selection *selection, const char *session, name_list *paths)
{
	__auto_free char *path = recording_path(selection->session_dir, session);

	if (!name_list_has(&selection->excluded_sessions, session))
		must(!path || name_list_add(paths, path));
}

static bool has_entry(const char *path, const char *prefix)
{
	__auto_dir struct dir dir = DIR_CLOSED;
	__auto_names name_list names = { 0 };
	struct err ignored;

	return !dir_open(&dir, path, false, &ignored) &&
	       !dir_list(&dir, prefix, &names, &ignored) && names.count;
}

/* LinuxKI's files lie in the directory itself, and its tools look there first. */
static void add_default(const struct selection *selection, name_list *paths)
{
	__auto_free char *current = recording_path(selection->session_dir, NULL);
	const char *here = selection->session_dir ?: ".";

	must(!current);
	if ((selection->for_trace || access(current, F_OK)) &&
	    (has_entry(here, KI_FILE_PREFIX) ||
	     (selection->session_dir && has_entry(here, MANIFEST_NAME))))
		must(name_list_add(paths, here));
	else
		add_session(selection, SESSION_CURRENT, paths);
}

int input_paths(const struct selection *selection, name_list *paths, struct err *err)
{
	int ret = 0;

	if (selection->for_trace && selection->session_dir && selection->paths.count)
		return fail(err, -EINVAL, "both --session-dir and the path '%s' are given; use one",
			    selection->paths.items[0]);
	for (size_t i = 0; i < selection->archives.count && !ret; i++)
		ret = add_archive(selection, selection->archives.items[i], paths, err);
	for (size_t i = 0; i < selection->sessions.count && !selection->archives.count; i++)
		add_session(selection, selection->sessions.items[i], paths);
	for (size_t i = 0; i < selection->paths.count; i++)
		must(name_list_add(paths, selection->paths.items[i]));
	if (!selection->archives.count && !selection->sessions.count && !selection->paths.count)
		add_default(selection, paths);
	if (!ret && !paths->count)
		return fail(err, -EINVAL, "every session is excluded; name another with session:");
	return ret;
}

int input_only_path(const struct selection *selection, char **path, struct err *err)
{
	__auto_names name_list paths = { 0 };
	int ret = input_paths(selection, &paths, err);

	if (ret)
		return ret;
	if (paths.count > 1)
		return fail(
			err, -EINVAL,
			"both '%s' and '%s' are given; name one trace, or the folder of its per-CPU files",
			paths.items[0], paths.items[1]);
	*path = g_strdup(paths.items[0]);
	return 0;
}

const char *input_root(const struct selection *selection, const char *path)
{
	for (size_t i = 0; i < selection->archives.count; i++) {
		const char *archive = selection->archives.items[i];

		if (g_str_has_prefix(path, archive) && path[strlen(archive)] == '/')
			return archive;
	}
	return selection->symbols.root;
}
