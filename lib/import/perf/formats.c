// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/formats.h"

#define TRACING_MAGIC "\027\010Dtracing"
#define MAX_LINE 256
/* The largest of a kernel's format files is far smaller. */
#define MAX_FORMAT_BYTES (1 << 20)

/* Takes the next line, cut to fit. */
static bool take_line(struct cursor *text, char line[MAX_LINE])
{
	const u8 *end = text->rest.size ? memchr(text->rest.data, '\n', text->rest.size) : NULL;

	if (!end)
		return false;
	cursor_copy(cursor_split(text, end + 1 - text->rest.data), line, MAX_LINE - 1);
	line[MAX_LINE - 1] = '\0';
	return true;
}

static struct cursor take_file(struct cursor *data)
{
	return cursor_split(data, cursor_u64(data));
}

static void skip_to_systems(struct cursor *data)
{
	cursor_split(data, strlen(TRACING_MAGIC));
	cursor_text(data); /* the version */
	cursor_split(data,
		     2 + sizeof(u32)); /* the byte order, and the sizes of a long and a page */
	for (int header = 0; header < 2; header++) {
		cursor_text(data);
		take_file(data);
	}
	for (u32 count = cursor_u32(data); count && !data->failed; count--)
		take_file(data); /* a format of ftrace's own */
}

/* A format file starts "name: NAME", "ID: NUMBER". */
static bool has_id(struct cursor text, const char *system, u64 id, struct tracepoint_format *format)
{
	char first[MAX_LINE], second[MAX_LINE];

	if (text.rest.size > MAX_FORMAT_BYTES || !take_line(&text, first) ||
	    !take_line(&text, second) || !g_str_has_prefix(first, "name: ") ||
	    !g_str_has_prefix(second, "ID: ") || strtoull(second + strlen("ID: "), NULL, 10) != id)
		return false;
	snprintf(format->name, sizeof(format->name), "%.40s:%.80s", system,
		 g_strchomp(first) + strlen("name: "));
	format->text = text;
	return true;
}

bool tracepoint_format_find(const struct perf_file *file, const struct perf_file_event *event,
			    struct tracepoint_format *format)
{
	struct cursor data = file->tracing_data;
	u32 files = 0;

	if (event->attr.type != PERF_TYPE_TRACEPOINT)
		return false;
	skip_to_systems(&data);
	/* The file has the formats of its own events only. */
	for (u32 systems = min(cursor_u32(&data), 0U + PERF_MAX_EVENTS); systems; systems--) {
		const char *system = cursor_text(&data);

		for (u32 count = cursor_u32(&data); count && files++ < PERF_MAX_EVENTS; count--)
			if (has_id(take_file(&data), system, event->attr.config, format))
				return true;
	}
	return false;
}

static u16 number_after(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	return at ? min(strtoul(at + strlen(label), NULL, 10), 0UL + USHRT_MAX) : 0;
}

/* "field:char prev_comm[16];	offset:8;	size:16;	signed:0;" */
struct tracepoint_field tracepoint_field_find(const struct tracepoint_format *format,
					      const char *name)
{
	g_autofree char *scalar = g_strdup_printf(" %s;", name);
	g_autofree char *array = g_strdup_printf(" %s[", name);
	struct cursor text = format->text;
	char line[MAX_LINE];

	while (take_line(&text, line))
		if (g_str_has_prefix(line, "\tfield:") &&
		    (strstr(line, scalar) || strstr(line, array)))
			return (struct tracepoint_field){ number_after(line, "\toffset:"),
							  number_after(line, "\tsize:"),
							  strstr(line, "__data_loc") };
	return (struct tracepoint_field){ 0 };
}

struct cursor tracepoint_field_value(struct tracepoint_field field, struct cursor raw)
{
	struct cursor value = cursor_part(raw, field.offset, field.size);
	u32 place;

	if (!field.is_indirect)
		return value;
	place = cursor_u32(&value);
	return cursor_part(raw, place & USHRT_MAX, place >> 16);
}
