// SPDX-License-Identifier: GPL-2.0-or-later
/* The loop, sampled as operf samples. The periods of the samples must add up to its counts. */
#include <math.h>
#include <string.h>

#include "collect/collector.h"
#include "collect/driver/kvm.h"
#include "control/self_test/checks.h"
#include "events/cpu.h"

#define TIMER_PERIOD_NS 2000000
#define PRECISE_PERIOD 4000000
#define MIN_SAMPLES 10
/* The share of the samples that must be exact, and of those in user mode that must be in the loop.
 */
#define MIN_SHARE 0.8
#define TIMER_TOLERANCE 0.1

/* One run. It has one event, or else those of enum loop_event. */
struct sampling {
	struct sink sink;
	struct manifest manifest;
	struct loop_run run;
	u64 periods[LOOP_EVENTS];
	u64 samples, in_user, in_loop, exact;
	struct err warning;
};

static int take_record(struct sink *sink, const struct rec_header *record, struct err *err)
{
	struct sampling *sampling = container_of(sink, struct sampling, sink);
	const struct rec_sample *sample = (const struct rec_sample *)record;
	const char *name;

	if (record->type == REC_LOST && !record_is_of_tasks(record))
		sink_warn(sink, "samples were lost");
	if (record->type != REC_SAMPLE)
		return 0;
	name = sampling->manifest.events.items[sample->event].name;
	sampling->periods[!strcmp(name, loop_event_names[LOOP_BRANCHES])] += sample->period;
	sampling->samples++;
	sampling->in_user += !(record->flags & REC_SAMPLE_KERNEL);
	sampling->in_loop += loop_holds(sample->ip);
	sampling->exact += !!(record->flags & REC_SAMPLE_EXACT);
	return 0;
}

static void take_warning(struct sink *sink, const char *message)
{
	err_format(&container_of(sink, struct sampling, sink)->warning, 0, "%s", message);
}

/* The rings hold a whole run, so the thread that is measured need not drain them meanwhile. */
static enum check_result collect(struct sampling *sampling, struct collector *collector,
				 const struct loop *loop, struct err *detail)
{
	if (collector_start(collector, detail))
		return CHECK_FAILED;
	sampling->run = loop_run(loop->run_ns);
	collector_halt(collector);
	if (collector_finish(collector, detail))
		return CHECK_FAILED;
	if (sampling->in_loop < MIN_SAMPLES ||
	    (double)sampling->in_loop < MIN_SHARE * (double)sampling->in_user)
		return check_ends(CHECK_FAILED, detail, "only %llu of %llu samples are in the loop",
				  sampling->in_loop, sampling->samples);
	return CHECK_PASSED;
}

/* Passes if there are samples and they are in the loop. The caller judges their figures. */
static enum check_result sample_loop(struct sampling *sampling, const struct check *check,
				     const struct loop *loop, char *events, struct err *detail)
{
	u32 self = gettid();
	struct collect_config config = {
		.backend = check->backend,
		.pmu = check->mode,
		.filter.tids = { .items = &self, .count = 1 },
		.events = { .items = &events, .count = 1 },
	};
	struct collector *collector = NULL;
	enum check_result result = CHECK_NOT_RUN;

	*sampling = (struct sampling){
		.sink = { .record = take_record, .warn = take_warning, .damage = take_warning }
	};
	if (!collector_open(&collector, &config, &sampling->sink, &sampling->manifest, detail)) {
		collector_describe(collector);
		if (check->mode == COLLECT_PMU_DIRECT && strcmp(sampling->manifest.pmu, "direct"))
			*detail = sampling->warning;
		else
			result = collect(sampling, collector, loop, detail);
	}
	collector_close(collector);
	manifest_free(&sampling->manifest);
	return result;
}

/* A warning, such as that sampling was throttled, may be the cause of a failure. */
static enum check_result add_warning(const struct sampling *sampling, enum check_result result,
				     struct err *detail)
{
	struct err figures = *detail;

