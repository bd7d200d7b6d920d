// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/unwind/emulate.h"

#include "base/map.h"
#include "symbols/elf/instructions.h"

#define MAX_INSTRUCTIONS 3000
#define MAX_BRANCHES 64
#define MAX_PUSHES 16
#define MAX_FRAME_SIZE (1 << 28)
#define MAX_BARE_CALLS 4
#define MAX_NESTING 8
#define NO_CALL G_MININT64
#define CALL_DIRECT_SIZE 5

/* An address on the stack, from the value that a register had where we started. */
struct pointer {
	enum {
		UNKNOWN,
		FROM_SP,
		FROM_BP
	} base;
	s64 offset;
};

struct path {
	u64 address;
	struct pointer sp, bp;
	struct pointer saved[MACHINE_REGISTERS]; /* where each register is popped from */
	/* What this path pushes is not on the stack yet, so popping it restores nothing. */
	struct pointer pushes[MAX_PUSHES];
	int push_count;
	s64 highest_call; /* the highest sp, from the first one, at which it makes a call */
	u64 callees[MAX_BARE_CALLS]; /* of the calls made there; 0 for one that is not known */
	int callee_count;
};

struct emulation {
	const struct binary *code;
	const struct abi *abi;
	struct path branches[MAX_BRANCHES]; /* yet to be followed */
	int branch_count;
	struct map seen;
	int *budget; /* of instructions, which nested emulations share */
	int nesting; /* above 0, we only ask whether a function returns */
};

static ZydisRegister widest(ZydisRegister reg)
{
	return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
}

static ZydisRegister register_of(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? widest(operand->reg.value) :
							      ZYDIS_REGISTER_NONE;
}

/* The DWARF number of a register that a function must preserve, or -1. */
static int preserved_number(const struct abi *abi, ZydisRegister reg)
{
	if (reg == ZYDIS_REGISTER_RBX)
		return 3;
	if (reg == ZYDIS_REGISTER_RBP)
		return abi->bp;
	if (abi->word_size == 4)
		return reg == ZYDIS_REGISTER_RSI ? 6 : reg == ZYDIS_REGISTER_RDI ? 7 : -1;
	return reg >= ZYDIS_REGISTER_R12 && reg <= ZYDIS_REGISTER_R15 ?
		       (int)(12 + reg - ZYDIS_REGISTER_R12) :
		       -1;
}

static struct pointer *tracked(struct path *path, ZydisRegister reg)
{
	return reg == ZYDIS_REGISTER_RSP ? &path->sp : reg == ZYDIS_REGISTER_RBP ? &path->bp : NULL;
}

static struct pointer value_of(struct path *path, ZydisRegister reg, s64 addend)
{
	const struct pointer *pointer = tracked(path, reg);

	return pointer ? (struct pointer){ pointer->base, pointer->offset + addend } :
			 (struct pointer){ UNKNOWN };
}

static void push(const struct abi *abi, struct path *path)
{
	path->sp.offset -= abi->word_size;
	if (path->push_count < MAX_PUSHES)
		path->pushes[path->push_count++] = path->sp;
}

static void pop(const struct abi *abi, struct path *path, ZydisRegister reg)
{
	int number = preserved_number(abi, reg);
	bool was_pushed = false;

	for (int i = 0; i < path->push_count; i++)
		was_pushed |= path->pushes[i].base == path->sp.base &&
			      path->pushes[i].offset == path->sp.offset;
	if (number >= 0)
		path->saved[number] = was_pushed ? (struct pointer){ UNKNOWN } : path->sp;
	path->sp.offset += abi->word_size;
	if (tracked(path, reg))
		tracked(path, reg)->base = UNKNOWN;
}

