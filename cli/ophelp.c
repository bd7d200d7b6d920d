// SPDX-License-Identifier: GPL-2.0-or-later
#include <limits.h>

#include "base/file.h"
#include "base/options.h"
#include "base/text.h"
#include "base/units.h"
#include "events/listing.h"

enum {
	OPT_CPU_TYPE = OPTION_FIRST,
	OPT_CPUID_DUMP,
	OPT_SEARCH,
	OPT_IGNORE_COUNT,
	OPT_CALLGRAPH,
	OPT_METRICS,
	OPT_XML,
	OPT_JSON,
	/* Actions. Without one, ophelp lists events or prints one's code. */
	OPT_ENCODE,
	OPT_CHECK,
	OPT_UNIT_MASK,
	OPT_EXTRA_MASK,
	OPT_GET_CPU_TYPE,
	OPT_GET_DEFAULT,
	OPT_LIST_TYPES,
};

static const struct option_spec table[] = {
	{ OPT_SEARCH, 's', "search", "WORD", "List only the events and masks that mention it" },
	{ OPT_METRICS, 0, "metrics", NULL, "List the metrics of ocount, not events" },
	{ OPT_ENCODE, 0, "encode", "SPEC", "Show how an event is encoded" },
	{ OPT_CHECK, 'e', "check-events", "[SPEC]",
	  "Print the counters that the events would get, or why not" },
	{ OPT_IGNORE_COUNT, 'i', "ignore-count", NULL, "The events have no count, as for ocount" },
	{ OPT_CALLGRAPH, 0, "callgraph", "DEPTH",
	  "Check counts against the minimum for call graphs" },
	{ OPT_UNIT_MASK, 'u', "unit-mask", "[SPEC]", "Print an event's unit mask" },
	{ OPT_EXTRA_MASK, 'E', "extra-mask", "[SPEC]",
	  "Print its edge, any, invert and cmask bits as one number" },
	{ OPT_GET_CPU_TYPE, 'r', "get-cpu-type", NULL, "Print the CPU's name" },
	{ OPT_GET_DEFAULT, 'd', "get-default-event", NULL, "Print the default event" },
	{ OPT_LIST_TYPES, 0, "list-cpu-types", NULL, "List the CPUs that have event lists" },
	{ OPT_CPU_TYPE, 'c', "cpu-type", "TYPE",
	  "Not this CPU but a name, VENDOR-FAMILY-MODEL or FILE.xml" },
	{ OPT_CPUID_DUMP, 0, "cpuid-dump", "FILE", "Not this CPU but that of a libcpuid dump" },
	{ OPT_XML, 'X', "xml", NULL, "List events in OProfile's XML" },
	{ OPT_JSON, 0, "json", NULL, "Print JSON" },
	{ OPTION_HELP, '?', "help", NULL, "Show this help" },
	{ OPTION_VERSION, 'v', "version", NULL, "Show the version" },
	{ 0 },
};

static const struct tool tool = {
	.name = "ophelp",
	.usage = "[OPTION...] [SPEC...]",
	.summary = "List, search, check and encode events. With a name alone, print its code.",
	.tables = { table },
	.footer = "A SPEC is NAME[.MASK][:COUNT[:UNITMASK[:KERNEL[:USER]]]], in any letter case.",
};

/* OProfile's, for scripts that pass the default event on. */
#define DEFAULT_COUNT 100000
#define DEFAULT_TIMER_NS 1000000
/* OProfile's extra mask has each where the event select register does. */
#define EXTRA_EDGE_SHIFT 18
#define EXTRA_ANY_THREAD_SHIFT 21
#define EXTRA_INVERT_SHIFT 23
#define EXTRA_CMASK_SHIFT 24

struct request {
	struct catalog_source source;
	int action;
	unsigned int flags;
	const char *word;
	bool metrics, xml, json;
	ARRAY(const char *) specs;
	struct catalog *catalog;
	event_set events;
};

static int take_action(struct request *request, int id, const struct options *options,
		       struct err *err)
{
	if (id != OPTION_WORD && request->action && request->action != id)
		return fail(err, -EINVAL, "%s cannot go with another action; give one at a time",
			    options->flag);
	if (id != OPTION_WORD)
		request->action = id;
	if (options->value && !array_append(&request->specs, options->value))
		return fail_memory(err);
	return 0;
}

static int take_option(void *context, int id, const struct options *options, struct err *err)
{
	struct request *request = context;
	u64 depth;

	switch (id) {
	case OPT_CPU_TYPE:
		request->source.cpu_type = options->value;
		return 0;
	case OPT_CPUID_DUMP:
		request->source.cpuid_dump = options->value;
		return 0;
	case OPT_SEARCH:
		request->word = options->value;
		return 0;
	case OPT_IGNORE_COUNT:
		request->flags |= EVENT_COUNTING;
		return 0;
	case OPT_CALLGRAPH:
		if (parse_number(options->flag, options->value, 0, INT_MAX, &depth, err))
			return -EINVAL;
		request->flags |= depth ? EVENT_CALLGRAPH : 0;
		return 0;
	case OPT_METRICS:
		request->metrics = true;
		return 0;
	case OPT_XML:
		request->xml = true;
		return 0;
	case OPT_JSON:
		request->json = true;
		return 0;
	default:
		return take_action(request, id, options, err);
	}
}

