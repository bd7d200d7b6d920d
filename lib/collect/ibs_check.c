// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/ibs_check.h"

#include "collect/pci.h"
#include "events/event.h"

#define VENDOR_AMD 0x1022
#define IBS_CONTROL 0x1cc
#define IBS_CONTROL_VALID 0x100
#define IBS_CONTROL_VECTOR 0xf

/* Function 3 of the northbridges of families 10h, 12h and 14h, 15h and 16h. */
static const u16 devices[] = { 0x1203, 0x1703, 0x1603, 0x1403, 0x141d,
			       0x1573, 0x15b3, 0x1533, 0x1583 };

struct scan {
	struct northbridges *nodes;
	const char *dump;
};

static void read_device(struct northbridges *nodes, struct pci_dev *device)
{
	u32 control = ~0U;
	bool wanted = false;

	pci_fill_info(device, PCI_FILL_IDENT);
	for (size_t i = 0; i < ARRAY_SIZE(devices); i++)
		wanted |= device->vendor_id == VENDOR_AMD && device->device_id == devices[i];
	if (!wanted)
		return;
	nodes->count++;
	if (!pci_read_block(device, IBS_CONTROL, (u8 *)&control, sizeof(control)) || control == ~0U)
		nodes->unreadable++;
	else if (control & IBS_CONTROL_VALID)
		nodes->vectors |= 1U << (control & IBS_CONTROL_VECTOR);
	else
		nodes->unset++;
}

static void scan_bus(struct pci_access *pci, void *context)
{
	const struct scan *scan = context;

	/* Never through I/O ports, which would race with the kernel. */
	pci->method = scan->dump ? PCI_ACCESS_DUMP : PCI_ACCESS_SYS_BUS_PCI;
	if (scan->dump)
		pci_set_param(pci, "dump.name", (char *)scan->dump);
	pci_init(pci);
	pci_scan_bus(pci);
	for (struct pci_dev *device = pci->devices; device; device = device->next)
		read_device(scan->nodes, device);
}

void northbridges_read(struct northbridges *nodes, const char *dump)
{
	*nodes = (struct northbridges){};
	pci_with_access(scan_bus, &(struct scan){ nodes, dump });
}

int northbridges_check(const struct northbridges *nodes, struct err *err)
{
	if (nodes->unset)
		return fail(
			err, -ENODEV,
			"%u of %u northbridges give IBS no interrupt (PCI register 0x1cc); update "
			"the firmware, or boot without pci=nommconf so that Linux can set it",
			nodes->unset, nodes->count);
	if (nodes->vectors & (nodes->vectors - 1))
		return fail(
			err, -ENODEV,
			"the %u northbridges give IBS different interrupts (PCI register 0x1cc); "
			"update the firmware",
			nodes->count);
	return 0;
}

int ibs_check(struct err *err)
{
	struct northbridges nodes;
	int ret = ibs_available(err);

	/* -EIO: the CPU has IBS and the kernel has not, which the northbridges may explain. */
	if (ret && ret != -EIO)
		return ret;
	northbridges_read(&nodes, NULL);
	if (northbridges_check(&nodes, err))
		return -ENODEV;
	if (ret && nodes.unreadable)
		return fail(
			err, ret,
			"the kernel could not set IBS up, and the northbridges cannot be read; %s",
			geteuid() ? "run this as root" : "boot without pci=nommconf");
	return ret;
}
