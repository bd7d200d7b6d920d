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

/* The kernel's threads in a user process. At first io_uring had the only ones. */
#ifndef PF_USER_WORKER
#define PF_USER_WORKER PF_IO_WORKER
#endif

#endif
