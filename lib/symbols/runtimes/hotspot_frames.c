// SPDX-License-Identifier: GPL-2.0-or-later
/* Steps through the frames of the JVM's interpreter, its compiled methods and its stubs. */
#include <Zydis/Zydis.h>

#include "symbols/runtimes/hotspot.h"

#define WORD 8LL
#define MAX_SEGMENT_STEPS 4096
#define FREE_SEGMENT 0xff
#define MAX_PROLOGUE_SIZE 256
#define MAX_PUSHED_WORDS 6
#define MAX_ARGUMENT_BYTES 8192
#define UNKNOWN_METHOD "[unknown Java method]"

/* By their DWARF numbers. */
enum {
	RAX = 0,
	RBX = 3,
	RBP = 6,
	RSP = 7,
	R13 = 13,
	RIP = 16
};

/* The words of an interpreted frame, from its frame pointer. */
enum {
	SLOT_CALLER_SP = -1,
	SLOT_METHOD = -3,
	SLOT_BYTECODE = -8
};

struct blob {
	u64 address;
	char name[64];
};

static const struct code_heap *find_heap(const struct jvm *jvm, u64 pc)
{
	for (u32 i = 0; i < jvm->heap_count; i++)
		if (pc >= jvm->heaps[i].start && pc < jvm->heaps[i].end)
			return &jvm->heaps[i];
	return NULL;
}

static bool find_blob(struct jvm *jvm, u64 pc, struct blob *blob)
{
	const struct code_heap *heap = find_heap(jvm, pc);
	u64 segment = heap ? (pc - heap->start) >> heap->shift : 0, block;
	u8 back = FREE_SEGMENT;

	for (int i = 0; heap && back && i < MAX_SEGMENT_STEPS; i++, segment -= back)
		if (!remote_read(&jvm->memory, heap->map + segment, &back, 1) ||
		    back == FREE_SEGMENT || back > segment)
			return false;
	if (back)
		return false;
	block = heap->start + (segment << heap->shift);
	blob->address = block + jvm->fields[BLOCK_SIZE];
	return jvm_number(jvm, block, BLOCK_USED, 1) &&
	       pc - blob->address <= (u32)jvm_int(jvm, blob->address, BLOB_SIZE) &&
	       *remote_text(&jvm->memory, jvm_pointer(jvm, blob->address, BLOB_NAME), blob->name,
			    sizeof(blob->name));
}

static bool is_interpreter(const struct blob *blob)
{
	return !strcmp(blob->name, "Interpreter");
}

static bool is_compiled(const struct blob *blob)
{
	return g_str_has_suffix(blob->name, "nmethod");
}

/* When the JVM gives up a method that is running, its callees are made to return here. */
static bool is_deoptimizer(struct jvm *jvm, u64 blob, u64 pc)
{
	return pc == jvm_place(jvm, blob, COMPILED_DEOPT, COMPILED_DEOPT_OFFSET) ||
	       pc == jvm_place(jvm, blob, COMPILED_HANDLE_DEOPT, COMPILED_HANDLE_DEOPT_OFFSET);
}

static bool is_return_address(struct jvm *jvm, u64 pc)
{
	struct blob blob;
	u8 before[5];

	if (!find_blob(jvm, pc, &blob))
		return false;
	/* The interpreter pushes its return addresses itself. */
	if (is_interpreter(&blob) || (is_compiled(&blob) && is_deoptimizer(jvm, blob.address, pc)))
		return true;
	/* A direct call, or one through a register. */
	return remote_read(&jvm->memory, pc - sizeof(before), before, sizeof(before)) &&
	       (before[0] == 0xe8 || (before[3] == 0xff && (before[4] & 0xf8) == 0xd0));
}

static bool returns_at(struct jvm *jvm, const struct machine *machine, u64 slot)
{
	u64 pc;

	return machine_read(machine, slot, &pc) && is_return_address(jvm, pc);
}

/* Generated code keeps no other register for its caller. */
static bool move_to(struct machine *machine, u64 pc, u64 sp, u64 bp)
{
	if (sp <= machine->registers[RSP])
		return false;
	machine->registers[RIP] = pc;
	machine->registers[RSP] = sp;
	machine->registers[RBP] = bp;
	machine->known = 1U << RIP | 1U << RSP | 1U << RBP;
	return true;
}

/* Leaves a frame whose return address lies just below `end`, perhaps with rbp below that. */
static bool leave(struct machine *machine, u64 end, bool has_saved_bp)
{
	u64 pc, bp = machine->registers[RBP];

	return machine_read(machine, end - WORD, &pc) &&
	       (!has_saved_bp || machine_read(machine, end - 2 * WORD, &bp)) &&
	       move_to(machine, pc, end, bp);
}

