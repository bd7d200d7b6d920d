// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/resolver.h"

struct symbols *symbols_open_running_kernel(void)
{
	__auto_close int proc = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct symbols *symbols = symbols_new(proc, NULL);

	/* The first look-up reads the directory's kallsyms. */
	symbols_locate_kernel(symbols, KI_STACK_USER - 1, false);
	return symbols;
}
