// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/disassemble.h"

#include <Zydis/Zydis.h>

#include "symbols/images.h"

static void format(struct instruction *instruction, const ZydisDecodedInstruction *decoded,
		   const ZydisDecodedOperand *operands, u64 address, bool intel_syntax)
{
	static const ZydisFormatterProperty unpadded[] = {
		ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
		ZYDIS_FORMATTER_PROP_DISP_PADDING,
		ZYDIS_FORMATTER_PROP_IMM_PADDING,
	};
	ZydisFormatter formatter;

	ZydisFormatterInit(&formatter,
			   intel_syntax ? ZYDIS_FORMATTER_STYLE_INTEL : ZYDIS_FORMATTER_STYLE_ATT);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL,
				  ZYAN_TRUE);
	for (size_t i = 0; i < ARRAY_SIZE(unpadded); i++)
		ZydisFormatterSetProperty(&formatter, unpadded[i], ZYDIS_PADDING_DISABLED);
	ZydisFormatterFormatInstruction(&formatter, decoded, operands,
					decoded->operand_count_visible, instruction->text,
					sizeof(instruction->text), address, NULL);
}

bool symbols_disassemble(struct symbols *symbols, const struct image *image, u64 address,
			 bool intel_syntax, struct instruction *instruction)
{
	const struct binary *binary = image_file(symbols, image, FILE_CODE);
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	u64 size = ZYDIS_MAX_INSTRUCTION_LENGTH;
	ZydisDecodedInstruction decoded;
	const u8 *code = NULL;
	ZydisDecoder decoder;
	ZyanU64 target;

	while (binary && size && !(code = binary_bytes(binary, address, size)))
		size--;
	if (!code)
		return false;
	*instruction = (struct instruction){ .size = 1,
					     .location = image_locate(symbols, image, address),
					     .text = "(bad)" };
	ZydisDecoderInit(&decoder,
			 binary->is_64 ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 binary->is_64 ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &decoded, operands)))
		return instruction->location;
	instruction->size = decoded.length;
	format(instruction, &decoded, operands, address, intel_syntax);
	if (decoded.operand_count_visible && operands->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
	    operands->imm.is_relative &&
	    ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded, operands, address, &target)))
		instruction->target = image_locate(symbols, image, target);
	return instruction->location;
}
