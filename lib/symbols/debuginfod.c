// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Files from the servers that DEBUGINFOD_URLS names. The library brings curl and its thirty
 * libraries with it, so it is loaded only when a file is wanted.
 */
#include <dlfcn.h>
#include <elfutils/debuginfod.h>

#include "symbols/resolver.h"

#define LIBRARY "libdebuginfod.so.1"

struct debuginfod {
	debuginfod_client *client; /* NULL if it could not be made, and after a server has failed */
	typeof(debuginfod_end) *end;
	typeof(debuginfod_find_executable) *find_executable;
	typeof(debuginfod_find_debuginfo) *find_debuginfo;
};

/* The library stays loaded, since curl cannot be unloaded safely. */
static struct debuginfod *load(struct symbols *symbols)
{
	struct debuginfod *servers = g_new0(struct debuginfod, 1);
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_NODELETE);
	typeof(debuginfod_begin) *begin = library ? dlsym(library, "debuginfod_begin") : NULL;

	if (!begin) {
		symbols_warn(symbols, "DEBUGINFOD_URLS is ignored: %s; install libdebuginfod",
			     dlerror());
		return servers;
	}
	servers->end = dlsym(library, "debuginfod_end");
	servers->find_executable = dlsym(library, "debuginfod_find_executable");
	servers->find_debuginfo = dlsym(library, "debuginfod_find_debuginfo");
	servers->client = begin();
	return servers;
}

void debuginfod_close(struct debuginfod *servers)
{
	if (servers && servers->client)
		servers->end(servers->client);
	g_free(servers);
}

int debuginfod_fetch(struct symbols *symbols, enum image_file kind, const char *build_id)
{
	const char *urls = secure_getenv(DEBUGINFOD_URLS_ENV_VAR);
	struct debuginfod *servers;
	int fd;

	if (symbols->is_offline || !*build_id || !urls || !urls[strspn(urls, " ")])
		return -ENOENT;
	if (!symbols->debuginfod)
		symbols->debuginfod = load(symbols);
	servers = symbols->debuginfod;
	if (!servers->client)
		return -ENOENT;
	fd = (kind == FILE_CODE ? servers->find_executable : servers->find_debuginfo)(
		servers->client, (const u8 *)build_id, 0, NULL);
	if (fd >= 0 || fd == -ENOENT)
		return fd;
	/* A file that is past the user's limit of size says nothing about the server. */
	if (fd != -EFBIG)
		servers->end(take_ptr(servers->client));
	symbols_warn(symbols, "debuginfod failed (%s), so names and lines may be missing; check %s",
		     strerror(-fd), fd == -EFBIG ? "DEBUGINFOD_MAXSIZE" : "DEBUGINFOD_URLS");
	return fd;
}
