// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/history.h"

#include "base/map.h"
#include "base/must.h"
#include "symbols/search.h"

#define PAGE_SHIFT 12
#define CACHE_SLOTS 16384
/* How far back through forks a lookup goes. It also ends the loops of a damaged recording. */
#define MAX_ANCESTORS 4096
/* How many of a process's latest mappings are searched for one that a new one repeats. */
#define MAX_REPEAT_SEARCH 256

/* Each kind of event starts with its time, and each GArray of them is in time order. */
struct birth {
	u64 time;
	bool forked;
	u32 parent;
};

struct naming {
	u64 time;
	const char *name; /* NULL if the thread has its parent's name */
	u32 parent_tid;
};

struct loss {
	u64 time;
	u64 until; /* the latest end of this loss and of all earlier ones */
};

/* Every process that has had one pid. */
struct process {
	GArray *births;
	GArray *mappings;
	u64 ended; /* 0 while it lives */
	u64 last_seen;
	bool needed;
};

/* The mapping of one page of one process, and the span of time in which that holds. */
struct cached_page {
	u64 generation;
	u64 page;
	u64 since;
	u64 until;
	const struct mapping *mapping;
	u32 pid;
};

struct history {
	struct map processes;
	struct map namings; /* by tid */
	GArray *losses;
	u64 generation;
	struct cached_page cache[CACHE_SLOTS];
};

static u64 time_at(GArray *events, guint index)
{
	return *(u64 *)(events->data + (size_t)index * g_array_get_element_size(events));
}

/* How many events had happened by then. */
static guint count_until(GArray *events, u64 time)
{
	if (events->len && time_at(events, events->len - 1) <= time)
		return events->len;
	return count_up_to(events->data, events->len, g_array_get_element_size(events), time);
}

static guint insert(struct history *history, GArray *events, const void *event)
{
	guint index = count_until(events, *(const u64 *)event);

	g_array_insert_vals(events, index, event, 1);
	history->generation++;
	return index;
}

struct history *history_new(void)
{
	struct history *history = g_new0(struct history, 1);

	history->losses = g_array_new(false, false, sizeof(struct loss));
	history->generation = 1;
	return history;
}

static void free_process(struct process *process)
{
	g_array_unref(process->births);
	g_array_unref(process->mappings);
	g_free(process);
}

void history_free(struct history *history)
{
	map_for_each(&history->processes, slot)
		free_process(slot->pointer);
	map_for_each(&history->namings, slot)
		g_array_unref(slot->pointer);
	map_free(&history->processes);
	map_free(&history->namings);
	g_array_unref(history->losses);
	g_free(history);
}

static struct process *get_process(struct history *history, u32 pid)
{
	struct process *process = map_get_pointer(&history->processes, pid);

	if (!process) {
		process = g_new0(struct process, 1);
		process->births = g_array_new(false, false, sizeof(struct birth));
		process->mappings = g_array_new(false, false, sizeof(struct mapping));
		must(map_set_pointer(&history->processes, pid, process));
	}
	return process;
}

/* The latest fork or exec by then, or NULL. *next is the time of the one after it. */
static const struct birth *birth_at(const struct process *process, u64 time, u64 *next)
{
	guint count = count_until(process->births, time);

	*next = count < process->births->len ? time_at(process->births, count) : TIME_LATEST;
	return count ? &g_array_index(process->births, struct birth, count - 1) : NULL;
}

static const struct mapping *mapping_at(const struct process *process, guint index)
{
	return &g_array_index(process->mappings, struct mapping, index);
}

static bool holds(const struct mapping *mapping, u64 address)
{
	return mapping->start <= address && address < mapping->end;
}

/* The end of the losses that had begun by then, or 0. */
static u64 latest_loss(struct history *history, u64 time)
{
	guint count = count_until(history->losses, time);

	return count ? g_array_index(history->losses, struct loss, count - 1).until : 0;
}

/* Whether mapping events were lost between the time of a mapping and a later time. */
static bool lost_between(struct history *history, u64 mapped, u64 time)
{
	return latest_loss(history, time) > mapped;
}

bool history_parent(struct history *history, u32 *pid, u64 *time)
{
	const struct process *process = map_get_pointer(&history->processes, *pid);
	u64 next;
	const struct birth *birth = process ? birth_at(process, *time, &next) : NULL;

	if (!birth || !birth->forked)
		return false;
	*pid = birth->parent;
	*time = birth->time;
	return true;
}

typedef bool mapping_test(const struct mapping *mapping, const void *context);

