/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CAPTURE_PYTHON_H
#define OPKI_CAPTURE_PYTHON_H

/*
 * Reads the CPython frames of one thread, for the module, for BPF and for the collector. The
 * process chooses every byte that is read, so each size and loop has a bound. The loops are the
 * includer's, since BPF needs them in functions of their own:
 *
 *	if (!python_begin(walk, ...))
 *		up to PYTHON_MAX_THREADS times, while (python_seek(walk));
 *	up to PYTHON_MAX_FRAMES times, while (python_step(walk));
 *	size = python_end(walk);
 */
#include <opki/python.h>

#define python_inline static inline __attribute__((always_inline))
/* Keeps the compiler from testing a copy of a number, which BPF's verifier could not follow. */
#define python_pin(number) __asm__ volatile("" : "+r"(number))

#define PYTHON_KNOWN_THREADS 64
#define PYTHON_SENT_CODES 2048
/* Past these sizes line tables are left out, and then names too, so that every frame fits. */
#define PYTHON_ROOM_FOR_LINES 10240
#define PYTHON_ROOM_FOR_NAMES 15360
/* A code object is sent again every half second, in case that its sample was dropped. */
#define PYTHON_RESEND_SHIFT 29
#define PYTHON_CONTROL_BLOCK_SIZE 2048

/* What is the same in every release. */
#define PYTHON_OBJECT_TYPE 8
#define PYTHON_OBJECT_LENGTH 16
#define PYTHON_BYTES_DATA 32
#define PYTHON_OWNER_IS_C 3
#define PYTHON_REFERENCE_TAGS 7ULL
#define PYTHON_TEXT_WIDTH(state) ((state) >> 2 & 7)
#define PYTHON_TEXT_COMPACT 0x20
#define PYTHON_TEXT_ASCII 0x40
/* In the _PyCFrame of 3.11. In that of 3.12 the frame comes first. */
#define PYTHON_CALL_FRAME 8
#define PYTHON_CALL_PREVIOUS 16

/* One user at a time. It starts as zeros, and is kept for the next walk. */
struct python_walk {
	struct python_process process;
	u64 control_block; /* an address in the thread's, whose start is what pthread_self() gives
			    */
	u64 salt, epoch;
	u64 interpreter, thread; /* the next to look at */
	u64 frame, call;
	u64 used;
	u64 losses;
	u64 threads[PYTHON_KNOWN_THREADS];
	u32 sent[PYTHON_SENT_CODES];
	/* Any offset of a layout is within these. */
	u8 frame_bytes[264], code_bytes[264];
	struct python_stack stack;
	u8 items[PYTHON_MAX_ITEMS];
};

struct python_text {
	u64 length, hash, state;
};

/* The includer's. It never faults, and is false if the bytes cannot be read. */
python_inline bool python_read(struct python_walk *walk, void *to, u64 size, u64 from);

python_inline u64 python_word(struct python_walk *walk, u64 address)
{
	u64 word;

	return python_read(walk, &word, sizeof(word), address) ? word : 0;
}

python_inline u64 python_field(const u8 *object, u8 offset)
{
	return *(const u64 *)(object + (offset & ~7));
}

python_inline u32 python_int(const u8 *object, u8 offset)
{
	return *(const u32 *)(object + (offset & ~3));
}

python_inline u64 python_mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

python_inline u64 *python_known_thread(struct python_walk *walk)
{
	return &walk->threads[python_mix(walk->salt, walk->control_block) % PYTHON_KNOWN_THREADS];
}

/* Goes to the innermost frame of a thread state, if that is this thread's and has frames. */
python_inline bool python_enter(struct python_walk *walk, u64 thread)
{
	const struct python_layout *layout = &walk->process.layout;

	if (walk->control_block - python_word(walk, thread + layout->thread_id) >=
	    PYTHON_CONTROL_BLOCK_SIZE)
		return false;
	walk->frame = walk->call = python_word(walk, thread + layout->thread_frame);
	if (walk->call && (layout->minor == 11 || layout->minor == 12))
		walk->frame = python_word(
			walk, walk->call + (layout->minor == 11 ? PYTHON_CALL_FRAME : 0));
	return walk->frame;
}