/* The instructions with which compilers set the stack pointer or the frame pointer. */
static bool move_pointer(struct path *path, const struct decoded *decoded)
{
	const ZydisDecodedOperand *from = &decoded->operands[1];
	struct pointer *to = tracked(path, register_of(decoded->operands));
	ZydisMnemonic mnemonic = decoded->info.mnemonic;

	if (!to || decoded->info.operand_count_visible != 2)
		return false;
	if (mnemonic == ZYDIS_MNEMONIC_MOV)
		*to = value_of(path, register_of(from), 0);
	else if (mnemonic == ZYDIS_MNEMONIC_LEA && !from->mem.index)
		*to = value_of(path, widest(from->mem.base), from->mem.disp.value);
	else if (mnemonic == ZYDIS_MNEMONIC_ADD && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		to->offset += from->imm.value.s;
	else if (mnemonic == ZYDIS_MNEMONIC_SUB && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		to->offset -= from->imm.value.s;
	else
		return false;
	return true;
}

static void forget_written(struct path *path, const struct decoded *decoded)
{
	for (int i = 0; i < decoded->info.operand_count; i++) {
		struct pointer *written = tracked(path, register_of(&decoded->operands[i]));

		if (written && decoded->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			written->base = UNKNOWN;
	}
}

static void note_call(struct path *path, u64 callee)
{
	if (path->sp.base != FROM_SP || path->sp.offset < path->highest_call)
		return;
	if (path->sp.offset > path->highest_call)
		path->callee_count = 0;
	path->highest_call = path->sp.offset;
	if (path->callee_count < MAX_BARE_CALLS)
		path->callees[path->callee_count++] = callee;
}

static void call(const struct emulation *emulation, struct path *path,
		 const struct decoded *decoded)
{
	u64 target = 0;

	/* 32-bit code learns its own address by calling the next instruction. */
	if (decoded_target(decoded, &target) && target == decoded->next)
		push(emulation->abi, path);
	else
		note_call(path, target);
}

static void execute(const struct emulation *emulation, struct path *path,
		    const struct decoded *decoded)
{
	switch (decoded->info.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		push(emulation->abi, path);
		break;
	case ZYDIS_MNEMONIC_POP:
		pop(emulation->abi, path, register_of(decoded->operands));
		break;
	case ZYDIS_MNEMONIC_LEAVE:
		path->sp = path->bp;
		pop(emulation->abi, path, ZYDIS_REGISTER_RBP);
		break;
	case ZYDIS_MNEMONIC_CALL:
		call(emulation, path, decoded);
		break;
	default:
		if (!move_pointer(path, decoded))
			forget_written(path, decoded);
	}
}

/* A jump through one fixed word is a tail call. Other indirect jumps may stay in the function. */
static bool leaves_function(const struct decoded *decoded)
{
	const ZydisDecodedOperand *operand = decoded->operands;

	return decoded->info.mnemonic == ZYDIS_MNEMONIC_RET ||
	       (decoded->info.mnemonic == ZYDIS_MNEMONIC_JMP &&
		operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		operand->mem.base == ZYDIS_REGISTER_RIP);
}

/* Returns whether the path reached a return. */
static bool follow(struct emulation *emulation, struct path *path)
{
	struct decoded decoded;
	u64 target;

	while ((*emulation->budget)-- > 0 &&
	       binary_decode(emulation->code, path->address, &decoded)) {
		u64 state = hash_mix(hash_mix(path->address, path->sp.base),
				     path->sp.base ? path->sp.offset : 0);

		if (map_get(&emulation->seen, state))
			return false;
		must(map_set(&emulation->seen, state, true));
		if (leaves_function(&decoded))
			return !emulation->nesting || decoded.info.mnemonic == ZYDIS_MNEMONIC_RET;
		execute(emulation, path, &decoded);
		if (decoded.info.mnemonic != ZYDIS_MNEMONIC_CALL &&
		    decoded_target(&decoded, &target)) {
			path->address = target;
			if (!decoded_falls_through(&decoded))
				continue;
			if (emulation->branch_count < MAX_BRANCHES)
				emulation->branches[emulation->branch_count++] = *path;
		}
		if (!decoded_falls_through(&decoded))
			return false;
		path->address = decoded.next;
	}
	return false;
}

static bool emulate(const struct binary *code, u64 address, bool is_return, int nesting,
		    int *budget, struct frame_layout *layout);

/*
 * After a call that never returns, a path runs on into the next function and returns from that. It
 * then seems to have made the call with no frame of its own. Compilers really do that only for a
 * callee in the same file, and so we can see whether that callee returns.
 */
static bool has_run_on(const struct emulation *emulation, const struct path *path)
{
	struct frame_layout layout;

	if (path->sp.base != FROM_SP || path->sp.offset > path->highest_call)
		return false;
	if (path->sp.offset < path->highest_call || emulation->nesting == MAX_NESTING)
		return true;
	for (int i = 0; i < path->callee_count; i++)
		if (!path->callees[i] ||
		    !emulate(emulation->code, path->callees[i], false, emulation->nesting + 1,
			     emulation->budget, &layout))
			return true;
	return false;
}

static bool describe(const struct abi *abi, const struct path *path, struct frame_layout *layout)
{
	const struct pointer *top = &path->sp;

	if (!top->base || top->offset < 0 || top->offset > MAX_FRAME_SIZE)
		return false;
	*layout = (struct frame_layout){ .base = top->base == FROM_SP ? abi->sp : abi->bp,
					 .size = top->offset + abi->word_size };
	for (int reg = 0; reg < MACHINE_REGISTERS; reg++)
		if (path->saved[reg].base == top->base &&
		    llabs(path->saved[reg].offset) <= MAX_FRAME_SIZE)
			layout->saved[reg] = path->saved[reg].offset - layout->size;
	return true;
}

static u64 callee_before(const struct binary *code, u64 address)
{
	struct decoded decoded;
	u64 target;

	return binary_decode(code, address - CALL_DIRECT_SIZE, &decoded) &&
			       decoded.next == address &&
			       decoded.info.mnemonic == ZYDIS_MNEMONIC_CALL &&
			       decoded_target(&decoded, &target) ?
		       target :
		       0;
}

static bool emulate(const struct binary *code, u64 address, bool is_return, int nesting,
		    int *budget, struct frame_layout *layout)
{
	g_autofree struct emulation *emulation = g_new0(struct emulation, 1);
	struct path *first = &emulation->branches[emulation->branch_count++];
	bool found = false;

	emulation->code = code;
	emulation->abi = abi_of(code->is_64);
	emulation->budget = budget;
	emulation->nesting = nesting;
	*first = (struct path){ address, { FROM_SP }, { FROM_BP }, .highest_call = NO_CALL };
	if (is_return)
		note_call(first, callee_before(code, address));
	while (!found && emulation->branch_count) {
		struct path path = emulation->branches[--emulation->branch_count];

		found = follow(emulation, &path) && describe(emulation->abi, &path, layout) &&
			!has_run_on(emulation, &path);
	}
	map_free(&emulation->seen);
	return found;
}

bool emulate_to_return(const struct binary *code, u64 address, bool is_return,
		       struct frame_layout *layout)
{
	int budget = MAX_INSTRUCTIONS;

	return emulate(code, address, is_return, 0, &budget, layout);
}
