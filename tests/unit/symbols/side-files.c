// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <stdint.h>
#include <sys/stat.h>

#include <opki/ki.h>

#include "base/file.h"
#include "symbols/names.h"
#include "tests/unit/unit.h"

#define TEXT 0xffffffff81000000
#define MODULES 0xffffffffc0000000

static void write_text(const char *path, const char *text)
{
	REQUIRE(g_file_set_contents(path, text, -1, NULL));
}

static struct symbols *open_here(void)
{
	__auto_close int here = open(".", O_RDONLY);

	return symbols_open_linuxki(here, "T", NULL);
}

static const struct symbol *in_kernel(struct symbols *symbols, u64 address, bool is_return)
{
	return symbols_locate(symbols, 1, 0, address, true, is_return)->symbol;
}

TEST(kernel_and_modules)
{
	struct symbols *symbols;

	write_text("kallsyms.T", "ffffffffc0000100 t ext4_second\t[ext4]\r\n"
				 "ffffffff81000000 T _text\r\n"
				 "ffffffff81000000 T startup\r\n"
				 "ffffffff81000100 t helper\r\n"
				 "ffffffff81000200 T _etext\r\n"
				 "ffffffffc0000000 t ext4_first\t[ext4]\r\n"
				 "ffffffffc0100000 t xfs_only\t[xfs]\r\n"
				 "ffffffffc0100010 t cut_sho");
	symbols = open_here();
	EXPECT_STR(in_kernel(symbols, TEXT, false)->name, "startup");
	EXPECT_STR(in_kernel(symbols, TEXT + 0x100, false)->name, "helper");
	EXPECT_STR(in_kernel(symbols, TEXT + 0x100, true)->name, "startup");
	EXPECT_EQ(in_kernel(symbols, TEXT + 0x200, false)->reason, UNRESOLVED_NO_SYMBOL);
	EXPECT_STR(in_kernel(symbols, MODULES + 0x110, false)->name, "ext4_second");
	EXPECT_STR(in_kernel(symbols, MODULES + 0x110, false)->image->path, "[ext4]");
	/* A module that was loaded later is not named after its neighbour. */
	EXPECT_EQ(in_kernel(symbols, MODULES + 0x80000, false)->reason, UNRESOLVED_NO_SYMBOL);
	EXPECT_STR(in_kernel(symbols, MODULES + 0x100008, false)->image->path, "[xfs]");
	symbols_free(symbols);
}

TEST(hidden_kernel_addresses)
{
	struct symbols *symbols;

	write_text("kallsyms.T", "0000000000000000 T _text\n0000000000000000 t helper\n");
	symbols = open_here();
	EXPECT_EQ(in_kernel(symbols, TEXT, false)->reason, UNRESOLVED_KERNEL_HIDDEN);
	symbols_free(symbols);
}

TEST(linuxki_maps_objdump_and_ps)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL), *contents = NULL;
	g_autofree char *flat = g_strdelimit(g_strdup(self), "/", '?');
	g_autofree char *copy = g_strconcat("objdump.T/", flat, NULL), *maps = NULL;
	__auto_free char *own = NULL;
	const u64 stack[] = { KI_STACK_USER, (uintptr_t)write_text, (uintptr_t)open_here + 1,
			      0x10 };
	const struct location *frames[4];
	struct symbols *symbols;
	struct err err;
	gsize size;

	REQUIRE(!file_read(AT_FDCWD, "/proc/self/maps", 1 << 24, &own, NULL, &err));
	write_text("maps.T", maps = g_strconcat("/proc/7/maps\n", own, NULL));
	write_text("ps-eLf.T", "UID PID PPID LWP C NLWP STIME TTY TIME CMD\n"
			       "root 7 1 8 0 2 08:46 ? 00:00:00 /bin/server --flag\n"
			       "root 9 2 9 0 1 08:46 ? 00:00:00 [kworker/0:1]\n");
	symbols = open_here();
	EXPECT_EQ(symbols_locate(symbols, 7, 5, stack[1], false, false)->symbol->reason,
		  UNRESOLVED_FILE_MISSING);
	symbols_free(symbols);

	REQUIRE(!mkdir("objdump.T", 0700) && g_file_get_contents(self, &contents, &size, NULL));
	REQUIRE(g_file_set_contents(copy, contents, size, NULL));
	symbols = open_here();
	REQUIRE(symbols_locate_stack(symbols, 7, 5, stack, 4, frames) == 2);
	EXPECT_STR(symbols_label(symbols, frames[0]), "write_text");
	EXPECT_STR(symbols_label(symbols, frames[1]), "open_here");
	EXPECT_STR(symbols_task_name(symbols, 8, 5), "server");
	EXPECT_STR(symbols_task_name(symbols, 9, 5), "kworker/0:1");
	symbols_free(symbols);
}

TEST(a_later_line_of_a_perf_map_wins)
{
	struct symbols *symbols;

	write_text("7.map", "1000 100 old\nrubbish\n0x1080 0x10 new one\r\n2000 10\n");
	symbols = open_here();
	EXPECT_STR(symbols_locate(symbols, 7, 99, 0x1070, false, false)->symbol->name, "old");
	EXPECT_STR(symbols_locate(symbols, 7, 99, 0x1088, false, false)->symbol->name, "new one");
	EXPECT_STR(symbols_locate(symbols, 7, 99, 0x1090, false, false)->symbol->name, "old");
	EXPECT(symbols_locate(symbols, 7, 99, 0x2000, false, false)->symbol->reason);
	EXPECT(symbols_locate(symbols, 8, 99, 0x1070, false, false)->symbol->reason);
	symbols_free(symbols);
}

static void expect_demangled(const char *name, enum demangle style, const char *want)
{
	g_autofree char *got = demangle(name, style);

	EXPECT_STR(got ?: name, want);
}

TEST(demangling)
{
	expect_demangled("_Znwm@plt", DEMANGLE_NORMAL, "operator new(unsigned long)@plt");
	expect_demangled("_RNvNtCs1234_4demo6widget4spin", DEMANGLE_NORMAL, "demo::widget::spin");
	expect_demangled("_Z1fNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE", DEMANGLE_SMART,
			 "f(string)");
	expect_demangled("_Z1fSt3mapIiiSt4lessIiESaISt4pairIKiiEEE", DEMANGLE_SMART,
			 "f(map<int, int>)");
	expect_demangled("_Zebra", DEMANGLE_NORMAL, "_Zebra");
}
