// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/selection.h"

#include <fnmatch.h>
#include <limits.h>

#include "analysis/input_import.h"
#include "base/text.h"
#include "base/must.h"
#include "recording/incident.h"

enum tag_kind {
	TAG_NAMES,
	TAG_IDS
};

enum tag_role {
	ROLE_INPUT,
	ROLE_EVENT,
	ROLE_FILTER
};

static const struct tag {
	const char *name;
	enum tag_kind kind;
	enum tag_role role;
	size_t offset;
} tags[] = {
	{ "archive", TAG_NAMES, ROLE_INPUT, offsetof(struct selection, archives) },
	{ "session", TAG_NAMES, ROLE_INPUT, offsetof(struct selection, sessions) },
	{ "session-exclude", TAG_NAMES, ROLE_INPUT, offsetof(struct selection, excluded_sessions) },
	{ "image", TAG_NAMES, ROLE_FILTER, offsetof(struct selection, programs) },
	{ "image-exclude", TAG_NAMES, ROLE_FILTER, offsetof(struct selection, excluded_images) },
	{ "lib-image", TAG_NAMES, ROLE_FILTER, offsetof(struct selection, libraries) },
	{ "lib-image-exclude", TAG_NAMES, ROLE_FILTER,
	  offsetof(struct selection, excluded_libraries) },
	{ "event", TAG_NAMES, ROLE_EVENT, offsetof(struct selection, events) },
	{ "count", TAG_IDS, ROLE_EVENT, offsetof(struct selection, counts) },
	{ "unit-mask", TAG_IDS, ROLE_EVENT, offsetof(struct selection, unit_masks) },
	{ "cpu", TAG_IDS, ROLE_FILTER, offsetof(struct selection, filter.cpus) },
	{ "tgid", TAG_IDS, ROLE_FILTER, offsetof(struct selection, filter.pids) },
	{ "tid", TAG_IDS, ROLE_FILTER, offsetof(struct selection, filter.tids) },
};

void names_add_list(name_list *names, const char *list)
{
	g_autoptr(GString) name = g_string_new("");

	for (const char *at = list;; at++) {
		if (at[0] == '\\' && at[1] == ',') {
			g_string_append_c(name, *++at);
		} else if (*at && *at != ',') {
			g_string_append_c(name, *at);
		} else {
			if (name->len)
				must(name_list_add(names, name->str));
			if (!*at)
				return;
			g_string_truncate(name, 0);
		}
	}
}

static int add_tag(struct selection *selection, const struct tag *tag, const char *value,
		   struct err *err)
{
	void *field = (char *)selection + tag->offset;

	if (!*value)
		return fail(err, -EINVAL, "'%s:' has no value; write one after the colon",
			    tag->name);
	if (tag->kind == TAG_NAMES)
		names_add_list(field, value);
	else if (strcmp(value, "all"))
		return parse_id_list(tag->name, value, UINT_MAX - 1, field, err);
	return 0;
}

/* A program may share its name with a directory, so the directory must look the part. */
static bool is_recording(const char *word)
{
	static const char *const signs[] = { "manifest.", "samples", "{", KI_FILE_PREFIX };
	g_autoptr(GDir) dir = g_dir_open(word, 0, NULL);
	g_autofree char *name = g_path_get_basename(word);

	for (const char *entry; dir && (entry = g_dir_read_name(dir));)
		for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
			if (g_str_has_prefix(entry, signs[i]))
				return true;
	return g_str_has_prefix(name, KI_FILE_PREFIX) || import_is_meant(word) ||
	       (strchr(word, '/') && g_file_test(word, G_FILE_TEST_IS_DIR));
}

static const struct tag *nearest_tag(const char *name)
{
	const struct tag *nearest = tags;

	for (const struct tag *tag = tags; tag < tags + ARRAY_SIZE(tags); tag++)
		if (text_distance(name, tag->name) < text_distance(name, nearest->name))
			nearest = tag;
	return nearest;
}

