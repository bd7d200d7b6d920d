// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "collect/driver/counting.h"
#include "collect/driver/kvm.h"
#include "collect/driver/watchdog.h"

/* The first event of a kind that takes samples, or NULL. */
static const struct event *sampled(const struct driver_counting *counting,
				   enum opki_event_kind kind)
{
	for (u32 i = 0; i < counting->config.event_count; i++) {
		const struct opki_event *event = &counting->config.events[i];

		if (event->kind == kind && !(event->flags & OPKI_EVENT_VALUE))
			return counting->origins[i].event;
	}
	return NULL;
}

static const struct event *sampled_hardware(const struct driver_counting *counting)
{
	return sampled(counting, OPKI_EVENT_COUNTER) ?: sampled(counting, OPKI_EVENT_IBS);
}

static void note_mode(struct driver_counting *counting, const char *reason)
{
	const struct event *timer = sampled(counting, OPKI_EVENT_TIMER);

	counting->mode = counting->device->mode.mode == OPKI_MODE_DIRECT ? "direct" : "lease";
	if (timer && !sampled_hardware(counting)) {
		counting->mode = "timer";
		reason = timer->stands_in ? "this machine has no usable PMU" :
					    "the timer was asked for";
	}
	snprintf(counting->reason, sizeof(counting->reason), "%s", reason);
}

static int refused(const struct driver_counting *counting, int code, const char *mode,
		   const char *remedy, struct err *err)
{
	const struct opki_set_mode *answer = &counting->device->mode;

	if ((u32)answer->event >= counting->config.event_count)
		return fail(err, code, "cannot use %s mode: %s; %s", mode, answer->reason, remedy);
	return fail(err, code, "cannot count %s in %s mode: %s; %s",
		    counting->origins[answer->event].event->name, mode, answer->reason, remedy);
}

static bool watchdog_wants_counter(const struct device *device)
{
	return device->info.watchdog_counts && watchdog_is_on();
}

/* A watchdog that is on has its counter already, unless direct mode was holding them all. */
static int take_leases(struct device *device)
{
	bool was_direct = device->mode.mode == OPKI_MODE_DIRECT;

	return device_set_mode(device, OPKI_MODE_LEASE,
			       device->info.watchdog_counts && (was_direct || !watchdog_is_on()));
}

static const char *lease_remedy(const struct driver_counting *counting, int code)
{
	u32 refused = counting->device->mode.event;

	if (code == -ENOSPC || code == -EBUSY)
		return "choose fewer events, or stop the other users of the PMU";
	if (refused < counting->config.event_count && counting->config.events[refused].precise)
		return "end the event with fewer p's, or none";
	return "use --pmu=timer, or see opcontrol --check";
}

static int begin_lease(struct driver_counting *counting, const char *reason, struct err *err)
{
	int ret = take_leases(counting->device);

	if (ret)
		return refused(counting, ret, "lease", lease_remedy(counting, ret), err);
	note_mode(counting, reason);
	return 0;
}

static int begin_direct(struct driver_counting *counting, const char *reason, struct err *err)
{
	int ret = device_set_mode(counting->device, OPKI_MODE_DIRECT, false);

	if (ret == -EBUSY && watchdog_wants_counter(counting->device))
		manifest_set_text(counting->device->mode.reason,
				  "the NMI watchdog holds the counters");
	if (ret)
		return refused(counting, ret, "direct", "use --pmu=auto", err);
	note_mode(counting, reason);
	return 0;
}

static int begin_best(struct driver_counting *counting, struct err *err)
{
	char reason[sizeof(counting->device->mode.reason)];

	if (sampled(counting, OPKI_EVENT_IBS))
		return begin_lease(counting, "IBS is sampled through the kernel's IBS PMUs", err);
	if (!sampled(counting, OPKI_EVENT_COUNTER))
		return begin_lease(counting, "no samples need a counter", err);
	if (kvm_has_guests())
		return begin_lease(counting, "KVM's guests may need counters too", err);
	if (!begin_direct(counting, "every counter was free", err))
		return 0;
	memcpy(reason, counting->device->mode.reason, sizeof(reason));
	return begin_lease(counting, reason, err);
}

