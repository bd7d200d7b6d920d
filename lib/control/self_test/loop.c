// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/self_test/loop.h"

#include <stdint.h>
#include <string.h>
#include <sys/resource.h>

#include "base/units.h"

#define RATES_VARIABLE "OPKI_SELF_TEST_RATES"
#define MAX_RATE 1000000
/* Between two looks at the clock, which add some tens of instructions of their own. */
#define BATCH_ITERATIONS 500000
#define TRIAL_NS (30 * NS_PER_MS)

const char *const loop_event_names[LOOP_EVENTS] = { "instructions", "branches" };
static const u32 events_per_iteration[LOOP_EVENTS] = { 10, 1 };

/* The linker defines these two for the section that holds only the loop. */
extern const char loop_start[] __asm__("__start_opki_loop");
extern const char loop_end[] __asm__("__stop_opki_loop");

__attribute__((noinline, section("opki_loop"))) void loop_iterate(unsigned long iterations)
{
	unsigned long sum = 1;

	__asm__ volatile("1: .rept 8; add %1, %0; .endr; dec %1; jnz 1b"
			 : "+&r"(sum), "+&r"(iterations)
			 :
			 : "cc");
}

bool loop_holds(u64 address)
{
	return address >= (uintptr_t)loop_start && address < (uintptr_t)loop_end;
}

static struct loop_run thread_usage(void)
{
	struct timespec time;
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (struct loop_run){ .cpu_ns = time.tv_sec * NS_PER_S + time.tv_nsec,
				  .preemptions = usage.ru_nivcsw };
}

struct loop_run loop_run(u64 cpu_ns)
{
	struct loop_run start = thread_usage(), run = { 0 };

	while (run.cpu_ns < cpu_ns) {
		struct loop_run now;

		loop_iterate(BATCH_ITERATIONS);
		now = thread_usage();
		run.iterations += BATCH_ITERATIONS;
		run.cpu_ns = now.cpu_ns - start.cpu_ns;
		run.preemptions = now.preemptions - start.preemptions;
	}
	return run;
}

double loop_expected(const struct loop *loop, const struct loop_run *run, enum loop_event event)
{
	if (loop_is_simulated(loop))
		return (double)run->cpu_ns / NS_PER_US * loop->rates[event];
	return (double)run->iterations * events_per_iteration[event];
}

static int read_rates(struct loop *loop, struct err *err)
{
	const char *text = getenv(RATES_VARIABLE);
	__auto_free char *first = NULL;
	const char *comma;
	u64 rates[LOOP_EVENTS];

	if (!text)
		return 0;
	comma = strchrnul(text, ',');
	first = strndup(text, comma - text);
	if (!first)
		return fail_memory(err);
	if (!*comma || parse_number("rate", first, 1, MAX_RATE, &rates[0], err) ||
	    parse_number("rate", comma + 1, 1, MAX_RATE, &rates[1], err))
		return fail(
			err, -EINVAL,
			RATES_VARIABLE
			" is not INSTRUCTIONS,BRANCHES a microsecond; unset it on a real machine");
	for (int event = 0; event < LOOP_EVENTS; event++)
		loop->rates[event] = rates[event];
	return 0;
}

int loop_prepare(struct loop *loop, struct err *err)
{
	cpu_set_t one;
	int ret;

	*loop = (struct loop){ .cpu = sched_getcpu(), .run_ns = 400 * NS_PER_MS, .samples = 200 };
	ret = read_rates(loop, err);
	if (ret)
		return ret;
	/* An emulated CPU can stall for longer than a short period, and perf then skips one. */
	if (loop_is_simulated(loop)) {
		loop->run_ns = 1500 * NS_PER_MS;
		loop->samples = 20;
	}
	/* Each CPU has its own counters, and would be left with its own part of a period. */
	CPU_ZERO(&one);
	CPU_SET(loop->cpu, &one);
	if (sched_getaffinity(0, sizeof(loop->allowed), &loop->allowed) ||
	    sched_setaffinity(0, sizeof(one), &one))
		return fail_errno(err, "cannot keep the self-test on CPU %d", loop->cpu);
	loop->trial = loop_run(TRIAL_NS);
	return 0;
}
