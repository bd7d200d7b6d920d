// SPDX-License-Identifier: GPL-2.0-or-later
/* What the self-test expects of a real PMU, which no simulator can confirm. */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "control/self_test/checks.h"
#include "tests/unit/unit.h"

struct steps {
	u64 instructions;
	u64 backward_branches;
};

/* Single-steps a child through the loop. Returns false if ptrace is not allowed. */
static bool step_through(unsigned long iterations, struct steps *steps)
{
	struct user_regs_struct regs;
	pid_t child = fork();
	u64 last = 0;
	int status;

	REQUIRE(child >= 0);
	if (!child) {
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			_exit(1);
		raise(SIGSTOP);
		loop_iterate(iterations);
		_exit(0);
	}
	*steps = (struct steps){ 0 };
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		REQUIRE(!ptrace(PTRACE_GETREGS, child, NULL, &regs));
		if (loop_holds(regs.rip)) {
			steps->instructions++;
			steps->backward_branches += regs.rip < last;
			last = regs.rip;
		}
		REQUIRE(!ptrace(PTRACE_SINGLESTEP, child, NULL, NULL));
	}
	return !status;
}

TEST(the_loop_runs_the_instructions_and_branches_that_are_expected)
{
	const struct loop_run run = { .iterations = 100 };
	const struct loop loop = { 0 };
	struct steps few, more;

	if (!step_through(1, &few) || !step_through(1 + run.iterations, &more))
		SKIP("ptrace is not allowed");
	EXPECT_EQ(more.instructions - few.instructions,
		  loop_expected(&loop, &run, LOOP_INSTRUCTIONS));
	EXPECT_EQ(more.backward_branches - few.backward_branches,
		  loop_expected(&loop, &run, LOOP_BRANCHES));
}

TEST(either_count_fails_the_comparison)
{
	const struct loop_run run = { .iterations = 1000000, .cpu_ns = 1 };
	const struct loop loop = { 0 };
	struct err detail;

	EXPECT_EQ(compare_counts(&loop, &run, (u64[]){ 10001000, 1001000 }, 0.002, &detail),
		  CHECK_PASSED);
	EXPECT_STR(detail.message, "instructions +0.01 %, branches +0.10 % (0.2 % allowed)");
	EXPECT_EQ(compare_counts(&loop, &run, (u64[]){ 9900000, 1000000 }, 0.002, &detail),
		  CHECK_FAILED);
	EXPECT_EQ(compare_counts(&loop, &run, (u64[]){ 10000000, 1010000 }, 0.002, &detail),
		  CHECK_FAILED);
}
