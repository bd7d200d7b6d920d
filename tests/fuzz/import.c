// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is a perf.data file or a bundle. What the converter writes must read back whole. */
#include "import/import.h"
#include "recording/ki/reader.h"
#include "recording/recording.h"
#include "recording/stream.h"
#include "tests/fuzz/fuzz.h"

#define OUTPUT "output"

static char scratch_path[] = "/tmp/opki-fuzz.XXXXXX";
static struct dir scratch = DIR_CLOSED;

static void remove_scratch(void)
{
	rmdir(scratch_path);
}

static int check_sample(const struct rec_header *record, void *context, struct err *err)
{
	const struct manifest *manifest = context;

	if (record->type != REC_SAMPLE ||
	    ((const struct rec_sample *)record)->event >= manifest->events.count)
		abort();
	return 0;
}

static void check_recording(const char *path)
{
	__auto_recording struct recording recording = RECORDING_CLOSED;
	__cleanup(cleanup_ki_reader) struct ki_reader *reader = NULL;
	__cleanup(trust_free) struct trust trust = { 0 };
	struct err err;

	if (recording_open(&recording, path, &err) || recording_read_tasks(&recording, &err) ||
	    stream_read(&recording.dir, STREAM_SAMPLES, check_sample, &recording.manifest, &trust,
			&err)) {
		err_report(&err);
		abort();
	}
	if (trust.incomplete || recording.tasks_cut)
		abort();
	if (!ki_reader_open(&reader, &recording, &err))
		while (ki_reader_next(reader))
			;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	__auto_dir struct dir output = DIR_CLOSED;
	__auto_names name_list left = { 0 };
	struct import import = { "input", &output };
	struct err err;

	if (scratch.fd < 0 && (!mkdtemp(scratch_path) || atexit(remove_scratch) ||
			       dir_open(&scratch, scratch_path, false, &err)))
		abort();
	if (dir_open_sub(&output, &scratch, OUTPUT, true, &err))
		abort();
	/* The binaries and the kernel's symbols are then not found, and take no time. */
	import.symbols.root = output.path;
	if (!import_run(&import, fuzz_fd(data, size), &err) && !import.subdirectory)
		check_recording(output.path);
	import_free(&import);
	/* Nothing may have been written beside the output. */
	if (dir_remove(&scratch, OUTPUT, &err) || dir_list(&scratch, "", &left, &err) || left.count)
		abort();
	return 0;
}
