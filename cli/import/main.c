// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * opki-import NAME [--root=DIR] [--image-path=DIRS]: converts the file on standard input for the
 * reader that started it. recording/foreign.h has the protocol.
 *
 * A child does the work. This process only owns the temporary directory, so that the directory is
 * removed however the child or the reader ends.
 */
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/must.h"
#include "import/import.h"
#include "recording/foreign.h"
#include "recording/recording.h"

#define READER STDOUT_FILENO

static void send_message(enum import_message kind, const char *text)
{
	g_autofree char *message = g_strdup_printf("%c%s", kind, text);

	write_all(READER, message, strlen(message) + 1);
}

/* recording_open() would advise a path inside the temporary directory. */
static int check_trace(const struct import *import, const char *path, struct err *err)
{
	__auto_recording struct recording recording = RECORDING_CLOSED;
	int ret = import->subdirectory ? recording_open(&recording, path, err) : 0;

	if (ret == -EINVAL && strstr(err->message, "more than one trace"))
		return fail(err, ret, "%s holds more than one trace; unpack it and name one",
			    import->name);
	if (ret)
		err_prefix(err, "cannot read what is in %s", import->name);
	return ret;
}

static int convert(struct import *import, const char *directory, struct err *err)
{
	__auto_dir struct dir output = DIR_CLOSED;
	g_autofree char *path = NULL;
	int ret;

	import->output = &output;
	ret = dir_open(&output, directory, false, err) ?: import_run(import, STDIN_FILENO, err);
	import->output = NULL;
	if (ret == -ENOSPC || ret == -EDQUOT)
		return fail(
			err, ret,
			"%s has no room for a converted copy of %s; set TMPDIR to a larger disk",
			g_get_tmp_dir(), import->name);
	path = g_build_filename(directory, import->subdirectory, NULL);
	ret = ret ?: check_trace(import, path, err);
	if (ret)
		return ret;
	for (size_t i = 0; i < import->trust.warnings.count; i++)
		send_message(import->trust.incomplete ? IMPORT_DAMAGE : IMPORT_WARNING,
			     import->trust.warnings.items[i]);
	send_message(IMPORT_DONE, path);
	return 0;
}

/* GLib calls this before it aborts. */
static void take_log(const char *domain, GLogLevelFlags level, const char *message, void *unused)
{
	static const char text[] = "Eout of memory; free some, or raise the limit with ulimit -v";

	if (level & G_LOG_LEVEL_ERROR && strstr(message, MUST_MESSAGE))
		_exit(write_all(READER, text, sizeof(text)) ? 1 : 0);
	g_log_default_handler(domain, level, message, unused);
}

static int run_child(struct import *import, const char *directory)
{
	struct err err;

	g_log_set_default_handler(take_log, NULL);
	if (convert(import, directory, &err))
		send_message(IMPORT_ERROR, err.message);
	import_free(import);
	return 0;
}

/* Waits until the reader has closed its end, or until `other` is readable. */
static bool wait_for_reader(int other)
{
	struct pollfd sources[] = { { READER, POLLIN }, { other, POLLIN } };

	while (poll(sources, ARRAY_SIZE(sources), -1) < 0 && errno == EINTR)
		;
	return sources[0].revents;
}

static int supervise(const struct import *import, pid_t child, int life_line, struct err *err)
{
	int status = 0;

	/* A signal to the reader's whole job must leave this process to clean up. */
	setpgid(0, 0);
	if (wait_for_reader(life_line))
		kill(child, SIGKILL);
	waitpid(child, &status, 0);
	if (!status)
		return 0;
	return fail(err, -EIO, "the conversion of %s ended abnormally (%s); %s", import->name,
		    WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "an error status",
		    WTERMSIG(status) == SIGBUS	? "try again when nothing is changing the file" :
		    WTERMSIG(status) == SIGKILL ? "check that there is enough memory" :
						  "please report this");
}

static int remove_directory(const char *path, struct err *err)
{
	g_autofree char *name = g_path_get_basename(path);
	__auto_dir struct dir parent = DIR_CLOSED;

	return dir_open(&parent, g_get_tmp_dir(), false, err) ?: dir_remove(&parent, name, err);
}

static int serve(struct import *import, struct err *err)
{
	g_autofree char *directory = g_build_filename(g_get_tmp_dir(), "opki-import.XXXXXX", NULL);
	int life_line[2];
	pid_t child;

	if (!mkdtemp(directory))
		return fail(err, -errno,
			    "cannot make a directory in %s to convert %s: %s; set TMPDIR",
			    g_get_tmp_dir(), import->name, strerror(errno));
	child = pipe(life_line) ? -1 : fork();
	if (!child)
		return run_child(import, directory);
	if (child > 0) {
		close(life_line[1]);
		close(STDIN_FILENO);
	}
	if (child < 0 ? fail_errno(err, "cannot start to convert %s", import->name) :
			supervise(import, child, life_line[0], err))
		send_message(IMPORT_ERROR, err->message);
	shutdown(READER, SHUT_WR);
	wait_for_reader(-1);
	if (remove_directory(directory, err))
		warning("%s", err->message);
	return 0;
}

static const char *value_of(char **arguments, const char *flag)
{
	for (; *arguments; arguments++)
		if (g_str_has_prefix(*arguments, flag))
			return *arguments + strlen(flag);
	return NULL;
}

int main(int argc, char **argv)
{
	static const int ignored[] = {
		SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXFSZ, SIGTTOU
	};
	struct err err = {
		"this program is for the use of opki's readers; give the file to opreport or likireport"
	};
	struct import import = { argv[1] };
	struct stat status;

	if (argc < 2 || fstat(READER, &status) || !S_ISSOCK(status.st_mode))
		return err_report(&err);
	/* These end the reader, and its end then ends this program. */
	for (size_t i = 0; i < ARRAY_SIZE(ignored); i++)
		signal(ignored[i], SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	import.symbols.root = value_of(argv + 2, "--root=");
	import.symbols.image_path = value_of(argv + 2, "--image-path=");
	if (serve(&import, &err))
		send_message(IMPORT_ERROR, err.message);
	return 0;
}
