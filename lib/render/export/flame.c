// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/export/flame.h"

#include "base/text.h"
#include "base/must.h"

#define LONGEST_TEXT 1024
#define LONGEST_NAME 160

struct node {
	const char *name;
	enum flame_kind kind;
	u32 depth;
	u32 first_child, next_sibling; /* 0 for none, as the root is neither */
	u64 value, first_event_value;
};

struct tree {
	GArray *nodes;
	GHashTable *name_ids;
	struct map children; /* parent, name and kind: child */
};

json_t *page_text(const char *text)
{
	char safe[LONGEST_TEXT];

	return json_string(text_safe(safe, sizeof(safe), text ?: ""));
}

void flame_names_init(struct flame_names *names)
{
	names->positions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	names->list = json_array();
}

void flame_names_free(struct flame_names *names)
{
	g_hash_table_unref(names->positions);
	json_decref(names->list);
}

static size_t name_position(struct flame_names *names, const char *name)
{
	size_t after = GPOINTER_TO_SIZE(g_hash_table_lookup(names->positions, name));
	char safe[LONGEST_NAME];

	if (!after) {
		json_array_append_new(names->list,
				      json_string(text_safe(safe, sizeof(safe), name)));
		after = json_array_size(names->list);
		g_hash_table_insert(names->positions, g_strdup(name), GSIZE_TO_POINTER(after));
	}
	return after - 1;
}

static struct node *node_at(const struct tree *tree, u32 index)
{
	return &g_array_index(tree->nodes, struct node, index);
}

static u32 child_of(struct tree *tree, u32 parent, const char *name, enum flame_kind kind)
{
	u32 id = GPOINTER_TO_UINT(g_hash_table_lookup(tree->name_ids, name));
	u64 key;
	u32 child;

	if (!id) {
		id = g_hash_table_size(tree->name_ids) + 1;
		g_hash_table_insert(tree->name_ids, (void *)name, GUINT_TO_POINTER(id));
	}
	key = (u64)parent << 32 | id << 2 | kind;
	child = map_get(&tree->children, key);
	if (!child) {
		struct node *above = node_at(tree, parent);
		struct node node = {
			.name = name,
			.kind = kind,
			.depth = above->depth + 1,
			.next_sibling = above->first_child,
		};

		child = above->first_child = tree->nodes->len;
		g_array_append_val(tree->nodes, node);
		must(map_set(&tree->children, key, child));
	}
	return child;
}

static void charge(struct node *node, u64 value, bool is_first_event)
{
	node->value += value;
	node->first_event_value += is_first_event ? value : 0;
}

static void add_stack(const struct export *export, struct tree *tree,
		      const struct profile_stack *stack, bool is_first_event)
{
	struct export_frame frames[EXPORT_MAX_FRAMES];
	u32 depth = export_frames(export, stack, frames);
	u32 at = child_of(tree, 0, stack->task->comm, FLAME_TASK);
	u64 cost = profile_cost(export->profile, stack);

	charge(node_at(tree, 0), cost, is_first_event);
	charge(node_at(tree, at), cost, is_first_event);
	for (u32 i = 0; i < depth; i++) {
		const struct location *location = frames[i].location;
		bool kernel = location && image_is_kernel(location->symbol->image);

		at = child_of(tree, at, frames[i].name, kernel ? FLAME_KERNEL : FLAME_USER);
		charge(node_at(tree, at), cost, is_first_event);
	}
}

static int by_value_downwards(const void *a, const void *b)
{
	return compare(*(const u64 *)b, *(const u64 *)a);
}

/* The least value that leaves no more than most_nodes. No child is wider than its parent. */
static u64 least_value(const struct tree *tree, size_t most_nodes)
{
	g_autofree u64 *values = NULL;

	if (tree->nodes->len <= most_nodes)
		return 1;
	values = g_new(u64, tree->nodes->len);
	for (u32 i = 0; i < tree->nodes->len; i++)
		values[i] = node_at(tree, i)->value;
	qsort(values, tree->nodes->len, sizeof(*values), by_value_downwards);
	return values[most_nodes] + 1;
}

static void list_nodes(const struct tree *tree, const struct node *node, u64 least,
		       struct flame_names *names, json_t *list)
{
	u64 numbers[] = { node->depth, name_position(names, node->name), node->kind, node->value,
			  node->first_event_value };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		json_array_append_new(list, json_integer(numbers[i]));
	for (u32 i = node->first_child; i; i = node_at(tree, i)->next_sibling)
		if (node_at(tree, i)->value >= least)
			list_nodes(tree, node_at(tree, i), least, names, list);
}

json_t *flame_graph(const struct export *export, u32 first_event, u32 last_event, size_t most_nodes,
		    struct flame_names *names)
{
	const struct profile *profile = export->profile;
	struct tree tree = { g_array_new(FALSE, FALSE, sizeof(struct node)),
			     g_hash_table_new(g_str_hash, g_str_equal) };
	struct node root = { .name = "all", .kind = FLAME_TASK };
	json_t *list = json_array();

	g_array_append_val(tree.nodes, root);
	for (size_t i = 0; i < profile->stacks.count; i++) {
		const struct profile_stack *stack = &profile->stacks.items[i];

		if (stack->event >= first_event && stack->event <= last_event)
			add_stack(export, &tree, stack, stack->event == first_event);
	}
	list_nodes(&tree, node_at(&tree, 0), least_value(&tree, most_nodes), names, list);
	g_array_free(tree.nodes, TRUE);
	g_hash_table_unref(tree.name_ids);
	map_free(&tree.children);
	return list;
}
