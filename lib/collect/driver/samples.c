// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "collect/driver/samples.h"
#include "collect/python/pending.h"

#define RING_SIZE (256 << 10)
/* With stack copies, a ring holds this many samples, unless all together would pass the next. */
#define RING_STACKS 128
#define ALL_RINGS_SIZE (256 << 20)

_Static_assert(sizeof(struct opki_user_state) == sizeof(struct rec_user_state),
	       "the driver gives the registers that a sample holds");

struct sample_cursor {
	u32 cpu;
	u32 position;
	u32 lost; /* as far as ring.lost has been reported */
	u64 last_time;
	struct pending_frames frames;
};

static u32 choose_ring_size(const struct driver_counting *counting, u32 cpu_count)
{
	u64 stack = counting->config.stack_size, wanted = counting->setup->config->buffer_size;
	u32 size = RING_MIN_SIZE;

	if (!wanted)
		wanted = max((u64)RING_SIZE,
			     min(RING_STACKS * stack, (u64)ALL_RINGS_SIZE / cpu_count));
	wanted = max(wanted, OPKI_MAX_SAMPLE - OPKI_MAX_STACK_COPY + stack);
	while (size < wanted && size < RING_MAX_SIZE)
		size *= 2;
	return size;
}

int sample_reader_open(struct sample_reader *reader, const struct driver_counting *counting,
		       struct device *device, struct err *err)
{
	u32 cpu_count = device->info.cpu_count;

	reader->counting = counting;
	reader->device = device;
	reader->ibs_part = collect_ibs_part();
	reader->cursors = calloc(cpu_count, sizeof(*reader->cursors));
	reader->sample = malloc(sizeof(*reader->sample));
	if (!reader->cursors || !reader->sample)
		return fail_memory(err);
	for (u32 cpu = 0; cpu < cpu_count; cpu++)
		reader->cursors[cpu] = (struct sample_cursor){ .cpu = cpu, .last_time = now_ns() };
	return device_map_rings(device, OPKI_RING_SAMPLES, choose_ring_size(counting, cpu_count),
				err);
}

void sample_reader_close(struct sample_reader *reader)
{
	for (u32 cpu = 0; reader->cursors && cpu < reader->device->info.cpu_count; cpu++)
		free(reader->cursors[cpu].frames.stack);
	free(reader->cursors);
	free(reader->sample);
}

static int emit(struct sample_reader *reader, const struct rec_header *record, struct err *err)
{
	struct sink *sink = reader->counting->setup->sink;

	return sink->record(sink, record, err);
}

static u16 record_flags(u16 flags)
{
	return (flags & OPKI_SAMPLE_KERNEL ? REC_SAMPLE_KERNEL : 0) |
	       (flags & OPKI_SAMPLE_TRUNCATED ? REC_SAMPLE_TRUNCATED : 0) |
	       (flags & OPKI_SAMPLE_32BIT ? REC_SAMPLE_32BIT : 0) |
	       (flags & OPKI_SAMPLE_EXACT ? REC_SAMPLE_EXACT : 0) |
	       (flags & OPKI_SAMPLE_GUEST ? REC_SAMPLE_GUEST : 0);
}

static int take_sample(struct sample_reader *reader, u32 cpu, const struct opki_sample *in,
		       struct err *err)
{
	const struct driver_counting_origin *origin = &reader->counting->origins[in->id];
	struct rec_sample *out = &reader->sample->sample;
	const u64 *values = in->words + in->depth, *ibs = values + in->value_count;
	const struct opki_user_state *state = (const void *)(ibs + in->ibs_count);
	struct sample_parts parts = {
		.time = in->h.time,
		.pid = in->h.pid,
		.tid = in->h.tid,
		.ip = in->ip,
		.period = in->period,
		.event = origin->manifest_id,
		.cpu = cpu,
		.flags = record_flags(in->flags),
		.stack = { in->words, in->depth },
		.values = { values, in->value_count },
		.ibs = { ibs, in->ibs_count },
	};

	if (in->flags & OPKI_SAMPLE_USER_STATE) {
		parts.user_registers = state->regs;
		parts.user_stack = state->stack;
		parts.user_stack_size = state->stack_size;
	}
	sample_fill(reader->sample, &parts);
	pending_frames_give(&reader->cursors[cpu].frames, out);
	reader->saw_guest |= in->flags & OPKI_SAMPLE_GUEST;
	if (event_is_ibs(origin->event))
		return collect_ibs_sample(reader->counting->setup, reader->ibs_part,
					  origin->event->kind, out, &reader->samples, err);
	reader->samples++;
	return emit(reader, &out->h, err);
}

static int take_cpu(struct sample_reader *reader, u32 cpu, const struct ring_record *in,
		    struct err *err)
{
	bool online = in->type == OPKI_RECORD_CPU_ONLINE;
	struct rec_cpu change = { { REC_CPU, 0, sizeof(change), in->time }, cpu, online };

	if (!online)
		sink_warn(reader->counting->setup->sink,
			  "CPU %u went offline or slept; its samples have a gap", cpu);
	return emit(reader, &change.h, err);
}

static int count_lost(struct sample_reader *reader, struct sample_cursor *cursor, u32 total,
		      u64 time, struct err *err)
{
	struct rec_lost lost = {
		.h = { .type = REC_LOST, .size = sizeof(lost), .time = time },
		.since = min(cursor->last_time, time),
		.count = total - cursor->lost,
		.cpu = cursor->cpu,
	};

	if ((s32)(total - cursor->lost) <= 0)
		return 0;
	cursor->lost = total;
	reader->lost += lost.count;
	return emit(reader, &lost.h, err);
}

static int take_record(struct sample_reader *reader, struct sample_cursor *cursor,
		       const struct ring_record *record, struct err *err)
{
	int ret = count_lost(reader, cursor, record->lost, record->time, err);

	cursor->last_time = record->time;
	if (ret)
		return ret;
	if (record->type == OPKI_RECORD_PYTHON) {
		pending_frames_keep(&cursor->frames, record->tid, record->time, record + 1,
				    record->length - sizeof(*record));
		return 0;
	}
	if (record->type == OPKI_RECORD_SAMPLE)
		return take_sample(reader, cursor->cpu, (const struct opki_sample *)record, err);
	return take_cpu(reader, cursor->cpu, record, err);
}

/* At most a lap at a time, so that one busy CPU cannot hold up the rest. */
static int drain_cpu(struct sample_reader *reader, struct sample_cursor *cursor, u64 until,
		     struct err *err)
{
	const struct device_rings *rings = &reader->device->rings[OPKI_RING_SAMPLES];
	struct ring *ring = rings->cpu[cursor->cpu];
	u32 start = cursor->position, lost = ring_once(ring->lost);
	int ret = 0;

	while (!ret && cursor->position - start < rings->size) {
		const struct ring_record *record =
			ring_peek(ring, rings->size, ring->key, cursor->position);

		if (!record)
			break;
		if (record->time > until)
			return 0;
		ret = take_record(reader, cursor, record, err);
		cursor->position += record->span;
		ring_release(ring, cursor->position);
	}
	return ret ?: count_lost(reader, cursor, lost, now_ns(), err);
}

int sample_reader_drain(struct sample_reader *reader, u64 until, struct err *err)
{
	int ret = 0;

	for (u32 cpu = 0; !ret && reader->cursors && cpu < reader->device->info.cpu_count; cpu++)
		if (reader->device->rings[OPKI_RING_SAMPLES].cpu[cpu])
			ret = drain_cpu(reader, &reader->cursors[cpu], until, err);
	return ret;
}
