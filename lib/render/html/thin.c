// SPDX-License-Identifier: GPL-2.0-or-later
/* Bounds a page's memory while its samples are read, by pruning the rarest stacks so far. */
#include <stdint.h>

#include "render/html/html.h"

/* In nodes: more than fit in a page, so that no stack is cut here that the page could show. */
#define MAX_SIZE 2400000
#define NODES_PER_CELL 2
#define LEAST_NODES 1000

static size_t size_of(const struct html_page *page)
{
	return page->tree.nodes.count + NODES_PER_CELL * page->samples.cells.count;
}

static void prune(struct html_page *page, size_t max_nodes)
{
	g_autofree float *weights = g_new0(float, page->tree.nodes.count);
	struct cell *cells = page->samples.cells.items;
	struct tree whole = page->tree;
	struct pruning pruning;

	for (size_t i = 0; i < page->samples.cells.count; i++)
		if (cells[i].kind >= SAMPLE_EVENT)
			weights[cells[i].what] += (float)cells[i].count;
	tree_seal(&whole);
	pruning_start(&pruning, &whole, weights, max_nodes, SIZE_MAX);
	for (size_t i = 0; i < page->samples.cells.count; i++)
		if (cells[i].kind >= SAMPLE_EVENT)
			cells[i].what = pruning_node(&pruning, cells[i].what);
	page->tree = pruning.tree;
	pruning.tree = whole;
	pruning_free(&pruning);
	series_refit(&page->samples, HTML_MAX_SAMPLES);
}

void html_thin(struct html_page *page)
{
	size_t max_nodes = page->tree.nodes.count;

	/* Pruning does not help when it is the tasks or the functions that are so many. */
	if (size_of(page) < max((size_t)MAX_SIZE, 2 * page->least_thinned))
		return;
	do {
		max_nodes /= 3;
		prune(page, max(max_nodes, (size_t)LEAST_NODES));
	} while (size_of(page) > MAX_SIZE / 2 && max_nodes > LEAST_NODES);
	page->least_thinned = size_of(page);
}
