// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/switch_stacks.h"

#include <glib.h>

struct sampled_switch {
	u32 tid;
	u64 time;
	const struct user_stack *stack;
};

struct switch_stacks {
	u32 event;
	GArray *switches; /* by thread, then time */
	GHashTable *distinct; /* of GBytes, each a struct user_stack */
};

static int note_switch(void *context, const struct profile_sample *sample, struct err *err)
{
	const struct profile_stack *whole = &sample->stack;
	struct sampled_switch found = { whole->task->tid, sample->time };
	struct switch_stacks *stacks = context;
	struct user_stack *stack;
	GBytes *bytes, *known;
	size_t size;
	u32 first = 0;

	while (first < whole->depth && image_is_kernel(whole->frames[first]->symbol->image))
		first++;
	if (whole->event != stacks->event || first == whole->depth)
		return 0;
	size = (whole->depth - first) * sizeof(*stack->frames);
	stack = g_malloc0(sizeof(*stack) + size);
	stack->truncated = whole->truncated;
	stack->depth = whole->depth - first;
	memcpy(stack->frames, whole->frames + first, size);

	bytes = g_bytes_new_take(stack, sizeof(*stack) + size);
	known = g_hash_table_lookup(stacks->distinct, bytes);
	if (known)
		g_bytes_unref(bytes);
	else
		g_hash_table_add(stacks->distinct, bytes);
	found.stack = g_bytes_get_data(known ?: bytes, NULL);
	g_array_append_val(stacks->switches, found);
	return 0;
}

static int by_thread_and_time(const void *left, const void *right)
{
	const struct sampled_switch *a = left, *b = right;

	return compare(a->tid, b->tid) ?: compare(a->time, b->time);
}

int switch_stacks_load(struct switch_stacks **result, struct profile *profile, struct err *err)
{
	struct switch_stacks *stacks;
	u32 event = 0;
	int ret;

	*result = NULL;
	while (event < profile->events.count &&
	       strcmp(profile->events.items[event].name, "context-switches"))
		event++;
	if (event == profile->events.count)
		return 0;
	*result = stacks = g_new(struct switch_stacks, 1);
	stacks->event = event;
	stacks->switches = g_array_new(FALSE, FALSE, sizeof(struct sampled_switch));
	stacks->distinct = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						 (GDestroyNotify)g_bytes_unref, NULL);
	ret = profile_scan(profile, note_switch, stacks, err);
	g_array_sort(stacks->switches, by_thread_and_time);
	return ret;
}

void switch_stacks_free(struct switch_stacks *stacks)
{
	if (!stacks)
		return;
	g_array_unref(stacks->switches);
	g_hash_table_unref(stacks->distinct);
	g_free(stacks);
}

const struct user_stack *switch_stacks_find(const struct switch_stacks *stacks, u32 tid, u64 from,
					    u64 to)
{
	const struct sampled_switch *all = (const void *)stacks->switches->data,
				    key = { tid, from };
	u32 low = 0, high = stacks->switches->len;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (by_thread_and_time(&all[middle], &key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == stacks->switches->len || all[low].tid != tid || all[low].time > to)
		return NULL;
	return all[low].stack;
}
