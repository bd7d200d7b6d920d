// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/kallsyms.h"

#include <zstd.h>

#define MAX_OUTSIDE 100000
#define QUICKEST_LEVEL 1

/* The records of earlier runs still need their symbols. */
static void use_earlier_symbols(struct kernel_copy *copy)
{
	__auto_free char *text = NULL;
	struct err none;
	char *line;

	if (dir_read_file(copy->dir, copy->name.text, KALLSYMS_MAX_SIZE, &text, NULL, &none))
		return;
	for (char *rest = text; (line = strsep(&rest, "\n"));)
		kallsyms_use(&copy->table, strtoull(line, NULL, 16));
}

int kernel_copy_begin(struct kernel_copy *copy, const struct dir *dir, size_t run, const char *tag,
		      struct err *err)
{
	struct err ignored;

	copy->dir = dir;
	copy->for_kiinfo = tag;
	if (!copy->table.text)
		kallsyms_load(&copy->table, &ignored);
	if (!tag) {
		snprintf(copy->name.text, sizeof(copy->name.text), COPY_KALLSYMS_FORMAT, run);
		return 0;
	}
	snprintf(copy->name.text, sizeof(copy->name.text), "kallsyms.%s", tag);
	use_earlier_symbols(copy);
	copy->table.changed = true;
	return kernel_copy_flush(copy, err);
}

static void use_address(struct kallsyms *table, u64 address)
{
	kallsyms_use(table, address);
	kallsyms_use(table, address - 1); /* a return address is named after its call */
}

static void add_address(struct kernel_copy *copy, u64 address)
{
	struct kallsyms *table = &copy->table;

	copy->sampled = true;
	use_address(table, address);
	if ((address < table->text_start || address >= table->text_end) &&
	    copy->outside.count < MAX_OUTSIDE)
		map_set(&copy->outside, address, true);
}

void kernel_copy_add(struct kernel_copy *copy, const struct rec_sample *sample)
{
	struct stack stack = rec_sample_stack(sample);
	struct stack_segment kernel = stack_find(&stack, STACK_KERNEL);

	if (sample->h.flags & REC_SAMPLE_KERNEL)
		add_address(copy, sample->ip);
	for (u32 i = 0; i < kernel.count; i++)
		add_address(copy, kernel.frames[i]);
}

static int store_compressed(const struct kernel_copy *copy, const char *text, size_t size,
			    struct err *err)
{
	__auto_free void *packed = malloc(ZSTD_compressBound(size));

	if (!packed)
		return fail_memory(err);
	size = ZSTD_compress(packed, ZSTD_compressBound(size), text, size, QUICKEST_LEVEL);
	if (ZSTD_isError(size))
		return fail_memory(err);
	return dir_replace_file(copy->dir, copy->name.text, packed, size, err);
}

int kernel_copy_flush(struct kernel_copy *copy, struct err *err)
{
	__auto_free char *text = NULL;
	size_t size;
	FILE *out;
	int ret;

	if (!copy->dir || !copy->table.changed)
		return 0;
	out = open_memstream(&text, &size);
	if (!out)
		return fail_memory(err);
	/* kiinfo needs at least one symbol. */
	if (!copy->table.symbols.count)
		fprintf(out, "%016x T _stext\n", 0);
	kallsyms_print_used(&copy->table, out);
	if (fclose(out))
		ret = fail_memory(err);
	else if (copy->for_kiinfo)
		ret = dir_replace_file(copy->dir, copy->name.text, text, size, err);
	else
		ret = store_compressed(copy, text, size, err);
	copy->table.changed = ret;
	return ret;
}

/* Modules and BPF programs come and go; the kernel's own text does not. */
static void read_again(struct kernel_copy *copy)
{
	__auto_free struct kallsyms *fresh = calloc(1, sizeof(*fresh));
	struct kallsyms *table = &copy->table;
	struct err ignored;

	if (!fresh)
		return;
	if (kallsyms_read(fresh, &ignored) || !fresh->symbols.count) {
		kallsyms_free(fresh);
		return;
	}
	for (size_t i = 0; i < table->symbols.count; i++)
		if (table->symbols.items[i].used)
			kallsyms_use(fresh, table->symbols.items[i].address);
	map_for_each(&copy->outside, slot)
		use_address(fresh, slot->key);
	kallsyms_free(table);
	*table = *fresh;
}

int kernel_copy_end(struct kernel_copy *copy, struct err *err)
{
	if (copy->outside.count)
		read_again(copy);
	if (copy->sampled && !copy->table.symbols.count)
		return fail(
			err, -EPERM,
			"kernel symbols are hidden, so kernel code has no names; run as root, with kernel.kptr_restrict below 2");
	return kernel_copy_flush(copy, err);
}

void kernel_copy_free(struct kernel_copy *copy)
{
	kallsyms_free(&copy->table);
	map_free(&copy->outside);
}
