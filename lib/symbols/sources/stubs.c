// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The stubs of the procedure linkage table. They have no symbols, and most linkers give them no
 * unwind tables. Each linker has its own layouts, so the code itself is read: a stub runs up to a
 * jump, either through the slot of its function or, to have that slot bound, to the table's header.
 */
#include "base/map.h"
#include "symbols/elf/instructions.h"
#include "symbols/elf/relocations.h"
#include "symbols/search.h"
#include "symbols/sources.h"

#define STUB_ALIGNMENT 16ULL
#define MAX_STUB_SIZE 64
#define MAX_SLOT_JUMP_GAP 64
#define JUMP_INDIRECT 0xff /* followed by one of the next two, and 32 bits */
#define THROUGH_ADDRESS 0x25 /* in 64-bit code, relative to the next instruction */
#define THROUGH_EBX 0xa3
#define JUMP_INDIRECT_SIZE 6

struct table {
	struct address_range range;
	const char *name;
};

struct stubs {
	struct binary *code;
	u64 got; /* what %ebx holds in 32-bit code */
	bool is_read;
	ARRAY(struct relocation) slots; /* by address */
	struct map slot_by_index;
	ARRAY(struct table) tables;
	GStringChunk *strings;
};

struct stub {
	struct address_range range; /* with its padding */
	u64 slot; /* 0 if it does not jump through one */
	s64 index; /* that it pushes for the binder, or -1 */
	int pushed_before; /* words, by the stub that jumps here */
};

static void *open_image(struct symbols *symbols, const struct image *image, struct binary *code)
{
	const struct stubs stubs = { code, binary_dynamic(code, DT_PLTGOT),
				     .strings = g_string_chunk_new(4096) };

	return g_memdup2(&stubs, sizeof(stubs));
}

static void close_image(void *context)
{
	struct stubs *stubs = context;

	array_free(&stubs->slots);
	map_free(&stubs->slot_by_index);
	array_free(&stubs->tables);
	g_string_chunk_free(stubs->strings);
	g_free(stubs);
}

static void add_slot(const struct relocation *relocation, void *context)
{
	struct stubs *stubs = context;

	if (!relocation->symbol && relocation->kind != RELOCATION_IFUNC)
		return;
	*array_push(&stubs->slots) = *relocation;
	if (relocation->stub_index >= 0 && relocation->address)
		must(map_set(&stubs->slot_by_index, relocation->stub_index, relocation->address));
}

static int by_address(const void *left, const void *right)
{
	const struct relocation *a = left, *b = right;

	return compare(a->address, b->address);
}

static void read_slots(struct stubs *stubs)
{
	if (stubs->slots.count)
		return;
	binary_for_each_relocation(stubs->code, add_slot, stubs);
	array_sort(&stubs->slots, by_address);
}

static const struct relocation *find_slot(const struct stubs *stubs, u64 address)
{
	size_t begun = array_count_up_to(&stubs->slots, address);

	return begun && stubs->slots.items[begun - 1].address == address ?
		       &stubs->slots.items[begun - 1] :
		       NULL;
}

/* The address of the word that an operand reads, if that is a fixed one; else 0. */
static u64 slot_of(const struct stubs *stubs, const struct decoded *decoded, int index)
{
	const ZydisDecodedOperand *operand = &decoded->operands[index];
	u64 displacement;

	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index)
		return 0;
	displacement = operand->mem.disp.value;
	if (operand->mem.base == ZYDIS_REGISTER_RIP)
		return decoded->next + displacement;
	if (operand->mem.base == ZYDIS_REGISTER_EBX)
		return (u32)(stubs->got + displacement);
	return operand->mem.base ? 0 : (u32)displacement;
}

/* Without section headers, a table is a run of jumps through slots that only stubs use. */
static void search_for_tables(struct stubs *stubs, u64 start)
{
	struct bytes code = binary_bytes_from(stubs->code, start);
	struct address_range *run = NULL;
	struct decoded decoded;

	for (size_t at = 0; at + JUMP_INDIRECT_SIZE <= code.size; at++) {
		u64 stub = (start + at) & ~(STUB_ALIGNMENT - 1);
		const struct relocation *slot;

		if (code.data[at] != JUMP_INDIRECT ||
		    (code.data[at + 1] != THROUGH_ADDRESS && code.data[at + 1] != THROUGH_EBX) ||
		    !binary_decode(stubs->code, start + at, &decoded))
			continue;
		slot = find_slot(stubs, slot_of(stubs, &decoded, 0));
		if (!slot || (slot->kind != RELOCATION_JUMP_SLOT && slot->stub_index < 0))
			continue;
		if (!run || stub - run->start > run->size + MAX_SLOT_JUMP_GAP) {
			struct table *table = array_push(&stubs->tables);

			*table = (struct table){ { stub }, ".plt" };
			run = &table->range;
		}
		run->size = stub + STUB_ALIGNMENT - run->start;
	}
}

static void find_tables(struct stubs *stubs)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".plt.bnd", ".iplt" };
	const struct binary *code = stubs->code;
	GElf_Shdr header;

	if (stubs->is_read)
		return;
	stubs->is_read = true;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (binary_section(code, names[i], &header) &&
		    binary_bytes(code, header.sh_addr, header.sh_size))
			*array_push(&stubs->tables) =
				(struct table){ { header.sh_addr, header.sh_size }, names[i] };
	if (!code->lacks_sections)
		return;
	read_slots(stubs);
	for (size_t i = 0; i < code->segments.count; i++)
		if (code->segments.items[i].is_code)
			search_for_tables(stubs, code->segments.items[i].address);
}