/* The process must be in walk->process. Returns false if the thread has to be sought. */
python_inline bool python_begin(struct python_walk *walk, u32 pid, u64 control_block, u64 now)
{
	u64 known;

	walk->control_block = control_block;
	walk->salt = python_mix(walk->process.code_type, pid);
	walk->epoch = (now >> PYTHON_RESEND_SHIFT) + (walk->losses << 40);
	walk->frame = walk->thread = walk->used = 0;
	known = *python_known_thread(walk);
	if (known && python_enter(walk, known))
		return true;
	walk->interpreter = python_word(walk, walk->process.interpreters);
	return false;
}

/* Looks at one more thread state. Returns false when there is no need or no way to go on. */
python_inline bool python_seek(struct python_walk *walk)
{
	const struct python_layout *layout = &walk->process.layout;
	u64 thread = walk->thread, interpreter = walk->interpreter;

	if (!thread && interpreter) {
		walk->thread = python_word(walk, interpreter + layout->interpreter_threads);
		walk->interpreter = python_word(walk, interpreter + layout->interpreter_next);
		return true;
	}
	if (!thread || python_enter(walk, thread)) {
		*python_known_thread(walk) = thread;
		return false;
	}
	walk->thread = python_word(walk, thread + layout->thread_next);
	return true;
}

/* Returns the bytes that it added. `most` is a constant. */
python_inline u64 python_append(struct python_walk *walk, u64 from, u64 size, u64 most)
{
	u64 at = walk->used;

	python_pin(size);
	if (size > most)
		size = most;
	python_pin(at);
	if (at > PYTHON_MAX_ITEMS - most || !python_read(walk, walk->items + at, size, from))
		return 0;
	walk->used = at + size;
	return size;
}

/* Zeros if it cannot be read. */
python_inline struct python_text python_text_at(struct python_walk *walk, u8 offset)
{
	struct python_text text;

	if (python_read(walk, &text, sizeof(text),
			python_field(walk->code_bytes, offset) + PYTHON_OBJECT_LENGTH))
		return text;
	return (struct python_text){ 0 };
}

python_inline u64 python_append_text(struct python_walk *walk, u8 offset, u8 *width, u64 most)
{
	const struct python_layout *layout = &walk->process.layout;
	struct python_text text = python_text_at(walk, offset);
	u64 start = python_field(walk->code_bytes, offset) +
		    (text.state & PYTHON_TEXT_ASCII ? layout->ascii_text : layout->wide_text);

	*width = PYTHON_TEXT_WIDTH(text.state);
	return text.state & PYTHON_TEXT_COMPACT ?
		       python_append(walk, start, text.length * *width, most) :
		       0;
}

/* A code object's address is soon used again, as are those of its texts, but not their hashes. */
python_inline u64 python_identify(struct python_walk *walk, u64 code)
{
	const struct python_layout *layout = &walk->process.layout;
	const u8 *bytes = walk->code_bytes;
	struct python_text file = python_text_at(walk, layout->code_file);
	u64 key = python_mix(walk->salt, code);

	key = python_mix(key, python_text_at(walk, layout->code_name).hash);
	key = python_mix(key, file.hash + file.length);
	key = python_mix(key, python_field(bytes, layout->code_file));
	key = python_mix(key, python_field(bytes, layout->code_qualified_name));
	key = python_mix(key, python_field(bytes, layout->code_lines));
	return python_mix(key, python_int(bytes, layout->code_first_line)) | 1;
}

