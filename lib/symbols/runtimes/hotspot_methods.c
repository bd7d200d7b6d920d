// SPDX-License-Identifier: GPL-2.0-or-later
/* The names and lines of Java methods, and which were inlined where. */
#include "symbols/runtimes/hotspot.h"

#define MAX_SYMBOL_SIZE 1024
#define HAS_LINES 1
#define MAX_LINE_ENTRIES 16384
#define LONG_LINE_ENTRY 0xff
#define FIRST_TO_EXCLUDE_ZERO 20
#define LAST_BYTE_LIMIT 192
#define HIDDEN_CLASS_SUFFIX "+0x"

static u8 next_byte(struct jvm *jvm, u64 *at)
{
	return remote_number(&jvm->memory, (*at)++, 1);
}

/* The encoding that the JVM calls UNSIGNED5. */
static u32 next_number(struct jvm *jvm, u64 *at)
{
	u32 excluded = jvm->version >= FIRST_TO_EXCLUDE_ZERO, number = 0;

	for (int shift = 0; shift < 30; shift += 6) {
		u32 byte = next_byte(jvm, at);

		number += (max(byte, excluded) - excluded) << shift;
		if (byte < LAST_BYTE_LIMIT)
			break;
	}
	return number;
}

static u32 next_step(struct jvm *jvm, u64 *at)
{
	u32 number = next_number(jvm, at);

	return number >> 1 ^ -(number & 1);
}

/* The table follows the bytecode. Its entries are steps, and need not be in order. */
static u32 find_line(struct jvm *jvm, u64 body, s32 wanted)
{
	u64 at = body + jvm->fields[BODY_SIZE] + jvm_number(jvm, body, BODY_CODE_SIZE, 2);
	u32 index = 0, line = 0, best_index = 0, best_line = 0;

	if (wanted < 0 || !(jvm_number(jvm, body, BODY_FLAGS, 1) & HAS_LINES))
		return 0;
	for (u32 i = 0, head; i < MAX_LINE_ENTRIES && (head = next_byte(jvm, &at)); i++) {
		index += head == LONG_LINE_ENTRY ? next_step(jvm, &at) : head >> 3;
		line += head == LONG_LINE_ENTRY ? next_step(jvm, &at) : head & 7;
		if (index == (u32)wanted)
			return line;
		if (index < (u32)wanted && index >= best_index) {
			best_index = index;
			best_line = line;
		}
	}
	return best_line;
}

/* NULL unless it looks like a name, since a frame that is half made may point anywhere. */
static char *read_symbol(struct jvm *jvm, u64 symbol)
{
	size_t size = jvm_number(jvm, symbol, SYMBOL_LENGTH, 2);
	char text[MAX_SYMBOL_SIZE];

	if (!size || size > sizeof(text) ||
	    !remote_read(&jvm->memory, symbol + jvm->fields[SYMBOL_TEXT], text, size))
		return NULL;
	for (size_t i = 0; i < size; i++)
		if ((u8)text[i] < ' ')
			return NULL;
	return g_strndup(text, size);
}

static char *read_pool_symbol(struct jvm *jvm, u64 pool, s32 index)
{
	if (!index || index >= jvm_int(jvm, pool, POOL_LENGTH))
		return NULL;
	return read_symbol(jvm, jvm_pointer(jvm, pool + index * sizeof(u64), POOL_SIZE) & ~1ULL);
}

static u64 read_method(struct jvm *jvm, u64 method, s32 index)
{
	u64 body = jvm_pointer(jvm, method, METHOD_BODY), pool = jvm_pointer(jvm, body, BODY_POOL);
	g_autofree char *class =
		read_symbol(jvm, jvm_pointer(jvm, jvm_pointer(jvm, pool, POOL_CLASS), CLASS_NAME));
	g_autofree char *name = read_pool_symbol(jvm, pool, jvm_number(jvm, body, BODY_NAME, 2));
	g_autofree char *file = read_pool_symbol(jvm, pool, jvm_number(jvm, pool, POOL_FILE, 2));
	g_autofree char *function = NULL, *path = NULL;
	char *package_end, *suffix;

	if (!class || !name)
		return 0;
	/* The name of a lambda's class ends with an address, which differs from run to run. */
	suffix = strstr(class, HIDDEN_CLASS_SUFFIX);
	if (suffix)
		*suffix = 0;
	package_end = strrchr(class, '/');
	if (file)
		path = g_strdup_printf("%.*s%s", package_end ? (int)(package_end + 1 - class) : 0,
				       class, file);
	function = g_strconcat(g_strdelimit(class, "/", '.'), ".", name, NULL);
	return runtime_name_frame(jvm->host, "java", function, path ?: "",
				  find_line(jvm, body, index));
}

s32 jvm_bytecode_index(struct jvm *jvm, u64 method, u64 pointer)
{
	u64 body = jvm_pointer(jvm, method, METHOD_BODY);
	u64 index = pointer - body - jvm->fields[BODY_SIZE];

	return index <= jvm_number(jvm, body, BODY_CODE_SIZE, 2) ? (s32)index : -1;
}

