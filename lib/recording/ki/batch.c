/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/batch.h"

#include <string.h>

void ki_batch_add(struct ki_batch *batch, const struct ki_header *record)
{
	batch->records[batch->count++] =
		memcpy((u8 *)batch->data + batch->used, record, record->length);
	batch->used += record->length;
}
