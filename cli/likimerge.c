// SPDX-License-Identifier: GPL-2.0-or-later
/* Merges a trace's per-CPU files into one, in time order. */
#include <sys/stat.h>

#include "base/file.h"
#include "base/output.h"
#include "cli/common/selection_options.h"
#include "recording/ki/writer.h"
#include "render/trust.h"

enum {
	OPT_OUTPUT = OPTION_FIRST,
	OPT_STRICT,
};

static const struct option_spec own_options[] = {
	{ OPT_OUTPUT, 'o', "output", "FILE",
	  "Write there, or - for standard output; the default is ki.bin.TAG beside the input" },
	{ OPT_SESSION_DIR, 0, "session-dir", "DIR",
	  "Read the current recording there, in place of a PATH" },
	{ OPT_STRICT, 0, "strict", NULL, "Exit with status 2 if data is lost, cut or damaged" },
	{ 0 },
};

static const struct tool tool = {
	.name = "likimerge",
	.usage = "[OPTION...] [PATH]",
	.summary = "Merge the per-CPU files of a trace into one ki.bin file, in time order.",
	.tables = { own_options },
	.footer = "PATH is a recording, a folder of LinuxKI files, or one ki.bin file.",
};

struct request {
	struct selection selection;
	bool strict;
	const char *output;
};

static int take_option(void *context, int id, const struct options *options, struct err *err)
{
	struct request *request = context;

	if (id == OPT_OUTPUT)
		request->output = options->value;
	else if (id == OPT_STRICT)
		request->strict = true;
	else
		return selection_option(&request->selection, id, options, err);
	return 0;
}

static int copy_records(struct ki_reader *reader, int fd, const char *name, struct err *err)
{
	__auto_free struct ki_writer *writer = calloc(1, sizeof(*writer));
	const struct ki_batch *batch;
	int ret = 0;

	if (!writer)
		return fail_memory(err);
	writer->fd = fd;
	ki_reader_show_progress(reader, "merging");
	ki_reader_run_ahead(reader, NULL, NULL);
	while (!ret && (batch = ki_reader_next(reader)))
		for (size_t i = 0; !ret && i < batch->count; i++)
			if (batch->records[i]->type != KI_GAP)
				ret = ki_writer_add(writer, batch->records[i]);

	bool whole = !ki_reader_finish(reader)->trust.incomplete;

	ret = ret ?: ki_writer_finish(writer, whole);
	return ret ? fail_code(err, ret, "cannot write %s", name) : 0;
}

static bool is_input(const struct recording *recording, const struct stat *output)
{
	const struct ki_files *files = &recording->trace;
	struct stat input;

	for (size_t i = 0; i < files->data.count; i++)
		if (!fstatat(recording->dir.fd, files->data.items[i].name, &input, 0) &&
		    input.st_dev == output->st_dev && input.st_ino == output->st_ino)
			return true;
	return false;
}

static int write_named(const struct recording *recording, struct ki_reader *reader,
		       const char *path, struct err *err)
{
	__auto_output struct output output = { 0 };
	struct stat status;

	if (!stat(path, &status) && is_input(recording, &status))
		return fail(err, -EINVAL, "%s is being read; name another file with -o", path);

	int ret = output_open(&output, path, err);

	if (ret)
		return ret;
	if (isatty(fileno(output.file)))
		return fail(err, -EINVAL,
			    "a trace is not text; redirect the output, or use likitrace");
	return copy_records(reader, fileno(output.file), output.name, err) ?:
		       output_commit(&output, err);
}

static int write_beside(const struct recording *recording, struct ki_reader *reader,
			struct err *err)
{
	const struct ki_files *files = &recording->trace;
	const char *dir = recording->dir.path, *first = files->data.items[0].name;
	__auto_free char *path = NULL;

	if (files->data.items[0].cpu == KI_MERGED)
		return fail(err, -EINVAL, "%s/%s is merged already; give -o to copy it", dir,
			    first);
	if (files->named)
		return fail(
			err, -EINVAL,
			"%s/%s is one CPU's file; give its folder to merge them all, or -o to copy it",
			dir, first);
	if (asprintf(&path, "%s/" KI_FILE_PREFIX "%s", dir, files->tag) < 0)
		return fail_memory(err);

	int ret = write_named(recording, reader, path, err);

	if (!ret)
		printf("%s: %llu records\n", path, ki_reader_finish(reader)->trust.records);
	return ret ?: output_finish(stdout, "standard output", err);
}

/* Returns the exit status, or a negative errno. */
static int merge(const struct request *request, struct err *err)
{
	__auto_recording struct recording recording = RECORDING_CLOSED;
	__cleanup(cleanup_ki_reader) struct ki_reader *reader = NULL;
	__auto_free char *path = NULL;
	int ret = input_only_path(&request->selection, &path, err);

	ret = ret ?: recording_open(&recording, path, err);
	ret = ret ?: ki_reader_open_to_copy(&reader, &recording, err);
	if (ret)
		return ret;
	ret = request->output ? write_named(&recording, reader, request->output, err) :
				write_beside(&recording, reader, err);
	return ret ?: trust_conclude(&ki_reader_finish(reader)->trust, request->strict);
}

int main(int argc, char **argv)
{
	struct request request = { .selection.for_trace = true };
	struct err err;
	int ret = options_parse(&tool, argv, take_option, &request, &err);

	ret = ret ? min(ret, 0) : merge(&request, &err);
	selection_free(&request.selection);
	return ret < 0 ? err_report(&err) : ret;
}
