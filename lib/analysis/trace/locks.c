// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/locks.h"

#include "analysis/trace/findings.h"
#include "analysis/trace/stacks.h"
#include "analysis/trace/state.h"
#include "symbols/variables.h"

#define LOCK_SHARE 0.25
/* It takes more waits to know a lock by how it is used than by how it is waited for. */
#define LOCK_WAITS 20
#define MUTEX_WAITS 3
#define IDLE_SHARE 0.5
/* Naming a lock opens binaries, which a trifle is not worth. */
#define MIN_LISTED_NS NS_PER_MS
#define MAX_LISTED 1000

#define GIL_NAME "Python's GIL"

static const char *const kinds[] = { "lock", "gil", "file_lock", "semaphore" };

enum {
	KIND_LOCK,
	KIND_GIL,
	KIND_FILE,
	KIND_SEMAPHORE
};

static void lock_free(struct lock *lock)
{
	g_free(lock->name);
	g_free(lock->symbol);
	array_free(&lock->parts);
	array_free(&lock->causes);
}

void locks_free(lock_array *locks)
{
	for (size_t i = 0; i < locks->count; i++)
		lock_free(&locks->items[i]);
	array_free(locks);
}

char *futex_symbol(const struct trace_report *report, const struct trace_tally *waits)
{
	const struct trace_futex *futex = waits->of.futex;
	const struct trace_task *task = waits->top_task;

	if (!report->symbols || !futex || futex->type != LOCK_FUTEX || !task)
		return NULL;
	if (futex->stack)
		return symbols_variable(report->symbols, futex->stack->pid, futex->stack->time,
					futex->address);
	return symbols_variable(report->symbols, task->pid, task->end - 1, futex->address);
}

/* The parts of one lock have the same tasks; the locks of different processes have others. */
static void absorb(struct lock *lock, struct lock *part, bool same_tasks)
{
	u64 contenders = max(lock->waits.lock.contenders, part->waits.lock.contenders);
	u32 tasks = max(lock->waits.tasks, part->waits.tasks);

	if (part->waits.max_ns > lock->waits.max_ns)
		lock->futex = part->futex;
	tally_merge(&lock->waits, &part->waits);
	lock->waits.of.futex = lock->futex;
	if (same_tasks) {
		lock->waits.lock.contenders = contenders;
		lock->waits.tasks = tasks;
	}
	lock->is_finding |= part->is_finding;
	for (size_t i = 0; i < part->parts.count; i++)
		*array_push(&lock->parts) = part->parts.items[i];
	lock_free(part);
}

static int by_place(const void *left, const void *right)
{
	const struct trace_tally *a = *(const struct trace_tally *const *)left;
	const struct trace_tally *b = *(const struct trace_tally *const *)right;
	const struct trace_futex *x = a->of.futex, *y = b->of.futex;

	return compare(x->type, y->type)	       ?:
		       compare(x->pid, y->pid)	       ?:
		       compare(x->address, y->address) ?:
							 compare(a->total_ns, b->total_ns);
}

/* A condition variable, and a lock for readers and writers, have two futexes side by side. */
static bool is_next_word(const struct trace_futex *first, const struct trace_futex *second)
{
	return second->type == LOCK_FUTEX && first->pid == second->pid &&
	       second->address - first->address == sizeof(u32) && first->mutex_votes <= 0 &&
	       second->mutex_votes <= 0;
}

static lock_array join_words(const struct trace_result *result)
{
	ARRAY(const struct trace_tally *) used = { 0 };
	lock_array locks = { 0 };

	for (int kind = TALLY_FUTEX; kind <= TALLY_LOCK; kind++)
		tally_for_each(result->totals[kind], waits)
			if (waits->of.futex && waits->top_task && waits->count)
				*array_push(&used) = waits;
	array_sort(&used, by_place);
	for (size_t i = 0; i < used.count; i++) {
		struct lock lock = { .futex = used.items[i]->of.futex, .waits = *used.items[i] };

		*array_push(&lock.parts) = lock.futex;
		if (locks.count && is_next_word(used.items[i - 1]->of.futex, lock.futex))
			absorb(&locks.items[locks.count - 1], &lock, true);
		else
			*array_push(&locks) = lock;
	}
	array_free(&used);
	return locks;
}

static bool is_mutex(const struct lock *lock)
{
	return lock->futex->mutex_votes > 0;
}

/* On a lock, those who wait later wake the next. Idle workers only wait; a barrier wakes all. */
static bool is_taken_in_turns(const struct lock *lock)
{
	return lock->waits.lock.contenders > 1 && lock->waits.lock.woken <= lock->waits.lock.wakes;
}

/* Its writer may never wait and wakes all its readers, so only the stack tells it from an event. */
static bool is_rwlock(const struct lock *lock, struct symbols *symbols)
{
	static const char *const takers[] = { "pthread_rwlock_", "__pthread_rwlock_",
					      "___pthread_rwlock_", NULL };

	return lock->futex->may_be_rwlock && trace_stack_has(symbols, lock->futex->stack, takers);
}

