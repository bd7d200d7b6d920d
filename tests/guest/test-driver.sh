#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The driver on stock QEMU, which has no PMU.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"

test_bad_arguments() {
	load_driver
	driver-abi
}

guest_tests "$@"
