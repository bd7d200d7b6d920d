// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A task that waits for work does it in turns, and a stall is a turn far longer than its others. A
 * task that never waits for work stalls when it is kept off the CPU.
 */
#include "analysis/trace/stalls.h"

#include "analysis/trace/state.h"

#define MIN_STALL_NS (5 * NS_PER_MS)
#define STALL_FACTOR 10
/* With fewer turns than this, a task has no habit to go by. */
#define MIN_TURNS 10
#define MAX_SITES 6
#define OCTAVES 48
/* A condition variable sleeps on either of two words, which lie close together. */
#define FUTEX_GRAIN 64

struct lengths {
	u64 count;
	u32 by_octave[OCTAVES];
};

/* A call, with its futex if it has one, in which a task has slept. */
struct site {
	u64 futex;
	s32 nr;
	u32 count;
};

struct habit {
	struct site sites[MAX_SITES];
	struct lengths turns, pauses;
	u64 turn_start, pause_start; /* 0 if none is under way */
	bool pause_slept;
};

struct watcher {
	struct stalls stalls;
	const struct trace_history *history;
	struct map habits; /* by task id */
	u64 floor_ns; /* nothing shorter is kept */
};

static void lengths_add(struct lengths *lengths, u64 ns)
{
	lengths->count++;
	lengths->by_octave[min(63 - __builtin_clzll(ns | 1), OCTAVES - 1)]++;
}

static u64 lengths_median(const struct lengths *lengths)
{
	u64 seen = 0;

	for (int octave = 0; octave < OCTAVES; octave++) {
		seen += lengths->by_octave[octave];
		if (seen && 2 * seen >= lengths->count)
			return (3ULL << octave) / 2;
	}
	return 0;
}

static u32 top_count(const struct habit *habit)
{
	u32 top = 0;

	for (size_t i = 0; i < MAX_SITES; i++)
		top = max(top, habit->sites[i].count);
	return top;
}

/* Counts a sleep, and says whether the task sleeps there about as often as anywhere. */
static bool is_habitual(struct habit *habit, struct site here)
{
	struct site *site = habit->sites;

	for (struct site *each = habit->sites; each < habit->sites + MAX_SITES; each++) {
		if (each->nr == here.nr && each->futex == here.futex) {
			site = each;
			here.count = each->count;
			break;
		}
		site = each->count < site->count ? each : site;
	}
	*site = here;
	return 2 * ++site->count >= top_count(habit);
}

static bool waits_for_work(struct habit *habit, const struct trace_interval *sleep)
{
	struct site site = { .nr = sleep->nr };
	bool habitual;

	if (sleep->open_ended)
		return true;
	if (sleep->blocked || futex_waits_for_mutex(sleep->role, sleep->args))
		return false;
	if (ki_role_is_futex(sleep->role))
		site.futex = sleep->args[0] / FUTEX_GRAIN;
	habitual = is_habitual(habit, site);
	if (habitual || habit->turns.count < MIN_TURNS)
		return true;
	/* In an unusual place, a task still chose to sleep until a time or until a client came. */
	return sleep->role == KI_ROLE_SLEEP || sleep->role == KI_ROLE_ACCEPT ||
	       (sleep->role == KI_ROLE_POLL && sleep->cause != CAUSE_TASK);
}

static int longest_first(const void *left, const void *right)
{
	const struct stall *a = left, *b = right;

	return compare(b->ns, a->ns)		   ?:
		       compare(a->start, b->start) ?:
						     compare(a->task->id, b->task->id);
}

static struct habit *habit_of(struct watcher *watcher, const struct trace_task *task)
{
	struct habit *habit = map_get_pointer(&watcher->habits, task->id);

	if (!habit) {
		habit = g_new0(struct habit, 1);
		must(map_set_pointer(&watcher->habits, task->id, habit));
	}
	return habit;
}

/* Judges by what is known of the task so far. */
static bool is_stall(struct watcher *watcher, struct stall *stall)
{
	const struct habit *habit = habit_of(watcher, stall->task);
	const u64 *ns = stall->task->state_ns;
	bool stands_out;

	stall->usual_ns = lengths_median(stall->is_turn ? &habit->turns : &habit->pauses);
	stands_out = stall->ns >= STALL_FACTOR * stall->usual_ns;
	if (!stall->task->selected || stall->is_turn != (habit->turns.count >= MIN_TURNS))
		return false;
	if (stall->is_turn)
		return stands_out;
	return (stands_out || stall->slept) &&
	       2 * (ns[TRACE_RUN] + ns[TRACE_RUNQ]) >= trace_task_span(stall->task);
}

