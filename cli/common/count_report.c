// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/count_report.h"

#include <stdarg.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/common/count_derive.h"
#include "cli/common/count_metrics.h"
#include "cli/common/count_verdict.h"

#define JSON_FLAGS (JSON_REAL_PRECISION(9) | JSON_ENCODE_ANY)

struct label {
	char text[EVENT_NAME_SIZE + 64];
};

void count_report_note(struct count_report *report, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	warning("%s", text);
	report->notes = report->notes ?: json_array();
	json_array_append_new(report->notes, json_string(text));
}

static const char *core_name(const struct count_column *column)
{
	const char *pmu = column->event.codes[column->code].pmu;

	return column->event.kind == EVENT_COUNTER && *pmu ? pmu : NULL;
}

/* As it could be typed: [CORE/]NAME[/][:MASK[:KERNEL:USER]] */
static struct label label_of(const struct count_column *column)
{
	const struct event *event = &column->event;
	const char *core = strchr(event->name, '/') ? NULL : core_name(column);
	bool levels = !event->kernel || !event->user;
	char suffix[24] = "";
	struct label label;

	if (levels || event->mask_by_number)
		snprintf(suffix, sizeof(suffix), levels ? ":%#x:%d:%d" : ":%#x", event->unit_mask,
			 event->kernel, event->user);
	snprintf(label.text, sizeof(label.text), "%s%s%s%s%s", core ?: "", core ? "/" : "",
		 event->name, core ? "/" : "", suffix);
	return label;
}

static struct figure grouped(u64 number)
{
	struct figure figure;
	char digits[24], *out = figure.text;
	int length = snprintf(digits, sizeof(digits), "%llu", number);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	*out = '\0';
	return figure;
}

static void print_text_tally(FILE *out, int width, const struct count_column *column,
			     const struct count_tally *tally)
{
	const struct event *event = &column->event;
	char safe[4 * sizeof(struct label)];
	u64 scaled;

	fprintf(out, "  %-*s", width, text_safe(safe, sizeof(safe), label_of(column).text));
	if (!count_scaled(column, tally, &scaled)) {
		fprintf(out, " %18s\n", "not counted");
		return;
	}
	fprintf(out, " %18s %18s %8.2f", grouped(tally->count).text, grouped(scaled).text,
		count_percent(column, tally));
	if (event->kind == EVENT_TIMER)
		fprintf(out, "  %s", format_ns(scaled).text);
	else if (event->scale)
		fprintf(out, "  %.6g %s", scaled * event->scale, event->unit);
	fputc('\n', out);
}

static void print_text_row(const struct count_report *report, const struct count_tally *row,
			   u64 length_ns)
{
	const struct counting *counting = report->counting;
	count_figures figures = {};
	int width = 20;

	for (size_t i = 0; i < counting->columns.count; i++)
		width = max(width, (int)strlen(label_of(&counting->columns.items[i]).text));
	fprintf(report->out, "  %-*s %18s %18s %8s\n", width, "EVENT", "COUNT", "SCALED",
		"COUNTED%");
	for (size_t i = 0; i < counting->columns.count; i++)
		if (row[i].present)
			print_text_tally(report->out, width, &counting->columns.items[i], &row[i]);
	count_derive(counting, row, &figures);
	for (size_t i = 0; i < figures.count; i++)
		fprintf(report->out, "%s  %8.2f %s%s%s\n", i ? "" : "\n", figures.items[i].value,
			figures.items[i].label, *figures.items[i].core ? " on " : "",
			figures.items[i].core);
	array_free(&figures);
	count_metrics_print_text(report, row, length_ns);
}

static void print_text(const struct count_report *report, const struct counts *counts,
		       u64 length_ns)
{
	bool cpus = report->counting->target->split == SPLIT_CPUS;

	fputs("\nEvent counts for ", report->out);
	text_put(report->out, report->subject);
	if (report->intervals)
		fprintf(report->out, ", interval %llu", report->intervals);
	fprintf(report->out, ", over %s:\n", format_ns(length_ns).text);
	for (size_t row = 1; row < counts->ids.count; row++) {
		fprintf(report->out, "\n%s %d:\n", cpus ? "CPU" : "Thread", counts->ids.items[row]);
		print_text_row(report, counts_row(counts, row), length_ns);
	}
	if (counts->ids.count > 1)
		fputs("\nIn all:\n", report->out);
	print_text_row(report, counts_row(counts, 0), length_ns);
}

/* OProfile's rows, which have the scaled count, and no total beside the parts. */
static void print_brief(const struct count_report *report, const struct counts *counts,
			u64 length_ns)
{
	for (size_t row = counts->ids.count > 1; row < counts->ids.count; row++) {
		for (size_t i = 0; i < counts->width; i++) {
			const struct count_column *column = &report->counting->columns.items[i];
			const struct count_tally *tally = &counts_row(counts, row)[i];
			u64 scaled;

			if (!tally->present)
				continue;
			if (row)
				fprintf(report->out, "%d,", counts->ids.items[row]);
			text_put_csv(report->out, label_of(column).text);
			if (count_scaled(column, tally, &scaled))
				fprintf(report->out, ",%llu,%.2f\n", scaled,
					count_percent(column, tally));
			else
				fputs(",not counted,0.00\n", report->out);
		}
		count_metrics_print_brief(report, counts_row(counts, row), counts->ids.items[row],
					  length_ns);
	}
}

