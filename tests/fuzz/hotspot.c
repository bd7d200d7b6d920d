// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A JVM's tables and frames. The input is its memory from address 0 and its stack, and also gives
 * the layouts, since tables that lead that far would take the fuzzer too long to find.
 */
#include "symbols/runtimes/hotspot.h"
#include "tests/fuzz/sources.h"

#define MEMORY_SIZE 8192
#define MAX_STEPS 8

static void check_record(void *context, const struct rec_header *record)
{
	if (!rec_is_valid(record))
		abort();
}

static void walk(struct jvm *jvm, struct cursor *choices, struct bytes input)
{
	static struct user_stack stack;
	struct machine machine = { abi_of(true), .known = ~0U, .stack = input.data,
				   .stack_size = input.size };

	for (size_t i = 0; i < JVM_FIELD_COUNT; i++)
		jvm->fields[i] = cursor_number(choices, 1);
	jvm->present = cursor_number(choices, sizeof(u64));
	jvm->version = cursor_number(choices, 1);
	jvm->heaps[0] = (struct code_heap){ 256, MEMORY_SIZE, MEMORY_SIZE - 64, 7 };
	jvm->heap_count = 1;
	for (size_t i = 0; i < MACHINE_REGISTERS; i++)
		machine.registers[i] = cursor_number(choices, 2);
	stack.count = 0;
	for (int i = 0; i < MAX_STEPS && jvm_step(jvm, &stack, &machine, i) == STEP_TAKEN; i++)
		;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor choices = cursor_at((struct bytes){ data, size }, 0);
	struct runtime_host host = { .output = check_record };
	struct page_cache cache = { 0 };
	u8 memory[MEMORY_SIZE] = { 0 };
	struct map memos = { 0 };
	struct jvm jvm = { &host, { &cache, 1 }, .memos = &memos };

	memcpy(memory, data, min(size, sizeof(memory)));
	jvm.memory.fd = dup(fuzz_fd(memory, sizeof(memory)));
	walk(&jvm, &choices, (struct bytes){ data, size });
	for (size_t i = 0; i < JVM_EXPORT_COUNT; i++)
		jvm.exports[i] = i * sizeof(u64);
	jvm_read_tables(&jvm);
	cleanup_close(&jvm.memory.fd);
	page_cache_free(&cache);
	map_free(&memos);
	map_free(&host.named);
	return 0;
}
