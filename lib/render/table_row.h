/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_TABLE_ROW_H
#define OPKI_RENDER_TABLE_ROW_H

/* Inside the table renderer: a fill function's calls go to the current pass. */
#include "render/table.h"

enum cell_type {
	CELL_COUNT,
	CELL_SIGNED,
	CELL_NS,
	CELL_BYTES,
	CELL_HEX,
	CELL_BOOL,
	CELL_REAL,
	CELL_PERCENT,
	CELL_TEXT,
	CELL_BAR,
	CELL_WORDS,
};

struct table_cell {
	const char *key, *title;
	enum cell_type type;
	bool absent;
	bool identifies;
	u64 number;
	double real;
	const char *text; /* for words, the separator */
	const char *const *words; /* number says how many */
	unsigned int indent;
};

struct table_list {
	const struct table *table;
	const void *items;
	size_t count;
};

/* Any function may be NULL. Without wants(), row_wants() is true of every key. */
struct table_pass {
	void (*cell)(struct row *row, const struct table_cell *cell);
	void (*list)(struct row *row, const struct table_list *list);
	void (*object)(struct row *row, const char *key, const char *title, row_fill *fill,
		       const void *item);
	void (*note)(struct row *row, const char *text, bool heading);
	bool (*wants)(const struct row *row, const char *key);
};

struct table_document {
	FILE *out;
	const struct table_options *options;
	bool out_of_memory;
	bool started; /* something has been printed */
	bool after_heading;
	unsigned int width;
};

/* Each pass embeds this in its own state. */
struct row {
	const struct table_pass *pass;
	struct table_document *document;
};

/* Sorts a list and applies the limit on rows. Returns the items to print; free the array. */
const void **table_select_rows(struct table_document *document, const struct table_list *list,
			       size_t *count);

/* Fails if the options name a list or a sort key that the document lacks. Prints nothing. */
int table_check_options(struct table_document *document, row_fill *fill, const void *item,
			struct err *err);

/* Prints a cell that is neither text nor words, as programs want it. */
void cell_put_number(FILE *out, const struct table_cell *cell);

void table_print_text(struct table_document *document, row_fill *fill, const void *item);
void table_print_json(struct table_document *document, row_fill *fill, const void *item);
void table_print_csv(struct table_document *document, row_fill *fill, const void *item);

#endif
