/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_IMPORT_CURSOR_H
#define OPKI_IMPORT_CURSOR_H

/* Cursors for nested formats. A part that is out of range is an empty cursor that has failed. */
#include "symbols/cursor.h"

/* Splits off the next bytes. A failure also empties the cursor, which ends a loop over it. */
static inline struct cursor cursor_split(struct cursor *cursor, u64 size)
{
	struct cursor part = { { cursor->rest.data, size } };

	if (unlikely(cursor->failed || size > cursor->rest.size)) {
		cursor->rest.size = 0;
		cursor->failed = true;
		return *cursor;
	}
	if (size)
		cursor->rest.data += size;
	cursor->rest.size -= size;
	return part;
}

static inline struct cursor cursor_split_words(struct cursor *cursor, u64 count)
{
	return cursor_split(cursor, min(count, (u64)cursor->rest.size + 1) * sizeof(u64));
}

/* The part at an offset from the cursor, which does not move. */
static inline struct cursor cursor_part(struct cursor whole, u64 offset, u64 size)
{
	cursor_split(&whole, offset);
	return cursor_split(&whole, size);
}

/* Fills a structure from a part that may be shorter or longer than it. */
static inline void cursor_copy(struct cursor part, void *to, size_t size)
{
	memset(to, 0, size);
	if (part.rest.data)
		memcpy(to, part.rest.data, min(size, part.rest.size));
}

static inline u32 cursor_u32(struct cursor *cursor)
{
	return cursor_number(cursor, sizeof(u32));
}

static inline u64 cursor_u64(struct cursor *cursor)
{
	return cursor_number(cursor, sizeof(u64));
}

/* As cursor_string(), with "" for a failure. */
static inline const char *cursor_text(struct cursor *cursor)
{
	return cursor_string(cursor) ?: "";
}

#endif