/* A stripped interpreter still exports these functions, and the variable that holds the GIL. */
static bool is_gil(const struct lock *lock, struct symbols *symbols)
{
	static const char *const takers[] = { "take_gil", "PyEval_RestoreThread",
					      "PyEval_AcquireThread", "_PyEval_AcquireLock", NULL };

	return (lock->symbol && g_str_has_prefix(lock->symbol, "_PyRuntime+")) ||
	       trace_stack_has(symbols, lock->futex->stack, takers);
}

static void name_futex(struct lock *lock, const struct trace_report *report)
{
	static const char *const semaphore_waits[] = { "sem_wait",	"sem_timedwait",
						       "sem_clockwait", "__new_sem_wait",
						       "do_futex_wait", NULL };
	const struct trace_stack *stack = lock->futex->stack;
	g_autofree char *callers = trace_stack_code(report->symbols, stack, true);
	bool is_semaphore = trace_stack_has(report->symbols, stack, semaphore_waits);

	lock->symbol = futex_symbol(report, &lock->waits);
	lock->kind = kinds[is_semaphore ? KIND_SEMAPHORE : KIND_LOCK];
	if (is_gil(lock, report->symbols)) {
		lock->kind = kinds[KIND_GIL];
		lock->name = g_strdup(GIL_NAME);
	} else if (lock->symbol) {
		lock->name = g_strdup(lock->symbol);
	} else if (callers) {
		lock->name = say("the %s taken in %s", lock->kind, callers);
	} else {
		lock->name = say("the %s at 0x%llx", lock->kind, lock->futex->address);
	}
}

/* False if it is no lock, or not worth a name. */
static bool name_lock(struct lock *lock, const struct trace_report *report)
{
	const struct trace_futex *futex = lock->futex;
	bool is_sure;

	if (lock->waits.total_ns < MIN_LISTED_NS)
		return false;
	is_sure = futex->type == LOCK_FILE || is_mutex(lock) || is_taken_in_turns(lock) ||
		  is_rwlock(lock, report->symbols);
	if (!is_sure && !lock->waits.lock.contenders)
		return false;
	if (futex->type == LOCK_FUTEX) {
		name_futex(lock, report);
	} else if (futex->type == LOCK_SEMAPHORE) {
		lock->kind = kinds[KIND_SEMAPHORE];
		lock->name = say("System V semaphore set %llu", futex->address);
	} else {
		lock->kind = kinds[KIND_FILE];
		lock->name = futex->path ? say("the lock on %s", futex->path) :
					   say("the file lock on descriptor %llu", futex->address);
	}
	return is_sure || lock->kind == kinds[KIND_GIL];
}

static int longest_first(const void *left, const void *right)
{
	const struct lock *a = left, *b = right;

	return compare(b->waits.total_ns, a->waits.total_ns) ?:
		       compare(a->futex->pid, b->futex->pid) ?:
		       compare(a->futex->address, b->futex->address);
}

static void keep_named(lock_array *locks, const struct trace_report *report)
{
	size_t kept = 0;

	array_sort(locks, longest_first);
	for (size_t i = 0; i < locks->count; i++)
		if (kept < MAX_LISTED && name_lock(&locks->items[i], report))
			locks->items[kept++] = locks->items[i];
		else
			lock_free(&locks->items[i]);
	locks->count = kept;
}

/* Joins the locks that have one name within a process, or else within a program. */
static void join_namesakes(lock_array *locks, struct symbols *symbols, bool within_process)
{
	struct map places = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < locks->count; i++) {
		struct lock *lock = &locks->items[i];
		const struct trace_task *task = lock->waits.top_task;
		u64 scope = within_process || !symbols ?
				    (u32)lock->futex->pid :
				    symbols_program(symbols, task->pid, task->end - 1)->id;
		u64 key = hash_bytes(hash_mix(1, scope), lock->name, strlen(lock->name));
		size_t place = map_get(&places, key);

		if (place) {
			absorb(&locks->items[place - 1], lock, within_process);
			continue;
		}
		locks->items[kept++] = *lock;
		must(map_set(&places, key, kept));
	}
	locks->count = kept;
	map_free(&places);
}

static bool is_finding(const struct lock *lock, const struct trace_report *report)
{
	bool is_known =
		is_mutex(lock) || lock->kind == kinds[KIND_GIL] || is_rwlock(lock, report->symbols);
	u64 needed = is_known ? MUTEX_WAITS : LOCK_WAITS;

	return (lock->waits.count >= needed || lock->futex->type == LOCK_FILE) &&
	       is_costly(lock->waits.total_ns, LOCK_SHARE, trace_span(report->result));
}

static void offer_holder(struct lock *lock, const struct trace_task *task, u64 ns, u64 total_ns)
{
	double share = min((double)ns / max(total_ns, 1ULL), 1.0);

	if (ns && (!lock->holder || share > lock->holder_share ||
		   (share == lock->holder_share && task->id < lock->holder->id))) {
		lock->holder = task;
		lock->holder_share = share;
	}
}

