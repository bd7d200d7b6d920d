// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/html/tree.h"

#include <stdint.h>

#include "base/must.h"
#include "render/html/html.h"

#define MAX_NODES 3000000
#define RARE_FUNCTIONS "[rare functions]"
/* What a function takes in the page besides its name. */
#define FUNCTION_BYTES 12
/* Positive floats sort as their bits do, and the top 16 tell apart weights that differ by 1 %. */
#define WEIGHT_CLASSES (1 << 16)

static u32 find_function(struct tree *tree, struct function function)
{
	char *key = g_strdup_printf("%d %s\n%s", function.kind, tree->by_name ? "" : function.image,
				    function.name);
	u32 after = GPOINTER_TO_UINT(g_hash_table_lookup(tree->function_index, key));

	if (after) {
		g_free(key);
		return after - 1;
	}
	*array_push(&tree->functions) = function;
	g_hash_table_insert(tree->function_index, key, GUINT_TO_POINTER(tree->functions.count));
	return tree->functions.count - 1;
}

static u32 function_of_symbol(struct tree *tree, const struct symbol *symbol, bool inlined)
{
	u32 function = map_get(&tree->symbols, (uintptr_t)symbol);
	enum function_kind kind = inlined			 ? FUNCTION_INLINED :
				  image_is_kernel(symbol->image) ? FUNCTION_KERNEL :
								   FUNCTION_USER;

	if (!function) {
		function = find_function(
			tree, (struct function){ symbol->name, symbol->image->path, kind });
		must(map_set(&tree->symbols, (uintptr_t)symbol, function));
	}
	return function;
}

static u32 child_of(struct tree *tree, u32 parent, u32 function)
{
	u64 key = (u64)parent << 32 | function;
	u32 child = map_get(&tree->children, key);

	if (!child) {
		child = tree->nodes.count;
		*array_push(&tree->nodes) = (struct node){ parent, function };
		must(map_set(&tree->children, key, child));
	}
	return child;
}

static u32 pseudo_function(struct tree *tree, const char *name)
{
	return find_function(tree, (struct function){ name, "", FUNCTION_USER });
}

static u32 pruned_leaf(struct tree *tree, u32 anchor, u32 function)
{
	tree->has_cut = true;
	if (!tree->pruned_function)
		tree->pruned_function = pseudo_function(tree, TREE_PRUNED);
	return child_of(tree, child_of(tree, anchor, tree->pruned_function), function);
}

void tree_init(struct tree *tree)
{
	*tree = (struct tree){
		.function_index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	*array_push(&tree->functions) = (struct function){ "all", "", FUNCTION_TASK };
	array_push(&tree->nodes);
}

void tree_seal(struct tree *tree)
{
	map_free(&tree->symbols);
	map_free(&tree->children);
	map_free(&tree->recent_stacks);
}

void tree_free(struct tree *tree)
{
	tree_seal(tree);
	g_hash_table_unref(tree->function_index);
	array_free(&tree->functions);
	array_free(&tree->nodes);
}

static u32 task_node(struct tree *tree, const struct profile_task *task)
{
	u32 function = map_get(&tree->symbols, (uintptr_t)task);

	if (!function) {
		function = find_function(tree, (struct function){ task->comm, "", FUNCTION_TASK });
		must(map_set(&tree->symbols, (uintptr_t)task, function));
	}
	return child_of(tree, 0, function);
}

static u32 add_frames(struct tree *tree, const struct export *export,
		      const struct profile_stack *stack)
{
	struct symbols *symbols = export->profile->input->symbols;
	u32 node = tree->by_name ? 0 : task_node(tree, stack->task);

	if (stack->calls.truncated)
		node = child_of(tree, node,
				function_of_symbol(
					tree, symbols_pseudo(symbols, CALL_STACK_TRUNCATED)->symbol,
					false));
	for (u32 i = stack->calls.depth; i--;) {
		const struct location *location = stack->calls.frames[i];
		const struct source_frame *source = NULL;
		u32 function = function_of_symbol(tree, location->symbol, false), count = 1;

		if (i && tree->nodes.count >= MAX_NODES &&
		    !map_get(&tree->children, (u64)node << 32 | function))
			return pruned_leaf(
				tree, node,
				function_of_symbol(tree, stack->calls.frames[0]->symbol, false));
		node = child_of(tree, node, function);
		if (!export->no_inline)
			source = symbols_source(symbols, location, &count);
		while (--count)
			node = child_of(tree, node,
					function_of_symbol(tree, source[count - 1].symbol, true));
	}
	return node;
}

u32 tree_add(struct tree *tree, const struct export *export, const struct profile_stack *stack)
{
	u64 key = hash_mix(stack->calls.truncated, (uintptr_t)stack->task);
	u32 node;

	for (u32 i = 0; i < stack->calls.depth; i++)
		key = hash_mix(key, (uintptr_t)stack->calls.frames[i]);
	node = map_get(&tree->recent_stacks, key);
	if (!node) {
		node = add_frames(tree, export, stack);
		map_remember(&tree->recent_stacks, key, node);
	}
	return node;
}

static int by_weight(const void *left, const void *right, void *weights)
{
	u32 a = *(const u32 *)left, b = *(const u32 *)right;

	return compare(((double *)weights)[b], ((double *)weights)[a]) ?: compare(a, b);
}

/* The numbers below count, the heaviest first. */
static u32 *rank(double *weights, size_t count)
{
	u32 *order = g_new(u32, count);

	for (u32 i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), by_weight, weights);
	return order;
}

