// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/mm_types.h>

extern char probe[sizeof(struct folio)];
