// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/blkdev.h>

extern typeof(((struct request_queue *)0)->disk) probe;
