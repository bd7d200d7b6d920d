// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/kallsyms.h"

#include <zstd.h>

#include "collect/kallsyms.h"
#include "recording/copies.h"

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
	if (!places || places->everywhere) {
		for (size_t i = 0; i < table->symbols.count; i++)
			table->symbols.items[i].used = true;
		return;
	}
	map_for_each(&places->addresses, slot) {
		kallsyms_use(table, slot->key);
		kallsyms_use(table, slot->key - 1); /* a return address is named after its call */
	}
}

static int store(const struct dir *dir, struct kallsyms *table, struct err *err)
{
	__auto_free void *packed = NULL;
	__auto_free char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return fail_memory(err);
	kallsyms_print_used(table, out);
	packed = fclose(out) ? NULL : malloc(ZSTD_compressBound(size));
	if (!packed)
		return fail_memory(err);
	size = ZSTD_compress(packed, ZSTD_compressBound(size), text, size, 1);
	if (ZSTD_isError(size))
		return fail_memory(err);
	return dir_replace_file(dir, COPY_KALLSYMS, packed, size, err);
}

int kallsyms_copy(const struct dir *dir, const struct kernel_places *places, struct err *err)
{
	__cleanup(kallsyms_free) struct kallsyms table = { 0 };

	if (kallsyms_load(&table, err) || !table.symbols.count)
		return fail(
			err, -EPERM,
			"kernel symbols are hidden, so kernel code has no names; run as root, with kernel.kptr_restrict below 2");
	choose_symbols(&table, places);
	return store(dir, &table, err);
}
