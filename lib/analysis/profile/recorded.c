// SPDX-License-Identifier: GPL-2.0-or-later
/* The samples of one of our own recordings. */
#include <fnmatch.h>
#include <math.h>

#include "analysis/profile/audit.h"
#include "analysis/profile/scan.h"
#include "recording/stream.h"

struct pass {
	struct scan *scan;
	u64 all_samples, lost;
	struct audit audit;
	const struct location *frames[REC_MAX_DEPTH];
};

void recorded_open(struct profile *profile)
{
	const struct manifest *manifest = &profile->input->recording.manifest;
	json_t *separation = manifest_detail(manifest, "separate");

	profile->separation = json_is_integer(separation) ?
				      json_integer_value(separation) :
				      SEPARATE_LIBRARIES | SEPARATE_KERNEL_USERS;
	profile->input->trust.lost_samples = manifest->lost_samples;
	for (size_t i = 0; i < manifest->events.count; i++) {
		const struct manifest_event *event = &manifest->events.items[i];

		*array_push(&profile->events) = (struct profile_event){
			.name = event->name,
			.description = event->description[0] ? event->description : NULL,
			.core = event->core[0] ? event->core : NULL,
			.count = event->period,
			.unit_mask = event->unit_mask,
			.is_time = !strcmp(event->kind, EVENT_KIND_TIMER),
			.is_precise = event->precise,
			.selected = selection_has_event(profile->input->selection, event->name,
							event->period, event->unit_mask),
		};
	}
}

bool recorded_keeps(const struct profile *profile, const struct image *program,
		    const struct image *image)
{
	json_t *wanted = manifest_detail(&profile->input->recording.manifest, "images");

	for (size_t i = 0; i < json_array_size(wanted); i++) {
		const char *path = json_string_value(json_array_get(wanted, i)) ?: "";

		if (!fnmatch(path, program->path, 0) || !fnmatch(path, image->path, 0))
			return true;
	}
	return !json_array_size(wanted);
}

static void locate_callers(struct pass *pass, const struct rec_sample *record,
			   struct call_stack *calls)
{
	const struct location *leaf = pass->frames[0];
	struct stack stored = rec_sample_stack(record);

	*calls = call_stack_resolve(pass->scan->profile->input->symbols, record->h.pid,
				    record->h.time, &stored, record->h.flags & REC_SAMPLE_UNWOUND,
				    pass->frames);
	pass->frames[0] = leaf;
	calls->depth = max(calls->depth, 1U);
}

static int visit_sample(struct pass *pass, const struct rec_sample *record, bool selected,
			struct err *err)
{
	struct profile *profile = pass->scan->profile;
	const struct rec_header *h = &record->h;
	struct profile_sample sample = {
		.stack = { .event = record->event,
			   .cpu = record->cpu,
			   .samples = 1,
			   .weight = record->period ?: 1,
			   .variance = pow(record->period ?: 1, 2),
			   .calls = { pass->frames, 1, h->flags & REC_SAMPLE_TRUNCATED } },
		.time = h->time,
		.address = record->ip,
		.record = record,
	};
	const struct profile_task *task = profile_task(profile, h->pid, h->tid, h->time, NULL);
	const struct image *image;

	pass->frames[0] = h->flags & REC_SAMPLE_GUEST ?
				  symbols_pseudo(profile->input->symbols, "[guest]") :
				  symbols_locate(profile->input->symbols, h->pid, h->time,
						 record->ip, h->flags & REC_SAMPLE_KERNEL, false);
	image = pass->frames[0]->symbol->image;
	/* Nothing is known of its program, but it is no kernel thread. */
	if (image_is_kernel(task->program) && !image_is_kernel(image)) {
		struct profile_task in_image = *task;

		in_image.program = image;
		task = profile_intern_task(profile, &in_image);
	}
	sample.selected = selected && scan_wants_image(pass->scan, task->program, image);
	if (!sample.selected && !profile->visits_all)
		return 0;
	sample.stack.task = task;
	profile->events.items[record->event].exact_samples +=
		sample.selected && h->flags & REC_SAMPLE_EXACT;
	if (!profile->leaves_only && !(h->flags & REC_SAMPLE_GUEST))
		locate_callers(pass, record, &sample.stack.calls);
	return scan_deliver(pass->scan, &sample, err);
}

static bool wants_task(const struct scan *scan, const struct rec_header *h)
{
	const char *comm = NULL;

	if (scan->profile->input->filter.comms.count)
		comm = profile_task(scan->profile, h->pid, h->tid, h->time, NULL)->comm;
	return scan_wants_task(scan, h->pid, h->tid, comm);
}

static int visit_record(const struct rec_header *record, void *context, struct err *err)
{
	const struct rec_sample *sample = (const void *)record;
	struct pass *pass = context;
	const struct profile *profile = pass->scan->profile;
	const struct filter *filter = &profile->input->filter;
	bool selected;

	if (record->type == REC_LOST)
		pass->lost += ((const struct rec_lost *)record)->count;
	if (record->type == REC_CPU && !((const struct rec_cpu *)record)->online)
		trust_warn(&profile->input->trust,
			   "CPU %d was offline from %.3f s, and has no samples until it returned",
			   ((const struct rec_cpu *)record)->cpu, (double)record->time / NS_PER_S);
	if (record->type != REC_SAMPLE && profile->other_records)
		profile->other_records(profile->other_context, record);
	if (record->type != REC_SAMPLE)
		return 0;
	if (sample->event >= profile->input->recording.manifest.events.count) {
		trust_damage(
			&profile->input->trust,
			"%s has samples of an event that its manifest lacks; they are left out",
			profile->input->path);
		return 0;
	}
	pass->all_samples++;
	audit_add(&pass->audit, sample);
	selected = wants_task(pass->scan, record) &&
		   profile->events.items[sample->event].selected &&
		   filter_cpu(filter, sample->cpu) && scan_wants_address(pass->scan, sample->ip);
	if (!filter_time(filter, record->time) || (!selected && !profile->visits_all))
		return 0;
	return visit_sample(pass, sample, selected, err);
}

int recorded_scan(struct scan *scan, struct err *err)
{
	struct input *input = scan->profile->input;
	struct pass pass = { .scan = scan };
	int ret;

	audit_start(&pass.audit, &input->recording.manifest);
	ret = stream_read(&input->recording.dir, STREAM_SAMPLES, visit_record, &pass, &input->trust,
			  err);
	/* The stream is ahead of a manifest that was never closed. */
	input->trust.lost_samples = max(input->trust.lost_samples, pass.lost);
	input->trust.all_samples = pass.all_samples;
	audit_finish(&pass.audit, &input->trust);
	return ret;
}
