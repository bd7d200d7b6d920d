// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/count_run.h"

#include <limits.h>
#include <poll.h>

#include "base/file.h"
#include "collect/procfs.h"
#include "control/command.h"

/* perf cannot tell a counting program that a task has ended. */
#define LIFE_CHECK_NS (100 * NS_PER_MS)
#define SLOTS_REFRESH_NS (2 * NS_PER_S)
#define NEVER ULLONG_MAX

struct run {
	struct count_request *request;
	struct counting counting;
	struct command command;
	struct count_report report;
	u64 started;
	struct counts latest; /* everything up to the latest reading */
	u64 latest_time;
	u64 refreshed;
};

static bool target_has_ended(struct run *run)
{
	const struct count_target *target = &run->request->target;

	if (run->request->argv)
		return command_has_ended(&run->command);
	return proc_tasks_ended(&target->pids, &target->tids);
}

static int end_interval(struct run *run, struct err *err)
{
	__cleanup(counts_free) struct counts now = {}, difference = {};
	int ret = counting_read(&run->counting, &now, err);
	u64 time = now_ns();

	if (ret)
		return ret;
	if (counts_since(&now, &run->latest, &difference))
		return fail_memory(err);
	count_report_interval(&run->report, &difference, time - run->latest_time);
	counts_free(&run->latest);
	run->latest = now;
	now = (struct counts){};
	run->latest_time = time;
	return 0;
}

static int refresh_slots_shares(struct run *run, u64 now, struct err *err)
{
	__cleanup(counts_free) struct counts unused = {};

	if (!run->counting.has_slots_shares || now - run->refreshed < SLOTS_REFRESH_NS)
		return 0;
	run->refreshed = now;
	return counting_read(&run->counting, &unused, err);
}

static bool intervals_are_over(const struct run *run)
{
	u64 most = run->request->most_intervals;

	return most && run->report.intervals >= most;
}

static int watch(struct run *run, int signals, struct err *err)
{
	const struct count_request *request = run->request;
	u64 end = request->duration_ns ? run->started + request->duration_ns : NEVER;
	u64 due = request->interval_ns ? run->started + request->interval_ns : NEVER;
	struct pollfd fds[] = { { signals, POLLIN }, { run->counting.wake_fd ?: -1, POLLIN } };
	int ret = 0;

	for (u64 now = now_ns(); !ret && now < end && !target_has_ended(run); now = now_ns()) {
		u64 next = min(end, due), wait = next > now ? min(next - now, LIFE_CHECK_NS) : 0;

		ppoll(fds, ARRAY_SIZE(fds), &(struct timespec){ .tv_nsec = wait }, NULL);
		/* With a command, it is the command's end that ends the run. */
		if (fds[0].revents && command_take_signal(&run->command, signals) && !request->argv)
			break;
		if (fds[1].revents)
			ret = counting_drain(&run->counting, err);
		now = now_ns();
		ret = ret ?: refresh_slots_shares(run, now, err);
		if (ret || now < due || now >= end)
			continue;
		/* Intervals that were missed become one, and the later ones stay in step. */
		due += ((now - due) / request->interval_ns + 1) * request->interval_ns;
		ret = end_interval(run, err);
		if (intervals_are_over(run))
			break;
	}
	return ret;
}

static int finish(struct run *run, struct err *err)
{
	const char *output = run->request->output ?: "standard output";
	int ret = 0;

	if (!run->request->interval_ns) {
		ret = counting_read(&run->counting, &run->latest, err);
		run->latest_time = now_ns();
	} else if (!intervals_are_over(run)) {
		ret = end_interval(run, err);
	}
	if (ret)
		return ret;
	count_report_total(&run->report, &run->latest, run->latest_time - run->started);
	return output_finish(take_ptr(run->report.out), output, err);
}

/* The output comes last, so that a mistake leaves an old file as it was. */
static int arm(struct run *run, struct err *err)
{
	struct count_request *request = run->request;
	int ret = count_events_choose(&request->events, &request->target, err);

	if (!ret && request->argv) {
		ret = command_prepare(&run->command, request->argv, err);
		if (!ret && !array_append(&request->target.pids, run->command.pid))
			ret = fail_memory(err);
	}
	ret = ret ?: counting_open(&run->counting, &request->target, &request->events.set, err);
	if (ret)
		return ret;
	run->report = (struct count_report){
		.out = request->output ? fopen(request->output, "we") : stdout,
		.format = request->format,
		.counting = &run->counting,
		.subject = request->subject,
		.metrics = &request->events.metrics,
		.argv = request->argv,
	};
	return run->report.out ? 0 : fail_errno(err, "cannot write %s", request->output);
}

static void print_codes(const struct counting *counting)
{
	for (size_t i = 0; i < counting->columns.count; i++) {
		const struct count_column *column = &counting->columns.items[i];
		const struct event_code *code = &column->event.codes[column->code];

		fprintf(stderr, "%s: perf type %u, config %#llx, config1 %#llx%s\n",
			column->event.name, code->type, code->config[0], code->config[1],
			column->opened ? "" : ": not opened");
	}
}

static int count(struct run *run, struct err *err)
{
	__auto_close int signals = command_catch_signals(err);
	int ret;

	if (signals < 0)
		return signals;
	run->started = run->latest_time = run->refreshed = now_ns();
	if (run->request->verbose)
		print_codes(&run->counting);
	count_events_note_limits(&run->request->events, &run->report);
	if (run->request->argv)
		command_release(&run->command);
	ret = watch(run, signals, err) ?: finish(run, err);
	counting_close(&run->counting);
	while (!command_has_ended(&run->command))
		command_take_signal(&run->command, signals);
	return ret;
}

int count_run(struct count_request *request, int *status, struct err *err)
{
	struct run run = { .request = request, .command = COMMAND_NONE };
	int ret = arm(&run, err) ?: count(&run, err);

	*status = command_close(&run.command);
	counting_close(&run.counting);
	counts_free(&run.latest);
	json_decref(run.report.notes);
	return ret;
}
