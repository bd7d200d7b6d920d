// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/options.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"

#define HELP_COLUMN 30

static const struct option_spec built_in[] = {
	{ OPTION_HELP, 0, "help", NULL, "Show this help" },
	{ OPTION_VERSION, 0, "version", NULL, "Show the version" },
	{ 0 },
};

/* The n-th row of all the tool's tables and then the built-in one, or NULL. */
static const struct option_spec *row(const struct tool *tool, size_t n)
{
	for (size_t t = 0; t <= ARRAY_SIZE(tool->tables); t++) {
		const struct option_spec *spec =
			t < ARRAY_SIZE(tool->tables) ? tool->tables[t] : built_in;

		for (; spec && (spec->id || spec->help); spec++)
			if (!n--)
				return spec;
	}
	return NULL;
}

static const struct option_spec *find_name(const struct tool *tool, const char *name)
{
	const struct option_spec *spec;

	for (size_t n = 0; (spec = row(tool, n)); n++)
		if (spec->name && !strcmp(spec->name, name))
			break;
	return spec;
}

static bool needs_value(const struct option_spec *spec)
{
	return spec->value && spec->value[0] != '[';
}

static void print_row(const struct option_spec *spec, FILE *out)
{
	int width = spec->letter ? fprintf(out, "  -%c", spec->letter) : fprintf(out, "    ");

	if (spec->name)
		width += fprintf(out, "%c --%s", spec->letter ? ',' : ' ', spec->name);
	if (needs_value(spec))
		width += fprintf(out, "%c%s", spec->name ? '=' : ' ', spec->value);
	else if (spec->value)
		width += fprintf(out, "[=%s", spec->value + 1);
	if (width > HELP_COLUMN - 2) {
		fputc('\n', out);
		width = 0;
	}
	fprintf(out, "%*s%s\n", HELP_COLUMN - width, "", spec->help);
}

void options_print_help(const struct tool *tool, FILE *out)
{
	const struct option_spec *spec;

	fprintf(out, "Usage: %s %s\n%s\n", tool->name, tool->usage, tool->summary);
	for (size_t n = 0; (spec = row(tool, n)); n++) {
		if (!n || !spec->id)
			fputc('\n', out);
		if (!spec->id)
			fprintf(out, "%s:\n", spec->help);
		else if (spec->help && (!spec->name || find_name(tool, spec->name) == spec))
			print_row(spec, out);
	}
	if (tool->footer)
		fprintf(out, "\n%s\n", tool->footer);
}

static int unknown_name(const struct tool *tool, const char *name, struct err *err)
{
	const struct option_spec *spec;
	const char *nearest = NULL;
	unsigned int best = 3;

	for (size_t n = 0; (spec = row(tool, n)); n++) {
		unsigned int distance;

		if (!spec->name || !spec->help)
			continue;
		distance = strncmp(spec->name, name, strlen(name)) ?
				   text_distance(name, spec->name) :
				   1;
		if (distance < best) {
			best = distance;
			nearest = spec->name;
		}
	}
	if (nearest)
		return fail(err, -EINVAL, "unknown option '--%s'; did you mean --%s? See %s --help",
			    name, nearest, tool->name);
	return fail(err, -EINVAL, "unknown option '--%s'; see %s --help", name, tool->name);
}

static int accept_option(struct options *options, const struct option_spec *spec, struct err *err)
{
	if (spec->name)
		snprintf(options->flag, sizeof(options->flag), "--%s", spec->name);
	else
		snprintf(options->flag, sizeof(options->flag), "-%c", spec->letter);
	if (options->value && !spec->value)
		return fail(err, -EINVAL, "%s takes no value; leave out '=%s'", options->flag,
			    options->value);
	if (!options->value && needs_value(spec)) {
		if (!*options->rest)
			return fail(err, -EINVAL, "%s needs a value; write %s %s", options->flag,
				    options->flag, spec->value);
		options->value = *options->rest++;
	}
	if (spec->id == OPTION_HELP)
		options_print_help(options->tool, stdout);
	else if (spec->id == OPTION_VERSION)
		printf("%s (opki) %s\n", options->tool->name, OPKI_VERSION);
	else
		return spec->id;
	return output_finish(stdout, "standard output", err) ?: OPTION_DONE;
}

static int next_letter(struct options *options, struct err *err)
{
	char letter = *options->letters++;
	const struct option_spec *spec;

	for (size_t n = 0; (spec = row(options->tool, n)); n++) {
		if (spec->letter != letter)
			continue;
		if (spec->value && *options->letters) {
			options->value = options->letters + (*options->letters == '=');
			options->letters = NULL;
		}
		return accept_option(options, spec, err);
	}
	return fail(err, -EINVAL, "unknown option '-%c'; see %s --help", letter,
		    options->tool->name);
}

static int next_name(struct options *options, const char *word, struct err *err)
{
	const char *equals = strchrnul(word, '=');
	const struct option_spec *spec;
	char name[128];

	snprintf(name, sizeof(name), "%.*s", (int)(equals - word), word);
	spec = find_name(options->tool, name);
	if (!spec)
		return unknown_name(options->tool, name, err);
	options->value = *equals ? equals + 1 : NULL;
	return accept_option(options, spec, err);
}

int options_next(struct options *options, struct err *err)
{
	const char *word;

	options->value = NULL;
	if (options->letters && *options->letters)
		return next_letter(options, err);
	if (!options->only_words && *options->rest && !strcmp(*options->rest, "--")) {
		options->only_words = true;
		options->rest++;
	}
	if (!*options->rest)
		return OPTION_END;
	word = *options->rest++;
	if (options->only_words || word[0] != '-' || !word[1]) {
		options->value = word;
		return OPTION_WORD;
	}
	if (word[1] == '-')
		return next_name(options, word + 2, err);
	options->letters = word + 1;
	return next_letter(options, err);
}

int options_parse_command(const struct tool *tool, char **argv, option_taker *take, void *context,
			  char ***command, struct err *err)
{
	struct options options = options_start(tool, argv);
	int id, ret = 0;

	while (!ret && (id = options_next(&options, err)) != OPTION_END) {
		if (id < 0 || id == OPTION_DONE)
			return id;
		if (id == OPTION_WORD && command) {
			*command = options.rest - 1;
			break;
		}
		ret = take(context, id, &options, err);
	}
	return ret;
}

int options_parse(const struct tool *tool, char **argv, option_taker *take, void *context,
		  struct err *err)
{
	return options_parse_command(tool, argv, take, context, NULL, err);
}

int options_id_in(const struct options *options, const struct option_spec *table)
{
	for (; table->id || table->help; table++)
		if (table->name && !strcmp(table->name, options->flag + strlen("--")))
			return table->id;
	return 0;
}

int parse_choice(const char *what, const char *value, const char *const *names, struct err *err)
{
	char list[512] = "";

	for (int i = 0; names[i]; i++) {
		const char *separator = names[i + 1] ? ", " : " or ";
		size_t used = strlen(list);

		if (!strcasecmp(names[i], value))
			return i;
		snprintf(list + used, sizeof(list) - used, "%s%s", i ? separator : "", names[i]);
	}
	return fail(err, -EINVAL, "bad %s '%s'; choose %s", what, value, list);
}
