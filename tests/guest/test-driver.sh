#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The driver on stock QEMU, which has no PMU.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"

test_loads() {
	load_driver
	assert_grep '^opki ' /proc/modules
}

guest_tests "$@"
