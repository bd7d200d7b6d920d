// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/delay.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <asm/apic.h>
#include <asm/nmi.h>

#include "compat.h"
#include "direct.h"
#include "pace.h"
#include "sample.h"

#define HANDLER_NAME "opki"
#define NO_SLOT 0xff
/* Far longer than any CPU takes to raise the NMI of a counter that has overflowed. */
#define LATE_NMI_US 1000

struct direct_cpu {
	struct pmu_cpu pmu;
	struct pace pace;
	u32 saved_lvtpc;
	bool attached;
};

struct direct {
	struct counters *counters;
	struct pmu_addresses held;
	struct pmu_plan plan;
	u8 indexes[PMU_MAX_EVENTS]; /* of the plan's events */
	u8 slots[MAX_EVENTS]; /* each event's place in the plan */
	struct direct_cpu __percpu *cpus;
};

/* Read with interrupts off. Unregistering the NMI handler waits for all such readers. */
static struct direct *owner;
/* Keeps a new owner from registering the handler before the last has unregistered it. */
static DEFINE_MUTEX(owner_lock);

static bool io_read(void *context, u32 msr, u64 *value)
{
	return !rdmsrq_safe(msr, value);
}

static bool io_write(void *context, u32 msr, u64 value)
{
	return !wrmsrq_safe(msr, value);
}

/* apic_write() has become a static call that modules cannot link with. */
static void io_unmask(void *context)
{
	apic->write(APIC_LVTPC, APIC_DM_NMI);
}

static bool io_reserve(void *context, enum pmu_register_kind kind, u32 msr)
{
	return kind == PMU_COUNTER ? reserve_perfctr_nmi(msr) : reserve_evntsel_nmi(msr);
}

static void io_release(void *context, enum pmu_register_kind kind, u32 msr)
{
	if (kind == PMU_COUNTER)
		release_perfctr_nmi(msr);
	else
		release_evntsel_nmi(msr);
}

static const struct pmu_io io = {
	.read = io_read,
	.write = io_write,
	.unmask = io_unmask,
	.reserve = io_reserve,
	.release = io_release,
};

static struct pmu_cpuid read_cpuid(void *context, u32 leaf, u32 subleaf)
{
	struct pmu_cpuid result;

	cpuid_count(leaf, subleaf, &result.eax, &result.ebx, &result.ecx, &result.edx);
	return result;
}

enum pmu_status direct_identify(struct pmu_info *info)
{
	enum pmu_status status;

	preempt_disable();
	status = pmu_identify(info, read_cpuid, NULL);
	preempt_enable();
	return status;
}

static void take_samples(struct direct *direct, const u64 *periods, struct pt_regs *regs, u64 now)
{
	struct direct_cpu *cpu = this_cpu_ptr(direct->cpus);

	for (u32 slot = 0; slot < direct->plan.count; slot++) {
		struct counter *counter =
			&this_cpu_ptr(direct->counters->cpus)->counter[direct->indexes[slot]];

		if (!periods[slot])
			continue;
		sample_take(counter, periods[slot], regs, NULL);
		pmu_set_period(
			&cpu->pmu, slot,
			pace_next_period(&cpu->pace, slot, counter->event, periods[slot], now));
	}
	if (pace_account(&cpu->pace, now, ktime_get_mono_fast_ns()))
		atomic_inc(&direct->counters->throttles);
}

static int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	struct direct *direct = smp_load_acquire(&owner);
	u64 periods[PMU_MAX_EVENTS], now;
	struct direct_cpu *cpu;
	u32 handled;

	if (!direct)
		return NMI_DONE;
	cpu = this_cpu_ptr(direct->cpus);
	now = ktime_get_mono_fast_ns();
	handled = pmu_check(&cpu->pmu, now, periods);
	if (handled && READ_ONCE(cpu->attached))
		take_samples(direct, periods, regs, now);
	pmu_resume(&cpu->pmu);
	return handled;
}

/* A first guess at a frequency's period need only be one that the counter can hold. */
static struct pmu_event fields_of(const struct pmu_info *info, const struct opki_event *event)
{
	struct pmu_event fields = event->fields;
	u64 shortest, longest;

	if (event->frequency && pmu_check_event(info, &fields) == PMU_BAD_PERIOD) {
		pmu_period_limits(info, &fields, &shortest, &longest);
		fields.period = clamp(fields.period, shortest, longest);
	}
	return fields;
}

/* Adds events one by one, so that the one refused is known, and ours can be left out. */
static int make_plan(struct direct *direct, const struct pmu_info *info,
		     struct opki_set_mode *request)
{
	struct pmu_event fields[PMU_MAX_EVENTS];
	struct pmu_conflict conflict;
	u32 count = 0;

	memset(direct->slots, NO_SLOT, sizeof(direct->slots));
	for (u32 index = 0; index < MAX_EVENTS; index++) {
		const struct opki_event *event = counters_event(direct->counters, index);
		const char *reason = "only the kernel's PMU driver knows its encoding";
		enum pmu_status status = PMU_TOO_MANY;

		if (!event || event->kind != OPKI_EVENT_COUNTER)
			continue;
		if (event->precise) {
			reason = "only the kernel's PMU driver takes precise samples";
		} else if (event->flags & OPKI_EVENT_HAS_FIELDS) {
			if (count < PMU_MAX_EVENTS) {
				fields[count] = fields_of(info, event);
				status = pmu_assign(info, fields, count + 1, &direct->plan,
						    &conflict);
			}
			reason = status ? pmu_strerror(status) :
					  pmu_needs_lease(info, &direct->plan);
		}
		if (!reason) {
			direct->indexes[count] = index;
			direct->slots[index] = count++;
		} else if (!counters_give_up(direct->counters, index)) {
			return counters_refuse(request, -EOPNOTSUPP, index, reason);
		}
	}
	if (!count || pmu_assign(info, fields, count, &direct->plan, &conflict))
		return counters_refuse(request, -EOPNOTSUPP, -1, "no event needs a counter");
	return 0;
}