/* Takes over the object. */
static int print_json(json_t *object, struct err *err)
{
	json_auto_t *document = json_pack("{si}", "schema", 1);

	if (json_object_update_new(document, object))
		return fail_memory(err);
	json_dumpf(document, stdout, JSON_INDENT(1));
	putchar('\n');
	return 0;
}

static int list_metrics(struct request *request, struct err *err)
{
	struct catalog *catalog = request->catalog;
	json_auto_t *metrics = json_array();

	if (request->xml)
		return fail(err, -EINVAL, "OProfile's XML has no metrics; use --json");
	if (!request->json)
		return catalog_print_metrics(catalog, request->word, stdout, err);
	return catalog_metrics_json(catalog, request->word, metrics, err) ?:
		       print_json(json_pack("{ss ss sO}", "cpu_type", catalog->type, "title",
					    catalog->title, "metrics", metrics),
				  err);
}

static int list_events(struct request *request, struct err *err)
{
	struct catalog *catalog = request->catalog;
	json_auto_t *events = NULL;

	if (request->metrics)
		return list_metrics(request, err);
	if (request->xml)
		return catalog_print_xml(catalog, request->word, stdout, err);
	if (!request->json)
		return catalog_print(catalog, request->word, stdout, err);
	events = json_array();
	return catalog_json(catalog, request->word, events, err) ?:
		       print_json(json_pack("{ss ss sO}", "cpu_type", catalog->type, "title",
					    catalog->title, "events", events),
				  err);
}

static void print_type(const struct list *list)
{
	char name[256];

	printf("%-17s ", text_safe(name, sizeof(name), list->name));
	text_put(stdout, list->title);
	for (size_t i = 0; i < list->cpus.count; i++) {
		if (!list->cpus.items[i].names)
			continue;
		fputs(" [", stdout);
		text_put(stdout, list->cpus.items[i].names);
		putchar(']');
	}
	putchar('\n');
}

static int list_types(const struct request *request, struct err *err)
{
	json_auto_t *types = json_array();

	for (size_t i = 0; i < request->catalog->lists.count; i++) {
		const struct list *list = &request->catalog->lists.items[i].list;

		if (request->json)
			json_array_append_new(types, json_pack("{ss ss}", "name", list->name,
							       "title", list->title));
		else
			print_type(list);
	}
	return request->json ? print_json(json_pack("{sO}", "cpu_types", types), err) : 0;
}

static int print_cpu_type(const struct request *request, struct err *err)
{
	const struct catalog *catalog = request->catalog;

	if (request->json)
		return print_json(
			json_pack("{ss ss}", "cpu_type", catalog->type, "title", catalog->title),
			err);
	text_put(stdout, catalog->title);
	putchar('\n');
	return 0;
}

static int print_default(const struct request *request, struct err *err)
{
	static const char *const names[] = { "CPU_CLK_UNHALTED", "GLOBAL_POWER_EVENTS" };
	struct event event, listed;
	int ret = event_parse(request->catalog, "default", 0, &event, err);

	if (ret)
		return ret;
	for (size_t i = 0; i < ARRAY_SIZE(names) && !event.stands_in; i++)
		if (!event_parse(request->catalog, names[i], 0, &listed, err))
			event = listed;
	event.period = event.stands_in ? DEFAULT_TIMER_NS : DEFAULT_COUNT;
	if (request->json)
		return print_json(json_pack("{ss sb}", "default_event", event_spec(&event).text,
					    "timer", event.stands_in),
				  err);
	puts(event_spec(&event).text);
	return 0;
}

static int check_events(const struct request *request, struct err *err)
{
	const event_set *events = &request->events;
	__auto_free int *counters = calloc(events->count + 1, sizeof(*counters));
	json_auto_t *list = json_array();
	int ret = counters ? event_set_check(request->catalog, events, counters, err) :
			     fail_memory(err);

	for (size_t i = 0; !ret && i < events->count; i++) {
		bool fixed = counters[i] >= PMU_FIXED(0);
		int number = counters[i] % PMU_MAX_GENERAL;

		json_array_append_new(
			list, json_pack("{ss so? sb}", "name", events->items[i].name, "counter",
					number < 0 ? NULL : json_integer(number), "fixed", fixed));
		if (request->json)
			continue;
		printf(number < 0 ? "-" : fixed ? "fixed%d" : "%d", number);
		putchar(i + 1 < events->count ? ' ' : '\n');
	}
	return ret || !request->json ? ret : print_json(json_pack("{sO}", "events", list), err);
}

/* An event that only the kernel can program may still come from a list. */
static bool shows_fields(const struct event_code *code)
{
	return code->has_fields || code->fields.code;
}

