// SPDX-License-Identifier: GPL-2.0-or-later
/* The names of disks, and the PCI devices behind disks and interrupts. */
#include <glob.h>
#include <limits.h>

#include "base/file.h"
#include "collect/pci.h"
#include "collect/trace/side.h"

#define __auto_glob __cleanup(globfree)

/* As `ls -lR /dev` lists them, but from sysfs, which a container has too. */
void side_print_disks(FILE *out, void *unused)
{
	__auto_fclose FILE *partitions = fopen("/proc/partitions", "re");
	__auto_glob glob_t mapped = {};
	unsigned int major, minor;
	char line[256], name[30];

	fputs("/dev:\n", out);
	while (partitions && fgets(line, sizeof(line), partitions))
		if (sscanf(line, "%u %u %*u %29s", &major, &minor, name) == 3)
			fprintf(out, "brw------- 1 root root %u, %u Jan  1 00:00 %s\n", major,
				minor, name);

	glob("/sys/block/dm-*/dm/name", 0, NULL, &mapped);
	fputs("\n/dev/mapper:\n", out);
	for (size_t i = 0; i < mapped.gl_pathc; i++)
		if (sscanf(mapped.gl_pathv[i], "/sys/block/dm-%u", &minor) == 1 &&
		    !file_read_line(mapped.gl_pathv[i], line, sizeof(line)))
			fprintf(out, "lrwxrwxrwx 1 root root 7 Jan  1 00:00 %.29s -> ../dm-%u\n",
				line, minor);
}

static s64 read_attribute(const char *folder, const char *name)
{
	char path[PATH_MAX + 32], line[32];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return file_read_line(path, line, sizeof(line)) ? -1 : strtoll(line, NULL, 0);
}

/* Cuts a path in /sys/devices back to its last PCI function. False if it has none. */
static bool cut_to_function(char *path)
{
	for (char *slash; (slash = strrchr(path, '/')); *slash = '\0') {
		int end = 0;

		sscanf(slash + 1, "%*x:%*x:%*x.%*x%n", &end);
		if (end && !slash[1 + end])
			return true;
	}
	return false;
}

static void print_function(FILE *out, struct pci_access *pci, const char *what, const char *id,
			   const char *below)
{
	char folder[PATH_MAX], buffer[256];
	const char *name;

	if (!realpath(below, folder) || !cut_to_function(folder))
		return;
	name = pci_lookup_name(pci, buffer, sizeof(buffer), PCI_LOOKUP_VENDOR | PCI_LOOKUP_DEVICE,
			       (int)read_attribute(folder, "vendor"),
			       (int)read_attribute(folder, "device"));
	fprintf(out, "%s %s %s %s\n", what, id, strrchr(folder, '/') + 1, name ?: "");
}

struct pci_listing {
	FILE *out;
	glob_t found;
};

static void print_functions(struct pci_access *pci, void *context)
{
	const struct pci_listing *listing = context;
	FILE *out = listing->out;
	char id[32];

	for (size_t i = 0; i < listing->found.gl_pathc; i++) {
		const char *path = listing->found.gl_pathv[i], *last = strrchr(path, '/') + 1;

		if (strstr(path, "/msi_irqs/"))
			print_function(out, pci, "irq", last, path);
		else if (!file_read_line(path, id, sizeof(id)) && strcmp(id, "0") != 0)
			print_function(out, pci, strcmp(last, "irq") ? "disk" : "irq", id, path);
	}
}

/* libpci only turns ids into names, from the local pci.ids; no bus is scanned. */
void side_print_pci(FILE *out, void *unused)
{
	struct pci_listing listing = { .out = out };

	glob("/sys/{block/*/dev,bus/pci/devices/*/{irq,msi_irqs/*}}", GLOB_BRACE, NULL,
	     &listing.found);
	pci_with_access(print_functions, &listing);
	globfree(&listing.found);
}