static json_t *tally_json(const struct count_column *column, const struct count_tally *tally)
{
	const struct event *event = &column->event;
	u64 scaled;
	bool counted = count_scaled(column, tally, &scaled);
	__auto_free char *name = text_utf8(event->name);
	json_t *object = json_pack("{ss so? so? so si sb sb ss*}", "name", name, "count",
				   counted ? json_integer(tally->count) : NULL, "scaled",
				   counted ? json_integer(scaled) : NULL, "percent_counted",
				   count_percent_json(count_percent(column, tally)), "unit_mask",
				   event->unit_mask, "kernel", event->kernel, "user", event->user,
				   "core", core_name(column));

	if (event->scale && counted)
		json_object_update_new(object, json_pack("{sf ss}", "value", scaled * event->scale,
							 "unit", event->unit));
	return object;
}

static json_t *row_json(const struct count_report *report, const struct count_tally *row,
			u64 length_ns)
{
	const struct counting *counting = report->counting;
	json_t *events = json_array(), *derived = json_array();
	count_figures figures = {};

	for (size_t i = 0; i < counting->columns.count; i++)
		if (row[i].present)
			json_array_append_new(events,
					      tally_json(&counting->columns.items[i], &row[i]));
	count_derive(counting, row, &figures);
	for (const struct count_figure *f = figures.items; f < figures.items + figures.count; f++)
		json_array_append_new(derived,
				      json_pack("{ss sf ss*}", "name", f->key, "value", f->value,
						"core", *f->core ? f->core : NULL));
	array_free(&figures);
	return json_pack("{so so so*}", "events", events, "derived", derived, "metrics",
			 count_metrics_json(report, row, length_ns));
}

/* The members of an object, without its braces, so that intervals can go out as they end. */
static void print_json_members(const struct count_report *report, const struct counts *counts,
			       u64 length_ns)
{
	enum count_split split = report->counting->target->split;
	json_auto_t *object = row_json(report, counts_row(counts, 0), length_ns);

	fprintf(report->out, "\"elapsed_ns\": %llu, ", length_ns);
	json_dumpf(object, report->out, JSON_FLAGS | JSON_EMBED);
	if (!split)
		return;
	fprintf(report->out, ",\n \"%s\": [", split == SPLIT_CPUS ? "cpus" : "threads");
	for (size_t row = 1; row < counts->ids.count; row++) {
		json_auto_t *part = row_json(report, counts_row(counts, row), length_ns);

		fprintf(report->out, "%s\n  {\"%s\": %d, ", row > 1 ? "," : "",
			split == SPLIT_CPUS ? "cpu" : "tid", counts->ids.items[row]);
		json_dumpf(part, report->out, JSON_FLAGS | JSON_EMBED);
		fputc('}', report->out);
	}
	fputc(']', report->out);
}

void count_report_interval(struct count_report *report, const struct counts *counts, u64 length_ns)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	report->intervals++;
	if (report->format == COUNT_JSON) {
		fprintf(report->out, "%s\n {\"wall_time_ns\": %llu, ",
			report->intervals > 1 ? "," : "{\"schema\": 1, \"intervals\": [",
			now.tv_sec * NS_PER_S + now.tv_nsec);
		print_json_members(report, counts, length_ns);
		fputc('}', report->out);
	} else if (report->format == COUNT_BRIEF) {
		fprintf(report->out, "timestamp,%lld.%llu\n", (long long)now.tv_sec,
			now.tv_nsec / (NS_PER_S / 10));
		print_brief(report, counts, length_ns);
	} else {
		print_text(report, counts, length_ns);
	}
	fflush(report->out);
}

static void note_gaps(struct count_report *report, const struct count_tally *total)
{
	const struct counting *counting = report->counting;
	size_t starved = 0;
	s64 watchdog = 0;

	for (size_t i = 0; i < counting->columns.count; i++)
		starved += total[i].present && total[i].wanted_ns && !total[i].counted_ns;
	if (starved) {
		file_read_number("/proc/sys/kernel/nmi_watchdog", &watchdog);
		count_report_note(report, "%zu event%s never got a counter%s; %s", starved,
				  starved > 1 ? "s" : "",
				  watchdog ? ", and the NMI watchdog holds one" : "",
				  counting->target->together ? "count fewer, or leave out --group" :
							       "count fewer, or for longer");
	}
	if (counting->lost_exits)
		count_report_note(
			report,
			"%llu counts of ending threads were lost, and are in the first thread's",
			counting->lost_exits);
}

static void print_json_verdicts(const struct count_report *report, const struct count_tally *total,
				u64 length_ns)
{
	json_auto_t *verdicts = count_verdicts_json(report, total, length_ns);

	if (!verdicts)
		return;
	fputs(",\n \"verdicts\": ", report->out);
	json_dumpf(verdicts, report->out, JSON_FLAGS);
}

void count_report_total(struct count_report *report, const struct counts *counts, u64 length_ns)
{
	const struct count_tally *total = counts_row(counts, 0);

	note_gaps(report, total);
	count_metrics_note_limits(report, total, length_ns);
	if (report->format == COUNT_JSON) {
		fputs(report->intervals ? "],\n " : "{\"schema\": 1, ", report->out);
		print_json_members(report, counts, length_ns);
		print_json_verdicts(report, total, length_ns);
		fputs(",\n \"warnings\": ", report->out);
		report->notes = report->notes ?: json_array();
		json_dumpf(report->notes, report->out, JSON_FLAGS);
		fputs("}\n", report->out);
	} else if (!report->intervals && report->format == COUNT_BRIEF) {
		print_brief(report, counts, length_ns);
	} else if (!report->intervals) {
		print_text(report, counts, length_ns);
	}
	if (report->format == COUNT_TEXT)
		count_verdicts_print(report, total, length_ns);
}
