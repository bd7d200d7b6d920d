// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/unwind/unwind.h"

#include <fnmatch.h>

#include "recording/copies.h"
#include "symbols/elf/instructions.h"
#include "symbols/resolver.h"
#include "symbols/runtimes/runtime.h"

/* These bound the memory of a collection that never ends. A rule takes about 300 bytes. */
#define MAX_SITES 32768
#define EXITS_BETWEEN_SWEEPS 256
#define KEEP_AFTER_EXIT_NS (10 * NS_PER_S)
/* The frames of start-up code, which never returns, are no larger than this. */
#define MAX_START_FRAME_WORDS 32

/* What is known of one instruction in a file. */
struct site {
	struct rule *rule;
	/* For a return address. */
	bool follows_no_call;
	bool starts_function;
};

struct unwinder {
	struct symbols *symbols;
	struct history *history;
	struct map sites; /* by image, offset and whether it is a return address */
	u32 exits;
	struct runtimes *runtimes; /* NULL if they are not read */
	struct user_stack stack; /* of the sample at hand */
};

enum ending {
	GOES_ON,
	ENDS_WHOLE,
	ENDS_CUT,
	ENDS_UNSURE, /* as a frame-pointer walk does; reports judge it by its names */
};

struct walk {
	struct unwinder *unwinder;
	struct machine machine;
	struct user_stack *stack;
	struct stack_segment chain; /* the kernel's frame-pointer walk, which can pass the copy */
	u64 first_bp;
	bool is_return; /* the machine's ip is a return address */
	bool is_inferred; /* no table said where that ip was */
	const struct image *callee; /* of the previous frame, if it was in a file */
	u64 callee_offset;
};

struct unwinder *unwinder_open(int dirfd, const struct symbols_options *options)
{
	struct unwinder *unwinder = g_new0(struct unwinder, 1);

	unwinder->symbols = symbols_new(dirfd, options);
	unwinder->history = symbols_history(unwinder->symbols);
	symbols_stay_offline(unwinder->symbols);
	return unwinder;
}

void unwinder_read_runtimes(struct unwinder *unwinder, unwinder_output_fn *output, void *context)
{
	unwinder->runtimes = runtimes_open(unwinder->symbols, output, context);
}

void unwinder_adopt_memory(struct unwinder *unwinder, const struct rec_mmap *mapping, int fd)
{
	runtimes_adopt_memory(unwinder->runtimes, mapping, fd);
}

static void drop_sites(struct unwinder *unwinder)
{
	map_for_each(&unwinder->sites, slot) {
		struct site *site = slot->pointer;

		g_free(site->rule);
		g_free(site);
	}
	map_free(&unwinder->sites);
}

/* libdw keeps every unwind table entry that it has parsed, until its source is closed. */
static void drop_tables(struct unwinder *unwinder)
{
	const struct image *image;

	drop_sites(unwinder);
	for (u32 id = 0; (image = symbols_image(unwinder->symbols, id)); id++) {
		sources_close(&state_of(image)->sources);
		state_of(image)->sources_opened = false;
	}
}

void unwinder_free(struct unwinder *unwinder)
{
	drop_sites(unwinder);
	runtimes_close(unwinder->runtimes);
	symbols_free(unwinder->symbols);
	g_free(unwinder);
}

static void forget_process(struct unwinder *unwinder, u32 pid)
{
	struct process_code *process = map_get_pointer(&unwinder->symbols->processes, pid);

	if (process) {
		map_remove(&unwinder->symbols->processes, pid);
		process_code_free(process);
	}
}

void unwinder_adopt(struct unwinder *unwinder, const struct rec_mmap *mapping, int fd)
{
	if (fnmatch(JITDUMP_PATTERN, mapping->path, 0)) {
		image_adopt(symbols_mapped_image(unwinder->symbols, mapping), fd);
		return;
	}
	forget_process(unwinder, mapping->h.pid);
	symbols_process(unwinder->symbols, mapping->h.pid)->jitdump_fd = fd;
}

static void forget_ended(struct unwinder *unwinder, u64 before)
{
	ARRAY(u32) ended = { 0 };

	history_forget(unwinder->history, before);
	map_for_each(&unwinder->symbols->processes, slot)
		if (!history_knows(unwinder->history, slot->key))
			*array_push(&ended) = slot->key;
	for (size_t i = 0; i < ended.count; i++)
		forget_process(unwinder, ended.items[i]);
	array_free(&ended);
}

