// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/probes.h"

#include "analysis/trace/stacks.h"
#include "analysis/trace/state.h"

void probes_load(probe_list *probes, const struct input *input)
{
	const json_t *list = manifest_detail(&input->recording.manifest, DETAIL_PROBES);

	for (size_t i = 0; i < min(json_array_size(list), (size_t)MANIFEST_MAX_EVENTS); i++) {
		const json_t *entry = json_array_get(list, i);
		struct probe *probe = array_push(probes);

		probe->name = json_string_value(json_object_get(entry, "name")) ?: "";
		probe->file = json_string_value(json_object_get(entry, "file")) ?: "";
		probe->is_marker = json_is_true(json_object_get(entry, "is_marker"));
	}
}

void probes_free(probe_list *probes)
{
	for (size_t i = 0; i < probes->count; i++) {
		array_free(&probes->items[i].callers);
		map_free(&probes->items[i].places);
	}
	array_free(probes);
}

static void add_caller(struct probe *probe, u64 key, struct probe_caller more)
{
	struct probe_caller *caller;

	if (!map_get(&probe->places, key)) {
		array_push(&probe->callers)->stack = more.stack;
		must(map_set(&probe->places, key, probe->callers.count));
	}
	caller = &probe->callers.items[map_get(&probe->places, key) - 1];
	caller->count += more.count;
	caller->total_ns += more.total_ns;
	caller->max_ns = max(caller->max_ns, more.max_ns);
}

static void take_call(void *context, const struct trace_probe_call *call)
{
	probe_list *probes = context;
	struct probe *probe = call->probe < probes->count ? &probes->items[call->probe] : NULL;
	u64 ns = call->end - call->start;

	if (!probe || !call->task->selected)
		return;
	probe->count++;
	if (!probe->is_marker && !(call->flags & REC_PROBE_UNFINISHED))
		histogram_add(&probe->durations, ns);
	if (ns > probe->slowest.ns)
		probe->slowest = (struct request){ call->start, ns, call->task };
	if (!call->stack)
		return;
	probe->with_stacks++;
	add_caller(probe, call->stack->id, (struct probe_caller){ call->stack, 1, ns, ns });
}

struct trace_observer probes_observer(probe_list *probes)
{
	return (struct trace_observer){ .probe_call = take_call, .context = probes };
}

void probes_finish(probe_list *probes, struct symbols *symbols)
{
	for (struct probe *probe = probes->items; probe < probes->items + probes->count; probe++) {
		typeof(probe->callers) by_address = probe->callers;

		memset(&probe->callers, 0, sizeof(probe->callers));
		map_free(&probe->places);
		for (size_t i = 0; i < by_address.count; i++) {
			struct trace_frames frames;
			u64 key = 1;

			trace_frames_of(&frames, symbols, by_address.items[i].stack);
			for (size_t depth = 0; depth < frames.count; depth++)
				key = hash_bytes(key, frames.names[depth],
						 strlen(frames.names[depth]) + 1);
			add_caller(probe, key, by_address.items[i]);
		}
		array_free(&by_address);
	}
}

/* A marker may also go by its name alone. */
static int find_probe(const probe_list *probes, const char *name, u32 *index, struct err *err)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (*index = 0; *index < probes->count; ++*index) {
		const struct probe *probe = &probes->items[*index];
		const char *own = probe->is_marker ? strchr(probe->name, ':') : NULL;

		if (!strcmp(probe->name, name) || (own && !strcmp(own + 1, name)))
			return 0;
		g_string_append_printf(known, "%s%s", *index ? ", " : "choose among ", probe->name);
	}
	return fail(err, -ENOENT, "--span names '%s', which was not probed; %s", name,
		    known->len ? known->str : "record with --probe=FILE:FUNCTION");
}

int probes_find_span(const struct input *input, const char *text, struct request_span *span,
		     struct err *err)
{
	__cleanup(probes_free) probe_list probes = { 0 };
	const char *comma = strchr(text, ',');
	g_autofree char *first = g_strndup(text, strcspn(text, ","));
	int ret;

	probes_load(&probes, input);
	span->name = text;
	ret = find_probe(&probes, first, &span->first, err) ?:
		      find_probe(&probes, comma ? comma + 1 : text, &span->last, err);
	if (!ret && span->first == span->last && probes.items[span->first].is_marker)
		return fail(err, -EINVAL, "the marker %s takes no time; give --span=FIRST,LAST",
			    first);
	return ret;
}
