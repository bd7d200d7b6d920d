// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/perf_event.h>
#include <linux/pid_namespace.h>
#include <linux/timekeeping.h>
#include <asm/perf_regs.h>

#include "python.h"
#include "sample.h"
#include "stack.h"

#define MARKERS 2
#define MOST_WORDS (OPKI_MAX_DEPTH + MARKERS + OPKI_MAX_VALUES + OPKI_MAX_IBS_WORDS)

static_assert(sizeof(struct opki_sample) + MOST_WORDS * sizeof(u64) +
		      sizeof(struct opki_user_state) + OPKI_MAX_STACK_COPY <=
	      OPKI_MAX_SAMPLE);

/* A sample being written. The reader can overwrite the ring, so no size is read back from it. */
struct draft {
	struct counters *counters;
	struct pt_regs *regs;
	bool tagged; /* regs have the address and level of an earlier instruction */
	const struct perf_sample_data *ibs;
	u64 values[OPKI_MAX_VALUES];
	u64 *words;
	u32 count;
	u16 flags;
};

static bool register_is_valid(u32 number)
{
	if (number >= PERF_REG_X86_R8)
		return number <= PERF_REG_X86_R15;
	return number <= PERF_REG_X86_SS;
}

/* A 32-bit kernel has no r8 to r15. */
static u64 read_register(const struct pt_regs *regs, u32 number)
{
#define AT(name, field) [PERF_REG_X86_##name] = offsetof(struct pt_regs, field)
	static const u8 offsets[] = {
		AT(AX, ax),   AT(BX, bx),	AT(CX, cx),   AT(DX, dx),
		AT(SI, si),   AT(DI, di),	AT(BP, bp),   AT(SP, sp),
		AT(IP, ip),   AT(FLAGS, flags), AT(CS, cs),   AT(SS, ss),
#ifdef CONFIG_X86_64
		AT(R8, r8),   AT(R9, r9),	AT(R10, r10), AT(R11, r11),
		AT(R12, r12), AT(R13, r13),	AT(R14, r14), AT(R15, r15),
#endif
	};
	unsigned long value;

	if (number >= ARRAY_SIZE(offsets))
		return 0;
	memcpy(&value, (const char *)regs + offsets[number], sizeof(value));
	return number == PERF_REG_X86_CS || number == PERF_REG_X86_SS ? (u16)value : value;
}

static u32 longest_sample(const struct opki_counting *config, bool ibs)
{
	u32 words = config->depth + MARKERS + config->value_count + (ibs ? OPKI_MAX_IBS_WORDS : 0);
	u32 state = config->stack_size ? sizeof(struct opki_user_state) + config->stack_size : 0;

	return sizeof(struct opki_sample) + words * sizeof(u64) + state;
}

bool sample_config_is_valid(const struct opki_counting *config, const struct session *session)
{
	if (config->depth > OPKI_MAX_DEPTH || config->stack_size > OPKI_MAX_STACK_COPY ||
	    config->stack_size % sizeof(u64) || config->value_count > OPKI_MAX_VALUES ||
	    config->register_count > config->value_count ||
	    (config->address_end && config->address_end <= config->address_start))
		return false;
	for (u32 i = 0; i < config->register_count; i++)
		if (!register_is_valid(config->registers[i]))
			return false;
	return longest_sample(config, true) <= session->rings[OPKI_RING_SAMPLES].size;
}

bool sample_has_ring(const struct counters *counters, unsigned int cpu)
{
	return !counters->config.event_count ||
	       counters->session->rings[OPKI_RING_SAMPLES].cpu[cpu];
}

static bool is_tagged(const struct opki_event *event)
{
	return event->kind == OPKI_EVENT_IBS || event->precise;
}

/*
 * An interrupt that ends a guest's run is taken in KVM's code. As in the kernel's accounting, the
 * time is the guest's unless the host was already serving another interrupt.
 */
static bool interrupted_guest(void)
{
	return current->flags & PF_VCPU && hardirq_count() == HARDIRQ_OFFSET &&
	       !in_serving_softirq();
}

static bool is_wanted(const struct counters *counters, const struct opki_event *event,
		      struct pt_regs *regs)
{
	const struct opki_counting *config = &counters->config;
	struct opki_trace *filter = smp_load_acquire(&counters->session->trace);

