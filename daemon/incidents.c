// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/incidents.h"

#include "recording/ki/types.h"

/* An incident has this much before its first event, and at least this much after it. */
#define BEFORE_NS (3 * NS_PER_S)
#define AFTER_NS NS_PER_S
/* After a burst of this many, there is one incident in each interval. */
#define BURST 5
#define INTERVAL_NS (10 * NS_PER_S)

static bool has_triggers(const struct incidents *incidents)
{
	const u64 *limit_ns = incidents->config.limit_ns;

	return limit_ns[TRIGGER_REQUEST] || limit_ns[TRIGGER_STALL];
}

int incidents_configure(struct incidents *incidents, const struct settings *settings,
			const struct collect_config *config, struct err *err)
{
	int ret = settings_to_triggers(settings, &incidents->config, err);

	if (!ret && has_triggers(incidents) && !config->flight_recorder)
		return fail(err, -EINVAL,
			    "--trigger saves from a flight recorder; add --flight-recorder=64M");
	return ret;
}

/* The collector has warned of a type that was asked for and could not be attached, with the cause.
 */
static int fail_untraced(const struct incidents *incidents, enum trigger_kind kind,
			 enum ki_type type, struct err *err)
{
	const name_list *warnings = &incidents->source.manifest->warnings;
	const char *name = ki_type_name(type), *why = "this kernel lacks its tracepoint";

	if (!(incidents->source.trace->config->trace_types & KI_BIT(type)))
		return fail(err, -EINVAL,
			    "--trigger=%s needs %s records; use --trace=light or --trace",
			    trigger_kind_names[kind], name);
	for (size_t i = 0; i < warnings->count; i++)
		if (!strncmp(warnings->items[i], name, strlen(name)))
			why = warnings->items[i];
	return fail(err, -EOPNOTSUPP,
		    "--trigger=%s needs %s records, but %s; choose another --backend or --trigger",
		    trigger_kind_names[kind], name, why);
}

static int check_types(const struct incidents *incidents, u64 types, struct err *err)
{
	static const struct {
		enum trigger_kind kind;
		enum ki_type type;
	} needs[] = {
		{ TRIGGER_REQUEST, KI_SOCKET_TRANSFER },
		{ TRIGGER_STALL, KI_SCHED_SWITCH },
		{ TRIGGER_STALL, KI_SCHED_WAKEUP },
	};

	for (size_t i = 0; i < ARRAY_SIZE(needs); i++)
		if (incidents->config.limit_ns[needs[i].kind] && !(types & KI_BIT(needs[i].type)))
			return fail_untraced(incidents, needs[i].kind, needs[i].type, err);
	return 0;
}

int incidents_open(struct incidents *incidents, const struct incident_source *source,
		   const struct writer *writer, struct sink *sink, struct err *err)
{
	u64 types;

	if (!has_triggers(incidents))
		return 0;
	/* The manifest also has the types of earlier runs. */
	types = source->manifest->trace_types &
		(source->trace->config->trace_types | KI_BIT(KI_STARTUP));
	incidents->source = *source;
	incidents->source.limits = &incidents->config;
	incidents->writer = writer;
	incidents->sink = sink;
	saver_clean_up(source->session);
	return check_types(incidents, types, err) ?:
		       watch_client_start(&incidents->watcher, &incidents->config, types,
					  &source->trace->config->filter, err);
}

void incidents_close(struct incidents *incidents)
{
	watch_client_close(take_ptr(incidents->watcher));
}

void incidents_put(struct incidents *incidents, u32 cpu, const struct ki_chunk *chunk)
{
	if (incidents->watcher)
		watch_client_put(incidents->watcher, cpu, chunk);
}

void incidents_see_task(struct incidents *incidents, const struct rec_header *record)
{
	if (incidents->watcher)
		watch_client_see_task(incidents->watcher, record);
}

