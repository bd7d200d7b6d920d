// SPDX-License-Identifier: GPL-2.0-or-later
/* Aligned columns for people. A column in which every value is absent is left out. */
#include "render/table_row.h"

#include <math.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "base/units.h"

#define MOST_COLUMNS 48
#define CELL_SIZE 1024
#define SEPARATOR_SIZE 16
#define DEFAULT_WIDTH 100
#define BAR_WIDTH 30
#define GUTTER 2
#define INDENT 2

struct column {
	const char *title;
	size_t width;
	bool left, present;
};

/* Measures the rows of a table, then prints them. */
struct grid_row {
	struct row row;
	struct column columns[MOST_COLUMNS];
	size_t next;
	size_t owed; /* spaces, held back so that no line ends in them */
};

/* Prints, one under another, the parts of a row that are not in its line of the table. */
struct block_row {
	struct row row;
	unsigned int indent;
	bool is_root; /* has no line, so its cells are printed here */
	bool spaced; /* blank lines part its lists */
	bool only_words, no_words;
};

struct phrase_row {
	struct row row;
	FILE *line;
	bool has_cells;
};

static const struct table_pass block_pass;

/* In characters of UTF-8. */
static size_t text_width(const char *text, size_t length)
{
	size_t width = 0;

	for (size_t i = 0; i < length; i++)
		width += (text[i] & 0xc0) != 0x80;
	return width;
}

static const char *format_cell(const struct table_cell *cell, char text[CELL_SIZE])
{
	size_t length;

	if (cell->absent)
		return "-";
	switch (cell->type) {
	case CELL_TEXT:
		return text_safe(text, CELL_SIZE, cell->text);
	case CELL_BOOL:
		return cell->number ? "yes" : "no";
	case CELL_NS:
		snprintf(text, CELL_SIZE, "%s", cell->number ? format_ns(cell->number).text : "0");
		break;
	case CELL_BYTES:
		snprintf(text, CELL_SIZE, "%s",
			 cell->number ? format_bytes(cell->number).text : "0");
		break;
	case CELL_HEX:
		snprintf(text, CELL_SIZE, "0x%llx", cell->number);
		break;
	case CELL_SIGNED:
		snprintf(text, CELL_SIZE, "%lld", (s64)cell->number);
		break;
	case CELL_REAL:
		snprintf(text, CELL_SIZE, "%.*f", fabs(cell->real) < 100 ? 2 : 0, cell->real);
		break;
	case CELL_PERCENT:
		snprintf(text, CELL_SIZE, "%.1f%%", cell->real);
		break;
	case CELL_BAR:
		length = (size_t)ceil(cell->real * BAR_WIDTH);
		memset(text, '#', length);
		text[length] = '\0';
		break;
	default:
		snprintf(text, CELL_SIZE, "%llu", cell->number);
	}
	return text;
}

static struct column *next_column(struct grid_row *grid, const struct table_cell *cell)
{
	return cell->title && grid->next < MOST_COLUMNS ? &grid->columns[grid->next++] : NULL;
}

static void measure_cell(struct row *row, const struct table_cell *cell)
{
	struct column *column = next_column(container_of(row, struct grid_row, row), cell);
	char buffer[CELL_SIZE];
	const char *text;

	if (!column || cell->absent)
		return;
	text = format_cell(cell, buffer);
	if (!column->present)
		*column = (struct column){
			.title = cell->title,
			.width = max(strlen(cell->title), (size_t)1),
			.left = cell->type == CELL_TEXT || cell->type == CELL_BAR,
			.present = true,
		};
	column->width = max(column->width, text_width(text, strlen(text)));
}

static void put_aligned(struct grid_row *grid, const struct column *column, const char *text)
{
	size_t padding = column->width - min(column->width, text_width(text, strlen(text)));

	if (!column->present)
		return;
	grid->owed += column->left ? 0 : padding;
	if (*text) {
		fprintf(grid->row.document->out, "%*s%s", (int)grid->owed, "", text);
		grid->owed = 0;
	}
	grid->owed += GUTTER + (column->left ? padding : 0);
}

