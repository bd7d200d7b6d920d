// SPDX-License-Identifier: GPL-2.0-or-later
/* One self-contained page. This file gathers its data as JSON; page.js draws it. */
#include "render/export/export.h"
#include "render/export/flame.h"
#include "render/export/timeline.h"

/* With the longest names, these nodes and the timeline keep the page under 10 MB. */
#define MOST_NODES 36000
#define MOST_FINDINGS 20

#define EMBED(name, path) \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection")

EMBED(page_style, "lib/render/export/page.css");
EMBED(page_script, "lib/render/export/page.js");
__attribute__((visibility("hidden"))) extern const char page_style[], page_script[];

struct page {
	const struct export *export;
	json_t *data;
	json_t *graphs;
	struct flame_names names;
	size_t nodes_a_graph;
};

static void set_text(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, page_text(text));
}

static void set_number(json_t *object, const char *key, u64 number)
{
	json_object_set_new(object, key, json_integer(number));
}

/* unit is "samples", "events", or "us" for time. Under "wall", first_event is the part on the CPU.
 */
static void add_graph(struct page *page, const char *title, const char *unit, const char *colours,
		      u32 first_event, u32 last_event)
{
	json_t *nodes = flame_graph(page->export, first_event, last_event, page->nodes_a_graph,
				    &page->names);

	json_array_append_new(page->graphs,
			      json_pack("{so ss ss so}", "title", page_text(title), "unit", unit,
					"colours", colours, "nodes", nodes));
}

static json_t *describe_findings(const struct trace_result *result)
{
	json_t *list = json_array();

	for (size_t i = 0; i < min(result->findings.count, (size_t)MOST_FINDINGS); i++) {
		const struct trace_finding *finding = &result->findings.items[i];
		json_t *object = json_object();

		set_text(object, "kind", finding->kind);
		set_number(object, "cost_ns", finding->cost_ns);
		set_text(object, "text", finding->text);
		set_text(object, "evidence", finding->evidence);
		set_text(object, "command", finding->command);
		json_array_append_new(list, object);
	}
	return list;
}

static int add_trace(struct page *page, struct err *err)
{
	struct trace_report *report = NULL;
	struct timeline *timeline = timeline_new();
	u32 first;
	int ret = alltime_load_states(page->export->profile, timeline_observer(timeline), &first,
				      &report, err);

	if (!ret) {
		const struct trace_result *result = report->result;

		add_graph(page, "Wall clock", "us", "wall", first, first + TRACE_UNKNOWN);
		add_graph(page, "On CPU", "us", "on", first, first);
		add_graph(page, "Off CPU", "us", "off", first + TRACE_RUNQ, first + TRACE_SLEEP);
		json_object_set_new(page->data, "findings", describe_findings(result));
		json_object_set_new(page->data, "trace",
				    json_pack("{sI sI sI}", "records", result->records, "lost",
					      report->trust->lost_records, "span_ns",
					      trace_span(result)));
		timeline_describe(timeline, result, page->data);
	}
	timeline_free(timeline);
	trace_report_free(report);
	return ret;
}

static int add_graphs(struct page *page, struct err *err)
{
	struct profile *profile = page->export->profile;
	size_t recorded = profile->events.count;
	bool traced = input_has_trace(profile->input);
	/* The graph of time on the CPU already shows a lone timer's samples. */
	bool sampled = !traced || recorded > 1 || (recorded && !profile->events.items[0].is_time);
	int ret;

	page->nodes_a_graph =
		MOST_NODES / max((traced ? 3 : 0) + (sampled ? recorded : 0), (size_t)1);
	ret = traced ? add_trace(page, err) : 0;
	if (ret || !sampled)
		return ret;
	ret = profile_load(profile, err);
	for (u32 i = 0; !ret && i < recorded; i++) {
		const struct profile_event *event = &profile->events.items[i];

		if (event->samples)
			add_graph(page, event->name,
				  event_counts_samples(event) ? "samples" : "events", "on", i, i);
	}
	return ret;
}

static json_t *describe_recording(const struct profile *profile)
{
	const struct trust *trust = input_trust(profile->input);
	json_t *object = json_object(), *warnings = json_array();
	struct trust_flaw flaw = trust_worst(trust);

	if (input_is_ours(profile->input)) {
		set_text(object, "command", profile->input->recording.manifest.command);
		set_text(object, "kernel", profile->input->recording.manifest.kernel);
	}
	set_text(object, "host", profile->input->host);
	set_text(object, "cpu", profile->input->cpu_name);
	set_text(object, "backend", trust->backend);
	set_text(object, "pmu", trust->pmu);
	set_number(object, "started_ms",
		   recording_wall_time(&profile->input->recording, 0) / NS_PER_MS);
	set_number(object, "duration_ns", input_duration_ns(profile->input));
	set_number(object, "samples", trust->samples);
	set_number(object, "lost", trust->lost_samples);
	set_number(object, "unresolved", trust->unresolved);
	set_number(object, "truncated", trust->truncated);
	set_number(object, "inferred_lost", trust->inferred_lost);
	set_text(object, "filter", trust->filter);
	set_text(object, "worst", flaw.text);
	set_number(object, "grave", flaw.is_grave);
	set_number(object, "complete", !trust->incomplete);
	for (size_t i = 0; i < trust->warnings.count; i++)
		json_array_append_new(warnings, page_text(trust->warnings.items[i]));
	json_object_set_new(object, "warnings", warnings);
	return object;
}

/* In JSON a '<' can only be in a string, and escaped it cannot end the script element. */
static int put_data(const char *text, size_t size, void *out)
{
	for (size_t i = 0; i < size; i++)
		if (text[i] == '<')
			fputs("\\u003c", out);
		else
			putc(text[i], out);
	return 0;
}

static void put_page(const json_t *data, FILE *out)
{
	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<title>opki report</title>\n<style>\n%s</style>\n<body>\n"
		"<noscript>This page needs JavaScript, but no network.</noscript>\n"
		"<script id=\"data\" type=\"application/json\">",
		page_style);
	json_dump_callback(data, put_data, out, JSON_COMPACT);
	fprintf(out, "</script>\n<script>\n%s</script>\n</body>\n</html>\n", page_script);
}

int export_html(const struct export *export, struct err *err)
{
	struct page page = {
		.export = export,
		.data = json_object(),
		.graphs = json_array(),
	};
	int ret;

	flame_names_init(&page.names);
	json_object_set_new(page.data, "graphs", page.graphs);
	json_object_set(page.data, "names", page.names.list);
	ret = add_graphs(&page, err);
	if (!ret) {
		json_object_set_new(page.data, "recording", describe_recording(export->profile));
		put_page(page.data, export->out);
	}
	flame_names_free(&page.names);
	json_decref(page.data);
	return ret;
}
