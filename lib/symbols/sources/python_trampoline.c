// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * With -X perf or -X perf_jit, CPython calls its evaluator through a copy of one small trampoline
 * for each Python function, and names the copies in a perf map or a jitdump. A trampoline moves the
 * stack by one word, and keeps a frame pointer only in some builds. The jitdump says so too, but
 * CPython buffers it, so those records come too late for the unwinder.
 */
#include "base/map.h"
#include "symbols/runtimes/python.h"
#include "symbols/sources.h"

#define SINCE_TRAMPOLINES "PyUnstable_PerfMapState_Init" /* both came with 3.12 */
#define STACK_ALIGNMENT 16

struct python {
	struct symbols *symbols;
	const struct image *interpreter; /* NULL until a call to it is seen */
	struct address_range evaluator; /* in offsets of its file */
	struct map other_images; /* by id: those known not to be it */
	struct map arenas; /* mappings known to hold trampolines, which hold nothing else */
};

static void *open_process(struct symbols *symbols, u32 pid)
{
	return g_memdup2(&(struct python){ symbols }, sizeof(struct python));
}

static void close_process(void *context)
{
	struct python *python = context;

	map_free(&python->other_images);
	map_free(&python->arenas);
	g_free(python);
}

static bool is_interpreter(struct python *python, const struct image *image)
{
	struct address_range function;
	const struct binary *code;

	if (image == python->interpreter || map_get(&python->other_images, image->id))
		return image == python->interpreter;
	code = image_file(python->symbols, image, FILE_CODE);
	if (!code || !code->is_64 || !binary_exported(code, SINCE_TRAMPOLINES, &function) ||
	    !binary_exported(code, PYTHON_EVALUATOR, &function) ||
	    !binary_offset(code, function.start, &function.start)) {
		must(map_set(&python->other_images, image->id, true));
		return false;
	}
	python->interpreter = image;
	python->evaluator = function;
	return true;
}

static bool is_trampoline(struct python *python, const struct code_place *place)
{
	u64 arena = hash_mix(place->mapping->start, place->mapping->time);

	if (map_get(&python->arenas, arena))
		return true;
	if (!place->callee || !is_interpreter(python, place->callee) ||
	    place->callee_offset - python->evaluator.start >= python->evaluator.size)
		return false;
	must(map_set(&python->arenas, arena, true));
	return true;
}

static struct rule *find_rule(void *context, const struct code_place *place)
{
	const struct abi *abi = place->machine->abi;
	u64 sp = place->machine->registers[abi->sp];

	if (!is_trampoline(context, place))
		return NULL;
	/* The stack is misaligned only at the first instruction and the last. */
	if (sp % STACK_ALIGNMENT)
		return rule_of_frame_size(abi, abi->word_size);
	if (place->machine->registers[abi->bp] == sp)
		return rule_frame_pointer();
	return rule_of_frame_size(abi, 2 * abi->word_size);
}

const struct frame_source python_trampoline_source = {
	.open_process = open_process,
	.close = close_process,
	.find_rule = find_rule,
};
