// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf/instructions.h"

#define CALL_DIRECT 0xe8
#define CALL_DIRECT_SIZE 5
#define CALL_INDIRECT 0xff
#define MAX_CALL_INDIRECT_SIZE 7 /* without prefixes */

bool binary_decode(const struct binary *binary, u64 address, struct decoded *decoded)
{
	struct bytes code = binary_bytes_from(binary, address);
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder,
			 binary->is_64 ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 binary->is_64 ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	if (!code.size || !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data, code.size,
							       &decoded->info, decoded->operands)))
		return false;
	decoded->address = address;
	decoded->next = address + decoded->info.length;
	return true;
}

bool decoded_target(const struct decoded *decoded, u64 *target)
{
	const ZydisDecodedOperand *operand = decoded->operands;

	if (!decoded->info.operand_count_visible || operand->type != ZYDIS_OPERAND_TYPE_IMMEDIATE ||
	    !operand->imm.is_relative)
		return false;
	*target = decoded->next + operand->imm.value.u;
	return true;
}

bool decoded_is_padding(const struct decoded *decoded)
{
	const ZydisDecodedOperand *to = &decoded->operands[0], *from = &decoded->operands[1];

	/* The GNU assembler pads 32-bit code with "lea 0(%esi),%esi". */
	if (decoded->info.mnemonic == ZYDIS_MNEMONIC_LEA)
		return from->mem.base == to->reg.value && !from->mem.index && !from->mem.disp.value;
	return decoded->info.mnemonic == ZYDIS_MNEMONIC_NOP ||
	       decoded->info.mnemonic == ZYDIS_MNEMONIC_INT3;
}

bool decoded_falls_through(const struct decoded *decoded)
{
	switch (decoded->info.mnemonic) {
	case ZYDIS_MNEMONIC_RET:
	case ZYDIS_MNEMONIC_JMP:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_INT3:
		return false;
	default:
		return true;
	}
}

static bool has_byte(const struct binary *binary, u64 address, u8 value)
{
	const u8 *byte = binary_bytes(binary, address, 1);

	return byte && *byte == value;
}

bool binary_follows_call(const struct binary *binary, u64 address)
{
	struct decoded decoded;

	if (has_byte(binary, address - CALL_DIRECT_SIZE, CALL_DIRECT))
		return true;
	for (u64 size = 2; size <= MAX_CALL_INDIRECT_SIZE; size++)
		if (has_byte(binary, address - size, CALL_INDIRECT) &&
		    binary_decode(binary, address - size, &decoded) && decoded.next == address &&
		    decoded.info.mnemonic == ZYDIS_MNEMONIC_CALL)
			return true;
	return false;
}

enum signal_trampoline binary_signal_trampoline(const struct binary *binary, u64 address)
{
	static const struct {
		enum signal_trampoline kind;
		u8 size;
		u8 code[9];
	} trampolines[] = {
		/* mov $15, %rax or %eax; syscall */
		{ TRAMPOLINE_RT_SIGRETURN, 9, { 0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05 } },
		{ TRAMPOLINE_RT_SIGRETURN, 7, { 0xb8, 15, 0, 0, 0, 0x0f, 0x05 } },
		/* mov $173, %eax; int $0x80 */
		{ TRAMPOLINE_RT_SIGRETURN_32, 7, { 0xb8, 173, 0, 0, 0, 0xcd, 0x80 } },
		/* pop %eax; mov $119, %eax; int $0x80 */
		{ TRAMPOLINE_SIGRETURN_32, 8, { 0x58, 0xb8, 119, 0, 0, 0, 0xcd, 0x80 } },
	};
	struct bytes code = binary_bytes_from(binary, address);

	for (size_t i = 0; i < ARRAY_SIZE(trampolines); i++)
		if (binary->is_64 == (trampolines[i].kind == TRAMPOLINE_RT_SIGRETURN) &&
		    code.size >= trampolines[i].size &&
		    !memcmp(code.data, trampolines[i].code, trampolines[i].size))
			return trampolines[i].kind;
	return TRAMPOLINE_NONE;
}
