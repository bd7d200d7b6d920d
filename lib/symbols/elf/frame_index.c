// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The extents of functions, from .eh_frame and its index. Only the encodings that every x86
 * assembler and linker uses are read.
 */
#include <dwarf.h>

#include "symbols/binary.h"
#include "symbols/search.h"

#define INDEX_HEADER 12
#define INDEX_ENTRY 8 /* the function's address and its FDE's, both relative to the index */

static s64 signed_at(struct bytes bytes, u64 offset)
{
	return (s32)bytes_number(bytes, offset, 4);
}

/* An FDE holds its length, its CIE, its start relative to that field, and its size. */
static bool read_fde(const struct binary *binary, u64 address, struct address_range *function)
{
	struct bytes fde = binary_bytes_from(binary, address);

	function->start = address + 8 + signed_at(fde, 8);
	function->size = bytes_number(fde, 12, 4);
	return signed_at(fde, 4) && function->size &&
	       binary_bytes(binary, function->start, function->size);
}

/* The address of the CIE or FDE after this one, or 0 at the end. */
static u64 next_entry(const struct binary *binary, u64 address)
{
	u64 size = 4 + bytes_number(binary_bytes_from(binary, address), 0, 4);

	return size > 4 && address + size > address && binary_bytes(binary, address, size) ?
		       address + size :
		       0;
}

static struct bytes usual_index(const struct binary *binary)
{
	static const u8 usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
				    DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	struct bytes index =
		bytes_slice(binary->file, binary->frame_index.offset, binary->frame_index.size);

	return index.size >= INDEX_HEADER && !memcmp(index.data, usual, sizeof(usual)) ?
		       index :
		       (struct bytes){ 0 };
}

static bool search_index(const struct binary *binary, struct bytes index, u64 address,
			 struct address_range *function)
{
	struct bytes entries = bytes_from(index, INDEX_HEADER);
	u64 low = 0, high = min(bytes_number(index, 8, 4), (u64)entries.size / INDEX_ENTRY);
	u64 base = binary->frame_index.address;

	while (low < high) {
		u64 middle = (low + high) / 2;

		if (base + signed_at(entries, middle * INDEX_ENTRY) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	entries = bytes_from(entries, (low - 1) * INDEX_ENTRY);
	return low && read_fde(binary, base + signed_at(entries, 4), function) &&
	       function->start == base + signed_at(entries, 0);
}

static int by_start(const void *left, const void *right)
{
	const struct address_range *a = left, *b = right;

	return compare(a->start, b->start);
}

/* Static programs are linked without an index. */
static void list_functions(struct binary *binary)
{
	struct address_range function;
	GElf_Shdr header;

	binary->functions_listed = true;
	if (!binary_section(binary, ".eh_frame", &header))
		return;
	for (u64 at = header.sh_addr; at && at - header.sh_addr < header.sh_size;) {
		u64 next = next_entry(binary, at);

		if (next && read_fde(binary, at, &function))
			*array_push(&binary->functions) = function;
		at = next;
	}
	array_sort(&binary->functions, by_start);
}

bool binary_function(struct binary *binary, u64 address, struct address_range *function)
{
	struct bytes index = usual_index(binary);
	size_t begun;

	if (index.size)
		return search_index(binary, index, address, function) &&
		       address - function->start < function->size;
	if (!binary->functions_listed)
		list_functions(binary);
	begun = array_count_up_to(&binary->functions, address);
	if (begun)
		*function = binary->functions.items[begun - 1];
	return begun && address - function->start < function->size;
}

u64 binary_search_eh_frame(const struct binary *binary)
{
	/* After its length, a CIE has an id of 0, version 1 and the usual augmentation. */
	static const char cie[] = "\0\0\0\0\1zR";
	struct address_range function;

	for (size_t i = 0; i < binary->segments.count; i++) {
		u64 start = binary->segments.items[i].address;
		struct bytes segment = binary_bytes_from(binary, start), rest = segment;
		const u8 *found;

		while (rest.size && (found = memmem(rest.data, rest.size, cie, sizeof(cie)))) {
			u64 address = start + (found - segment.data) - 4;

			if (read_fde(binary, next_entry(binary, address), &function))
				return address;
			rest = bytes_from(segment, found - segment.data + 1);
		}
	}
	return 0;
}
