// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/ki/evictor.h"

#include "base/file.h"

#define WRITE_AND_WAIT \
	(SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER)

struct part {
	s64 fd;
	u64 offset;
	u64 size;
};

static void *evict(void *argument)
{
	struct evictor *evictor = argument;
	struct part part;

	while (read_all(evictor->queue[0], &part, sizeof(part)) == sizeof(part) &&
	       !__atomic_load_n(&evictor->leaving, __ATOMIC_RELAXED)) {
		/* Only clean pages can be dropped. */
		if (!sync_file_range(part.fd, part.offset, part.size, WRITE_AND_WAIT))
			posix_fadvise(part.fd, part.offset, part.size, POSIX_FADV_DONTNEED);
	}
	return NULL;
}

static bool start(struct evictor *evictor)
{
	if (pipe2(evictor->queue, O_CLOEXEC))
		return false;
	if (!fcntl(evictor->queue[1], F_SETFL, O_NONBLOCK) &&
	    !pthread_create(&evictor->thread, NULL, evict, evictor))
		return true;
	close(evictor->queue[0]);
	close(evictor->queue[1]);
	return false;
}

void evictor_add(struct evictor *evictor, int fd, u64 offset, u64 size)
{
	struct part part = { .fd = fd, .offset = offset, .size = size };

	evictor->started = evictor->started || start(evictor);
	if (evictor->started)
		write_all(evictor->queue[1], &part, sizeof(part));
}

void evictor_stop(struct evictor *evictor)
{
	if (!evictor->started)
		return;
	__atomic_store_n(&evictor->leaving, true, __ATOMIC_RELAXED);
	close(evictor->queue[1]);
	pthread_join(evictor->thread, NULL);
	close(evictor->queue[0]);
	*evictor = (struct evictor){ 0 };
}
