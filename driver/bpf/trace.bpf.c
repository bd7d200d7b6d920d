// SPDX-License-Identifier: GPL-2.0-or-later
/* The built-in back end's programs: one for each row of driver/capture/hooks.h. */
#include "primitives.h"

#include "driver/capture/fillers.h"

char licence[] SEC("license") = "GPL";

/* The types of parameters that no filler looks into. */
typedef int pid_t;
typedef s64 ktime_t;
typedef u32 gfp_t;
typedef u8 blk_status_t;
struct hrtimer;
struct linux_binprm;
struct pool_workqueue;

/* The context is an array of words, which a call converts to the parameters' types. */
#pragma clang diagnostic ignored "-Wint-conversion"
#define WORD(n) (void *)ctx[n]
#define WORDS_1 WORD(0)
#define WORDS_2 WORDS_1, WORD(1)
#define WORDS_3 WORDS_2, WORD(2)
#define WORDS_4 WORDS_3, WORD(3)
#define FIFTH(a, b, c, d, e, ...) e
#define WORDS_FOR(...) FIFTH(__VA_ARGS__, (WORDS_4), (WORDS_3), (WORDS_2), (WORDS_1))
#define SPREAD(...) __VA_ARGS__
#define APPLY(macro, list) macro list

#define PROGRAM(section, name, context, statement)       \
	int on_##name(context *ctx);                     \
	SEC(section) int on_##name(context *ctx)         \
	{                                                \
		const struct capture c[1] = { { ctx } }; \
		statement;                               \
		return 0;                                \
	}

#define RAW_PROGRAM(kind, name, statement, ...)                               \
	capture_inline void call_##name(const struct capture *c, __VA_ARGS__) \
	{                                                                     \
		statement;                                                    \
	}                                                                     \
	PROGRAM(kind #name, name, u64, call_##name(c, APPLY(SPREAD, WORDS_FOR(__VA_ARGS__))))

/* An untyped program loads even if its tracepoint is in a module that is not loaded. */
#define TRACEPOINT(name, types, ...) RAW_PROGRAM("raw_tp/", name, __VA_ARGS__)
#define TYPED(name, types, ...) RAW_PROGRAM("tp_btf/", name, __VA_ARGS__)
#define KPROBE(name, types, statement) PROGRAM("kprobe/" #name, name, struct pt_regs, statement)
#define ARGUMENT(n) ((n) == 0 ? ctx->di : (n) == 1 ? ctx->si : ctx->dx)
#include "driver/capture/hooks.h"

PROGRAM("perf_event", hardclock, struct pt_regs, capture_hardclock(c, ctx->cs & 3));