	if (config->address_end &&
	    (regs->ip < config->address_start || regs->ip >= config->address_end))
		return false;
	/* IBS cannot be told to leave out either level. */
	if (is_tagged(event) && !(user_mode(regs) ? event->fields.user : event->fields.kernel))
		return false;
	return !filter || opki_trace_selects(filter);
}

/* A tagged instruction's address comes with a later stack, so those registers cannot unwind. */
static unsigned int tagged_stack(const struct draft *draft, u64 *frames, unsigned int most)
{
	struct pt_regs *interrupted = stack_nmi_regs();
	unsigned int depth = interrupted ? stack_kernel(interrupted, frames, most) : 0;

	frames[0] = draft->regs->ip;
	return max(depth, 1U);
}

static void add_frames(struct draft *draft, u64 marker, unsigned int depth)
{
	if (!depth)
		return;
	draft->words[draft->count] = marker;
	draft->count += 1 + depth;
}

/* With a copy of the stack to follow, the only user frame is the first. */
static void add_stack(struct draft *draft, struct pt_regs *user)
{
	const struct opki_counting *config = &draft->counters->config;
	unsigned int room = config->depth, depth = 0;
	u64 *frames = draft->words + 1;

	if (!user_mode(draft->regs))
		depth = draft->tagged ? tagged_stack(draft, frames, room) :
					stack_kernel(draft->regs, frames, room);
	add_frames(draft, KI_STACK_KERNEL, depth);
	room -= depth;

	frames = draft->words + draft->count + 1;
	depth = user ? stack_user(user, frames, config->stack_size ? min(room, 1U) : room) : 0;
	if (depth && user_mode(draft->regs))
		frames[0] = draft->regs->ip;
	add_frames(draft, KI_STACK_USER, depth);
	if (depth == room)
		draft->flags |= OPKI_SAMPLE_TRUNCATED;
}

/* Also for a sample that is filtered out, or the next would be charged with other tasks' work. */
static void read_values(struct draft *draft, struct counter *counter)
{
	const struct opki_counting *config = &draft->counters->config;
	u64 totals[OPKI_MAX_VALUES] = {};

	for (u32 i = 0; i < config->register_count; i++)
		draft->values[i] = read_register(draft->regs, config->registers[i]);
	/* On a hybrid CPU several events share a place, and only this core's is counting. */
	for (u32 index = 0; index < config->event_count; index++)
		if (config->events[index].flags & OPKI_EVENT_VALUE)
			totals[config->events[index].id] += counters_read(draft->counters, index);
	for (u32 i = config->register_count; i < config->value_count; i++) {
		draft->values[i] = totals[i] - counter->values[i];
		counter->values[i] = totals[i];
	}
}

/* perf's data is 32 bits of capabilities, then the registers. Returns the words added. */
static u32 add_ibs(struct draft *draft)
{
	const struct perf_raw_frag *raw = &draft->ibs->raw->frag;
	u32 registers = min_t(u32, raw->size / sizeof(u64), OPKI_MAX_IBS_WORDS - 1);
	const u32 *capabilities = raw->data;

	draft->words[draft->count] = *capabilities;
	memcpy(draft->words + draft->count + 1, capabilities + 1, registers * sizeof(u64));
	draft->count += 1 + registers;
	return 1 + registers;
}

/* Returns the length of the record. */
static u32 fill_sample(struct draft *draft, struct opki_sample *sample)
{
	const struct opki_counting *config = &draft->counters->config;
	bool guest = interrupted_guest();
	struct pt_regs *user = guest ? NULL : stack_user_regs(draft->tagged ? NULL : draft->regs);
	u32 length;

	if (guest)
		draft->flags |= OPKI_SAMPLE_GUEST;
	else if (!user_mode(draft->regs))
		draft->flags |= OPKI_SAMPLE_KERNEL;
	if (draft->tagged && draft->regs->flags & PERF_EFLAGS_EXACT)
		draft->flags |= OPKI_SAMPLE_EXACT;
	if (user && !user_64bit_mode(user))
		draft->flags |= OPKI_SAMPLE_32BIT;
	if (config->depth && !guest)
		add_stack(draft, user);
	sample->depth = draft->count;
	memcpy(draft->words + draft->count, draft->values, config->value_count * sizeof(u64));
	draft->count += config->value_count;
	sample->value_count = config->value_count;
	sample->ibs_count = draft->ibs ? add_ibs(draft) : 0;

	length = sizeof(*sample) + draft->count * sizeof(u64);
	if (user && config->stack_size) {
		length += stack_copy_user(user, (void *)(draft->words + draft->count),
					  config->stack_size);
		draft->flags |= OPKI_SAMPLE_USER_STATE;
	}
	sample->flags = draft->flags;
	return length;
}

