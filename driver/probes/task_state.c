// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/sched.h>

extern typeof(((struct task_struct *)0)->__state) probe;