/* In some pools the idle workers queue on a lock, whose holder waits for the next piece of work. */
static bool guards_work(const struct holding *holding, struct symbols *symbols)
{
	static const char *const waits_for_work[] = {
		"pipe_read",   "anon_pipe_read", "inet_csk_accept",
		"unix_accept", "ep_poll",	 "do_epoll_wait",
		NULL
	};
	u64 ns = 0;

	map_for_each(&holding->sleeps, slot)
		if (trace_stack_has(symbols, (const void *)(uintptr_t)slot->key, waits_for_work))
			ns += slot->value;
	return ns > IDLE_SHARE * holding->total_ns;
}

static void explain(struct lock *lock, const struct trace_report *report,
		    const struct holders *holders)
{
	struct holding sum = { 0 };
	double scale;

	for (size_t i = 0; i < lock->parts.count; i++)
		holders_add_to(&sum, holders, lock->parts.items[i]);
	map_for_each(&sum.holders, slot)
		offer_holder(lock, (const void *)(uintptr_t)slot->key, slot->value, sum.total_ns);
	lock->is_finding &= !guards_work(&sum, report->symbols);
	lock->causes = blame_rank(&sum.blame, NULL, false, report);
	scale = (double)lock->waits.total_ns / max(sum.total_ns, 1ULL);
	for (size_t i = 0; i < lock->causes.count; i++)
		lock->causes.items[i].ns = (u64)(scale * lock->causes.items[i].ns);
	holding_free(&sum);
}

/* Failing an explanation, the holder is the task whose wakes ended the most waiting. */
static void find_wakers(lock_array *locks, const struct trace_result *result)
{
	struct map unexplained = { 0 };

	for (struct lock *lock = locks->items; lock < locks->items + locks->count; lock++)
		for (size_t i = 0; !lock->holder && i < lock->parts.count; i++)
			must(map_set_pointer(&unexplained, (uintptr_t)lock->parts.items[i], lock));
	for (size_t i = 0; unexplained.count && i < result->tasks.count; i++) {
		const struct trace_task *task = result->tasks.items[i];

		for (int kind = TALLY_FUTEX; kind <= TALLY_LOCK; kind++) {
			tally_for_each(task->tallies[kind], use) {
				struct lock *lock = map_get_pointer(&unexplained, use->of.key);

				if (lock)
					offer_holder(lock, task, use->lock.held_ns,
						     lock->waits.total_ns);
			}
		}
	}
	map_free(&unexplained);
}

lock_array locks_gather(const struct trace_report *report, const struct holders *holders)
{
	lock_array locks = join_words(report->result);

	keep_named(&locks, report);
	join_namesakes(&locks, report->symbols, true);
	/* Many processes that each wait a little for a lock of their own are no finding. */
	for (size_t i = 0; i < locks.count; i++)
		locks.items[i].is_finding = is_finding(&locks.items[i], report);
	join_namesakes(&locks, report->symbols, false);
	array_sort(&locks, longest_first);
	for (size_t i = 0; holders && i < locks.count; i++)
		explain(&locks.items[i], report, holders);
	if (locks.count)
		find_wakers(&locks, report->result);
	return locks;
}

static char *describe_lock(const struct lock *lock, const struct trace_report *report)
{
	GString *text = g_string_new(NULL);

	g_string_printf(text, "Contention for %s: tasks waited %s for it.", lock->name,
			format_ns(lock->waits.total_ns).text);
	if (lock->causes.count) {
		const struct blamed *cause = lock->causes.items;
		g_autofree char *phrase = blamed_describe(cause, report);

		g_string_append_printf(text, " For %.0f%% of that, %s.",
				       100.0 * cause->ns / lock->waits.total_ns, phrase);
	}
	if (lock->kind == kinds[KIND_GIL])
		g_string_append(text, " One thread at a time runs Python; use processes.");
	return g_string_free(text, false);
}

static char *describe_waits(const struct lock *lock, const struct trace_report *report)
{
	const struct trace_tally *waits = &lock->waits;
	g_autofree char *callers =
		lock->symbol ? trace_stack_code(report->symbols, lock->futex->stack, true) : NULL;
	GString *text = g_string_new(NULL);

	if (lock->holder)
		g_string_append_printf(text, "%s %s it for %.0f%% of the waiting. ",
				       trace_task_label(lock->holder).text,
				       lock->causes.count ? "held" : "was the last to hold",
				       100 * lock->holder_share);
	g_string_append_printf(text, "%s waited most. Waits: %llu, the longest %s%s%s.",
			       trace_task_label(waits->top_task).text, waits->count,
			       format_ns(waits->max_ns).text, callers ? " in " : "", callers ?: "");
	return g_string_free(text, false);
}

void locks_make_findings(const lock_array *locks, struct trace_report *report)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		findings_drop(report, kinds[i]);
	for (size_t i = 0; i < locks->count; i++) {
		const struct lock *lock = &locks->items[i];
		struct trace_finding finding = { lock->kind, lock->waits.total_ns };

		if (!lock->is_finding)
			continue;
		finding.text = describe_lock(lock, report);
		finding.evidence = describe_waits(lock, report);
		finding.command = say("why --tid=%d", lock->waits.top_task->tid);
		findings_add(report, finding);
	}
}