static void print_cell(struct row *row, const struct table_cell *cell)
{
	struct grid_row *grid = container_of(row, struct grid_row, row);
	struct column *column = next_column(grid, cell);
	char buffer[CELL_SIZE];

	if (column)
		put_aligned(grid, column, format_cell(cell, buffer));
}

static void end_line(struct table_document *document)
{
	fputc('\n', document->out);
	document->started = true;
	document->after_heading = false;
}

static void part_paragraphs(struct table_document *document)
{
	if (document->started && !document->after_heading)
		fputc('\n', document->out);
}

/* Adds a safe word to the line, which is `column` wide so far. Returns the new width. */
static size_t put_wrapped(struct table_document *document, size_t column, unsigned int indent,
			  const char *word, size_t length)
{
	size_t width = text_width(word, length);

	if (column > indent && column + 1 + width > document->width) {
		end_line(document);
		column = 0;
	}
	fprintf(document->out, "%*s%.*s", column ? 1 : (int)indent, "", (int)length, word);
	return (column ? column + 1 : indent) + width;
}

/* Lines after the first hang by as much as the text's leading spaces and bullet. */
static void put_paragraph(struct table_document *document, unsigned int indent, const char *text)
{
	size_t size = strlen(text) * 4 + 1, column = 0, bullet;
	__auto_free char *safe = malloc(size);
	const char *word = safe;

	if (!safe) {
		document->out_of_memory = true;
		return;
	}
	text_safe(safe, size, text);
	indent += strspn(word, " ");
	word += strspn(word, " ");
	bullet = strspn(word, "0123456789.!");
	bullet = bullet && strchr(".!", word[bullet - 1]) && word[bullet] == ' ' ? bullet + 1 : 0;
	while (*word) {
		size_t length = strcspn(word, " ");

		column =
			put_wrapped(document, column, indent + (column ? bullet : 0), word, length);
		word += length + strspn(word + length, " ");
	}
	end_line(document);
}

static void put_words(struct table_document *document, unsigned int indent,
		      const struct table_cell *cell)
{
	const char *separator = cell->text + strspn(cell->text, " ");
	int separator_length = strcspn(separator, " ");
	size_t column = 0;

	for (size_t i = 0; i < cell->number; i++) {
		char word[CELL_SIZE], *end;

		end = strchr(text_safe(word, sizeof(word) - SEPARATOR_SIZE, cell->words[i]), '\0');
		if (i + 1 < cell->number && separator_length)
			snprintf(end, SEPARATOR_SIZE, "%s%.*s", separator == cell->text ? "" : " ",
				 separator_length, separator);
		column = put_wrapped(document, column, indent, word, strlen(word));
	}
	if (cell->number)
		end_line(document);
}

static void put_heading(struct table_document *document, unsigned int indent, const char *text)
{
	char safe[CELL_SIZE];

	fprintf(document->out, "%*s%s", indent, "", text_safe(safe, sizeof(safe), text));
	end_line(document);
	document->after_heading = true;
}

static void print_header(struct grid_row *grid, unsigned int indent)
{
	grid->owed = indent;
	for (size_t i = 0; i < MOST_COLUMNS; i++)
		put_aligned(grid, &grid->columns[i], grid->columns[i].title ?: "");
	end_line(grid->row.document);
}

static void print_rows(struct table_document *document, const struct table *table,
		       const void **items, size_t count, unsigned int indent)
{
	static const struct table_pass measure = { .cell = measure_cell },
				       print = { .cell = print_cell };
	struct grid_row grid = { .row = { &measure, document } };
	struct block_row below = { { &block_pass, document }, .only_words = table->text_details };
	bool has_columns = false, has_titles = false;

	for (size_t i = 0; i < count; i++) {
		grid.next = 0;
		table->fill(&grid.row, items[i]);
	}
	for (size_t i = 0; i < MOST_COLUMNS; i++) {
		has_columns |= grid.columns[i].present;
		has_titles |= grid.columns[i].present && *grid.columns[i].title;
	}
	if (has_titles)
		print_header(&grid, indent);
	grid.row.pass = &print;
	below.indent = indent + (has_columns ? 2 * INDENT : 0);
	for (size_t i = 0; i < count; i++) {
		if (has_columns) {
			grid.next = 0;
			grid.owed = indent;
			table->fill(&grid.row, items[i]);
			end_line(document);
		}
		table->fill(&below.row, items[i]);
	}
}

