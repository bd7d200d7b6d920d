// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>

#include "base/file.h"
#include "base/options.h"
#include "base/output.h"
#include "events/cpu.h"
#include "events/import.h"

enum {
	OPT_OUTPUT = OPTION_FIRST,
	OPT_NAME,
	OPT_TITLE,
	OPT_CPU,
	OPT_CORE
};

static const struct option_spec table[] = {
	{ .help = "For import" },
	{ OPT_OUTPUT, 'o', "output-file", "FILE", "Write the list there, not to standard output" },
	{ OPT_CPU, 0, "cpu-type", "TYPE",
	  "A CPU that it is for: VENDOR-FAMILY-MODEL[-STEPPING] or native" },
	{ OPT_CORE, 0, "core", "KIND",
	  "On a hybrid CPU, its kind of core: core, atom or lowpower" },
	{ OPT_NAME, 0, "name", "NAME",
	  "Its name for ophelp --cpu-type (default: the first file's)" },
	{ OPT_TITLE, 0, "title", "TEXT", "Its title" },
	{ .help = "General" },
	{ 0 },
};

static const struct tool tool = {
	.name = "opevents",
	.usage = "check FILE... | import [OPTION...] FILE...",
	.summary =
		"Validate XML event lists, or make one from Intel's or Linux's JSON events and metrics.",
	.tables = { table },
	.footer = "Lists in ~/.oprofile/events, /etc/opki/events or $OPKI_EVENTS_DIR come before "
		  "those installed.",
};

/* The counters of a PMU whose events name none. */
#define USUAL_INTEL_COUNTERS 0xf
#define USUAL_INTEL_FIXED 0x7
#define USUAL_AMD_COUNTERS 0x3f

struct request {
	ARRAY(const char *) words; /* the action, then the files */
	ARRAY(struct cpu_identity) cpus;
	const char *output, *name, *title;
	enum core_kind core;
	bool has_import_option;
};

static int add_cpu(struct request *request, const char *type, struct err *err)
{
	struct cpu_identity *cpu = array_add(&request->cpus);

	if (!cpu)
		return fail_memory(err);
	if (!strcasecmp(type, "native"))
		cpu_identify_self(cpu);
	else if (!cpu_parse_type(cpu, type))
		return fail(err, -EINVAL, "bad CPU type '%s'; write one such as GenuineIntel-6-5E",
			    type);
	return 0;
}

static int take_option(void *context, int id, const struct options *options, struct err *err)
{
	struct request *request = context;
	const char *value = options->value;
	int core;

	request->has_import_option |= id != OPTION_WORD;
	switch (id) {
	case OPT_OUTPUT:
		request->output = value;
		return 0;
	case OPT_NAME:
		request->name = value;
		return 0;
	case OPT_TITLE:
		request->title = value;
		return 0;
	case OPT_CPU:
		return add_cpu(request, value, err);
	case OPT_CORE:
		core = parse_choice(options->flag, value, core_kind_names, err);
		if (core < 0)
			return core;
		request->core = core;
		return 0;
	default:
		return array_append(&request->words, value) ? 0 : fail_memory(err);
	}
}

static int check(const struct request *request, struct err *err)
{
	int ret = 0;

	if (request->has_import_option)
		return fail(err, -EINVAL, "check takes no options; see opevents --help");
	for (size_t i = 1; !ret && i < request->words.count; i++) {
		struct list list = {};

		ret = list_read_checked(&list, request->words.items[i], err);
		if (!ret)
			printf("%s: valid, with %zu events, %zu unit masks and %zu metrics\n",
			       request->words.items[i], list.events.count,
			       list.nr_entries - list.events.count, list.metrics.count);
		list_free(&list);
	}
	return ret ?: output_finish(stdout, "standard output", err);
}

static const char *keep_number(struct list *list, u32 number)
{
	char text[16];

	snprintf(text, sizeof(text), "%#x", number);
	return list_keep(list, text);
}

