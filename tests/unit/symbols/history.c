// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/history.h"

#include <string.h>

#include "tests/unit/unit.h"

#define PAGE 4096ULL

static const struct image images[] = {
	{ 0, IMAGE_FILE, "a" },
	{ 1, IMAGE_FILE, "b" },
	{ 2, IMAGE_FILE, "c" },
};

static void map(struct history *history, u32 pid, u64 time, u64 page, u64 pages, int image)
{
	history_map(
		history, pid,
		&(struct mapping){ time, page * PAGE, (page + pages) * PAGE, 0, &images[image] });
}

static const char *find(struct history *history, u32 pid, u64 time, u64 page)
{
	enum unresolved reason;
	const struct mapping *mapping = history_find(history, pid, time, page * PAGE + 5, &reason);

	return mapping ? mapping->image->path : unresolved_key(reason);
}

TEST(a_child_keeps_what_its_parent_had_at_the_fork)
{
	struct history *history = history_new();

	map(history, 1, 10, 1, 2, 0);
	history_fork(history, 2, 20, 1);
	map(history, 1, 30, 2, 1, 1);
	history_exec(history, 2, 40);
	map(history, 2, 41, 1, 1, 2);
	EXPECT_STR(find(history, 1, 35, 2), "b");
	EXPECT_STR(find(history, 2, 35, 2), "a");
	EXPECT_STR(find(history, 2, 45, 2), "no_mapping");
	EXPECT_STR(history_program(history, 2, 35)->path, "a");
	EXPECT_STR(history_program(history, 2, 40)->path, "c");
	history_free(history);
}

TEST(names_follow_renames_and_reuse)
{
	struct history *history = history_new();

	history_rename(history, 1, 0, "shell");
	history_new_thread(history, 2, 10, 1);
	history_rename(history, 2, 20, "cat");
	history_rename(history, 1, 25, "renamed");
	history_new_thread(history, 2, 30, 1);
	EXPECT_STR(history_name(history, 2, 15), "shell");
	EXPECT_STR(history_name(history, 2, 29), "cat");
	EXPECT_STR(history_name(history, 2, TIME_LATEST), "renamed");
	EXPECT(!history_name(history, 3, 0));
	history_free(history);
}

TEST(after_a_loss_only_newer_mappings_are_believed)
{
	struct history *history = history_new();

	map(history, 1, 10, 1, 1, 0);
	history_lose(history, 20, 30);
	map(history, 1, 40, 1, 1, 1);
	EXPECT_STR(find(history, 1, 19, 1), "a");
	EXPECT_STR(find(history, 1, 25, 1), "mappings_lost");
	EXPECT_STR(find(history, 1, 35, 1), "mappings_lost");
	EXPECT_STR(find(history, 1, 40, 1), "b");
	EXPECT_STR(history_program(history, 1, 40)->path, "b");
	history_free(history);
}

TEST(a_loop_of_forks_ends)
{
	struct history *history = history_new();

	history_fork(history, 1, 10, 2);
	history_fork(history, 2, 10, 1);
	EXPECT_STR(find(history, 1, 20, 1), "no_mapping");
	history_forget(history, 100);
	history_free(history);
}

TEST(the_dead_are_forgotten_unless_a_child_lives)
{
	struct history *history = history_new();

	map(history, 1, 10, 1, 1, 0);
	map(history, 3, 10, 1, 1, 1);
	history_fork(history, 2, 20, 1);
	history_exit(history, 1, 30);
	history_exit(history, 3, 30);
	history_forget(history, 100);
	EXPECT_STR(find(history, 2, 200, 1), "a");
	EXPECT_STR(find(history, 3, 20, 1), "no_mapping");
	history_free(history);
}

enum {
	PIDS = 4,
	PAGES = 8,
	STEPS = 300
};

struct step {
	int kind, pid, other, page, pages;
};

static u32 draw(u32 below)
{
	static u32 state = 1;

	state = state * 1664525 + 1013904223;
	return (state >> 16) % below;
}

static void replay(struct history *history, const struct step *step, u64 time)
{
	if (step->kind == 0)
		history_exec(history, step->pid, time);
	else if (step->kind == 1)
		history_fork(history, step->pid, time, (step->pid + 1 + step->other) % PIDS);
	else
		map(history, step->pid, time, step->page, step->pages, step->other);
}

/* Against page tables that are kept for every moment, with events and lookups out of order. */
TEST(agrees_with_a_plain_model)
{
	static const char *tables[STEPS + 1][PIDS][2 * PAGES];
	struct history *history = history_new();
	struct step steps[STEPS + 1];

	for (int time = 1; time <= STEPS; time++) {
		struct step *step = &steps[time];
		const char **table;

		*step = (struct step){ draw(10), draw(PIDS), draw(3), draw(PAGES), 1 + draw(3) };
		memcpy(tables[time], tables[time - 1], sizeof(*tables));
		table = tables[time][step->pid];
		if (step->kind == 0)
			memset(table, 0, sizeof(**tables));
		if (step->kind == 1)
			memcpy(table, tables[time][(step->pid + 1 + step->other) % PIDS],
			       sizeof(**tables));
		for (int i = 0; step->kind > 1 && i < step->pages; i++)
			table[step->page + i] = images[step->other].path;
	}
	for (int i = 0; i < STEPS; i++) {
		replay(history, &steps[i * 7 % STEPS + 1], i * 7 % STEPS + 1);
		find(history, draw(PIDS), draw(STEPS), draw(PAGES));
	}
	for (int i = 0; i < 20000; i++) {
		u32 time = draw(STEPS), pid = draw(PIDS), page = draw(PAGES);

		EXPECT_STR(find(history, pid, time, page), tables[time][pid][page] ?: "no_mapping");
	}
	history_free(history);
}
