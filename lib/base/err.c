// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/err.h"

#include <stdarg.h>
#include <string.h>

#include "base/text.h"

static const char *usual_remedy(int errnum)
{
	switch (errnum) {
	case ENOENT:
	case ENOTDIR:
		return "; check the path";
	case EACCES:
	case EPERM:
		return "; check the permissions, or run as root";
	case EROFS:
		return "; choose a writable place";
	case ENOSPC:
	case EDQUOT:
		return "; free some space";
	case EMFILE:
		return "; raise the limit with ulimit -n";
	case ENOMEM:
		return "; free some, or raise the limit with ulimit -v";
	default:
		return "";
	}
}

static void append(struct err *err, const char *text)
{
	size_t used = strlen(err->message);

	snprintf(err->message + used, sizeof(err->message) - used, "%s", text);
}

void err_format(struct err *err, int errnum, const char *format, ...)
{
	struct err result; /* an argument may be the old message */
	va_list args;

	va_start(args, format);
	vsnprintf(result.message, sizeof(result.message), format, args);
	va_end(args);
	if (errnum) {
		append(&result, ": ");
		append(&result, strerror(errnum));
		append(&result, usual_remedy(errnum));
	}
	*err = result;
}

void err_prefix(struct err *err, const char *format, ...)
{
	struct err result;
	va_list args;

	va_start(args, format);
	vsnprintf(result.message, sizeof(result.message), format, args);
	va_end(args);
	append(&result, ": ");
	append(&result, err->message);
	*err = result;
}

static void print_line(const char *label, const char *message)
{
	char safe[4096];

	fflush(stdout);
	fprintf(stderr, "%s: %s%s\n", program_invocation_short_name, label,
		text_safe(safe, sizeof(safe), message));
}

int err_report(const struct err *err)
{
	print_line("", err->message);
	return 1;
}

void warning(const char *format, ...)
{
	struct err line;
	va_list args;

	va_start(args, format);
	vsnprintf(line.message, sizeof(line.message), format, args);
	va_end(args);
	print_line("warning: ", line.message);
}
