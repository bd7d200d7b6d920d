// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/unwind/unwind.h"

#include "base/map.h"
#include "symbols/unwind/machine.h"

/* These bound the memory of a collection that never ends. A rule takes about 300 bytes. */
#define MAX_RULES 32768
#define EXITS_BETWEEN_SWEEPS 1024
#define KEEP_AFTER_EXIT_NS (10 * NS_PER_S)

/* The call frame information of one image. */
struct tables {
	const struct binary *binary;
	Dwarf_CFI *eh_frame;
	struct map rules; /* by offset in the file */
};

struct unwinder {
	struct symbols *symbols;
	struct history *history;
	struct map tables; /* by image */
	u32 nr_rules;
	u32 exits;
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
	struct rec_sample *sample;
	struct stack_segment chain; /* the kernel's frame-pointer walk, which can pass the copy */
	u64 first_bp;
	bool is_return;
};

static struct rule no_rule;

struct unwinder *unwinder_new(void)
{
	struct unwinder *unwinder = g_new0(struct unwinder, 1);

	unwinder->symbols = symbols_new(-1, NULL);
	unwinder->history = symbols_history(unwinder->symbols);
	return unwinder;
}

static void drop_tables(struct unwinder *unwinder)
{
	map_for_each(&unwinder->tables, slot) {
		struct tables *tables = slot->pointer;

		map_for_each(&tables->rules, rule)
			if (rule->pointer != &no_rule)
				g_free(rule->pointer);
		map_free(&tables->rules);
		dwarf_cfi_end(tables->eh_frame);
		g_free(tables);
	}
	map_free(&unwinder->tables);
	unwinder->nr_rules = 0;
}

void unwinder_free(struct unwinder *unwinder)
{
	drop_tables(unwinder);
	symbols_free(unwinder->symbols);
	g_free(unwinder);
}

void unwinder_adopt(struct unwinder *unwinder, const struct rec_mmap *mapping, int fd)
{
	image_adopt(symbols_mapped_image(unwinder->symbols, mapping), fd);
}

void unwinder_feed(struct unwinder *unwinder, const struct rec_header *task_event)
{
	symbols_feed(unwinder->symbols, task_event);
	if (task_event->type == REC_EXIT && ++unwinder->exits % EXITS_BETWEEN_SWEEPS == 0)
		history_forget(unwinder->history,
			       task_event->time - min(task_event->time, KEEP_AFTER_EXIT_NS));
}

static struct tables *tables_of(struct unwinder *unwinder, const struct image *image)
{
	struct tables *tables = map_get_pointer(&unwinder->tables, image->id);
	const struct binary *binary;

	if (tables)
		return tables;
	binary = image_file(unwinder->symbols, image, FILE_CODE);
	if (!binary)
		return NULL;
	tables = g_new0(struct tables, 1);
	tables->binary = binary;
	tables->eh_frame = dwarf_getcfi_elf(binary->elf);
	must(map_set_pointer(&unwinder->tables, image->id, tables));
	return tables;
}

/* Go, and C that was built without unwind tables, have only .debug_frame. */
static struct rule *compile(struct unwinder *unwinder, const struct image *image,
			    const struct tables *tables, u64 offset, const struct abi *abi)
{
	struct rule *rule;
	GElf_Shdr header;
	u64 address;

	if (!binary_address(tables->binary, offset, &address))
		return NULL;
	rule = rule_compile(tables->eh_frame, address, abi);
	if (!rule && binary_section(tables->binary, ".debug_frame", &header))
		rule = rule_compile(dwarf_getcfi(image_dwarf(unwinder->symbols, image)), address,
				    abi);
	return rule;
}

static const struct rule *find_rule(struct unwinder *unwinder, const struct mapping *mapping,
				    u64 address, const struct abi *abi)
{
	struct tables *tables = tables_of(unwinder, mapping->image);
	u64 offset = address - mapping->start + mapping->offset;
	struct rule *rule;

	if (!tables || tables->binary->is_64 != (abi->word_size == 8))
		return NULL;
	rule = map_get_pointer(&tables->rules, offset);
	if (!rule) {
		rule = compile(unwinder, mapping->image, tables, offset, abi) ?: &no_rule;
		must(map_set_pointer(&tables->rules, offset, rule));
		unwinder->nr_rules++;
	}
	return rule == &no_rule ? NULL : rule;
}