static void keep_longest(struct watcher *watcher)
{
	typeof(watcher->stalls.list) *list = &watcher->stalls.list;
	size_t kept = 0;

	array_sort(list, longest_first);
	for (size_t i = 0; i < list->count; i++) {
		bool wanted = is_stall(watcher, &list->items[i]);

		watcher->stalls.is_cut |= wanted && kept == MAX_STALLS;
		if (wanted && kept < MAX_STALLS)
			list->items[kept++] = list->items[i];
		else
			blame_free(&list->items[i].blame);
	}
	list->count = kept;
	if (kept == MAX_STALLS)
		watcher->floor_ns = list->items[kept - 1].ns;
}

/* The habit may yet change, so this keeps more than will be shown. */
static void consider(struct watcher *watcher, struct lengths *usual, struct stall stall)
{
	lengths_add(usual, stall.ns);
	if (stall.ns < watcher->floor_ns || (usual->count >= MIN_TURNS && !stall.slept &&
					     stall.ns < STALL_FACTOR / 2 * lengths_median(usual)))
		return;
	blame_add_walk(&stall.blame,
		       (struct history_walk){ watcher->history, stall.task,
					      trace_history_cursor(watcher->history, stall.task),
					      stall.start, stall.start + stall.ns },
		       BLAME_OWN, 1);
	*array_push(&watcher->stalls.list) = stall;
	if (watcher->stalls.list.count == 8 * (size_t)MAX_STALLS)
		keep_longest(watcher);
}

static void end_turn(struct watcher *watcher, struct habit *habit, const struct trace_task *task,
		     u64 end)
{
	if (habit->turn_start && end > habit->turn_start)
		consider(watcher, &habit->turns,
			 (struct stall){ task, habit->turn_start, end - habit->turn_start, true });
}

static void take_interval(void *context, const struct trace_interval *interval)
{
	struct watcher *watcher = context;
	const struct trace_task *task = interval->task;
	struct habit *habit = habit_of(watcher, task);

	if (interval->state == TRACE_UNKNOWN) {
		habit->turn_start = habit->pause_start = 0;
	} else if (interval->state == TRACE_SLEEP && waits_for_work(habit, interval)) {
		end_turn(watcher, habit, task, interval->start);
		habit->turn_start = interval->end;
		habit->pause_start = 0;
	} else if (interval->state != TRACE_RUN) {
		habit->pause_slept = (habit->pause_start && habit->pause_slept) ||
				     interval->state == TRACE_SLEEP;
		habit->pause_start = habit->pause_start ?: interval->start;
	} else if (habit->pause_start) {
		if (habit->turns.count < MIN_TURNS)
			consider(watcher, &habit->pauses,
				 (struct stall){ task, habit->pause_start,
						 interval->start - habit->pause_start, false,
						 habit->pause_slept });
		habit->pause_start = 0;
	}
}

/* A busy task finds its next piece of work without sleeping, and that too ends a turn. */
static void take_call(void *context, const struct trace_call *call)
{
	enum ki_role role = ki_syscall_role(call->is32bit, call->nr);
	struct habit *habit;

	if (role != KI_ROLE_POLL && role != KI_ROLE_READ && role != KI_ROLE_ACCEPT &&
	    role != KI_ROLE_SLEEP)
		return;
	habit = habit_of(context, call->task);
	if (!habit->turn_start || habit->turn_start >= call->start)
		return;
	for (const struct site *site = habit->sites; site < habit->sites + MAX_SITES; site++) {
		if (site->nr != call->nr || !site->count || site->count < top_count(habit))
			continue;
		end_turn(context, habit, call->task, call->end);
		habit->turn_start = call->end;
	}
}

struct stalls *stalls_new(const struct trace_history *history)
{
	struct watcher *watcher = g_new0(struct watcher, 1);

	watcher->history = history;
	watcher->floor_ns = MIN_STALL_NS;
	return &watcher->stalls;
}

struct trace_observer stalls_observer(struct stalls *stalls)
{
	return (struct trace_observer){
		.interval = take_interval,
		.call = take_call,
		.context = container_of(stalls, struct watcher, stalls),
	};
}

void stalls_finish(struct stalls *stalls, const struct trace_report *report)
{
	keep_longest(container_of(stalls, struct watcher, stalls));
	for (size_t i = 0; i < stalls->list.count; i++) {
		struct stall *stall = &stalls->list.items[i];

		stall->causes = blame_rank(&stall->blame, NULL, false, report);
		stalls->forgot |= stall->blame.forgot;
	}
}

void stalls_free(struct stalls *stalls)
{
	struct watcher *watcher = container_of(stalls, struct watcher, stalls);

	for (size_t i = 0; i < stalls->list.count; i++) {
		blame_free(&stalls->list.items[i].blame);
		array_free(&stalls->list.items[i].causes);
	}
	map_for_each(&watcher->habits, slot)
		g_free(slot->pointer);
	map_free(&watcher->habits);
	array_free(&stalls->list);
	g_free(watcher);
}
