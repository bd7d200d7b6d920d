// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/decode.h"

#include <string.h>

#include "base/file.h"

/* A character beyond 16 bits is a high and a low surrogate, each with ten of its bits. */
#define HIGH_SURROGATE 0xd800
#define LOW_SURROGATE 0xdc00
#define SURROGATE_BITS 0x3ff
#define REPLACEMENT_CHARACTER 0xfffd

static bool is_surrogate(u32 unit, u32 kind)
{
	return (unit & ~SURROGATE_BITS) == kind;
}

static char *put_utf8(char *out, u32 point)
{
	unsigned int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
	static const u8 lead[] = { 0, 0xc0, 0xe0, 0xf0 };

	*out++ = lead[more] | point >> 6 * more;
	while (more--)
		*out++ = 0x80 | (point >> 6 * more & 0x3f);
	return out;
}

/* Not iconv(), whose UTF-16 module is missing from small systems. */
static char *from_utf16(const u8 *in, size_t *size, bool big_endian)
{
	size_t units = *size / 2;
	char *text = malloc(units * 3 + 1), *out = text;

	if (!text)
		return NULL;
	for (size_t i = 0; i < units; i++, in += 2) {
		u32 point = in[!big_endian] << 8 | in[big_endian];
		u32 next = i + 1 < units ? in[2 + !big_endian] << 8 | in[2 + big_endian] : 0;

		if (is_surrogate(point, HIGH_SURROGATE) && is_surrogate(next, LOW_SURROGATE)) {
			point = 0x10000 + ((point & SURROGATE_BITS) << 10) +
				(next & SURROGATE_BITS);
			i++;
			in += 2;
		} else if (is_surrogate(point, HIGH_SURROGATE) ||
			   is_surrogate(point, LOW_SURROGATE)) {
			point = REPLACEMENT_CHARACTER;
		}
		out = put_utf8(out, point);
	}
	*out = '\0';
	*size = out - text;
	return text;
}

int file_read_text(const char *path, size_t limit, char **data, size_t *size, struct err *err)
{
	__auto_free char *raw = NULL;
	int ret = file_read(AT_FDCWD, path, limit, &raw, size, err);
	bool big, little;

	if (ret)
		return ret;
	/* Without a mark, the zero half of a first ASCII character gives the order. */
	big = *size >= 2 && (!memcmp(raw, "\xfe\xff", 2) || (!raw[0] && raw[1]));
	little = *size >= 2 && (!memcmp(raw, "\xff\xfe", 2) || (raw[0] && !raw[1]));
	*data = big || little ? from_utf16((u8 *)raw, size, big) : take_ptr(raw);
	if (!*data)
		return fail_memory(err);
	if (!strncmp(*data, "\xef\xbb\xbf", 3)) {
		*size -= 3;
		memmove(*data, *data + 3, *size + 1);
	}
	return 0;
}
