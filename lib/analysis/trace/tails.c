// SPDX-License-Identifier: GPL-2.0-or-later
/* Compares an endpoint's slowest requests with its median ones, cause by cause. */
#include "analysis/trace/requests.h"

#include "analysis/trace/stacks.h"
#include "analysis/trace/state.h"

#define TAIL_FACTOR 10
#define TAIL_EXCESS_NS (10 * NS_PER_MS)
/* Stalls that are too rare to make a tail are a finding if they recur with one main cause. */
#define STALL_FACTOR 20
#define STALL_NS (20 * NS_PER_MS)
#define STALL_REQUESTS 3
#define HELD_ANSWERS 3
#define DOUBTFUL_SHARE 0.1

/* The requests between two ranks, as one average request. */
struct class
{
	u64 count, mean_ns;
	struct blame blame;
	struct request typical; /* half of the class's time is in requests at least this slow */
};

static struct class class_of(const struct endpoint *endpoint, u64 first, u64 limit)
{
	const u64 *counts = endpoint->durations.buckets;
	struct class class = { limit - first };
	double ns[HISTOGRAM_BUCKETS], total_ns = 0, slower_ns = 0;
	u64 rank = 0;

	for (size_t i = 0; i < HISTOGRAM_BUCKETS; rank += counts[i++]) {
		const struct request_bucket *bucket = endpoint->buckets[i];
		u64 low = max(rank, first), high = min(rank + counts[i], limit);
		double taken = (double)(high - low);

		ns[i] = low < high ? (double)bucket->total_ns * taken / (double)counts[i] : 0;
		total_ns += ns[i];
		if (low < high && bucket->explained_weight)
			blame_merge(&class.blame, &bucket->blame,
				    taken / (double)bucket->explained_weight / (double)class.count,
				    taken / (double)counts[i]);
	}
	class.mean_ns = (u64)(total_ns / (double)class.count);
	class.typical = endpoint->slowest.items[0];
	for (size_t i = HISTOGRAM_BUCKETS; i-- && slower_ns < total_ns / 2; slower_ns += ns[i])
		if (ns[i] > 0)
			class.typical = endpoint->buckets[i]->example;
	return class;
}

static char *describe_causes(const blamed_array *causes, const struct trace_report *report)
{
	GString *text = g_string_new("Beyond a median request:");

	for (size_t i = 0; i < min(causes->count, (size_t)2); i++) {
		g_autofree char *phrase = blamed_describe(&causes->items[i], report);

		if (i && causes->items[i].ns < causes->items[0].ns / 10)
			break;
		g_string_append_printf(text, "%s %s (noise %s) while %s", i ? ";" : "",
				       format_ns(causes->items[i].ns).text,
				       format_ns(causes->items[i].noise_ns).text, phrase);
	}
	g_string_append_c(text, '.');
	return g_string_free(text, false);
}

static void add_finding(const struct endpoint *endpoint, struct trace_report *report,
			const char *kind, const struct class *slow, const blamed_array *causes)
{
	u64 median_ns = histogram_percentile(&endpoint->durations, 50);
	g_autofree char *cause = blamed_describe(causes->items, report);
	struct trace_finding finding = {
		.kind = kind,
		.cost_ns = slow->count * (slow->mean_ns - median_ns),
		.text = g_strdup_printf(
			"Slow requests to %s on %s: the slowest %llu of %llu take %s "
			"on average, and the median %s. Mostly, %s.",
			endpoint->server->comm, endpoint->name, slow->count,
			endpoint->durations.count, format_ns(slow->mean_ns).text,
			format_ns(median_ns).text, cause),
		.evidence = describe_causes(causes, report),
		.command = request_command(&slow->typical),
	};

	trace_add_finding((struct trace_result *)report->result, &finding);
}

static void find_rare_stalls(const struct endpoint *endpoint, const struct class *median,
			     struct trace_report *report)
{
	const struct histogram *durations = &endpoint->durations;
	size_t first = histogram_bucket(max(STALL_NS, STALL_FACTOR * median->mean_ns));
	blamed_array causes;
	struct class stalled;
	u64 count = 0;

