/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_DRIVER_KVM_H
#define OPKI_COLLECT_DRIVER_KVM_H

/* KVM as another user of the PMU. It gives its guests their counters through perf. */
#include <stdbool.h>

/* Whether a virtual machine exists. A KVM that is built into the kernel does not say. */
bool kvm_has_guests(void);
/* Whether KVM hands a running guest the whole PMU, which perf events must then stay out of. */
bool kvm_mediates_pmu(void);

#endif
