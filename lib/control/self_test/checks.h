/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CONTROL_SELF_TEST_CHECKS_H
#define OPKI_CONTROL_SELF_TEST_CHECKS_H

/* The checks of the self-test. Each leaves its figures, or why it did not run, in `detail`. */
#include "collect/config.h"
#include "control/self_test/loop.h"

enum check_result {
	CHECK_PASSED,
	CHECK_FAILED,
	CHECK_NOT_RUN,
	CHECK_RESULTS
};

struct check {
	const char *name;
	enum check_result (*run)(const struct check *check, const struct loop *loop,
				 struct err *detail);
	enum collect_backend backend;
	enum collect_pmu mode;
	bool needs_pmu;
};

#define check_ends(result, detail, ...) (err_format(detail, 0, __VA_ARGS__), (result))

/* counts.c */

enum check_result check_counting(const struct check *check, const struct loop *loop,
				 struct err *detail);
/* Passes if each count is within that share of what the run must have counted. */
enum check_result compare_counts(const struct loop *loop, const struct loop_run *run,
				 const u64 counts[LOOP_EVENTS], double tolerance,
				 struct err *detail);

/* samples.c */

enum check_result check_timer(const struct check *check, const struct loop *loop,
			      struct err *detail);
enum check_result check_sampling(const struct check *check, const struct loop *loop,
				 struct err *detail);
enum check_result check_precision(const struct check *check, const struct loop *loop,
				  struct err *detail);

/* watchdog.c */

enum check_result check_watchdog(const struct check *check, const struct loop *loop,
				 struct err *detail);

#endif
