// SPDX-License-Identifier: GPL-2.0-or-later
/* The names of disks, and the PCI devices behind disks and interrupts. */
#include <glob.h>
#include <limits.h>

#include "base/file.h"
#include "collect/machine/survey.h"
#include "collect/pci.h"

/* Asks the kernel and not /dev, which a container lacks. */
void survey_disks(void (*visit)(void *context, u32 dev, const char *name, const char *mapped),
		  void *context)
{
	__auto_fclose FILE *partitions = fopen("/proc/partitions", "re");
	char line[256], name[30], path[64], mapped[128];
	unsigned int major, minor;

	while (partitions && fgets(line, sizeof(line), partitions)) {
		if (sscanf(line, "%u %u %*u %29s", &major, &minor, name) != 3)
			continue;
		snprintf(path, sizeof(path), "/sys/block/%s/dm/name", name);
		visit(context, KI_DEV(major, minor), name,
		      file_read_line(path, mapped, sizeof(mapped)) ? NULL : mapped);
	}
}

static s64 read_attribute(const char *directory, const char *name)
{
	char path[PATH_MAX + 32], line[32];

	snprintf(path, sizeof(path), "%s/%s", directory, name);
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

struct pci_survey {
	survey_pci_fn *visit;
	void *context;
	glob_t found;
};

/* id is "MAJOR:MINOR" for a disk, or an interrupt's number. below is any path under the device. */
static void visit_function(const struct pci_survey *survey, struct pci_access *pci, const char *id,
			   const char *below)
{
	char directory[PATH_MAX], buffer[256], text[300], *rest;
	u32 number = strtoul(id, &rest, 10);
	const char *name;

	if (!realpath(below, directory) || !cut_to_function(directory))
		return;
	name = pci_lookup_name(pci, buffer, sizeof(buffer), PCI_LOOKUP_VENDOR | PCI_LOOKUP_DEVICE,
			       (int)read_attribute(directory, "vendor"),
			       (int)read_attribute(directory, "device"));
	snprintf(text, sizeof(text), "%.32s %.255s", strrchr(directory, '/') + 1, name ?: "");
	survey->visit(survey->context, *rest == ':',
		      *rest == ':' ? KI_DEV(number, strtoul(rest + 1, NULL, 10)) : number, text);
}

static void visit_functions(struct pci_access *pci, void *context)
{
	const struct pci_survey *survey = context;
	char id[32];

	for (size_t i = 0; i < survey->found.gl_pathc; i++) {
		const char *path = survey->found.gl_pathv[i];

		if (strstr(path, "/msi_irqs/"))
			visit_function(survey, pci, strrchr(path, '/') + 1, path);
		else if (!file_read_line(path, id, sizeof(id)) && strcmp(id, "0") != 0)
			visit_function(survey, pci, id, path);
	}
}

/* libpci only turns ids into names, from the local pci.ids; no bus is scanned. */
void survey_pci(survey_pci_fn *visit, void *context)
{
	struct pci_survey survey = { visit, context };

	glob("/sys/{block/*/dev,bus/pci/devices/*/{irq,msi_irqs/*}}", GLOB_BRACE, NULL,
	     &survey.found);
	pci_with_access(visit_functions, &survey);
	globfree(&survey.found);
}