static bool begin_record(struct session *session, struct ring_slot *slot, u32 type, u32 span)
{
	const struct rings *rings = &session->rings[OPKI_RING_SAMPLES];
	struct ring *ring = rings->cpu[smp_processor_id()];

	if (!ring)
		return false;
	if (!ring_reserve(slot, ring, rings->size, span, ktime_get_mono_fast_ns)) {
		ring_count_loss(ring);
		return false;
	}
	slot->record->type = type;
	return true;
}

static void end_record(struct session *session, const struct ring_slot *slot, u32 length)
{
	if (ring_commit(slot, session->rings[OPKI_RING_SAMPLES].size, length))
		waker_wake(&session->waker);
}

/* A task that is exiting has lost its ids in every namespace, but keeps its global ones. */
static u32 current_pid(struct pid_namespace *namespace)
{
	return namespace->level ? task_tgid_nr_ns(current, namespace) : current->tgid;
}

static void set_ids(struct ring_record *record, struct pid_namespace *namespace)
{
	record->pid = current_pid(namespace);
	record->tid = namespace->level ? task_pid_nr_ns(current, namespace) : current->pid;
}

/* Returns false if the ring was full. That loss is counted, and stands for the sample's. */
static bool send_python_frames(struct session *session)
{
	struct pythons *pythons = smp_load_acquire(&session->pythons);
	const struct python_stack *stack =
		pythons_get_frames(pythons, pythons ? current_pid(session->namespace) : 0);
	u32 size = stack ? sizeof(*stack) + stack->size : 0;
	struct ring_slot slot;
	bool has_room;

	if (!stack)
		return true;
	has_room = begin_record(session, &slot, OPKI_RECORD_PYTHON, sizeof(*slot.record) + size);
	if (has_room) {
		struct python_stack *copy = (void *)(slot.record + 1);

		set_ids(slot.record, session->namespace);
		*copy = *stack;
		memcpy(copy + 1, stack + 1, stack->size);
		end_record(session, &slot, sizeof(*slot.record) + size);
	}
	pythons_put_frames(pythons, has_room);
	return has_room;
}

void sample_take(struct counter *counter, u64 period, struct pt_regs *regs,
		 const struct perf_sample_data *data)
{
	const struct opki_event *event = counter->event;
	struct counters *counters = counter->counters;
	struct draft draft = { .counters = counters, .regs = regs, .tagged = is_tagged(event) };
	struct session *session = counters->session;
	bool ibs = event->kind == OPKI_EVENT_IBS;
	struct opki_sample *sample;
	struct ring_slot slot;

	if (counters->config.value_count)
		read_values(&draft, counter);
	if (!READ_ONCE(session->sampling) || !is_wanted(counters, event, regs) ||
	    !send_python_frames(session) ||
	    !begin_record(session, &slot, OPKI_RECORD_SAMPLE,
			  longest_sample(&counters->config, ibs)))
		return;
	sample = container_of(slot.record, struct opki_sample, h);
	set_ids(&sample->h, session->namespace);
	sample->ip = regs->ip;
	sample->period = period;
	sample->id = event->id;
	draft.words = sample->words;
	draft.ibs = ibs ? data : NULL;
	end_record(session, &slot, fill_sample(&draft, sample));
}

static void note_cpu(struct counters *counters, u32 type)
{
	struct session *session = counters->session;
	struct ring_slot slot;

	if (!counters->config.event_count || !READ_ONCE(session->sampling) ||
	    !begin_record(session, &slot, type, sizeof(*slot.record)))
		return;
	end_record(session, &slot, sizeof(*slot.record));
	/* The collector has to renew its own events on a CPU that returns. */
	waker_wake(&session->waker);
}

void sample_note_offline(void *counters)
{
	note_cpu(counters, OPKI_RECORD_CPU_OFFLINE);
}

void sample_note_online(void *counters)
{
	note_cpu(counters, OPKI_RECORD_CPU_ONLINE);
}
