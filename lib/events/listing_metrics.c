// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/text.h"
#include "events/listing.h"

#define INDENT 8

static bool is_shown(const struct catalog *catalog, const struct catalog_list *list,
		     const struct list_metric *metric, const char *word)
{
	return list->cores && catalog_find_metric(catalog, &list->list, metric->name) == metric &&
	       (!word || strcasestr(metric->name, word) ||
		strcasestr(metric->aliases ?: "", word) || strcasestr(metric->groups ?: "", word) ||
		strcasestr(metric->desc ?: "", word));
}

static void print_labelled(FILE *out, const char *label, const char *text)
{
	if (text)
		print_wrapped(out, fprintf(out, "%*s", INDENT - 1 + (int)strlen(label), label),
			      INDENT, text);
}

static void print_metric(FILE *out, const struct list_metric *metric)
{
	fprintf(out, "%s:", metric->name);
	if (metric->level)
		fprintf(out, " (top-down level %u)", metric->level);
	if (metric->unit) {
		fputs(" in ", out);
		text_put(out, metric->unit);
	}
	fputc('\n', out);
	print_labelled(out, "", metric->desc);
	print_labelled(out, " Also:", metric->aliases);
	print_labelled(out, " Groups:", metric->groups);
}

int catalog_print_metrics(struct catalog *catalog, const char *word, FILE *out, struct err *err)
{
	const struct catalog_list *last_shown = NULL;
	int ret = catalog_load_all(catalog, true, err);

	if (ret)
		return ret;
	fputs("opki: available metrics for CPU type \"", out);
	text_put(out, catalog->title);
	fputs("\"\n", out);
	for (size_t l = 0; l < catalog->lists.count; l++) {
		const struct catalog_list *list = &catalog->lists.items[l];

		for (size_t i = 0; i < list->list.metrics.count; i++) {
			if (!is_shown(catalog, list, &list->list.metrics.items[i], word))
				continue;
			if (list != last_shown) {
				fputs("\n== ", out);
				text_put(out, list->list.title);
				fputs(" ==\n", out);
			}
			last_shown = list;
			print_metric(out, &list->list.metrics.items[i]);
		}
	}
	if (!last_shown)
		fputs("\nNo metric matches. opevents import adds the vendor's.\n", out);
	return 0;
}

static json_t *words_json(const char *words)
{
	json_t *array = json_array();

	while (words && *(words += strspn(words, " "))) {
		json_array_append_new(array, json_stringn(words, strcspn(words, " ")));
		words += strcspn(words, " ");
	}
	return array;
}

int catalog_metrics_json(struct catalog *catalog, const char *word, json_t *metrics,
			 struct err *err)
{
	int ret = catalog_load_all(catalog, true, err);

	for (size_t l = 0; !ret && l < catalog->lists.count; l++) {
		const struct catalog_list *list = &catalog->lists.items[l];

		for (size_t i = 0; !ret && i < list->list.metrics.count; i++) {
			const struct list_metric *metric = &list->list.metrics.items[i];

			if (is_shown(catalog, list, metric, word) &&
			    json_array_append_new(
				    metrics, json_pack("{ss ss ss si so ss}", "name", metric->name,
						       "description", metric->desc ?: "", "list",
						       list->list.name, "level", metric->level,
						       "groups", words_json(metric->groups),
						       "formula", metric->formula)))
				ret = fail_memory(err);
		}
	}
	return ret;
}
