// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The vDSO's exported functions are often just a jump or a call to the real ones, which have no
 * symbols. A function that only one export leads to is given that export's name.
 */
#include "base/map.h"
#include "symbols/elf/instructions.h"
#include "symbols/sources.h"

/* The 32-bit vDSO's wrappers move their arguments into registers before they call. */
#define MAX_WRAPPER_SIZE 48

static void *open_image(struct symbols *symbols, const struct image *image, struct binary *code)
{
	return image->kind == IMAGE_VDSO ? code : NULL;
}

/* The last function outside the wrapper that it jumps to or calls. */
static bool find_wrapped(struct binary *code, const struct name *wrapper,
			 struct address_range *function)
{
	struct decoded decoded = { .next = wrapper->start };
	u64 target, last = 0;

	while (wrapper->size <= MAX_WRAPPER_SIZE && decoded.next - wrapper->start < wrapper->size &&
	       binary_decode(code, decoded.next, &decoded))
		if (decoded_target(&decoded, &target) && target - wrapper->start >= wrapper->size)
			last = target;
	return last && binary_function(code, last, function) && function->start == last &&
	       function->size > MAX_WRAPPER_SIZE;
}

static void read_names(void *code, const name_table *earlier, name_table *table)
{
	struct address_range function;
	struct map callers = { 0 };

	for (size_t i = 0; i < earlier->count; i++) {
		const struct name *wrapper = &earlier->items[i];

		if (names_find(earlier, wrapper->start, 0) != wrapper ||
		    !find_wrapped(code, wrapper, &function) ||
		    names_find(earlier, function.start, 0))
			continue;
		must(map_add(&callers, function.start, 1));
		*array_push(table) = (struct name){ .start = function.start,
						    .size = function.size,
						    .text = wrapper->text };
	}
	for (size_t i = 0; i < table->count; i++)
		if (map_get(&callers, table->items[i].start) > 1)
			table->items[i].size = 0;
	map_free(&callers);
}

const struct frame_source vdso_source = {
	.open_image = open_image,
	.read_names = read_names,
};
