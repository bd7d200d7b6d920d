// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The Firefox Profiler's processed format: each thread's samples, and markers for its waits and
 * requests. The profiler upgrades old versions as it loads them, so one version is kept to.
 */
#include <jansson.h>

#include "base/must.h"
#include "base/text.h"
#include "render/export/pass.h"

#define PROCESSED_VERSION 55
#define GECKO_VERSION 30
#define PHASE_INTERVAL 1
#define RESOURCE_LIBRARY 1
#define MARKERS_FOR_A_VIEWER 1000000
#define JSON_FLAGS (JSON_COMPACT | JSON_REAL_PRECISION(14))

/* The first must be the default one, which is grey. */
enum category {
	CATEGORY_OTHER,
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_WAIT,
	CATEGORY_REQUEST,
};

enum entry_kind {
	ENTRY_SAMPLE,
	ENTRY_RUN_QUEUE,
	ENTRY_SLEEP,
	ENTRY_REQUEST,
};

struct entry {
	s32 tid;
	enum entry_kind kind;
	u64 start, end;
	union {
		struct {
			u32 stack; /* an index in profile.stacks */
			u64 cost;
			u64 cpu_ns; /* 0 unless the event is a timer */
		} sample;
		struct {
			const struct trace_stack *stack;
			const struct trace_task *other; /* the waker or the rival, or NULL */
			enum trace_cause cause;
		} wait;
		const char *endpoint;
	};
};

struct firefox {
	struct pass pass;
	struct profile *profile;
	ARRAY(struct entry) entries;
	size_t markers;
	const char *event; /* the one whose samples are written */
	bool is_timed; /* it is a timer */
	u64 zero;
};

/* One thread's tables, each of which is an object of columns. */
struct thread {
	const struct firefox *firefox;
	json_t *strings, *samples, *markers, *stacks, *frames, *functions, *resources;
	GHashTable *string_index;
	struct map function_index, resource_index, stack_index;
};

static json_t *json_text(const char *text)
{
	__auto_free char *utf8 = text_utf8(text);

	return json_string(utf8);
}

static json_t *milliseconds(u64 ns)
{
	return json_real((double)ns / NS_PER_MS);
}

static json_t *new_table(const char *columns)
{
	g_auto(GStrv) names = g_strsplit(columns, " ", 0);
	json_t *table = json_pack("{si}", "length", 0);

	for (char **name = names; *name; name++)
		json_object_set_new(table, *name, json_array());
	return table;
}

/* Takes over a list with a value for each column, in their order. Returns the row's index. */
static json_int_t add_row(json_t *table, json_t *values)
{
	json_t *length = json_object_get(table, "length"), *column;
	json_int_t row = json_integer_value(length);
	const char *name;
	size_t next = 0;

	must(!values);
	json_object_foreach(table, name, column)
		if (json_is_array(column))
			must(json_array_append(column, json_array_get(values, next++)));
	json_integer_set(length, row + 1);
	json_decref(values);
	return row;
}

static json_int_t string_of(struct thread *thread, const char *text)
{
	size_t after = GPOINTER_TO_SIZE(g_hash_table_lookup(thread->string_index, text));

	if (!after) {
		json_array_append_new(thread->strings, json_text(text));
		after = json_array_size(thread->strings);
		g_hash_table_insert(thread->string_index, (void *)text, GSIZE_TO_POINTER(after));
	}
	return after - 1;
}

static json_int_t resource_of(struct thread *thread, const struct image *image)
{
	if (!map_get(&thread->resource_index, image->id))
		must(map_set(&thread->resource_index, image->id,
			     1 + add_row(thread->resources,
					 json_pack("[nIni]", string_of(thread, image->name),
						   RESOURCE_LIBRARY))));
	return map_get(&thread->resource_index, image->id) - 1;
}

