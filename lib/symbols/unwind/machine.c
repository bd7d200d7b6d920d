// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libdw parses the call frame information. Its own unwinder would do that again for every frame of
 * every sample, so the result is kept here as a short program, and run here.
 */
#include "symbols/unwind/machine.h"

#include <dwarf.h>

#define MAX_OPS 256
#define MAX_OPERANDS 16
/* The canonical frame address, numbered as one more register. */
#define CFA MACHINE_REGISTERS

static const struct abi abi_64 = {
	.word_size = 8,
	.sp = 7,
	.bp = 6,
	.ip = 16,
	.from_sample = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16 },
};

static const struct abi abi_32 = {
	.word_size = 4,
	.sp = 4,
	.bp = 5,
	.ip = 8,
	.from_sample = { 0, 2, 1, 3, 7, 6, 4, 5, 16 }, /* ax cx dx bx sp bp si di ip */
};

struct compiler {
	struct rule_op ops[MAX_OPS];
	u16 count;
};

struct operands {
	u64 values[MAX_OPERANDS];
	int count;
};

const struct abi *abi_of(bool is_64)
{
	return is_64 ? &abi_64 : &abi_32;
}

static u64 to_word(const struct machine *machine, u64 value)
{
	return machine->abi->word_size == 8 ? value : (u32)value;
}

void machine_start(struct machine *machine, const struct rec_user_state *state, bool is_32bit)
{
	const struct abi *abi = abi_of(!is_32bit);

	*machine = (struct machine){ abi, .known = (2U << abi->ip) - 1, .stack = state->stack,
				     .stack_size = state->stack_size };
	for (int i = 0; i <= abi->ip; i++)
		machine->registers[i] = to_word(machine, state->regs[abi->from_sample[i]]);
	machine->stack_start = machine->registers[abi->sp];
}

bool machine_read(const struct machine *machine, u64 address, u64 *value)
{
	u64 offset = to_word(machine, address) - machine->stack_start;

	if (offset >= machine->stack_size || machine->stack_size - offset < machine->abi->word_size)
		return false;
	*value = 0;
	if (machine->abi->word_size == 8)
		memcpy(value, machine->stack + offset, 8);
	else
		memcpy(value, machine->stack + offset, 4);
	return true;
}

static bool emit(struct compiler *compiler, u8 code, u64 reg, s64 number)
{
	if (compiler->count == MAX_OPS || reg > CFA || number != (s32)number)
		return false;
	compiler->ops[compiler->count++] = (struct rule_op){ code, reg, number };
	return true;
}

/* DWARF has many ways to push a register or a constant. Each of the two becomes one operation. */
static bool emit_op(struct compiler *compiler, const Dwarf_Op *op)
{
	u8 code = op->atom;

	if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
		return emit(compiler, DW_OP_bregx, code - DW_OP_breg0, op->number);
	if (code == DW_OP_bregx || code == DW_OP_regx)
		return emit(compiler, DW_OP_bregx, op->number,
			    code == DW_OP_bregx ? op->number2 : 0);
	if (code == DW_OP_call_frame_cfa)
		return emit(compiler, DW_OP_bregx, CFA, 0);
	if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
		return emit(compiler, DW_OP_consts, 0, code - DW_OP_lit0);
	if (code >= DW_OP_const1u && code <= DW_OP_consts)
		return emit(compiler, DW_OP_consts, 0, op->number);
	return code == DW_OP_stack_value || (code && emit(compiler, code, 0, op->number));
}

static bool emit_expression(struct compiler *compiler, const Dwarf_Op *ops, size_t count,
			    int target)
{
	u8 last = ops[count - 1].atom;
	bool is_value = target == CFA || last == DW_OP_stack_value || last == DW_OP_regx;

	for (size_t i = 0; i < count; i++)
		if (!emit_op(compiler, &ops[i]))
			return false;
	return (is_value || emit(compiler, DW_OP_deref, 0, 0)) && emit(compiler, 0, target, 0);
}

static struct rule *finish(const struct rule *head, const struct compiler *compiler)
{
	struct rule *rule = g_malloc(sizeof(*rule) + compiler->count * sizeof(*rule->ops));

	*rule = *head;
	rule->nr_ops = compiler->count;
	memcpy(rule->ops, compiler->ops, compiler->count * sizeof(*rule->ops));
	return rule;
}

struct rule *rule_compile(Dwarf_CFI *cfi, u64 address, const struct abi *abi)
{
	__auto_free Dwarf_Frame *frame = NULL;
	struct compiler compiler = { .count = 0 };
	struct rule head = { 0 };
	Dwarf_Op room[3], *ops;
	size_t count;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) ||
	    dwarf_frame_info(frame, NULL, NULL, &head.is_signal) != abi->ip ||
	    dwarf_frame_cfa(frame, &ops, &count) || !count ||
	    !emit_expression(&compiler, ops, count, CFA))
		return NULL;
	head.uses_frame_pointer = count == 1 && compiler.ops[0].reg == abi->bp;
	for (int reg = 0; reg <= abi->ip; reg++) {
		/* An undefined register keeps its value: libdw 0.188 takes %rbx for one. */
		if (dwarf_frame_register(frame, reg, room, &ops, &count) ||
		    (count && !emit_expression(&compiler, ops, count, reg)))
			return NULL;
		head.is_outermost = reg == abi->ip && !count;
	}
	return finish(&head, &compiler);
}

