// SPDX-License-Identifier: GPL-2.0-or-later
#include <asm/msr.h>

extern typeof(rdmsrq_safe) probe;