static int refuse_status(struct opki_set_mode *request, enum pmu_status status)
{
	bool busy = status == PMU_RESERVED || status == PMU_IN_USE;

	return counters_refuse(request, busy ? -EBUSY : -EOPNOTSUPP, -1, pmu_strerror(status));
}

static int become_owner(struct direct *direct, struct opki_set_mode *request)
{
	enum pmu_status status;
	struct pmu_info info;
	int error;

	if (owner)
		return counters_refuse(request, -EBUSY, -1, "another collection owns the counters");
	if (!boot_cpu_has(X86_FEATURE_APIC))
		return counters_refuse(request, -EOPNOTSUPP, -1, "the local APIC is off");
	status = direct_identify(&info);
	if (status)
		return refuse_status(request, status);
	error = make_plan(direct, &info, request);
	if (error)
		return error;
	status = pmu_reserve(&direct->held, &info, &io, NULL);
	if (status)
		return refuse_status(request, status);
	error = register_nmi_handler(NMI_LOCAL, handle_nmi, 0, HANDLER_NAME);
	if (error) {
		pmu_release(&direct->held, &io, NULL);
		return error;
	}
	smp_store_release(&owner, direct);
	return 0;
}

static void free_direct(struct direct *direct)
{
	free_percpu(direct->cpus);
	kfree(direct);
}

int direct_claim(struct counters *counters, struct opki_set_mode *request)
{
	struct direct *direct = kzalloc(sizeof(*direct), GFP_KERNEL);
	int error = -ENOMEM;

	if (!direct)
		return -ENOMEM;
	direct->counters = counters;
	direct->cpus = alloc_percpu(struct direct_cpu);
	if (direct->cpus) {
		mutex_lock(&owner_lock);
		error = become_owner(direct, request);
		mutex_unlock(&owner_lock);
	}
	if (error)
		free_direct(direct);
	return error;
}

void direct_release(void)
{
	struct direct *direct = owner;

	fsleep(LATE_NMI_US);
	mutex_lock(&owner_lock);
	WRITE_ONCE(owner, NULL);
	unregister_nmi_handler(NMI_LOCAL, HANDLER_NAME);
	pmu_release(&direct->held, &io, NULL);
	mutex_unlock(&owner_lock);
	free_direct(direct);
}

struct attachment {
	u64 seed;
	enum pmu_status status;
};

static void attach_here(void *argument)
{
	struct attachment *attachment = argument;
	struct direct_cpu *cpu = this_cpu_ptr(owner->cpus);
	struct pmu_info info;

	/* Past its hotplug callback, nothing would restore this CPU's registers. */
	if (!this_cpu_ptr(owner->counters->cpus)->online)
		return;
	attachment->status = direct_identify(&info);
	if (!attachment->status)
		attachment->status =
			pmu_setup(&cpu->pmu, &info, &owner->plan, &io, NULL, attachment->seed);
	if (attachment->status)
		return;
	cpu->pace = (struct pace){};
	cpu->saved_lvtpc = apic->read(APIC_LVTPC);
	io_unmask(NULL);
	WRITE_ONCE(cpu->attached, true);
	pmu_start(&cpu->pmu);
}

int direct_attach(unsigned int cpu, struct opki_set_mode *request)
{
	struct attachment attachment = { .seed = get_random_u64(), .status = PMU_NO_RESPONSE };

	smp_call_function_single(cpu, attach_here, &attachment, true);
	return attachment.status ? refuse_status(request, attachment.status) : 0;
}

static struct direct *attached_owner(const struct counters *counters)
{
	struct direct *direct = smp_load_acquire(&owner);

	if (!direct || direct->counters != counters || !this_cpu_ptr(direct->cpus)->attached)
		return NULL;
	return direct;
}

/* The value after reset has vector 0, which the APIC reports as an error when it is written. */
static void restore_lvtpc(u32 value)
{
	u32 errors = apic->read(APIC_LVTERR);

	apic->write(APIC_LVTERR, errors | APIC_LVT_MASKED);
	apic->write(APIC_LVTPC, value);
	apic->write(APIC_LVTERR, errors);
}

void direct_detach(void *counters)
{
	struct direct *direct = attached_owner(counters);
	struct direct_cpu *cpu;

	if (!direct)
		return;
	cpu = this_cpu_ptr(direct->cpus);
	/* An NMI after this line is still claimed, but takes no sample and changes no period. */
	WRITE_ONCE(cpu->attached, false);
	pmu_stop(&cpu->pmu, ktime_get_mono_fast_ns());
	pmu_shutdown(&cpu->pmu);
	restore_lvtpc(cpu->saved_lvtpc);
}

bool direct_read(const struct counters *counters, u32 index, u64 *count)
{
	struct direct *direct = attached_owner(counters);

	if (!direct || direct->slots[index] == NO_SLOT)
		return false;
	*count = pmu_read(&this_cpu_ptr(direct->cpus)->pmu, direct->slots[index]);
	return true;
}