/* With no identity the list matches no CPU by itself. */
static int describe_cpu(struct list *list, const struct cpu_identity *identity,
			const struct import_totals *totals, struct err *err)
{
	bool intel = identity ? !cpu_is_amd(identity) : totals->intel;
	u16 usual_counters = intel ? USUAL_INTEL_COUNTERS : USUAL_AMD_COUNTERS;
	struct list_cpu *cpu = array_add(&list->cpus);

	if (!cpu)
		return fail_memory(err);
	if (!intel && totals->intel)
		return fail(err, -EINVAL, "these are Intel's events; give an Intel --cpu-type");
	*cpu = (struct list_cpu){
		.vendor = intel ? "GenuineIntel" : "AuthenticAMD",
		.core = totals->core,
	};
	/* Metrics say nothing of the counters, which the CPU's own list then describes. */
	if (totals->events) {
		cpu->pmu = intel ? "intel" : "amd";
		cpu->counters = totals->counters ?: usual_counters;
		cpu->fixed = intel ? totals->fixed | USUAL_INTEL_FIXED : 0;
	}
	if (!identity)
		return 0;
	cpu->vendor = identity->vendor;
	cpu->families = keep_number(list, identity->family);
	cpu->models = keep_number(list, identity->model);
	cpu->steppings = identity->only_stepping ? keep_number(list, identity->stepping) : NULL;
	return cpu->families && cpu->models ? 0 : fail_memory(err);
}

static int describe(struct list *list, const struct request *request,
		    const struct import_totals *totals, struct err *err)
{
	const char *file = basename(request->words.items[1]);
	char name[64];
	int ret = 0;

	if (request->name)
		snprintf(name, sizeof(name), "%s", request->name);
	else
		snprintf(name, sizeof(name), "%.*s", (int)strcspn(file, "."), file);
	for (char *c = name; *c; c++)
		*c = isalnum((u8)*c) || *c == '-' ? *c : '_';
	list->name = list_keep(list, *name ? name : "imported");
	list->title = request->title;
	list->only_metrics = !totals->events;
	if (!list->name)
		return fail_memory(err);
	if (!request->cpus.count)
		return describe_cpu(list, NULL, totals, err);
	for (size_t i = 0; !ret && i < request->cpus.count; i++)
		ret = describe_cpu(list, &request->cpus.items[i], totals, err);
	return ret;
}

static int import(const struct request *request, struct err *err)
{
	struct import_totals totals = { .core = request->core };
	__cleanup(list_free) struct list list = {};
	__auto_output struct output output = {};
	int ret = 0;

	for (size_t i = 1; !ret && i < request->words.count; i++)
		ret = list_import(&list, request->words.items[i], &totals, err);
	if (!ret && !totals.events && !totals.metrics)
		ret = fail(
			err, -EINVAL,
			"%s has no core events or metrics; give a file such as skylake_core.json or cache.json",
			request->words.items[1]);
	ret = ret ?: describe(&list, request, &totals, err);
	ret = ret ?: output_open(&output, request->output, err);
	if (ret)
		return ret;
	list_write(&list, output.file);
	ret = output_commit(&output, err);
	if (!ret && totals.skipped)
		warning("left out %zu %s for other PMUs", totals.skipped,
			totals.skipped > 1 ? "entries" : "entry");
	if (!ret && !request->cpus.count)
		warning("with no --cpu-type, only ophelp --cpu-type=%s will use this list",
			list.name);
	return ret;
}

static int run(const struct request *request, struct err *err)
{
	static const char *const actions[] = { "check", "import", NULL };
	int action = 0;

	if (request->words.count)
		action = parse_choice("action", request->words.items[0], actions, err);
	if (action < 0)
		return action;
	if (request->words.count < 2)
		return fail(err, -EINVAL, "give check or import, and a file; see opevents --help");
	return action ? import(request, err) : check(request, err);
}

int main(int argc, char **argv)
{
	struct request request = {};
	struct err err;
	int ret = options_parse(&tool, argv, take_option, &request, &err) ?: run(&request, &err);

	array_free(&request.words);
	array_free(&request.cpus);
	return ret < 0 ? err_report(&err) : 0;
}
