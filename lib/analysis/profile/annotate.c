// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/profile/annotate.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "base/file.h"
#include "symbols/disassemble.h"
#include "symbols/images.h"

#define MAX_SOURCE_SIZE (256 << 20)

struct source_file {
	struct listing listing;
	char *text;
	s64 mtime;
	struct map extra_lines; /* past the end of the text; by number, the index plus 1 */
	size_t nr_text_lines;
};

struct annotation_state {
	const struct annotation_options *options;
	GHashTable *files; /* by path */
	GStringChunk *strings;
	GPtrArray *owned;
};

static struct tally *add_counts(struct annotation *annotation, struct tally *sums,
				const struct tally *counts)
{
	size_t columns = annotation->summary->columns.count;

	if (!sums) {
		sums = g_new0(struct tally, columns);
		g_ptr_array_add(annotation->state->owned, sums);
	}
	for (size_t i = 0; i < columns; i++)
		tally_add(&sums[i], counts[i]);
	return sums;
}

static bool try_source(struct source_file *file, const char *root, const char *folder,
		       const char *path)
{
	g_autofree char *whole = g_build_filename(folder, path, NULL);
	__auto_close int fd = open_in_root(root, whole);
	struct stat status;
	struct err ignored;

	if (fd < 0 || fstat(fd, &status) ||
	    file_read_fd(fd, whole, MAX_SOURCE_SIZE, &file->text, NULL, &ignored))
		return false;
	file->mtime = status.st_mtime;
	file->listing.found_at = g_build_filename(root ?: "", whole, NULL);
	return true;
}

/* In the search folders first: without a base folder, and then ever shorter tails of the path. */
static bool find_source(struct source_file *file, const struct annotation_options *options)
{
	const char *path = file->listing.path, *tail = path;

	for (size_t i = 0; i < options->base_dirs.count && tail == path; i++)
		if (g_str_has_prefix(path, options->base_dirs.items[i]))
			tail += strlen(options->base_dirs.items[i]);
	for (; tail; tail = *tail ? strchr(tail + 1, '/') : NULL)
		for (size_t i = 0; i < options->search_dirs.count; i++)
			if (try_source(file, NULL, options->search_dirs.items[i], tail))
				return true;
	return (options->root && try_source(file, options->root, "", path)) ||
	       (!options->confined && try_source(file, NULL, "", path));
}

static struct source_file *get_file(struct annotation_state *state, const char *path)
{
	struct source_file *file = g_hash_table_lookup(state->files, path);

	if (file)
		return file;
	file = g_new0(struct source_file, 1);
	file->listing.path = path;
	g_hash_table_insert(state->files, (char *)path, file);
	if (find_source(file, state->options))
		for (char *rest = file->text, *line; (line = next_line(&rest));)
			*array_push(&file->listing.lines) =
				(struct listing_line){ .text = line,
						       .number = ++file->nr_text_lines };
	return file;
}

static void free_file(void *pointer)
{
	struct source_file *file = pointer;

	array_free(&file->listing.lines);
	map_free(&file->extra_lines);
	g_free(file->listing.found_at);
	free(file->text);
	g_free(file);
}

static struct listing_line *get_line(struct source_file *file, u32 number)
{
	if (number <= file->nr_text_lines)
		return &file->listing.lines.items[number - 1];
	if (!map_get(&file->extra_lines, number)) {
		array_push(&file->listing.lines)->number = number;
		must(map_set(&file->extra_lines, number, file->listing.lines.count));
	}
	return &file->listing.lines.items[map_get(&file->extra_lines, number) - 1];
}

const char *annotation_source_text(const struct annotation *annotation,
				   const struct source_frame *source)
{
	struct source_file *file = get_file(annotation->state, source->file);

	return source->line <= file->nr_text_lines ? get_line(file, source->line)->text : NULL;
}

static bool lists_file(const name_list *patterns, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	for (size_t i = 0; i < patterns->count; i++)
		if (!fnmatch(patterns->items[i], path, 0) || !fnmatch(patterns->items[i], name, 0))
			return true;
	return false;
}

static bool wants_file(const struct annotation_options *options, const char *path)
{
	return !lists_file(&options->excluded_files, path) &&
	       (!options->included_files.count || lists_file(&options->included_files, path));
}

static void count_source(struct annotation *annotation, const struct summary_row *place)
{
	const struct source_frame *source = summary_row_source(place);
	const struct binary *binary;
	struct listing_line *line;
	struct source_file *file;

	if (!source) {
		for (size_t i = 0; i < annotation->summary->columns.count; i++)
			annotation->samples_without_source += place->counts[i].samples;
		return;
	}
	if (!wants_file(annotation->state->options, source->file))
		return;
	file = get_file(annotation->state, source->file);
	if (!file->listing.counts)
		*array_push(&annotation->files) = &file->listing;
	file->listing.counts = add_counts(annotation, file->listing.counts, place->counts);
	line = get_line(file, source->line);
	line->counts = add_counts(annotation, line->counts, place->counts);
	binary = image_file(place->resolver, place->symbol->image, FILE_CODE);
	file->listing.is_newer |= binary && file->mtime > binary->mtime;
}

