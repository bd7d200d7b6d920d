// SPDX-License-Identifier: GPL-2.0-or-later
/* A ki.bin file, through the reader and likitrace's decoding. */
#include "recording/ki/check.h"
#include "render/records/describe.h"
#include "tests/fuzz/fuzz.h"

/* Chunks are far longer than most inputs, so this word stands for the padding to the next one. */
#define PADDING "PADCHUNK"

static void write_input(const char *path, const uint8_t *data, size_t size)
{
	__auto_close int fd = creat(path, 0600);

	for (int chunk = 1;; chunk++) {
		const uint8_t *mark =
			chunk < 4 ? memmem(data, size, PADDING, strlen(PADDING)) : NULL;
		size_t length = mark ? (size_t)(mark - data) : size;

		if (write_all(fd, data, length))
			abort();
		if (!mark)
			return;
		lseek(fd, (off_t)chunk * KI_CHUNK_SIZE, SEEK_SET);
		data += length + strlen(PADDING);
		size -= length + strlen(PADDING);
	}
}

static void check(const struct ki_batch *batch, u64 *time, u64 *records)
{
	for (size_t i = 0; i < batch->count; i++) {
		const struct ki_header *record = batch->records[i];

		if (record->time < *time || (record->type != KI_GAP && ki_record_fault(record)))
			abort();
		*time = record->time;
		*records += record->type != KI_GAP;
	}
}

static void read_through(const char *path, bool json)
{
	__auto_input struct input *input = NULL;
	__cleanup(cleanup_ki_reader) struct ki_reader *reader = NULL;
	__cleanup(cleanup_note_taker) struct note_taker *taker = NULL;
	static const struct selection everything;
	static struct notes notes;
	static struct line line;
	const struct ki_batch *batch;
	u64 time = 0, records = 0;
	struct err err;

	if (input_open(&input, path, &everything, &err) ||
	    ki_reader_open(&reader, &input->recording, &err))
		return;
	taker = note_taker_new(input, &(struct note_options){ 0 });
	line.json = json;
	while ((batch = ki_reader_next(reader))) {
		notes_take(taker, batch, &notes);
		check(batch, &time, &records);
		line.at = line.start;
		describe_records(&line, &notes, &(struct describe_options){ 0 });
	}
	if (ki_reader_finish(reader)->trust.records != records)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char folder[] = "/tmp/ki-fuzz.XXXXXX", path[64];

	if (!mkdtemp(folder))
		abort();
	/* Once as a merged file, and once as one CPU's. */
	for (int merged = 0; merged <= 1; merged++) {
		snprintf(path, sizeof(path), "%s/ki.bin.%sfuzz", folder, merged ? "" : "000.");
		write_input(path, data, size);
		read_through(path, merged);
		unlink(path);
	}
	rmdir(folder);
	return 0;
}