static json_t *code_json(const struct event *event, const struct event_code *code)
{
	json_t *object = json_object();
	struct pmu_event fields = code->fields;

	if (!shows_fields(code))
		fields = (struct pmu_event){ .umask = event->unit_mask };
	fields_to_json(object, shows_fields(code) ? fields.code : event->code, &fields);
	json_object_update_new(object,
			       json_pack("{ss? sI so so}", "pmu", *code->pmu ? code->pmu : NULL,
					 "perf_type", (json_int_t)code->type, "perf_config",
					 json_sprintf("0x%llx", code->config[0]), "perf_config1",
					 json_sprintf("0x%llx", code->config[1])));
	return object;
}

static void print_code(const struct event *event, const struct event_code *code)
{
	const struct pmu_event *fields = &code->fields;

	text_put(stdout, event->name);
	printf("%s%s:", *code->pmu ? " on " : "", code->pmu);
	if (shows_fields(code))
		printf(" event=%#x umask=%#x cmask=%u%s%s%s%s%s;", fields->code, fields->umask,
		       fields->cmask, fields->invert ? " invert" : "", fields->edge ? " edge" : "",
		       fields->any_thread ? " any_thread" : "", fields->p4_escr ? " escr=" : "",
		       fields->p4_escr ? p4_escr_names[fields->p4_escr] : "");
	printf(" perf type=%u config=%#llx", code->type, code->config[0]);
	printf(code->config[1] ? " config1=%#llx\n" : "\n", code->config[1]);
}

static int encode(const struct request *request, const struct event *event, struct err *err)
{
	json_t *object, *cores;

	if (!request->json) {
		for (unsigned int i = 0; i < event->nr_codes; i++)
			print_code(event, &event->codes[i]);
		return 0;
	}
	object = json_pack("{ss}", "name", event->name);
	json_object_update_new(object, code_json(event, &event->codes[0]));
	cores = json_array();
	for (unsigned int i = 0; i < event->nr_codes; i++)
		json_array_append_new(cores, code_json(event, &event->codes[i]));
	json_object_set_new(object, "cores", cores);
	return print_json(object, err);
}

static u32 extra_mask(const struct pmu_event *fields)
{
	return fields->edge << EXTRA_EDGE_SHIFT | fields->any_thread << EXTRA_ANY_THREAD_SHIFT |
	       fields->invert << EXTRA_INVERT_SHIFT | (u32)fields->cmask << EXTRA_CMASK_SHIFT;
}

static int describe_event(const struct request *request, struct err *err)
{
	const struct event *event = request->events.items;

	if (request->events.count != 1)
		return fail(err, -EINVAL, "give one event; to check several, use --check-events");
	if (request->action == OPT_ENCODE || request->json)
		return encode(request, event, err);
	if (request->action == OPT_UNIT_MASK)
		printf("%u\n", event->unit_mask);
	else if (request->action == OPT_EXTRA_MASK)
		printf("%u\n", extra_mask(&event->codes[0].fields));
	else
		printf("%u\n", event->code);
	return 0;
}

static int act(struct request *request, struct err *err)
{
	unsigned int flags = request->flags | (request->action == OPT_CHECK ? 0 : EVENT_ANY_COUNT) |
			     (request->action ? 0 : EVENT_ANY_MASK);
	bool lists = !request->action && !request->specs.count;
	int ret = 0;

	if (!lists && (request->word || request->xml || request->metrics))
		return fail(err, -EINVAL,
			    "--search, --metrics and --xml are for the listing; give them alone");
	if (request->action >= OPT_GET_CPU_TYPE && request->specs.count)
		return fail(err, -EINVAL, "unexpected '%s'; see ophelp --help",
			    request->specs.items[0]);
	for (size_t i = 0; !ret && i < request->specs.count; i++)
		ret = event_set_parse(request->catalog, request->specs.items[i], flags,
				      &request->events, err);
	if (ret)
		return ret;
	switch (request->action) {
	case OPT_GET_CPU_TYPE:
		return print_cpu_type(request, err);
	case OPT_GET_DEFAULT:
		return print_default(request, err);
	case OPT_LIST_TYPES:
		return list_types(request, err);
	case OPT_CHECK:
		return request->events.count ?
			       check_events(request, err) :
			       fail(err, -EINVAL, "--check-events needs events; give some");
	default:
		return lists ? list_events(request, err) : describe_event(request, err);
	}
}

static int run(struct request *request, struct err *err)
{
	if (request->xml && request->json)
		return fail(err, -EINVAL, "--xml and --json contradict each other; give one");
	if (request->source.cpu_type && request->source.cpuid_dump)
		return fail(err, -EINVAL,
			    "--cpu-type and --cpuid-dump contradict each other; give one");
	if (catalog_open_source(&request->source, &request->catalog, err) || !request->catalog)
		return -EINVAL;
	return act(request, err) ?: output_finish(stdout, "standard output", err);
}

int main(int argc, char **argv)
{
	struct request request = {};
	struct err err;
	int ret = options_parse(&tool, argv, take_option, &request, &err) ?: run(&request, &err);

	array_free(&request.specs);
	array_free(&request.events);
	catalog_close(request.catalog);
	return ret < 0 ? err_report(&err) : 0;
}
