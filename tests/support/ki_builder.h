/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_TESTS_SUPPORT_KI_BUILDER_H
#define OPKI_TESTS_SUPPORT_KI_BUILDER_H

/*
 * Builds per-CPU ki.bin files. Each CPU's records must be added in time order. A record that is
 * returned can be altered until the next one is added for its CPU. Any failure aborts.
 */
#include "recording/ki/batch.h"

#define KI_BUILDER_TAG "0101_0000"

/* When, where and by whom. A pid of 0 stands for the tid. */
struct ki_at {
	u64 time;
	s32 cpu;
	s32 tid;
	s32 pid;
};

#define KI_AT(...) ((struct ki_at){ __VA_ARGS__ })

struct ki_builder;

/* Makes the folder, and removes any trace that an earlier builder left in it. */
struct ki_builder *ki_builder_new(const char *dir);
/* Closes each file with a sync chunk, and frees the builder. */
void ki_builder_finish(struct ki_builder *builder);
/* Writes the side file NAME.TAG. */
void ki_builder_side_file(struct ki_builder *builder, const char *name, const char *text);

/* A record of `size` bytes, zero after its header. */
void *ki_build(struct ki_builder *builder, struct ki_at at, u32 type, size_t size);
/* Uses up sequence numbers, as a full ring does. */
void ki_build_loss(struct ki_builder *builder, s32 cpu, u64 count);

/* stack ends with 0 and has its markers; it may be NULL. */
struct ki_switch *ki_build_switch(struct ki_builder *builder, struct ki_at at, const char *comm,
				  s64 state, s32 next_tid, const u64 *stack);
struct ki_hardclock *ki_build_hardclock(struct ki_builder *builder, struct ki_at at,
					s32 preempt_count, const u64 *stack);
struct ki_wakeup *ki_build_wakeup(struct ki_builder *builder, struct ki_at at, s32 target_tid,
				  s32 target_cpu);
struct ki_syscall_enter *ki_build_enter(struct ki_builder *builder, struct ki_at at, s32 nr,
					const void *appendage, size_t size);
struct ki_syscall_exit *ki_build_exit(struct ki_builder *builder, struct ki_at at, s32 nr, s64 ret,
				      const void *appendage, size_t size);
struct ki_block *ki_build_block(struct ki_builder *builder, struct ki_at at, u32 type, u32 dev,
				u64 sector, u32 bytes, u64 cmd_flags);

#endif
