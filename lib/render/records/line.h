/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_RECORDS_LINE_H
#define OPKI_RENDER_RECORDS_LINE_H

/*
 * Builds lines of fields, as key=value text or as JSON objects. It is written for millions of lines
 * a second, which printf() cannot do. Keys need no escaping.
 */
#include <string.h>

#include "base/util.h"

/* What a line may take between two calls of line_room(), text values aside. */
#define LINE_ROOM 4096

/* All zeros but `json` is an empty buffer. Free `start`. */
struct line {
	char *start;
	char *at;
	char *end;
	bool json;
};

void line_grow(struct line *line, size_t size);

static inline void line_room(struct line *line, size_t more)
{
	if (unlikely((size_t)(line->end - line->at) < more + LINE_ROOM))
		line_grow(line, more + LINE_ROOM);
}

static inline void put_bytes(struct line *line, const char *bytes, size_t size)
{
	line->at = mempcpy(line->at, bytes, size);
}

static inline void put_plain(struct line *line, const char *text)
{
	put_bytes(line, text, strlen(text));
}

/* Whichever suits the format. */
static inline void put_either(struct line *line, const char *text, const char *json)
{
	if (line->json)
		put_plain(line, json);
	else
		put_plain(line, text);
}

/* Exactly `count` digits, which must be enough. */
void put_digits(struct line *line, u64 number, unsigned int count);
void put_unsigned(struct line *line, u64 number);
void put_signed(struct line *line, s64 number);
/* Without the quotes that JSON needs. */
void put_bare_hex(struct line *line, u64 number);
/* In text it is quoted only if it must be. */
void put_text(struct line *line, const char *text, size_t length);

static inline void put_key_bytes(struct line *line, const char *key, size_t length)
{
	if (line->json)
		put_plain(line, line->at[-1] == '{' ? "\"" : ",\"");
	else if (line->at[-1] != '{')
		put_plain(line, " ");
	put_bytes(line, key, length);
	put_either(line, "=", "\":");
}

static inline void put_key(struct line *line, const char *key)
{
	put_key_bytes(line, key, strlen(key));
}

static inline void put_hex(struct line *line, u64 number)
{
	put_either(line, "", "\"");
	put_bare_hex(line, number);
	put_either(line, "", "\"");
}

/* Call before each item of a list that began with "[". */
static inline void put_separator(struct line *line)
{
	line_room(line, 0);
	if (line->at[-1] != '[')
		put_plain(line, ",");
}

static inline void field_unsigned(struct line *line, const char *key, u64 number)
{
	put_key(line, key);
	put_unsigned(line, number);
}

static inline void field_signed(struct line *line, const char *key, s64 number)
{
	put_key(line, key);
	put_signed(line, number);
}

static inline void field_hex(struct line *line, const char *key, u64 number)
{
	put_key(line, key);
	put_hex(line, number);
}

/* NULL leaves the field out. */
static inline void field_text(struct line *line, const char *key, const char *text)
{
	if (text) {
		put_key(line, key);
		put_text(line, text, strlen(text));
	}
}

static inline void field_list(struct line *line, const char *key)
{
	put_key(line, key);
	put_plain(line, "[");
}

/* Text shows the value alone. */
void field_word(struct line *line, const char *key, const char *word);
/* key=1.250us in text; "key_ns":1250 in JSON. All ones leaves it out. */
void field_duration(struct line *line, const char *key, u64 ns);
void field_dev(struct line *line, u32 dev);

#endif