	for (size_t i = first; i < HISTOGRAM_BUCKETS; i++)
		count += durations->buckets[i];
	if (count < STALL_REQUESTS)
		return;
	stalled = class_of(endpoint, durations->count - count, durations->count);
	causes = blame_rank(&stalled.blame, &median->blame, false, report);
	if (causes.count && causes.items[0].ns > stalled.mean_ns / 2)
		add_finding(endpoint, report, "stall", &stalled, &causes);
	array_free(&causes);
	blame_free(&stalled.blame);
}

static void find_held_answers(const struct endpoint *endpoint, struct trace_report *report)
{
	struct trace_finding finding = { "nagle", endpoint->held_ns };

	if (endpoint->held < HELD_ANSWERS)
		return;
	finding.text = g_strdup_printf(
		"Late answers from %s on %s: Nagle's algorithm held back the end of %llu of %llu until "
		"the client's ACK, which often takes 40 ms. Set TCP_NODELAY, or answer in one write.",
		endpoint->server->comm, endpoint->name, endpoint->held, endpoint->durations.count);
	finding.evidence = g_strdup("After each, the client was silent for 30 ms or more. "
				    "The requests' times end at the write, and leave this out.");
	finding.command = g_strdup("requests");
	trace_add_finding((struct trace_result *)report->result, &finding);
}

/* A thread sleeps there when no goroutine can run, whatever each of those waits for. */
static bool idles_in_go(const struct blamed *cause, struct symbols *symbols)
{
	static const char *const schedulers[] = { "runtime.findRunnable", "runtime.findrunnable",
						  NULL };

	return cause->state == TRACE_SLEEP && trace_stack_has(symbols, cause->stack, schedulers);
}

static bool has_tail(const struct endpoint *endpoint)
{
	u64 median_ns = histogram_percentile(&endpoint->durations, 50);

	return endpoint->causes.count && endpoint->slow_mean_ns >= TAIL_FACTOR * median_ns &&
	       endpoint->slow_mean_ns >= median_ns + TAIL_EXCESS_NS;
}

static const char *doubt_of(const struct endpoint *endpoint, struct symbols *symbols)
{
	double doubtful = DOUBTFUL_SHARE * (double)endpoint->durations.count;

	if ((double)endpoint->overlapped > doubtful)
		return "requests arrive before earlier ones are answered, as with pipelining or "
		       "HTTP/2, so they cannot be told apart: the count and the times are those of "
		       "exchanges";
	if ((double)endpoint->by_uring > doubtful)
		return "the server uses io_uring, so the trace shows when the kernel moved the data, "
		       "but not when the server took up each request: causes may be misplaced";
	if (endpoint->held >= HELD_ANSWERS)
		return "Nagle's algorithm held back the end of some answers after the last write, "
		       "so clients waited longer than the times say";
	if (has_tail(endpoint) && idles_in_go(endpoint->causes.items, symbols))
		return "the slow requests' goroutines waited in Go's scheduler, where the kernel "
		       "does not see for what; go tool trace does";
	return NULL;
}

/* The process's first thread has the program's name. */
static const struct trace_task *first_thread(const struct trace_result *result,
					     const struct trace_task *task)
{
	for (size_t i = 0; task->tid != task->pid && i < result->tasks.count; i++)
		if (result->tasks.items[i]->tid == task->pid)
			return result->tasks.items[i];
	return task;
}

void endpoint_explain(struct endpoint *endpoint, struct trace_report *report)
{
	u64 count = endpoint->durations.count;
	/* The middle fifth stands for a median request, which alone would have no samples. */
	struct class median = class_of(endpoint, count * 2 / 5, count - count * 2 / 5);
	struct class slow = class_of(endpoint, count - (count + 99) / 100, count);

	endpoint->server = first_thread(report->result, endpoint->server);
	endpoint->slow_count = slow.count;
	endpoint->slow_mean_ns = slow.mean_ns;
	endpoint->typical = slow.typical;
	endpoint->causes = blame_rank(&slow.blame, &median.blame, false, report);
	endpoint->doubt = doubt_of(endpoint, report->symbols);
	find_held_answers(endpoint, report);
	if (has_tail(endpoint))
		add_finding(endpoint, report, "tail", &slow, &endpoint->causes);
	else
		find_rare_stalls(endpoint, &median, report);
	endpoint->forgot = slow.blame.forgot;
	blame_free(&median.blame);
	blame_free(&slow.blame);
}
