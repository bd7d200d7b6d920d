// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/ibs.h"

#include "events/cpu.h"

struct ibs_part collect_ibs_part(void)
{
	struct cpu_identity cpu;

	cpu_identify_self(&cpu);
	return (struct ibs_part){ cpu.family, cpu.model };
}

int collect_ibs_sample(const struct source_setup *setup, struct ibs_part part, enum event_kind kind,
		       struct rec_sample *sample, u64 *count, struct err *err)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < setup->event_count; i++) {
		const struct event *event = &setup->events[i];

		if (event->kind != kind ||
		    !(sample->h.flags & REC_SAMPLE_KERNEL ? event->kernel : event->user) ||
		    !ibs_selects(part, event->code, rec_sample_ibs(sample), sample->nr_ibs))
			continue;
		sample->event = setup->event_ids[i][0];
		++*count;
		ret = setup->sink->record(setup->sink, &sample->h, err);
	}
	return ret;
}
