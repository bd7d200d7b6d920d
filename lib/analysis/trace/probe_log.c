// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/probe_log.h"

#include "analysis/trace/state.h"
#include "recording/sample.h"

struct logged_stack {
	struct trace_stack stack;
	u64 words[];
};

static u64 call_key(s32 tid, u64 start, u64 probe)
{
	return hash_mix(hash_mix(hash_mix(1, tid), start), probe);
}

static void take_stack(struct probe_log *log, const struct rec_sample *sample)
{
	struct sample_section call = sample_section(sample, SECTION_PROBE);
	size_t size = sample->depth * sizeof(u64);
	u64 key = hash_bytes(hash_mix(sample->h.pid, sample->h.flags), sample->words, size);
	struct logged_stack *logged = map_get_pointer(&log->stacks, key);

	if (call.count < 2 || !sample->depth)
		return;
	if (!logged) {
		logged = g_malloc(sizeof(*logged) + size);
		logged->stack = (struct trace_stack){ log->stacks.count, sample->h.pid,
						      sample->h.time, rec_sample_stack(sample),
						      sample->h.flags & REC_SAMPLE_UNWOUND };
		logged->stack.stored.words = memcpy(logged->words, sample->words, size);
		must(map_set_pointer(&log->stacks, key, logged));
	}
	must(map_set_pointer(&log->stack_of_call,
			     call_key(sample->h.tid, call.words[0], call.words[1]),
			     &logged->stack));
}

void probe_log_take(struct probe_log *log, const struct rec_header *record)
{
	const struct rec_probe_call *call = (const void *)record;

	if (record->type == REC_PROBE_STACK)
		take_stack(log, (const void *)record);
	else if (record->type == REC_PROBE_CALL && call->probe <= G_MAXUINT16)
		*array_push(&log->calls) =
			(struct logged_call){ record->time, call->start, record->tid, call->probe,
					      record->flags };
}

static int by_end(const void *left, const void *right)
{
	const struct logged_call *a = left, *b = right;

	return compare(a->end, b->end) ?: compare(a->tid, b->tid) ?: compare(b->start, a->start);
}

void probe_log_sort(struct probe_log *log)
{
	array_sort(&log->calls, by_end);
}

void probe_log_free(struct probe_log *log)
{
	map_for_each(&log->stacks, slot)
		g_free(slot->pointer);
	map_free(&log->stacks);
	map_free(&log->stack_of_call);
	array_free(&log->calls);
}

void probe_log_feed(struct probe_log *log, struct trace *trace)
{
	const struct logged_call *logged = &log->calls.items[log->next++];
	struct trace_probe_call call = {
		.probe = logged->probe,
		.flags = logged->flags,
		.start = logged->start,
		.end = logged->end,
		.stack = map_get_pointer(&log->stack_of_call,
					 call_key(logged->tid, logged->start, logged->probe)),
	};

	trace_probe_call(trace, logged->tid, &call);
}
