// SPDX-License-Identifier: GPL-2.0-or-later
/* records RECORDING samples|tasks: prints a stream, a line a record: type, time, pid, tid, rest. */
#include "recording/arguments.h"
#include "recording/sample.h"
#include "recording/stream.h"

static void print_sample(const struct rec_sample *sample)
{
	struct stack stack = rec_sample_stack(sample);

	printf(" event=%u cpu=%u ip=%llx period=%llu frames=%u %s%s", sample->event, sample->cpu,
	       sample->ip, sample->period, stack_frame_count(&stack),
	       sample->h.flags & REC_SAMPLE_KERNEL ? "kernel" : "user",
	       sample->h.flags & REC_SAMPLE_TRUNCATED ? " cut" : "");
	if (sample->h.flags & REC_SAMPLE_EXACT)
		printf(" exact");
	if (sample->h.flags & REC_SAMPLE_GUEST)
		printf(" guest");
	for (u32 i = 0; i < sample->nr_values; i++)
		printf("%s%llx", i ? "," : " values=", rec_sample_values(sample)[i]);
}

static void print_wait(const struct rec_sample *sample)
{
	const struct rec_wait *wait = sample_wait(sample);

	if (wait)
		printf(" %s=%d from=%llu", wait->role == WAIT_ROLE_WAKER ? "woke" : "waiter",
		       wait->tid, wait->from);
	print_sample(sample);
}

static void print_arguments(const struct rec_arguments *record)
{
	for (const char *word = NULL; (word = arguments_next(record, word));)
		printf(" <%s>", word);
	if (record->h.flags & REC_ARGUMENTS_CUT)
		printf(" cut");
}

static int print(const struct rec_header *record, void *context, struct err *err)
{
	static const char *const names[] = { "?",      "sample",    "lost", "cpu",
					     "mmap",   "comm",	    "fork", "exit",
					     "cgroup", "arguments", "wait" };
	const void *whole = record;

	printf("%s %llu %d %d", names[record->type < ARRAY_SIZE(names) ? record->type : 0],
	       record->time, record->pid, record->tid);
	if (record->type == REC_SAMPLE)
		print_sample(whole);
	else if (record->type == REC_WAIT_STACK)
		print_wait(whole);
	else if (record->type == REC_LOST)
		printf(" %llu", ((const struct rec_lost *)whole)->count);
	else if (record->type == REC_CPU)
		printf(" %d %s", ((const struct rec_cpu *)whole)->cpu,
		       ((const struct rec_cpu *)whole)->online ? "online" : "offline");
	else if (record->type == REC_MMAP)
		printf(" %s", ((const struct rec_mmap *)whole)->path);
	else if (record->type == REC_COMM)
		printf(" %s", ((const struct rec_comm *)whole)->comm);
	else if (record->type == REC_CGROUP)
		printf(" %s", ((const struct rec_cgroup *)whole)->path);
	else if (record->type == REC_ARGUMENTS)
		print_arguments(whole);
	putchar('\n');
	return 0;
}

int main(int argc, char **argv)
{
	__auto_recording struct recording recording = RECORDING_CLOSED;
	struct err err;

	if (argc != 3)
		return 2;
	if (recording_open(&recording, argv[1], &err) ||
	    stream_read(&recording.dir, argv[2], print, NULL, &recording.trust, &err))
		return err_report(&err);
	return 0;
}
