// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/state.h"

#include "daemon/privilege.h"

static void swap_value(struct settings *a, struct settings *b, enum setting setting)
{
	char *value = a->values[setting];

	a->values[setting] = b->values[setting];
	b->values[setting] = value;
}

/*
 * A later start can only name other tasks, or a duration. Without them it follows the same tasks
 * as before, and never the whole system in their place. Doing this twice undoes it.
 */
static void exchange_targets(struct settings *kept, struct settings *given, bool tasks,
			     bool duration)
{
	if (tasks) {
		swap_value(kept, given, SET_PID);
		swap_value(kept, given, SET_TID);
	}
	if (duration)
		swap_value(kept, given, SET_DURATION);
}

static void keep_settings(struct state *state, struct settings *settings)
{
	state->settings = *settings;
	state->has_settings = true;
	*settings = (struct settings){ 0 };
}

static int begin_run(struct state *state, const struct settings *settings, bool afresh,
		     struct err *err)
{
	struct run *run = NULL;
	struct err text;
	int ret = run_open(&run, &state->session, settings, afresh, &state->warnings, err);

	if (ret)
		return ret;
	if (state->private)
		privilege_keep_for_armed_run(run_needs_admin(run));
	ret = run_start(run, err);
	if (ret) {
		run_close(run, NULL, &text);
		return ret;
	}
	state->run = run;
	state->traced = run_traces(run);
	run_describe(run, &text);
	session_log(&state->session, "started: %s", text.message);
	return 0;
}

int state_arm(struct state *state, struct settings *settings, struct err *err)
{
	struct run *run = NULL;
	int ret;

	if (state->has_settings)
		return 0;
	ret = run_open(&run, &state->session, settings, true, &state->warnings, err);
	if (!ret)
		ret = run_close(run, NULL, err);
	if (!ret)
		keep_settings(state, settings);
	return ret;
}

int state_start(struct state *state, struct settings *settings, bool afresh, struct err *err)
{
	bool tasks = settings->values[SET_PID] || settings->values[SET_TID];
	bool duration = settings->values[SET_DURATION];
	int ret;

	if (state->run)
		return 0;
	if (!state->has_settings) {
		ret = begin_run(state, settings, afresh, err);
		if (!ret)
			keep_settings(state, settings);
		return ret;
	}
	exchange_targets(&state->settings, settings, tasks, duration);
	ret = begin_run(state, &state->settings, afresh, err);
	if (ret)
		exchange_targets(&state->settings, settings, tasks, duration);
	return ret;
}

static int end_run(struct state *state, struct err *err)
{
	const struct source_totals *totals = &state->totals;
	int ret;

	if (!state->run)
		return 0;
	ret = run_close(take_ptr(state->run), &state->totals, err);
	session_log(&state->session,
		    "stopped: %llu samples, %llu lost; %llu trace records, %llu lost",
		    totals->samples, totals->lost_samples, totals->trace_records,
		    totals->lost_trace_records);
	return ret;
}

int state_stop(struct state *state, struct err *err)
{
	/* A duration holds for one start. */
	if (state->run)
		settings_set(&state->settings, SET_DURATION, NULL, err);
	return end_run(state, err);
}

static void settle(struct state *state, enum run_end end, const struct err *why)
{
	struct err err;

	if (end == RUN_GOES_ON)
		return;
	state->end = end;
	state->end_reason = *why;
	session_log(&state->session, "%s", why->message);
	if (state_stop(state, &err))
		name_list_add(&state->warnings, err.message);
}

void state_step(struct state *state)
{
	struct err why;

	if (state->run)
		settle(state, run_step(state->run, &why), &why);
}

int state_dump(struct state *state, struct err *err)
{
	if (state->run)
		settle(state, run_dump(state->run, err), err);
	return 0;
}

int state_save(struct state *state, const char *name, struct err *err)
{
	bool resume = state->run;
	int ret = name ? session_check_name(&state->session, name, err) : 0;
	struct err why;

	if (ret)
		return ret;
	if (end_run(state, &why))
		name_list_add(&state->warnings, why.message);
	ret = name ? session_save(&state->session, name, err) : session_reset(&state->session, err);
	if (resume && begin_run(state, &state->settings, false, &why)) {
		err_prefix(&why, "collection could not carry on");
		name_list_add(&state->warnings, why.message);
	}
	return ret;
}

struct daemon_status state_status(const struct state *state)
{
	return (struct daemon_status){
		.pid = getpid(),
		.flags = (state->run ? DAEMON_COLLECTING : 0) |
			 (state->private ? DAEMON_PRIVATE : 0) |
			 (state->traced ? DAEMON_TRACING : 0) |
			 (state->has_settings ? DAEMON_HAS_SETTINGS : 0),
		.totals = state->run ? run_totals(state->run) : state->totals,
	};
}

int state_close(struct state *state, struct err *err)
{
	int ret = end_run(state, err);

	for (size_t i = 0; i < state->warnings.count; i++)
		session_log(&state->session, "%s", state->warnings.items[i]);
	session_close(&state->session);
	settings_free(&state->settings);
	return ret;
}