static bool append(struct rec_sample *sample, u64 word)
{
	if (sample->depth == REC_MAX_DEPTH)
		return false;
	sample->words[sample->depth++] = word;
	return true;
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
	for (; next < walk->chain.count; next++)
		if (!append(walk->sample, walk->chain.frames[next]))
			return ENDS_CUT;
	return ENDS_UNSURE;
}

/* For code without tables, as JIT compilers make it. */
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
	if (!rule_apply(rule, machine))
		return rule->uses_frame_pointer ? follow_chain(walk) : ENDS_CUT;
	if (!machine->registers[machine->abi->ip])
		return ENDS_WHOLE;
	/* Only a signal changes stacks, and only a leaf can have taken its return address off. */
	return rule->is_signal || machine->registers[machine->abi->sp] >= sp + walk->is_return ?
		       GOES_ON :
		       ENDS_CUT;
}

static enum ending step(struct walk *walk, bool is_leaf)
{
	const struct rec_header *h = &walk->sample->h;
	u64 ip = walk->machine.registers[walk->machine.abi->ip], inside = ip - walk->is_return;
	enum unresolved reason;
	const struct mapping *mapping =
		history_find(walk->unwinder->history, h->pid, h->time, inside, &reason);
	const struct rule *rule =
		mapping ? find_rule(walk->unwinder, mapping, inside, walk->machine.abi) : NULL;
	bool is_signal = rule && rule->is_signal;
	enum ending ending;

	if (!mapping && !is_leaf)
		return ENDS_CUT;
	/* Reports name each outer frame after the byte before it, which suits only a call. */
	if (!append(walk->sample, ip + (!is_leaf && (is_signal || !walk->is_return))) || !mapping)
		return ENDS_CUT;
	ending = rule ? step_by_rule(walk, rule) : step_by_frame_pointer(walk);
	walk->is_return = !is_signal;
	return ending;
}

/* Copies the kernel's frames, and keeps the user frames that frame pointers gave as the chain. */
static void start_walk(struct walk *walk, const struct rec_sample *raw)
{
	const struct stack stack = rec_sample_stack(raw);
	struct stack_segment kernel = stack_find(&stack, STACK_KERNEL);

	*walk->sample = *raw;
	walk->sample->depth = 0;
	if (!kernel.count && raw->h.flags & REC_SAMPLE_KERNEL)
		kernel = (struct stack_segment){ &raw->ip, 1 };
	if (kernel.count)
		append(walk->sample, stack_marker(STACK_KERNEL));
	for (u32 i = 0; i < kernel.count; i++)
		append(walk->sample, kernel.frames[i]);
	walk->chain = stack_find(&stack, STACK_USER);
	machine_start(&walk->machine, rec_sample_user_state(raw), raw->h.flags & REC_SAMPLE_32BIT);
	walk->first_bp = walk->machine.registers[walk->machine.abi->bp];
}

void unwinder_run(struct unwinder *unwinder, const struct rec_sample *raw,
		  struct rec_sample *sample)
{
	size_t rest = rec_sample_size(raw) - sizeof(*raw) - raw->depth * sizeof(u64);
	struct walk walk = { unwinder, .sample = sample };
	enum ending ending;

	if (unwinder->nr_rules > MAX_RULES)
		drop_tables(unwinder);
	start_walk(&walk, raw);
	ending = append(sample, stack_marker(STACK_USER)) ? step(&walk, true) : ENDS_CUT;
	while (ending == GOES_ON)
		ending = step(&walk, false);
	sample->h.type = REC_SAMPLE;
	if (ending != ENDS_UNSURE)
		sample->h.flags = (sample->h.flags & ~REC_SAMPLE_TRUNCATED) | REC_SAMPLE_UNWOUND;
	if (ending == ENDS_CUT)
		sample->h.flags |= REC_SAMPLE_TRUNCATED;
	memcpy(sample->words + sample->depth, rec_sample_values(raw), rest);
	sample->h.size = sizeof(*sample) + sample->depth * sizeof(u64) + rest;
}
