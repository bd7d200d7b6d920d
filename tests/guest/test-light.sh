#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The light trace on both back ends. Before Linux 6.3 its socket records come from kprobes.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/light.sh
. "$TOP/tests/light.sh"

test_light_trace() {
	local backend

	hide_kernel_symbols
	load_driver
	for backend in $(trace_backends); do
		record_light "$backend"
		assert_light_trace
	done
}

guest_tests "$@"