static bool add_word(struct user_stack *stack, const struct machine *machine, u64 word)
{
	return user_stack_add(stack, (struct user_frame){ word, machine->registers[RSP] });
}

static bool add_stub(struct jvm *jvm, struct user_stack *stack, const struct machine *machine,
		     const char *name)
{
	return add_word(stack, machine, runtime_name_frame(jvm->host, "java", name, "", 0));
}

/* Until a method's frame is made, r13 holds the caller's stack pointer and rbx the method. */
static enum runtime_step leave_entry(struct jvm *jvm, struct user_stack *stack,
				     struct machine *machine)
{
	const u64 *registers = machine->registers;
	u64 sp = registers[RSP], bp = registers[RBP], caller_sp = registers[R13], pc = 0, word;

	if (caller_sp - sp > MAX_ARGUMENT_BYTES)
		return STEP_DECLINED;
	if (bp >= sp && bp < caller_sp) {
		if (!machine_read(machine, bp + WORD, &pc) || !machine_read(machine, bp, &bp))
			return STEP_DECLINED;
	} else if (!machine_read(machine, sp, &pc) || !is_return_address(jvm, pc)) {
		pc = registers[RAX];
	}
	word = is_return_address(jvm, pc) ? jvm_name_method(jvm, registers[RBX], 0) : 0;
	if (!word)
		return STEP_DECLINED;
	/* With no locals, the caller's stack pointer can be the present one. */
	machine->registers[RSP] -= WORD;
	return add_word(stack, machine, word) && move_to(machine, pc, caller_sp, bp) ? STEP_TAKEN :
										       STEP_FAILED;
}

static bool leave_interpreted(struct jvm *jvm, struct user_stack *stack, struct machine *machine,
			      bool is_return)
{
	enum runtime_step entry = is_return ? STEP_DECLINED : leave_entry(jvm, stack, machine);
	u64 bp = machine->registers[RBP], method, bytecode, caller_sp, pc, word = 0;

	if (entry != STEP_DECLINED)
		return entry == STEP_TAKEN;
	if (machine->known & 1U << RBP && bp >= machine->registers[RSP] &&
	    machine_read(machine, bp + SLOT_METHOD * WORD, &method) &&
	    machine_read(machine, bp + SLOT_BYTECODE * WORD, &bytecode)) {
		s32 saved = jvm_bytecode_index(jvm, method, bytecode);
		s32 now = is_return ? -1 : jvm_bytecode_index(jvm, method, machine->registers[R13]);

		/* A native method has no bytecode. */
		if (saved >= 0 || !bytecode)
			word = jvm_name_method(jvm, method, now >= 0 ? now : saved);
	}
	if (!word) {
		add_stub(jvm, stack, machine, "Interpreter");
		return false;
	}
	return add_word(stack, machine, word) &&
	       machine_read(machine, bp + SLOT_CALLER_SP * WORD, &caller_sp) &&
	       machine_read(machine, bp + WORD, &pc) && machine_read(machine, bp, &bp) &&
	       move_to(machine, pc, caller_sp, bp);
}

/* How far the instructions from a method's entry up to pc have moved the stack pointer. */
static u64 measure_prologue(struct jvm *jvm, u64 blob, u64 code, u64 pc)
{
	u64 entry = jvm_has(jvm, COMPILED_ENTRY) ?
			    jvm_pointer(jvm, blob, COMPILED_ENTRY) :
			    code + jvm_number(jvm, blob, COMPILED_ENTRY_OFFSET, 2);
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	u64 size = pc - entry, moved = 0;
	u8 bytes[MAX_PROLOGUE_SIZE];
	ZydisDecoder decoder;

	if (size > sizeof(bytes) || !remote_read(&jvm->memory, entry, bytes, size))
		return 0;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (u64 at = 0;
	     at < size && ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes + at, size - at,
							      &instruction, operands));
	     at += instruction.length) {
		if (instruction.mnemonic == ZYDIS_MNEMONIC_PUSH)
			moved += WORD;
		else if (instruction.mnemonic == ZYDIS_MNEMONIC_SUB &&
			 operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
			 operands[0].reg.value == ZYDIS_REGISTER_RSP &&
			 operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			moved += operands[1].imm.value.u;
	}
	return moved;
}

/* An epilogue is: add rsp; pop rbp; cmp rsp, [r15 + poll]; ja; ret. Gives the frame's words, or 0.
 */
static u32 words_in_epilogue(struct jvm *jvm, u64 pc)
{
	u8 code[7];

	if (!remote_read(&jvm->memory, pc, code, sizeof(code)))
		return 0;
	if (code[0] == 0x5d)
		return 2;
	return code[0] == 0xc3 ||
	       (code[0] == 0x49 && code[1] == 0x3b && (code[2] & 0x3f) == 0x27) ||
	       (code[0] == 0x0f && (code[1] & 0xf0) == 0x80 && code[6] == 0xc3);
}

