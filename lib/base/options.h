/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BASE_OPTIONS_H
#define OPKI_BASE_OPTIONS_H

/*
 * Command lines. One table drives both parsing and --help. getopt_long() will not do: it accepts
 * abbreviations, and a script that used one would break when a later release added a flag.
 */
#include "base/err.h"

enum option_id {
	OPTION_END,
	OPTION_WORD, /* not an option; the word is the value */
	OPTION_DONE, /* help or the version was printed: exit with status 0 */
	OPTION_HELP, /* --help and --version always work; a row with these ids adds a letter */
	OPTION_VERSION,
	OPTION_FIRST_SHARED, /* each table that tools share takes a hundred ids above this */
	OPTION_FIRST = 1000, /* ids of a tool's own table */
};

/* A table ends with a row of zeros. A row with only help is a heading. */
struct option_spec {
	int id;
	char letter;
	const char *name;
	const char *value; /* NULL: none. "N": --name=N or --name N. "[N]": --name or --name=N */
	const char *help; /* NULL hides the row */
};

struct tool {
	const char *name;
	const char *usage; /* what follows the name */
	const char *summary;
	const struct option_spec *tables[8];
	const char *footer;
};

struct options {
	const struct tool *tool;
	char **rest; /* the words not yet parsed; after OPTION_WORD, rest[-1] is that word */
	const char *letters;
	bool only_words;
	/* Of the latest option: */
	const char *value;
	char flag[48]; /* "--name", for messages */
};

static inline struct options options_start(const struct tool *tool, char **argv)
{
	return (struct options){ .tool = tool, .rest = argv + !!argv[0] };
}

/* Returns the next option's id, OPTION_END, OPTION_WORD, OPTION_DONE or a negative errno. */
int options_next(struct options *options, struct err *err);
void options_print_help(const struct tool *tool, FILE *out);

/* Takes an option, or an OPTION_WORD. Returns 0 or a negative errno. */
typedef int option_taker(void *context, int id, const struct options *options, struct err *err);

/* Passes the whole command line to take. Returns 0, OPTION_DONE or a negative errno. */
int options_parse(const struct tool *tool, char **argv, option_taker *take, void *context,
		  struct err *err);
/* The same, up to the first word: that and the rest are *command, which is otherwise left alone. */
int options_parse_command(const struct tool *tool, char **argv, option_taker *take, void *context,
			  char ***command, struct err *err);

/* The id that the latest option's name has in another table, or 0. */
int options_id_in(const struct options *options, const struct option_spec *table);

/* The index of value among names, which end with NULL, in any letter case; or a negative errno. */
int parse_choice(const char *what, const char *value, const char *const *names, struct err *err);

#endif
