// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/remembered.h"

#include <sys/file.h>

#include "collect/plan.h"
#include "recording/recording.h"

const char *session_dir_of(const struct settings *settings)
{
	return settings->values[SET_SESSION_DIR] ?: SESSION_DIR_SYSTEM;
}

bool daemon_is_set_up(const char *session_dir)
{
	__auto_client struct client client = CLIENT_CLOSED;
	struct err ignored;

	return !client_connect(&client, session_dir, &ignored) &&
	       (client.status.flags & (DAEMON_HAS_SETTINGS | DAEMON_PRIVATE)) ==
		       DAEMON_HAS_SETTINGS;
}

static bool changes_wait(const struct dir *folder)
{
	return folder->fd >= 0 && !faccessat(folder->fd, DAEMONRC_NEW, F_OK, 0);
}

int remembered_open(struct remembered *r, const struct settings *typed, bool to_change,
		    struct err *err)
{
	int ret;

	*r = (struct remembered){ .folder = DIR_CLOSED };
	ret = daemonrc_open_folder(&r->folder, to_change, err);
	if (r->folder.fd >= 0)
		flock(r->folder.fd, LOCK_EX);
	ret = ret ?: daemonrc_load(&r->present, &r->folder, DAEMONRC, err);
	if (!ret && changes_wait(&r->folder) && !daemon_is_set_up(session_dir_of(&r->present)) &&
	    !renameat(r->folder.fd, DAEMONRC_NEW, r->folder.fd, DAEMONRC)) {
		settings_free(&r->present);
		ret = daemonrc_load(&r->present, &r->folder, DAEMONRC, err);
	}
	if (!ret)
		ret = daemonrc_load(&r->next, &r->folder,
				    changes_wait(&r->folder) ? DAEMONRC_NEW : DAEMONRC, err);
	return ret ?: settings_apply(&r->next, typed, err);
}

void remembered_close(struct remembered *remembered)
{
	settings_free(&remembered->present);
	settings_free(&remembered->next);
	dir_close(&remembered->folder);
}

/* "default" stays a word, so that it follows the machine and the back end. */
static int complete_events(struct settings *settings, const event_set *events, struct err *err)
{
	name_list *specs = &settings->events;

	if (specs->count == 1 && !strcasecmp(specs->items[0], "default"))
		name_list_free(specs);
	for (size_t i = 0; specs->count == events->count && i < specs->count; i++) {
		char *whole;

		if (!strcasecmp(specs->items[i], "default"))
			continue;
		whole = strdup(event_spec(&events->items[i]).text);
		if (!whole)
			return fail_memory(err);
		free(specs->items[i]);
		specs->items[i] = whole;
	}
	return 0;
}

/* OProfile and the scripts around it read these as decimal numbers. */
static int complete_numbers(struct settings *settings, struct err *err)
{
	static const enum setting numbers[] = { SET_CALLGRAPH, SET_CPU_BUFFER_SIZE, SET_BUFFER_SIZE,
						SET_BUFFER_WATERSHED };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		const char *text = settings->values[numbers[i]];
		char decimal[24];
		u64 number;

		if (!text || settings->lines[numbers[i]] || parse_size("", text, &number, err))
			continue;
		snprintf(decimal, sizeof(decimal), "%llu", number);
		if (settings_set(settings, numbers[i], decimal, err))
			return -ENOMEM;
	}
	return 0;
}

int remembered_check(struct remembered *remembered, bool events_typed, struct err *err)
{
	__cleanup(collect_config_free) struct collect_config config = { 0 };
	event_set events = { 0 };
	int ret = settings_to_config(&remembered->next, &config, err);

	if (!ret)
		ret = plan_check_events(&config, &events, err);
	if (!ret && events_typed && !config.no_samples)
		ret = complete_events(&remembered->next, &events, err);
	if (!ret)
		ret = complete_numbers(&remembered->next, err);
	array_free(&events);
	return ret;
}

bool remembered_has_changes(const struct remembered *remembered)
{
	__auto_free char *present = daemonrc_format(&remembered->present, REMEMBERED_KEYS);
	__auto_free char *next = daemonrc_format(&remembered->next, REMEMBERED_KEYS);

	return !present || !next || strcmp(present, next);
}

int remembered_store(const struct remembered *remembered, bool in_force, struct err *err)
{
	const struct dir *folder = &remembered->folder;
	bool changed = remembered_has_changes(remembered);
	int ret = 0;

	/* A file that somebody has laid out is left alone while it says the same. */
	if (changed || (in_force && !remembered->present.file))
		ret = daemonrc_store(&remembered->next, folder, in_force ? DAEMONRC : DAEMONRC_NEW,
				     err);
	if (!ret && (in_force || !changed))
		unlinkat(folder->fd, DAEMONRC_NEW, 0);
	return ret;
}
