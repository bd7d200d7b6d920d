// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/disassemble.h"

#include "symbols/elf/instructions.h"
#include "symbols/images.h"

static void format(struct instruction *instruction, const struct decoded *decoded,
		   bool intel_syntax)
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
	ZydisFormatterFormatInstruction(&formatter, &decoded->info, decoded->operands,
					decoded->info.operand_count_visible, instruction->text,
					sizeof(instruction->text), decoded->address, NULL);
}

bool symbols_disassemble(struct symbols *symbols, const struct image *image, u64 address,
			 bool intel_syntax, struct instruction *instruction)
{
	const struct binary *binary = image_file(symbols, image, FILE_CODE);
	struct decoded decoded;
	u64 target;

	if (!binary || !binary_bytes(binary, address, 1))
		return false;
	*instruction = (struct instruction){ .size = 1,
					     .location = image_locate(symbols, image, address),
					     .text = "(bad)" };
	if (!binary_decode(binary, address, &decoded))
		return instruction->location;
	instruction->size = decoded.info.length;
	format(instruction, &decoded, intel_syntax);
	if (decoded_target(&decoded, &target))
		instruction->target = image_locate(symbols, image, target);
	return instruction->location;
}
