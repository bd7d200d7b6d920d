/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_TESTS_WORKLOADS_URING_H
#define OPKI_TESTS_WORKLOADS_URING_H

/* The least of io_uring: one request at a time, on a ring that each thread makes for itself. */
#include <errno.h>
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/util.h"

/* The status with which a workload exits if the kernel refuses io_uring. */
#define NO_URING 77

/* Returns the request's result. */
static inline int uring_request(u8 opcode, int fd, void *data, u32 size, u64 offset)
{
	static __thread struct io_uring_params layout;
	static __thread struct io_uring_sqe *request;
	static __thread char *rings;
	static __thread int ring;

	if (!rings) {
		ring = (int)syscall(SYS_io_uring_setup, 1, &layout);
		rings = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, 0);
		request = mmap(NULL, sizeof(*request), PROT_READ | PROT_WRITE, MAP_SHARED, ring,
			       IORING_OFF_SQES);
		if (rings == MAP_FAILED || request == MAP_FAILED)
			exit(NO_URING);
	}

	u32 *head = (u32 *)(rings + layout.cq_off.head);
	const struct io_uring_cqe *results = (void *)(rings + layout.cq_off.cqes);

	*request = (struct io_uring_sqe){
		.opcode = opcode, .fd = fd, .addr = (unsigned long)data, .len = size, .off = offset
	};
	++*(u32 *)(rings + layout.sq_off.tail);
	if (syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) != 1)
		return -errno;
	return results[(*head)++ % layout.cq_entries].res;
}

#endif
