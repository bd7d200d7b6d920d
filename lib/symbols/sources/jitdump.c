// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * jit-PID.dump, in which a JIT compiler logs its code with times, lines and unwind tables. Linux's
 * tools/perf/Documentation/jitdump-specification.txt has the format. A report reads the recording's
 * copy. The unwinder reads the file itself, as it grows.
 */
#include <sys/stat.h>

#include "base/map.h"
#include "recording/copies.h"
#include "symbols/resolver.h"
#include "symbols/sources/v8_scripts.h"

#define JITDUMP_MAGIC 0x4a695444
#define HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16
#define FLAG_CPU_CLOCK 1 /* times are TSC readings, which we cannot place */
/* V8 signs its header, and adds to each line's address the size of the ELF header that perf makes.
 */
#define V8_MARK 0xdeadbeef
#define V8_LINE_BIAS 0x40
#define SAME_FILE 0xff
#define EH_FRAME_HDR_VERSION 1
/* These bound what the unwinder holds for one process. */
#define MAX_READ (16 << 20)
#define MAX_HELD (64 << 20)
#define MAX_RULES 4096

enum record_type {
	JIT_CODE_LOAD,
	JIT_CODE_MOVE,
	JIT_CODE_DEBUG_INFO,
	JIT_CODE_UNWINDING_INFO = 4,
};

/* One compiled function. The bytes are the bodies of the records that preceded its load. */
struct code {
	const char *name;
	u64 address; /* where it was first loaded */
	u64 size;
	struct bytes lines, unwinding;
};

struct jitdump {
	struct symbols *symbols;
	u32 pid;
	bool is_timed;
	bool is_v8;
	GHashTable *scripts; /* of V8, once the names have been read */
	u64 parsed; /* bytes of the file */
	u64 loads;
	GPtrArray *owned; /* for g_free() */
	struct map code_by_index;

	/* For the unwinder. */
	u64 last_read;
	u64 held;
	bool has_unwinding;
	name_table names;
	struct map rules;
};

static void *open_process(struct symbols *symbols, u32 pid)
{
	const struct jitdump dump = { symbols, pid,
				      .owned = g_ptr_array_new_with_free_func(g_free) };

	return g_memdup2(&dump, sizeof(dump));
}

static void drop_rules(struct jitdump *dump)
{
	map_for_each(&dump->rules, slot)
		g_free(slot->pointer);
	map_free(&dump->rules);
}

static void drop_code(struct jitdump *dump)
{
	drop_rules(dump);
	array_free(&dump->names);
	map_free(&dump->code_by_index);
	g_ptr_array_set_size(dump->owned, 0);
	dump->held = 0;
}

static void close_process(void *context)
{
	struct jitdump *dump = context;

	drop_code(dump);
	g_clear_pointer(&dump->scripts, g_hash_table_unref);
	g_ptr_array_unref(dump->owned);
	g_free(dump);
}

/* Returns the header's size, or 0. */
static u64 parse_header(struct jitdump *dump, struct bytes file)
{
	u64 size = bytes_number(file, 8, 4);

	dump->is_v8 = bytes_number(file, 16, 4) == V8_MARK;
	dump->is_timed = !(bytes_number(file, 32, 8) & FLAG_CPU_CLOCK);
	return bytes_number(file, 0, 4) == JITDUMP_MAGIC && size >= HEADER_SIZE &&
			       size <= file.size ?
		       size :
		       0;
}

/* The tables of a function, and the address that they were written for. */
static struct view_section eh_frame_of(const struct code *code)
{
	struct cursor body = { code->unwinding };
	u64 size = cursor_number(&body, 8), index_size = cursor_number(&body, 8);
	struct bytes tables = bytes_slice(code->unwinding, 24, size);
	/* The specification puts the index first. Runtimes follow perf, which has it last. */
	u64 start = bytes_number(tables, 0, 1) == EH_FRAME_HDR_VERSION ? index_size : 0;

	return (struct view_section){ ".eh_frame", bytes_slice(tables, start, size - index_size),
				      code->address + (code->size + 7) / 8 * 8 + start };
}

