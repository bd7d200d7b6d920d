// SPDX-License-Identifier: GPL-2.0-or-later
/* What we read of an ELF file ourselves, and the unwinder on its tables and on any stack. */
#include "symbols/binary.h"
#include "symbols/unwind/machine.h"
#include "tests/fuzz/fuzz.h"

#define MOST_NAMES 64

static void unwind_at(Dwarf_CFI *cfi, u64 address, const struct rec_user_state *state, bool is_64)
{
	g_autofree struct rule *rule = NULL;
	struct machine machine;

	machine_start(&machine, state, !is_64);
	rule = rule_compile(cfi, address, machine.abi);
	if (rule)
		rule_apply(rule, &machine);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct binary *binary = binary_open(dup(fuzz_fd(data, size)));
	g_autofree struct rec_user_state *state = g_malloc0(sizeof(*state) + size);
	name_table names = { 0 };
	u64 start, length;
	Dwarf_CFI *cfi;

	if (!binary)
		return 0;
	state->stack_size = size;
	memcpy(state->stack, data, size);
	binary_read_names(binary, NULL, &names);
	binary_name_jump_targets(binary, &names);
	cfi = dwarf_getcfi_elf(binary->elf);
	for (size_t i = 0; i < min(names.count, (size_t)MOST_NAMES); i++) {
		u64 middle = names.items[i].start + names.items[i].size / 2;

		binary_function(binary, middle, &start, &length);
		unwind_at(cfi, middle, state, binary->is_64);
	}
	dwarf_cfi_end(cfi);
	array_free(&names);
	binary_close(binary);
	return 0;
}