static void block_list(struct row *row, const struct table_list *list)
{
	struct block_row *block = container_of(row, struct block_row, row);
	struct table_document *document = row->document;
	const struct table *table = list->table;
	struct block_row details = { *row, .spaced = true, .no_words = true };
	__auto_free const void **items = NULL;
	unsigned int indent = block->indent;
	size_t count;

	if (block->only_words || !table->title || (!list->count && !block->is_root))
		return;
	items = table_select_rows(document, list, &count);
	if (block->spaced && (count || *table->title))
		part_paragraphs(document);
	if (*table->title) {
		put_heading(document, indent, table->title);
		indent += INDENT;
		if (!count)
			put_paragraph(document, indent, "none");
	}
	print_rows(document, table, items, count, indent);
	if (count < list->count) {
		fprintf(document->out, "%*s... and %zu more", indent, "", list->count - count);
		end_line(document);
	}
	details.indent = indent + INDENT;
	for (size_t i = 0; i < min(count, table->text_details); i++)
		table->fill(&details.row, items[i]);
}

static void block_cell(struct row *row, const struct table_cell *cell)
{
	struct block_row *block = container_of(row, struct block_row, row);
	char buffer[CELL_SIZE];

	if (cell->type == CELL_WORDS && !block->no_words) {
		put_words(row->document, block->indent + cell->indent, cell);
	} else if (block->is_root && cell->title) {
		fprintf(row->document->out, "%s: %s", cell->title, format_cell(cell, buffer));
		end_line(row->document);
	}
}

static void phrase_cell(struct row *row, const struct table_cell *cell)
{
	struct phrase_row *phrase = container_of(row, struct phrase_row, row);
	char buffer[CELL_SIZE];

	if (!cell->title || cell->absent)
		return;
	fprintf(phrase->line, "%s %s%s%s", phrase->has_cells ? "," : "", cell->title,
		*cell->title ? " " : "", format_cell(cell, buffer));
	phrase->has_cells = true;
}

static void block_object(struct row *row, const char *key, const char *title, row_fill *fill,
			 const void *item)
{
	static const struct table_pass pass = { .cell = phrase_cell };
	struct block_row inner = *container_of(row, struct block_row, row);
	struct phrase_row phrase = { .row = { &pass, row->document } };
	__auto_free char *text = NULL;
	size_t size;

	if (!title || inner.only_words)
		return;
	phrase.line = open_memstream(&text, &size);
	if (phrase.line) {
		fprintf(phrase.line, "%s:", title);
		fill(&phrase.row, item);
	}
	if (!phrase.line || fclose(phrase.line))
		row->document->out_of_memory = true;
	else if (phrase.has_cells)
		put_paragraph(row->document, inner.indent, text);
	inner.is_root = false;
	fill(&inner.row, item);
}

static void block_note(struct row *row, const char *text, bool heading)
{
	struct block_row *block = container_of(row, struct block_row, row);

	if (block->only_words)
		return;
	if (!heading) {
		put_paragraph(row->document, block->indent, text);
		return;
	}
	part_paragraphs(row->document);
	put_heading(row->document, block->indent - min(block->indent, 0U + INDENT), text);
}

static const struct table_pass block_pass = {
	.cell = block_cell,
	.list = block_list,
	.object = block_object,
	.note = block_note,
};

void table_print_text(struct table_document *document, row_fill *fill, const void *item)
{
	struct block_row root = { { &block_pass, document }, .is_root = true, .spaced = true };
	struct winsize window = { 0 };

	ioctl(fileno(document->out), TIOCGWINSZ, &window);
	document->width = window.ws_col >= DEFAULT_WIDTH / 2 ? window.ws_col : DEFAULT_WIDTH;
	fill(&root.row, item);
}
