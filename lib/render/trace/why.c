// SPDX-License-Identifier: GPL-2.0-or-later
/* The chain of wakers: a verdict, where the time went in the end, and the tree that shows how. */
#include "render/trace/page.h"

/* Text leaves out the branches below this share of the task's time. */
#define MIN_SHARE_SHOWN 0.02
/* Past this share of the task's time, children's overlap makes the chain of wakers misleading. */
#define MISLEADING_SHARE 0.1
#define BRANCHES_SHOWN 4
#define WAKER_FRAMES_SHOWN 4
#define PHRASE_SIZE 192
/* About that of the columns before the phrase, so that a stack stands under its phrase. */
#define FIGURES_WIDTH 23

/* A node with what is needed to print it. */
struct branch {
	const struct why_node *node;
	u64 whole_ns;
	unsigned int hop;
	bool same_stack; /* as its parent, which text then does not repeat */
};

typedef ARRAY(struct branch) branch_array;

/* A user knows the program's own functions, so the innermost frame outside the kernel is named. */
static const char *describe_run(const struct row *row, const struct why_node *node,
				char phrase[PHRASE_SIZE])
{
	struct trace_frames frames;
	bool in_call;

	trace_frames_of(&frames, page_of(row)->report->symbols, node->stack);
	if (!frames.count)
		return "ran";
	in_call = frames.in_kernel && frames.in_kernel < frames.count;
	snprintf(phrase, PHRASE_SIZE, "ran%s in %s%s", node->samples ? "" : ", usually",
		 in_call ? "the kernel for " : "", frames.names[in_call ? frames.in_kernel : 0]);
	return phrase;
}

/* "waited for disk /dev/sda" */
static const char *describe(const struct row *row, const struct why_node *node,
			    char phrase[PHRASE_SIZE])
{
	const char *disk = ki_names_disk(page_of(row)->report->names, node->dev);

	if (node->state == TRACE_RUN)
		return describe_run(row, node, phrase);
	if (node->state == TRACE_RUNQ)
		return node->held ? "was throttled" : "queued for a CPU";
	if (node->state == TRACE_UNKNOWN)
		return "is unaccounted for";
	if (node->cause == CAUSE_TASK)
		snprintf(phrase, PHRASE_SIZE, "waited for %s", trace_task_label(node->waker).text);
	else if (node->cause == CAUSE_DISK)
		snprintf(phrase, PHRASE_SIZE, "waited for disk %s",
			 disk ?: trace_dev_text(node->dev).text);
	else
		return trace_sleep_phrase(node->cause);
	return phrase;
}

static void cells_node(struct row *row, const struct branch *branch, bool with_stack)
{
	const struct why_node *node = branch->node;
	char phrase[PHRASE_SIZE], line[2 * PHRASE_SIZE];

	cell_id(row, "tid", NULL, node->task->tid);
	cell_name(row, "comm", NULL, node->task->comm);
	cell_text(row, "state", NULL, trace_state_names[node->state]);
	cell_bool(row, "throttled", NULL, node->held);
	cell_text(row, "cause", NULL, trace_cause_names[node->cause]);
	cell_count_if(row, "waker_tid", NULL, node->waker, node->waker ? node->waker->tid : 0);
	cell_text(row, "dev", NULL,
		  node->cause == CAUSE_DISK ? trace_dev_text(node->dev).text : NULL);
	cell_ns(row, "total_ns", "TIME", node->total_ns);
	cell_percent(row, "percent", "SHARE", node->total_ns, branch->whole_ns);
	cell_count(row, "count", "TIMES", node->count);
	cell_count(row, "samples", NULL, node->samples);
	snprintf(line, sizeof(line), "%*s%s%s %s", 2 * branch->hop, "", branch->hop ? "while " : "",
		 trace_task_label(node->task).text, describe(row, node, phrase));
	cell_text(row, NULL, "", line);
	if (with_stack)
		cell_stack_at(row, node->stack, FIGURES_WIDTH + 2 * branch->hop);
}

static void fill_end(struct row *row, const void *item)
{
	cells_node(row, item, row_format(row) != TABLE_TEXT);
}

static void cell_waker_stack(struct row *row, const struct branch *branch)
{
	struct trace_frames frames;
	bool is_text = row_format(row) == TABLE_TEXT;

	trace_frames_of(&frames, page_of(row)->report->symbols, branch->node->waker_stack);
	if (is_text && frames.count) {
		g_autofree char *first = g_strconcat("woken from ", frames.names[0], NULL);

		frames.names[0] = first;
		cell_words_at(row, NULL, " < ", frames.names,
			      min(frames.count, (size_t)WAKER_FRAMES_SHOWN),
			      FIGURES_WIDTH + 2 * branch->hop);
	} else if (!is_text) {
		cell_words(row, "waker_stack", " < ", frames.names, frames.count);
	}
}

