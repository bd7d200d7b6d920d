/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_EXPORT_FLAME_H
#define OPKI_RENDER_EXPORT_FLAME_H

/* Flame graphs for the page: call trees, pruned to a size that a browser takes in its stride. */
#include <glib.h>
#include <jansson.h>

#include "render/export/export.h"

/* The names of the frames in all of a page's graphs, each once. */
struct flame_names {
	GHashTable *positions;
	json_t *list;
};

void flame_names_init(struct flame_names *names);
void flame_names_free(struct flame_names *names);

/*
 * The tree of the stacks whose event is from first_event to last_event, as a flat list in
 * preorder, with five numbers a node: depth, name, enum flame_kind, value, and the part of the
 * value that belongs to first_event. What is pruned stays in its parent's value.
 */
json_t *flame_graph(const struct export *export, u32 first_event, u32 last_event, size_t most_nodes,
		    struct flame_names *names);

enum flame_kind {
	FLAME_TASK,
	FLAME_USER,
	FLAME_KERNEL
};

/* A JSON string of foreign text, made safe and cut to a length that can be shown. */
json_t *page_text(const char *text);

#endif
