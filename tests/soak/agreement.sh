#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The test of agreement, with more windows and filters.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_twenty_seeds() {
	for seed in {2..21}; do
		SEED=$seed bash "$TOP/tests/cli/agreement.sh" || fail "SEED=$seed"
	done
}

run_tests "$@"
