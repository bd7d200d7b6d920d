// SPDX-License-Identifier: GPL-2.0-or-later
/* Frames that are worked out from machine code, against the unwind tables that a compiler wrote. */
#include <dlfcn.h>
#include <dwarf.h>

#include "symbols/elf/instructions.h"
#include "symbols/unwind/emulate.h"
#include "tests/unit/unit.h"

/* Of the instructions, only one in so many is tried. */
#define STRIDE 41

struct score {
	u64 tried, right, wrong;
};

static void check(const struct binary *code, Dwarf_CFI *cfi, u64 address, bool is_return,
		  struct score *score)
{
	g_autofree struct rule *rule = rule_compile(cfi, address - is_return, abi_of(true));
	struct frame_layout layout;

	if (!rule || rule->is_outermost || rule->ops[0].code != DW_OP_bregx || rule->ops[1].code)
		return;
	score->tried++;
	/* Either register may serve, and the two cannot be compared. */
	if (!emulate_to_return(code, address, is_return, &layout) ||
	    layout.base != rule->ops[0].reg)
		return;
	if (layout.size == rule->ops[0].number)
		score->right++;
	else
		score->wrong++;
}

TEST(frames_of_the_c_library_agree_with_its_tables)
{
	struct decoded decoded = { 0 };
	struct score score = { 0 };
	struct binary *code;
	GElf_Shdr text;
	Dwarf_CFI *cfi;
	Dl_info library;
	u64 count = 0;

	REQUIRE(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library));
	code = binary_open(open(library.dli_fname, O_RDONLY));
	REQUIRE(code && binary_section(code, ".text", &text));
	cfi = dwarf_getcfi_elf(code->elf);
	for (u64 at = text.sh_addr; at < text.sh_addr + text.sh_size;
	     at = max(at + 1, decoded.next)) {
		if (!binary_decode(code, at, &decoded) || decoded_is_padding(&decoded) ||
		    count++ % STRIDE)
			continue;
		if (decoded.info.mnemonic == ZYDIS_MNEMONIC_CALL)
			check(code, cfi, decoded.next, true, &score);
		else
			check(code, cfi, at, false, &score);
	}
	printf("# %llu tried, %llu right, %llu wrong\n", score.tried, score.right, score.wrong);
	EXPECT(score.right > score.tried / 2);
	EXPECT(score.wrong < score.tried / 100);
	dwarf_cfi_end(cfi);
	binary_close(code);
}
