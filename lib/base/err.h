/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BASE_ERR_H
#define OPKI_BASE_ERR_H

#include <errno.h>

#include "base/util.h"

/*
 * A function that can fail returns a negative errno and fills in its last argument, a struct err.
 * The message is one line for the user: the cause, then after a semicolon the remedy.
 */
struct err {
	char message[1024];
};

void err_format(struct err *err, int errnum, const char *format, ...) __printf(3, 4);
/* Puts context, and a colon, before the message. */
void err_prefix(struct err *err, const char *format, ...) __printf(2, 3);

static inline int err_negative(int code)
{
	return code < 0 ? code : -EIO;
}

/* return fail(err, -EINVAL, "..."); */
#define fail(err, code, ...)                         \
	({                                           \
		int fail_code_ = err_negative(code); \
		err_format(err, 0, __VA_ARGS__);     \
		fail_code_;                          \
	})

/* Adds the text of a negative errno, and the usual remedy where there is one. */
#define fail_code(err, code, ...)                          \
	({                                                 \
		int fail_code_ = err_negative(code);       \
		err_format(err, -fail_code_, __VA_ARGS__); \
		fail_code_;                                \
	})
#define fail_errno(err, ...) fail_code(err, -errno, __VA_ARGS__)
#define fail_memory(err) \
	fail(err, -ENOMEM, "out of memory; free some, or raise the limit with ulimit -v")

/* For a tool's main(): prints "TOOL: message" on standard error, and returns exit status 1. */
int err_report(const struct err *err);
/* Prints "TOOL: warning: ..." on standard error. The public libraries never call it. */
void warning(const char *format, ...) __printf(1, 2);

#endif
