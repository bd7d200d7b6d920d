// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * make-profile DIR HOST: writes a recording from lines on standard input. Numbers are as in C.
 *
 *	event NAME PERIOD [CORE]
 *	comm TIME PID TID NAME
 *	mmap TIME PID START LENGTH PATH		from offset 0, without a build id
 *	lost-tasks SINCE TIME
 *	lost-samples COUNT
 *	samples COUNT TIME PID TID CPU EVENT PERIOD ADDRESS...	the leaf first
 */
#include <glib.h>

#include "recording/manifest.h"
#include "recording/stream.h"

static struct manifest manifest;
static struct stream_writer *samples, *tasks;
static struct err err;
static union {
	struct rec_header h;
	u64 room[512];
} record;

static void check(int result)
{
	if (result < 0)
		exit(err_report(&err));
}

static u64 number(const char *text)
{
	return strtoull(text, NULL, 0);
}

static void *start(u16 type, size_t size, const char *time, const char *pid, const char *tid)
{
	memset(&record, 0, sizeof(record));
	record.h = (struct rec_header){
		.type = type,
		.size = REC_ROUND(size),
		.time = number(time),
		.pid = number(pid),
		.tid = number(tid),
	};
	return &record;
}

static void add_event(char **words)
{
	struct manifest_event event = { .kind = EVENT_KIND_HARDWARE, .period = number(words[2]) };

	manifest_set_text(event.name, words[1]);
	manifest_set_text(event.core, words[3] ?: "");
	check(manifest_add_event(&manifest, &event));
}

static void add_samples(char **words)
{
	struct rec_sample *sample = start(REC_SAMPLE, 0, words[2], words[3], words[4]);

	sample->cpu = number(words[5]);
	sample->event = number(words[6]);
	sample->period = number(words[7]);
	sample->ip = number(words[8]);
	sample->words[sample->depth++] = KI_STACK_USER;
	for (char **word = words + 8; *word; word++)
		sample->words[sample->depth++] = number(*word);
	sample->h.flags = REC_SAMPLE_UNWOUND;
	sample->h.size = rec_sample_size(sample);
	for (u64 count = number(words[1]); count; count--)
		check(stream_write(samples, &record.h, &err));
}

static void add_task_event(char **words)
{
	if (!strcmp(words[0], "comm")) {
		struct rec_comm *comm =
			start(REC_COMM, sizeof(*comm), words[1], words[2], words[3]);

		manifest_set_text(comm->comm, words[4]);
	} else if (!strcmp(words[0], "mmap")) {
		size_t size = strlen(words[5]) + 1;
		struct rec_mmap *mmap =
			start(REC_MMAP, sizeof(*mmap) + size, words[1], words[2], words[2]);

		mmap->start = number(words[3]);
		mmap->length = number(words[4]);
		memcpy(mmap->path, words[5], size);
	} else {
		struct rec_lost *lost = start(REC_LOST, sizeof(*lost), words[2], "0", "0");

		lost->since = number(words[1]);
		manifest.lost_task_events += lost->count = 1;
	}
	check(stream_write(tasks, &record.h, &err));
}

int main(int argc, char **argv)
{
	__auto_dir struct dir dir = DIR_CLOSED;
	char line[2048];

	if (argc != 3)
		return 1;
	manifest_describe_host(&manifest);
	manifest_set_text(manifest.host, argv[2]);
	manifest_set_text(manifest.backend, "builtin");
	check(dir_open(&dir, argv[1], true, &err));
	check(manifest_begin_run(&manifest, &dir, &err));
	check(stream_create(&samples, &dir, STREAM_SAMPLES, &err));
	check(stream_create(&tasks, &dir, STREAM_TASKS, &err));
	while (fgets(line, sizeof(line), stdin)) {
		g_auto(GStrv) words = g_strsplit(g_strstrip(line), " ", 0);

		if (!strcmp(words[0], "event"))
			add_event(words);
		else if (!strcmp(words[0], "samples"))
			add_samples(words);
		else if (!strcmp(words[0], "lost-samples"))
			manifest.lost_samples += number(words[1]);
		else
			add_task_event(words);
	}
	check(stream_flush(samples, &err));
	check(stream_flush(tasks, &err));
	check(manifest_end_run(&manifest, &dir, &err));
	stream_close(samples);
	stream_close(tasks);
	manifest_free(&manifest);
	return 0;
}
