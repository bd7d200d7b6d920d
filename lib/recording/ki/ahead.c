/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/ahead.h"

#include <pthread.h>

#define BATCHES 16
/* Waking a thread costs as much as some hundreds of records, so it is left until this many wait. */
#define WAKE_AT (BATCHES / 4)

struct ki_ahead {
	bool (*fill)(void *context, struct ki_batch *batch);
	void *context;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	u64 filled;
	u64 taken;
	u64 released;
	bool ended;
	bool stopping;
	struct ki_batch batches[BATCHES];
};

static void *run(void *argument)
{
	struct ki_ahead *ahead = argument;

	pthread_mutex_lock(&ahead->lock);
	while (!ahead->ended && !ahead->stopping) {
		if (ahead->filled - ahead->released == BATCHES) {
			pthread_cond_wait(&ahead->changed, &ahead->lock);
			continue;
		}
		pthread_mutex_unlock(&ahead->lock);

		bool more = ahead->fill(ahead->context, &ahead->batches[ahead->filled % BATCHES]);

		pthread_mutex_lock(&ahead->lock);
		ahead->filled += more;
		ahead->ended = !more;
		if (ahead->ended || ahead->filled - ahead->taken == WAKE_AT)
			pthread_cond_signal(&ahead->changed);
	}
	pthread_mutex_unlock(&ahead->lock);
	return NULL;
}

struct ki_ahead *ki_ahead_start(bool (*fill)(void *context, struct ki_batch *batch), void *context)
{
	__auto_free struct ki_ahead *ahead = calloc(1, sizeof(*ahead));

	if (!ahead)
		return NULL;
	ahead->fill = fill;
	ahead->context = context;
	pthread_mutex_init(&ahead->lock, NULL);
	pthread_cond_init(&ahead->changed, NULL);
	return pthread_create(&ahead->thread, NULL, run, ahead) ? NULL : take_ptr(ahead);
}

const struct ki_batch *ki_ahead_next(struct ki_ahead *ahead)
{
	const struct ki_batch *batch = NULL;

	pthread_mutex_lock(&ahead->lock);
	ahead->released = ahead->taken;
	if (ahead->filled - ahead->released == BATCHES - WAKE_AT)
		pthread_cond_signal(&ahead->changed);
	while (ahead->taken == ahead->filled && !ahead->ended)
		pthread_cond_wait(&ahead->changed, &ahead->lock);
	if (ahead->taken < ahead->filled)
		batch = &ahead->batches[ahead->taken++ % BATCHES];
	pthread_mutex_unlock(&ahead->lock);
	return batch;
}

void ki_ahead_stop(struct ki_ahead *ahead)
{
	if (!ahead)
		return;
	pthread_mutex_lock(&ahead->lock);
	ahead->stopping = true;
	pthread_cond_signal(&ahead->changed);
	pthread_mutex_unlock(&ahead->lock);
	pthread_join(ahead->thread, NULL);
	pthread_cond_destroy(&ahead->changed);
	pthread_mutex_destroy(&ahead->lock);
	free(ahead);
}
