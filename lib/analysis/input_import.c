// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/input_import.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/must.h"
#include "recording/foreign.h"
#include "symbols/images.h"

#define STANDARD_INPUT "-"
#define MAX_REPLY_BYTES (1 << 20)

enum sign {
	SIGN_NONE,
	SIGN_ZIP, /* programs also map libraries straight from zip files */
	SIGN_CERTAIN,
};

#define MAGIC(offset, bytes, sign)                     \
	{                                              \
		offset, sizeof(bytes) - 1, bytes, sign \
	}

static const struct {
	size_t offset, size;
	const char *bytes;
	enum sign sign;
} archives[] = {
	MAGIC(0, "\x1f\x8b\x08", SIGN_CERTAIN), /* gzip */
	MAGIC(0, "BZh", SIGN_CERTAIN),		MAGIC(1, "7zXZ\0", SIGN_CERTAIN),
	MAGIC(257, "ustar", SIGN_CERTAIN),	MAGIC(0, "PK\3\4", SIGN_ZIP),
};

static enum sign sign_of_contents(const char *path, bool is_directory)
{
	g_autofree char *file =
		g_build_filename(path, is_directory ? PERF_DIRECTORY_HEADER : "", NULL);
	__auto_close int fd = open_in_root(NULL, file);
	char head[512] = "";

	if (fd < 0 || read_all(fd, head, sizeof(head)) < 0)
		return SIGN_NONE;
	for (size_t i = 0; !is_directory && i < ARRAY_SIZE(archives); i++)
		if (!memcmp(head + archives[i].offset, archives[i].bytes, archives[i].size))
			return archives[i].sign;
	return has_perf_magic(head) ? SIGN_CERTAIN : SIGN_NONE;
}

/* A file with such a name deserves a message about that format, even if it is empty or missing. */
static bool has_telling_name(const char *name)
{
	static const char *const patterns[] = { "perf.data*", "*.data.zst", "ki_all.*", "*.tgz",
						"*.tar.zst" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (g_pattern_match_simple(patterns[i], name))
			return true;
	return false;
}

static enum sign sign_of(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	struct stat status = { 0 };

	if (!strcmp(path, STANDARD_INPUT))
		return SIGN_CERTAIN;
	if (g_str_has_prefix(name, KI_FILE_PREFIX))
		return SIGN_NONE;
	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return sign_of_contents(path, true);
	/* A shell names its pipes in /dev. Any other may never get a writer. */
	if ((S_ISFIFO(status.st_mode) && g_str_has_prefix(path, "/dev/")) || has_telling_name(name))
		return SIGN_CERTAIN;
	return sign_of_contents(path, false);
}

bool import_is_needed(const char *path)
{
	return sign_of(path) != SIGN_NONE;
}

bool import_is_meant(const char *word)
{
	return sign_of(word) == SIGN_CERTAIN;
}

static int spawn_helper(struct imported *imported, const char *name, int input, int output,
			const struct symbols_options *options, struct err *err)
{
	__auto_free char *program = installed_path(IMPORT_PROGRAM);
	g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
	posix_spawn_file_actions_t actions;
	int ret;

	g_ptr_array_add(arguments, g_path_get_basename(IMPORT_PROGRAM));
	g_ptr_array_add(arguments, g_strdup(name));
	if (options->root)
		g_ptr_array_add(arguments, g_strconcat("--root=", options->root, NULL));
	if (options->image_path)
		g_ptr_array_add(arguments, g_strconcat("--image-path=", options->image_path, NULL));
	g_ptr_array_add(arguments, NULL);
	must(posix_spawn_file_actions_init(&actions) ||
	     posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) ||
	     posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO));
	ret = posix_spawn(&imported->helper, program ?: IMPORT_PROGRAM, &actions, NULL,
			  (char **)arguments->pdata, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (!ret)
		return 0;
	imported->helper = 0;
	return fail_code(err, -ret, "cannot run %s to convert %s", program ?: IMPORT_PROGRAM, name);
}

static int start_helper(struct imported *imported, const char *path, const char *name,
			const struct symbols_options *options, struct err *err)
{
	__auto_close int input = strcmp(path, STANDARD_INPUT) ?
					 open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC) :
					 fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	int ends[2], ret;

	if (input < 0)
		return fail_errno(err, "cannot open %s", name);
	if (isatty(input))
		return fail(err, -EINVAL, "%s is a terminal; pipe perf record -o - into it", name);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, "cannot start to convert %s", name);
	ret = spawn_helper(imported, name, input, ends[1], options, err);
	close(ends[1]);
	if (ret)
		close(ends[0]);
	imported->socket = ends[0];
	return ret;
}

static void rename_in_warnings(struct trust *trust, const char *directory, const char *name)
{
	for (size_t i = 0; i < trust->warnings.count; i++) {
		g_autoptr(GString) text = g_string_new(trust->warnings.items[i]);

		g_string_replace(text, directory, name, 0);
		free(trust->warnings.items[i]);
		trust->warnings.items[i] = strdup(text->str);
		must(!trust->warnings.items[i]);
	}
}

static int open_result(struct recording *recording, const char *directory, const char *name,
		       const struct trust *found, struct err *err)
{
	int ret = recording_open(recording, directory, err);

	if (ret)
		return ret;
	rename_in_warnings(&recording->trust, directory, name);
	trust_merge(&recording->trust, found);
	free(recording->dir.path);
	recording->dir.path = strdup(name);
	must(!recording->dir.path);
	return 0;
}

int imported_open(struct imported *imported, struct recording *recording, const char *path,
		  const struct symbols_options *options, struct err *err)
{
	const char *name = strcmp(path, STANDARD_INPUT) ? path : "standard input";
	__cleanup(trust_free) struct trust found = { 0 };
	__auto_free char *reply = NULL;
	const char *directory = NULL;
	size_t size;
	int ret;

	*recording = (struct recording)RECORDING_CLOSED;
	ret = start_helper(imported, path, name, options, err);
	ret = ret   ?:
		      file_read_fd(imported->socket, IMPORT_PROGRAM, MAX_REPLY_BYTES, &reply, &size,
				   err);
	if (ret)
		return ret;
	for (const char *message = reply; message < reply + size; message += strlen(message) + 1) {
		if (*message == IMPORT_ERROR)
			return fail(err, -EINVAL, "%s", message + 1);
		if (*message == IMPORT_DONE)
			directory = message + 1;
		else if (*message)
			trust_warn(&found, "%s", message + 1);
		found.incomplete |= *message == IMPORT_DAMAGE;
	}
	if (directory)
		return open_result(recording, directory, name, &found, err);
	return fail(err, -EIO, "%s ended without converting %s; check that it is installed whole",
		    IMPORT_PROGRAM, name);
}

void imported_close(struct imported *imported)
{
	if (!imported->helper)
		return;
	shutdown(imported->socket, SHUT_RDWR);
	close(imported->socket);
	while (waitpid(imported->helper, NULL, 0) < 0 && errno == EINTR)
		;
	imported->helper = 0;
}