static u64 end_of(const struct trigger_event *event)
{
	return event->start + event->ns;
}

/* One cause delays many requests, and some are found only after their incident was saved. */
static bool is_saved(const struct incidents *incidents, const struct trigger_event *event)
{
	const struct incident_plan *latest = &incidents->latest;

	return event->start >= latest->since && event->start < end_of(&latest->event) &&
	       end_of(event) <= latest->until;
}

/* While a plan is pending, its `until` is the earliest time to save it. */
static void take_events(struct incidents *incidents)
{
	struct incident_plan *pending = &incidents->pending;
	struct trigger_event event;

	while (watch_client_take(incidents->watcher, &event)) {
		u64 since = event.start - min(event.start, BEFORE_NS);

		if (is_saved(incidents, &event))
			continue;
		if (!pending->event.count) {
			*pending = (struct incident_plan){ .since = since,
							   .until = end_of(&event) + AFTER_NS };
			/* At the end of the run, the copies are complete and the copier has gone.
			 */
			if (incidents->writer->copies.copier)
				copier_catch_up(incidents->writer->copies.copier);
		}
		pending->since = min(pending->since, since);
		trigger_event_merge(&pending->event, &event);
	}
	watch_client_report(incidents->watcher, incidents->sink);
}

static void warn_unsaved(struct incidents *incidents, const struct err *why)
{
	sink_warn(incidents->sink, "an incident was not saved: %s", why->message);
}

static void collect_saved(struct incidents *incidents, bool wait)
{
	const struct trigger_event *event = &incidents->latest.event;
	const struct session *session = incidents->source.session;
	struct saver_result result;

	if (!saver_collect(&incidents->saver, session, wait, &result))
		return;
	if (result.number)
		session_log(session, "saved %s: a %s of %s in %s (%d)",
			    incident_name(result.number).text, trigger_kind_names[event->kind],
			    format_ns(event->ns).text, event->comm, event->tid);
	else
		warn_unsaved(incidents, &result.why);
}

static void save_pending(struct incidents *incidents, u64 until)
{
	struct incident_plan *plan = &incidents->latest;
	struct err why;

	*plan = incidents->pending;
	plan->since = max(plan->since, manifest_last_run(incidents->source.manifest)->start);
	plan->until = until;
	incidents->pending.event.count = 0;
	incidents->rate_clock = max(incidents->rate_clock, until) + INTERVAL_NS;
	if (saver_start(&incidents->saver, &incidents->source, plan, &why))
		warn_unsaved(incidents, &why);
}

static bool is_due(const struct incidents *incidents, u64 now)
{
	const struct incident_plan *pending = &incidents->pending;

	if (!pending->event.count || incidents->saver.pid ||
	    incidents->rate_clock > now + (BURST - 1) * INTERVAL_NS)
		return false;
	/* A flight recorder that is dropping the time before the event may drop the event next. */
	if (flight_kept_since(incidents->source.trace->flight) > pending->since)
		return true;
	/* The event's own samples and copies get until the next incident could come. */
	if (now < pending->until + INTERVAL_NS &&
	    (writer_owes(incidents->writer, end_of(&pending->event)) ||
	     copier_is_busy(incidents->writer->copies.copier)))
		return false;
	return now >= pending->until;
}

void incidents_step(struct incidents *incidents, u64 flushed)
{
	if (!incidents->watcher)
		return;
	watch_client_flush(incidents->watcher);
	collect_saved(incidents, false);
	take_events(incidents);
	if (is_due(incidents, flushed))
		save_pending(incidents, flushed);
}

void incidents_finish(struct incidents *incidents, u64 end)
{
	if (!incidents->watcher)
		return;
	watch_client_flush(incidents->watcher);
	watch_client_finish(incidents->watcher);
	take_events(incidents);
	collect_saved(incidents, true);
	if (incidents->pending.event.count)
		save_pending(incidents, end);
	collect_saved(incidents, true);
}