/* The newest mapping that passes a test, of those that a process had made or inherited by then. */
static inline const struct mapping *search_back(struct history *history, u32 pid, u64 time,
						mapping_test *test, const void *context)
{
	for (int i = 0; i < MAX_ANCESTORS; i++) {
		const struct process *process = map_get_pointer(&history->processes, pid);
		const struct birth *birth;
		u64 next;

		if (!process)
			break;
		birth = birth_at(process, time, &next);
		for (guint at = count_until(process->mappings, time); at--;) {
			const struct mapping *mapping = mapping_at(process, at);

			if (birth && mapping->time < birth->time)
				break;
			if (test(mapping, context))
				return mapping;
		}
		if (!history_parent(history, &pid, &time))
			break;
	}
	return NULL;
}

static bool holds_address(const struct mapping *mapping, const void *address)
{
	return holds(mapping, *(const u64 *)address);
}

static void fill_cache(struct history *history, struct cached_page *cached, u32 pid, u64 time,
		       u64 address)
{
	struct process *process = map_get_pointer(&history->processes, pid);
	const struct birth *birth;

	*cached = (struct cached_page){
		.generation = history->generation,
		.page = address >> PAGE_SHIFT,
		.until = TIME_LATEST,
		.mapping = search_back(history, pid, time, holds_address, &address),
		.pid = pid,
	};
	if (!process)
		return;
	process->last_seen = max(process->last_seen, time);
	birth = birth_at(process, time, &cached->until);
	cached->since = max(birth ? birth->time : 0, cached->mapping ? cached->mapping->time : 0);
	for (guint at = count_until(process->mappings, time); at < process->mappings->len; at++) {
		const struct mapping *later = mapping_at(process, at);

		if (later->time >= cached->until || holds(later, address)) {
			cached->until = min(cached->until, later->time);
			break;
		}
	}
}

const struct mapping *history_find(struct history *history, u32 pid, u64 time, u64 address,
				   enum unresolved *reason)
{
	u64 page = address >> PAGE_SHIFT;
	struct cached_page *cached =
		&history->cache[hash_mix(hash_mix(0, pid), page) % CACHE_SLOTS];
	const struct mapping *mapping;

	time = min(time, TIME_LATEST - 1);
	if (cached->page != page || cached->pid != pid || time < cached->since ||
	    time >= cached->until || cached->generation != history->generation)
		fill_cache(history, cached, pid, time, address);
	mapping = cached->mapping && holds(cached->mapping, address) ? cached->mapping : NULL;
	if (history->losses->len && lost_between(history, mapping ? mapping->time : 0, time)) {
		*reason = UNRESOLVED_MAPPINGS_LOST;
		return NULL;
	}
	*reason = mapping ? RESOLVED : UNRESOLVED_NO_MAPPING;
	return mapping;
}

static u64 time_after(GArray *events, u64 time)
{
	guint count = count_until(events, time);

	return count < events->len ? time_at(events, count) : TIME_LATEST;
}

u64 history_next_change(struct history *history, u32 pid, u64 time)
{
	const struct process *process = map_get_pointer(&history->processes, pid);
	u64 next = time_after(history->losses, time);

	if (process) {
		next = min(next, time_after(process->births, time));
		next = min(next, time_after(process->mappings, time));
	}
	return next;
}

/* A JIT compiler that flips pages between writable and executable repeats one mapping endlessly. */
static bool repeats_anonymous(struct history *history, const struct process *process,
			      const struct mapping *mapping)
{
	const struct birth *birth;
	u64 next;

	birth = birth_at(process, mapping->time, &next);
	for (guint at = count_until(process->mappings, mapping->time), left = MAX_REPEAT_SEARCH;
	     at-- && left--;) {
		const struct mapping *old = mapping_at(process, at);

		if (old->image != mapping->image || (birth && old->time < birth->time))
			return false;
		if (old->start <= mapping->start && mapping->end <= old->end)
			return !lost_between(history, old->time, mapping->time);
	}
	return false;
}

void history_map(struct history *history, u32 pid, const struct mapping *mapping)
{
	struct process *process = get_process(history, pid);

	if (mapping->image->kind != IMAGE_ANONYMOUS ||
	    !repeats_anonymous(history, process, mapping))
		insert(history, process->mappings, mapping);
}

static void add_birth(struct history *history, u32 pid, const struct birth *birth)
{
	struct process *process = get_process(history, pid);

	insert(history, process->births, birth);
	if (birth->time > process->ended)
		process->ended = 0;
}

void history_fork(struct history *history, u32 pid, u64 time, u32 parent)
{
	add_birth(history, pid, &(struct birth){ .time = time, .forked = true, .parent = parent });
}

void history_exec(struct history *history, u32 pid, u64 time)
{
	add_birth(history, pid, &(struct birth){ .time = time });
}

void history_exit(struct history *history, u32 pid, u64 time)
{
	get_process(history, pid)->ended = time;
}

