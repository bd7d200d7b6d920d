// SPDX-License-Identifier: GPL-2.0-or-later
/* The samples of one of our own recordings. */
#include <fnmatch.h>

#include "analysis/profile/scan.h"
#include "recording/recording.h"
#include "recording/stream.h"

/* Start-up code puts a few frames outside main. */
#define OUTER_FRAMES 4

struct pass {
	struct scan *scan;
	struct trust trust;
	u64 lost;
	const struct location *frames[REC_MAX_DEPTH];
};

static void describe(struct profile *profile, const struct manifest *manifest)
{
	json_t *separation = manifest_detail(manifest, "separate");

	profile->host = manifest->host;
	profile->cpu_name = manifest->cpu_name;
	profile->cpu_mhz = manifest->cpu_khz / 1e3;
	profile->separation = json_is_integer(separation) ?
				      json_integer_value(separation) :
				      SEPARATE_LIBRARIES | SEPARATE_KERNEL_USERS;
	profile->trust.backend = manifest->backend;
	profile->trust.pmu = manifest->pmu[0] ? manifest->pmu : NULL;
	profile->trust.lost = manifest->lost_samples;
	for (size_t i = 0; i < manifest->events.count; i++) {
		const struct manifest_event *event = &manifest->events.items[i];

		*array_push(&profile->events) = (struct profile_event){
			.name = event->name,
			.description = event->description[0] ? event->description : NULL,
			.core = event->core[0] ? event->core : NULL,
			.count = event->period,
			.unit_mask = event->unit_mask,
			.is_time = !strcmp(event->kind, EVENT_KIND_TIMER),
			.selected = selection_has_event(profile->selection, event->name,
							event->period, event->unit_mask),
		};
	}
	profile->trust.lost_task_events = manifest->lost_task_events;
	if (manifest->lost_task_events)
		profile_warn(
			profile,
			"%llu task and mapping events were lost; record with a larger --buffer-size",
			manifest->lost_task_events);
}

int recorded_open(struct profile *profile, struct err *err)
{
	g_autofree struct recording *recording = g_new(struct recording, 1);
	int ret = recording_open(recording, profile->path, err);

	if (ret)
		return ret;
	profile->recording = g_steal_pointer(&recording);
	g_free(profile->path);
	profile->path = g_strdup(profile->recording->dir.path);
	ret = symbols_open(&profile->symbols, profile->recording, &profile->symbols_options, err);
	profile_take_trust(profile, &profile->recording->trust);
	describe(profile, &profile->recording->manifest);
	return ret;
}

bool recorded_keeps(const struct profile *profile, const struct image *program,
		    const struct image *image)
{
	json_t *wanted = profile->recording ?
				 manifest_detail(&profile->recording->manifest, "images") :
				 NULL;

	for (size_t i = 0; i < json_array_size(wanted); i++) {
		const char *path = json_string_value(json_array_get(wanted, i)) ?: "";

		if (!fnmatch(path, program->path, 0) || !fnmatch(path, image->path, 0))
			return true;
	}
	return !json_array_size(wanted);
}

/*
 * A frame-pointer walk cannot tell its end from a function that uses the register for something
 * else. The names can, unless the last frame has none.
 */
static bool ends_early(const struct profile_stack *stack)
{
	const struct symbol *last = stack->frames[stack->depth - 1]->symbol;

	if (image_is_kernel(last->image) || last->reason)
		return false;
	for (u32 i = 1; i <= min(stack->depth, (u32)OUTER_FRAMES); i++)
		if (stack->frames[stack->depth - i]->symbol->is_outermost)
			return false;
	return true;
}

static void locate_stack(struct pass *pass, const struct rec_sample *record,
			 struct profile_stack *stack)
{
	struct profile *profile = pass->scan->profile;
	const struct location *leaf = pass->frames[0];
	u32 depth;

	if (profile->leaves_only || record->h.flags & REC_SAMPLE_GUEST)
		return;
	depth = symbols_locate_stack(profile->symbols, record->h.pid, record->h.time, record->words,
				     record->depth, pass->frames);
	pass->frames[0] = leaf;
	stack->depth = max(depth, 1U);
	if (depth && !(record->h.flags & REC_SAMPLE_UNWOUND))
		stack->truncated |= ends_early(stack);
}

static int visit_sample(struct pass *pass, const struct rec_sample *record, struct err *err)
{
	struct profile *profile = pass->scan->profile;
	const struct rec_header *h = &record->h;
	struct profile_sample sample = {
		.stack = { .event = record->event,
			   .cpu = record->cpu,
			   .samples = 1,
			   .weight = record->period ?: 1,
			   .truncated = h->flags & REC_SAMPLE_TRUNCATED,
			   .depth = 1,
			   .frames = pass->frames },
		.time = h->time,
		.address = record->ip,
		.record = record,
	};
	const struct profile_task *task = profile_task(profile, h->pid, h->tid, h->time, NULL);
	const struct image *image;

	pass->frames[0] = h->flags & REC_SAMPLE_GUEST ?
				  symbols_pseudo(profile->symbols, "[guest]") :
				  symbols_locate(profile->symbols, h->pid, h->time, record->ip,
						 h->flags & REC_SAMPLE_KERNEL, false);
	image = pass->frames[0]->symbol->image;
	/* Nothing is known of its program, but it is no kernel thread. */
	if (image_is_kernel(task->program) && !image_is_kernel(image)) {
		struct profile_task in_image = *task;

		in_image.program = image;
		task = profile_intern_task(profile, &in_image);
	}
	if (!scan_wants_image(pass->scan, task->program, image))
		return 0;
	sample.stack.task = task;
	locate_stack(pass, record, &sample.stack);
	return scan_deliver(pass->scan, &sample, err);
}

static int visit_record(const struct rec_header *record, void *context, struct err *err)
{
	const struct rec_sample *sample = (const void *)record;
	struct pass *pass = context;
	const struct profile *profile = pass->scan->profile;

	if (record->type == REC_LOST)
		pass->lost += ((const struct rec_lost *)record)->count;
	if (record->type == REC_CPU && !((const struct rec_cpu *)record)->online)
		trust_warn(&pass->trust,
			   "CPU %d was offline from %.3f s, and has no samples until it returned",
			   ((const struct rec_cpu *)record)->cpu, (double)record->time / NS_PER_S);
	if (record->type != REC_SAMPLE)
		return 0;
	if (sample->event >= profile->recording->manifest.events.count) {
		trust_damage(
			&pass->trust,
			"%s has samples of an event that its manifest lacks; they are left out",
			profile->path);
		return 0;
	}
	if (!profile->events.items[sample->event].selected ||
	    !selection_has_task(profile->selection, record->pid, record->tid) ||
	    !selection_has_cpu(profile->selection, sample->cpu) ||
	    !scan_wants_address(pass->scan, sample->ip))
		return 0;
	return visit_sample(pass, sample, err);
}

int recorded_scan(struct scan *scan, struct err *err)
{
	struct profile *profile = scan->profile;
	struct pass pass = { .scan = scan };
	int ret = stream_read(&profile->recording->dir, STREAM_SAMPLES, visit_record, &pass,
			      &pass.trust, err);

	/* The stream is ahead of a manifest that was never closed. */
	profile->trust.lost = max(profile->trust.lost, pass.lost);
	profile_take_trust(profile, &pass.trust);
	trust_free(&pass.trust);
	return ret;
}
