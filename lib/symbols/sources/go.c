// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Go's runtime needs the name, lines, inlined calls and frame size of every function, so stripping
 * keeps them all. They are in the "pclntab", which the runtime's "moduledata" points to. The
 * layouts are those of runtime/symtab.go, from Go 1.18.
 */
#include "base/map.h"
#include "symbols/elf/relocations.h"
#include "symbols/sources.h"

#define MAGIC_1_2 0xfffffffb
#define MAGIC_1_16 0xfffffffa
#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* The words of the table's header, which follow its first 8 bytes. */
enum header_word {
	HEADER_FUNCTION_COUNT,
	HEADER_NAMES = 3,
	HEADER_UNITS,
	HEADER_FILES,
	HEADER_VALUES,
	HEADER_FUNCTIONS,
};

/* The words of the moduledata. The place of gofunc, the base of inline trees, varies. */
enum module_word {
	MODULE_TABLE,
	MODULE_NAMES,
	MODULE_TEXT = 22,
	MODULE_FIRST_GOFUNC = 38,
	MODULE_LAST_GOFUNC = 48,
};

#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2
#define PCDATA_INLINE_INDEX 2
#define FUNCDATA_INLINE_TREE 3
#define NO_DATA 0xffffffff
#define TREES_TO_CHECK 32
#define MAX_TABLES_TRIED 16

struct go {
	struct symbols *symbols;
	const struct image *image;
	struct binary *code;
	u32 magic;
	u64 count; /* of functions */
	u64 text;
	u64 module;
	struct bytes names, units, files, values, functions;
	struct map relocated; /* the words that a position-independent file leaves 0, by address */
	bool gofunc_sought;
	u64 gofunc; /* 0 if it was not found */
};

struct function {
	u64 start, size;
	const char *name;
	u32 frame_sizes, files, lines, inline_indexes; /* offsets in go.values, or 0 */
	u32 unit;
	u32 inline_tree; /* offset from gofunc, or NO_DATA */
	u8 flags;
};

struct inlined_call {
	const char *name;
	u32 caller_offset; /* in the function, of an instruction that has the position of the call
			    */
};

static u64 module_word(const struct go *go, u64 module, enum module_word index)
{
	size_t size = binary_word_size(go->code);
	u64 address = module + index * size;

	return bytes_number(binary_bytes_from(go->code, address), 0, size) ?:
		       map_get(&go->relocated, address);
}

static u64 header_word(const struct go *go, struct bytes table, enum header_word index)
{
	size_t size = binary_word_size(go->code);

	return bytes_number(table, 8 + index * size, size);
}

static void note_relocated(const struct relocation *relocation, void *context)
{
	struct go *go = context;

	if (relocation->kind == RELOCATION_RELATIVE && relocation->target)
		must(map_set(&go->relocated, relocation->address, relocation->target));
}

/* Calls test for each address at which the file has the pattern, until it returns true. */
static bool search(struct go *go, const void *pattern, size_t size,
		   bool (*test)(struct go *go, u64 address, u64 argument), u64 argument)
{
	int tries = MAX_TABLES_TRIED;

	/* The data that is sought comes after the code. */
	for (size_t i = go->code->segments.count; i--;) {
		u64 start = go->code->segments.items[i].address;
		struct bytes segment = binary_bytes_from(go->code, start), rest = segment;
		const u8 *found;

		while (tries && rest.size &&
		       (found = memmem(rest.data, rest.size, pattern, size))) {
			if (test(go, start + (found - segment.data), argument))
				return true;
			rest = bytes_from(segment, found - segment.data + 1);
			tries--;
		}
	}
	return false;
}

static bool take_module(struct go *go, u64 module, u64 table)
{
	u64 names = table + header_word(go, binary_bytes_from(go->code, table), HEADER_NAMES);

	go->module = module;
	return module_word(go, module, MODULE_NAMES) == names;
}

static bool find_module(struct go *go, u64 table)
{
	if (search(go, &table, binary_word_size(go->code), take_module, table))
		return true;
	if (!go->relocated.count)
		binary_for_each_relocation(go->code, note_relocated, go);
	map_for_each(&go->relocated, word)
		if (word->value == table && take_module(go, word->key, table))
			return true;
	return false;
}

/* A program may embed another Go program, so a table counts only if a moduledata points to it. */
static bool take_table(struct go *go, u64 address, u64 unused)
{
	struct bytes table = binary_bytes_from(go->code, address);

	go->magic = bytes_number(table, 0, 4);
	if ((go->magic != MAGIC_1_18 && go->magic != MAGIC_1_20) || !find_module(go, address))
		return false;
	go->text = module_word(go, go->module, MODULE_TEXT);
	go->names = bytes_from(table, header_word(go, table, HEADER_NAMES));
	go->units = bytes_from(table, header_word(go, table, HEADER_UNITS));
	go->files = bytes_from(table, header_word(go, table, HEADER_FILES));
	go->values = bytes_from(table, header_word(go, table, HEADER_VALUES));
	go->functions = bytes_from(table, header_word(go, table, HEADER_FUNCTIONS));
	go->count = min(header_word(go, table, HEADER_FUNCTION_COUNT), (u64)go->functions.size / 8);
	return true;
}

