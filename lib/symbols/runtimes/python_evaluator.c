// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds CPython's evaluator in a file that may be stripped. */
#include "base/map.h"
#include "symbols/runtimes/python.h"

#define MAX_EVALUATOR_SIZE (1 << 20)
#define MIN_JUMPS_TO_COLD_PART 16
#define JUMP 0xe9
#define TWO_BYTE_OPCODE 0x0f
#define CONDITIONAL_JUMP 0x80

/*
 * The compiler moves a function's rare paths to a function of their own, which is not exported. It
 * is the one to which most long jumps go. Bytes that only look like a jump lead nowhere.
 */
static struct address_range find_cold_part(struct binary *code, struct address_range hot)
{
	struct bytes text = bytes_slice(binary_bytes_from(code, hot.start), 0, hot.size);
	__cleanup(map_free) struct map jumps = { 0 };
	struct address_range cold = { 0 }, function;
	u64 most = MIN_JUMPS_TO_COLD_PART;

	for (size_t end = 6; end <= min(text.size, (size_t)MAX_EVALUATOR_SIZE); end++) {
		const u8 *opcode = text.data + end - 5;
		u64 target = hot.start + end + (s32)bytes_number(text, end - 4, 4);

		if ((*opcode != JUMP &&
		     (opcode[-1] != TWO_BYTE_OPCODE || (*opcode & 0xf0) != CONDITIONAL_JUMP)) ||
		    target - hot.start < hot.size || !binary_function(code, target, &function))
			continue;
		must(map_add(&jumps, function.start, 1));
		if (map_get(&jumps, function.start) > most) {
			most = map_get(&jumps, function.start);
			cold = function;
		}
	}
	return cold;
}

struct python_evaluator python_find_evaluator(struct binary *code)
{
	struct python_evaluator found;

	if (!code || !code->elf || !binary_exported(code, PYTHON_EVALUATOR, &found.hot))
		return (struct python_evaluator){ 0 };
	found.cold = find_cold_part(code, found.hot);
	binary_offset(code, found.hot.start, &found.hot.start);
	binary_offset(code, found.cold.start, &found.cold.start);
	return found;
}