/* Each function has one frame, with the same index. */
static json_int_t frame_of(struct thread *thread, const struct symbol *symbol)
{
	json_int_t function = map_get(&thread->function_index, symbol->id);

	if (function)
		return function - 1;
	function = string_of(thread, symbol->name);
	function = add_row(thread->functions, json_pack("[IbbInnn]", function, false, false,
							resource_of(thread, symbol->image)));
	add_row(thread->frames,
		json_pack("[iiiiInnnn]", -1, 0,
			  image_is_kernel(symbol->image) ? CATEGORY_KERNEL : CATEGORY_USER, 0,
			  function));
	must(map_set(&thread->function_index, symbol->id, function + 1));
	return function;
}

/* Returns the stack's index, or null. */
static json_t *stack_of(struct thread *thread, const struct call_stack *calls)
{
	struct symbols *symbols = thread->firefox->profile->input->symbols;
	u64 after = 0;

	for (u32 i = calls->depth + calls->truncated; i--;) {
		const struct location *location =
			i < calls->depth ? calls->frames[i] :
					   symbols_pseudo(symbols, CALL_STACK_TRUNCATED);
		json_int_t frame = frame_of(thread, location->symbol);
		u64 key = after << 32 | frame;

		if (!map_get(&thread->stack_index, key))
			must(map_set(&thread->stack_index, key,
				     1 + add_row(thread->stacks,
						 json_pack("[Io]", frame,
							   after ? json_integer(after - 1) :
								   json_null()))));
		after = map_get(&thread->stack_index, key);
	}
	return after ? json_integer(after - 1) : json_null();
}

static json_t *describe_wait(struct thread *thread, const struct entry *entry)
{
	const struct location *room[TRACE_MOST_FRAMES];
	struct call_stack calls = trace_stack_resolve(thread->firefox->profile->input->symbols,
						      entry->wait.stack, room);
	json_t *data = json_pack("{ss}", "type", "Wait");

	if (entry->wait.cause)
		json_object_set_new(data, "endedBy",
				    json_string(trace_cause_names[entry->wait.cause]));
	if (entry->wait.other)
		json_object_set_new(data, entry->kind == ENTRY_SLEEP ? "waker" : "rival",
				    json_text(trace_task_label(entry->wait.other).text));
	if (calls.depth)
		json_object_set_new(data, "cause",
				    json_pack("{so}", "stack", stack_of(thread, &calls)));
	return data;
}

static void add_entry(struct thread *thread, const struct entry *entry)
{
	static const char *const names[] = { [ENTRY_RUN_QUEUE] = "Run queue",
					     [ENTRY_SLEEP] = "Sleep",
					     [ENTRY_REQUEST] = "Request" };
	const struct firefox *firefox = thread->firefox;
	bool is_request = entry->kind == ENTRY_REQUEST;
	json_t *data;

	if (entry->kind == ENTRY_SAMPLE) {
		struct profile_stack stack = profile_stack(firefox->profile, entry->sample.stack);

		if (!strcmp(firefox->profile->events.items[stack.event].name, firefox->event))
			add_row(thread->samples,
				json_pack("[ooII]", stack_of(thread, &stack.calls),
					  milliseconds(entry->start - firefox->zero),
					  (json_int_t)entry->sample.cost,
					  (json_int_t)entry->sample.cpu_ns));
		return;
	}
	data = is_request ? json_pack("{ss so}", "type", "Request", "endpoint",
				      json_text(entry->endpoint)) :
			    describe_wait(thread, entry);
	add_row(thread->markers, json_pack("[oIooii]", data, string_of(thread, names[entry->kind]),
					   milliseconds(entry->start - firefox->zero),
					   milliseconds(entry->end - firefox->zero), PHASE_INTERVAL,
					   is_request ? CATEGORY_REQUEST : CATEGORY_WAIT));
}

