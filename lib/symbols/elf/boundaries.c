// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A function begins where something calls it, and at code that cannot be reached from the previous
 * instruction and that no jump within a function crosses.
 */
#include "symbols/elf/boundaries.h"

#include "symbols/elf/instructions.h"
#include "symbols/search.h"

struct sweep {
	struct address_range text;
	address_list certain; /* the targets of calls, and the ends of functions in .eh_frame */
	address_list possible;
	ARRAY(struct address_range) jumps; /* from the lower end of each to the higher */
};

static int by_first_word(const void *left, const void *right)
{
	return compare(*(const u64 *)left, *(const u64 *)right);
}

static void note_branch(struct sweep *sweep, const struct decoded *decoded)
{
	u64 target;

	if (!decoded_target(decoded, &target) || target == decoded->next ||
	    target - sweep->text.start >= sweep->text.size)
		return;
	if (decoded->info.mnemonic == ZYDIS_MNEMONIC_CALL)
		*array_push(&sweep->certain) = target;
	else
		*array_push(&sweep->jumps) =
			(struct address_range){ min(target, decoded->address),
						max(target, decoded->address) -
							min(target, decoded->address) };
}

static void sweep_code(struct sweep *sweep, struct binary *code)
{
	struct address_range known;
	struct decoded decoded;
	bool is_reached = true;

	for (u64 at = sweep->text.start; at - sweep->text.start < sweep->text.size;) {
		if (binary_function(code, at, &known)) {
			*array_push(&sweep->certain) = known.start;
			*array_push(&sweep->certain) = at = known.start + known.size;
			is_reached = false;
		} else if (!binary_decode(code, at, &decoded)) {
			at++;
		} else {
			if (!decoded_is_padding(&decoded)) {
				if (!is_reached)
					*array_push(&sweep->possible) = at;
				note_branch(sweep, &decoded);
				is_reached = decoded_falls_through(&decoded);
			}
			at = decoded.next;
		}
	}
}

/* A jump that passes the start of a function is a tail call, or leads to a cold part. */
static bool is_local(const struct sweep *sweep, const struct address_range *jump)
{
	return array_count_up_to(&sweep->certain, jump->start) ==
	       array_count_up_to(&sweep->certain, jump->start + jump->size);
}

void binary_find_boundaries(struct binary *code, address_list *boundaries)
{
	struct sweep sweep = { 0 };
	size_t next_jump = 0;
	GElf_Shdr text;
	u64 reach = 0;

	if (!binary_section(code, ".text", &text) ||
	    !binary_bytes(code, text.sh_addr, text.sh_size))
		return;
	sweep.text = (struct address_range){ text.sh_addr, text.sh_size };
	*array_push(&sweep.certain) = text.sh_addr;
	*array_push(&sweep.certain) = text.sh_addr + text.sh_size;
	sweep_code(&sweep, code);
	array_sort(&sweep.certain, by_first_word);
	array_sort(&sweep.jumps, by_first_word);
	for (size_t i = 0; i < sweep.possible.count; i++) {
		u64 start = sweep.possible.items[i];

		for (; next_jump < sweep.jumps.count && sweep.jumps.items[next_jump].start < start;
		     next_jump++) {
			const struct address_range *jump = &sweep.jumps.items[next_jump];

			if (is_local(&sweep, jump))
				reach = max(reach, jump->start + jump->size);
		}
		if (reach < start)
			*array_push(boundaries) = start;
	}
	for (size_t i = 0; i < sweep.certain.count; i++)
		*array_push(boundaries) = sweep.certain.items[i];
	array_sort(boundaries, by_first_word);
	array_free(&sweep.certain);
	array_free(&sweep.possible);
	array_free(&sweep.jumps);
}
