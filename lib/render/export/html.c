// SPDX-License-Identifier: GPL-2.0-or-later
/* One self-contained page. This file gathers its data as JSON; page.js draws it. */
#include "recording/recording.h"
#include "render/export/flame.h"
#include "render/export/timeline.h"

/* With the longest names, these nodes and the timeline keep the page under 10 MB. */
#define MOST_NODES 36000
#define MOST_FINDINGS 20

#define EMBED(name, path) \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
	extern const char name[] __attribute__((visibility("hidden"))) /* NOLINT(bugprone-macro-parentheses) */

EMBED(page_style, "lib/render/export/page.css");
EMBED(page_script, "lib/render/export/page.js");

struct page {
	const struct export *export;
	json_t *data;
	json_t *graphs;
	struct flame_names names;
	size_t nodes_a_graph;
};

/* unit is "samples", or "us" for time. Under "wall", first_event is the part on the CPU. */
static void add_graph(struct page *page, const char *title, const char *unit, const char *colours,
		      u32 first_event, u32 last_event)
{
	json_t *nodes = flame_graph(page->export, first_event, last_event, page->nodes_a_graph, &page->names);

	json_array_append_new(page->graphs, json_pack("{so ss ss so}", "title", page_text(title), "unit",
						      unit, "colours", colours, "nodes", nodes));
}

static json_t *describe_findings(const struct trace_result *result)
{
	json_t *list = json_array();

	for (size_t i = 0; i < min(result->findings.count, (size_t)MOST_FINDINGS); i++) {
		const struct trace_finding *finding = &result->findings.items[i];

		json_array_append_new(list, json_pack("{ss sI so so so}", "kind", finding->kind, "cost_ns",
						      finding->cost_ns, "text", page_text(finding->text),
						      "evidence", page_text(finding->evidence), "command",
						      page_text(finding->command)));
	}
	return list;
}

static int add_trace(struct page *page, struct err *err)
{
	struct trace_report *report = NULL;
	u32 first;
	int ret = alltime_load_states(page->export->profile, &first, &report, err);

	if (!ret) {
		const struct trace_result *result = report->result;

		add_graph(page, "Wall clock", "us", "wall", first, first + TRACE_UNKNOWN);
		add_graph(page, "On CPU", "us", "on", first, first);
		add_graph(page, "Off CPU", "us", "off", first + TRACE_RUNQ, first + TRACE_SLEEP);
		json_object_set_new(page->data, "findings", describe_findings(result));
		json_object_set_new(page->data, "trace",
				    json_pack("{sI sI sI}", "records", result->records, "lost", report->lost,
					      "span_ns", result->end - result->start));
		ret = timeline_describe(page->export, result, page->data, err);
	}
	trace_report_free(report);
	return ret;
}

static int add_graphs(struct page *page, struct err *err)
{
	struct profile *profile = page->export->profile;
	size_t recorded = profile->events.count;
	bool traced = profile_has_trace(profile);
	/* The graph of time on the CPU already shows a lone timer's samples. */
	bool sampled = !traced || recorded > 1 || (recorded && !profile->events.items[0].is_time);
	int ret;

	page->nodes_a_graph = MOST_NODES / max((traced ? 3 : 0) + (sampled ? recorded : 0), (size_t)1);
	ret = traced ? add_trace(page, err) : 0;
	if (ret || !sampled)
		return ret;
	ret = profile_load(profile, err);
	for (u32 i = 0; !ret && i < recorded; i++)
		if (profile->events.items[i].samples)
			add_graph(page, profile->events.items[i].name, "samples", "on", i, i);
	return ret;
}

static json_t *describe_recording(const struct profile *profile)
{
	const struct manifest *manifest = profile->recording ? &profile->recording->manifest : NULL;
	const struct profile_trust *trust = &profile->trust;
	json_t *warnings = json_array();

	for (size_t i = 0; i < trust->warnings.count; i++)
		json_array_append_new(warnings, page_text(trust->warnings.items[i]));
	return json_pack("{so so so so so so sI sI sI sI sI sI sb so}", "host", page_text(profile->host),
			 "command", page_text(manifest ? manifest->command : NULL), "kernel",
			 page_text(manifest ? manifest->kernel : NULL), "cpu", page_text(profile->cpu_name),
			 "backend", page_text(trust->backend), "pmu", page_text(trust->pmu), "started_ms",
			 export_wall_time(profile, 0) / NS_PER_MS, "duration_ns", export_duration(profile),
			 "samples", trust->samples, "lost", trust->lost, "unresolved", trust->unresolved,
			 "truncated", trust->truncated, "complete", trust->complete, "warnings", warnings);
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
	struct page page = { export, json_object(), json_array() };
	int ret;

	flame_names_init(&page.names);
	json_object_set_new(page.data, "graphs", page.graphs);
	json_object_set(page.data, "names", page.names.list);
	ret = add_graphs(&page, err);
	if (!ret) {
		profile_collect_warnings(export->profile);
		json_object_set_new(page.data, "recording", describe_recording(export->profile));
		put_page(page.data, export->out);
	}
	flame_names_free(&page.names);
	json_decref(page.data);
	return ret;
}
