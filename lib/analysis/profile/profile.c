// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/profile/audit.h"
#include "analysis/profile/scan.h"

_Static_assert(UNRESOLVED_KINDS <= TRUST_MAX_REASONS, "the trust counts each reason");

enum verdict {
	VERDICT_NONE,
	VERDICT_KEEP,
	VERDICT_DROP
};

int profile_open(struct profile **result, struct input *input, struct err *err)
{
	struct profile *profile = g_new0(struct profile, 1);
	int ret = 0;

	profile->input = input;
	if (input_is_ours(input))
		recorded_open(profile);
	else if (input->recording.kind == RECORDING_OPROFILE)
		ret = oprofile_open(profile, err);
	if (ret)
		profile_free(take_ptr(profile));
	*result = profile;
	return ret;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	for (size_t i = 0; i < profile->tasks.count; i++)
		g_free(profile->tasks.items[i]);
	array_free(&profile->tasks);
	array_free(&profile->events);
	stack_store_free(&profile->stacks);
	array_free(&profile->arcs);
	map_free(&profile->task_index);
	oprofile_close(profile->oprofile);
	g_free(profile);
}

bool scan_wants_image(struct scan *scan, const struct image *program, const struct image *image)
{
	u64 key = (u64)program->id << 32 | image->id;
	enum verdict verdict = map_get(&scan->verdicts, key);

	if (!verdict) {
		bool keep = selection_has_image(scan->profile->input->selection, program, image) &&
			    recorded_keeps(scan->profile, program, image);

		verdict = keep ? VERDICT_KEEP : VERDICT_DROP;
		must(map_set(&scan->verdicts, key, verdict));
	}
	return verdict == VERDICT_KEEP;
}

bool scan_wants_task(const struct scan *scan, u32 pid, u32 tid, const char *comm)
{
	struct input *input = scan->profile->input;
	bool wanted = filter_task(&input->filter, pid, tid, comm);

	input->has_task |= wanted;
	return wanted;
}

bool scan_wants_address(const struct scan *scan, u64 address)
{
	const struct selection *selection = scan->profile->input->selection;

	return !selection->last_address ||
	       (selection->first_address <= address && address <= selection->last_address);
}

int scan_deliver(struct scan *scan, const struct profile_sample *sample, struct err *err)
{
	struct trust *trust = &scan->profile->input->trust;
	const struct profile_stack *stack = &sample->stack;
	enum unresolved reason = stack->calls.frames[0]->symbol->reason;
	u64 counted = sample->selected ? stack->samples : 0;

	trust->samples += counted;
	if (stack->calls.truncated)
		trust->truncated += counted;
	if (reason) {
		trust->unresolved += counted;
		trust->unresolved_by_reason[reason] += counted;
	}
	return min(scan->visit(scan->context, sample, err), 0);
}

int profile_scan(struct profile *profile, profile_visitor *visit, void *context, struct err *err)
{
	static const enum unresolved grave[] = { UNRESOLVED_MAPPINGS_LOST,
						 UNRESOLVED_KERNEL_HIDDEN };
	struct trust *trust = &profile->input->trust;
	struct scan scan = { profile, visit, context };
	int ret = 0;

	trust->samples = trust->truncated = trust->unresolved = 0;
	for (size_t i = 0; i < profile->events.count; i++)
		profile->events.items[i].exact_samples = 0;
	memset(trust->unresolved_by_reason, 0, sizeof(trust->unresolved_by_reason));
	if (input_is_ours(profile->input))
		ret = recorded_scan(&scan, err);
	else if (profile->oprofile)
		ret = oprofile_scan(&scan, err);
	map_free(&scan.verdicts);
	trust->has_stacks = input_is_ours(profile->input) && !profile->leaves_only;
	input_trust(profile->input);
	for (size_t i = 0; i < ARRAY_SIZE(grave); i++)
		if (trust->unresolved_by_reason[grave[i]])
			profile_warn(profile, "%llu samples have no name: %s",
				     trust->unresolved_by_reason[grave[i]],
				     unresolved_text(grave[i]));
	return ret;
}

static int add_sample(void *profile, const struct profile_sample *sample, struct err *err)
{
	profile_add(profile, &sample->stack);
	return 0;
}

int profile_load(struct profile *profile, struct err *err)
{
	return profile_scan(profile, add_sample, profile, err);
}

const struct profile_event *profile_clock(const struct profile *profile)
{
	const struct profile_event *cycles = NULL;

	for (size_t i = 0; input_is_ours(profile->input) && i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.items[i];

		if (event->selected && event->is_time)
			return event;
		if (event->selected && !cycles && event_counts_cycles(event->name))
			cycles = event;
	}
	return cycles;
}

u32 profile_add_event(struct profile *profile, const char *name, bool is_time)
{
	*array_push(&profile->events) =
		(struct profile_event){ .name = name, .is_time = is_time, .selected = true };
	return profile->events.count - 1;
}

static bool same_task(const struct profile_task *a, const struct profile_task *b)
{
	return a->pid == b->pid && a->tid == b->tid && a->program == b->program &&
	       !strcmp(a->comm, b->comm);
}

const struct profile_task *profile_intern_task(struct profile *profile,
					       const struct profile_task *task)
{
	u64 key = hash_mix(hash_mix((u64)task->pid << 32 | task->tid, task->program->id),
			   g_str_hash(task->comm));
	struct profile_task *known;
	size_t size;

	for (; (known = map_get_pointer(&profile->task_index, key)); key++)
		if (same_task(known, task))
			return known;
	size = strlen(task->comm) + 1;
	known = g_malloc(sizeof(*known) + size);
	*known = *task;
	known->id = profile->tasks.count;
	known->comm = memcpy(known + 1, task->comm, size);
	*array_push(&profile->tasks) = known;
	must(map_set_pointer(&profile->task_index, key, known));
	return known;
}

const struct profile_task *profile_task(struct profile *profile, u32 pid, u32 tid, u64 time,
					const char *comm)
{
	struct profile_task task = { .pid = pid,
				     .tid = tid,
				     .program =
					     symbols_program(profile->input->symbols, pid, time) };

	comm = comm ?: symbols_task_name(profile->input->symbols, tid, time);
	comm = comm ?: symbols_task_name(profile->input->symbols, pid, time);
	task.comm = comm ?: (tid ? "[unknown]" : "swapper");
	if (!profile->last_task || !same_task(profile->last_task, &task))
		profile->last_task = profile_intern_task(profile, &task);
	return profile->last_task;
}

u32 profile_add(struct profile *profile, const struct profile_stack *stack)
{
	struct profile_event *event = &profile->events.items[stack->event];

	event->samples += stack->samples;
	event->weight += stack->weight;
	return stack_store_add(&profile->stacks, stack);
}