	if (result != CHECK_NOT_RUN && *sampling->warning.message)
		err_format(detail, 0, "%s; %s", figures.message, sampling->warning.message);
	return result;
}

static enum check_result judge_timer(const struct sampling *sampling, struct err *detail)
{
	double error = (double)sampling->periods[0] / (double)sampling->run.cpu_ns - 1;
	struct cpu_identity cpu;
	bool too_few;

	/* A virtual CPU's clock runs on while the CPU waits for its host, and takes no samples. */
	cpu_identify_self(&cpu);
	too_few = error < -TIMER_TOLERANCE;
	return check_ends(error > TIMER_TOLERANCE || (too_few && !cpu.hypervisor) ? CHECK_FAILED :
										    CHECK_PASSED,
			  detail, "CPU time %+.2f %% (%.1f %% allowed%s)", 100 * error,
			  100 * TIMER_TOLERANCE,
			  too_few && cpu.hypervisor ? ", and what the hypervisor takes" : "");
}

enum check_result check_timer(const struct check *check, const struct loop *loop,
			      struct err *detail)
{
	struct sampling sampling;
	enum check_result result;
	char event[64];

	snprintf(event, sizeof(event), "cpu-clock:%d:0:0:1", TIMER_PERIOD_NS);
	result = sample_loop(&sampling, check, loop, event, detail);
	if (result == CHECK_PASSED)
		result = judge_timer(&sampling, detail);
	return add_warning(&sampling, result, detail);
}

static u64 period_of(const struct loop *loop, enum loop_event event)
{
	double per_ns = loop_expected(loop, &loop->trial, event) / (double)loop->trial.cpu_ns;

	return (u64)(per_ns * (double)loop->run_ns / loop->samples);
}

/*
 * The last period is never sampled. The driver's counters also run for other tasks, so each
 * preemption may give the loop a part of a period too many or too few.
 */
static double sampling_tolerance(const struct check *check, const struct sampling *sampling)
{
	double periods = 2, samples = (double)sampling->samples / LOOP_EVENTS;

	if (check->backend == BACKEND_DRIVER)
		periods += 2 * sqrt((double)sampling->run.preemptions);
	return 0.01 + min(periods / samples, 0.15);
}

enum check_result check_sampling(const struct check *check, const struct loop *loop,
				 struct err *detail)
{
	bool kernel = loop_is_simulated(loop);
	struct sampling sampling;
	enum check_result result;
	char events[128];

	if (check->mode == COLLECT_PMU_DIRECT && kvm_has_guests())
		return check_ends(CHECK_NOT_RUN, detail,
				  "it would take the counters from KVM's guests");
	snprintf(events, sizeof(events), "instructions:%llu:0:%d:1,branches:%llu:0:%d:1",
		 period_of(loop, LOOP_INSTRUCTIONS), kernel, period_of(loop, LOOP_BRANCHES),
		 kernel);
	result = sample_loop(&sampling, check, loop, events, detail);
	if (result == CHECK_PASSED)
		result = compare_counts(loop, &sampling.run, sampling.periods,
					sampling_tolerance(check, &sampling), detail);
	return add_warning(&sampling, result, detail);
}

enum check_result check_precision(const struct check *check, const struct loop *loop,
				  struct err *detail)
{
	struct sampling sampling;
	enum check_result result;
	char event[64];

	snprintf(event, sizeof(event), "cycles:%d:0:0:1:pp", PRECISE_PERIOD);
	result = sample_loop(&sampling, check, loop, event, detail);
	if (result == CHECK_PASSED)
		result = check_ends((double)sampling.exact < MIN_SHARE * (double)sampling.samples ?
					    CHECK_FAILED :
					    CHECK_PASSED,
				    detail, "%llu of %llu samples are exact", sampling.exact,
				    sampling.samples);
	return add_warning(&sampling, result, detail);
}