void history_lose(struct history *history, u64 since, u64 until)
{
	guint first = insert(history, history->losses, &(struct loss){ since, until });
	struct loss *losses = (struct loss *)history->losses->data;

	for (guint i = max(first, 1U); i < history->losses->len; i++)
		losses[i].until = max(losses[i].until, losses[i - 1].until);
}

static void add_naming(struct history *history, u32 tid, const struct naming *naming)
{
	GArray *namings = map_get_pointer(&history->namings, tid);

	if (!namings) {
		namings = g_array_new(false, false, sizeof(*naming));
		must(map_set_pointer(&history->namings, tid, namings));
	}
	insert(history, namings, naming);
}

void history_rename(struct history *history, u32 tid, u64 time, const char *name)
{
	add_naming(history, tid, &(struct naming){ .time = time, .name = name });
}

void history_new_thread(struct history *history, u32 tid, u64 time, u32 parent_tid)
{
	add_naming(history, tid, &(struct naming){ .time = time, .parent_tid = parent_tid });
}

const char *history_name(struct history *history, u32 tid, u64 time)
{
	for (int i = 0; i < MAX_ANCESTORS; i++) {
		GArray *namings = map_get_pointer(&history->namings, tid);
		const struct naming *naming;

		if (!namings)
			break;
		naming = &g_array_index(namings, struct naming,
					max(count_until(namings, time), 1U) - 1);
		if (naming->name)
			return naming->name;
		tid = naming->parent_tid;
		time = naming->time;
	}
	return NULL;
}

static const struct image *first_file(const struct process *process, u64 since, u64 until)
{
	guint at = since ? count_until(process->mappings, since - 1) : 0;

	for (; at < process->mappings->len && mapping_at(process, at)->time < until; at++)
		if (mapping_at(process, at)->image->kind == IMAGE_FILE)
			return mapping_at(process, at)->image;
	return NULL;
}

const struct image *history_program(struct history *history, u32 pid, u64 time)
{
	const struct image *own = NULL;

	for (int i = 0; i < MAX_ANCESTORS; i++) {
		const struct process *process = map_get_pointer(&history->processes, pid);
		const struct birth *birth;
		u64 next;

		if (!process)
			break;
		birth = birth_at(process, time, &next);
		/* An exec may have been lost. After a loss, every process is described afresh. */
		if (lost_between(history, birth ? birth->time : 0, time))
			return first_file(process, latest_loss(history, time), next);
		own = first_file(process, birth ? birth->time : 0, next) ?: own;
		if (!birth || !birth->forked)
			break;
		pid = birth->parent;
		time = birth->time;
	}
	return own;
}

static bool overlaps_in_image(const struct mapping *mapping, const void *context)
{
	const struct mapping *wanted = context;

	return mapping->image == wanted->image && !mapping->is_moved &&
	       mapping->start < wanted->end && wanted->start < mapping->end;
}

const struct mapping *history_program_mapping(struct history *history, u32 pid, u64 time, u64 start,
					      u64 end)
{
	const struct mapping wanted = { .start = start,
					.end = end,
					.image = history_program(history, pid, time) };
	const struct mapping *found =
		wanted.image ? search_back(history, pid, time, overlaps_in_image, &wanted) : NULL;

	return found && !lost_between(history, found->time, time) ? found : NULL;
}

struct image_visit {
	void (*visit)(const struct image *image, void *context);
	void *context;
};

static bool visit_image(const struct mapping *mapping, const void *context)
{
	const struct image_visit *visit = context;

	visit->visit(mapping->image, visit->context);
	return false;
}

void history_for_each_image(struct history *history, u32 pid, u64 time,
			    void (*visit)(const struct image *image, void *context), void *context)
{
	search_back(history, pid, time, visit_image, &(struct image_visit){ visit, context });
}

static void mark_needed(struct history *history, struct process *process)
{
	while (process && !process->needed) {
		u64 next;
		const struct birth *birth = birth_at(process, TIME_LATEST, &next);

		process->needed = true;
		process = birth && birth->forked ?
				  map_get_pointer(&history->processes, birth->parent) :
				  NULL;
	}
}

void history_forget(struct history *history, u64 before)
{
	struct map kept = { 0 };

	map_for_each(&history->processes, slot) {
		struct process *process = slot->pointer;

		/* Other threads may outlive the first, whose end is the one that we hear of. */
		if (!process->ended || max(process->ended, process->last_seen) >= before)
			mark_needed(history, process);
	}
	map_for_each(&history->processes, slot) {
		struct process *process = slot->pointer;

		if (!process->needed) {
			free_process(process);
			continue;
		}
		process->needed = false;
		must(map_set_pointer(&kept, slot->key, process));
	}
	map_free(&history->processes);
	history->processes = kept;
	history->generation++;
}

bool history_knows(const struct history *history, u32 pid)
{
	return map_get_pointer(&history->processes, pid);
}
