// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/records/listing.h"

#include <pthread.h>
#include <sched.h>

#include "base/file.h"

/* Past this many, the part that must be done in order is the limit. */
#define USEFUL_JOBS 6
#define PIPE_SIZE (1 << 20)

/* Each thread takes a batch and a ticket, describes the batch, and writes when its ticket is up. */
struct printer {
	struct ki_reader *reader;
	struct note_taker *taker;
	const struct listing_options *options;

	pthread_mutex_t reading;
	u64 next_ticket;

	pthread_mutex_t writing;
	pthread_cond_t written;
	u64 serving;
	int error;
};

static bool take_batch(struct printer *printer, struct ki_batch *batch, struct notes *notes,
		       u64 *ticket)
{
	pthread_mutex_lock(&printer->reading);

	bool more = ki_reader_fill(printer->reader, batch);

	if (more) {
		notes_take(printer->taker, batch, notes);
		*ticket = printer->next_ticket++;
	}
	pthread_mutex_unlock(&printer->reading);
	return more;
}

static int write_in_turn(struct printer *printer, const struct line *line, u64 ticket)
{
	int error;

	pthread_mutex_lock(&printer->writing);
	while (printer->serving != ticket)
		pthread_cond_wait(&printer->written, &printer->writing);
	error = printer->error;
	if (!error)
		error = write_all(printer->options->fd, line->start, line->at - line->start);
	printer->error = error;
	printer->serving++;
	pthread_cond_broadcast(&printer->written);
	pthread_mutex_unlock(&printer->writing);
	return error;
}

/* Returns NULL if it had no memory to start with. */
static void *work(void *argument)
{
	__auto_free struct ki_batch *batch = malloc(sizeof(*batch));
	struct printer *printer = argument;
	struct line line = { .json = printer->options->json };
	struct notes notes = { 0 };
	int error = 0;
	u64 ticket;

	line_room(&line, 0);
	while (batch && !error && take_batch(printer, batch, &notes, &ticket)) {
		line.at = line.start;
		describe_records(&line, &notes, &printer->options->describe);
		error = write_in_turn(printer, &line, ticket);
	}
	array_free(&notes.list);
	array_free(&notes.frames);
	free(line.start);
	return batch ? printer : NULL;
}

static unsigned int default_jobs(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ? USEFUL_JOBS :
							   min(CPU_COUNT(&cpus), USEFUL_JOBS);
}

static int write_trust(int fd, const struct trust *trust)
{
	struct line line = { .json = true };

	describe_trust(&line, trust);

	int ret = write_all(fd, line.start, line.at - line.start);

	free(line.start);
	return ret;
}

int listing_print(struct input *input, struct ki_reader *reader, struct note_taker *taker,
		  const struct listing_options *options, struct err *err)
{
	struct printer printer = {
		.reader = reader,
		.taker = taker,
		.options = options,
		.reading = PTHREAD_MUTEX_INITIALIZER,
		.writing = PTHREAD_MUTEX_INITIALIZER,
		.written = PTHREAD_COND_INITIALIZER,
	};
	unsigned int jobs = options->jobs ?: default_jobs(), helpers = 0;
	pthread_t threads[LISTING_MAX_JOBS];

	/* A batch then fits in a pipe whole. It is no matter if this is not one. */
	fcntl(options->fd, F_SETPIPE_SZ, PIPE_SIZE);
	while (helpers + 1 < jobs && !pthread_create(&threads[helpers], NULL, work, &printer))
		helpers++;

	bool worked = work(&printer);

	while (helpers)
		pthread_join(threads[--helpers], NULL);
	if (!worked || printer.error == -ENOMEM)
		return fail_memory(err);
	input_take_trace_totals(input, ki_reader_finish(reader));
	if (!printer.error && options->json)
		printer.error = write_trust(options->fd, input_trust(input));
	return printer.error ? fail_code(err, printer.error, "cannot write the output") : 0;
}
