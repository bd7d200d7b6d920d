// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/decode.h"

#include <iconv.h>
#include <string.h>

#include "base/file.h"

#define UTF8_MARK "\xef\xbb\xbf"

/* Without a byte order mark, the zero half of a first ASCII character gives the order. */
static const char *utf16_encoding(const char *text, size_t size)
{
	if (size >= 2 && (!memcmp(text, "\xfe\xff", 2) || (!text[0] && text[1])))
		return "UTF-16BE";
	if (size >= 2 && (!memcmp(text, "\xff\xfe", 2) || (text[0] && !text[1])))
		return "UTF-16LE";
	return NULL;
}

/* Replaces *text with its UTF-8. Returns 0 or a negative errno. */
static int convert(const char *encoding, char **text, size_t *size)
{
	size_t left = *size & ~(size_t)1, room = left / 2 * 3;
	__auto_free char *utf8 = calloc(room + 1, 1);
	iconv_t converter = iconv_open("UTF-8//IGNORE", encoding);
	char *in = *text, *out = utf8;
	int ret;

	if (converter == (iconv_t)-1)
		return -errno;
	/* Half of a surrogate pair, as a cut leaves in a comment, is skipped. */
	if (utf8)
		iconv(converter, &in, &left, &out, &room);
	ret = utf8 && left <= 2 ? 0 : -errno;
	iconv_close(converter);
	if (ret)
		return ret;
	free(*text);
	*size = out - utf8;
	*text = take_ptr(utf8);
	return 0;
}

int file_read_text(const char *path, size_t limit, char **data, size_t *size, struct err *err)
{
	__auto_free char *text = NULL;
	int ret = file_read(AT_FDCWD, path, limit, &text, size, err);
	const char *encoding;

	if (ret)
		return ret;
	encoding = utf16_encoding(text, *size);
	ret = encoding ? convert(encoding, &text, size) : 0;
	if (ret)
		return fail(err, ret, "cannot read %s as %s: %s; save it as UTF-8", path, encoding,
			    strerror(-ret));
	if (!strncmp(text, UTF8_MARK, strlen(UTF8_MARK))) {
		*size -= strlen(UTF8_MARK);
		memmove(text, text + strlen(UTF8_MARK), *size + 1);
	}
	*data = take_ptr(text);
	return 0;
}
