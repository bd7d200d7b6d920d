# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced by each on-*.sh, which names a kernel.

# shellcheck source=tests/guest/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../guest/lib.sh"

# run_script SCRIPT [TEST...]: the named tests; all of them, if there are none or EVERY_TEST is set.
run_script() {
	local names=("${@:2}")

	[[ $2 && -z $EVERY_TEST ]] || mapfile -t names < <(tests_of "$TOP/tests/$1")
	bash "$TOP/tests/$1" "${names[@]}" || FAILED=1
}

# The tests that depend on the kernel. Those of its features end by locking it down.
run_scripts() {
	FAILED=0
	run_script guest/test-driver.sh bad_arguments timer_puts_hot_first rubbish_frame_pointer \
		cpu_leaves_and_returns python_frames probes
	run_script guest/test-trace.sh both_back_ends_count_exactly_and_alike every_type \
		a_command_has_its_disk_completions
	run_script kernels/hazards.sh
	if ! is_real_time; then
		run_script guest/test-light.sh
		run_script kernels/features.sh
	fi
	return $FAILED
}

# run_suite KERNEL: in one boot, which runs the calling script again.
run_suite() {
	if [[ $IN_GUEST ]]; then
		run_scripts
	else
		GUEST_KERNEL=$1 GUEST_NAME=$1 GUEST_EXPORT=EVERY_TEST guest_run bash "$(realpath "$0")"
	fi
}