struct rule *rule_of_layout(const struct abi *abi, const struct frame_layout *layout)
{
	struct compiler compiler;

	compiler.count = 0;
	emit(&compiler, DW_OP_bregx, layout->base, layout->size);
	emit(&compiler, 0, CFA, 0);
	for (int reg = 0; reg <= abi->ip; reg++) {
		if (!layout->saved[reg] && reg != abi->ip)
			continue;
		emit(&compiler, DW_OP_bregx, CFA, 0);
		emit(&compiler, DW_OP_plus_uconst, 0, layout->saved[reg] ?: -abi->word_size);
		emit(&compiler, DW_OP_deref, 0, 0);
		emit(&compiler, 0, reg, 0);
	}
	return finish(&(struct rule){ .uses_frame_pointer = layout->base == abi->bp }, &compiler);
}

struct rule *rule_of_frame_size(const struct abi *abi, s32 size)
{
	return rule_of_layout(abi, &(struct frame_layout){ .base = abi->sp, .size = size });
}

struct rule *rule_copy(const struct rule *rule)
{
	return g_memdup2(rule, sizeof(*rule) + rule->nr_ops * sizeof(*rule->ops));
}

struct rule *rule_frame_pointer(void)
{
	return rule_copy(&(struct rule){ .uses_frame_pointer = true, .is_inferred = true });
}

struct rule *rule_outermost(void)
{
	return rule_copy(&(struct rule){ .is_outermost = true });
}

static bool push(struct operands *operands, u64 value)
{
	if (operands->count == MAX_OPERANDS)
		return false;
	operands->values[operands->count++] = value;
	return true;
}

/* The operations that compilers, linkage tables and hand-written trampolines use. */
static bool combine(u8 code, u64 *left, u64 right)
{
	switch (code) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = (s64)*left >= (s64)right;
		return true;
	default:
		return false;
	}
}

static bool execute(const struct rule_op *op, const struct machine *machine, u64 cfa,
		    struct operands *operands)
{
	u64 *top = &operands->values[max(operands->count, 1) - 1];

	switch (op->code) {
	case DW_OP_bregx:
		if (op->reg == CFA)
			return push(operands, cfa);
		return machine->known & 1U << op->reg &&
		       push(operands, machine->registers[op->reg] + op->number);
	case DW_OP_consts:
		return push(operands, op->number);
	case DW_OP_plus_uconst:
		return operands->count && combine(DW_OP_plus, top, op->number);
	case DW_OP_deref:
		return operands->count && machine_read(machine, *top, top);
	case DW_OP_drop:
		return operands->count && operands->count--;
	default:
		return operands->count >= 2 && operands->count-- &&
		       combine(op->code, top - 1, *top);
	}
}

/* Runs the expression at *next, and leaves *next at its end. */
static bool evaluate(const struct rule_op **next, const struct machine *machine, u64 cfa,
		     u64 *value)
{
	struct operands operands;
	bool valid = true;

	operands.count = 0;
	for (; (*next)->code; ++*next)
		valid = valid && execute(*next, machine, cfa, &operands);
	if (!valid || !operands.count)
		return false;
	*value = to_word(machine, operands.values[operands.count - 1]);
	return true;
}

/*
 * In an epilogue the rules go on pointing at a register's slot after it has been popped. The slot
 * is then below the copy, and the register holds the caller's value already.
 */
static bool was_popped(const struct machine *machine, u64 cfa, const struct rule_op *first)
{
	return first[0].code == DW_OP_bregx && first[0].reg == CFA &&
	       first[1].code == DW_OP_plus_uconst && cfa + first[1].number < machine->stack_start;
}

bool rule_apply(const struct rule *rule, struct machine *machine)
{
	const struct abi *abi = machine->abi;
	const struct rule_op *op = rule->ops;
	struct machine caller = *machine;
	u64 cfa;

	if (!evaluate(&op, machine, 0, &cfa))
		return false;
	caller.registers[abi->sp] = cfa;
	for (op++; op < rule->ops + rule->nr_ops; op++) {
		const struct rule_op *first = op;
		u64 value;

		if (evaluate(&op, machine, cfa, &value)) {
			caller.registers[op->reg] = value;
			caller.known |= 1U << op->reg;
		} else if (op->reg == abi->ip || !was_popped(machine, cfa, first)) {
			caller.known &= ~(1U << op->reg);
		}
	}
	if (!(caller.known & 1U << abi->ip))
		return false;
	*machine = caller;
	return true;
}
