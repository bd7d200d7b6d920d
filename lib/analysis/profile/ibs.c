// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/profile/ibs.h"

#include "recording/recording.h"
#include "recording/records.h"
#include "base/must.h"

const char *const ibs_metric_names[] = { "samples",   "latency",    "cache-misses",
					 "l2-misses", "tlb-misses", "l2-tlb-misses",
					 "dram",      "remote",	    "mispredicts",
					 NULL };

_Static_assert(ARRAY_SIZE(ibs_metric_names) == METRIC_MISPREDICTS + 2, "in the order of metrics");

static void add_facts(struct ibs_row *row, const struct ibs_facts *facts)
{
	const u64 metrics[IBS_METRICS] = {
		[METRIC_SAMPLES] = 1,
		[METRIC_LATENCY] = facts->latency,
		[METRIC_CACHE_MISSES] = ibs_is(facts, IBS_L1_MISS),
		[METRIC_L2_MISSES] = ibs_is(facts, IBS_L2_MISS),
		[METRIC_TLB_MISSES] = ibs_is(facts, IBS_L1_TLB_MISS),
		[METRIC_L2_TLB_MISSES] = ibs_is(facts, IBS_L2_TLB_MISS),
		[METRIC_DRAM] =
			facts->source == IBS_FROM_DRAM || facts->source == IBS_FROM_FAR_DRAM,
		[METRIC_REMOTE] = ibs_is(facts, IBS_REMOTE),
		[METRIC_MISPREDICTS] = ibs_is(facts, IBS_MISPREDICTED),
		[METRIC_LOADS] = ibs_is(facts, IBS_LOAD),
		[METRIC_STORES] = ibs_is(facts, IBS_STORE),
		[METRIC_BRANCHES] = ibs_is(facts, IBS_BRANCH),
		[METRIC_RETIRE_CYCLES] = facts->tag_to_retire,
		[METRIC_TIMED] = !!facts->latency,
	};

	for (size_t i = 0; i < IBS_METRICS; i++)
		row->metrics[i] += metrics[i];
	row->max_latency = max(row->max_latency, (u32)facts->latency);
	row->sources[facts->source] += ibs_is(facts, IBS_LOAD);
}

static struct ibs_row *find_row(struct ibs_stream *stream, enum ibs_view view, u64 key, u64 address,
				const struct profile_sample *sample)
{
	size_t index = map_get(&stream->index[view], key);

	if (!index) {
		*array_push(&stream->rows[view]) = (struct ibs_row){
			.location = sample->stack.calls.frames[0],
			.task = sample->stack.task,
			.address = address,
		};
		index = stream->rows[view].count;
		must(map_set(&stream->index[view], key, index));
	}
	return &stream->rows[view].items[index - 1];
}

static void add_data(struct ibs_profile *ibs, const struct ibs_facts *facts,
		     const struct profile_sample *sample)
{
	u64 line = facts->data_address & -(u64)IBS_LINE_SIZE;
	u64 key =
		hash_mix(hash_mix(0, line), ibs_is_kernel_line(line) ? 0 : sample->stack.task->pid);
	struct ibs_row *row;

	if (ibs->ops.rows[VIEW_DATA].count == IBS_MAX_LINES &&
	    !map_get(&ibs->ops.index[VIEW_DATA], key)) {
		ibs->untracked++;
		return;
	}
	row = find_row(&ibs->ops, VIEW_DATA, key, line, sample);
	if (facts->latency > row->max_latency)
		row->location = sample->stack.calls.frames[0];
	add_facts(row, facts);
}

static struct ibs_stream *stream_of(struct ibs_profile *ibs, const struct manifest_event *event)
{
	return !strcmp(event->kind, EVENT_KIND_IBS_OP)	  ? &ibs->ops :
	       !strcmp(event->kind, EVENT_KIND_IBS_FETCH) ? &ibs->fetches :
							    NULL;
}

