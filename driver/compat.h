/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DRIVER_COMPAT_H
#define OPKI_DRIVER_COMPAT_H

/*
 * The newest spelling of each interface, for kernels that lack it. HAVE_NAME says whether
 * probes/name.c compiled: distributions backport too much for version numbers to tell.
 */
#include <linux/hrtimer.h>
#include <linux/sched.h>
#include <asm/msr.h>

#include "probes.h"

#if HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

#if !HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#if !HAVE_MSRQ
#define rdmsrq_safe rdmsrl_safe
#define wrmsrq_safe wrmsrl_safe
#endif

/* These came with Linux 5.14, 5.15 and 5.16. */
#if HAVE_TASK_STATE
#define task_raw_state(task) READ_ONCE((task)->__state)
#else
#define task_raw_state(task) READ_ONCE((task)->state)
#endif

#if HAVE_QUEUE_DISK
#define request_disk(rq) ((rq)->q->disk)
#else
#define request_disk(rq) ((rq)->rq_disk)
#endif

#if HAVE_FOLIO
#define cached_page folio
#else
#define cached_page page
#endif

/* The kernel's threads in a user process. At first io_uring had the only ones. */
#ifndef PF_USER_WORKER
#define PF_USER_WORKER PF_IO_WORKER
#endif

#endif
