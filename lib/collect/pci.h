/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PCI_H
#define OPKI_COLLECT_PCI_H

/* libpci, kept from printing and from ending the process. */
#include "base/util.h"

/* It would define its own, with another type for u64. */
#define PCI_HAVE_Uxx_TYPES
#include <pci/pci.h>

/* Calls use with a new access, and then frees that. An error in libpci cuts use short. */
void pci_with_access(void (*use)(struct pci_access *pci, void *context), void *context);

#endif
