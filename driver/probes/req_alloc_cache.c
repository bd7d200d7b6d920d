// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/blk_types.h>

extern char probe[__REQ_ALLOC_CACHE];
