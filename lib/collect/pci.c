// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/pci.h"

#include <setjmp.h>

static __thread jmp_buf escape;

/* libpci does not allow this handler to return. */
static __attribute__((noreturn)) void on_error(char *format, ...)
{
	longjmp(escape, 1);
}

static void on_remark(char *format, ...)
{
}

void pci_with_access(void (*use)(struct pci_access *pci, void *context), void *context)
{
	struct pci_access *pci = pci_alloc();

	pci->error = on_error;
	pci->warning = pci->debug = on_remark;
	if (!setjmp(escape))
		use(pci, context);
	pci_cleanup(pci);
}