static const struct code *parse_load(struct jitdump *dump, struct cursor *body,
				     struct code *pending, struct name *name)
{
	struct code *code;
	u64 index;

	cursor_take(body, 16); /* the pid, the tid and the address as mapped */
	name->start = pending->address = cursor_number(body, 8);
	name->size = pending->size = cursor_number(body, 8);
	index = cursor_number(body, 8);
	pending->name = cursor_string(body);
	if (body->failed)
		return NULL;
	if (bytes_number(pending->lines, 0, 8) != pending->address)
		pending->lines.size = 0;
	code = g_memdup2(pending, sizeof(*code));
	g_ptr_array_add(dump->owned, code);
	must(map_set_pointer(&dump->code_by_index, index, code));
	/* V8 writes this record for all code, with an index alone if it has no tables. */
	dump->has_unwinding |= eh_frame_of(code).bytes.size > 0;
	return code;
}

static const struct code *parse_move(const struct jitdump *dump, struct cursor *body,
				     struct name *name)
{
	u64 index;

	cursor_take(body, 24); /* the pid, the tid, the address as mapped and the old address */
	name->start = cursor_number(body, 8);
	name->size = cursor_number(body, 8);
	index = cursor_number(body, 8);
	return body->failed ? NULL : map_get_pointer(&dump->code_by_index, index);
}

/* Parses the file from dump->parsed, which then stops before any records that await their load. */
static void parse(struct jitdump *dump, struct bytes rest, name_table *table)
{
	u64 start = dump->parsed, at = start ? 0 : parse_header(dump, rest);
	struct code pending = { 0 };

	while (start + at) {
		u64 type = bytes_number(rest, at, 4), size = bytes_number(rest, at + 4, 4);
		struct cursor body = { bytes_slice(rest, at, size) };
		struct name name = { .since = dump->is_timed ? bytes_number(rest, at + 8, 8) :
							       dump->loads++,
				     .timing = dump->is_timed ? NAME_TIMED : NAME_UNTIMED };
		const struct code *code = NULL;

		if (!pending.lines.size && !pending.unwinding.size)
			dump->parsed = start + at;
		if (!cursor_take(&body, RECORD_HEADER_SIZE))
			break;
		at += size;
		if (type == JIT_CODE_DEBUG_INFO)
			pending.lines = body.rest;
		if (type == JIT_CODE_UNWINDING_INFO)
			pending.unwinding = body.rest;
		if (type == JIT_CODE_MOVE)
			code = parse_move(dump, &body, &name);
		if (type == JIT_CODE_LOAD) {
			code = parse_load(dump, &body, &pending, &name);
			pending = (struct code){ 0 };
		}
		if (code) {
			name.text = code->name;
			name.detail = code;
			*array_push(table) = name;
		}
	}
}

static void read_names(void *context, const name_table *earlier, name_table *table)
{
	struct jitdump *dump = context;
	g_autofree char *name = g_strdup_printf(COPY_JITDUMP_FORMAT, dump->pid);
	size_t size;
	const char *data = symbols_read_copy(dump->symbols, name, &size);

	if (data)
		parse(dump, (struct bytes){ (const u8 *)data, size }, table);
	dump->scripts = dump->is_v8 ? v8_scripts_new() : NULL;
	for (size_t i = 0; dump->scripts && i < table->count; i++)
		v8_scripts_add(dump->scripts, table->items[i].text);
}

/* V8's names may hold NULs, so one ends where an address in the code or the record's padding
 * follows. */
static size_t v8_name_size(const struct code *code, struct bytes rest)
{
	size_t size = 0;

	for (; size < rest.size; size++)
		if (!rest.data[size] &&
		    bytes_number(rest, size + 1, 8) - V8_LINE_BIAS - code->address <= code->size)
			return size;
	while (size && !rest.data[size - 1])
		size--;
	return size;
}

static struct bytes take_file_name(const struct jitdump *dump, const struct code *code,
				   struct cursor *entries)
{
	const char *text = (const char *)entries->rest.data;
	size_t size = dump->is_v8 ? v8_name_size(code, entries->rest) :
		      text	  ? strnlen(text, entries->rest.size) :
				    0;

