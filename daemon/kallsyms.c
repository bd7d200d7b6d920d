// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/kallsyms.h"

#include <zstd.h>

#define MOST_PLACES 100000
#define QUICKEST_LEVEL 1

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
	struct stack stack = rec_sample_stack(sample);
	struct stack_segment kernel = stack_find(&stack, STACK_KERNEL);

	if (sample->h.flags & REC_SAMPLE_KERNEL)
		add_place(places, sample->ip);
	for (u32 i = 0; i < kernel.count; i++)
		add_place(places, kernel.frames[i]);
}

static void choose_symbols(struct kallsyms *table, const struct kernel_places *places)
{
	for (size_t i = 0; i < table->symbols.count; i++)
		table->symbols.items[i].used = places->everywhere;
	map_for_each(&places->addresses, slot) {
		kallsyms_use(table, slot->key);
		kallsyms_use(table, slot->key - 1); /* a return address is named after its call */
	}
}

/* Modules and BPF programs come and go; the kernel's own text does not. */
static bool is_current(const struct kallsyms *table, const struct kernel_places *places)
{
	if (!table->symbols.count || places->everywhere)
		return false;
	map_for_each(&places->addresses, slot)
		if (slot->key < table->text_start || slot->key >= table->text_end)
			return false;
	return true;
}

static int store(const struct kernel_copy *copy, const char *text, size_t size, struct err *err)
{
	__auto_free void *packed = malloc(ZSTD_compressBound(size));

	if (!packed)
		return fail_memory(err);
	size = ZSTD_compress(packed, ZSTD_compressBound(size), text, size, QUICKEST_LEVEL);
	if (ZSTD_isError(size))
		return fail_memory(err);
	return dir_replace_file(copy->dir, copy->name.text, packed, size, err);
}

void kernel_copy_begin(struct kernel_copy *copy)
{
	struct err ignored;

	if (!kallsyms_read(&copy->text, &ignored))
		store(copy, copy->text, strlen(copy->text), &ignored);
}

static int store_used(struct kernel_copy *copy, struct kallsyms *table, struct err *err)
{
	__auto_free char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return fail_memory(err);
	kallsyms_print_used(table, out);
	return fclose(out) ? fail_memory(err) : store(copy, text, size, err);
}

static int store_needed(struct kernel_copy *copy, struct err *err)
{
	__cleanup(kallsyms_free) struct kallsyms table = { 0 };
	struct err ignored;

	if (copy->text && kallsyms_index(&table, take_ptr(copy->text)))
		return fail_memory(err);
	if (!is_current(&table, &copy->places)) {
		kallsyms_free(&table);
		kallsyms_load(&table, &ignored);
	}
	if (!table.symbols.count) {
		dir_remove(copy->dir, copy->name.text, &ignored);
		return fail(
			err, -EPERM,
			"kernel symbols are hidden, so kernel code has no names; run as root, with kernel.kptr_restrict below 2");
	}
	choose_symbols(&table, &copy->places);
	return store_used(copy, &table, err);
}

int kernel_copy_end(struct kernel_copy *copy, struct err *err)
{
	bool needed = copy->places.everywhere || copy->places.addresses.count;
	int ret = needed ? store_needed(copy, err) : dir_remove(copy->dir, copy->name.text, err);

	free(take_ptr(copy->text));
	map_free(&copy->places.addresses);
	return ret;
}
