// SPDX-License-Identifier: GPL-2.0-or-later
/* The last resort, for code that no table describes, such as all of musl: the code itself. */
#include "symbols/elf/boundaries.h"
#include "symbols/elf/instructions.h"
#include "symbols/search.h"
#include "symbols/sources.h"
#include "symbols/unwind/emulate.h"

/* Start-up code is this short. */
#define MAX_ENTRY_SIZE 64
#define MAX_CLONE_SIZE 24

struct machine_code {
	struct binary *code;
	bool is_swept;
	address_list boundaries;
};

/* Where the kernel's signal frame has the registers, from the sp with which a handler returns. */
static const struct {
	u16 offset;
	u8 word_of[MACHINE_REGISTERS]; /* by DWARF number */
} signal_frames[] = {
	[TRAMPOLINE_RT_SIGRETURN] = { 40,
				      { 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7,
					16 } },
	[TRAMPOLINE_RT_SIGRETURN_32] = { 160, { 11, 10, 9, 8, 7, 6, 5, 4, 14 } },
	[TRAMPOLINE_SIGRETURN_32] = { 4, { 11, 10, 9, 8, 7, 6, 5, 4, 14 } },
};

static void *open_image(struct symbols *symbols, const struct image *image, struct binary *code)
{
	return g_memdup2(&(struct machine_code){ code }, sizeof(struct machine_code));
}

static void close_image(void *context)
{
	struct machine_code *text = context;

	array_free(&text->boundaries);
	g_free(text);
}

static bool find_function(void *context, u64 address, struct name *function)
{
	struct machine_code *text = context;
	size_t begun;

	if (!text->is_swept)
		binary_find_boundaries(text->code, &text->boundaries);
	text->is_swept = true;
	begun = array_count_up_to(&text->boundaries, address);
	if (!begun || begun == text->boundaries.count)
		return false;
	function->start = text->boundaries.items[begun - 1];
	function->size = text->boundaries.items[begun] - function->start;
	return true;
}

static struct rule *signal_rule(const struct abi *abi, enum signal_trampoline kind)
{
	struct frame_layout layout = { .base = abi->sp };
	struct rule *rule;

	for (int reg = 0; reg <= abi->ip; reg++)
		layout.saved[reg] = signal_frames[kind].offset +
				    signal_frames[kind].word_of[reg] * abi->word_size;
	rule = rule_of_layout(abi, &layout);
	rule->is_signal = true;
	return rule;
}

/* The ABI has the outermost frame clear the frame pointer. This follows that up to its one call. */
static bool starts_stack(const struct binary *code, u64 start, u64 address)
{
	struct decoded decoded = { .next = start };
	bool has_cleared = false;
	u64 target;

	while (decoded.next <= address && binary_decode(code, decoded.next, &decoded) &&
	       decoded_falls_through(&decoded)) {
		const ZydisDecodedOperand *operands = decoded.operands;

		has_cleared |= decoded.info.mnemonic == ZYDIS_MNEMONIC_XOR &&
			       operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
			       operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
			       operands[0].reg.value == operands[1].reg.value &&
			       (operands[0].reg.value == ZYDIS_REGISTER_EBP ||
				operands[0].reg.value == ZYDIS_REGISTER_RBP);
		if (decoded.info.mnemonic == ZYDIS_MNEMONIC_CALL &&
		    !(decoded_target(&decoded, &target) && target == decoded.next))
			return has_cleared && decoded.next > address;
	}
	return false;
}

static bool halts_soon(const struct binary *code, u64 address)
{
	struct decoded decoded = { .next = address };

	while (decoded.next - address < MAX_CLONE_SIZE &&
	       binary_decode(code, decoded.next, &decoded))
		if (!decoded_falls_through(&decoded))
			return decoded.info.mnemonic == ZYDIS_MNEMONIC_HLT;
	return false;
}

/* A program's entry point, or the child's half of clone(), which exits after its call. */
static bool is_outermost(const struct binary *code, const struct code_place *place)
{
	if (place->address - code->entry < MAX_ENTRY_SIZE &&
	    starts_stack(code, code->entry, place->address))
		return true;
	if (!place->is_return || !halts_soon(code, place->address + 1))
		return false;
	for (u64 back = 1; back < MAX_CLONE_SIZE; back++)
		if (starts_stack(code, place->address - back, place->address))
			return true;
	return false;
}

static struct rule *find_rule(void *context, const struct code_place *place)
{
	const struct binary *code = ((struct machine_code *)context)->code;
	u64 next = place->address + place->is_return;
	enum signal_trampoline trampoline = binary_signal_trampoline(code, next);
	struct frame_layout layout;
	struct rule *rule;

	if (trampoline)
		return signal_rule(abi_of(code->is_64), trampoline);
	if (is_outermost(code, place))
		return rule_outermost();
	if (!emulate_to_return(code, next, place->is_return, &layout))
		return NULL;
	rule = rule_of_layout(abi_of(code->is_64), &layout);
	rule->is_inferred = true;
	return rule;
}

const struct frame_source machine_code_source = {
	.open_image = open_image,
	.close = close_image,
	.find_function = find_function,
	.find_rule = find_rule,
};
