/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_TABLE_H
#define OPKI_RENDER_TABLE_H

/*
 * One description of a report, printed as text, JSON or CSV. A fill function describes one item by
 * calling cell_*() and row_*(); the whole document is itself such a row:
 *
 *	static void fill_disk(struct row *row, const void *item)
 *	{
 *		const struct disk *disk = item;
 *
 *		cell_name(row, "dev", "DEVICE", disk->name);
 *		cell_ns(row, "busy_ns", "BUSY", disk->busy_ns);
 *		row_list(row, &users_table, disk->users, disk->nr_users);
 *	}
 *
 * Nothing is stored. A row is filled again for each pass (sorting, measuring, printing), so a fill
 * function must have no side effects and give every item the same cells. Strings need last only
 * for the call, and are made safe for the format.
 */
#include "base/err.h"

struct row;
typedef void row_fill(struct row *row, const void *item);

enum table_format {
	TABLE_TEXT,
	TABLE_JSON,
	TABLE_CSV
};

#define TABLE_ALL ((size_t)-1)

struct table_options {
	enum table_format format;
	size_t top; /* rows of each list; 0: all, but in text each table's text_rows */
	const char *sort; /* a key, with or without its _ns, for the lists that have it */
	bool reverse; /* numbers sort largest first; names and ids, smallest first */
	const char *list; /* CSV: only this list, such as "tasks" or "tasks.syscalls" */
	void *context; /* for row_context() */
};

struct table {
	const char *key; /* NULL: only in text */
	const char *title; /* NULL: not in text. "": no heading */
	row_fill *fill;
	size_t item_size; /* 0: the array holds pointers to the items */
	const char *sort; /* the default key; NULL keeps the given order, as ties do */
	bool whole; /* top and sort do not apply, as for a histogram */
	size_t text_rows; /* 0: all */
	/*
	 * In text, what a row nests goes straight under it. With this set it goes below the table
	 * instead, for so many rows, each under its row_heading().
	 */
	size_t text_details;
};

/* JSON starts with "schema": 1. An unknown sort key or list fails before anything is printed. */
int table_render(FILE *out, const struct table_options *options, row_fill *fill, const void *item,
		 struct err *err);

/* A cell with no key is only in text, and one with no title is not in text. */
void cell_count(struct row *row, const char *key, const char *title, u64 count);
void cell_signed(struct row *row, const char *key, const char *title, s64 number);
void cell_ns(struct row *row, const char *key, const char *title, u64 ns);
void cell_bytes(struct row *row, const char *key, const char *title, u64 bytes);
void cell_hex(struct row *row, const char *key, const char *title, u64 number); /* "0x1f" */
void cell_bool(struct row *row, const char *key, const char *title, bool value);
/* NAN, a whole of 0 and NULL text are absent: null in JSON, empty in CSV, "-" in text. */
void cell_real(struct row *row, const char *key, const char *title, double number);
void cell_percent(struct row *row, const char *key, const char *title, double part, double whole);
void cell_text(struct row *row, const char *key, const char *title, const char *text);
void cell_absent(struct row *row, const char *key, const char *title);
/* These two say which item the row is, so CSV repeats them in the rows of its nested lists. */
void cell_id(struct row *row, const char *key, const char *title, s64 id);
void cell_name(struct row *row, const char *key, const char *title, const char *name);
/* Only in text: a bar that is full at 1. */
void cell_bar(struct row *row, const char *title, double share);
/* An array of strings, such as a stack. Text wraps them under the row, joined by separator. */
void cell_words(struct row *row, const char *key, const char *separator, const char *const *words,
		size_t count);
/* The same, indented by so many more columns in text. */
void cell_words_at(struct row *row, const char *key, const char *separator,
		   const char *const *words, size_t count, unsigned int indent);

void row_list(struct row *row, const struct table *table, const void *items, size_t count);
/* A nested object. In text its titled cells make one line: "title: CELL value, CELL value". */
void row_object(struct row *row, const char *key, const char *title, row_fill *fill,
		const void *item);
/* Only in text: a title, and a paragraph that is wrapped to fit. */
void row_heading(struct row *row, const char *format, ...) __printf(2, 3);
void row_note(struct row *row, const char *format, ...) __printf(2, 3);

/* False if this pass ignores the cell or list: a way to skip costly work. */
bool row_wants(const struct row *row, const char *key);
bool row_wants_nested(const struct row *row); /* any list, heading or note at all */
enum table_format row_format(const struct row *row);
void *row_context(const struct row *row);

#endif
