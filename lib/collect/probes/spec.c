// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/spec.h"

#define LIBRARY_PATH "/lib/x86_64-linux-gnu:/usr/lib64:/usr/local/lib:/usr/lib"

static bool search(const char *folders, char file[PATH_MAX])
{
	char path[2 * PATH_MAX];

	for (size_t length; folders && *folders; folders += length + !!folders[length]) {
		length = strcspn(folders, ":");
		snprintf(path, sizeof(path), "%.*s/%s", (int)length, folders, file);
		if (*path == '/' && strlen(path) < PATH_MAX && !access(path, F_OK)) {
			memcpy(file, path, PATH_MAX);
			return true;
		}
	}
	return false;
}

/* Links are not followed, since /proc/PID/root leads into a container only as it is written. */
static void make_absolute(char file[PATH_MAX])
{
	__auto_free char *here = *file == '/' ? NULL : getcwd(NULL, 0);

	if (here && !search(here, file) && !strchr(file, '/') && !search(getenv("PATH"), file))
		search(LIBRARY_PATH, file);
}

int probe_parse(const char *text, struct probe_spec *spec, struct err *err)
{
	bool is_marker = !strncmp(text, PROBE_MARKER_PREFIX, strlen(PROBE_MARKER_PREFIX));
	const char *file = text + (is_marker ? strlen(PROBE_MARKER_PREFIX) : 0);
	size_t length = strcspn(file, ":");
	const char *name = file + length + !!file[length];

	if (!length || length >= sizeof(spec->file) || !*name ||
	    strlen(name) >= sizeof(spec->name) || (is_marker && !strchr(name, ':')))
		return fail(err, -EINVAL,
			    "bad --probe '%s'; write FILE:FUNCTION or usdt:FILE:PROVIDER:NAME",
			    text);
	*spec = (struct probe_spec){ is_marker };
	memcpy(spec->file, file, length);
	memcpy(spec->name, name, strlen(name));
	make_absolute(spec->file);
	return 0;
}
