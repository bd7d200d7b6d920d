// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/holders.h"

#include <stdint.h>

#include "base/must.h"
#include "recording/ki/syscalls.h"

/* Waits are skipped while the work on them exceeds this much, and a share of the history's own. */
#define FREE_STEPS 100000
#define ENTRIES_PER_STEP 32
#define MAX_HOPS 128

struct holders {
	const struct trace_history *history;
	struct map holdings; /* by the address of a struct trace_futex */
	u64 steps;
};

struct holders *holders_new(const struct trace_history *history)
{
	struct holders *holders = g_new0(struct holders, 1);

	holders->history = history;
	return holders;
}

void holding_free(struct holding *holding)
{
	blame_free(&holding->blame);
	map_free(&holding->holders);
	map_free(&holding->sleeps);
}

void holders_free(struct holders *holders)
{
	map_for_each(&holders->holdings, slot) {
		holding_free(slot->pointer);
		g_free(slot->pointer);
	}
	map_free(&holders->holdings);
	g_free(holders);
}

static void add_holder(struct holding *holding, const struct trace_task *task, u64 ns)
{
	if (!ns)
		return;
	must(map_add(&holding->holders, (uintptr_t)task, ns));
	holding->total_ns += ns;
}

/* A waker that was itself waiting in the same way did not have the lock yet; its waker had. */
static bool is_same_wait(const struct history_piece *piece, const struct history_piece *sleep)
{
	return piece->waker && !piece->unborn && piece->role == sleep->role &&
	       (ki_role_is_futex(piece->role) || piece->stack == sleep->stack ||
		piece->role == KI_ROLE_FCNTL || !strcmp(piece->task->comm, sleep->task->comm));
}

static void follow(struct holding *holding, const struct trace_history *history,
		   struct history_piece *sleep, unsigned int hops)
{
	struct history_walk walk = history_of_waker(history, sleep);
	struct history_piece piece;

	holding->blame.steps++;
	if (!sleep->waker->followed) {
		add_holder(holding, sleep->waker, sleep->end - sleep->start);
		blame_add_piece(&holding->blame, history, sleep, BLAME_WAKER, 1);
		return;
	}
	while (history_next(&walk, &piece)) {
		if (is_same_wait(&piece, sleep) && hops < MAX_HOPS) {
			follow(holding, history, &piece, hops + 1);
			continue;
		}
		add_holder(holding, piece.task, piece.end - piece.start);
		if (piece.stack && (piece.role == KI_ROLE_READ || piece.role == KI_ROLE_ACCEPT ||
				    piece.role == KI_ROLE_POLL))
			must(map_add(&holding->sleeps, (uintptr_t)piece.stack,
				     piece.end - piece.start));
		blame_add_piece(&holding->blame, history, &piece, BLAME_WAKER, 1);
	}
}

static void take_wait(void *context, const struct trace_lock_wait *wait)
{
	struct holders *holders = context;
	const struct trace_history *history = holders->history;
	struct history_piece piece;
	struct history_walk walk;
	struct holding *holding;

	if (holders->steps > FREE_STEPS + trace_history_age(history) / ENTRIES_PER_STEP)
		return;
	holding = map_get_pointer(&holders->holdings, (uintptr_t)wait->lock);
	if (!holding) {
		holding = g_new0(struct holding, 1);
		must(map_set_pointer(&holders->holdings, (uintptr_t)wait->lock, holding));
	}
	walk = (struct history_walk){ history, wait->task,
				      trace_history_cursor(history, wait->task), wait->start,
				      wait->end };
	holding->blame.episode++;
	holding->blame.steps = 0;
	for (; history_next(&walk, &piece); holders->steps++)
		if (piece.waker && !piece.unborn)
			follow(holding, history, &piece, 0);
	holders->steps += holding->blame.steps;
}

struct trace_observer holders_observer(struct holders *holders)
{
	return (struct trace_observer){ .lock_wait = take_wait, .context = holders };
}

void holders_add_to(struct holding *sum, const struct holders *holders,
		    const struct trace_futex *futex)
{
	const struct holding *holding = map_get_pointer(&holders->holdings, (uintptr_t)futex);

	if (!holding)
		return;
	blame_merge(&sum->blame, &holding->blame, 1, 1);
	map_for_each(&holding->holders, slot)
		add_holder(sum, (const void *)(uintptr_t)slot->key, slot->value);
	map_for_each(&holding->sleeps, slot)
		must(map_add(&sum->sleeps, slot->key, slot->value));
}
