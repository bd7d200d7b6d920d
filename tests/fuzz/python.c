// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * CPython's frames, from the reading of a process to their names. The input is that process's
 * memory, and then stands for what the kernel gives the unwinder too.
 */
#include "driver/capture/python.h"
#include "recording/sample.h"
#include "symbols/runtimes/runtime.h"
#include "tests/fuzz/sources.h"

static struct bytes memory;

python_inline bool python_read(struct python_walk *walk, void *to, u64 size, u64 from)
{
	/* Only the lowest bits count, so that most pointers lead somewhere. */
	struct bytes bytes = bytes_slice(memory, (u8)from, size);

	if (bytes.data)
		memcpy(to, bytes.data, size);
	return bytes.data;
}

static void check_record(void *context, const struct rec_header *record)
{
	if (!rec_is_valid(record))
		abort();
}

static void amend(struct runtimes *runtimes, const void *frames, size_t size)
{
	static union sample_buffer raw;
	static struct user_stack stack = { &raw.sample };
	u64 *words;

	sample_fill(&raw, &(struct sample_parts){ 0 });
	words = sample_resize_section(&raw.sample, SECTION_PYTHON, size / sizeof(u64));
	if (!words || size < sizeof(u64))
		return;
	memcpy(words, frames, size & ~7UL);
	stack.is_cut = memory.size % 2;
	for (stack.count = 0; stack.count < memory.size % 8; stack.count++)
		stack.frames[stack.count] = (struct user_frame){ 1, stack.count * 64ULL };
	runtimes_amend(runtimes, &stack);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree struct python_walk *walk = g_new0(struct python_walk, 1);
	struct runtimes *runtimes = runtimes_open(NULL, check_record, NULL);

	memory = (struct bytes){ data, size };
	memcpy(&walk->process, data, min(size, sizeof(walk->process)));
	amend(runtimes, (u8 *)walk + offsetof(struct python_walk, stack),
	      python_walk_thread(walk, 1, 0, 0));
	amend(runtimes, data, size);
	runtimes_close(runtimes);
	return 0;
}
