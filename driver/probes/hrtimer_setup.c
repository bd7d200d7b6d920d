// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/hrtimer.h>

extern typeof(hrtimer_setup) probe;