/* Code is freed at any time and with its process, so its names cannot wait for user space. */
python_inline void python_send_code(struct python_walk *walk, u64 key)
{
	const struct python_layout *layout = &walk->process.layout;
	u64 at = walk->used, lines = python_field(walk->code_bytes, layout->code_lines);
	u32 *sent = &walk->sent[(key >> 1) % PYTHON_SENT_CODES];
	u32 mark = python_mix(key, walk->epoch);
	struct python_code *code;

	python_pin(at);
	if (*sent == mark || at > PYTHON_ROOM_FOR_NAMES)
		return;
	code = (void *)(walk->items + at);
	*code = (struct python_code){ .first_line = python_int(walk->code_bytes,
							       layout->code_first_line) };
	walk->used = at + sizeof(*code);
	code->name_size = python_append_text(walk, layout->code_qualified_name, &code->name_width,
					     PYTHON_MAX_NAME);
	code->file_size =
		python_append_text(walk, layout->code_file, &code->file_width, PYTHON_MAX_FILE);
	if (at <= PYTHON_ROOM_FOR_LINES) {
		code->lines_size = python_append(walk, lines + PYTHON_BYTES_DATA,
						 python_word(walk, lines + PYTHON_OBJECT_LENGTH),
						 PYTHON_MAX_LINES);
		*sent = mark;
	}
	walk->used = (walk->used + 7) & ~7ULL;
}

python_inline s32 python_position(const struct python_walk *walk, u64 code)
{
	const struct python_layout *layout = &walk->process.layout;

	if (layout->minor <= 10)
		return python_int(walk->frame_bytes, layout->frame_position)
		       << (layout->minor == 10);
	return python_field(walk->frame_bytes, layout->frame_position) - code -
	       layout->code_bytecode;
}

/* Adds one frame. Returns false at the end, and leaves walk->frame set if that came too early. */
python_inline bool python_step(struct python_walk *walk)
{
	const struct python_layout *layout = &walk->process.layout;
	u64 frame = walk->frame, at = walk->used, code;
	struct python_frame *item;
	u8 owner;

	python_pin(at);
	if (!frame || at > PYTHON_MAX_ITEMS - sizeof(*item) ||
	    !python_read(walk, walk->frame_bytes, layout->frame_size, frame))
		return false;
	item = (void *)(walk->items + at);
	*item = (struct python_frame){ 0 };
	owner = walk->frame_bytes[layout->frame_owner];
	code = python_field(walk->frame_bytes, layout->frame_code) & ~PYTHON_REFERENCE_TAGS;
	if (layout->minor >= 12 && owner >= PYTHON_OWNER_IS_C) {
		/* The evaluator keeps this frame, which has no code, on the C stack. */
		item->anchor = frame;
		walk->used = at + sizeof(*item);
	} else if (python_read(walk, walk->code_bytes, layout->code_size, code) &&
		   python_field(walk->code_bytes, PYTHON_OBJECT_TYPE) == walk->process.code_type) {
		walk->used = at + sizeof(*item);
		item->code = python_identify(walk, code);
		item->position = python_position(walk, code);
		python_send_code(walk, item->code);
		item->code_size = walk->used - at - sizeof(*item);
	} else {
		return false;
	}
	if (layout->minor == 11 && owner) {
		item->anchor = walk->call;
		walk->call = python_word(walk, walk->call + PYTHON_CALL_PREVIOUS);
	}
	walk->frame = python_field(walk->frame_bytes, layout->frame_previous);
	return walk->frame;
}

/* Returns the size of walk->stack with its items, or 0 if there are no frames. */
python_inline u64 python_end(struct python_walk *walk)
{
	u64 used = walk->used;

	python_pin(used);
	if (!used || used > PYTHON_MAX_ITEMS)
		return 0;
	walk->stack = (struct python_stack){ .size = used,
					     .minor = walk->process.layout.minor,
					     .is_cut = walk->frame };
	return sizeof(walk->stack) + used;
}

/* After a stack could not be delivered: the code that it held has to be sent again. */
python_inline void python_note_loss(struct python_walk *walk)
{
	walk->losses++;
}

#ifndef __bpf__
python_inline u64 python_walk_thread(struct python_walk *walk, u32 pid, u64 control_block, u64 now)
{
	if (!python_begin(walk, pid, control_block, now))
		for (u32 i = 0; i < PYTHON_MAX_THREADS && python_seek(walk); i++)
			;
	for (u32 i = 0; i < PYTHON_MAX_FRAMES && python_step(walk); i++)
		;
	return python_end(walk);
}
#endif

#endif
