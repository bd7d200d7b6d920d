// SPDX-License-Identifier: GPL-2.0-or-later
/* A jitdump file, as a report reads its copy and as the unwinder reads the file itself. */
#include <sys/stat.h>

#include "recording/copies.h"
#include "tests/fuzz/sources.h"

#define PID 1

static char *folder, *jit_folder, *copy;

static void remove_folder(void)
{
	unlink(copy);
	rmdir(jit_folder);
	rmdir(folder);
}

static void make_folder(void)
{
	folder = g_dir_make_tmp(NULL, NULL);
	copy = g_strdup_printf("%s/" COPY_JITDUMP_FORMAT, folder, PID);
	jit_folder = g_path_get_dirname(copy);
	if (mkdir(jit_folder, 0700) || atexit(remove_folder))
		abort();
}

static void as_the_unwinder(struct bytes input, const name_table *names)
{
	struct symbols *symbols = fuzz_resolver(-1);
	struct process_code *process = symbols_process(symbols, PID);

	process->jitdump_fd = open(copy, O_RDONLY);
	for (size_t i = 0; i < min(names->count, (size_t)MAX_NAMES); i++) {
		const struct name *name = &names->items[i];
		struct code_place place = { .address = name->start + name->size / 2,
					    .name = &(struct name){ 0 },
					    .time = name->since,
					    .mapping = &(struct mapping){ 0 } };

		fuzz_place(&process->sources, &place,
			   (struct machine){ abi_of(true), .known = ~0U, .stack = input.data,
					     .stack_size = input.size });
	}
	symbols_free(symbols);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct bytes input = { data, size };
	struct process_code *process;
	struct symbols *symbols;
	__auto_close int fd = -1;

	if (!folder)
		make_folder();
	if (!g_file_set_contents_full(copy, (const char *)data, size, G_FILE_SET_CONTENTS_NONE,
				      0600, NULL))
		abort();
	fd = open(folder, O_RDONLY);
	symbols = fuzz_resolver(fd);
	fuzz_sources(&symbols_process(symbols, PID)->sources, 0, true, input);
	symbols_free(symbols);

	symbols = fuzz_resolver(fd);
	symbols_find_jit_name(symbols, PID, 0, 0, &process);
	as_the_unwinder(input, &process->names);
	symbols_free(symbols);
	return 0;
}
