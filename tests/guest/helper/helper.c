// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the driver's tests need a kernel module for, through /sys/module/helper/parameters.
 * For guests only: it locks up a CPU on request.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/smp.h>
#include <linux/suspend.h>
#include <asm/apic.h>
#include <asm/msr.h>
#include <asm/nmi.h>

#define NMI_WAIT_MS 200

static unsigned int msrs[32], msr_count;
module_param_array(msrs, uint, &msr_count, 0600);

struct dump {
	char *text;
	int length;
};

static void dump_cpu(void *argument)
{
	struct dump *dump = argument;

	dump->length += scnprintf(dump->text + dump->length, PAGE_SIZE - dump->length,
				  "CPU %d: LVTPC %x", smp_processor_id(), apic->read(APIC_LVTPC));
	for (unsigned int i = 0; i < msr_count; i++) {
		u64 value = __rdmsr(msrs[i]);

		dump->length += scnprintf(dump->text + dump->length, PAGE_SIZE - dump->length,
					  " %x=%llx", msrs[i], value);
	}
	dump->length += scnprintf(dump->text + dump->length, PAGE_SIZE - dump->length, "\n");
}

/* Reading it gives each CPU's LVTPC, and the registers in `msrs`. */
static int get_registers(char *text, const struct kernel_param *parameter)
{
	struct dump dump = { text };
	unsigned int cpu;

	for_each_online_cpu(cpu)
		smp_call_function_single(cpu, dump_cpu, &dump, true);
	return dump.length;
}

static const struct kernel_param_ops registers = { .get = get_registers };
module_param_cb(registers, &registers, NULL, 0400);

/* The same, as of the last suspend, once every other notifier has run. */
static char registers_asleep[PAGE_SIZE];
module_param_string(registers_asleep, registers_asleep, sizeof(registers_asleep), 0400);

static int power_changes(struct notifier_block *block, unsigned long event, void *unused)
{
	if (event == PM_SUSPEND_PREPARE)
		get_registers(registers_asleep, NULL);
	return NOTIFY_OK;
}

static struct notifier_block power = { .notifier_call = power_changes, .priority = INT_MIN };

/* Writing it spins for that many milliseconds with interrupts off. */
static int set_lockup(const char *text, const struct kernel_param *parameter)
{
	unsigned int ms;
	int error = kstrtouint(text, 0, &ms);

	if (error)
		return error;
	local_irq_disable();
	mdelay(ms);
	local_irq_enable();
	return 0;
}

static const struct kernel_param_ops lockup = { .set = set_lockup };
module_param_cb(lockup, &lockup, NULL, 0200);

static unsigned int unclaimed;
module_param(unclaimed, uint, 0600);

static int count_unclaimed(unsigned int type, struct pt_regs *regs)
{
	WRITE_ONCE(unclaimed, unclaimed + 1);
	return NMI_HANDLED;
}

/* Writing it sends this CPU that many NMIs. Those that no handler claims add to `unclaimed`. */
static int set_nmis(const char *text, const struct kernel_param *parameter)
{
	unsigned int count;
	int error = kstrtouint(text, 0, &count);

	while (!error && count--) {
		unsigned int before = READ_ONCE(unclaimed);

		apic->send_IPI(get_cpu(), NMI_VECTOR);
		for (int ms = 0; ms < NMI_WAIT_MS && READ_ONCE(unclaimed) == before; ms++)
			mdelay(1);
		put_cpu();
	}
	return error;
}

static const struct kernel_param_ops nmis = { .set = set_nmis };
module_param_cb(nmis, &nmis, NULL, 0200);

static int __init helper_init(void)
{
	int error = register_nmi_handler(NMI_UNKNOWN, count_unclaimed, 0, "helper");

	if (!error)
		register_pm_notifier(&power);
	return error;
}

static void __exit helper_exit(void)
{
	unregister_pm_notifier(&power);
	unregister_nmi_handler(NMI_UNKNOWN, "helper");
}

module_init(helper_init);
module_exit(helper_exit);
MODULE_DESCRIPTION("Helps to test opki's driver");
MODULE_LICENSE("GPL");
