// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/calls.h"

#include <signal.h>

/* The kernel probes no return beyond this depth. */
#define MAX_OPEN_CALLS 64
/* A return pops its address, and in 32-bit code perhaps arguments. */
#define MAX_POPPED 64
#define PAGE_BYTES 4096
/* Two events at one instruction are this near in time, and in the thread's list of calls. */
#define SAME_HIT_NS NS_PER_MS
#define NEAR_CALLS 2
#define OPEN (~0ULL)

struct call {
	u64 start, end;
	u64 slot, return_address;
	u32 probe;
	u32 outer; /* the index of the latest call that was open at its start, plus one */
	bool is_nested;
};

struct thread {
	s32 pid, tid;
	ARRAY(struct call) calls; /* by start */
	u32 open[MAX_OPEN_CALLS], open_count;
	bool was_missed;
};

/* A probed call returns to the start of a page of the kernel's. A tail call starts with that. */
static bool is_trampoline(u64 return_address)
{
	return !(return_address % PAGE_BYTES);
}

static int emit(struct probe_calls *all, const struct thread *thread, const struct call *call,
		u16 flags, struct err *err)
{
	struct rec_probe_call record = {
		{ REC_PROBE_CALL, flags | (call->is_nested ? REC_PROBE_NESTED : 0), sizeof(record),
		  flags & REC_PROBE_UNFINISHED ? call->start : call->end, thread->pid,
		  thread->tid },
		call->start,
		call->probe,
	};

	return all->sink->record(all->sink, &record.h, err);
}

static struct call *open_call(const struct thread *thread, u32 place)
{
	return &thread->calls.items[thread->open[place]];
}

static int close_call(struct probe_calls *all, struct thread *thread, u32 place, u64 time,
		      u16 flags, struct err *err)
{
	struct call *call = open_call(thread, place);

	call->end = max(time, call->start);
	memmove(thread->open + place, thread->open + place + 1,
		(--thread->open_count - place) * sizeof(*thread->open));
	return emit(all, thread, call, flags, err);
}

static int begin_call(struct probe_calls *all, struct thread *thread, const struct probe_hit *hit,
		      struct err *err)
{
	struct call call = { hit->time, hit->time, hit->sp, hit->top, hit->probe };
	bool stays_open = hit->kind == HIT_ENTRY;
	int ret = 0;

	for (u32 place = thread->open_count; stays_open && !ret && place--;) {
		const struct call *other = open_call(thread, place);

		/* As the kernel does, this takes a call that is not further out as left by a jump.
		 */
		if (other->slot < hit->sp || (other->slot == hit->sp && !is_trampoline(hit->top)))
			ret = close_call(all, thread, place, hit->time, REC_PROBE_UNFINISHED, err);
		else
			call.is_nested |= other->probe == hit->probe;
	}
	stays_open &= thread->open_count < MAX_OPEN_CALLS;
	call.outer = thread->open_count ? thread->open[thread->open_count - 1] + 1 : 0;
	call.end = stays_open ? OPEN : call.end;
	if (ret || !array_append(&thread->calls, call))
		return ret ?: fail_memory(err);
	if (!stays_open)
		return emit(all, thread, &call, hit->kind == HIT_ENTRY ? REC_PROBE_UNFINISHED : 0,
			    err);
	thread->open[thread->open_count++] = thread->calls.count - 1;
	return 0;
}

int probe_calls_see(struct probe_calls *all, const struct probe_hit *hit, struct err *err)
{
	struct thread *thread = map_get_pointer(&all->threads, hit->tid);

	if (hit->kind == HIT_RETURN) {
		for (u32 place = thread ? thread->open_count : 0; place--;)
			if (open_call(thread, place)->probe == hit->probe &&
			    hit->sp - open_call(thread, place)->slot - 1 < MAX_POPPED)
				return close_call(all, thread, place, hit->time, 0, err);
		return 0;
	}
	if (!thread && (thread = calloc(1, sizeof(*thread))) &&
	    map_set_pointer(&all->threads, hit->tid, thread))
		free(take_ptr(thread));
	if (!thread)
		return fail_memory(err);
	thread->pid = hit->pid;
	thread->tid = hit->tid;
	return begin_call(all, thread, hit, err);
}

static void free_thread(struct thread *thread)
{
	array_free(&thread->calls);
	free(thread);
}

void probe_calls_forget(struct probe_calls *all)
{
	struct map kept = { 0 };

	map_for_each(&all->threads, slot) {
		struct thread *thread = slot->pointer;

		for (u32 place = 0; place < thread->open_count; place++) {
			thread->calls.items[place] = *open_call(thread, place);
			thread->calls.items[place].outer = thread->open[place] = place;
		}
		thread->calls.count = thread->open_count;
		if (!thread->open_count || map_set_pointer(&kept, slot->key, thread))
			free_thread(thread);
	}
	map_free(&all->threads);
	all->threads = kept;
}

int probe_calls_abandon(struct probe_calls *all, bool of_all, struct err *err)
{
	int ret = 0;

	map_for_each(&all->threads, slot) {
		struct thread *thread = slot->pointer;

		while (!ret && thread->open_count && (of_all || thread->was_missed))
			ret = close_call(all, thread, thread->open_count - 1, 0,
					 REC_PROBE_UNFINISHED, err);
		thread->was_missed = !of_all && kill(thread->tid, 0) && errno == ESRCH;
	}
	return ret;
}

void probe_calls_free(struct probe_calls *all)
{
	map_for_each(&all->threads, slot)
		free_thread(slot->pointer);
	map_free(&all->threads);
}

/* How many of a thread's calls had started by then. */
static size_t count_started(const struct thread *thread, u64 time)
{
	size_t low = 0, high = thread ? thread->calls.count : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (thread->calls.items[middle].start <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

u64 probe_calls_find(const struct probe_calls *all, const struct probe_hit *entry)
{
	const struct thread *thread = map_get_pointer(&all->threads, entry->tid);
	size_t next = count_started(thread, entry->time);
	u64 nearest = SAME_HIT_NS, start = 0;

	for (size_t i = next - min(next, (size_t)NEAR_CALLS);
	     thread && i < min(next + NEAR_CALLS, thread->calls.count); i++) {
		const struct call *call = &thread->calls.items[i];
		u64 distance = i < next ? entry->time - call->start : call->start - entry->time;

		if (call->probe == entry->probe && call->slot == entry->sp &&
		    call->return_address == entry->top && distance < nearest) {
			nearest = distance;
			start = call->start;
		}
	}
	return start;
}

void probe_calls_repair(const struct probe_calls *all, struct rec_sample *sample)
{
	const struct thread *thread = map_get_pointer(&all->threads, sample->h.tid);
	struct rec_user_state *state = (void *)rec_sample_user_state(sample);
	size_t size = sample->h.flags & REC_SAMPLE_32BIT ? sizeof(u32) : sizeof(u64);

	for (size_t next = count_started(thread, sample->h.time); next;) {
		const struct call *call = &thread->calls.items[next - 1];
		u64 offset = call->slot - state->regs[REC_REGISTER_SP], word = 0;

		next = call->outer;
		if (call->end <= sample->h.time || offset >= state->stack_size ||
		    state->stack_size - offset < size)
			continue;
		memcpy(&word, state->stack + offset, size);
		if (is_trampoline(word))
			memcpy(state->stack + offset, &call->return_address, size);
	}
}
