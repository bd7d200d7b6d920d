// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs a file's CUnit tests, and prints one line each for tests/run to count. */
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "unit.h"

static CU_pSuite suite;
static const char *skip_reason;
static char top[PATH_MAX];

void unit_register(const char *name, void (*test)(void))
{
	if (!suite && CU_initialize_registry() == CUE_SUCCESS)
		suite = CU_add_suite(program_invocation_short_name, NULL, NULL);
	if (!CU_add_test(suite, name, test))
		abort();
}

void unit_skip(const char *reason)
{
	skip_reason = reason;
}

const char *unit_top(void)
{
	return top;
}

void unit_expect_eq(u64 got, u64 want, const char *what, const char *file, unsigned int line)
{
	char text[512] = "";

	if (got != want)
		snprintf(text, sizeof(text), "%s is %lld (%#llx), want %lld (%#llx)", what,
			 (s64)got, got, (s64)want, want);
	CU_assertImplementation(got == want, line, text, file, "", CU_FALSE);
}

void unit_expect_text(const char *got, const char *want, bool whole, const char *file,
		      unsigned int line)
{
	bool holds = got && (whole ? !strcmp(got, want) : !!strstr(got, want));
	char text[4096] = "";

	if (!holds)
		snprintf(text, sizeof(text), "got '%s', want '%s'", got ? got : "(null)", want);
	CU_assertImplementation(holds, line, text, file, "", CU_FALSE);
}

static int remove_entry(const char *path, const struct stat *st, int type, struct FTW *ftw)
{
	return remove(path);
}

static bool run(CU_pTest test)
{
	char scratch[] = "/tmp/opki-unit-XXXXXX";
	unsigned int shown = 0;
	bool failed;

	skip_reason = NULL;
	if (!mkdtemp(scratch) || chdir(scratch))
		abort();
	CU_run_test(suite, test);
	nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);

	failed = CU_get_number_of_failures() || (!skip_reason && !CU_get_number_of_asserts());
	if (skip_reason && !failed)
		printf("skip %s: %s: %s\n", suite->pName, test->pName, skip_reason);
	else
		printf("%s %s: %s\n", failed ? "not ok" : "ok", suite->pName, test->pName);
	for (CU_pFailureRecord f = CU_get_failure_list(); f && shown++ < 20; f = f->pNext)
		printf("    %s:%u: %s\n", f->strFileName, f->uiLineNumber, f->strCondition);
	fflush(stdout);
	return !failed;
}

int main(int argc, char **argv)
{
	bool passed = true;

	if (!suite || !getcwd(top, sizeof(top)))
		return 1;
	for (CU_pTest test = suite->pTest; test; test = test->pNext)
		if (argc < 2 || !strcmp(argv[1], test->pName))
			passed &= run(test);
	CU_cleanup_registry();
	return !passed;
}
