// SPDX-License-Identifier: GPL-2.0-or-later
/* perf's samples as ours: with whole stacks, and one for each member of a group that was read. */
#include "import/perf/converter.h"
#include "import/perf/events.h"
#include "recording/perf_abi.h"

#define DEFAULT_MAX_STACK 127
/* A chain may end with this marker and a cookie. A later record has the cookie and the frames. */
#define CONTEXT_USER_DEFERRED ((u64)-640)
#define MAX_WAITING_BYTES (256 << 20)

/* The samples of one stay in the kernel, which share their user stack. */
struct waiting_samples {
	u64 cookie;
	GByteArray *samples;
};

/* The kernel does not say whether it cut the chain at its limit. */
static struct stack read_chain(struct converter *converter, struct cursor chain,
			       const struct perf_event_attr *attr)
{
	struct stack stack = { converter->chain, chain.rest.size / sizeof(u64) };

	cursor_copy(chain, converter->chain, chain.rest.size);
	stack.truncated =
		stack_frame_count(&stack) >= ((u32)attr->sample_max_stack ?: DEFAULT_MAX_STACK);
	return stack;
}

static u64 cookie_of(const struct stack *stack)
{
	bool is_deferred =
		stack->count >= 2 && stack->words[stack->count - 2] == CONTEXT_USER_DEFERRED;

	return is_deferred ? stack->words[stack->count - 1] : 0;
}

static void add_user_frames(struct rec_sample *sample, struct cursor frames)
{
	u32 depth = sample->depth, wanted = frames.rest.size / sizeof(u64);
	u32 count = depth < REC_MAX_DEPTH ? min(wanted, REC_MAX_DEPTH - 1 - depth) : 0;

	if (!count || wanted >= DEFAULT_MAX_STACK)
		sample->h.flags |= REC_SAMPLE_TRUNCATED;
	if (!count || !sample_resize_section(sample, SECTION_STACK, depth + 1 + count))
		return;
	sample->words[depth] = stack_marker(STACK_USER);
	memcpy(sample->words + depth + 1, frames.rest.data, count * sizeof(u64));
}

static int write_waiting(struct converter *converter, struct waiting_samples *waiting,
			 struct cursor frames, struct err *err)
{
	const GByteArray *samples = waiting->samples;
	int ret = 0;

	for (size_t at = 0; !ret && at < samples->len;) {
		const struct rec_sample *stored = (const void *)(samples->data + at);
		struct rec_sample *sample = sample_copy_stored(converter->unwound, stored);

		at += stored->h.size;
		add_user_frames(sample, frames);
		ret = stream_write(converter->samples, &sample->h, err);
	}
	converter->waiting_bytes -= samples->len;
	g_byte_array_set_size(waiting->samples, 0);
	return ret;
}

static int keep_waiting(struct converter *converter, const struct rec_sample *sample, u64 cookie,
			struct err *err)
{
	struct waiting_samples *waiting = map_get_pointer(&converter->waiting, (u32)sample->h.tid);
	int ret = 0;

	if (!waiting) {
		waiting = g_new0(struct waiting_samples, 1);
		waiting->samples = g_byte_array_new();
		must(map_set_pointer(&converter->waiting, (u32)sample->h.tid, waiting));
	}
	if (waiting->cookie != cookie || converter->waiting_bytes > MAX_WAITING_BYTES)
		ret = write_waiting(converter, waiting, (struct cursor){ 0 }, err);
	waiting->cookie = cookie;
	g_byte_array_append(waiting->samples, (const u8 *)sample, sample->h.size);
	converter->waiting_bytes += sample->h.size;
	return ret;
}

int convert_deferred_stack(struct converter *converter, const struct perf_record *record,
			   struct err *err)
{
	struct waiting_samples *waiting = map_get_pointer(&converter->waiting, (u32)record->tid);
	struct cursor body = record->body;

	if (!waiting || waiting->cookie != cursor_u64(&body))
		return 0;
	return write_waiting(converter, waiting, cursor_split_words(&body, cursor_u64(&body)), err);
}

