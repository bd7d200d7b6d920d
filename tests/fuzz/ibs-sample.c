// SPDX-License-Identifier: GPL-2.0-or-later
/* A family, a model, the low bytes of an event's code, and then the words. */
#include <string.h>

#include "recording/ibs.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	u32 count = size < 4 ? 0 : (size - 4) / sizeof(u64);
	__auto_free u64 *words = count ? malloc(count * sizeof(u64)) : NULL;

	if (words)
		ibs_selects((struct ibs_part){ data[0], data[1] },
			    0xf000 | (data[2] & 3) << 8 | data[3],
			    memcpy(words, data + 4, count * sizeof(u64)), count);
	return 0;
}
