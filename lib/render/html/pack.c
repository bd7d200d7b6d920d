// SPDX-License-Identifier: GPL-2.0-or-later
/* Fits what was gathered into the page's JSON. script/model.js reads it back. */
#include "base/must.h"
#include "base/text.h"
#include "render/html/html.h"

/* At a scale of 1. A typical page fills only some of these. */
#define MAX_NODES 1500000
#define MAX_NAME_BYTES 3000000
#define MAX_TASKS 20000
#define MAX_CALLS 8
#define LEAST_CALL_COUNT 10

struct packer {
	const struct html_page *page;
	double scale;
	struct pruning pruning;
	u32 *tasks; /* by the page's task: its number in the JSON */
	u64 base; /* the time that all others are counted from */
};

json_t *html_text(const char *text)
{
	char safe[HTML_MAX_TEXT];

	return json_string(text_safe(safe, sizeof(safe), text ?: ""));
}

/* Five bits a character, the lowest first. A character in the upper half has more after it. */
static void put_number(GString *text, u64 number)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (; number >= 32; number >>= 5)
		g_string_append_c(text, digits[32 + number % 32]);
	g_string_append_c(text, digits[number]);
}

#define put_numbers(text, ...)                                       \
	do {                                                         \
		const u64 numbers_[] = { __VA_ARGS__ };              \
                                                                     \
		for (size_t i_ = 0; i_ < ARRAY_SIZE(numbers_); i_++) \
			put_number(text, numbers_[i_]);              \
	} while (0)

static void set_numbers(json_t *object, const char *key, GString *text)
{
	json_object_set_new(object, key, json_stringn_nocheck(text->str, text->len));
	g_string_free(text, TRUE);
}

/* Each kind of cell weighs 1 in all, so that long sleeps do not crowd out the code that ran. */
static void weigh(const struct series *series, float *nodes, double *tasks)
{
	struct map totals = { 0 };

	for (size_t i = 0; i < series->cells.count; i++)
		must(map_add(&totals, series->cells.items[i].kind,
			     series->cells.items[i].value ?: 1));
	for (size_t i = 0; i < series->cells.count; i++) {
		const struct cell *cell = &series->cells.items[i];
		double share = (double)cell->value / (double)map_get(&totals, cell->kind);

		nodes[cell->what] += (float)share;
		nodes[cell->other_what] += cell->other_what ? (float)share : 0;
		tasks[cell->task] += share;
		tasks[cell->other_task] += share / 2;
	}
	map_free(&totals);
}

static int by_weight(const void *left, const void *right, void *weights)
{
	u32 a = *(const u32 *)left, b = *(const u32 *)right;

	return compare(((double *)weights)[b], ((double *)weights)[a]) ?: compare(a, b);
}

/* Past the limit, the lightest tasks become one. */
static json_t *pack_tasks(struct packer *packer, double *weights)
{
	const struct html_page *page = packer->page;
	size_t count = page->tasks.count,
	       limit = max((size_t)(packer->scale * MAX_TASKS), (size_t)2);
	g_autofree u32 *order = g_new(u32, count);
	json_t *list = json_array();

	for (u32 i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order + 1, count - 1, sizeof(*order), by_weight, weights);
	for (u32 i = 0; i < count; i++) {
		const struct html_task *task = &page->tasks.items[order[i]];

		packer->tasks[order[i]] = min((size_t)i, limit);
		if (i < limit)
			json_array_append_new(list,
					      json_pack("[iio]", (s32)task->tid, (s32)task->pid,
							html_text(task->comm)));
	}
	if (count > limit)
		json_array_append_new(
			list, json_pack("[iio]", -1, -1,
					json_sprintf("[%zu lighter tasks]", count - limit)));
	return list;
}

static int by_task_and_time(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;

	return compare(a->task, b->task) ?: compare(a->start, b->start);
}

/* Writes the merged cells or the exact ones. A time counts from that of the task's last cell. */
static GString *encode(const struct series *series, bool merged, u64 base)
{
	GString *text = g_string_new(NULL);
	u64 time = base;
	u32 task = 0;

	for (size_t i = 0; i < series->cells.count; i++) {
		const struct cell *cell = &series->cells.items[i];
		u64 length = cell->end - cell->start;

		if (cell->merged != merged)
			continue;
		if (cell->task != task)
			time = base;
		put_numbers(text, cell->task - task,
			    (cell->start - time) >> (merged ? series->shift : 0), cell->kind,
			    cell->what, cell->count, merged || !length ? cell->value : 0);
		if (!merged)
			put_number(text, length);
		if (!merged && length)
			put_numbers(text, cell->cause, cell->other_task, cell->other_what);
		task = cell->task;
		time = cell->start;
	}
	return text;
}

