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
	.footer = "PATH is a recording, a directory of LinuxKI files, or one ki.bin file.",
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

/* One stream of the result: its records and, if its name allows, their checksums. */
struct merged_file {
	struct output records, sums;
	char path[PATH_MAX], sums_path[PATH_MAX];
	struct ki_writer writer;
};

struct merged_trace {
	struct ki_compressor plain;
	struct merged_file files[KI_STREAMS];
	u64 left_out; /* records of our own types, which have no place beside a pipe */
};

static void merged_trace_free(struct merged_trace *trace)
{
	for (struct merged_file *file = trace->files; file < trace->files + KI_STREAMS; file++) {
		output_discard(&file->records);
		output_discard(&file->sums);
		ki_writer_free(&file->writer);
	}
}

/* The path that has that name in place of its own. */
static void name_beside(char result[PATH_MAX], const char *path, const char *name)
{
	snprintf(result, PATH_MAX, "%.*s%s", (int)(basename(path) - path), path, name);
}

static void name_file(struct merged_file *file, const char *path, const char *name)
{
	struct ki_file_text sums = ki_sums_file_name(name);

	name_beside(file->path, path, name);
	if (sums.text[0])
		name_beside(file->sums_path, path, sums.text);
}

static int open_file(struct merged_trace *trace, struct merged_file *file, struct err *err)
{
	int ret = output_open(&file->records, file->path, err);

	if (!ret && file->records.partial && file->sums_path[0])
		ret = output_open(&file->sums, file->sums_path, err);
	if (ret)
		return ret;
	if (ki_writer_init(&file->writer, &trace->plain))
		return fail_memory(err);
	file->writer.fd = fileno(file->records.file);
	file->writer.sums_fd = file->sums.file ? fileno(file->sums.file) : -1;
	file->writer.sequential = true;
	return 0;
}

static int add_record(struct merged_trace *trace, const struct ki_header *record, struct err *err)
{
	struct merged_file *file = &trace->files[ki_stream_of(record->type)];
	int ret;

	if (!file->path[0]) {
		trace->left_out++;
		return 0;
	}
	ret = file->records.file ? 0 : open_file(trace, file, err);
	if (ret)
		return ret;
	ret = ki_writer_add(&file->writer, record, record->seqno);
	return ret ? fail_code(err, ret, "cannot write %s", file->records.name) : 0;
}

/* Unless the trace is whole, the file ends without a sync time, and so reads as cut. */
static int finish_file(struct merged_file *file, bool whole, struct err *err)
{
	int ret;

	/* A stream with no records must not be taken from an earlier merge. */
	if (!file->records.file) {
		unlink(file->path);
		unlink(file->sums_path);
		return 0;
	}
	ret = ki_writer_sync(&file->writer, whole ? file->writer.time + 1 : 0);
	if (ret)
		return fail_code(err, ret, "cannot write %s", file->records.name);
	ret = output_commit(&file->records, err);
	return ret || !file->sums.file ? ret : output_commit(&file->sums, err);
}

static int copy_records(struct ki_reader *reader, struct merged_trace *trace, struct err *err)
{
	const struct ki_batch *batch;
	bool whole;
	int ret = 0;

	ki_reader_show_progress(reader, "merging");
	ki_reader_run_ahead(reader, NULL, NULL);
	while (!ret && (batch = ki_reader_next(reader)))
		for (size_t i = 0; !ret && i < batch->count; i++)
			if (batch->records[i]->type != KI_GAP)
				ret = add_record(trace, batch->records[i], err);
	whole = !ki_reader_finish(reader)->trust.incomplete;
	for (size_t stream = KI_STREAMS; !ret && stream--;)
		ret = finish_file(&trace->files[stream], whole, err);
	if (!ret && trace->left_out)
		warning("%llu records of types that ki.bin lacks are left out; give -o a file to keep them beside it",
			trace->left_out);
	return ret;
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
	__cleanup(merged_trace_free) struct merged_trace trace = { 0 };
	struct merged_file *liki = &trace.files[KI_STREAM_LIKI];
	struct stat status;
	bool exists = !stat(path, &status);
	int ret;

	if (exists && is_input(recording, &status))
		return fail(err, -EINVAL, "%s is being read; name another file with -o", path);
	name_file(liki, path, basename(path));
	if (strcmp(path, "-") != 0 && (lstat(path, &status) || S_ISREG(status.st_mode)))
		name_file(&trace.files[KI_STREAM_OWN], path, ki_own_file_name(basename(path)).text);
	ret = open_file(&trace, liki, err);
	if (ret)
		return ret;
	if (isatty(liki->writer.fd))
		return fail(err, -EINVAL,
			    "a trace is not text; redirect the output, or use likitrace");
	return copy_records(reader, &trace, err);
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
			"%s/%s is one CPU's file; give its directory to merge them all, or -o to copy it",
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
