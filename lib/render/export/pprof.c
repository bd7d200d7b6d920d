// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * pprof's gzipped protocol buffer. Messages of one type that follow each other read as one merged
 * message, so each sample, location or string is written at once, as a Profile of its own.
 */
#include <pprof.pb-c.h>
#include <zlib.h>

#include "base/text.h"
#include "render/export/export.h"
#include "base/must.h"

#define MOST_INLINED 64

struct pprof {
	ProtobufCBuffer buffer;
	gzFile gzip;
	const struct export *export;
	GHashTable *strings; /* text: index + 1 */
	struct map functions; /* name and file: id */
	struct map locations; /* the ids written so far */
	struct map mappings;
	int *columns; /* for each event, its first value in a sample; or -1 */
	size_t nr_columns;
};

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *data)
{
	gzwrite(container_of(buffer, struct pprof, buffer)->gzip, data, size);
}

/* Adds one item to a repeated field of the profile. */
#define emit(p, field, item)                                         \
	do {                                                         \
		Pprof__Profile part = PPROF__PROFILE__INIT;          \
		typeof(*part.field) only = (item);                   \
                                                                     \
		part.n_##field = 1;                                  \
		part.field = &only;                                  \
		pprof__profile__pack_to_buffer(&part, &(p)->buffer); \
	} while (0)

static s64 string(struct pprof *p, const char *text)
{
	size_t position = GPOINTER_TO_SIZE(g_hash_table_lookup(p->strings, text));

	if (!position) {
		__auto_free char *utf8 = text_utf8(text);

		position = g_hash_table_size(p->strings) + 1;
		g_hash_table_insert(p->strings, g_strdup(text), GSIZE_TO_POINTER(position));
		emit(p, string_table, utf8);
	}
	return position - 1;
}

static u64 function_id(struct pprof *p, const char *name, const char *raw_name, const char *file)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	u64 key;

	function.name = string(p, name);
	function.system_name = string(p, raw_name);
	function.filename = string(p, file ?: "");
	key = (u64)function.name << 32 | function.filename;
	function.id = map_get(&p->functions, key);
	if (!function.id) {
		function.id = p->functions.count + 1;
		must(map_set(&p->functions, key, function.id));
		emit(p, function, &function);
	}
	return function.id;
}

/* Addresses are the image's own, so a mapping spans them all. The flags stop pprof resolving. */
static u64 mapping_id(struct pprof *p, const struct image *image)
{
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	mapping.id = image->id + 1;
	if (map_get(&p->mappings, mapping.id))
		return mapping.id;
	must(map_set(&p->mappings, mapping.id, 1));
	mapping.memory_limit = UINT64_MAX;
	mapping.filename = string(p, image->path);
	mapping.build_id = string(p, image->build_id);
	mapping.has_functions = mapping.has_filenames = true;
	mapping.has_line_numbers = mapping.has_inline_frames = true;
	emit(p, mapping, &mapping);
	return mapping.id;
}

static u64 location_id(struct pprof *p, const struct location *at)
{
	struct symbols *symbols = p->export->profile->input->symbols;
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Line lines[MOST_INLINED], *list[MOST_INLINED];
	const struct source_frame *source;
	u32 count, most = p->export->no_inline ? 1 : MOST_INLINED;

	location.id = at->id + 1;
	if (map_get(&p->locations, location.id))
		return location.id;
	must(map_set(&p->locations, location.id, 1));
	source = symbols_source(symbols, at, &count);
	for (u32 i = count - min(count, most); i < count; i++) {
		bool inlined = i + 1 < count;
		const char *name = inlined ? source[i].function : symbols_label(symbols, at);
		const char *raw_name = inlined || at->symbol->reason ? name : at->symbol->raw_name;
		Pprof__Line *line = list[location.n_line] = &lines[location.n_line];

		pprof__line__init(line);
		line->function_id = function_id(p, name, raw_name, source[i].file);
		line->line = source[i].line;
		location.n_line++;
	}
	location.line = list;
	location.mapping_id = mapping_id(p, at->symbol->image);
	location.address = at->address;
	emit(p, location, &location);
	return location.id;
}

static void add_label(struct pprof *p, Pprof__Sample *sample, const char *key, const char *text,
		      s64 number)
{
	Pprof__Label *label = sample->label[sample->n_label];

	if (text ? !*text : !number || number == ID_ALL)
		return;
	pprof__label__init(label);
	label->key = string(p, key);
	label->str = string(p, text ?: "");
	label->num = number;
	sample->n_label++;
}

