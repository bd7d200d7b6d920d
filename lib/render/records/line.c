// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/records/line.h"

#include <glib.h>

#include <opki/ki.h>

#include "base/text.h"

/* The most bytes that one byte of text can become, as in \u001b. */
#define MAX_EXPANSION 6

void line_grow(struct line *line, size_t size)
{
	size_t used = line->at - line->start, room = 2 * (used + size);

	line->start = g_realloc(line->start, room);
	line->at = line->start + used;
	line->end = line->start + room;
}

static unsigned int count_digits(u64 number)
{
	unsigned int count = 1;

	for (; number >= 10000; number /= 10000)
		count += 4;
	return count + (number >= 10) + (number >= 100) + (number >= 1000);
}

void put_digits(struct line *line, u64 number, unsigned int count)
{
#define TEN(tens) \
	tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
	static const char pairs[] = TEN("0") TEN("1") TEN("2") TEN("3") TEN("4") TEN("5") TEN("6")
		TEN("7") TEN("8") TEN("9");
	char *start = line->at;

	line->at += count;
	for (; count >= 2; count -= 2, number /= 100)
		memcpy(start + count - 2, &pairs[number % 100 * 2], 2);
	if (count)
		*start = '0' + number;
}

void put_unsigned(struct line *line, u64 number)
{
	put_digits(line, number, count_digits(number));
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
	size_t size = (length + 1) * MAX_EXPANSION;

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

	line_room(line, length * MAX_EXPANSION);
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
	put_digits(line, ns % NS_PER_US, 3);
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
