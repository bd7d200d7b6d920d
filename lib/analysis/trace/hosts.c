// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/trace/hosts.h"

#include <math.h>

const struct host_metric_info host_metrics[HOST_METRICS] = {
	[HOST_BUSY] = { "busy_percent", "BUSY", "CPU use", false, 5 },
	[HOST_SYSTEM] = { "system_percent", "SYSTEM", "system time", false, 3 },
	[HOST_IRQ] = { "irq_percent", "IRQ", "interrupt time", false, 2 },
	[HOST_STEAL] = { "steal_percent", "STEAL", "stolen time", false, 2 },
	[HOST_QUEUED] = { "runq_percent", "QUEUED", "queueing for a CPU", false, 3 },
	[HOST_THROTTLED] = { "throttled_percent", "THROTTLED", "throttling", false, 3 },
	[HOST_RUNQ_P99] = { "runq_p99_ns", "QUEUE P99", "tail wait for a CPU", true, 2e6 },
	[HOST_DISK_MEAN] = { "disk_mean_ns", "DISK AVG", "disk latency", true, 5e5 },
	[HOST_DISK_P99] = { "disk_p99_ns", "DISK P99", "tail disk latency", true, 5e6 },
	[HOST_LOCK_WAIT] = { "lock_wait_percent", "LOCKS", "waiting for locks", false, 5 },
	[HOST_FAILED_CALLS] = { "failed_calls_percent", "FAILED", "failed calls", false, 3 },
};

static double percent(double part, double whole)
{
	return whole ? 100 * part / whole : NAN;
}

static void measure_cpus(double *values, const struct trace_result *result)
{
	double ns[TRACE_MODES] = { 0 }, busy = 0, whole;
	struct histogram runq = trace_runq_total(result);

	for (size_t i = 0; i < result->cpus.count; i++) {
		busy += trace_cpu_busy_ns(result->cpus.items[i]);
		for (int mode = 0; mode < TRACE_MODES; mode++)
			ns[mode] += result->cpus.items[i]->mode_ns[mode];
	}
	/* A filtered trace sees only its tasks, wherever they ran: their use is of one CPU. */
	whole = result->features & TRACE_TASK_FILTERS ? trace_span(result) : busy + ns[TRACE_IDLE];
	values[HOST_BUSY] = percent(busy, whole);
	values[HOST_SYSTEM] = trace_tells_modes(result) ? percent(ns[TRACE_SYSTEM], whole) : NAN;
	values[HOST_IRQ] = percent(ns[TRACE_HARDIRQ] + ns[TRACE_SOFTIRQ], whole);
	values[HOST_STEAL] = percent(ns[TRACE_STEAL], whole);
	values[HOST_RUNQ_P99] = runq.count ? (double)histogram_percentile(&runq, 99) : NAN;
}

/* Waits are in percent of the trace's length: 100 is one task waiting all the time. */
static void measure_tasks(double *values, const struct trace_result *result)
{
	double runq = 0, held = 0, locked = 0, calls = 0, faults = 0;
	u64 span = trace_span(result);

	for (size_t i = 0; i < result->containers.count; i++) {
		runq += result->containers.items[i].state_ns[TRACE_RUNQ];
		held += result->containers.items[i].held_ns;
	}
	tally_for_each(result->totals[TALLY_FUTEX], lock)
		locked += lock->lock.contenders > 1 ? lock->total_ns : 0;
	tally_for_each(result->totals[TALLY_SYSCALL], tally) {
		calls += tally->count;
		faults += tally->call.faults;
	}
	values[HOST_QUEUED] = percent(runq - held, span);
	values[HOST_THROTTLED] = percent(held, span);
	values[HOST_LOCK_WAIT] = percent(locked, span);
	values[HOST_FAILED_CALLS] = percent(faults, calls);
}

static void measure_disks(double *values, const struct trace_result *result)
{
	struct histogram service = { 0 };

	for (size_t i = 0; i < result->disks.count; i++)
		for (int op = 0; op < TRACE_OPS; op++)
			histogram_merge(&service, &result->disks.items[i]->ops[op].service);
	values[HOST_DISK_MEAN] = service.count ? (double)service.total / service.count : NAN;
	values[HOST_DISK_P99] = service.count ? (double)histogram_percentile(&service, 99) : NAN;
}

int fleet_add(struct fleet *fleet, const char *path, const struct trace_report *report,
	      struct err *err)
{
	const struct trace_result *result = report->result;
	struct host *host = array_add(&fleet->hosts);

	if (!host)
		return fail_memory(err);
	*host = (struct host){ .path = path,
			       .span_ns = trace_span(result),
			       .records = report->trust->records,
			       .lost = report->trust->lost_records,
			       .complete = !report->trust->incomplete };
	memcpy(host->name, report->host, sizeof(host->name));
	if (result->findings.count) {
		host->finding = strdup(result->findings.items[0].text);
		if (!host->finding)
			return fail_memory(err);
	}
	measure_cpus(host->values, result);
	measure_tasks(host->values, result);
	measure_disks(host->values, result);
	trust_add(&fleet->trust, report->trust, path);
	return 0;
}

static int by_score(const void *first, const void *second)
{
	const struct host_outlier *a = first, *b = second;

	if (a->measure.score != b->measure.score)
		return compare(b->measure.score, a->measure.score);
	return compare(a->host, b->host) ?: compare(a->metric, b->metric);
}

int fleet_compare(struct fleet *fleet, struct err *err)
{
	size_t count = fleet->hosts.count;
	__auto_free double *values = calloc(count, sizeof(*values));

	if (!values)
		return fail_memory(err);
	for (int metric = 0; metric < HOST_METRICS; metric++) {
		for (size_t i = 0; i < count; i++)
			values[i] = fleet->hosts.items[i].values[metric];
		for (size_t i = 0; i < count; i++) {
			struct host *host = &fleet->hosts.items[i];
			struct outlier measure =
				outlier_measure(values, count, i, host_metrics[metric].noise);

			host->score = fmax(host->score, measure.score);
			if (measure.score < OUTLIER_SCORE)
				continue;
			if (!array_add(&fleet->outliers))
				return fail_memory(err);
			fleet->outliers.items[fleet->outliers.count - 1] =
				(struct host_outlier){ host, metric, measure };
		}
	}
	array_sort(&fleet->outliers, by_score);
	return 0;
}

void fleet_free(struct fleet *fleet)
{
	for (size_t i = 0; i < fleet->hosts.count; i++)
		free(fleet->hosts.items[i].finding);
	array_free(&fleet->hosts);
	array_free(&fleet->outliers);
	trust_free(&fleet->trust);
}
