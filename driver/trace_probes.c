// SPDX-License-Identifier: GPL-2.0-or-later
/* A probe for each row of capture/hooks.h. */
#include "trace_primitives.h"

#include "capture/fillers.h"

struct folio;

/* Recent kernels call probes with preemption on, and a writer must stay on its CPU. */
#define DEFINE_PROBE(function, statement, ...)                       \
	static void __maybe_unused function(void *data, __VA_ARGS__) \
	{                                                            \
		const struct capture *c = data;                      \
                                                                     \
		preempt_disable_notrace();                           \
		statement;                                           \
		preempt_enable_notrace();                            \
	}

#define TRACEPOINT(name, types, ...) DEFINE_PROBE(on_##name, __VA_ARGS__)
#define BEFORE(name, ...) DEFINE_PROBE(on_old_##name, __VA_ARGS__)
#define CAPTURE_HOOK_HEADERS
#include "capture/hooks.h"
#undef CAPTURE_HOOK_HEADERS

/*
 * A probe is registered as a void pointer. If its type is not exactly the tracepoint's, it reads
 * the wrong arguments, or traps under control-flow integrity. So the compiler picks the probe.
 */
#define HAS_PROTOTYPE_OF(name, function)                                       \
	__builtin_types_compatible_p(typeof(check_trace_callback_type_##name), \
				     void(typeof(&(function))))

static void __maybe_unused check_prototypes(void)
{
#define TRACEPOINT(name, ...)         \
	enum {                        \
		old_##name##_fits = 0 \
	};
#include "capture/hooks.h"
	{
		/* In this inner scope, a BEFORE row hides its tracepoint's default. */
#define TRACEPOINT(name, ...)                                                 \
	static_assert(HAS_PROTOTYPE_OF(name, on_##name) || old_##name##_fits, \
		      "the tracepoint " #name " has a prototype that opki does not know");
#define BEFORE(name, ...)                                                 \
	enum {                                                            \
		old_##name##_fits = HAS_PROTOTYPE_OF(name, on_old_##name) \
	};
#include "capture/hooks.h"
	}
}

void *trace_probe(unsigned int id)
{
#define TRACEPOINT(name, ...)                                             \
	if (id == TRACEPOINT_##name && HAS_PROTOTYPE_OF(name, on_##name)) \
		return on_##name;
#define BEFORE(name, ...)                                                     \
	if (id == TRACEPOINT_##name && HAS_PROTOTYPE_OF(name, on_old_##name)) \
		return on_old_##name;
#include "capture/hooks.h"
	return NULL;
}

void trace_on_kprobe(const struct capture *c, unsigned int id, struct pt_regs *regs)
{
	switch (id) {
#define KPROBE(name, types, statement) \
	case KPROBE_##name:            \
		(statement);           \
		break;
#define ARGUMENT(n) regs_get_kernel_argument(regs, n)
#include "capture/hooks.h"
	}
}

void trace_on_hardclock(const struct capture *c, struct pt_regs *regs)
{
	const struct capture interrupted = { c->state, c->host, regs };

	capture_hardclock(&interrupted, user_mode(regs));
}

bool trace_follows_current(const struct capture *c)
{
	return current_is_chosen(c);
}
