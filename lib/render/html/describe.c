// SPDX-License-Identifier: GPL-2.0-or-later
/* What a page says in words: the recording, its trust, its events, findings and verdicts. */
#include <math.h>

#include "render/html/html.h"

#define MAX_FINDINGS 20
#define MAX_ENDPOINTS 8
#define MAX_CAUSES 4
#define MAX_CHANGES 500
#define CURRENT_RECORDING "/samples/" SESSION_CURRENT

static void set_text(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, html_text(text));
}

static void set_number(json_t *object, const char *key, u64 number)
{
	json_object_set_new(object, key, json_integer(number));
}

/* As text, because JavaScript's numbers cannot hold a large time to the nanosecond. */
static void set_time(json_t *object, const char *key, u64 time)
{
	json_object_set_new(object, key, json_sprintf("%llu", time));
}

/* The words that name the recording in a command, from any directory. */
static char *source_words(const struct input *input)
{
	g_autofree char *path = g_canonicalize_filename(input->path, NULL);
	bool is_current = g_str_has_suffix(path, CURRENT_RECORDING);
	g_autofree char *quoted = NULL;

	if (is_current)
		path[strlen(path) - strlen(CURRENT_RECORDING)] = '\0';
	if (path[strspn(path, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._-+")])
		quoted = g_shell_quote(path);
	return g_strconcat(is_current ? "--session-dir=" : "", quoted ?: path, NULL);
}

static json_t *describe_trust(const struct trust *trust)
{
	json_t *object = json_object(), *warnings = json_array();
	struct trust_flaw flaw = trust_worst(trust);

	set_text(object, "backend", trust->backend);
	set_text(object, "pmu", trust->pmu);
	set_number(object, "samples", trust->samples);
	set_number(object, "lost_samples", trust->lost_samples);
	set_number(object, "unresolved", trust->unresolved);
	set_number(object, "truncated", trust->truncated);
	set_number(object, "records", trust->records);
	set_number(object, "lost_records", trust->lost_records);
	set_number(object, "inferred_lost", trust->inferred_lost);
	set_text(object, "filter", trust->filter);
	set_text(object, "worst", flaw.text);
	json_object_set_new(object, "grave", json_boolean(flaw.is_grave));
	json_object_set_new(object, "complete", json_boolean(!trust->incomplete));
	for (size_t i = 0; i < trust->warnings.count; i++)
		json_array_append_new(warnings, html_text(trust->warnings.items[i]));
	json_object_set_new(object, "warnings", warnings);
	return object;
}

static json_t *describe_recording(const struct input *input)
{
	g_autofree char *source = source_words(input), *command = export_command(input);
	json_t *object = json_object();

	set_text(object, "command", command);
	set_text(object, "kernel", input->recording.manifest.kernel);
	set_text(object, "host", input->host);
	set_text(object, "cpu", input->cpu_name);
	set_text(object, "source", source);
	set_number(object, "started_ms", recording_wall_time(&input->recording, 0) / NS_PER_MS);
	set_number(object, "duration_ns", input_duration_ns(input));
	return object;
}

static json_t *describe_events(const struct html_page *page)
{
	const struct profile *profile = page->export->profile;
	json_t *list = json_array();

	for (size_t i = 0; i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.items[i];

		json_array_append_new(
			list,
			json_pack("{so ss sb}", "name", html_text(event->name), "unit",
				  event_counts_samples(event) ? "samples" : "events", "is_clock",
				  page->clock && !strcmp(event->name, page->clock->name)));
	}
	return list;
}

static json_t *describe_findings(const struct trace_result *result)
{
	json_t *list = json_array();

	for (size_t i = 0; i < min(result->findings.count, (size_t)MAX_FINDINGS); i++) {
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

static json_t *describe_endpoint(const struct html_page *page, const struct endpoint *endpoint)
{
	json_t *object = json_object(), *causes = json_array(), *slowest = json_array();

	set_text(object, "endpoint", endpoint->name);
	set_text(object, "comm", endpoint->server->comm);
	set_text(object, "doubt", endpoint->doubt);
	set_number(object, "count", endpoint->durations.count);
	set_number(object, "p50_ns", histogram_percentile(&endpoint->durations, 50));
	set_number(object, "p99_ns", histogram_percentile(&endpoint->durations, 99));
	set_number(object, "max_ns", endpoint->durations.max);
	for (size_t i = 0; i < min(endpoint->causes.count, (size_t)MAX_CAUSES); i++) {
		const struct blamed *cause = &endpoint->causes.items[i];
		g_autofree char *text = blamed_describe(cause, page->report);

		json_array_append_new(causes,
				      json_pack("{sI so}", "excess_ns", (json_int_t)cause->ns,
						"text", html_text(text)));
	}
	for (size_t i = 0; i < endpoint->slowest.count; i++) {
		const struct request *request = &endpoint->slowest.items[i];
		json_t *one = json_pack("{si sI}", "tid", request->task->tid, "duration_ns",
					(json_int_t)request->ns);

		set_time(one, "start_ns", request->start);
		json_array_append_new(slowest, one);
	}
	json_object_set_new(object, "causes", causes);
	json_object_set_new(object, "slowest", slowest);
	return object;
}

static int by_total_time(const void *left, const void *right)
{
	const struct endpoint *a = *(struct endpoint *const *)left,
			      *b = *(struct endpoint *const *)right;

	return compare(b->durations.total, a->durations.total) ?: strcmp(a->name, b->name);
}

static json_t *describe_requests(const struct html_page *page)
{
	struct requests *requests = page->requests;
	json_t *list = json_array();

	array_sort(&requests->endpoints, by_total_time);
	for (size_t i = 0; i < min(requests->endpoints.count, (size_t)MAX_ENDPOINTS); i++)
		json_array_append_new(list, describe_endpoint(page, requests->endpoints.items[i]));
	return list;
}

/* The page's clock reads 0 where --from=0 would start. */
static void describe_span(const struct html_page *page, json_t *data)
{
	const struct input *input = page->export->profile->input;
	const struct manifest *manifest = &input->recording.manifest;
	const struct trace_result *result = page->report ? page->report->result : NULL;
	u64 start = page->samples.first, end = page->samples.last, zero = start;

	if (result) {
		zero = result->start - result->window_ns;
		start = result->start;
		end = result->end;
	} else if (manifest->runs.count && end) {
		zero = manifest->runs.items[0].start;
		start = max(input->kept_since, input->filter.from) ?: zero;
		end = min(manifest_last_run(manifest)->end, input->filter.to ?: ~0ULL);
	}
	set_time(data, "zero_ns", zero);
	set_time(data, "start_ns", start);
	set_time(data, "end_ns", max(start, end));
}

void html_describe(const struct html_page *page, json_t *data)
{
	struct input *input = page->export->profile->input;

	if (page->requests)
		json_object_set_new(data, "requests", describe_requests(page));
	json_object_set_new(data, "recording", describe_recording(input));
	json_object_set_new(data, "trust", describe_trust(input_trust(input)));
	json_object_set_new(data, "events", describe_events(page));
	json_object_set_new(data, "traced", json_boolean(page->report));
	describe_span(page, data);
	if (page->report)
		json_object_set_new(data, "findings", describe_findings(page->report->result));
}

static json_t *describe_change(const struct report *report, const struct summary *summary,
			       const struct summary_row *row)
{
	struct cost_change change = cost_change_measure(&report->comparison, summary, row);

	return json_pack("{so sf sf ss}", "name",
			 html_text(row->symbol ? row->symbol->name : "Total"), "old",
			 change.old_cost, "new", change.new_cost, "verdict",
			 change.verdict ?: "different events");
}

static int by_size_of_change(const void *left, const void *right, void *comparison)
{
	const struct tally *a = (*(struct summary_row *const *)left)->counts;
	const struct tally *b = (*(struct summary_row *const *)right)->counts;
	const double *divisors = ((struct comparison *)comparison)->divisors;

	return compare(fabs((double)b[1].weight / divisors[1] - (double)b[0].weight / divisors[0]),
		       fabs((double)a[1].weight / divisors[1] - (double)a[0].weight / divisors[0]));
}

int html_describe_comparison(const struct report *report, json_t *data, struct err *err)
{
	struct summary_options options = report_summary_options(report);
	const struct comparison *comparison = &report->comparison;
	__auto_summary struct summary *summary = NULL;
	const struct profile_event *event;
	json_t *changes;
	summary_rows *rows;
	int ret;

	options.levels[0] = KEY_SYMBOL;
	summary = summary_build(&report->inputs, &options);
	ret = report_check_sides(summary, err);
	if (ret)
		return ret;
	rows = &summary->root->children;
	event = summary->columns.items[1].event;
	if (rows->count)
		qsort_r(rows->items, rows->count, sizeof(*rows->items), by_size_of_change,
			(void *)comparison);
	changes = json_array();
	json_array_append_new(changes, describe_change(report, summary, summary->root));
	for (size_t i = 0; i < min(rows->count, (size_t)MAX_CHANGES); i++)
		json_array_append_new(changes, describe_change(report, summary, rows->items[i]));
	json_object_set_new(data, "trust", describe_trust(&report->trust));
	json_object_set_new(data, "comparison",
			    json_pack("{ss ss so s[ff] so}", "per",
				      cost_basis_names[comparison->per - PER_RUN], "unit",
				      event->is_time ? "ns" : "events", "event",
				      html_text(event->name), "divisors", comparison->divisors[0],
				      comparison->divisors[1], "changes", changes));
	return 0;
}
