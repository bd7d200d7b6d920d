// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/profile/flat.h"

#include "base/must.h"
#include "symbols/images.h"

struct builder {
	struct flat_profile *flat;
	const char *event;
	u64 samples, cost; /* of the binary */
	struct map hit_index, arc_index;
};

/* A program's name selects its libraries' samples too, but it means only the program here. */
static bool is_wanted(const struct profile *profile, const struct profile_stack *stack)
{
	const struct selection *selection = profile->input->selection;
	const struct image *image = stack->calls.frames[0]->symbol->image;

	if (image->kind != IMAGE_FILE)
		return false;
	if (selection->libraries.count)
		return true;
	if (selection->any_images.count)
		return selection_has_image(
			&(struct selection){ .any_images = selection->any_images }, image, image);
	return image == stack->task->program;
}

static bool is_same_binary(const struct image *a, const struct image *b)
{
	return a == b || (!strcmp(a->path, b->path) && !strcmp(a->build_id, b->build_id));
}

static int check_stack(struct builder *builder, const struct profile *profile,
		       const struct profile_stack *stack, struct err *err)
{
	const struct image *image = stack->calls.frames[0]->symbol->image;
	const char *event = profile->events.items[stack->event].name;
	struct flat_profile *flat = builder->flat;

	if (!flat->image || !builder->event) {
		const struct binary *binary = image_file(profile->input->symbols, image, FILE_CODE);

		if (!binary)
			return fail(
				err, -ENOENT,
				"%s is missing, or has changed since it was recorded; give --image-path or --root",
				image->path);
		flat->image = image;
		flat->is_64 = binary->is_64;
		builder->event = event;
	}
	if (!strcmp(image->path, flat->image->path) && !is_same_binary(image, flat->image))
		return fail(err, -EINVAL,
			    "two builds of %s have samples; choose one with --pid, --from or --to",
			    image->path);
	if (!is_same_binary(image, flat->image))
		return fail(err, -EINVAL,
			    "gmon.out is for one binary, and both %s and %s have samples; name one",
			    flat->image->path, image->path);
	if (strcmp(event, builder->event))
		return fail(
			err, -EINVAL,
			"gmon.out is for one event, and both %s and %s have samples; add event:NAME",
			builder->event, event);
	return 0;
}

static void add_hit(struct builder *builder, const struct location *location, u64 cost)
{
	struct flat_profile *flat = builder->flat;
	size_t index = map_get(&builder->hit_index, location->address);

	if (!index) {
		*array_push(&flat->hits) = (struct flat_hit){ location->address, location->symbol };
		index = flat->hits.count;
		must(map_set(&builder->hit_index, location->address, index));
	}
	flat->hits.items[index - 1].samples += cost;
}

static void add_arc(struct builder *builder, const struct location *caller,
		    const struct location *callee, u64 cost)
{
	struct flat_arc arc = { caller->address - caller->is_return, callee->symbol->start };
	u64 key = hash_mix(hash_mix(0, arc.call_site), arc.callee);
	struct flat_profile *flat = builder->flat;
	size_t index;

	/* Without its extent, a function has no address that gprof would know it by. */
	if (!callee->symbol->size)
		return;
	while ((index = map_get(&builder->arc_index, key)) &&
	       (flat->arcs.items[index - 1].call_site != arc.call_site ||
		flat->arcs.items[index - 1].callee != arc.callee))
		key++;
	if (!index) {
		*array_push(&flat->arcs) = arc;
		index = flat->arcs.count;
		must(map_set(&builder->arc_index, key, index));
	}
	flat->arcs.items[index - 1].samples += cost;
}

/*
 * gprof divides a function's time among its callers by these counts, so only stacks that end in the
 * binary have any. A call that goes through a library, as qsort's does, joins its two ends.
 */
static void add_stack(struct builder *builder, const struct profile *profile,
		      const struct profile_stack *stack)
{
	const struct location *callee = stack->calls.frames[0];
	u64 cost = profile_cost(profile, stack);

	if (callee->symbol->reason || g_str_has_suffix(callee->symbol->raw_name, "@plt")) {
		builder->flat->unnamed_samples += stack->samples;
		return;
	}
	builder->samples += stack->samples;
	builder->cost += cost;
	add_hit(builder, callee, cost);
	for (u32 i = 1; i < stack->calls.depth; i++) {
		const struct location *caller = stack->calls.frames[i];

		if (caller->symbol->image != callee->symbol->image)
			continue;
		if (caller->symbol != callee->symbol)
			add_arc(builder, caller, callee, cost);
		callee = caller;
	}
}

static int add_profile(struct builder *builder, const struct profile *profile, struct err *err)
{
	for (size_t i = 0; i < profile->stacks.count; i++) {
		const struct profile_stack unpacked = profile_stack(profile, i), *stack = &unpacked;
		int ret;

		if (!is_wanted(profile, stack))
			continue;
		ret = check_stack(builder, profile, stack, err);
		if (ret)
			return ret;
		add_stack(builder, profile, stack);
	}
	for (size_t i = 0; builder->flat->image && i < profile->arcs.count; i++) {
		const struct profile_arc *arc = &profile->arcs.items[i];

		if (arc->caller->symbol->image == arc->callee->symbol->image &&
		    is_same_binary(arc->callee->symbol->image, builder->flat->image))
			add_arc(builder, arc->caller, arc->callee, arc->samples);
	}
	return 0;
}

static int by_address(const void *left, const void *right)
{
	const struct flat_hit *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

/* The hits of a function are neighbours. */
static void drop_small_functions(struct flat_profile *flat, double least)
{
	struct flat_hit *hits = flat->hits.items;
	size_t kept = 0, end;

	for (size_t first = 0; first < flat->hits.count; first = end) {
		double sum = 0;

		for (end = first;
		     end < flat->hits.count && hits[end].symbol->start == hits[first].symbol->start;
		     end++)
			sum += hits[end].samples;
		while (sum >= least && first < end)
			hits[kept++] = hits[first++];
	}
	flat->hits.count = kept;
}

int flat_profile_build(struct flat_profile *flat, const summary_inputs *inputs, double threshold,
		       struct err *err)
{
	struct builder builder = { .flat = flat };
	double samples_per_cost;
	int ret = 0;

	for (size_t i = 0; !ret && i < inputs->count; i++)
		ret = add_profile(&builder, inputs->items[i].profile, err);
	map_free(&builder.hit_index);
	map_free(&builder.arc_index);
	if (ret)
		return ret;
	if (!builder.cost && flat->unnamed_samples)
		return fail(err, -ENOENT,
			    "no sampled function of %s has a symbol; install its debug package",
			    flat->image->path);
	if (!builder.cost)
		return fail(
			err, -ENOENT,
			"no sample is in that binary's own code; name a program or library that opreport -f lists");
	samples_per_cost = (double)builder.samples / builder.cost;
	array_sort(&flat->hits, by_address);
	drop_small_functions(flat, builder.cost * threshold / 100);
	if (!flat->hits.count)
		return fail(err, -ENOENT, "no function has %g %% of the samples; lower --threshold",
			    threshold);
	for (size_t i = 0; i < flat->hits.count; i++)
		flat->hits.items[i].samples *= samples_per_cost;
	for (size_t i = 0; i < flat->arcs.count; i++)
		flat->arcs.items[i].samples *= samples_per_cost;
	return 0;
}

void flat_profile_free(struct flat_profile *flat)
{
	array_free(&flat->hits);
	array_free(&flat->arcs);
}
