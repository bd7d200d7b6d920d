// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/daemonrc.h"

#include <ctype.h>
#include <limits.h>
#include <pwd.h>
#include <sys/stat.h>

#include "base/decode.h"

#define MAX_FILE_SIZE (1 << 20)
#define EVENT_KEY "CHOSEN_EVENTS_"
#define EXPORT "export"
#define NO_BREAK_SPACE "\xc2\xa0"

struct parser {
	struct settings *settings;
	enum daemonrc_keys keys;
	unsigned int line;
	const char *events[COLLECT_MAX_EVENTS];
	u64 event_limit;
};

static char *trim(char *text)
{
	char *end = text + strlen(text);

	while (isspace((u8)*text) || !strncmp(text, NO_BREAK_SPACE, 2))
		text += isspace((u8)*text) ? 1 : 2;
	while (end > text) {
		if (isspace((u8)end[-1]))
			end--;
		else if (end - text >= 2 && !strncmp(end - 2, NO_BREAK_SPACE, 2))
			end -= 2;
		else
			break;
	}
	*end = 0;
	return text;
}

/* Inside quotes, a quote is written twice. */
static char *unquote(char *value)
{
	char quote = *value, *in = value + 1, *out = value;

	for (; *in != quote || *++in == quote; in++) {
		if (!*in)
			return NULL;
		*out++ = *in;
	}
	*out = 0;
	in = trim(in);
	return !*in || *in == '#' ? value : NULL;
}

/* Without its spaces, quotes and comment; NULL if the quotes do not pair. */
static char *bare_value(char *value)
{
	value = trim(value);
	if (*value == '"' || *value == '\'')
		return unquote(value);
	for (char *at = value; *at; at++) {
		if (*at == '#' && (at == value || isspace((u8)at[-1]))) {
			*at = 0;
			break;
		}
	}
	return trim(value);
}

static int keep_line(struct parser *parser, const char *line, struct err *err)
{
	return name_list_add(&parser->settings->other_lines, line) ? fail_memory(err) : 0;
}

