// SPDX-License-Identifier: GPL-2.0-or-later
/* The JVM's description of itself. */
#include "symbols/runtimes/hotspot.h"

#define MAX_ENTRIES 8192
#define MAX_SEGMENT_SHIFT 16
#define FIELD_ROW(name, ...) [name] = { __VA_ARGS__ },

_Static_assert(JVM_FIELD_COUNT <= 64, "struct jvm has a bit for each field");

static const struct {
	bool is_needed;
	const char *type, *field;
} fields[] = { JVM_FIELDS(FIELD_ROW) };

static const char *const exports[JVM_EXPORT_COUNT] = {
	[STRUCTS] = "Structs",
	[STRUCT_STRIDE] = "StructEntryArrayStride",
	[STRUCT_TYPE] = "StructEntryTypeNameOffset",
	[STRUCT_FIELD] = "StructEntryFieldNameOffset",
	[STRUCT_OFFSET] = "StructEntryOffsetOffset",
	[STRUCT_ADDRESS] = "StructEntryAddressOffset",
	[TYPES] = "Types",
	[TYPE_STRIDE] = "TypeEntryArrayStride",
	[TYPE_NAME] = "TypeEntryTypeNameOffset",
	[TYPE_SIZE] = "TypeEntrySizeOffset",
};

bool jvm_find_exports(struct jvm *jvm, const struct binary *code, const struct rec_mmap *mapping)
{
	const struct binary_segment *text = NULL;
	struct address_range symbol;

	for (size_t i = 0; code && code->is_64 && i < code->segments.count && !text; i++)
		if (code->segments.items[i].is_code)
			text = &code->segments.items[i];
	for (size_t i = 0; text && i < JVM_EXPORT_COUNT; i++) {
		g_autofree char *name = g_strconcat("gHotSpotVM", exports[i], NULL);

		if (!binary_exported(code, name, &symbol))
			return false;
		jvm->exports[i] = symbol.start + mapping->start - mapping->offset + text->offset -
				  text->address;
	}
	return text;
}

static void take_entry(struct jvm *jvm, const char *type, char *field, u64 value)
{
	/* Up to JDK 22 an nmethod has this base class, and from 21 a method's flags are a struct.
	 */
	if (!strcmp(type, "CompiledMethod"))
		type = "nmethod";
	field[strcspn(field, ".")] = 0;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (!strcmp(fields[i].field, field) && !strcmp(fields[i].type, type)) {
			jvm->fields[i] = value;
			jvm->present |= 1ULL << i;
		}
	}
}

static void read_table(struct jvm *jvm, const u64 *told, bool is_of_types)
{
	struct remote *memory = &jvm->memory;
	u64 entry = told[is_of_types ? TYPES : STRUCTS];

	for (int i = 0; i < MAX_ENTRIES; i++) {
		u64 name =
			remote_pointer(memory, entry + told[is_of_types ? TYPE_NAME : STRUCT_TYPE]);
		char type[64], field[64] = "";

		if (!name)
			break;
		remote_text(memory, name, type, sizeof(type));
		if (is_of_types)
			take_entry(jvm, type, field,
				   remote_pointer(memory, entry + told[TYPE_SIZE]));
		else if (*remote_text(memory, remote_pointer(memory, entry + told[STRUCT_FIELD]),
				      field, sizeof(field)))
			take_entry(jvm, type, field,
				   remote_pointer(memory, entry + told[STRUCT_ADDRESS]) ?:
					   remote_pointer(memory, entry + told[STRUCT_OFFSET]));
		entry += told[is_of_types ? TYPE_STRIDE : STRUCT_STRIDE];
	}
}

static bool read_heaps(struct jvm *jvm)
{
	u64 array = jvm_pointer(jvm, 0, HEAPS), items = jvm_pointer(jvm, array, ARRAY_DATA);
	u32 count = jvm_int(jvm, array, ARRAY_LENGTH);

	for (u32 i = 0; i < count; i++) {
		u64 heap = remote_pointer(&jvm->memory, items + i * sizeof(u64));
		u64 space = heap + jvm->fields[HEAP_MEMORY];
		u32 shift = jvm_int(jvm, heap, HEAP_SHIFT);

		if (i == JVM_MAX_HEAPS || !shift || shift > MAX_SEGMENT_SHIFT)
			return false;
		jvm->heaps[i] = (struct code_heap){
			jvm_pointer(jvm, space, SPACE_START), jvm_pointer(jvm, space, SPACE_END),
			jvm_pointer(jvm, heap + jvm->fields[HEAP_MAP], SPACE_START), shift
		};
	}
	jvm->heap_count = count;
	return count;
}

bool jvm_read_tables(struct jvm *jvm)
{
	u64 told[JVM_EXPORT_COUNT];

	for (size_t i = 0; i < JVM_EXPORT_COUNT; i++)
		told[i] = remote_pointer(&jvm->memory, jvm->exports[i]);
	read_table(jvm, told, false);
	read_table(jvm, told, true);
	jvm->version = jvm_has(jvm, VERSION) ? jvm_int(jvm, 0, VERSION) : 0;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (fields[i].is_needed && !jvm_has(jvm, i))
			return false;
	return jvm->version >= JVM_OLDEST && jvm->version <= JVM_NEWEST && read_heaps(jvm);
}