static void emit_sample(struct pprof *p, const struct profile_stack *stack)
{
	const struct profile *profile = p->export->profile;
	g_autofree uint64_t *ids = g_new(uint64_t, stack->calls.depth + 1);
	g_autofree int64_t *values = g_new0(int64_t, p->nr_columns);
	Pprof__Label labels[4], *list[] = { labels, labels + 1, labels + 2, labels + 3 };
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	int column = p->columns[stack->event];

	for (u32 i = 0; i < stack->calls.depth; i++)
		ids[sample.n_location_id++] = location_id(p, stack->calls.frames[i]);
	if (stack->calls.truncated)
		ids[sample.n_location_id++] = location_id(
			p, symbols_pseudo(profile->input->symbols, CALL_STACK_TRUNCATED));
	sample.location_id = ids;
	if (!p->export->by_time)
		values[column++] = stack->samples;
	values[column] = stack->weight;
	sample.value = values;
	sample.n_value = p->nr_columns;
	sample.label = list;
	add_label(p, &sample, "host", profile->input->host, 0);
	add_label(p, &sample, "comm", stack->task->comm, 0);
	add_label(p, &sample, "pid", NULL, stack->task->pid);
	add_label(p, &sample, "tid", NULL, stack->task->tid);
	emit(p, sample, &sample);
}

static Pprof__ValueType emit_column(struct pprof *p, const char *name, const char *unit)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	type.type = string(p, name);
	type.unit = string(p, unit);
	emit(p, sample_type, &type);
	p->nr_columns++;
	return type;
}

/* Each event has its samples and what they stand for; time has only the latter. */
static void emit_head(struct pprof *p)
{
	static const char *const times[] = { "cpu", "off_cpu", "wall" };
	const struct profile *profile = p->export->profile;
	Pprof__Profile head = PPROF__PROFILE__INIT;
	Pprof__ValueType first;

	string(p, "");
	for (size_t i = 0; i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.items[i];
		g_autofree char *samples = g_strconcat(event->name, "_samples", NULL);
		const char *name = p->export->by_time ? times[p->export->time] : event->name;
		Pprof__ValueType type;

		p->columns[i] = event->selected ? (int)p->nr_columns : -1;
		if (!event->selected)
			continue;
		if (!p->export->by_time)
			emit_column(p, head.period_type ? samples : "samples", "count");
		type = emit_column(p, name, event->is_time ? "nanoseconds" : "count");
		if (head.period_type)
			continue;
		first = type;
		head.period_type = &first;
		head.default_sample_type = first.type;
		head.period =
			event->samples && !p->export->by_time ? event->weight / event->samples : 1;
	}
	head.time_nanos = recording_wall_time(&profile->input->recording, 0);
	head.duration_nanos = input_duration_ns(profile->input);
	pprof__profile__pack_to_buffer(&head, &p->buffer);
	for (size_t i = 0; i < profile->input->trust.warnings.count; i++)
		emit(p, comment, string(p, profile->input->trust.warnings.items[i]));
}

int export_pprof(const struct export *export, struct err *err)
{
	const struct profile *profile = export->profile;
	struct pprof p = { .buffer = { append }, .export = export };
	int ret;

	if (isatty(fileno(export->out)))
		return fail(err, -EINVAL, "pprof's format is binary; name a file with -o");
	ret = export_load(export, err);
	if (ret)
		return ret;
	p.gzip = gzdopen(dup(fileno(export->out)), "wb");
	if (!p.gzip)
		return fail_errno(err, "cannot write the profile");
	p.strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	p.columns = g_new(int, profile->events.count);
	emit_head(&p);
	/* pprof takes the first mapping for the main program. */
	if (profile->stacks.count)
		mapping_id(&p, profile->stacks.items[profile->stacks.count / 2].task->program);
	for (size_t i = 0; i < profile->stacks.count; i++) {
		struct profile_stack stack = profile_stack(profile, i);

		if (p.columns[stack.event] >= 0)
			emit_sample(&p, &stack);
	}
	g_free(p.columns);
	g_hash_table_unref(p.strings);
	map_free(&p.functions);
	map_free(&p.locations);
	map_free(&p.mappings);
	return gzclose(p.gzip) == Z_OK ? 0 : fail_errno(err, "cannot write the profile");
}