/* An external linker merges the table's section into another, and then it has to be sought. */
static bool find_table(struct go *go)
{
	static const u32 magics[] = { MAGIC_1_20, MAGIC_1_18 };
	GElf_Shdr header;

	if (binary_section(go->code, ".gopclntab", &header))
		return take_table(go, header.sh_addr, 0);
	for (size_t i = 0; i < ARRAY_SIZE(magics); i++) {
		/* Two bytes of padding, the size of the shortest instruction, and that of a word.
		 */
		u64 start = magics[i] | 1ULL << 48 | (u64)binary_word_size(go->code) << 56;

		if (search(go, &start, sizeof(start), take_table, 0))
			return true;
	}
	return false;
}

static void close_image(void *context)
{
	struct go *go = context;

	map_free(&go->relocated);
	g_free(go);
}

static void *open_image(struct symbols *symbols, const struct image *image, struct binary *code)
{
	GElf_Shdr header;
	bool is_go = binary_section(code, ".gopclntab", &header) ||
		     binary_section(code, ".go.buildinfo", &header);
	struct go *go;

	if (!is_go && !code->lacks_sections)
		return NULL;
	go = g_memdup2(&(struct go){ symbols, image, code }, sizeof(*go));
	if (find_table(go))
		return go;
	if (is_go && !binary_section(code, ".symtab", &header))
		symbols_warn(symbols,
			     "%s is a stripped Go program whose tables are %s; build it without -s",
			     image->path,
			     go->magic == MAGIC_1_2 || go->magic == MAGIC_1_16 ?
				     "older than Go 1.18's" :
				     "of an unknown version");
	close_image(go);
	return NULL;
}

/* The list of functions has two 32-bit words for each, and ends with the end of the last. */
static u64 start_of(const struct go *go, u64 index)
{
	return go->text + bytes_number(go->functions, index * 8, 4);
}

static bool read_function(const struct go *go, u64 index, struct function *function)
{
	struct cursor fields =
		cursor_at(go->functions, bytes_number(go->functions, index * 8 + 4, 4));
	u64 pcdata_count, funcdata_count;

	function->start = go->text + cursor_number(&fields, 4);
	function->size = start_of(go, index + 1) - function->start;
	function->name = bytes_string(go->names, cursor_number(&fields, 4));
	cursor_take(&fields, 8); /* the size of the arguments, and the place of deferreturn */
	function->frame_sizes = cursor_number(&fields, 4);
	function->files = cursor_number(&fields, 4);
	function->lines = cursor_number(&fields, 4);
	pcdata_count = cursor_number(&fields, 4);
	function->unit = cursor_number(&fields, 4);
	cursor_take(&fields, go->magic == MAGIC_1_18 ? 1 : 5); /* the first line, and an id */
	function->flags = cursor_number(&fields, 1);
	cursor_take(&fields, 1);
	funcdata_count = cursor_number(&fields, 1);
	function->inline_indexes = pcdata_count > PCDATA_INLINE_INDEX ?
					   bytes_number(fields.rest, PCDATA_INLINE_INDEX * 4, 4) :
					   0;
	function->inline_tree =
		funcdata_count > FUNCDATA_INLINE_TREE ?
			bytes_number(fields.rest, (pcdata_count + FUNCDATA_INLINE_TREE) * 4, 4) :
			NO_DATA;
	return !fields.failed && function->start == start_of(go, index) &&
	       function->size <= NO_DATA && function->name && *function->name;
}