static void put_thread(const struct firefox *firefox, const struct entry *entries, size_t count)
{
	const struct pass_thread *task = pass_find_thread(&firefox->pass, entries->tid);
	const struct pass_thread *leader = pass_find_thread(&firefox->pass, task->pid) ?: task;
	struct thread thread = {
		.firefox = firefox,
		.strings = json_array(),
		.samples = new_table("stack time weight threadCPUDelta"),
		.markers = new_table("data name startTime endTime phase category"),
		.stacks = new_table("frame prefix"),
		.frames = new_table(
			"address inlineDepth category subcategory func nativeSymbol innerWindowID line column"),
		.functions = new_table(
			"name isJS relevantForJS resource fileName lineNumber columnNumber"),
		.resources = new_table("lib name host type"),
		.string_index = g_hash_table_new(g_str_hash, g_str_equal),
	};
	json_auto_t *object = NULL;

	for (size_t i = 0; i < count; i++)
		add_entry(&thread, &entries[i]);
	if (!firefox->is_timed)
		json_object_del(thread.samples, "threadCPUDelta");
	json_object_set_new(thread.samples, "weightType", json_string("samples"));
	object = json_pack(
		"{so so so si sb ss si sn si sn s[] so so so so so so so so}", "name",
		json_text(task->comm), "processName", json_text(leader->comm), "pid",
		json_sprintf("%d", task->pid), "tid", task->tid, "isMainThread", task == leader,
		"processType", "default", "processStartupTime", 0, "processShutdownTime",
		"registerTime", 0, "unregisterTime", "pausedRanges", "samples", thread.samples,
		"markers", thread.markers, "stackTable", thread.stacks, "frameTable", thread.frames,
		"funcTable", thread.functions, "resourceTable", thread.resources, "nativeSymbols",
		new_table("libIndex address name functionSize"), "stringArray", thread.strings);
	must(!object);
	json_dumpf(object, firefox->pass.export->out, JSON_FLAGS);
	g_hash_table_unref(thread.string_index);
	map_free(&thread.function_index);
	map_free(&thread.resource_index);
	map_free(&thread.stack_index);
}

static json_t *describe_trust(const struct trust *trust)
{
	struct trust_flaw flaw = trust_worst(trust);
	json_t *entries = json_array();

	for (size_t i = 0; i < trust->warnings.count + 2; i++) {
		const char *text = !i	  ? flaw.text :
				   i == 1 ? trust->filter :
					    trust->warnings.items[i - 2];

		if (*text)
			json_array_append_new(entries,
					      json_pack("{ss ss so}", "label",
							i == 1 ? "Filter" : "Warning", "format",
							"string", "value", json_text(text)));
	}
	return json_pack("[{ss so}]", "label", "Trust", "entries", entries);
}

static void put_meta(const struct firefox *firefox)
{
	static const char fixed[] =
		"{\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,\"symbolicationNotSupported\":true,"
		"\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true,\"categories\":["
		"{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"
		"{\"name\":\"User\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]},"
		"{\"name\":\"Kernel\",\"color\":\"orange\",\"subcategories\":[\"Other\"]},"
		"{\"name\":\"Wait\",\"color\":\"lightblue\",\"subcategories\":[\"Other\"]},"
		"{\"name\":\"Request\",\"color\":\"green\",\"subcategories\":[\"Other\"]}],\"markerSchema\":["
		"{\"name\":\"Wait\",\"display\":[\"marker-chart\",\"marker-table\"],\"fields\":["
		"{\"key\":\"endedBy\",\"label\":\"Ended by\",\"format\":\"string\"},"
		"{\"key\":\"waker\",\"label\":\"Waker\",\"format\":\"string\"},"
		"{\"key\":\"rival\",\"label\":\"Mostly behind\",\"format\":\"string\"}]},"
		"{\"name\":\"Request\",\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"],"
		"\"fields\":[{\"key\":\"endpoint\",\"label\":\"Endpoint\",\"format\":\"string\"}]}]}";
	struct input *input = firefox->profile->input;
	g_autofree char *command = export_command(input);
	json_auto_t *meta = json_loads(fixed, 0, NULL);

	/* With this, the profiler weighs its graphs by the CPU time of each sample. */
	if (firefox->is_timed)
		json_object_set_new(meta, "sampleUnits",
				    json_pack("{ss ss ss}", "time", "ms", "eventDelay", "ms",
					      "threadCPUDelta", "ns"));
	must(json_object_update_new(
		meta, json_pack("{si si so so so so so}", "version", GECKO_VERSION,
				"preprocessedProfileVersion", PROCESSED_VERSION, "product",
				json_text(*command ? command : "opki"), "CPUName",
				json_text(input->cpu_name), "interval",
				milliseconds(input->trust.sample_ns ?: NS_PER_MS), "startTime",
				milliseconds(recording_wall_time(&input->recording, firefox->zero)),
				"extra", describe_trust(input_trust(input)))));
	json_dumpf(meta, firefox->pass.export->out, JSON_FLAGS);
}

