// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/text.h"

#include <ctype.h>
#include <string.h>

#define ESCAPE_SIZE sizeof("\\xff")

/* The length of the UTF-8 character at text, or 0 if there is no valid one. */
static size_t decode(const char *text, u32 *code)
{
	static const u32 least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const u8 *s = (const u8 *)text;
	size_t length;

	*code = s[0];
	if (s[0] < 0x80)
		return 1;
	if (s[0] < 0xc0 || s[0] > 0xf4)
		return 0;
	length = s[0] < 0xe0 ? 2 : s[0] < 0xf0 ? 3 : 4;
	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (s[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/* Not a control, a line or paragraph separator, a change of direction, or what XML forbids. */
static bool is_harmless(u32 code)
{
	return code >= 0x20 && !(code >= 0x7f && code < 0xa0) &&
	       !(code >= 0x2028 && code <= 0x202e) && !(code >= 0x2066 && code <= 0x2069) &&
	       code != 0xfffe && code != 0xffff;
}

/* Moves one character, or one escaped byte, from *text to piece. Returns its length there. */
static size_t next_piece(const char **text, char piece[ESCAPE_SIZE], bool keep_controls)
{
	u32 code;
	size_t length = decode(*text, &code);

	if (!length || !(keep_controls || is_harmless(code)))
		return snprintf(piece, ESCAPE_SIZE, "\\x%02x", (u8) * (*text)++);
	memcpy(piece, *text, length);
	*text += length;
	return length;
}

static char *copy(char *buf, size_t size, const char *text, bool keep_controls)
{
	size_t used = 0;

	while (*text) {
		char piece[ESCAPE_SIZE];
		size_t length = next_piece(&text, piece, keep_controls);

		if (used + length >= size)
			break;
		memcpy(buf + used, piece, length);
		used += length;
	}
	buf[used] = '\0';
	return buf;
}

char *text_safe(char *buf, size_t size, const char *text)
{
	return copy(buf, size, text, false);
}

char *text_utf8(const char *text)
{
	size_t size = strlen(text) * (ESCAPE_SIZE - 1) + 1;
	char *buf = malloc(size);

	return buf ? copy(buf, size, text, true) : NULL;
}

/* Writes text safely, with the n-th character of special replaced by replacements[n]. */
static void put(FILE *out, const char *text, const char *special, const char *const *replacements)
{
	while (*text) {
		const char *found = replacements ? strchr(special, *text) : NULL;
		char piece[ESCAPE_SIZE];
		size_t length = next_piece(&text, piece, false);

		if (found)
			fputs_unlocked(replacements[found - special], out);
		else if (length == 1)
			putc_unlocked(piece[0], out);
		else
			fwrite(piece, 1, length, out);
	}
}

void text_put(FILE *out, const char *text)
{
	put(out, text, "", NULL);
}

void text_put_markup(FILE *out, const char *text)
{
	static const char *const entities[] = { "&amp;", "&lt;", "&gt;", "&quot;", "&#39;" };

	put(out, text, "&<>\"'", entities);
}

void text_put_csv(FILE *out, const char *text)
{
	static const char *const doubled[] = { "\"\"" };
	char first = text[strspn(text, " ")];
	bool formula = first && strchr("=+-@", first);
	bool quoted = formula || strpbrk(text, "\",;");

	if (quoted)
		fputs(formula ? "\"'" : "\"", out);
	put(out, text, "\"", doubled);
	if (quoted)
		fputc('"', out);
}

void text_put_json(FILE *out, const char *text)
{
	putc_unlocked('"', out);
	while (*text) {
		u32 code = (u8)*text;
		size_t length = code < 0x80 ? 1 : decode(text, &code);

		if (!length)
			fprintf(out, "\\\\x%02x", (u8)*text);
		else if (!is_harmless(code))
			fprintf(out, "\\u%04x", code);
		else if (code == '"' || code == '\\')
			fprintf(out, "\\%c", *text);
		else if (length == 1)
			putc_unlocked(*text, out);
		else
			fwrite(text, 1, length, out);
		text += length ?: 1;
	}
	putc_unlocked('"', out);
}

void text_put_number(FILE *out, const char *before, s64 number)
{
	u64 rest = number < 0 ? -(u64)number : (u64)number;
	char digits[24], *at = digits + sizeof(digits);

	do
		*--at = '0' + rest % 10;
	while (rest /= 10);
	if (number < 0)
		*--at = '-';
	fputs_unlocked(before, out);
	fwrite_unlocked(at, 1, digits + sizeof(digits) - at, out);
}

unsigned int text_distance(const char *a, const char *b)
{
	unsigned int row[128];
	size_t width = strnlen(b, ARRAY_SIZE(row) - 1);

	for (size_t j = 0; j <= width; j++)
		row[j] = j;
	for (; *a; a++) {
		unsigned int diagonal = row[0]++;

		for (size_t j = 1; j <= width; j++) {
			unsigned int changed =
				diagonal + (tolower((u8)*a) != tolower((u8)b[j - 1]));
			unsigned int added = min(row[j], row[j - 1]) + 1;

			diagonal = row[j];
			row[j] = min(changed, added);
		}
	}
	return row[width];
}
