// SPDX-License-Identifier: GPL-2.0-or-later
/* The two kinds of file in which JIT compilers name their code for perf. */
#include "base/map.h"
#include "symbols/names.h"

#define JITDUMP_MAGIC 0x4a695444
#define JITDUMP_CPU_CLOCK 1 /* a flag: times are TSC readings, which we cannot place */

enum {
	JIT_CODE_LOAD,
	JIT_CODE_MOVE
};

struct jitdump_header {
	u32 magic, version, size, machine, pad, pid;
	u64 time, flags;
};

struct jitdump_record {
	u32 type, size;
	u64 time;
};

/* The name and the code follow. */
struct jitdump_load {
	u32 pid, tid;
	u64 vma, address, size, index;
};

struct jitdump_move {
	u32 pid, tid;
	u64 vma, old_address, address, size, index;
};

/* "START SIZE NAME" in hex. There are no times, so a later line replaces an earlier one. */
void perf_map_parse(name_table *table, char *text)
{
	u64 number = 0;

	for (char *line; (line = next_line(&text));) {
		struct name name = { .since = number++ };
		char *size, *rest;

		name.start = strtoull(line, &size, 16);
		name.size = strtoull(size, &rest, 16);
		name.text = rest + strspn(rest, " \t");
		if (rest > size && name.text > rest && *name.text)
			*array_push(table) = name;
	}
}

static bool parse_load(struct name *name, const char *body, size_t size, struct map *texts)
{
	struct jitdump_load load;

	if (size <= sizeof(load) || !memchr(body + sizeof(load), 0, size - sizeof(load)))
		return false;
	memcpy(&load, body, sizeof(load));
	name->start = load.address;
	name->size = load.size;
	name->text = body + sizeof(load);
	return !map_set_pointer(texts, load.index, (void *)name->text);
}

static bool parse_move(struct name *name, const char *body, size_t size, const struct map *texts)
{
	struct jitdump_move move;

	if (size < sizeof(move))
		return false;
	memcpy(&move, body, sizeof(move));
	name->start = move.address;
	name->size = move.size;
	name->text = map_get_pointer(texts, move.index);
	return name->text;
}

void jitdump_parse(name_table *table, const char *data, size_t size)
{
	struct jitdump_header header;
	struct jitdump_record record;
	struct map texts = { 0 };

	if (size < sizeof(header))
		return;
	memcpy(&header, data, sizeof(header));
	if (header.magic != JITDUMP_MAGIC || header.size < sizeof(header) || header.size > size)
		return;
	for (size_t at = header.size; size - at >= sizeof(record); at += record.size) {
		const char *body = data + at + sizeof(record);
		struct name name = { 0 };
		size_t body_size;

		memcpy(&record, data + at, sizeof(record));
		if (record.size < sizeof(record) || record.size > size - at)
			break;
		body_size = record.size - sizeof(record);
		name.since = header.flags & JITDUMP_CPU_CLOCK ? table->count : record.time;
		if ((record.type == JIT_CODE_LOAD && parse_load(&name, body, body_size, &texts)) ||
		    (record.type == JIT_CODE_MOVE && parse_move(&name, body, body_size, &texts)))
			*array_push(table) = name;
	}
	map_free(&texts);
}
