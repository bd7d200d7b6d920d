// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "render/profile/annotation.h"
#include "base/must.h"

/* Tabs are the only control characters that source may keep. */
static void put_code(FILE *out, const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, "\t", 0);

	for (char **part = parts; *part; part++) {
		text_put(out, *part);
		if (part[1])
			fputc('\t', out);
	}
}

/* counts may be NULL. */
static void put_counts(FILE *out, const struct summary *summary, const struct tally *counts)
{
	for (size_t i = 0; i < summary->columns.count; i++) {
		if (counts)
			fprintf(out, "%6llu %s ", counts[i].samples,
				format_percent(tally_percent(counts[i], summary->root->counts[i]))
					.text);
		else
			fprintf(out, "%15s", "");
	}
}

static void put_function_total(FILE *out, const struct summary *summary,
			       const struct summary_row *function)
{
	fputs(" /* ", out);
	text_put(out, function->symbol->name);
	fputs(" total: ", out);
	put_counts(out, summary, function->counts);
	fputs("*/", out);
}

static void put_preface(FILE *out, const struct annotation *annotation, const struct report *report)
{
	fputs("/* \n * Command line: ", out);
	text_put(out, report->command);
	fputs("\n * \n", out);
	header_print(out, &report->trust, " * ");
	if (annotation->samples_without_source)
		fprintf(out, " * %llu samples are in code without source lines\n",
			annotation->samples_without_source);
	fputs(" * \n", out);
	header_print_events(out, report->inputs.items[0].profile, annotation->summary, " * ");
	fputs(" */\n", out);
}

static void put_file_total(FILE *out, const struct summary *summary, const struct listing *file)
{
	fputs("/* \n * Total samples for file : \"", out);
	text_put(out, file->path);
	fprintf(out, "\"%s\n * \n * ", file->found_at ? "" : " (not found; give --search-dirs)");
	put_counts(out, summary, file->counts);
	fputs("\n */\n", out);
}

static void put_source(FILE *out, const struct summary *summary, const struct listing *file)
{
	for (size_t i = 0; i < file->lines.count; i++) {
		const struct listing_line *line = &file->lines.items[i];

		put_counts(out, summary, line->counts);
		fputc(':', out);
		if (line->text)
			put_code(out, line->text);
		else
			fprintf(out, "(line %u)", line->number);
		if (line->starts)
			put_function_total(out, summary, line->starts);
		fputc('\n', out);
	}
}

static void put_source_line(FILE *out, const struct annotation *annotation,
			    const struct source_frame *source)
{
	const char *text = annotation_source_text(annotation, source),
		   *slash = strrchr(source->file, '/');

	put_counts(out, annotation->summary, NULL);
	fputc(':', out);
	put_code(out, text ?: "");
	fputs(text ? " /* " : "/* ", out);
	text_put(out, slash ? slash + 1 : source->file);
	fprintf(out, ":%u */\n", source->line);
}

static void put_function(FILE *out, const struct annotation *annotation,
			 const struct listing *listing)
{
	const struct symbol *symbol = listing->function->symbol;
	const struct source_frame *shown = NULL;

	fputc('\n', out);
	text_put(out, symbol->image->path);
	fprintf(out, ":\n%016llx <", symbol->start);
	text_put(out, symbol->name);
	fputs(">:", out);
	put_function_total(out, annotation->summary, listing->function);
	fputc('\n', out);
	for (size_t i = 0; i < listing->lines.count; i++) {
		const struct listing_line *line = &listing->lines.items[i];
		const struct source_frame *source = line->source;

		if (source &&
		    !(shown && shown->line == source->line && shown->file == source->file))
			put_source_line(out, annotation, source);
		shown = source;
		put_counts(out, annotation->summary, line->counts);
		fprintf(out, ":%8llx:\t", line->address);
		text_put(out, line->text ?: "(code not available)");
		fputc('\n', out);
	}
}

void annotation_print_text(FILE *out, const struct annotation *annotation,
			   const struct report *report)
{
	put_preface(out, annotation, report);
	for (size_t i = 0; i < annotation->functions.count; i++)
		put_function(out, annotation, annotation->functions.items[i]);
	for (size_t i = 0; i < annotation->files.count && !annotation->functions.count; i++) {
		put_file_total(out, annotation->summary, annotation->files.items[i]);
		fputs("\n\n", out);
		put_source(out, annotation->summary, annotation->files.items[i]);
	}
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat status_a, status_b;

	return !stat(a, &status_a) && !stat(b, &status_b) && status_a.st_dev == status_b.st_dev &&
	       status_a.st_ino == status_b.st_ino;
}

/* The totals come last, so that each line keeps its number. */
static int write_file(const struct dir *dir, const struct listing *file,
		      const struct annotation *annotation, const struct report *report,
		      struct err *err)
{
	g_autofree char *name = g_canonicalize_filename(file->path, "/");
	g_autofree char *path = g_build_filename(dir->path, name, NULL);
	FILE *out;
	int fd;

	if (is_same_file(path, file->found_at) || is_same_file(path, file->path))
		return fail(err, -EEXIST, "%s is the source itself; name another --output-dir",
			    path);
	fd = dir_create_file(dir, name, err);
	if (fd < 0)
		return fd;
	out = fdopen(fd, "w");
	must(!out);
	put_source(out, annotation->summary, file);
	put_file_total(out, annotation->summary, file);
	put_preface(out, annotation, report);
	return output_finish(out, path, err);
}

int annotation_write_files(const char *folder, const struct annotation *annotation,
			   const struct report *report, struct err *err)
{
	__auto_dir struct dir dir = DIR_CLOSED;
	int ret = dir_open(&dir, folder, true, err);

	for (size_t i = 0; i < annotation->files.count && !ret; i++)
		if (annotation->files.items[i]->found_at)
			ret = write_file(&dir, annotation->files.items[i], annotation, report, err);
	return ret;
}
