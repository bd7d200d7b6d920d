// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/limits.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "pace.h"

#define WINDOW_NS (10 * NSEC_PER_MSEC)
#define MOST_NMIS (OPKI_MAX_FREQUENCY / (NSEC_PER_SEC / WINDOW_NS))
/* Fewer slow NMIs than this are a virtual CPU that lost its turn, not a storm. */
#define STORM_NMIS 16
#define MOST_STRETCH 24
#define LONGEST_GAP 4

static u64 steer(struct pace *pace, u32 slot, u32 frequency, u64 counted, u64 now)
{
	typeof(*pace->rates) *rate = &pace->rates[slot];
	u32 interval = NSEC_PER_SEC / frequency;
	/* A long silence is mostly an idle CPU, and should not cause a burst when work returns. */
	u64 elapsed = clamp_t(u64, now - rate->time, 1, (u64)LONGEST_GAP * interval);

	rate->time = now;
	rate->events += counted - (rate->events >> 3);
	rate->ns += elapsed - (rate->ns >> 3);
	return div64_u64(min_t(u64, rate->events, div_u64(U64_MAX, interval)) * interval, rate->ns);
}

u64 pace_next_period(struct pace *pace, u32 slot, const struct opki_event *event, u64 counted,
		     u64 now)
{
	u64 period = event->fields.period;

	if (event->frequency)
		period = max_t(u64, steer(pace, slot, event->frequency, counted, now), 1);
	return min(period, U64_MAX >> pace->stretch) << pace->stretch;
}

bool pace_account(struct pace *pace, u64 start, u64 end)
{
	bool storm;

	pace->nmis++;
	pace->busy_ns += end - start;
	storm = pace->nmis > MOST_NMIS ||
		(pace->nmis >= STORM_NMIS && pace->busy_ns > WINDOW_NS / 4);
	if (!storm && end - pace->window_start < WINDOW_NS)
		return false;

	if (storm)
		pace->stretch = min(pace->stretch + 1, (u32)MOST_STRETCH);
	else if (pace->stretch && pace->nmis < MOST_NMIS / 4 && pace->busy_ns < WINDOW_NS / 16)
		pace->stretch--;
	pace->window_start = end;
	pace->busy_ns = 0;
	pace->nmis = 0;
	return storm;
}