static void annotate_source(struct annotation *annotation, const struct summary_row *function)
{
	const struct source_frame *start = summary_row_source(function);

	for (size_t i = 0; i < function->children.count; i++)
		count_source(annotation, function->children.items[i]);
	if (start) {
		struct listing_line *line =
			get_line(get_file(annotation->state, start->file), start->line);

		line->starts = line->starts ?: function;
	}
}

static const char *text_of(struct annotation_state *state, const struct instruction *instruction)
{
	const struct location *target = instruction->target;
	g_autoptr(GString) text = g_string_new(instruction->text);

	if (target && target->symbol->size && target->address != target->symbol->start)
		g_string_append_printf(text, " <%s+0x%llx>", target->symbol->name,
				       target->address - target->symbol->start);
	else if (target && target->symbol->size)
		g_string_append_printf(text, " <%s>", target->symbol->name);
	return g_string_chunk_insert(state->strings, text->str);
}

static void add_instruction(struct annotation *annotation, struct listing *listing,
			    const struct instruction *instruction)
{
	struct listing_line *line = array_push(&listing->lines);
	struct symbols *resolver = listing->function->resolver;
	u32 count;

	line->address = instruction->location->address;
	line->text = text_of(annotation->state, instruction);
	if (annotation->state->options->source)
		line->source = symbols_source(resolver, instruction->location, &count);
	if (line->source && !line->source->file)
		line->source = NULL;
}

static void annotate_code(struct annotation *annotation, const struct summary_row *function)
{
	const struct symbol *symbol = function->symbol;
	const summary_rows *places = &function->children;
	struct listing *listing = g_new0(struct listing, 1);
	bool intel_syntax = annotation->state->options->intel_syntax;
	struct instruction instruction;
	u64 address = symbol->start;
	size_t next = 0;

	*listing = (struct listing){ .function = function, .counts = function->counts };
	*array_push(&annotation->functions) = listing;
	while (address - symbol->start < symbol->size &&
	       symbols_disassemble(function->resolver, symbol->image, address, intel_syntax,
				   &instruction)) {
		struct listing_line *line;

		add_instruction(annotation, listing, &instruction);
		line = &listing->lines.items[listing->lines.count - 1];
		address += instruction.size;
		for (; next < places->count && places->items[next]->location->address < address;
		     next++)
			line->counts =
				add_counts(annotation, line->counts, places->items[next]->counts);
	}
	/* Without the code, the addresses alone. */
	for (; next < places->count; next++)
		*array_push(&listing->lines) =
			(struct listing_line){ .counts = places->items[next]->counts,
					       .address = places->items[next]->location->address };
}

static int by_samples(const void *left, const void *right)
{
	const struct listing *a = *(struct listing *const *)left,
			     *b = *(struct listing *const *)right;

	return compare(b->counts->weight, a->counts->weight) ?: strcmp(a->path, b->path);
}

static int by_number(const void *left, const void *right)
{
	const struct listing_line *a = left, *b = right;

	return compare(a->number, b->number);
}

void annotation_build(struct annotation *annotation, const summary_inputs *inputs,
		      const struct summary_view *view, const struct annotation_options *options)
{
	const struct summary_options levels = { .levels = { KEY_SYMBOL, KEY_LOCATION },
						.view = view };
	struct annotation_state *state = g_new(struct annotation_state, 1);
	const summary_rows *functions;

	*state = (struct annotation_state){
		.options = options,
		.files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_file),
		.strings = g_string_chunk_new(1 << 16),
		.owned = g_ptr_array_new_with_free_func(g_free),
	};
	*annotation = (struct annotation){
		.summary = summary_build(inputs, &levels),
		.state = state,
	};
	functions = &annotation->summary->root->children;
	for (size_t i = 0; i < functions->count; i++) {
		if (options->source)
			annotate_source(annotation, functions->items[i]);
		if (options->assembly)
			annotate_code(annotation, functions->items[i]);
	}
	array_sort(&annotation->files, by_samples);
	for (size_t i = 0; i < annotation->files.count; i++)
		array_sort(&annotation->files.items[i]->lines, by_number);
}

void annotation_free(struct annotation *annotation)
{
	struct annotation_state *state = annotation->state;

	for (size_t i = 0; i < annotation->functions.count; i++) {
		array_free(&annotation->functions.items[i]->lines);
		g_free(annotation->functions.items[i]);
	}
	array_free(&annotation->functions);
	array_free(&annotation->files);
	g_hash_table_unref(state->files);
	g_string_chunk_free(state->strings);
	g_ptr_array_unref(state->owned);
	g_free(state);
	summary_free(annotation->summary);
}
