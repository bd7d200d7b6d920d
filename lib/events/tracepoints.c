// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/tracepoints.h"

#include <ctype.h>
#include <linux/mount.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "events/suggest.h"

#define MAX_LISTING_SIZE (16 << 20)
#define MAX_ID_SIZE 32

/* Mounts tracefs nowhere, so that the system's mounts stay as they are. It needs CAP_SYS_ADMIN. */
static int mount_privately(void)
{
	__auto_close int context = syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
}

int open_tracefs(void)
{
	static const char *const mount_points[] = { "/sys/kernel/tracing",
						    "/sys/kernel/debug/tracing" };

	for (size_t i = 0; i < ARRAY_SIZE(mount_points); i++) {
		__auto_close int top = open(mount_points[i], O_PATH | O_CLOEXEC);

		if (top >= 0 && !faccessat(top, "events", X_OK, AT_EACCESS))
			return take_fd(&top);
	}
	return mount_privately();
}

static size_t word_length(const char *text)
{
	size_t length = 0;

	while (isalnum((u8)text[length]) || text[length] == '_' || text[length] == '-')
		length++;
	return length;
}

bool tracepoint_name_is_valid(const char *name)
{
	size_t group = word_length(name);
	const char *rest = name + group + 1;
	char *end;

	if (!group || name[group] != ':' || !*rest || rest[word_length(rest)])
		return false;
	/* A number there is a count or a unit mask. */
	strtoull(rest, &end, 0);
	return *end && strlen(name) < EVENT_NAME_SIZE;
}

static int visit_listing(int tracefs, tracepoint_visitor *visit, void *context, struct err *err)
{
	__auto_free char *listing = NULL;
	int ret = file_read(tracefs, "available_events", MAX_LISTING_SIZE, &listing, NULL, err);
	char *rest = listing, *line;

	while (!ret && (line = strsep(&rest, "\n")))
		ret = *line ? visit(context, line) : 0;
	return ret;
}

int tracepoints_for_each(tracepoint_visitor *visit, void *context)
{
	__auto_close int tracefs = open_tracefs();
	struct err ignored;

	if (tracefs < 0 || faccessat(tracefs, "available_events", R_OK, AT_EACCESS))
		return 0;
	return visit_listing(tracefs, visit, context, &ignored);
}

struct search {
	struct suggestions near;
	bool has_group;
	char *spelling; /* the kernel's, once it is found; EVENT_NAME_SIZE bytes */
};

static int match_name(void *context, const char *name)
{
	struct search *search = context;

	search->has_group |= !strncasecmp(name, search->near.word, strcspn(name, ":") + 1);
	if (strcasecmp(name, search->near.word))
		return 0;
	snprintf(search->spelling, EVENT_NAME_SIZE, "%s", name);
	return 1;
}

static int offer_name(void *near, const char *name)
{
	suggestions_offer(near, NULL, name);
	return 0;
}

static int no_access(const char *name, struct err *err)
{
	return fail(
		err, -EACCES,
		"%.*s is not an event here, and tracefs cannot be read to find the tracepoint %s; %s",
		(int)strcspn(name, ":"), name, name,
		geteuid() ? "run as root, or see ophelp" :
			    "mount it at /sys/kernel/tracing, or see ophelp");
}

int tracepoint_resolve(const char *name, struct event *event, struct err *err)
{
	struct search search = { .near.word = name, .spelling = event->name };
	__auto_close int tracefs = open_tracefs();
	char path[EVENT_NAME_SIZE + 16];
	__auto_free char *id = NULL;
	int ret;

	*event = (struct event){ .kind = EVENT_TRACEPOINT, .min_period = 1, .nr_codes = 1 };
	ret = tracefs < 0 ? -EACCES : visit_listing(tracefs, match_name, &search, err);
	if (ret < 0)
		return no_access(name, err);
	if (!ret) {
		visit_listing(tracefs, offer_name, &search.near, err);
		return fail(err, search.has_group || search.near.count ? -ESRCH : -ENOENT,
			    "this kernel has no tracepoint %s; %ssee ophelp --search WORD", name,
			    suggestions_text(&search.near));
	}
	snprintf(path, sizeof(path), "events/%s/id", event->name);
	*strchr(path, ':') = '/';
	if (file_read(tracefs, path, MAX_ID_SIZE, &id, NULL, err))
		return no_access(name, err);
	snprintf(event->desc, sizeof(event->desc), "A tracepoint of the kernel");
	event->code = strtoul(id, NULL, 10);
	event->codes[0].type = PERF_TYPE_TRACEPOINT;
	event->codes[0].config[0] = event->code;
	return 0;
}
