// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/count_verdict.h"

#include <glib.h>
#include <math.h>

#include "base/text.h"
#include "cli/common/count_metrics.h"
#include "events/listing.h"

/* A loss below this share of the slots is not worth chasing, by Intel's thresholds. */
#define MIN_LIMITING_SHARE 0.15
#define PLAIN_IN_SHELL G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+=.,:/@%"

/* The names are those of Intel's cores, its Atoms, and the files of Linux for AMD. */
static const char *const meanings[][2] = {
	{ "frontend_bound", "the front end, which does not supply instructions fast enough" },
	{ "fetch_latency ifetch_latency frontend_bound_latency frontend_bound_by_latency",
	  "waiting for instructions, after instruction cache or TLB misses and branches" },
	{ "fetch_bandwidth ifetch_bandwidth frontend_bound_bandwidth frontend_bound_by_bandwidth",
	  "the rate at which instructions are decoded" },
	{ "bad_speculation", "speculative work that is thrown away" },
	{ "branch_mispredicts bad_speculation_mispredicts bad_speculation_from_mispredicts",
	  "mispredicted branches" },
	{ "machine_clears bad_speculation_pipeline_restarts bad_speculation_from_pipeline_restarts",
	  "pipeline flushes, such as those for memory-ordering conflicts between threads" },
	{ "backend_bound", "the back end, which waits for memory or for its execution units" },
	{ "memory_bound backend_bound_memory backend_bound_by_memory",
	  "waiting for data from the caches or memory" },
	{ "core_bound backend_bound_cpu backend_bound_by_cpu",
	  "the execution units: chains of dependent instructions, divisions or busy ports" },
	{ "resource_bound", "full queues in the back end, usually from waits for memory" },
	{ "smt_contention", "the other thread of the core, which takes its slots" },
	{ "retiring light_operations retiring_fastpath retiring_from_fastpath",
	  "the number of instructions that it runs, which the CPU executes with few stalls" },
	{ "heavy_operations retiring_microcode retiring_from_microcode",
	  "complex instructions, each of which takes several operations or microcode" },
};

struct verdict {
	const struct metric *limit; /* NULL if the counts do not tell */
	GString *sentence, *command;
};

static void verdict_free(struct verdict *verdict)
{
	g_string_free(verdict->sentence, true);
	g_string_free(verdict->command, true);
}

static const char *meaning_of(const struct metric *metric)
{
	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++)
		if (words_have(meanings[i][0], metric->name))
			return meanings[i][1];
	return metric->name;
}

/* Retiring is useful work, so it is the limit only if every loss is small. */
static double rank_of(const struct metric *metric, double share)
{
	return strcmp(metric->name, "retiring") ? share : fmin(share, MIN_LIMITING_SHARE);
}

/* The largest of the metrics below a parent, or of the first level. NULL if one is unknown. */
static const struct metric *largest_child(const struct metric_plan *plan, unsigned int core,
					  const struct metric *parent)
{
	const struct metric *end = plan->metrics.items + plan->metrics.count, *largest = NULL;
	u32 level = parent ? parent->listed->level + 1 : 1;
	double best = -INFINITY;

	for (const struct metric *metric = parent ? parent + 1 : plan->metrics.items;
	     metric < end && metric->in_tree && metric->listed->level >= level; metric++) {
		double share = metric_value(plan, metric).value;

		if (metric->core != core || metric->listed->level != level)
			continue;
		if (isnan(share))
			return NULL;
		if (rank_of(metric, share) > best) {
			best = rank_of(metric, share);
			largest = metric;
		}
	}
	return largest;
}

static void append_ids(GString *command, const char *flag, const id_list *ids)
{
	for (size_t i = 0; i < ids->count; i++)
		g_string_append_printf(command, "%s%u", i ? "," : flag, ids->items[i]);
}