static void fill_link(struct row *row, const void *item)
{
	const struct branch *branch = item;

	cell_count(row, "hop", NULL, branch->hop);
	cells_node(row, branch, !branch->same_stack || row_format(row) != TABLE_TEXT);
	cell_waker_stack(row, branch);
}

static int by_time(const void *first, const void *second)
{
	const struct branch *a = first, *b = second;

	return compare(b->node->total_ns, a->node->total_ns) ?: compare(a->node->id, b->node->id);
}

static branch_array sorted(const why_nodes *nodes, u64 whole_ns, unsigned int hop)
{
	branch_array branches = { 0 };

	for (size_t i = 0; i < nodes->count; i++)
		*array_push(&branches) = (struct branch){ nodes->items[i], whole_ns, hop };
	array_sort(&branches, by_time);
	return branches;
}

/* Lists the tree depth first, each node's heaviest child first. */
static void flatten(struct row *row, branch_array *chain, const struct branch *parent,
		    unsigned int hop)
{
	branch_array children = sorted(&parent->node->children, parent->whole_ns, hop);
	size_t top = page_of(row)->view->table.top;
	bool pruned = !top && row_format(row) == TABLE_TEXT;

	if (pruned)
		top = hop ? BRANCHES_SHOWN : 2 * BRANCHES_SHOWN;
	for (size_t i = 0; i < min(children.count, top ?: children.count); i++) {
		struct branch *child = &children.items[i];

		child->same_stack = child->node->stack == parent->node->stack;
		if (pruned && child->node->total_ns < MIN_SHARE_SHOWN * child->whole_ns)
			break;
		*array_push(chain) = *child;
		flatten(row, chain, child, hop + 1);
	}
	array_free(&children);
}

/* A sleep with no wakeup is a task with nothing to do, which seldom is what the user asks about. */
static const struct why_node *heaviest(const why_nodes *nodes)
{
	const struct why_node *best = NULL;

	for (size_t i = 0; i < nodes->count; i++) {
		const struct why_node *node = nodes->items[i];
		bool idle = node->state == TRACE_SLEEP && node->cause == CAUSE_NONE;
		bool best_idle = best && best->state == TRACE_SLEEP && best->cause == CAUSE_NONE;

		if (!best || (idle == best_idle ? node->total_ns > best->total_ns : best_idle))
			best = node;
	}
	return best;
}

static char *verdict(const struct row *row, const struct why *why)
{
	const struct why_node *first = heaviest(&why->root.children), *end = heaviest(&why->ends);
	char phrase[PHRASE_SIZE], *text = NULL;
	u64 told_ns = 0;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	fprintf(out, "For %s of its %s, %s", format_ns(first->total_ns).text,
		format_ns(why->root.total_ns).text, trace_task_label(first->task).text);
	for (const struct why_node *node = first; node; node = heaviest(&node->children)) {
		told_ns = node->total_ns;
		if (node == first)
			fprintf(out, " %s", describe(row, node, phrase));
		else
			fprintf(out, ", which %s (%s)", describe(row, node, phrase),
				format_ns(node->total_ns).text);
	}
	fputc('.', out);
	if (end->task != first->task && end->total_ns > told_ns)
		fprintf(out, " By all paths, it waited %s while %s %s.",
			format_ns(end->total_ns).text, trace_task_label(end->task).text,
			describe(row, end, phrase));
	if ((double)why->overlap_ns > MISLEADING_SHARE * (double)why->root.total_ns)
		fputs(" But its children ran side by side, and each sleep is put down to the child "
		      "that happened to end it: 'likireport critical-path' shows which set the wall "
		      "time.",
		      out);
	fclose(out);
	return text;
}

static void fill_why(struct row *row, const void *item)
{
	static const struct table ends_table = {
		.key = "causes",
		.title = "Where its time went in the end",
		.fill = fill_end,
		.item_size = sizeof(struct branch),
		.text_rows = NESTED_ROWS,
	};
	static const struct table chain_table = {
		.key = "chain",
		.title = "The chain of wakers",
		.fill = fill_link,
		.item_size = sizeof(struct branch),
		.whole = true,
	};
	const struct why *why = item;
	branch_array ends = sorted(&why->ends, why->root.total_ns, 0), chain = { 0 };
	__auto_free char *text = verdict(row, why);

	flatten(row, &chain, &(struct branch){ &why->root, why->root.total_ns }, 0);
	page_open(row);
	cell_signed(row, "tid", NULL, why->tid);
	cell_ns(row, "span_ns", NULL, why->root.total_ns);
	cell_text(row, "verdict", NULL, text);
	row_heading(row, "Why");
	row_note(row, "  %s", text ?: "");
	if (row_format(row) != TABLE_CSV || page_of(row)->view->table.list)
		row_list(row, &ends_table, ends.items, ends.count);
	row_list(row, &chain_table, chain.items, chain.count);
	array_free(&ends);
	array_free(&chain);
}

int trace_render_why(FILE *out, const struct trace_view *view, const struct trace_report *report,
		     const struct why *why, struct err *err)
{
	return page_render(out, view, report, fill_why, why, err);
}