static bool in_range(const struct address_range *range, u64 address)
{
	return address - range->start < range->size;
}

/* Reads the stub at an address, and counts the words that it pushes before `until`. */
static bool read_stub(const struct stubs *stubs, const struct table *table, u64 start, u64 until,
		      struct stub *stub, int *pushed)
{
	struct decoded decoded = { .next = start };
	bool has_pushed = false;

	*stub = (struct stub){ { start }, .index = -1 };
	*pushed = 0;
	do {
		if (decoded.next - start >= MAX_STUB_SIZE ||
		    !in_range(&table->range, decoded.next) ||
		    !binary_decode(stubs->code, decoded.next, &decoded) ||
		    decoded.info.mnemonic == ZYDIS_MNEMONIC_CALL)
			return false;
		if (decoded.info.mnemonic != ZYDIS_MNEMONIC_PUSH)
			continue;
		/* A header that starts by pushing the binder's argument was given an index. */
		if (!has_pushed && decoded.operands->type == ZYDIS_OPERAND_TYPE_MEMORY)
			stub->pushed_before = 1;
		if (decoded.operands->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			stub->index = decoded.operands->imm.value.u /
				      (stubs->code->is_64 ? 1 : sizeof(Elf32_Rel));
		has_pushed = true;
		*pushed += decoded.next <= until;
	} while (decoded_falls_through(&decoded));
	if (decoded.info.mnemonic == ZYDIS_MNEMONIC_JMP)
		stub->slot = slot_of(stubs, &decoded, 0);
	do
		stub->range.size = decoded.next - start;
	while (in_range(&table->range, decoded.next) &&
	       binary_decode(stubs->code, decoded.next, &decoded) && decoded_is_padding(&decoded));
	return true;
}

/* The function that a stub leads to, or NULL. An ifunc's symbol is at its resolver. */
static const char *target_of(const struct stubs *stubs, const struct stub *stub,
			     const name_table *functions)
{
	const struct relocation *slot = find_slot(
		stubs, stub->index >= 0 ? map_get(&stubs->slot_by_index, stub->index) : stub->slot);
	const struct name *resolver;

	if (!slot || slot->symbol)
		return slot ? slot->symbol : NULL;
	resolver = names_find(functions, slot->target, 0);
	return resolver && resolver->start == slot->target ? resolver->text : NULL;
}

static void name_stubs(struct stubs *stubs, const struct table *table, const name_table *functions,
		       name_table *names)
{
	const struct name whole = { .start = table->range.start,
				    .size = table->range.size,
				    .text = table->name,
				    .rank = RANK_GLOBAL };
	struct stub stub;
	int pushed;

	/* The header, and any stub whose target is unknown, fall to the name of the table. */
	*array_push(names) = whole;
	for (u64 at = whole.start; in_range(&table->range, at); at += stub.range.size) {
		struct name *last = &names->items[names->count - 1];
		g_autofree char *text = NULL;
		const char *target;

		if (!read_stub(stubs, table, at, 0, &stub, &pushed)) {
			stub.range.size = STUB_ALIGNMENT - at % STUB_ALIGNMENT;
			continue;
		}
		target = target_of(stubs, &stub, functions);
		if (!target)
			continue;
		text = g_strconcat(target, "@plt", NULL);
		if (last->start + last->size == at && !strcmp(last->text, text))
			last->size += stub.range.size;
		else
			*array_push(names) =
				(struct name){ .start = at,
					       .size = stub.range.size,
					       .text = g_string_chunk_insert(stubs->strings, text),
					       .rank = RANK_EXACT };
	}
}

static void read_names(void *context, const name_table *earlier, name_table *names)
{
	struct stubs *stubs = context;

	find_tables(stubs);
	if (stubs->tables.count)
		read_slots(stubs);
	for (size_t i = 0; i < stubs->tables.count; i++)
		name_stubs(stubs, &stubs->tables.items[i], earlier, names);
}

/* Every layout starts a stub, or a header that is read whole here, on each 16th byte. */
static struct rule *rule_in_table(const struct stubs *stubs, const struct table *table, u64 address)
{
	const struct abi *abi = abi_of(stubs->code->is_64);
	u64 at = address - table->range.start < 2 * STUB_ALIGNMENT ?
			 table->range.start :
			 address - (address - table->range.start) % STUB_ALIGNMENT;
	struct stub stub;
	int pushed;

	for (; read_stub(stubs, table, at, address, &stub, &pushed); at += stub.range.size)
		if (in_range(&stub.range, address))
			return rule_of_frame_size(abi, (1 + stub.pushed_before + pushed) *
							       abi->word_size);
	return NULL;
}

static struct rule *find_rule(void *context, const struct code_place *place)
{
	struct stubs *stubs = context;

	find_tables(stubs);
	for (size_t i = 0; i < stubs->tables.count; i++)
		if (in_range(&stubs->tables.items[i].range, place->address))
			return rule_in_table(stubs, &stubs->tables.items[i], place->address);
	return NULL;
}

const struct frame_source stubs_source = {
	.open_image = open_image,
	.close = close_image,
	.read_names = read_names,
	.find_rule = find_rule,
};
