// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/kallsyms.h"

#include <zstd.h>

#define MOST_PLACES 100000

static void add_place(struct kernel_places *places, u64 address)
{
	if (places->everywhere ||
	    (places->addresses.count < MOST_PLACES && !map_set(&places->addresses, address, 1)))
		return;
	places->everywhere = true;
	map_free(&places->addresses);
}

void kernel_places_add(struct kernel_places *places, const struct rec_sample *sample)
{
	if (sample->h.flags & REC_SAMPLE_KERNEL)
		add_place(places, sample->ip);
	for (u32 i = 0; i < sample->depth && sample->words[i] != KI_STACK_USER; i++)
		if (sample->words[i] != KI_STACK_KERNEL)
			add_place(places, sample->words[i]);
}

static void choose_symbols(struct kallsyms *table, const struct kernel_places *places)
{
	bool all = !places || places->everywhere;

	for (size_t i = 0; i < table->symbols.count; i++)
		table->symbols.items[i].used = all;
	if (all)
		return;
	map_for_each(&places->addresses, slot) {
		kallsyms_use(table, slot->key);
		kallsyms_use(table, slot->key - 1); /* a return address is named after its call */
	}
}

/* Modules and BPF programs come and go; the kernel's own text does not. */
static bool is_current(const struct kallsyms *table, const struct kernel_places *places)
{
	if (!table->symbols.count || !places || places->everywhere)
		return false;
	map_for_each(&places->addresses, slot)
		if (slot->key < table->text_start || slot->key >= table->text_end)
			return false;
	return true;
}

static int store(struct kernel_copy *copy, const struct dir *dir, struct err *err)
{
	__auto_free void *packed = NULL;
	__auto_free char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return fail_memory(err);
	kallsyms_print_used(&copy->table, out);
	packed = fclose(out) ? NULL : malloc(ZSTD_compressBound(size));
	if (!packed)
		return fail_memory(err);
	size = ZSTD_compress(packed, ZSTD_compressBound(size), text, size, 1);
	if (ZSTD_isError(size))
		return fail_memory(err);
	return dir_replace_file(dir, copy->name.text, packed, size, err);
}

int kernel_copy_write(struct kernel_copy *copy, const struct dir *dir,
		      const struct kernel_places *places, struct err *err)
{
	struct kallsyms *table = &copy->table;

	if (!is_current(table, places)) {
		kallsyms_free(table);
		if (kallsyms_load(table, err) || !table->symbols.count)
			return fail(
				err, -EPERM,
				"kernel symbols are hidden, so kernel code has no names; run as root, with kernel.kptr_restrict below 2");
	}
	choose_symbols(table, places);
	return store(copy, dir, err);
}
