// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/io_uring_types.h>
#include <trace/events/io_uring.h>

extern typeof(trace_io_uring_complete) probe;
extern char result[sizeof(((struct io_kiocb *)0)->cqe.res)];
