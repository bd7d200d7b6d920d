// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/profile/selection.h"

#include <fnmatch.h>
#include <limits.h>

#include "base/text.h"
#include "recording/ki/files.h"
#include "symbols/memory.h"

enum {
	OPT_SESSION_DIR = SELECTION_OPTION_FIRST,
	OPT_ROOT,
	OPT_IMAGE_PATH,
	OPT_DEMANGLE,
	OPT_EXCLUDE_DEPENDENT,
	OPT_PID,
	OPT_TID,
	OPT_CPU,
	OPT_ADDRESS_RANGE,
	OPT_USER_ONLY,
	OPT_KERNEL_ONLY,
	OPT_VERBOSE,
};

const struct option_spec selection_options[] = {
	{ .help = "Which samples, and where their binaries are" },
	{ OPT_SESSION_DIR, 0, "session-dir", "DIR",
	  "Default: ./oprofile_data if it exists, else /var/lib/oprofile" },
	{ OPT_PID, 0, "pid", "LIST", "Only these processes" },
	{ OPT_TID, 0, "tid", "LIST", "Only these threads" },
	{ OPT_CPU, 0, "cpu", "LIST", "Only these CPUs" },
	{ OPT_ADDRESS_RANGE, 0, "address-range", "A-B", "Only these run-time addresses, in hex" },
	{ OPT_USER_ONLY, 0, "user-only", NULL, "Leave out samples in the kernel" },
	{ OPT_KERNEL_ONLY, 0, "kernel-only", NULL, "Leave out samples in user space" },
	{ OPT_EXCLUDE_DEPENDENT, 'x', "exclude-dependent", NULL,
	  "Leave out the libraries and kernel that a program used" },
	{ OPT_ROOT, 'R', "root", "DIR", "Look for binaries as if DIR were /" },
	{ OPT_IMAGE_PATH, 'p', "image-path", "DIRS", "Also search these folders for binaries" },
	{ OPT_DEMANGLE, 'D', "demangle", "HOW", "none, normal (the default) or smart" },
	/* OProfile's debugging switch. There is nothing more to say, but scripts pass it. */
	{ OPT_VERBOSE, 'V', "verbose", "LIST" },
	{ 0 },
};

enum tag_kind {
	TAG_NAMES,
	TAG_IDS
};