/* kinds is NULL for cells of stacks. Otherwise it has each kind's new number plus 1, or 0. */
static json_t *pack_series(struct packer *packer, const struct series *whole, size_t limit,
			   const u32 *kinds)
{
	struct series series = { .limit = (size_t)(packer->scale * (double)limit) + 1,
				 .shift = whole->shift,
				 .least_exact_ns = whole->least_exact_ns };
	json_t *object = json_object();
	u64 first_bucket;

	for (size_t i = 0; i < whole->cells.count; i++) {
		struct cell cell = whole->cells.items[i];

		if (kinds && !kinds[cell.kind])
			continue;
		cell.task = packer->tasks[cell.task];
		cell.other_task = packer->tasks[cell.other_task];
		if (kinds) {
			cell.kind = kinds[cell.kind] - 1;
		} else {
			cell.what = pruning_node(&packer->pruning, cell.what);
			cell.other_what = pruning_node(&packer->pruning, cell.other_what);
		}
		series_add(&series, &cell);
	}
	array_sort(&series.cells, by_task_and_time);
	first_bucket = packer->base >> series.shift << series.shift;
	json_object_set_new(object, "bucket_ns",
			    json_integer(series.shift ? 1LL << series.shift : 0));
	json_object_set_new(object, "first_bucket_ns",
			    json_integer((s64)(first_bucket - packer->base)));
	json_object_set_new(object, "least_exact_ns", json_integer(series.least_exact_ns));
	set_numbers(object, "exact", encode(&series, false, packer->base));
	set_numbers(object, "merged", encode(&series, true, first_bucket));
	series_free(&series);
	return object;
}

/* Of the calls, only those that took the most time and were made often enough are shown. */
static bool is_shown(const struct html_page *page, const struct html_histogram *histogram)
{
	size_t longer = 0;

	for (size_t i = 0; i < page->histograms.count; i++) {
		const struct html_histogram *other = &page->histograms.items[i];

		longer += other->is_call && other->count >= LEAST_CALL_COUNT &&
			  other->total_ns > histogram->total_ns;
	}
	return histogram->is_call ? histogram->count >= LEAST_CALL_COUNT && longer < MAX_CALLS :
				    histogram->count > 0;
}

static void pack_latencies(struct packer *packer, json_t *data)
{
	const struct html_page *page = packer->page;
	g_autofree u32 *kinds = g_new0(u32, page->histograms.count + 1);
	json_t *titles = json_array();

	for (int calls = 0; calls < 2; calls++) {
		for (size_t i = 0; i < page->histograms.count; i++) {
			const struct html_histogram *histogram = &page->histograms.items[i];

			if (histogram->is_call != calls || !is_shown(page, histogram))
				continue;
			json_array_append_new(titles, html_text(histogram->title));
			kinds[i] = json_array_size(titles);
		}
	}
	json_object_set_new(data, "histograms", titles);
	json_object_set_new(data, "latencies",
			    pack_series(packer, &page->latencies, HTML_MAX_LATENCIES, kinds));
}

static void pack_tree(const struct pruning *pruning, json_t *data)
{
	g_autoptr(GHashTable) image_index = g_hash_table_new(g_str_hash, g_str_equal);
	json_t *names = json_array(), *images = json_array();
	GString *functions = g_string_new(NULL), *nodes = g_string_new(NULL);
	const struct tree *tree = &pruning->tree;

	for (size_t i = 0; i < tree->functions.count; i++) {
		const struct function *function = &tree->functions.items[i];
		size_t image = GPOINTER_TO_SIZE(g_hash_table_lookup(image_index, function->image));

		if (!image) {
			json_array_append_new(images, html_text(function->image));
			image = json_array_size(images);
			g_hash_table_insert(image_index, (void *)function->image,
					    GSIZE_TO_POINTER(image));
		}
		json_array_append_new(names, html_text(function->name));
		put_numbers(functions, function->kind, image - 1);
	}
	for (size_t i = 1; i < tree->nodes.count; i++)
		put_numbers(nodes, i - tree->nodes.items[i].parent, tree->nodes.items[i].function);
	json_object_set_new(data, "names", names);
	json_object_set_new(data, "images", images);
	set_numbers(data, "functions", functions);
	set_numbers(data, "nodes", nodes);
	json_object_set_new(data, "pruned", json_boolean(tree->has_cut));
}

static u64 earliest(const struct html_page *page)
{
	const struct series *all[] = { &page->times, &page->samples, &page->latencies };
	u64 first = ~0ULL;

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		if (all[i]->cells.count)
			first = min(first, all[i]->first);
	return first == ~0ULL ? 0 : first;
}

void html_pack(const struct html_page *page, double scale, json_t *data)
{
	g_autofree float *nodes = g_new0(float, page->tree.nodes.count);
	g_autofree double *tasks = g_new0(double, page->tasks.count);
	g_autofree u32 *numbers = g_new(u32, page->tasks.count);
	struct packer packer = { page, scale, .tasks = numbers, .base = earliest(page) };

	weigh(&page->times, nodes, tasks);
	weigh(&page->samples, nodes, tasks);
	pruning_start(&packer.pruning, &page->tree, nodes, (size_t)(scale * MAX_NODES) + 1,
		      (size_t)(scale * MAX_NAME_BYTES));
	json_object_set_new(data, "tasks", pack_tasks(&packer, tasks));
	json_object_set_new(data, "base_ns", json_sprintf("%llu", packer.base));
	json_object_set_new(data, "times",
			    pack_series(&packer, &page->times, HTML_MAX_TIMES, NULL));
	json_object_set_new(data, "samples",
			    pack_series(&packer, &page->samples, HTML_MAX_SAMPLES, NULL));
	pack_latencies(&packer, data);
	pack_tree(&packer.pruning, data);
	pruning_free(&packer.pruning);
}
