/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_TESTS_FUZZ_SOURCES_H
#define OPKI_TESTS_FUZZ_SOURCES_H

/* What the fuzzers of lib/symbols share: asking a set of sources everything about some code. */
#include "symbols/resolver.h"
#include "tests/fuzz/fuzz.h"

#define MAX_NAMES 32

/* It has a root that does not exist, so no path in an input leads to a file. */
static inline struct symbols *fuzz_resolver(int dirfd)
{
	static const struct symbols_options options = { .root = "/nonexistent" };
	struct symbols *symbols = symbols_new(dirfd, &options);

	symbols_stay_offline(symbols);
	return symbols;
}

static inline void fuzz_text(const char *text)
{
	if (text && strlen(text) > INT_MAX)
		abort();
}

static inline void fuzz_place(const source_set *sources, struct code_place *place,
			      struct machine machine)
{
	struct line_frame frames[MAX_INLINED];
	u32 count = sources_find_lines(sources, place, frames);
	g_autofree struct rule *rule = NULL;
	struct name function;

	for (u32 i = 0; i < count; i++) {
		fuzz_text(frames[i].function);
		fuzz_text(frames[i].file);
	}
	if (sources_find_function(sources, place->address, &function))
		fuzz_text(function.text);
	place->machine = &machine;
	rule = sources_find_rule(sources, place);
	if (rule && rule->nr_ops)
		rule_apply(rule, &machine);
	place->machine = NULL;
}

/* Looks inside each of the last names, and at `address`. The input also serves as the stack. */
static inline void fuzz_sources(const source_set *sources, u64 address, bool is_64,
				struct bytes input)
{
	g_autofree struct rec_user_state *state = g_malloc0(sizeof(*state) + input.size);
	const struct mapping mapping = { 0 };
	name_table names = { 0 };
	struct machine machine;

	state->stack_size = input.size;
	memcpy(state->stack, input.data, input.size);
	machine_start(&machine, state, !is_64);
	sources_read_names(sources, &names);
	*array_push(&names) = (struct name){ .start = address };
	for (size_t i = names.count - min(names.count, (size_t)MAX_NAMES); i < names.count; i++) {
		const struct name *name = &names.items[i];
		struct code_place place = { .address = name->start + name->size / 2,
					    .is_return = i % 2,
					    .name = name,
					    .time = name->since,
					    .mapping = &mapping };

		fuzz_text(name->text);
		fuzz_place(sources, &place, machine);
	}
	array_free(&names);
}

#endif