static const struct tag {
	const char *name;
	enum tag_kind kind;
	size_t offset;
} tags[] = {
	{ "archive", TAG_NAMES, offsetof(struct selection, archives) },
	{ "session", TAG_NAMES, offsetof(struct selection, sessions) },
	{ "session-exclude", TAG_NAMES, offsetof(struct selection, excluded_sessions) },
	{ "image", TAG_NAMES, offsetof(struct selection, programs) },
	{ "image-exclude", TAG_NAMES, offsetof(struct selection, excluded_images) },
	{ "lib-image", TAG_NAMES, offsetof(struct selection, libraries) },
	{ "lib-image-exclude", TAG_NAMES, offsetof(struct selection, excluded_libraries) },
	{ "event", TAG_NAMES, offsetof(struct selection, events) },
	{ "count", TAG_IDS, offsetof(struct selection, counts) },
	{ "unit-mask", TAG_IDS, offsetof(struct selection, unit_masks) },
	{ "cpu", TAG_IDS, offsetof(struct selection, cpus) },
	{ "tgid", TAG_IDS, offsetof(struct selection, pids) },
	{ "tid", TAG_IDS, offsetof(struct selection, tids) },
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

/* A program may share its name with a folder, so the folder must look the part. */
static bool is_session(const char *word)
{
	static const char *const signs[] = { "manifest.", "samples", "{", KI_FILE_PREFIX };
	g_autoptr(GDir) folder = g_dir_open(word, 0, NULL);

	for (const char *entry; folder && (entry = g_dir_read_name(folder));)
		for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
			if (g_str_has_prefix(entry, signs[i]))
				return true;
	return strchr(word, '/') && g_file_test(word, G_FILE_TEST_IS_DIR);
}

int selection_add(struct selection *selection, const char *word, struct err *err)
{
	size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyz-");
	const struct tag *nearest = tags;
	g_autofree char *name = g_strndup(word, length);
	g_autofree char *archived = g_strconcat(word, ARCHIVE_SESSIONS, NULL);

	if (g_file_test(archived, G_FILE_TEST_IS_DIR) && *word) {
		must(name_list_add(&selection->archives, word));
		return 0;
	}
	if (is_session(word)) {
		must(name_list_add(&selection->folders, word));
		return 0;
	}
	if (!length || word[length] != ':') {
		names_add_list(&selection->any_images, word);
		return 0;
	}
	for (const struct tag *tag = tags; tag < tags + ARRAY_SIZE(tags); tag++)
		if (text_distance(name, tag->name) < text_distance(name, nearest->name))
			nearest = tag;
	if (strcmp(name, nearest->name))
		return fail(err, -EINVAL,
			    "'%s:' is not part of a profile specification; did you mean '%s:'?",
			    name, nearest->name);
	return add_tag(selection, nearest, word + length + 1, err);
}

static int parse_range(struct selection *selection, const struct options *options, struct err *err)
{
	const char *text = options->value;
	char *middle, *end = NULL;

	errno = 0;
	selection->first_address = strtoull(text, &middle, 16);
	if (g_ascii_isxdigit(*text) && *middle == '-' && g_ascii_isxdigit(middle[1]))
		selection->last_address = strtoull(middle + 1, &end, 16);
	if (errno || !end || *end || !selection->last_address ||
	    selection->first_address > selection->last_address)
		return fail(err, -EINVAL,
			    "%s: '%s' is not a range of addresses; write it as 0x401000-0x401fff",
			    options->flag, text);
	return 0;
}

static int parse_demangle(struct selection *selection, const struct options *options,
			  struct err *err)
{
	static const char *const styles[] = { [DEMANGLE_NORMAL] = "normal",
					      [DEMANGLE_NONE] = "none",
					      [DEMANGLE_SMART] = "smart",
					      NULL };
	int style = parse_choice(options->flag, options->value, styles, err);

	if (style < 0)
		return style;
	selection->symbols.demangle = style;
	return 0;
}

int selection_option(struct selection *selection, int id, const struct options *options,
		     struct err *err)
{
	const char *value = options->value;

	switch (id) {
	case OPTION_WORD:
		return selection_add(selection, value, err);
	case OPT_SESSION_DIR:
		selection->session_dir = value;
		return 0;
	case OPT_ROOT:
		selection->symbols.root = value;
		if (g_file_test(value, G_FILE_TEST_IS_DIR))
			return 0;
		return fail(err, -ENOENT,
			    "%s: %s is not a folder; name the top of the other system's files",
			    options->flag, value);
	case OPT_IMAGE_PATH:
		selection->symbols.image_path = value;
		return 0;
	case OPT_DEMANGLE:
		return parse_demangle(selection, options, err);
	case OPT_EXCLUDE_DEPENDENT:
		selection->no_dependents = true;
		return 0;
	case OPT_PID:
		return parse_id_list(options->flag, value, INT_MAX, &selection->pids, err);
	case OPT_TID:
		return parse_id_list(options->flag, value, INT_MAX, &selection->tids, err);
	case OPT_CPU:
		return parse_id_list(options->flag, value, USHRT_MAX, &selection->cpus, err);
	case OPT_ADDRESS_RANGE:
		return parse_range(selection, options, err);
	case OPT_USER_ONLY:
	case OPT_KERNEL_ONLY:
		selection->no_kernel |= id == OPT_USER_ONLY;
		selection->no_user |= id == OPT_KERNEL_ONLY;
		if (!selection->no_kernel || !selection->no_user)
			return 0;
		return fail(err, -EINVAL, "--user-only and --kernel-only leave nothing; give one");
	default:
		return 0;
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
	name_list_free(&selection->folders);
}

static bool allows(const id_list *ids, u64 id)
{
	return !ids->count || (id <= UINT_MAX && id_list_has(ids, id));
}

bool selection_has_task(const struct selection *selection, u32 pid, u32 tid)
{
	return allows(&selection->pids, pid) && allows(&selection->tids, tid);
}

bool selection_has_cpu(const struct selection *selection, u32 cpu)
{
	return allows(&selection->cpus, cpu);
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
