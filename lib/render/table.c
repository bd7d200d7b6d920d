// SPDX-License-Identifier: GPL-2.0-or-later
/* The calls that fill functions make. Each goes to the current pass. */
#include "render/table_row.h"

#include <math.h>
#include <stdarg.h>

static void put(struct row *row, const struct table_cell *cell)
{
	if (row->pass->cell)
		row->pass->cell(row, cell);
}

void cell_count(struct row *row, const char *key, const char *title, u64 count)
{
	put(row, &(struct table_cell){ key, title, CELL_COUNT, .number = count });
}

void cell_signed(struct row *row, const char *key, const char *title, s64 number)
{
	put(row, &(struct table_cell){ key, title, CELL_SIGNED, .number = number });
}

void cell_ns(struct row *row, const char *key, const char *title, u64 ns)
{
	put(row, &(struct table_cell){ key, title, CELL_NS, .number = ns });
}

void cell_bytes(struct row *row, const char *key, const char *title, u64 bytes)
{
	put(row, &(struct table_cell){ key, title, CELL_BYTES, .number = bytes });
}

void cell_hex(struct row *row, const char *key, const char *title, u64 number)
{
	put(row, &(struct table_cell){ key, title, CELL_HEX, .number = number });
}

void cell_bool(struct row *row, const char *key, const char *title, bool value)
{
	put(row, &(struct table_cell){ key, title, CELL_BOOL, .number = value });
}

void cell_real(struct row *row, const char *key, const char *title, double number)
{
	put(row, &(struct table_cell){ key, title, CELL_REAL, !isfinite(number), .real = number });
}

void cell_percent(struct row *row, const char *key, const char *title, double part, double whole)
{
	double percent = whole ? 100 * part / whole : NAN;

	put(row,
	    &(struct table_cell){ key, title, CELL_PERCENT, !isfinite(percent), .real = percent });
}

void cell_text(struct row *row, const char *key, const char *title, const char *text)
{
	put(row, &(struct table_cell){ key, title, CELL_TEXT, !text, .text = text });
}

void cell_absent(struct row *row, const char *key, const char *title)
{
	put(row, &(struct table_cell){ key, title, CELL_COUNT, .absent = true });
}

void cell_id(struct row *row, const char *key, const char *title, s64 id)
{
	put(row, &(struct table_cell){ key, title, CELL_SIGNED, .identifies = true, .number = id });
}

void cell_name(struct row *row, const char *key, const char *title, const char *name)
{
	put(row,
	    &(struct table_cell){ key, title, CELL_TEXT, !name, .identifies = true, .text = name });
}

void cell_bar(struct row *row, const char *title, double share)
{
	put(row, &(struct table_cell){ NULL, title, CELL_BAR, .real = fmin(fmax(share, 0), 1) });
}

void cell_words_at(struct row *row, const char *key, const char *separator,
		   const char *const *words, size_t count, unsigned int indent)
{
	put(row, &(struct table_cell){ key, NULL, CELL_WORDS, .number = count, .text = separator,
				       .words = words, .indent = indent });
}

void cell_words(struct row *row, const char *key, const char *separator, const char *const *words,
		size_t count)
{
	cell_words_at(row, key, separator, words, count, 0);
}

void row_list(struct row *row, const struct table *table, const void *items, size_t count)
{
	if (row->pass->list)
		row->pass->list(row, &(struct table_list){ table, items, count });
}

void row_object(struct row *row, const char *key, const char *title, row_fill *fill,
		const void *item)
{
	if (row->pass->object)
		row->pass->object(row, key, title, fill, item);
}

static void put_note(struct row *row, bool heading, const char *format, va_list args)
{
	char *text;

	if (!row->pass->note)
		return;
	if (vasprintf(&text, format, args) < 0) {
		row->document->out_of_memory = true;
		return;
	}
	row->pass->note(row, text, heading);
	free(text);
}

void row_heading(struct row *row, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	put_note(row, true, format, args);
	va_end(args);
}

void row_note(struct row *row, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	put_note(row, false, format, args);
	va_end(args);
}

bool row_wants(const struct row *row, const char *key)
{
	return !row->pass->wants || row->pass->wants(row, key);
}

bool row_wants_nested(const struct row *row)
{
	return row->pass->list;
}

enum table_format row_format(const struct row *row)
{
	return row->document->options->format;
}

void *row_context(const struct row *row)
{
	return row->document->options->context;
}

static void put_decimal(FILE *out, u64 number)
{
	char digits[20], *first = digits + sizeof(digits);

	do
		*--first = '0' + number % 10;
	while (number /= 10);
	fwrite_unlocked(first, 1, digits + sizeof(digits) - first, out);
}

void cell_put_number(FILE *out, const struct table_cell *cell)
{
	if (cell->type == CELL_REAL || cell->type == CELL_PERCENT)
		fprintf(out, "%.6g", cell->real);
	else if (cell->type == CELL_HEX)
		fprintf(out, "0x%llx", cell->number);
	else if (cell->type == CELL_BOOL)
		fputs(cell->number ? "true" : "false", out);
	else if (cell->type == CELL_SIGNED && (s64)cell->number < 0)
		fprintf(out, "%lld", (s64)cell->number);
	else
		put_decimal(out, cell->number);
}

int table_render(FILE *out, const struct table_options *options, row_fill *fill, const void *item,
		 struct err *err)
{
	struct table_document document = { .out = out, .options = options };
	int ret = table_check_options(&document, fill, item, err);

	if (ret)
		return ret;
	if (options->format == TABLE_JSON)
		table_print_json(&document, fill, item);
	else if (options->format == TABLE_CSV)
		table_print_csv(&document, fill, item);
	else
		table_print_text(&document, fill, item);
	return document.out_of_memory ? fail_memory(err) : 0;
}
