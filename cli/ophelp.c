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

struct command {
	struct catalog_source source;
	int action;
	unsigned int flags;
	const char *word;
	bool xml, json;
	ARRAY(const char *) specs;
	struct catalog *catalog;
	event_set events;
};

static int take_action(struct command *command, int id, const struct options *options,
		       struct err *err)
{
	const char **spec;

	if (id != OPTION_WORD && command->action && command->action != id)
		return fail(err, -EINVAL, "%s cannot go with another action; give one at a time",
			    options->flag);
	if (id != OPTION_WORD)
		command->action = id;
	if (!options->value)
		return 0;
	spec = array_add(&command->specs);
	if (!spec)
		return fail_memory(err);
	*spec = options->value;
	return 0;
}

static int take_option(struct command *command, int id, const struct options *options,
		       struct err *err)
{
	u64 depth;

	switch (id) {
	case OPT_CPU_TYPE:
		command->source.cpu_type = options->value;
		return 0;
	case OPT_CPUID_DUMP:
		command->source.cpuid_dump = options->value;
		return 0;
	case OPT_SEARCH:
		command->word = options->value;
		return 0;
	case OPT_IGNORE_COUNT:
		command->flags |= EVENT_COUNTING;
		return 0;
	case OPT_CALLGRAPH:
		if (parse_number(options->flag, options->value, 0, INT_MAX, &depth, err))
			return -EINVAL;
		command->flags |= depth ? EVENT_CALLGRAPH : 0;
		return 0;
	case OPT_XML:
		command->xml = true;
		return 0;
	case OPT_JSON:
		command->json = true;
		return 0;
	default:
		return take_action(command, id, options, err);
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

static int list_events(struct command *command, struct err *err)
{
	struct catalog *catalog = command->catalog;
	json_auto_t *events = NULL;

	if (command->xml)
		return catalog_print_xml(catalog, command->word, stdout, err);
	if (!command->json)
		return catalog_print(catalog, command->word, stdout, err);
	events = json_array();
	return catalog_json(catalog, command->word, events, err) ?:
		       print_json(json_pack("{ss ss sO}", "cpu_type", catalog->type, "title",
					    catalog->title, "events", events),
				  err);
}

static int list_types(const struct command *command, struct err *err)
{
	json_auto_t *types = json_array();

	for (size_t i = 0; i < command->catalog->lists.count; i++) {
		const struct list *list = &command->catalog->lists.items[i].list;
		char line[512], safe[1024];
		int used = snprintf(line, 256, "%-17s %s", list->name, list->title);

		for (size_t c = 0; c < list->cpus.count && used < 256; c++)
			if (list->cpus.items[c].names)
				used += snprintf(line + used, 256, " [%s]",
						 list->cpus.items[c].names);
		json_array_append_new(
			types, json_pack("{ss ss}", "name", list->name, "title", list->title));
		if (!command->json)
			puts(text_safe(safe, sizeof(safe), line));
	}
	return command->json ? print_json(json_pack("{sO}", "cpu_types", types), err) : 0;
}

static int print_cpu_type(const struct command *command, struct err *err)
{
	const struct catalog *catalog = command->catalog;

	if (command->json)
		return print_json(
			json_pack("{ss ss}", "cpu_type", catalog->type, "title", catalog->title),
			err);
	text_put(stdout, catalog->title);
	putchar('\n');
	return 0;
}

static int print_default(const struct command *command, struct err *err)
{
	static const char *const names[] = { "CPU_CLK_UNHALTED", "GLOBAL_POWER_EVENTS" };
	struct event event, listed;
	int ret = event_parse(command->catalog, "default", 0, &event, err);

	if (ret)
		return ret;
	for (size_t i = 0; i < ARRAY_SIZE(names) && !event.stands_in; i++)
		if (!event_parse(command->catalog, names[i], 0, &listed, err))
			event = listed;
	event.period = event.stands_in ? DEFAULT_TIMER_NS : DEFAULT_COUNT;
	if (command->json)
		return print_json(json_pack("{ss sb}", "default_event", event_spec(&event).text,
					    "timer", event.stands_in),
				  err);
	puts(event_spec(&event).text);
	return 0;
}

static int check_events(const struct command *command, struct err *err)
{
	const event_set *events = &command->events;
	__auto_free int *counters = calloc(events->count + 1, sizeof(*counters));
	json_auto_t *list = json_array();
	int ret = counters ? event_set_check(command->catalog, events, counters, err) :
			     fail_memory(err);

	for (size_t i = 0; !ret && i < events->count; i++) {
		bool fixed = counters[i] >= PMU_FIXED(0);
		int number = counters[i] % PMU_MAX_GENERAL;

		json_array_append_new(
			list, json_pack("{ss so? sb}", "name", events->items[i].name, "counter",
					number < 0 ? NULL : json_integer(number), "fixed", fixed));
		if (command->json)
			continue;
		printf(number < 0 ? "-" : fixed ? "fixed%d" : "%d", number);
		putchar(i + 1 < events->count ? ' ' : '\n');
	}
	return ret || !command->json ? ret : print_json(json_pack("{sO}", "events", list), err);
}

static json_t *code_json(const struct event *event, const struct event_code *code)
{
	json_t *object = json_object();
	struct pmu_event fields = code->fields;

	if (!code->has_fields)
		fields = (struct pmu_event){ .umask = event->unit_mask };
	fields_to_json(object, code->has_fields ? fields.code : event->code, &fields);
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
	if (code->has_fields)
		printf(" event=%#x umask=%#x cmask=%u%s%s%s%s%s;", fields->code, fields->umask,
		       fields->cmask, fields->invert ? " invert" : "", fields->edge ? " edge" : "",
		       fields->any_thread ? " any_thread" : "", fields->p4_escr ? " escr=" : "",
		       fields->p4_escr ? p4_escr_names[fields->p4_escr] : "");
	printf(" perf type=%u config=%#llx", code->type, code->config[0]);
	printf(code->config[1] ? " config1=%#llx\n" : "\n", code->config[1]);
}

static int encode(const struct command *command, const struct event *event, struct err *err)
{
	json_t *object, *cores;

	if (!command->json) {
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

static int describe_event(const struct command *command, struct err *err)
{
	const struct event *event = command->events.items;
	const struct pmu_event *fields;

	if (command->events.count != 1)
		return fail(err, -EINVAL, "give one event; to check several, use --check-events");
	fields = &event->codes[0].fields;
	if (command->action == OPT_ENCODE || command->json)
		return encode(command, event, err);
	if (command->action == OPT_UNIT_MASK)
		printf("%u\n", event->unit_mask);
	else if (command->action == OPT_EXTRA_MASK)
		printf("%u\n", fields->edge << 18 | fields->any_thread << 21 |
				       fields->invert << 23 | (u32)fields->cmask << 24);
	else
		printf("%u\n", event->code);
	return 0;
}

static int act(struct command *command, struct err *err)
{
	unsigned int flags = command->flags | (command->action == OPT_CHECK ? 0 : EVENT_ANY_COUNT) |
			     (command->action ? 0 : EVENT_ANY_MASK);
	bool lists = !command->action && !command->specs.count;
	int ret = 0;

	if (!lists && (command->word || command->xml))
		return fail(err, -EINVAL,
			    "--search and --xml are for the listing; give them alone");
	if (command->action >= OPT_GET_CPU_TYPE && command->specs.count)
		return fail(err, -EINVAL, "unexpected '%s'; see ophelp --help",
			    command->specs.items[0]);
	for (size_t i = 0; !ret && i < command->specs.count; i++)
		ret = event_set_parse(command->catalog, command->specs.items[i], flags,
				      &command->events, err);
	if (ret)
		return ret;
	switch (command->action) {
	case OPT_GET_CPU_TYPE:
		return print_cpu_type(command, err);
	case OPT_GET_DEFAULT:
		return print_default(command, err);
	case OPT_LIST_TYPES:
		return list_types(command, err);
	case OPT_CHECK:
		return command->events.count ?
			       check_events(command, err) :
			       fail(err, -EINVAL, "--check-events needs events; give some");
	default:
		return lists ? list_events(command, err) : describe_event(command, err);
	}
}

static int run(char **argv, struct command *command, struct err *err)
{
	struct options options = options_start(&tool, argv);
	int id;

	while ((id = options_next(&options, err)) != OPTION_END) {
		if (id == OPTION_DONE)
			return 0;
		if (id < 0 || take_option(command, id, &options, err))
			return -EINVAL;
	}
	if ((command->xml && command->json) ||
	    (command->source.cpu_type && command->source.cpuid_dump))
		return fail(err, -EINVAL, "%s contradict each other; give one",
			    command->xml && command->json ? "--xml and --json" :
							    "--cpu-type and --cpuid-dump");
	if (catalog_open_source(&command->source, &command->catalog, err) || !command->catalog)
		return -EINVAL;
	return act(command, err) ?: output_finish(stdout, "standard output", err);
}

int main(int argc, char **argv)
{
	struct command command = {};
	struct err err;
	int ret = run(argv, &command, &err);

	array_free(&command.specs);
	array_free(&command.events);
	catalog_close(command.catalog);
	return ret ? err_report(&err) : 0;
}
