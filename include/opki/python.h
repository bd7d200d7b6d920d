/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_PYTHON_H
#define OPKI_PYTHON_H

/*
 * CPython keeps its frames on the heap, so they are read at the instant of a sample, by
 * driver/capture/python.h. This is what that code is told, and what it gives to the unwinder.
 */
#include <opki/types.h>

#define PYTHON_MAX_PROCESSES 4096
#define PYTHON_MAX_THREADS 1024
#define PYTHON_MAX_FRAMES 256
/* In bytes. A longer text or line table is cut. */
#define PYTHON_MAX_NAME 256
#define PYTHON_MAX_FILE 512
#define PYTHON_MAX_LINES 4096
#define PYTHON_MAX_ITEMS 22528

/* The offsets of the fields that are read, in one release of CPython on x86-64. */
struct python_layout {
	u32 interpreter_next, interpreter_threads;
	u16 thread_next, thread_id, thread_frame;
	u8 minor; /* 11 for Python 3.11; 0 for no interpreter */
	u8 frame_previous, frame_code, frame_position, frame_owner, frame_size;
	u8 code_name, code_qualified_name, code_file, code_lines, code_first_line, code_size;
	u8 code_bytecode;
	u8 ascii_text, wide_text;
	u8 pad;
};

struct python_process {
	u64 interpreters; /* the address of the head of their list */
	u64 code_type; /* the address of PyCode_Type */
	u32 task_fs_base; /* for BPF: the offset of thread.fsbase in a task_struct */
	u32 pad;
	struct python_layout layout;
};

/* Then a struct python_frame for each frame, innermost first. */
struct python_stack {
	u32 size; /* of those items */
	u8 minor;
	u8 is_cut;
	u16 pad;
};

struct python_frame {
	u64 code; /* a hash of the code object's address and identity; 0 if the frame has none */
	/*
	 * From 3.11, one C call of the evaluator runs many frames. The last of them has an address
	 * within that call's stack frame here, and the others have 0.
	 */
	u64 anchor;
	s32 position; /* in bytes of bytecode; negative before the first instruction */
	u32 code_size; /* of the struct python_code that follows, unless one was sent lately */
};

/* Then the name, the file and the line table, and padding to a multiple of 8. */
struct python_code {
	u32 first_line;
	u16 name_size, file_size, lines_size;
	u8 name_width, file_width; /* bytes for each character */
	u32 pad;
};

#endif
