// SPDX-License-Identifier: GPL-2.0-or-later
/* CPython's three encodings of line numbers. */
#include <opki/python.h>

#include "symbols/runtimes/python.h"

#define CODE_UNIT 2
#define NO_LINE_STEP (-128)
#define ENTRY_START 0x80

/* The kinds of entry from 3.11. */
enum {
	FIRST_ONE_LINE = 10,
	NO_COLUMNS = 13,
	LONG_FORM,
	NO_LOCATION,
};

/* Up to 3.9: each pair moves to the start of a line. */
static u32 find_in_starts(struct bytes table, u32 line, u64 position)
{
	u64 address = 0;

	for (size_t i = 0; i + 1 < table.size; i += 2) {
		address += table.data[i];
		if (address > position)
			return line;
		line += (s8)table.data[i + 1];
	}
	return table.size < PYTHON_MAX_LINES ? line : 0;
}

/* In 3.10: each pair has the length and the line of a range. */
static u32 find_in_ranges(struct bytes table, u32 line, u64 position)
{
	u64 end = 0;

	for (size_t i = 0; i + 1 < table.size; i += 2) {
		s8 step = table.data[i + 1];

		line += step == NO_LINE_STEP ? 0 : step;
		end += table.data[i];
		if (position < end)
			return step == NO_LINE_STEP ? 0 : line;
	}
	return 0;
}

/* Six bits to a byte, the lowest first, and the sign in the lowest of all. */
static u32 read_step(struct cursor *cursor)
{
	u32 value = 0, byte = 0x40;

	for (int shift = 0; byte & 0x40 && shift < 32; shift += 6) {
		byte = cursor_number(cursor, 1);
		value |= (byte & 0x3f) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

static u32 find_in_locations(struct bytes table, u32 line, u64 position)
{
	struct cursor cursor = cursor_at(table, 0);
	u64 end = 0;

	while (cursor.rest.size && !cursor.failed) {
		u8 head = cursor_number(&cursor, 1), kind = head >> 3 & 0xf;

		/* Any other byte is part of an entry's columns. */
		if (!(head & ENTRY_START))
			continue;
		if (kind == NO_COLUMNS || kind == LONG_FORM)
			line += read_step(&cursor);
		else if (kind >= FIRST_ONE_LINE && kind < NO_COLUMNS)
			line += kind - FIRST_ONE_LINE;
		end += ((head & 7) + 1ULL) * CODE_UNIT;
		if (position < end)
			return kind == NO_LOCATION || cursor.failed ? 0 : line;
	}
	return 0;
}

u32 python_find_line(u8 minor, struct bytes table, u32 first_line, s32 position)
{
	if (position < 0)
		return first_line;
	if (minor < 10)
		return find_in_starts(table, first_line, position);
	if (minor == 10)
		return find_in_ranges(table, first_line, position);
	return find_in_locations(table, first_line, position);
}
