// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/profile/audit.h"

#include <fnmatch.h>
#include <math.h>

#include "base/units.h"

#define USUAL_TICK_NS 4e6
#define SLOWEST_TICK_NS 1e7

bool event_counts_cycles(const char *name)
{
	static const char *const patterns[] = { "cycles",
						"cpu-cycles",
						"ref-cycles",
						"*clk_unhalted*",
						"unhalted_*_cycles",
						"*not_halted*",
						"global_power_events*" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], name, FNM_CASEFOLD))
			return true;
	return false;
}

static bool is_timer(const struct manifest_event *event)
{
	return !strcmp(event->kind, EVENT_KIND_TIMER);
}

/* A fixed number of cycles is no known time, since the clock rate varies. */
static const struct manifest_event *find_clock(const struct manifest *manifest)
{
	const struct manifest_event *cycles = NULL;

	/* The manifest does not say which run sampled which event. */
	if (manifest->runs.count > 1 && manifest->events.count > 1)
		return NULL;
	for (size_t i = 0; i < manifest->events.count; i++) {
		const struct manifest_event *event = &manifest->events.items[i];

		if (is_timer(event))
			return event;
		if (!cycles && event->frequency && event_counts_cycles(event->name))
			cycles = event;
	}
	return cycles;
}

void audit_start(struct audit *audit, const struct manifest *manifest)
{
	const struct manifest_event *clock = find_clock(manifest);

	*audit = (struct audit){ manifest, clock };
	/* A hybrid CPU has the event once for each kind of core. */
	for (size_t i = 0; clock && i < min(manifest->events.count, ARRAY_SIZE(audit->counts));
	     i++) {
		const struct manifest_event *event = &manifest->events.items[i];

		audit->counts[i] = event == clock || (!strcmp(event->name, clock->name) &&
						      strcmp(event->core, clock->core));
	}
}

void audit_add(struct audit *audit, const struct rec_sample *sample)
{
	if (sample->event >= ARRAY_SIZE(audit->counts) || !audit->counts[sample->event] ||
	    !sample->h.tid)
		return;
	audit->samples++;
	audit->sampled_ns +=
		is_timer(audit->clock) ? sample->period : NS_PER_S / audit->clock->frequency;
}

static const char *likely_cause(const struct audit *audit, const struct trust *trust)
{
	if (trust->lost_samples)
		return "samples were lost; record with a larger --buffer-size";
	if (audit->clock->kernel_denied)
		return "this user may not sample the kernel, set-user-ID programs or very brief tasks; record as root";
	return "set-user-ID programs, tasks that live under one period and code that blocks interrupts escape a task's timer; --system-wide sees the first two";
}

/*
 * The kernel tells user time from system time, and the whole machine's busy time from its idle
 * time, by sampling at its tick. This is three standard errors of that.
 */
static u64 accounting_noise(const struct audit *audit, const struct cpu_time *accounted,
			    u64 compared_ns)
{
	double total = (double)accounted->user_ns + (double)accounted->system_ns, variance = 0;

	if (audit->manifest->system_wide)
		variance = USUAL_TICK_NS * total;
	if ((double)compared_ns < total)
		variance += SLOWEST_TICK_NS * (double)accounted->user_ns *
			    (double)accounted->system_ns / total;
	return (u64)(3 * sqrt(variance));
}

void audit_finish(const struct audit *audit, struct trust *trust)
{
	const struct manifest_event *clock = audit->clock;
	struct cpu_time accounted;

	if (!clock || !manifest_cpu_time(audit->manifest, &accounted))
		return;
	/* A mode that the user chose to leave out is not missing. */
	trust->cpu_ns = (clock->user ? accounted.user_ns : 0) +
			(clock->kernel || clock->kernel_denied ? accounted.system_ns : 0);
	trust->unseen_cpu_ns = trust->cpu_ns - min(audit->sampled_ns, trust->cpu_ns);
	if (trust->unseen_cpu_ns <= accounting_noise(audit, &accounted, trust->cpu_ns))
		trust->unseen_cpu_ns = 0;
	trust->sample_ns = clock->frequency ? NS_PER_S / clock->frequency : clock->period;
	if (trust_has_unseen_time(trust))
		trust_warn(trust, "%s of the %s of CPU time has no samples: %s",
			   format_ns(trust->unseen_cpu_ns).text, format_ns(trust->cpu_ns).text,
			   likely_cause(audit, trust));
}
