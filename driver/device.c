// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/module.h>

MODULE_DESCRIPTION("Samples and scheduler, system call and I/O traces for opki");
MODULE_LICENSE("GPL");
