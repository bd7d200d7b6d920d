/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DRIVER_PACE_H
#define OPKI_DRIVER_PACE_H

/*
 * The periods of one CPU in direct mode: steered towards a frequency where one was asked for, and
 * stretched while NMIs take so much time that the CPU could do nothing else. Start from zeros.
 */
#include <opki/driver.h>

struct pace {
	struct {
		u64 time; /* of the last sample */
		u64 events; /* these two are sums that fade, over the last few samples */
		u64 ns;
	} rates[PMU_MAX_EVENTS];
	u64 window_start;
	u64 busy_ns;
	u32 nmis;
	u32 stretch; /* periods are multiplied by 2 to this power */
};

/* After a sample that stood for `counted` events. */
u64 pace_next_period(struct pace *pace, u32 slot, const struct opki_event *event, u64 counted,
		     u64 now);
/* After an NMI. Returns true if periods have to be stretched further. */
bool pace_account(struct pace *pace, u64 start, u64 end);

#endif
