/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/records/line.h"

#include <glib.h>

#include <opki/ki.h>

#include "base/text.h"

/* The most bytes that one byte of text can become, as in \u001b. */
#define MOST_EXPANSION 6

void line_grow(struct line *line, size_t size)
{
	size_t used = line->at - line->start, room = 2 * (used + size);

	line->start = g_realloc(line->start, room);
	line->at = line->start + used;
	line->end = line->start + room;
}

void put_padded(struct line *line, u64 number, unsigned int width, char pad)
{
	enum {
		MOST_DIGITS = 20
	};
	char digits[2 * MOST_DIGITS], *end = digits + MOST_DIGITS, *first = end;

	memset(digits, pad, sizeof(digits));
	do
		*--first = '0' + number % 10;
	while (number /= 10);
	first = min(first, end - width);
	memcpy(line->at, first, MOST_DIGITS);
	line->at += end - first;
}

void put_unsigned(struct line *line, u64 number)
{
	char *at = line->at + 1;

	for (u64 rest = number; rest >= 10; rest /= 10)
		at++;
	line->at = at;
	do
		*--at = '0' + number % 10;
	while (number /= 10);
}

void put_signed(struct line *line, s64 number)
{
	if (number < 0)
		put_plain(line, "-");
	put_unsigned(line, number < 0 ? -(u64)number : (u64)number);
}

void put_bare_hex(struct line *line, u64 number)
{
	char *at = mempcpy(line->at, "0x", 2);

	for (int shift = (63 - __builtin_clzll(number | 1)) & ~3; shift >= 0; shift -= 4)
		*at++ = "0123456789abcdef"[number >> shift & 15];
	line->at = at;
}

static void put_quoted(struct line *line, const char *text, size_t length)
{
	char *at = line->at;

	*at++ = '"';
	for (size_t i = 0; i < length; i++) {
		if (text[i] == '"' || (text[i] == '\\' && line->json))
			*at++ = '\\';
		*at++ = text[i];
	}
	*at++ = '"';
	line->at = at;
}

static void put_unusual(struct line *line, const char *text, size_t length)
{
	g_autofree char *copy = g_strndup(text, length);
	size_t size = (length + 1) * MOST_EXPANSION;

	if (line->json) {
		__auto_fclose FILE *out = fmemopen(line->at, size, "w");

		if (!out)
			g_error("out of memory");
		text_put_json(out, copy);
		line->at += ftell(out);
	} else {
		g_autofree char *safe = text_safe(g_malloc(size), size, copy);

		put_quoted(line, safe, strlen(safe));
	}
}

void put_text(struct line *line, const char *text, size_t length)
{
	bool unusual = false, quoted = line->json || !length;

	line_room(line, length * MOST_EXPANSION);
	for (size_t i = 0; i < length; i++) {
		u8 c = text[i];

		unusual |= c < ' ' || c > '~';
		quoted |= c == ' ' || c == '"' || c == ',' || c == '{' || c == '[';
	}
	if (unusual)
		put_unusual(line, text, length);
	else if (quoted)
		put_quoted(line, text, length);
	else
		put_bytes(line, text, length);
}

void field_word(struct line *line, const char *key, const char *word)
{
	if (line->json) {
		put_key(line, key);
		put_quoted(line, word, strlen(word));
	} else {
		put_plain(line, " ");
		put_plain(line, word);
	}
}

void field_duration(struct line *line, const char *key, u64 ns)
{
	if (ns == ~0ULL)
		return;
	if (line->json) {
		put_plain(line, ",\"");
		put_plain(line, key);
		put_plain(line, "_ns\":");
		put_unsigned(line, ns);
		return;
	}

	/* One unit throughout, so that sort and awk can compare them. */
	field_unsigned(line, key, ns / NS_PER_US);
	put_plain(line, ".");
	put_padded(line, ns % NS_PER_US, 3, '0');
	put_plain(line, "us");
}

void field_dev(struct line *line, u32 dev)
{
	put_key(line, "dev");
	put_either(line, "", "\"");
	put_unsigned(line, KI_DEV_MAJOR(dev));
	put_plain(line, ":");
	put_unsigned(line, KI_DEV_MINOR(dev));
	put_either(line, "", "\"");
}