void unwinder_feed(struct unwinder *unwinder, const struct rec_header *task_event)
{
	symbols_feed(unwinder->symbols, task_event);
	if (task_event->type == REC_EXIT && ++unwinder->exits % EXITS_BETWEEN_SWEEPS == 0)
		forget_ended(unwinder,
			     task_event->time - min(task_event->time, KEEP_AFTER_EXIT_NS));
}

/* NULL if the offset is not code of an ELF file that we have. */
static struct site *read_site(struct symbols *symbols, const struct image *image, u64 offset,
			      bool is_return, const struct abi *abi)
{
	struct image_state *state = image_holding(symbols, state_of(image), offset);
	struct binary *code = state->files[FILE_CODE];
	struct code_place place = { .is_return = is_return };
	struct address_range function;
	struct site *site;

	if (!code || abi_of(code->is_64) != abi || !binary_address(code, offset, &place.address))
		return NULL;
	site = g_new0(struct site, 1);
	site->rule =
		sources_find_rule(image_sources(symbols, state), &place) ?: rule_frame_pointer();
	site->follows_no_call = is_return && !binary_follows_call(code, place.address + 1) &&
				!binary_signal_trampoline(code, place.address + 1);
	site->starts_function = site->follows_no_call &&
				binary_function(code, place.address + 1, &function) &&
				function.start == place.address + 1;
	return site;
}

/* For a return address, `inside` is the last byte of its call. */
static const struct site *find_site(struct walk *walk, const struct mapping *mapping, u64 inside,
				    bool is_return)
{
	struct unwinder *unwinder = walk->unwinder;
	u64 offset = inside - mapping->start + mapping->offset;
	/* No file has code beyond a terabyte. */
	u64 key = (u64)mapping->image->id << 41 ^ offset << 1 ^ is_return;
	struct site *site;

	if (mapping->image->kind == IMAGE_ANONYMOUS)
		return NULL;
	site = map_get_pointer(&unwinder->sites, key);
	if (!site) {
		site = read_site(unwinder->symbols, mapping->image, offset, is_return,
				 walk->machine.abi);
		if (site)
			must(map_set_pointer(&unwinder->sites, key, site));
	}
	return site;
}

static const struct mapping *find_mapping(const struct walk *walk, u64 address)
{
	const struct rec_header *header = &walk->stack->raw->h;
	enum unresolved ignored;

	return history_find(walk->unwinder->history, header->pid, header->time, address, &ignored);
}

static bool append(struct rec_sample *sample, u64 word)
{
	if (sample->depth == REC_MAX_DEPTH)
		return false;
	sample->words[sample->depth++] = word;
	return true;
}

static bool add_frame(struct walk *walk, u64 word, u64 sp, const struct mapping *mapping,
		      u64 inside)
{
	struct user_frame frame = { word, sp };

	if (mapping && mapping->image->kind == IMAGE_FILE) {
		frame.image = mapping->image;
		frame.offset = inside - mapping->start + mapping->offset;
	}
	return user_stack_add(walk->stack, frame);
}

/* Where the copy runs out in a frame that the kernel's walk went through, that walk takes over. */
static enum ending follow_chain(struct walk *walk)
{
	const struct machine *machine = &walk->machine;
	u64 bp = walk->first_bp;
	u32 next = 1;

	if (!(machine->known & 1U << machine->abi->bp))
		return ENDS_CUT;
	for (; next < walk->chain.count && bp != machine->registers[machine->abi->bp]; next++)
		if (!machine_read(machine, bp, &bp))
			return ENDS_CUT;
	if (next >= walk->chain.count)
		return ENDS_CUT;
	for (; next < walk->chain.count; next++) {
		u64 ip = walk->chain.frames[next];

		if (!add_frame(walk, ip, 0, find_mapping(walk, ip - 1), ip - 1))
			return ENDS_CUT;
	}
	return ENDS_UNSURE;
}

static enum ending step_by_frame_pointer(struct walk *walk)
{
	struct machine *machine = &walk->machine;
	const struct abi *abi = machine->abi;
	u64 *registers = machine->registers, bp = registers[abi->bp], saved_bp, ip;