int driver_counting_begin(struct driver_counting *counting, struct device *device, struct err *err)
{
	const struct event *hardware = sampled_hardware(counting);
	const struct event *ibs = sampled(counting, OPKI_EVENT_IBS);
	enum collect_pmu wanted = counting->setup->config->pmu;
	int ret;

	if (!counting->config.event_count && !counting->config.msr)
		return 0;
	if (wanted == COLLECT_PMU_TIMER && hardware)
		return fail(err, -EINVAL, "the timer cannot stand in for %s; use --pmu=auto",
			    hardware->name);
	if (wanted == COLLECT_PMU_DIRECT && ibs)
		return fail(err, -EINVAL, "%s is only sampled by lease; use --pmu=auto", ibs->name);
	if (ioctl(device->fd, OPKI_COUNTING, &counting->config))
		return fail_errno(err, "the driver refuses the settings for sampling");
	counting->device = device;
	if (wanted == COLLECT_PMU_DIRECT)
		ret = begin_direct(counting, "it was asked for", err);
	else if (wanted == COLLECT_PMU_LEASE)
		ret = begin_lease(counting, "it was asked for", err);
	else
		ret = begin_best(counting, err);
	if (!ret)
		driver_counting_watch(counting, false);
	return ret;
}

static void rearm_watchdog(struct driver_counting *counting, const char *how)
{
	int ret = watchdog_rearm();

	counting->watchdog_starved = false;
	if (ret)
		sink_warn(
			counting->setup->sink,
			"the NMI watchdog found no counter, and cannot be re-armed (%s); set kernel.nmi_watchdog to 0 and then 1",
			strerror(-ret));
	else
		sink_warn(
			counting->setup->sink,
			"the NMI watchdog was switched on and found no counter; it was re-armed %s",
			how);
}

static bool starves_watchdog(const struct driver_counting *counting)
{
	return counting->device && counting->device->mode.mode == OPKI_MODE_DIRECT &&
	       watchdog_wants_counter(counting->device);
}

/* Returns the mode that results: direct again if the leases do not fit, or at worst none. */
static enum opki_mode leave_direct_mode(struct driver_counting *counting, const char *reason)
{
	struct device *device = counting->device;

	if (!take_leases(device))
		note_mode(counting, reason);
	else if (device_set_mode(device, OPKI_MODE_DIRECT, false))
		sink_warn(counting->setup->sink, "sampling ended early: %s", device->mode.reason);
	return device->mode.mode;
}

static void make_way_for_watchdog(struct driver_counting *counting)
{
	switch (leave_direct_mode(counting,
				  "it began in direct mode, and made way for the NMI watchdog")) {
	case OPKI_MODE_LEASE:
		rearm_watchdog(counting, "after sampling moved to lease mode");
		break;
	case OPKI_MODE_DIRECT:
		counting->watchdog_starved = true;
		sink_warn(
			counting->setup->sink,
			"the NMI watchdog was switched on, but these events leave it no counter; it does not work until collection stops");
		break;
	default:
		rearm_watchdog(counting, "after sampling ended");
	}
}

static void make_way_for_guests(struct driver_counting *counting)
{
	const struct opki_set_mode *mode = &counting->device->mode;

	counting->knows_of_guests = true;
	if (mode->mode == OPKI_MODE_DIRECT && counting->setup->config->pmu == COLLECT_PMU_AUTO &&
	    !counting->watchdog_starved)
		leave_direct_mode(counting,
				  "it began in direct mode, and made way for KVM's guests");
	if (mode->mode == OPKI_MODE_DIRECT)
		sink_warn(
			counting->setup->sink,
			"direct mode keeps the counters from KVM's guests, which stops their profilers and NMI watchdogs; use --pmu=lease");
	else if (counting->config.host_only && sampled(counting, OPKI_EVENT_COUNTER))
		sink_warn(
			counting->setup->sink,
			"KVM's guests have the whole PMU while they run, so their time is not sampled; use --pmu=timer to see it");
}

void driver_counting_watch(struct driver_counting *counting, bool saw_guest)
{
	if (!counting->device)
		return;
	if (!counting->watchdog_starved && starves_watchdog(counting))
		make_way_for_watchdog(counting);
	if (!counting->knows_of_guests && (saw_guest || kvm_has_guests()))
		make_way_for_guests(counting);
}

void driver_counting_end(struct driver_counting *counting)
{
	bool starved = starves_watchdog(counting);

	if (!counting->device || counting->device->mode.mode == OPKI_MODE_OFF)
		return;
	device_set_mode(counting->device, OPKI_MODE_OFF, false);
	if (starved)
		rearm_watchdog(counting, "when collection stopped");
}