/* The heaviest functions come first, since small numbers take fewer characters. */
static void keep_functions(struct pruning *pruning, const float *totals, size_t max_bytes)
{
	const struct tree *whole = pruning->whole;
	g_autofree double *weights = g_new0(double, whole->functions.count);
	g_autofree u32 *order = NULL;
	size_t bytes = 0;

	for (size_t i = 1; i < whole->nodes.count; i++)
		weights[whole->nodes.items[i].function] += totals[i];
	order = rank(weights, whole->functions.count);
	for (size_t i = 0; i < whole->functions.count; i++) {
		const struct function *function = &whole->functions.items[order[i]];

		if (!order[i])
			continue;
		bytes += strnlen(function->name, HTML_MAX_TEXT) + FUNCTION_BYTES;
		pruning->tree.has_cut |= bytes > max_bytes;
		pruning->functions[order[i]] =
			bytes > max_bytes ? pseudo_function(&pruning->tree, RARE_FUNCTIONS) :
					    find_function(&pruning->tree, *function);
	}
}

static u32 class_of(float weight)
{
	u32 bits;

	memcpy(&bits, &weight, sizeof(bits));
	return bits >> 16;
}

/* A parent weighs at least as much as its child and comes before it, so it is kept first. */
static void keep_nodes(struct pruning *pruning, const float *totals, size_t room)
{
	g_autofree u32 *sizes = g_new0(u32, WEIGHT_CLASSES);
	size_t count = pruning->whole->nodes.count;
	u32 least = WEIGHT_CLASSES - 1;

	for (size_t i = 0; i < count; i++)
		sizes[class_of(totals[i])]++;
	for (; least && sizes[least] <= room; least--)
		room -= sizes[least];
	for (size_t i = 0; i < count; i++) {
		bool is_marginal = class_of(totals[i]) == least && room;

		pruning->kept[i] = class_of(totals[i]) > least || is_marginal;
		room -= is_marginal;
	}
}

void pruning_start(struct pruning *pruning, const struct tree *whole, float *weights,
		   size_t max_nodes, size_t max_name_bytes)
{
	size_t count = whole->nodes.count;

	*pruning = (struct pruning){
		.whole = whole,
		.functions = g_new0(u32, whole->functions.count),
		.anchors = g_new0(u32, count),
		.kept = g_new0(bool, count),
	};
	tree_init(&pruning->tree);
	pruning->tree.by_name = whole->by_name;
	pruning->tree.has_cut = whole->has_cut;
	/* Ties are broken by hash, so that every phase of the run keeps some of its rare stacks. */
	for (size_t i = 0; i < count; i++)
		weights[i] *= 1 + (float)(u8)hash_mix(0, i) / 1024;
	for (size_t i = count; --i;)
		weights[whole->nodes.items[i].parent] += weights[i];
	keep_functions(pruning, weights, max_name_bytes);
	keep_nodes(pruning, weights, max_nodes);
	for (size_t i = 1; i < count; i++) {
		const struct node *node = &whole->nodes.items[i];

		pruning->anchors[i] = pruning->anchors[node->parent];
		if (pruning->kept[i])
			pruning->anchors[i] = child_of(&pruning->tree, pruning->anchors[i],
						       pruning->functions[node->function]);
	}
}

u32 pruning_node(struct pruning *pruning, u32 node)
{
	const struct node *nodes = pruning->whole->nodes.items;
	struct tree *tree = &pruning->tree;
	u32 leaf = node, function;

	pruning->tree.has_cut |= !pruning->kept[node];
	while (pruning->whole->functions.items[nodes[leaf].function].kind == FUNCTION_INLINED)
		leaf = nodes[leaf].parent;
	if (pruning->kept[leaf])
		return pruning->anchors[node];
	function = pruning->functions[nodes[leaf].function];
	if (pruning->kept[nodes[leaf].parent])
		return child_of(tree, pruning->anchors[leaf], function);
	return pruned_leaf(tree, pruning->anchors[leaf], function);
}

void pruning_free(struct pruning *pruning)
{
	tree_free(&pruning->tree);
	g_free(pruning->functions);
	g_free(pruning->anchors);
	g_free(pruning->kept);
}