static void append_command(GString *command, const struct count_report *report,
			   const struct metric *limit)
{
	const struct count_target *target = report->counting->target;

	g_string_append_printf(command, "operf -g -e %s",
			       metric_locating_event(report->metrics, limit).text);
	for (char *const *word = report->argv; word && *word; word++) {
		g_autofree char *quoted = g_shell_quote(*word);
		bool plain = **word && !(*word)[strspn(*word, PLAIN_IN_SHELL)];

		g_string_append_printf(command, " %s", plain ? *word : quoted);
	}
	if (report->argv)
		return;
	append_ids(command, " --pid=", &target->pids);
	append_ids(command, " --tid=", &target->tids);
	if (!target->pids.count && !target->tids.count)
		g_string_append(command, " --system-wide");
	append_ids(command, " --cpu=", &target->cpus);
}

/* For how long the target ran on one kind of core of a hybrid CPU. */
static u64 time_on(const struct counting *counting, const struct count_tally *total,
		   const char *pmu)
{
	for (size_t i = 0; i < counting->columns.count; i++) {
		const struct count_column *column = &counting->columns.items[i];

		if (column->opened && !strcmp(column->event.codes[column->code].pmu, pmu))
			return total[i].wanted_ns;
	}
	return 0;
}

static void append_finding(GString *sentence, const struct count_report *report,
			   const struct count_tally *total, const struct metric *limit)
{
	struct formula_value result = metric_value(report->metrics, limit);

	g_string_append_printf(sentence, "The limit on %s", report->subject);
	if (*limit->pmu)
		g_string_append_printf(sentence, ", in its %s on %s,",
				       format_ns(time_on(report->counting, total, limit->pmu)).text,
				       limit->pmu);
	g_string_append_printf(sentence, " is %s: %s takes %.0f %% of the slots", meaning_of(limit),
			       limit->name, 100 * result.value);
	if (result.percent_counted < 100)
		g_string_append_printf(sentence, ", estimated from %.0f %% of the time",
				       floor(result.percent_counted));
	g_string_append_c(sentence, '.');
}

static struct verdict find_verdict(const struct count_report *report,
				   const struct count_tally *total, unsigned int core)
{
	struct verdict verdict = { NULL, g_string_new(""), g_string_new("") };
	const struct metric *child;

	while ((child = largest_child(report->metrics, core, verdict.limit)))
		verdict.limit = child;
	if (verdict.limit) {
		append_finding(verdict.sentence, report, total, verdict.limit);
		append_command(verdict.command, report, verdict.limit);
	}
	return verdict;
}

static bool has_tree(const struct metric_plan *plan)
{
	return plan->metrics.count && plan->metrics.items[0].in_tree;
}

void count_verdicts_print(const struct count_report *report, const struct count_tally *total,
			  u64 length_ns)
{
	bool found = false;

	if (!has_tree(report->metrics))
		return;
	count_metrics_evaluate(report, total, length_ns);
	for (unsigned int core = 0; core < report->metrics->catalog->nr_cores; core++) {
		__cleanup(verdict_free) struct verdict verdict = find_verdict(report, total, core);

		if (!verdict.limit)
			continue;
		found = true;
		fputs("\n ", report->out);
		print_wrapped(report->out, 1, 2, verdict.sentence->str);
		fputs("  To find where, run: ", report->out);
		text_put(report->out, verdict.command->str);
		fputc('\n', report->out);
	}
	if (!found)
		fputs("\n  The limit is not known, because not all of the first level has a figure.\n",
		      report->out);
}

json_t *count_verdicts_json(const struct count_report *report, const struct count_tally *total,
			    u64 length_ns)
{
	json_t *array = has_tree(report->metrics) ? json_array() : NULL;

	count_metrics_evaluate(report, total, length_ns);
	for (unsigned int core = 0; array && core < report->metrics->catalog->nr_cores; core++) {
		__cleanup(verdict_free) struct verdict verdict = find_verdict(report, total, core);
		__auto_free char *sentence = text_utf8(verdict.sentence->str);
		__auto_free char *command = text_utf8(verdict.command->str);

		if (verdict.limit)
			json_array_append_new(
				array, json_pack("{ss ss ss ss*}", "metric", verdict.limit->name,
						 "text", sentence, "command", command, "core",
						 *verdict.limit->pmu ? verdict.limit->pmu : NULL));
	}
	return array;
}