static bool is_for_other_platform(const char *key)
{
	static const char *const prefixes[] = { "XEN", "NOTE_SIZE", "S390_", "ACTIVE_DOMAINS" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncasecmp(key, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

static int take_key(struct parser *parser, const char *key, const char *value, const char *line,
		    struct err *err)
{
	enum setting end = parser->keys == ALL_KEYS ? SETTING_COUNT : SET_FIRST_TRANSIENT;
	u64 index;
	int ret;

	if (!strcasecmp(key, "NR_CHOSEN"))
		return parse_number(key, *value ? value : "0", 0, COLLECT_MAX_EVENTS,
				    &parser->event_limit, err);
	if (!strncasecmp(key, EVENT_KEY, strlen(EVENT_KEY))) {
		ret = parse_number("event number", key + strlen(EVENT_KEY), 0,
				   COLLECT_MAX_EVENTS - 1, &index, err);
		if (!ret)
			parser->events[index] = value;
		return ret;
	}
	for (enum setting setting = 0; setting < end; setting++) {
		if (strcasecmp(key, setting_key(setting)))
			continue;
		ret = settings_set(parser->settings, setting, value, err);
		parser->settings->lines[setting] = parser->line;
		return ret;
	}
	if (!is_for_other_platform(key) && name_list_add(&parser->settings->unknown_lines, line))
		return fail_memory(err);
	return keep_line(parser, line, err);
}

static int parse_line(struct parser *parser, char *line, struct err *err)
{
	__auto_free char *whole = NULL;
	char *value;

	line = trim(line);
	if (!*line)
		return 0;
	if (*line == '#' || *line == ';')
		return keep_line(parser, line, err);
	whole = strdup(line);
	if (!whole)
		return fail_memory(err);
	/* The file was a shell script to OProfile's first opcontrol. */
	if (!strncmp(line, EXPORT, strlen(EXPORT)) && isblank((u8)line[strlen(EXPORT)]))
		line = trim(line + strlen(EXPORT));
	value = strchr(line, '=');
	if (!value || value == line)
		return fail(err, -EINVAL,
			    "'%.60s' is not a setting; write KEY=value, or # before a comment",
			    whole);
	*value = 0;
	value = bare_value(value + 1);
	if (!value)
		return fail(err, -EINVAL, "the quotes in '%.60s' do not pair; close them", whole);
	return take_key(parser, trim(line), value, whole, err);
}

int daemonrc_parse(struct settings *settings, const char *name, char *text, enum daemonrc_keys keys,
		   struct err *err)
{
	struct parser parser = { .settings = settings,
				 .keys = keys,
				 .event_limit = COLLECT_MAX_EVENTS };
	char *line = text;

	while (*line) {
		char *end = line + strcspn(line, "\r\n");
		char *next = end + (!*end ? 0 : end[0] == '\r' && end[1] == '\n' ? 2 : 1);
		int ret;

		*end = 0;
		parser.line++;
		ret = parse_line(&parser, line, err);
		if (ret) {
			err_prefix(err, "%s:%u", name, parser.line);
			return ret;
		}
		line = next;
	}
	for (size_t i = 0; i < parser.event_limit; i++) {
		const char *event = parser.events[i];

		if (event && *event && name_list_add(&settings->events, event))
			return fail_memory(err);
	}
	return 0;
}

static void put_value(FILE *out, const char *value)
{
	if (!value[strcspn(value, " \t\v\f#\"'" NO_BREAK_SPACE)]) {
		fprintf(out, "=%s\n", value);
		return;
	}
	fputs("=\"", out);
	for (; *value; value++) {
		if (*value == '"')
			fputc('"', out);
		fputc(*value, out);
	}
	fputs("\"\n", out);
}

static void put_events(FILE *out, const name_list *events)
{
	for (size_t i = 0; i < events->count; i++) {
		fprintf(out, EVENT_KEY "%zu", i);
		put_value(out, events->items[i]);
	}
	fprintf(out, "NR_CHOSEN=%zu\n", events->count);
}

/* The keys that OProfile always writes, and that scripts therefore look for. */
static const char *const written_defaults[SETTING_COUNT] = {
	[SET_SEPARATE_LIB] = "0",    [SET_SEPARATE_KERNEL] = "0", [SET_SEPARATE_THREAD] = "0",
	[SET_SEPARATE_CPU] = "0",    [SET_VMLINUX] = "none",	  [SET_IMAGE] = "",
	[SET_CPU_BUFFER_SIZE] = "0", [SET_CALLGRAPH] = "0",
};

char *daemonrc_format(const struct settings *settings, enum daemonrc_keys keys)
{
	enum setting end = keys == ALL_KEYS ? SETTING_COUNT : SET_FIRST_TRANSIENT;
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	for (size_t i = 0; keys != ALL_KEYS && i < settings->other_lines.count; i++)
		fprintf(out, "%s\n", settings->other_lines.items[i]);
	for (enum setting setting = 0; setting < end; setting++) {
		const char *value = settings->values[setting] ?: written_defaults[setting];

		if (value) {
			fputs(setting_key(setting), out);
			put_value(out, value);
		}
		if (setting == SET_SESSION_DIR)
			put_events(out, &settings->events);
	}
	if (!fclose(out))
		return text;
	free(text);
	return NULL;
}

int daemonrc_open_folder(struct dir *folder, bool create, struct err *err)
{
	const char *home = getenv("HOME");
	char path[PATH_MAX];

	if (!home || !*home) {
		const struct passwd *user = getpwuid(geteuid());

		home = user ? user->pw_dir : "";
	}
	snprintf(path, sizeof(path), "%s/.oprofile", home);
	*folder = (struct dir)DIR_CLOSED;
	return create || !access(path, F_OK) ? dir_open(folder, path, create, err) : 0;
}

/* People keep such files as links into a repository, so a link is followed here. */
int daemonrc_load(struct settings *settings, const struct dir *folder, const char *name,
		  struct err *err)
{
	__auto_free char *data = NULL;
	size_t size;
	int ret;

	if (folder->fd < 0 || (faccessat(folder->fd, name, F_OK, 0) && errno == ENOENT))
		return 0;
	if (asprintf(&settings->file, "%s/%s", folder->path, name) < 0) {
		settings->file = NULL;
		return fail_memory(err);
	}
	ret = file_read_text(settings->file, MAX_FILE_SIZE, &data, &size, err);
	if (!ret && strlen(data) != size)
		return fail(err, -EINVAL, "%s is not text; save it as UTF-8, or remove it",
			    settings->file);
	return ret ?: daemonrc_parse(settings, settings->file, data, REMEMBERED_KEYS, err);
}

void daemonrc_warn(const struct settings *settings)
{
	for (size_t i = 0; i < settings->unknown_lines.count; i++)
		warning("%s: '%s' is not a setting, and is ignored; opcontrol(1) lists the keys",
			settings->file, settings->unknown_lines.items[i]);
}

int daemonrc_store(const struct settings *settings, const struct dir *folder, const char *name,
		   struct err *err)
{
	__auto_free char *text = daemonrc_format(settings, REMEMBERED_KEYS);
	__auto_close int fd = -1;
	int ret = text ? dir_replace_file(folder, name, text, strlen(text), err) : fail_memory(err);

	if (ret)
		return ret;
	fd = dir_open_file(folder, name, err);
	if (fd < 0)
		return fd;
	/* As OProfile leaves it. Some file systems have no modes. */
	if (fchmod(fd, 0644) && errno != EPERM)
		return fail_errno(err, "cannot set the mode of %s/%s", folder->path, name);
	return 0;
}