	return (struct bytes){ cursor_take(entries, size + 1), size };
}

/* Each entry has an address, a line, a column and a file, and holds until the next address. */
static u32 find_lines(void *context, const struct code_place *place, struct line_frame *frames)
{
	const struct jitdump *dump = context;
	const struct code *code = place->name->detail;
	struct cursor entries = cursor_at(code ? code->lines : (struct bytes){ 0 }, 8);
	u64 offset = place->address - place->name->start, best = 0;
	struct bytes file = { 0 }, best_file = { 0 };

	for (u64 count = cursor_number(&entries, 8); count; count--) {
		u64 start = cursor_number(&entries, 8) - code->address -
			    (dump->is_v8 ? V8_LINE_BIAS : 0);
		u32 line = cursor_number(&entries, 8);
		struct bytes named = take_file_name(dump, code, &entries);

		if (entries.failed)
			break;
		if (named.size != 1 || named.data[0] != SAME_FILE)
			file = named;
		/* The prologue comes before the first entry, and counts as its line. */
		if (!best_file.size || (start <= offset && start >= best)) {
			*frames = (struct line_frame){ .line = line };
			best = start <= offset ? start : 0;
			best_file = file;
		}
	}
	if (!best_file.size)
		return 0;
	frames->file = dump->scripts ? v8_scripts_find(dump->scripts, code->name, best_file) :
				       (const char *)best_file.data;
	return 1;
}

/* Returns whether it got any further. Until some code has tables, nothing needs to be kept. */
static bool read_more(struct jitdump *dump, int fd)
{
	u64 before = dump->parsed;
	name_table more = { 0 };
	struct stat status;
	ssize_t size;
	u8 *data;

	if (fstat(fd, &status) || (u64)status.st_size <= before)
		return false;
	if (dump->held > MAX_HELD)
		drop_code(dump);
	size = min(status.st_size - before, (u64)MAX_READ);
	data = g_malloc(size);
	g_ptr_array_add(dump->owned, data);
	dump->held += size;
	size = pread(fd, data, size, before);
	parse(dump, (struct bytes){ data, max(size, (ssize_t)0) }, &more);
	names_merge(&dump->names, &more);
	if (!dump->has_unwinding)
		drop_code(dump);
	return dump->parsed > before;
}

static struct rule *compile(const struct code *code, u64 offset, const struct abi *abi)
{
	struct view_section section = eh_frame_of(code);
	struct elf_view view;
	struct rule *rule;
	Dwarf_CFI *cfi;

	elf_view_of_sections(&view, abi->word_size == 8, &section, 1);
	cfi = section.bytes.size ? dwarf_getcfi_elf(view.elf) : NULL;
	rule = rule_compile(cfi, code->address + offset, abi);
	dwarf_cfi_end(cfi);
	elf_view_close(&view);
	return rule ?: rule_frame_pointer();
}

static struct rule *find_rule(void *context, const struct code_place *place)
{
	struct jitdump *dump = context;
	int fd = symbols_process(dump->symbols, dump->pid)->jitdump_fd;
	const struct name *name;
	struct rule *rule;
	u64 key;

	if (fd >= 0 && place->time >= dump->last_read) {
		dump->last_read = now_ns();
		while (read_more(dump, fd))
			;
	}
	name = names_find(&dump->names, place->address, place->time);
	if (!name)
		return NULL;
	key = hash_mix((uintptr_t)name->detail, place->address - name->start);
	rule = map_get_pointer(&dump->rules, key);
	if (!rule) {
		if (dump->rules.count == MAX_RULES)
			drop_rules(dump);
		rule = compile(name->detail, place->address - name->start, place->machine->abi);
		must(map_set_pointer(&dump->rules, key, rule));
	}
	return rule_copy(rule);
}

const struct frame_source jitdump_source = {
	.open_process = open_process,
	.close = close_process,
	.read_names = read_names,
	.find_lines = find_lines,
	.find_rule = find_rule,
};