	if (!(machine->known & 1U << abi->bp) || bp < registers[abi->sp])
		return bp || !walk->is_return ? ENDS_CUT : ENDS_UNSURE;
	if (!machine_read(machine, bp, &saved_bp) ||
	    !machine_read(machine, bp + abi->word_size, &ip))
		return follow_chain(walk);
	registers[abi->bp] = saved_bp;
	registers[abi->ip] = ip;
	registers[abi->sp] = bp + 2 * abi->word_size;
	return GOES_ON;
}

static enum ending step_by_rule(struct walk *walk, const struct rule *rule)
{
	struct machine *machine = &walk->machine;
	u64 sp = machine->registers[machine->abi->sp];

	if (rule->is_outermost)
		return ENDS_WHOLE;
	if (!rule->nr_ops)
		return step_by_frame_pointer(walk);
	if (!rule_apply(rule, machine))
		return rule->uses_frame_pointer ? follow_chain(walk) : ENDS_CUT;
	if (!machine->registers[machine->abi->ip])
		return ENDS_WHOLE;
	/* Only a signal changes stacks, and only a leaf can have taken its return address off. */
	return rule->is_signal || machine->registers[machine->abi->sp] >= sp + walk->is_return ?
		       GOES_ON :
		       ENDS_CUT;
}

/*
 * Code that never returns cannot be followed to its return address. That is so of what calls main
 * or a thread's function, and there the nearest return address is in the outermost frame.
 */
static bool step_to_outermost(struct walk *walk)
{
	struct machine *machine = &walk->machine;
	const struct abi *abi = machine->abi;
	u64 at = machine->registers[abi->sp], word;

	for (int i = 0; i < MAX_START_FRAME_WORDS && machine_read(machine, at, &word); i++) {
		const struct mapping *mapping = find_mapping(walk, word - 1);
		const struct site *site = mapping ? find_site(walk, mapping, word - 1, true) : NULL;

		at += abi->word_size;
		if (!mapping || (site && site->follows_no_call))
			continue;
		if (!site || !site->rule->is_outermost)
			break;
		machine->registers[abi->ip] = word;
		machine->registers[abi->sp] = at;
		return true;
	}
	return false;
}

/* For code that is in no ELF file. The result is for g_free(). */
static struct rule *find_jit_rule(const struct walk *walk, const struct mapping *mapping,
				  u64 inside)
{
	const struct rec_header *header = &walk->stack->raw->h;
	const struct code_place place = { .address = inside,
					  .is_return = walk->is_return,
					  .time = header->time,
					  .mapping = mapping,
					  .machine = &walk->machine,
					  .callee = walk->callee,
					  .callee_offset = walk->callee_offset };

	return sources_find_rule(&symbols_process(walk->unwinder->symbols, header->pid)->sources, &place) ?:
		       rule_frame_pointer();
}

/*
 * A return address that no call precedes was planted, as makecontext() does to end a fiber's stack;
 * or else we have taken some other word for it.
 */
static enum ending check_return(const struct walk *walk, const struct site *site)
{
	if (!site || !site->follows_no_call || site->rule->is_outermost)
		return GOES_ON;
	if (walk->is_inferred)
		return site->starts_function ? ENDS_WHOLE : ENDS_CUT;
	return site->starts_function || site->rule->is_inferred ? ENDS_WHOLE : GOES_ON;
}

/* Returns false if the code is no runtime's that we read. */
static bool step_in_runtime(struct walk *walk, enum ending *ending)
{
	enum runtime_step step = runtimes_step(walk->unwinder->runtimes, walk->stack,
					       &walk->machine, walk->is_return);

	if (step == STEP_DECLINED)
		return false;
	walk->is_return = walk->is_inferred = true;
	walk->callee = NULL;
	*ending = step == STEP_TAKEN ? GOES_ON : ENDS_CUT;
	return true;
}

static enum ending step(struct walk *walk, bool is_leaf)
{
	u64 ip = walk->machine.registers[walk->machine.abi->ip], inside = ip - walk->is_return;
	const struct mapping *mapping = find_mapping(walk, inside);
	const struct site *site =
		mapping ? find_site(walk, mapping, inside, walk->is_return) : NULL;
	enum ending ending = check_return(walk, site);
	g_autofree struct rule *jit_rule = NULL;
	const struct rule *rule;