int selection_add(struct selection *selection, const char *word, struct err *err)
{
	size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyz-");
	g_autofree char *name = g_strndup(word, length);
	g_autofree char *archived = g_strconcat(word, ARCHIVE_SESSIONS, NULL);
	const struct tag *tag = length && word[length] == ':' ? nearest_tag(name) : NULL;
	bool names_session = tag && tag->role == ROLE_INPUT && !strcmp(name, tag->name);

	if (g_file_test(archived, G_FILE_TEST_IS_DIR) && *word) {
		must(name_list_add(&selection->archives, word));
		return 0;
	}
	if (incident_number(word) && !g_file_test(word, G_FILE_TEST_EXISTS)) {
		must(name_list_add(&selection->sessions, word));
		return 0;
	}
	if (is_recording(word) || (selection->for_trace && !names_session)) {
		must(name_list_add(&selection->paths, word));
		return 0;
	}
	if (!tag || tag->role == ROLE_FILTER)
		must(name_list_add(&selection->typed, word));
	if (!tag) {
		names_add_list(&selection->any_images, word);
		return 0;
	}
	if (strcmp(name, tag->name))
		return fail(err, -EINVAL,
			    "'%s:' is not part of a profile specification; did you mean '%s:'?",
			    name, tag->name);
	return add_tag(selection, tag, word + length + 1, err);
}

void selection_describe(const struct selection *selection, char *text, size_t size)
{
	*text = '\0';
	for (size_t i = 0; i < selection->typed.count; i++) {
		g_strlcat(text, i ? " " : "", size);
		if (g_strlcat(text, selection->typed.items[i], size) >= size)
			memcpy(text + size - sizeof("..."), "...", sizeof("..."));
	}
}

void selection_free(struct selection *selection)
{
	for (const struct tag *tag = tags; tag < tags + ARRAY_SIZE(tags); tag++) {
		void *field = (char *)selection + tag->offset;

		if (tag->kind == TAG_NAMES)
			name_list_free(field);
		else
			array_free((id_list *)field);
	}
	name_list_free(&selection->any_images);
	name_list_free(&selection->paths);
	name_list_free(&selection->disks);
	name_list_free(&selection->typed);
	filter_free(&selection->filter);
}

static bool allows(const id_list *ids, u64 id)
{
	return !ids->count || (id <= UINT_MAX && id_list_has(ids, id));
}

bool selection_has_event(const struct selection *selection, const char *name, u64 count,
			 u64 unit_mask)
{
	bool named = !selection->events.count;

	for (size_t i = 0; i < selection->events.count; i++)
		named |= !fnmatch(selection->events.items[i], name, FNM_CASEFOLD);
	return named && allows(&selection->counts, count) &&
	       allows(&selection->unit_masks, unit_mask);
}

static bool is_image(const char *pattern, const struct image *image)
{
	__auto_free char *real = NULL;
	size_t length = strlen(pattern);

	if (!strcmp(pattern, image->path) || !fnmatch(pattern, image->path, 0) ||
	    !fnmatch(pattern, image->name, 0))
		return true;
	if (image->kind == IMAGE_KERNEL && !strcmp(pattern, "vmlinux"))
		return true;
	if (image->path[0] == '[')
		return !strncmp(image->path + 1, pattern, length) && image->path[length + 1] == ']';
	real = realpath(pattern, NULL);
	return real && !strcmp(real, image->path);
}

static bool lists_image(const name_list *patterns, const struct image *image)
{
	for (size_t i = 0; i < patterns->count; i++)
		if (is_image(patterns->items[i], image))
			return true;
	return false;
}

bool selection_has_image(const struct selection *selection, const struct image *program,
			 const struct image *image)
{
	if (image_is_kernel(image) ? selection->no_kernel : selection->no_user)
		return false;
	if (selection->no_dependents && image != program)
		return false;
	if (lists_image(&selection->excluded_images, program) ||
	    lists_image(&selection->excluded_images, image) ||
	    (image != program && lists_image(&selection->excluded_libraries, image)))
		return false;
	return (!selection->any_images.count || lists_image(&selection->any_images, program) ||
		lists_image(&selection->any_images, image)) &&
	       (!selection->programs.count || lists_image(&selection->programs, program)) &&
	       (!selection->libraries.count || lists_image(&selection->libraries, image));
}