static int take_sample(void *context, const struct profile_sample *sample, struct err *err)
{
	struct ibs_profile *ibs = context;
	const struct manifest *manifest = &ibs->profile->input->recording.manifest;
	struct ibs_part part = { manifest->cpu_family, manifest->cpu_model };
	const struct rec_sample *record = sample->record;
	const struct location *leaf = sample->stack.calls.frames[0];
	struct ibs_stream *stream = record->event < manifest->events.count ?
					    stream_of(ibs, &manifest->events.items[record->event]) :
					    NULL;
	struct ibs_facts facts;

	/* A sample is stored once for each event that selected it. */
	if (!stream || summary_view_hides(ibs->view, leaf->symbol) ||
	    map_get(&stream->latest, record->cpu) == (sample->time ?: 1))
		return 0;
	must(map_set(&stream->latest, record->cpu, sample->time ?: 1));
	if (!(stream->is_op ? ibs_decode_op : ibs_decode_fetch)(part, rec_sample_ibs(record),
								record->nr_ibs, &facts)) {
		ibs->undecoded++;
		return 0;
	}
	stream->known |= facts.known;
	add_facts(&stream->total, &facts);
	add_facts(find_row(stream, VIEW_FUNCTIONS, leaf->symbol->id, 0, sample), &facts);
	add_facts(find_row(stream, VIEW_INSTRUCTIONS, leaf->id, 0, sample), &facts);
	if (ibs_is(&facts, IBS_LOAD))
		add_facts(find_row(stream, VIEW_SOURCES, facts.source, facts.source, sample),
			  &facts);
	if (facts.data_address)
		add_data(ibs, &facts, sample);
	return 0;
}

static int by_rank(const void *left, const void *right, void *context)
{
	const struct ibs_profile *ibs = context;
	const struct ibs_row *a = ibs->view->reverse ? right : left;
	const struct ibs_row *b = ibs->view->reverse ? left : right;
	int order = compare(b->metrics[ibs->rank], a->metrics[ibs->rank]);

	if (!order)
		order = compare(b->metrics[METRIC_SAMPLES], a->metrics[METRIC_SAMPLES]);
	if (!order)
		order = compare(a->address, b->address);
	if (!order)
		order = compare(a->location->id, b->location->id);
	return order ?: compare(a->task->id, b->task->id);
}

static void rank_rows(struct ibs_profile *ibs, struct ibs_stream *stream)
{
	for (size_t view = 0; view < IBS_VIEWS; view++)
		if (stream->rows[view].count)
			qsort_r(stream->rows[view].items, stream->rows[view].count,
				sizeof(struct ibs_row), by_rank, ibs);
}

int ibs_profile_load(struct ibs_profile *ibs, struct profile *profile, struct err *err)
{
	const struct recording *recording = &profile->input->recording;
	int ret;

	ibs->ops.is_op = true;
	ibs->profile = profile;
	for (size_t i = 0; i < recording->manifest.events.count; i++) {
		const struct manifest_event *event = &recording->manifest.events.items[i];
		struct ibs_stream *stream = stream_of(ibs, event);

		if (!stream || !profile->events.items[i].selected)
			continue;
		stream->recorded = true;
		stream->whole |=
			event->code == IBS_CODE_OP_ALL || event->code == IBS_CODE_FETCH_ALL;
	}
	if (!ibs->ops.recorded && !ibs->fetches.recorded)
		return fail(
			err, -ENOENT,
			"%s has no IBS samples; record IBS_OP_ALL or IBS_FETCH_ALL on an AMD CPU",
			profile->input->path);
	profile->leaves_only = true;
	ret = profile_scan(profile, take_sample, ibs, err);
	rank_rows(ibs, &ibs->ops);
	rank_rows(ibs, &ibs->fetches);
	if (ibs->undecoded)
		profile_warn(profile, "%llu IBS samples are cut short or name no instruction",
			     ibs->undecoded);
	if (ibs->untracked)
		profile_warn(
			profile,
			"%llu accesses are not among the data addresses, which stop at %d lines; "
			"narrow the report with --pid or -i",
			ibs->untracked, IBS_MAX_LINES);
	return ret;
}

static void free_stream(struct ibs_stream *stream)
{
	for (size_t view = 0; view < IBS_VIEWS; view++) {
		array_free(&stream->rows[view]);
		map_free(&stream->index[view]);
	}
	map_free(&stream->latest);
}

void ibs_profile_free(struct ibs_profile *ibs)
{
	free_stream(&ibs->ops);
	free_stream(&ibs->fetches);
}
