// SPDX-License-Identifier: GPL-2.0-or-later
/* This program stands in for a kernel: its file is the vmlinux, and it writes its own kallsyms. */
#include <stdint.h>

#include "symbols/dwarf/file.h"
#include "symbols/resolver.h"
#include "tests/unit/unit.h"

extern const char __ehdr_start[], entry[], entry_label[];

/* As entry_SYSCALL_64_after_hwframe lies inside entry_SYSCALL_64. */
__asm__(".pushsection .text\n"
	".globl entry, entry_label\n"
	".type entry, @function\n"
	"entry: .fill 8, 1, 0x90\n"
	"entry_label: .fill 8, 1, 0x90\n"
	".size entry, 16\n"
	".popsection");

static u64 text_start(void)
{
	struct binary *self = binary_open(open("/proc/self/exe", O_RDONLY));
	GElf_Shdr text;

	REQUIRE(self && binary_section(self, ".text", &text));
	binary_close(self);
	return (uintptr_t)__ehdr_start + text.sh_offset;
}

/* A resolver whose kallsyms has one name. */
static struct symbols *open_kernel(const char *name, u64 address)
{
	g_autofree char *kallsyms =
		g_strdup_printf("%llx T _text\n%llx T %s\n", text_start(), address, name);
	const struct image_origin origin = { .kind = IMAGE_KERNEL, .path = "/proc/self/exe" };
	__auto_close int here = open(".", O_RDONLY);
	struct symbols *symbols = symbols_new(here, NULL);

	REQUIRE(g_file_set_contents("kallsyms", kallsyms, -1, NULL));
	symbols->vmlinux = symbols_add_image(symbols, &origin);
	return symbols;
}

TEST(a_function_gets_its_lines)
{
	u64 address = (uintptr_t)open_kernel;
	struct symbols *symbols = open_kernel("open_kernel", address);
	const struct location *location = symbols_locate(symbols, 0, 0, address, true, false);
	u32 count;

	REQUIRE(location->symbol->image == symbols->vmlinux);
	/* CFLAGS may lack -g. */
	if (binary_has_dwarf(image_file(symbols, symbols->vmlinux, FILE_CODE))) {
		const struct source_frame *source = symbols_source(symbols, location, &count);

		EXPECT_HAS(source[count - 1].file ?: "", "vmlinux.c");
	}
	symbols_free(symbols);
}

TEST(a_label_inside_a_function_is_no_mismatch)
{
	u64 address = (uintptr_t)entry_label;
	struct symbols *symbols = open_kernel("entry_label", address);
	const struct symbol *symbol = symbols_locate(symbols, 0, 0, address, true, false)->symbol;

	EXPECT(symbol->image == symbols->vmlinux);
	EXPECT_STR(symbol->name, "entry");
	EXPECT_EQ(symbols_trust(symbols)->warnings.count, 0);
	symbols_free(symbols);
}

TEST(another_kernel_is_not_believed)
{
	u64 address = (uintptr_t)entry + 4;
	struct symbols *symbols = open_kernel("other", address);
	const struct symbol *symbol = symbols_locate(symbols, 0, 0, address, true, false)->symbol;

	EXPECT_STR(symbol->image->path, "[kernel]");
	EXPECT_STR(symbol->name, "other");
	REQUIRE(symbols_trust(symbols)->warnings.count == 1);
	EXPECT_HAS(symbols_trust(symbols)->warnings.items[0], "not the kernel that ran");
	symbols_free(symbols);
}