static bool function_at(const struct go *go, u64 address, struct function *function)
{
	u64 low = 0, high = go->count;

	while (low < high) {
		u64 middle = (low + high) / 2;

		if (start_of(go, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && read_function(go, low - 1, function) &&
	       address - function->start < function->size;
}

/*
 * The value that a table gives an offset in a function, or -1. A table is pairs of numbers: a
 * change of the value, with its sign in the lowest bit, and the bytes of code for which the value
 * holds.
 */
static s32 value_at(const struct go *go, u32 table, u64 offset)
{
	struct cursor pairs = cursor_at(go->values, table);
	u32 value = -1;

	for (u64 end = 0; table;) {
		u32 change = cursor_uleb128(&pairs), length = cursor_uleb128(&pairs);

		if ((!change && end) || !length)
			break;
		value += -(change & 1) ^ change >> 1;
		end += length;
		if (offset < end)
			return value;
	}
	return -1;
}

static bool read_call(const struct go *go, const struct function *function, u32 index,
		      struct inlined_call *call)
{
	bool is_old = go->magic == MAGIC_1_18;
	struct cursor fields =
		cursor_at(binary_bytes_from(go->code, go->gofunc + function->inline_tree),
			  is_old ? index * 20ULL + 12 : index * 16ULL + 4);
	u64 name = cursor_number(&fields, 4);

	call->name = bytes_string(go->names, name);
	call->caller_offset = cursor_number(&fields, 4);
	return !fields.failed && name && call->name && *call->name && !go->names.data[name - 1] &&
	       call->caller_offset < function->size;
}

/* The first call of a tree was made by the function itself, so it has no inlined caller. */
static bool trees_make_sense(const struct go *go)
{
	struct inlined_call call;
	struct function function;
	int checked = 0;

	for (u64 i = 0; i < go->count && checked < TREES_TO_CHECK; i++) {
		if (!read_function(go, i, &function) || function.inline_tree == NO_DATA)
			continue;
		if (!read_call(go, &function, 0, &call) ||
		    value_at(go, function.inline_indexes, call.caller_offset) >= 0)
			return false;
		checked++;
	}
	return true;
}

/* Releases add fields to the moduledata without a new magic number, so each place is tried. */
static void find_gofunc(struct go *go)
{
	go->gofunc_sought = true;
	for (int word = MODULE_FIRST_GOFUNC; word <= MODULE_LAST_GOFUNC; word++) {
		go->gofunc = module_word(go, go->module, word);
		if (go->gofunc && trees_make_sense(go))
			return;
	}
	go->gofunc = 0;
	symbols_warn(
		go->symbols,
		"%s was built by a Go whose tables of inlined calls are not understood, so it has no lines in them",
		go->image->path);
}

static void read_names(void *context, const name_table *earlier, name_table *table)
{
	const struct go *go = context;
	struct function function;

	for (u64 i = 0; i < go->count; i++)
		if (read_function(go, i, &function))
			*array_push(table) = (struct name){ .start = function.start,
							    .size = function.size,
							    .text = function.name,
							    .rank = RANK_EXACT };
}

static struct line_frame position_at(const struct go *go, const struct function *function,
				     u64 offset)
{
	s32 file = value_at(go, function->files, offset),
	    line = value_at(go, function->lines, offset);
	struct cursor entry = cursor_at(go->units, ((u64)function->unit + file) * 4);
	const char *path = bytes_string(go->files, cursor_number(&entry, 4));

	return file < 0 || line < 0 || entry.failed ?
		       (struct line_frame){ 0 } :
		       (struct line_frame){ .file = path, .line = line };
}

static u32 find_lines(void *context, const struct code_place *place, struct line_frame *frames)
{
	struct go *go = context;
	struct inlined_call call;
	struct function function;
	u64 offset;

	if (!function_at(go, place->address, &function) || !function.lines)
		return 0;
	if (!go->gofunc_sought)
		find_gofunc(go);
	offset = place->address - function.start;
	for (u32 count = 0; count < MAX_INLINED; offset = call.caller_offset) {
		s32 index = value_at(go, function.inline_indexes, offset);

		frames[count++] = position_at(go, &function, offset);
		if (index < 0)
			return count;
		if (!go->gofunc || !read_call(go, &function, index, &call))
			break;
		frames[count - 1].function = call.name;
	}
	return 0;
}

static struct rule *find_rule(void *context, const struct code_place *place)
{
	/* These leave a goroutine's stack for good, and it may be running elsewhere by now. */
	static const char *const roots[] = { "runtime.mcall", "runtime.morestack", NULL };
	/* A signal handler fakes the calls to these, at the instruction that it interrupted. */
	static const char *const injected[] = { "runtime.asyncPreempt", "runtime.sigpanic", NULL };
	const struct go *go = context;
	const struct abi *abi = abi_of(go->code->is_64);
	struct frame_layout layout = { .base = abi->sp };
	struct function function;
	struct rule *rule;
	s32 size;

	if (!function_at(go, place->address, &function))
		return NULL;
	size = value_at(go, function.frame_sizes, place->address - function.start);
	if (size < 0 || size > G_MAXINT32 - abi->word_size)
		return NULL;
	if (function.flags & FLAG_TOP_FRAME || g_strv_contains(roots, function.name))
		return rule_outermost();
	/* Code that switches stacks keeps the frame pointer, which leads back to the goroutine's.
	 */
	if (function.flags & FLAG_WRITES_SP)
		return rule_frame_pointer();
	layout.size = size + abi->word_size;
	if (size && go->code->is_64)
		layout.saved[abi->bp] = -2 * abi->word_size;
	rule = rule_of_layout(abi, &layout);
	rule->uses_frame_pointer = go->code->is_64;
	rule->is_signal = g_strv_contains(injected, function.name);
	return rule;
}

const struct frame_source go_source = {
	.open_image = open_image,
	.close = close_image,
	.read_names = read_names,
	.find_lines = find_lines,
	.find_rule = find_rule,
};