	if ((!mapping && !is_leaf) || ending == ENDS_CUT)
		return ENDS_CUT;
	if (mapping && !site && step_in_runtime(walk, &ending))
		return ending;
	/* Reports name each outer frame after the byte before it, which suits only a call. */
	if (!add_frame(walk, ip + (!is_leaf && (!walk->is_return || ending == ENDS_WHOLE)),
		       walk->machine.registers[walk->machine.abi->sp], mapping, inside) ||
	    !mapping)
		return ENDS_CUT;
	if (ending == ENDS_WHOLE)
		return ENDS_WHOLE;
	rule = site ? site->rule : (jit_rule = find_jit_rule(walk, mapping, inside));
	if (site && !rule->nr_ops && !rule->is_outermost && step_to_outermost(walk))
		ending = GOES_ON;
	else
		ending = step_by_rule(walk, rule);
	walk->is_return = !rule->is_signal;
	walk->is_inferred = rule->is_inferred;
	walk->callee = site ? mapping->image : NULL;
	walk->callee_offset = inside - mapping->start + mapping->offset;
	return ending;
}

static enum ending walk_user_stack(struct unwinder *unwinder, const struct rec_sample *raw)
{
	const struct stack stack = rec_sample_stack(raw);
	struct walk walk = { unwinder, .stack = &unwinder->stack,
			     .chain = stack_find(&stack, STACK_USER) };
	enum ending ending;

	walk.stack->raw = raw;
	walk.stack->count = 0;
	machine_start(&walk.machine, rec_sample_user_state(raw), raw->h.flags & REC_SAMPLE_32BIT);
	walk.first_bp = walk.machine.registers[walk.machine.abi->bp];
	for (ending = step(&walk, true); ending == GOES_ON;)
		ending = step(&walk, false);
	walk.stack->is_cut = ending != ENDS_WHOLE;
	runtimes_amend(unwinder->runtimes, walk.stack);
	return ending == ENDS_WHOLE && walk.stack->is_cut ? ENDS_CUT : ending;
}

/* Returns false if the frames do not all fit. */
static bool write_stack(struct rec_sample *sample, const struct rec_sample *raw,
			const struct user_stack *user)
{
	const struct stack stack = rec_sample_stack(raw);
	struct stack_segment kernel = stack_find(&stack, STACK_KERNEL);
	bool fits;

	sample->depth = 0;
	if (!kernel.count && raw->h.flags & REC_SAMPLE_KERNEL)
		kernel = (struct stack_segment){ &raw->ip, 1 };
	if (kernel.count)
		append(sample, stack_marker(STACK_KERNEL));
	for (u32 i = 0; i < kernel.count; i++)
		append(sample, kernel.frames[i]);
	fits = append(sample, stack_marker(STACK_USER));
	for (u32 i = 0; fits && i < user->count; i++)
		fits = append(sample, user->frames[i].word);
	/* The time goes to the function that the runtime was running, and not to its interpreter.
	 */
	if (!kernel.count && sample->ip && user->count && stack_is_named_frame(user->frames->word))
		sample->ip = user->frames->word;
	return fits;
}

void unwinder_run(struct unwinder *unwinder, const struct rec_sample *raw,
		  struct rec_sample *sample)
{
	size_t rest = rec_sample_size(raw) - sizeof(*raw) - raw->depth * sizeof(u64);
	enum ending ending;

	if (unwinder->sites.count > MAX_SITES)
		drop_tables(unwinder);
	runtimes_bound_memory(unwinder->runtimes);
	ending = walk_user_stack(unwinder, raw);
	*sample = *raw;
	if (!write_stack(sample, raw, &unwinder->stack))
		ending = ENDS_CUT;
	sample->h.type = REC_SAMPLE;
	if (ending != ENDS_UNSURE)
		sample->h.flags = (sample->h.flags & ~REC_SAMPLE_TRUNCATED) | REC_SAMPLE_UNWOUND;
	if (ending == ENDS_CUT)
		sample->h.flags |= REC_SAMPLE_TRUNCATED;
	memcpy(sample->words + sample->depth, rec_sample_values(raw), rest);
	sample->h.size = sizeof(*sample) + sample->depth * sizeof(u64) + rest;
}