static int write_sample(struct converter *converter, struct rec_sample *sample,
			const struct perf_file_event *event, u64 cookie, struct err *err)
{
	int index = converter->indexes[event->number];

	if (index == EVENT_LEFT_OUT)
		return 0;
	sample->event = index;
	converter->nr_samples++;
	return cookie ? keep_waiting(converter, sample, cookie, err) :
			stream_write(converter->samples, &sample->h, err);
}

/* As in perf report, each member that has counted since the last sample gets one of its own. */
static int write_group(struct converter *converter, const struct perf_record *record,
		       const struct perf_sample *parsed, struct rec_sample *sample, u64 cookie,
		       struct err *err)
{
	/* An inherited event counts for each thread apart, under one id. */
	u32 thread = record->event->attr.inherit ? record->tid : 0;
	struct cursor counts = parsed->counts;
	int ret = 0;

	while (!ret && counts.rest.size) {
		struct cursor member = cursor_split_words(&counts, parsed->count_words);
		u64 value = cursor_u64(&member), id = cursor_u64(&member);
		const struct perf_instance *instance =
			map_get_pointer(&converter->file.instances, id);
		u64 key = hash_mix(hash_mix(0, id), thread),
		    before = map_get(&converter->counts, key);

		if (!instance || !value || value == before)
			continue;
		must(map_set(&converter->counts, key, value));
		/* A smaller count is that of a new thread with an old one's id. */
		sample->period = value > before ? value - before : value;
		ret = write_sample(converter, sample, instance->event, cookie, err);
	}
	return ret;
}

/* Without --period, a sample by frequency has a known weight only if its event is a timer. */
static u64 period_of(const struct converter *converter, const struct perf_record *record)
{
	int index = converter->indexes[record->event->number];
	const struct manifest_event *event =
		index == EVENT_LEFT_OUT ? NULL : &converter->manifest.events.items[index];

	if (record->period || !event || !event->frequency || strcmp(event->kind, EVENT_KIND_TIMER))
		return record->period;
	return NS_PER_S / event->frequency;
}

int convert_sample(struct converter *converter, const struct perf_record *record, struct err *err)
{
	struct rec_sample *sample = &converter->filled->sample;
	struct perf_sample parsed;
	struct sample_parts parts = {
		.time = record->time,
		.pid = record->pid,
		.tid = record->tid,
		.ip = record->ip,
		.period = period_of(converter, record),
		.cpu = max(record->cpu, 0),
	};
	struct stack stack;

	if (!perf_parse_sample(record, &parsed)) {
		converter->invalid++;
		return 0;
	}
	parts.flags =
		perf_sample_flags(record->header.misc) | (parsed.is_32bit ? REC_SAMPLE_32BIT : 0);
	parts.stack = read_chain(converter, parsed.chain, &record->event->attr);
	if (converter->unwinder && parsed.has_registers && parsed.stack.rest.size) {
		parts.user_registers = parsed.registers;
		parts.user_stack = parsed.stack.rest.data;
		parts.user_stack_size = parsed.stack.rest.size;
	}
	sample_fill(converter->filled, &parts);
	if (sample->h.type == REC_RAW_SAMPLE) {
		unwinder_run(converter->unwinder, sample, &converter->unwound->sample);
		sample = sample_copy_stored(converter->filled, &converter->unwound->sample);
	}
	converter->has_kernel_code |= sample->h.flags & REC_SAMPLE_KERNEL;
	converter->lacks_cpus |= record->cpu < 0;
	stack = rec_sample_stack(sample);
	perf_trace_sample(converter->trace, record, parsed.raw, &stack);
	if (parsed.counts.rest.size)
		return write_group(converter, record, &parsed, sample, cookie_of(&parts.stack),
				   err);
	return write_sample(converter, sample, record->event, cookie_of(&parts.stack), err);
}

int convert_last_samples(struct converter *converter, struct err *err)
{
	int ret = 0;

	map_for_each(&converter->waiting, slot)
		ret = ret ?: write_waiting(converter, slot->pointer, (struct cursor){ 0 }, err);
	return ret;
}

void convert_free_samples(struct converter *converter)
{
	map_for_each(&converter->waiting, slot) {
		struct waiting_samples *waiting = slot->pointer;

		g_byte_array_unref(waiting->samples);
		g_free(waiting);
	}
	map_free(&converter->waiting);
	map_free(&converter->counts);
	g_free(converter->filled);
	g_free(converter->unwound);
}