static bool leave_interrupted(struct jvm *jvm, struct machine *machine, u64 blob, u64 frame_end)
{
	u64 pc = machine->registers[RIP], sp = machine->registers[RSP];
	u64 code = jvm_place(jvm, blob, BLOB_CODE, BLOB_CODE_OFFSET);
	u32 words = words_in_epilogue(jvm, pc);

	if (words)
		return returns_at(jvm, machine, sp + (words - 1) * WORD) &&
		       leave(machine, sp + words * WORD, words == 2);
	if ((s64)(pc - code) < (s16)jvm_number(jvm, blob, BLOB_FRAME_COMPLETE, 2)) {
		u64 slot = sp + measure_prologue(jvm, blob, code, pc);
		/* With -XX:+PreserveFramePointer, rbp is saved and then changed. */
		bool bp_is_ours = machine->registers[RBP] == slot - WORD;

		return returns_at(jvm, machine, slot) && leave(machine, slot + WORD, bp_is_ours);
	}
	/* Some instructions push words for a moment, and some stubs run without the frame. */
	for (u64 pushed = 0; pushed <= MAX_PUSHED_WORDS * WORD; pushed += WORD)
		if (returns_at(jvm, machine, frame_end + pushed - WORD))
			return leave(machine, frame_end + pushed, true);
	return false;
}

static bool leave_compiled(struct jvm *jvm, struct user_stack *stack, struct machine *machine,
			   u64 blob, bool is_return)
{
	u64 pc = machine->registers[RIP], sp = machine->registers[RSP], words[JVM_MAX_INLINED];
	u64 frame_end = sp + jvm_int(jvm, blob, BLOB_FRAME_SIZE) * WORD;
	u32 count;

	if (is_return && is_deoptimizer(jvm, blob, pc))
		machine_read(machine, sp + jvm_int(jvm, blob, COMPILED_ORIGINAL_PC), &pc);
	count = jvm_name_compiled(jvm, blob, pc, is_return, words);
	if (!count && !add_stub(jvm, stack, machine, UNKNOWN_METHOD))
		return false;
	for (u32 i = 0; i < count; i++)
		if (!add_word(stack, machine, words[i]))
			return false;
	if (is_return)
		return leave(machine, frame_end, true);
	/* The glue of a method handle has no frame. */
	if (frame_end == sp)
		return returns_at(jvm, machine, sp) && leave(machine, sp + WORD, false);
	return leave_interrupted(jvm, machine, blob, frame_end);
}

static bool leave_stub(struct jvm *jvm, struct user_stack *stack, struct machine *machine,
		       const struct blob *blob, bool is_return)
{
	u64 sp = machine->registers[RSP], bp = machine->registers[RBP];
	u64 frame_end = sp + jvm_int(jvm, blob->address, BLOB_FRAME_SIZE) * WORD;
	bool is_call_stub = machine->registers[RIP] == jvm_pointer(jvm, 0, CALL_STUB_RETURN);

	if (!add_stub(jvm, stack, machine, is_call_stub ? "call_stub" : blob->name))
		return false;
	/* Adapters and dispatch stubs make no frame, and other stubs keep a frame pointer. */
	if (!is_return && returns_at(jvm, machine, sp))
		return leave(machine, sp + WORD, false);
	if (is_return && frame_end > sp)
		return leave(machine, frame_end, true);
	return machine->known & 1U << RBP && bp >= sp &&
	       (is_call_stub ||
		(bp - sp < MAX_ARGUMENT_BYTES && returns_at(jvm, machine, bp + WORD))) &&
	       (is_return || g_str_has_prefix(blob->name, "Stub") || frame_end > sp) &&
	       leave(machine, bp + 2 * WORD, true);
}

enum runtime_step jvm_step(struct jvm *jvm, struct user_stack *stack, struct machine *machine,
			   bool is_return)
{
	u64 pc = machine->registers[RIP];
	struct blob blob;
	bool has_left;

	if (!find_heap(jvm, pc))
		return STEP_DECLINED;
	if (!find_blob(jvm, pc, &blob)) {
		add_stub(jvm, stack, machine, UNKNOWN_METHOD);
		return STEP_FAILED;
	}
	if (is_interpreter(&blob))
		has_left = leave_interpreted(jvm, stack, machine, is_return);
	else if (is_compiled(&blob))
		has_left = leave_compiled(jvm, stack, machine, blob.address, is_return);
	else
		has_left = leave_stub(jvm, stack, machine, &blob, is_return);
	return has_left ? STEP_TAKEN : STEP_FAILED;
}