static u64 memo_key(const struct jvm *jvm, u64 address, u64 version)
{
	return hash_mix(hash_mix(hash_mix(hash_mix(1, jvm->memory.id), jvm->host->era), address),
			version);
}

/* A class can be unloaded and its place used again, so this holds only as long as the pages do. */
u64 jvm_name_method(struct jvm *jvm, u64 method, s32 index)
{
	u64 key = memo_key(jvm, method, (u64)jvm->memory.cache->epoch << 32 | (u32)index);
	u64 word = map_get(jvm->memos, key);

	if (!word && (word = read_method(jvm, method, index)))
		map_remember(jvm->memos, key, word);
	return word;
}

struct debug_tables {
	u64 pcs, pcs_end; /* for each safepoint, in order: its offset in the code and its scope */
	u64 scopes; /* for each: the calling scope, a method's index in the next table, a bytecode
		     */
	u64 methods;
};

static struct debug_tables find_tables(struct jvm *jvm, u64 blob)
{
	struct debug_tables tables;
	u64 data;

	if (!jvm_has(jvm, COMPILED_IMMUTABLE_DATA))
		return (struct debug_tables){ blob + jvm_int(jvm, blob, COMPILED_PCS_OFFSET),
					      blob + jvm_int(jvm, blob,
							     COMPILED_DEPENDENCIES_OFFSET),
					      jvm_pointer(jvm, blob, COMPILED_SCOPES),
					      blob + jvm_int(jvm, blob, COMPILED_METADATA_OFFSET) };
	data = jvm_pointer(jvm, blob, COMPILED_IMMUTABLE_DATA);
	tables.pcs = data + jvm_int(jvm, blob, COMPILED_PCS_OFFSET);
	tables.pcs_end = tables.scopes = data + jvm_int(jvm, blob, COMPILED_SCOPES_OFFSET);
	if (jvm_has(jvm, BLOB_MUTABLE_DATA))
		tables.methods = jvm_pointer(jvm, blob, BLOB_MUTABLE_DATA) +
				 jvm_int(jvm, blob, BLOB_RELOCATION_SIZE);
	else
		tables.methods = blob + jvm_int(jvm, blob, BLOB_DATA_OFFSET) +
				 jvm_number(jvm, blob, COMPILED_METADATA_OFFSET, 2);
	return tables;
}

/* The scope of the first safepoint at or after an offset, as the JVM's own profiler takes; or 0. */
static u32 find_scope(struct jvm *jvm, const struct debug_tables *tables, s64 offset)
{
	u64 size = jvm->fields[PC_SIZE] ?: 1, count = (u32)(tables->pcs_end - tables->pcs) / size;
	u64 low = 0, high = count;

	while (low < high) {
		u64 middle = low + (high - low) / 2;

		if (jvm_int(jvm, tables->pcs + middle * size, PC_OFFSET) < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < count ? jvm_int(jvm, tables->pcs + low * size, PC_SCOPE) : 0;
}

static u32 read_scopes(struct jvm *jvm, u64 blob, u64 pc, u64 words[JVM_MAX_INLINED])
{
	const struct debug_tables tables = find_tables(jvm, blob);
	u32 scope =
		find_scope(jvm, &tables, pc - jvm_place(jvm, blob, BLOB_CODE, BLOB_CODE_OFFSET));
	u64 outermost = jvm_pointer(jvm, blob, COMPILED_METHOD), method = 0;
	u32 count = 0;

	while (scope && count < JVM_MAX_INLINED) {
		u64 at = tables.scopes + scope;

		scope = next_number(jvm, &at);
		method = remote_pointer(&jvm->memory, tables.methods + (next_number(jvm, &at) -
									1ULL) * sizeof(u64));
		/* The index is stored plus one, and is -1 on entry. */
		words[count] = jvm_name_method(jvm, method, max(next_number(jvm, &at), 1U) - 1);
		if (!words[count++])
			scope = method = 0;
	}
	/* A method that is no longer entered may have lost the pointer, but keeps its scopes. */
	if (method && !scope && (method == outermost || !outermost))
		return count;
	words[0] = jvm_name_method(jvm, outermost, -1);
	return !!words[0];
}

/* No two compilations have the same id, so what is known of one holds for good. */
u32 jvm_name_compiled(struct jvm *jvm, u64 blob, u64 pc, bool is_return, u64 words[JVM_MAX_INLINED])
{
	u64 key = memo_key(jvm, pc + !is_return, ~(u64)jvm_int(jvm, blob, COMPILED_ID));
	u32 count = map_get(jvm->memos, key), known = 0;

	while (known < min(count, (u32)JVM_MAX_INLINED) &&
	       (words[known] = map_get(jvm->memos, key + 1 + known)))
		known++;
	if (count && known == count)
		return count;
	count = read_scopes(jvm, blob, pc + !is_return, words);
	for (u32 i = 0; i < count; i++)
		map_remember(jvm->memos, key + 1 + i, words[i]);
	if (count)
		map_remember(jvm->memos, key, count);
	return count;
}
