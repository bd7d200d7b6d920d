// SPDX-License-Identifier: GPL-2.0-or-later
/* Who had the CPU while a task waited for it. Each CPU keeps its slices since it was last idle. */
#include "analysis/trace/state.h"

#define MAX_SLICES_KEPT 8192

void rivals_note_slice(struct trace *trace, struct tracked_cpu *cpu, u64 end)
{
	typeof(cpu->slices) *slices = &cpu->slices;
	struct tracked_task *task = cpu->task;

	if (!cpu->tid) {
		slices->count = 0;
		return;
	}
	/* A filtered trace leaves out the switches between tasks that it does not follow. */
	if (!task && trace_is_filtered(trace) && trace->blind_until <= cpu->slice_start)
		task = &trace->untraced;
	if (!task || end <= cpu->slice_start)
		return;
	if (slices->count == MAX_SLICES_KEPT) {
		slices->count /= 2;
		memcpy(slices->items, slices->items + slices->count,
		       slices->count * sizeof(*slices->items));
	}
	*array_push(slices) = (struct cpu_slice){ cpu->slice_start, end, task };
}

static void add_rival(struct rivals *rivals, const struct tracked_task *task, u64 ns)
{
	size_t i = 0;

	while (i < rivals->count && rivals->items[i].task != task)
		i++;
	if (i == rivals->count)
		rivals->items[rivals->count++] = (struct rival){ task };
	rivals->items[i].ns += ns;
}

/* The first slice that ends after `time`, or the end of the list. */
static const struct cpu_slice *slice_after(const struct cpu_slice *slices, size_t count, u64 time)
{
	while (count) {
		size_t half = count / 2;

		if (slices[half].end > time) {
			count = half;
		} else {
			slices += half + 1;
			count -= half + 1;
		}
	}
	return slices;
}

/*
 * With a long queue, exact shares would cost time in proportion to its length at every switch. So a
 * wait of many slices is looked at in MAX_RIVALS evenly spaced instants.
 */
static void sample_slices(struct rivals *rivals, const struct tracked_cpu *cpu, u64 from)
{
	const struct cpu_slice *slice = cpu->slices.items, *end = slice + cpu->slices.count;
	u64 step = (end[-1].end - from) / MAX_RIVALS;

	for (u64 i = 0, time = from + step / 2; i < MAX_RIVALS; i++, time += step) {
		slice = slice_after(slice, end - slice, time);
		if (slice->start <= time)
			add_rival(rivals, slice->task, step);
	}
}

void rivals_find(struct rivals *rivals, const struct trace *trace, const struct tracked_cpu *cpu,
		 const struct tracked_task *waiter)
{
	const struct cpu_slice *slices = cpu->slices.items;
	size_t count = cpu->slices.count;
	u64 from = waiter->since, present = max(from, cpu->slice_start);

	if (count > MAX_RIVALS && slices[count - MAX_RIVALS - 1].end > from)
		sample_slices(rivals, cpu, from);
	else
		for (; count && slices[count - 1].end > from; count--)
			add_rival(rivals, slices[count - 1].task,
				  slices[count - 1].end - max(slices[count - 1].start, from));
	/* The waiter was pulled away from this CPU, whose present slice has not ended. */
	if (cpu->task && present < trace->now)
		add_rival(rivals, cpu->task, trace->now - present);
}

const struct trace_task *rivals_longest(const struct rivals *rivals)
{
	const struct rival *best = NULL;

	for (size_t i = 0; i < rivals->count; i++)
		if (!best || rivals->items[i].ns > best->ns)
			best = &rivals->items[i];
	return best ? &best->task->pub : NULL;
}
