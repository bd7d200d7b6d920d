// SPDX-License-Identifier: GPL-2.0-or-later
#include <asm/cpuid/api.h>

extern typeof(cpuid_count) probe;
