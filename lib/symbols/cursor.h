/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_CURSOR_H
#define OPKI_SYMBOLS_CURSOR_H

/* Checked reading of little-endian data that a recorded program or its files supplied. */
#include <string.h>

#include "base/util.h"

struct bytes {
	const u8 *data;
	size_t size;
};

/* After one read has failed, every read fails and gives 0 or NULL. So one check can serve many. */
struct cursor {
	struct bytes rest;
	bool failed;
};

/* Empty if the offset is out of range. */
static inline struct bytes bytes_from(struct bytes bytes, u64 offset)
{
	return offset < bytes.size ? (struct bytes){ bytes.data + offset, bytes.size - offset } :
				     (struct bytes){ 0 };
}

/* Empty unless the whole slice is in range. */
static inline struct bytes bytes_slice(struct bytes bytes, u64 offset, u64 size)
{
	bytes = bytes_from(bytes, offset);
	return size <= bytes.size ? (struct bytes){ bytes.data, size } : (struct bytes){ 0 };
}

static inline struct cursor cursor_at(struct bytes bytes, u64 offset)
{
	return (struct cursor){ bytes_from(bytes, offset) };
}

static inline const u8 *cursor_take(struct cursor *cursor, u64 size)
{
	const u8 *taken = cursor->rest.data;

	cursor->failed |= size > cursor->rest.size;
	if (cursor->failed)
		return NULL;
	cursor->rest = bytes_from(cursor->rest, size);
	return taken;
}

/* An unsigned number of 1 to 8 bytes. */
static inline u64 cursor_number(struct cursor *cursor, size_t size)
{
	const u8 *bytes = cursor_take(cursor, size);
	u64 value = 0;

	if (bytes)
		memcpy(&value, bytes, size);
	return value;
}

static inline u64 cursor_uleb128(struct cursor *cursor)
{
	u64 value = 0;

	for (int shift = 0; shift < 64; shift += 7) {
		u64 byte = cursor_number(cursor, 1);

		value |= (byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	cursor->failed = true;
	return 0;
}

static inline const char *cursor_string(struct cursor *cursor)
{
	struct bytes rest = cursor->rest;

	return (const char *)cursor_take(
		cursor, (rest.size ? strnlen((const char *)rest.data, rest.size) : 0) + 1);
}

/* One number or string at an offset; 0 or NULL if it is out of range. */
static inline u64 bytes_number(struct bytes bytes, u64 offset, size_t size)
{
	struct cursor cursor = cursor_at(bytes, offset);

	return cursor_number(&cursor, size);
}

static inline const char *bytes_string(struct bytes bytes, u64 offset)
{
	struct cursor cursor = cursor_at(bytes, offset);

	return cursor_string(&cursor);
}

#endif
