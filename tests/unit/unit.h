/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_TESTS_UNIT_H
#define OPKI_TESTS_UNIT_H

#include <CUnit/CUnit.h>
#include <stdlib.h>

#include <opki/types.h>

/* Each file under tests/unit/LAYER is a program. Its tests start in an empty folder. */
#define TEST(name)                                                     \
	static void test_##name(void);                                 \
	__attribute__((constructor)) static void register_##name(void) \
	{                                                              \
		unit_register(#name, test_##name);                     \
	}                                                              \
	static void test_##name(void)

#define EXPECT(condition) \
	CU_assertImplementation(!!(condition), __LINE__, #condition, __FILE__, "", CU_FALSE)
#define EXPECT_EQ(got, want) unit_expect_eq((u64)(got), (u64)(want), #got, __FILE__, __LINE__)
#define EXPECT_STR(got, want) unit_expect_text(got, want, true, __FILE__, __LINE__)
#define EXPECT_HAS(got, part) unit_expect_text(got, part, false, __FILE__, __LINE__)

/* Ends the test on failure. CUnit jumps out; the abort() tells the analyser so. */
#define REQUIRE(condition)                                                                    \
	do {                                                                                  \
		bool holds_ = (condition);                                                    \
                                                                                              \
		CU_assertImplementation(holds_, __LINE__, #condition, __FILE__, "", CU_TRUE); \
		if (!holds_)                                                                  \
			abort();                                                              \
	} while (0)

#define SKIP(reason)               \
	do {                       \
		unit_skip(reason); \
		return;            \
	} while (0)

void unit_register(const char *name, void (*test)(void));
void unit_skip(const char *reason);
void unit_expect_eq(u64 got, u64 want, const char *what, const char *file, unsigned int line);
void unit_expect_text(const char *got, const char *want, bool whole, const char *file,
		      unsigned int line);

/* The top of the source tree, as an absolute path. Tests are started from there. */
const char *unit_top(void);

#endif
