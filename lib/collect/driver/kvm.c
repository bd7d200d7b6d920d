// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/file.h"
#include "collect/driver/kvm.h"

#define INTEL "/sys/module/kvm_intel/"
#define AMD "/sys/module/kvm_amd/"

static bool is_set(const char *path)
{
	char value[32];

	return !file_read_line(path, value, sizeof(value)) && *value != '0' && *value != 'N';
}

/* Each virtual machine holds a reference to the vendor's module. */
bool kvm_has_guests(void)
{
	return is_set(INTEL "refcnt") || is_set(AMD "refcnt");
}

bool kvm_mediates_pmu(void)
{
	return is_set(INTEL "parameters/enable_mediated_pmu") ||
	       is_set(AMD "parameters/enable_mediated_pmu");
}
