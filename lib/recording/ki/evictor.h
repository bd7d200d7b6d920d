/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_EVICTOR_H
#define OPKI_KI_EVICTOR_H

/*
 * A thread that writes finished parts of files out and drops them from the page cache. A large
 * trace would otherwise push the workload's files out of memory. Using the same few pages again
 * is also much cheaper in a virtual machine, where the host must supply each fresh one.
 */
#include <pthread.h>

#include "base/util.h"

/* All zeros is idle. The thread starts when it is first needed, with the caller's privilege. */
struct evictor {
	bool started;
	bool leaving;
	int queue[2]; /* a pipe */
	pthread_t thread;
};

/* Never waits. What the thread cannot take stays cached. fd must stay open until the stop. */
void evictor_add(struct evictor *evictor, int fd, u64 offset, u64 size);
/* Waits only for the part that is being written. */
void evictor_stop(struct evictor *evictor);

#endif
