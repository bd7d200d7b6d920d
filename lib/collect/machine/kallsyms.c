// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/machine/kallsyms.h"

#include <sys/mman.h>

#include "base/file.h"
#include "base/map.h"
#include "recording/kallsyms.h"

static int by_address(const void *left, const void *right)
{
	const struct kallsym *a = left, *b = right;

	return compare(a->address, b->address) ?: compare(a->name, b->name);
}

int kallsyms_index(struct kallsyms *table, char *text)
{
	bool sorted = true;
	u64 previous = 0;
	char *line;

	table->text = text;
	while ((line = strsep(&text, "\n"))) {
		struct kallsyms_line parsed;
		struct kallsym symbol;

		/* Recent kernels name the padding before each function. */
		if (!kallsyms_parse_line(line, &parsed) || !kallsyms_is_code(&parsed) ||
		    !strncmp(parsed.name, "__pfx_", 6))
			continue;
		if (!strcmp(parsed.name, "_stext"))
			table->text_start = parsed.address;
		else if (!strcmp(parsed.name, "_etext"))
			table->text_end = parsed.address;
		symbol = (struct kallsym){ parsed.address, parsed.name - table->text, parsed.type };
		if (!array_append(&table->symbols, symbol))
			return -ENOMEM;
		sorted &= symbol.address >= previous;
		previous = symbol.address;
	}
	if (!sorted)
		array_sort(&table->symbols, by_address);
	return 0;
}

int kallsyms_read(struct kallsyms *table, struct err *err)
{
	char *text;
	int ret = file_read(AT_FDCWD, KALLSYMS_PATH, KALLSYMS_MAX_SIZE, &text, NULL, err);

	if (ret)
		return ret;
	return kallsyms_index(table, text) ? fail_memory(err) : 0;
}

void kallsyms_free(struct kallsyms *table)
{
	if (table->mapping) {
		munmap(table->mapping, table->mapping_size);
	} else {
		free(table->text);
		array_free(&table->symbols);
	}
	memset(table, 0, sizeof(*table));
}

static struct kallsym *search(const struct kallsyms *table, u64 address)
{
	size_t low = 0, high = table->symbols.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->symbols.items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &table->symbols.items[low - 1] : NULL;
}

struct kallsym *kallsyms_find(struct kallsyms *table, u64 address)
{
	typeof(&table->cache[0]) entry = &table->cache[hash_mix(0, address) % KALLSYMS_CACHE];

	if (entry->address != address) {
		entry->address = address;
		entry->symbol = search(table, address);
	}
	return entry->symbol;
}

void kallsyms_use(struct kallsyms *table, u64 address)
{
	struct kallsym *symbol = kallsyms_find(table, address);

	if (symbol && !symbol->used)
		symbol->used = table->changed = true;
}

void kallsyms_print_used(struct kallsyms *table, FILE *out)
{
	bool follows_used = false;

	/* The symbol after a used one shows where that ends. */
	for (size_t i = 0; i < table->symbols.count; i++) {
		const struct kallsym *symbol = &table->symbols.items[i];

		if (symbol->used || follows_used || symbol->address == table->text_start ||
		    symbol->address == table->text_end)
			fprintf(out, "%016llx %c %s\n", symbol->address, symbol->type,
				kallsyms_name(table, symbol));
		follows_used = symbol->used;
	}
	table->changed = false;
}

u64 kallsyms_address_of(const char *name)
{
	__auto_fclose FILE *file = fopen(KALLSYMS_PATH, "re");
	struct kallsyms_line parsed;
	char line[1024];

	while (file && fgets(line, sizeof(line), file)) {
		line[strcspn(line, "\n")] = '\0';
		if (kallsyms_parse_line(line, &parsed) && !strcmp(parsed.name, name))
			return parsed.address;
	}
	return 0;
}