static void take_sample(void *context, const struct profile_sample *sample)
{
	struct firefox *firefox = context;
	bool is_time = firefox->profile->events.items[sample->stack.event].is_time;

	*array_push(&firefox->entries) = (struct entry){
		.tid = sample->stack.task->tid,
		.start = sample->time,
		.sample = { profile_add(firefox->profile, &sample->stack),
			    profile_cost(firefox->profile, &sample->stack),
			    is_time ? sample->stack.weight : 0 },
	};
}

static void take_interval(void *context, const struct trace_interval *interval)
{
	bool sleeps = interval->state == TRACE_SLEEP;
	struct firefox *firefox = context;

	if (!sleeps && interval->state != TRACE_RUNQ)
		return;
	firefox->markers++;
	*array_push(&firefox->entries) = (struct entry){
		.tid = interval->task->tid,
		.kind = sleeps ? ENTRY_SLEEP : ENTRY_RUN_QUEUE,
		.start = interval->start,
		.end = interval->end,
		.wait = { interval->stack,
			  !sleeps			? interval->rival :
			  interval->cause == CAUSE_TASK ? interval->waker :
							  NULL,
			  interval->cause },
	};
}

static void take_request(void *context, const struct endpoint *endpoint,
			 const struct request *request)
{
	struct firefox *firefox = context;

	firefox->markers++;
	*array_push(&firefox->entries) = (struct entry){
		.tid = request->task->tid,
		.kind = ENTRY_REQUEST,
		.start = request->start,
		.end = request->start + request->ns,
		.endpoint = endpoint->name,
	};
}

static int by_thread_and_time(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return compare(a->tid, b->tid) ?: compare(a->start, b->start);
}

static void put_profile(struct firefox *firefox)
{
	const struct entry *entries = firefox->entries.items;
	FILE *out = firefox->pass.export->out;
	size_t count = firefox->entries.count;

	firefox->event = export_one_event(firefox->profile);
	for (size_t i = 0; i < firefox->profile->events.count; i++)
		if (!strcmp(firefox->profile->events.items[i].name, firefox->event))
			firefox->is_timed = firefox->profile->events.items[i].is_time;
	firefox->zero = count ? entries[0].start : 0;
	for (size_t i = 0; i < count; i++)
		firefox->zero = min(firefox->zero, entries[i].start);
	if (firefox->markers > MARKERS_FOR_A_VIEWER)
		profile_warn(
			firefox->profile,
			"%zu markers may be more than a viewer can open; narrow them with --from and --to, or --pid",
			firefox->markers);
	/* Perfetto knows the format by its first key. */
	fputs("{\"meta\":", out);
	put_meta(firefox);
	fputs(",\"libs\":[],\"threads\":[", out);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && entries[end].tid == entries[first].tid)
			end++;
		fputs(first ? ",\n" : "\n", out);
		put_thread(firefox, entries + first, end - first);
	}
	fputs("]}\n", out);
}

int export_firefox(const struct export *export, struct err *err)
{
	struct firefox firefox = {
		.pass = { export,
			  { .interval = take_interval,
			    .scanned = take_sample,
			    .context = &firefox },
			  take_request },
		.profile = export->profile,
	};
	int ret = pass_run(&firefox.pass, err);

	array_sort(&firefox.entries, by_thread_and_time);
	if (!ret)
		put_profile(&firefox);
	array_free(&firefox.entries);
	pass_free(&firefox.pass);
	return ret;
}
