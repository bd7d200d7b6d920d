// SPDX-License-Identifier: GPL-2.0-or-later
/* What a test can change about a part: its events' rates, and the faults that it acts out. */
#include "design.h"

/* The fields of an event select that choose the event: all but the levels, enables and threads. */
#define EVENT_FIELDS (BITS(15, 0) | BIT(18) | BITS(35, 23))
#define RATE_SHIFT 40

static bool set_rate(struct sim_settings *settings, u64 event, u32 rate)
{
	u32 i = 0;

	while (i < settings->rate_count && settings->rates[i].event != event)
		i++;
	if (i == ARRAY_SIZE(settings->rates))
		return false;
	settings->rates[i].event = event;
	settings->rates[i].rate = rate;
	settings->rate_count = max(settings->rate_count, i + 1);
	return true;
}

bool sim_set(struct sim *sim, enum sim_setting setting, u64 value)
{
	struct sim_settings *settings = &sim->settings;

	switch (setting) {
	case SIM_SET_DEFAULTS:
		*settings = (struct sim_settings){ 0 };
		return true;
	case SIM_SET_RATE:
		return set_rate(settings, value & EVENT_FIELDS, value >> RATE_SHIFT);
	case SIM_SET_NMI_DELAY:
		settings->nmi_delay_ns = value;
		return true;
	case SIM_SET_STATUS_CLEARED:
		settings->status_cleared = value;
		return true;
	case SIM_SET_IDLE_AT_EXIT:
		settings->idle_at_exit = value;
		return true;
	default:
		return false;
	}
}

u32 sim_rate(const struct sim *sim, u64 select, u32 usual)
{
	for (u32 i = 0; i < sim->settings.rate_count; i++)
		if (sim->settings.rates[i].event == (select & EVENT_FIELDS))
			return sim->settings.rates[i].rate;
	return usual;
}
