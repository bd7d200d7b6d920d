/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_RUNTIMES_RUNTIME_H
#define OPKI_SYMBOLS_RUNTIMES_RUNTIME_H

/*
 * A language's runtime whose frames can be named only while its process lives, and so by the
 * unwinder. Each has its files here and a row of RUNTIMES.
 */
#include "base/map.h"
#include "symbols/unwind/machine.h"
#include "symbols/unwind/unwind.h"

#define RUNTIMES(ROW) \
	ROW(python)   \
	ROW(hotspot)

struct user_frame {
	u64 word; /* as a stack holds it */
	u64 sp; /* 0 if not known */
	const struct image *image; /* NULL unless the code is in a file */
	u64 offset; /* in that file */
};

/* The user frames of a sample, innermost first. */
struct user_stack {
	const struct rec_sample *raw;
	bool is_cut;
	u32 count;
	struct user_frame frames[REC_MAX_DEPTH];
};

static inline bool user_stack_add(struct user_stack *stack, struct user_frame frame)
{
	if (stack->count == ARRAY_SIZE(stack->frames))
		return false;
	stack->frames[stack->count++] = frame;
	return true;
}

enum runtime_step {
	STEP_DECLINED, /* it is not this runtime's code */
	STEP_TAKEN,
	STEP_FAILED, /* the caller cannot be found */
};

/* What the unwinder gives every runtime. */
struct runtime_host {
	struct symbols *symbols;
	unwinder_output_fn *output;
	void *output_context;
	struct map named; /* the words of the frames that were sent */
	u32 era; /* a word that was given in an earlier one has to be asked for again */
	bool starts_afresh;
};

/* The word for a frame. */
u64 runtime_name_frame(struct runtime_host *host, const char *runtime, const char *function,
		       const char *file, u32 line);
/* Reports show it. It must hold no text of the process's. */
void runtime_warn(struct runtime_host *host, const char *format, ...) __printf(2, 3);

/* All but the first two may be NULL. One context serves all processes. */
struct runtime {
	void *(*open)(struct runtime_host *host);
	void (*close)(void *context);
	/* Offers the memory of a process that has mapped a runtime. True if it took the descriptor.
	 */
	bool (*adopt_memory)(void *context, const struct rec_mmap *mapping, int fd);
	/* For code that is in no file: adds its frames, and moves the machine to their caller. */
	enum runtime_step (*step)(void *context, struct user_stack *stack, struct machine *machine,
				  bool is_return);
	/* After the last step: puts in the frames that the runtime keeps elsewhere. */
	void (*amend)(void *context, struct user_stack *stack);
};

#define DECLARE_RUNTIME(name) extern const struct runtime name##_runtime;
RUNTIMES(DECLARE_RUNTIME)

/* All of them together. Each of the later functions does nothing for NULL. */
struct runtimes *runtimes_open(struct symbols *symbols, unwinder_output_fn *output, void *context);
void runtimes_close(struct runtimes *all);
/* Closes fd. */
void runtimes_adopt_memory(struct runtimes *all, const struct rec_mmap *mapping, int fd);
enum runtime_step runtimes_step(struct runtimes *all, struct user_stack *stack,
				struct machine *machine, bool is_return);
void runtimes_amend(struct runtimes *all, struct user_stack *stack);
/* Between two samples. */
void runtimes_bound_memory(struct runtimes *all);

#endif
