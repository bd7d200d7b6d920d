/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_HTML_TREE_H
#define OPKI_RENDER_HTML_TREE_H

/* The call tree that all of a page's stacks share, and its pruning to a size that fits. */
#include <glib.h>

#include "render/export/export.h"

#define TREE_PRUNED "[pruned frames]"

/* script/model.js has the same numbers. */
enum function_kind {
	FUNCTION_TASK,
	FUNCTION_USER,
	FUNCTION_KERNEL,
	FUNCTION_INLINED, /* its own cost counts as its caller's, as in opreport */
};

struct function {
	const char *name;
	const char *image;
	enum function_kind kind;
};

/* A node comes after its parent. Node 0 is the root, and stands for no stack. */
struct node {
	u32 parent;
	u32 function;
};

struct tree {
	ARRAY(struct function) functions; /* the first is the root's */
	ARRAY(struct node) nodes;
	bool by_name; /* for a comparison: tasks and binaries do not tell functions apart */

	bool has_cut; /* some stacks have TREE_PRUNED in place of their middle frames */

	GHashTable *function_index;
	u32 pruned_function;
	struct map symbols;
	struct map children;
	struct map recent_stacks; /* the leaf of each */
};

void tree_init(struct tree *tree);
void tree_free(struct tree *tree);
/* Frees what only tree_add() needs. */
void tree_seal(struct tree *tree);
/*
 * Returns the node of the stack's leaf. The export's profile must outlive the tree. Once the tree
 * is very large, a new stack keeps only its leaf and the part that is already there.
 */
u32 tree_add(struct tree *tree, const struct export *export, const struct profile_stack *stack);

struct pruning {
	struct tree tree;

	const struct tree *whole;
	u32 *functions; /* by the whole tree's function */
	u32 *anchors; /* by its node: the nearest one that is kept, in the pruned tree */
	bool *kept;
};

/* Keeps the nodes and names that weigh most. weights has each node's own, and is overwritten. */
void pruning_start(struct pruning *pruning, const struct tree *whole, float *weights,
		   size_t max_nodes, size_t max_name_bytes);
/* A stack that is cut keeps its leaf, so that every function's own cost stays exact. */
u32 pruning_node(struct pruning *pruning, u32 node);
void pruning_free(struct pruning *pruning);

#endif
