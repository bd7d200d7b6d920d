#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Whole user stacks of waits and of their wakers, in a program without frame pointers.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/recorder.sh
. "$TOP/tests/recorder.sh"

test_short_and_long_sleeps_get_their_true_shares() {
	local short long

	need_wait_stacks
	operf -g --trace "$WORKLOADS/waits" sleeps 1000 >slept
	read -r short long <slept
	fold_waits
	assert_between "$(folded_share ';_start;')" 99 100 'time with a whole stack'
	assert_between "$(folded_share ';main;(run_sleeps;)?short_sleeper;usleep;')" \
		$((100 * short / (short + long) - 5)) $((100 * short / (short + long) + 5)) short_sleeper
	likireport --session-dir=oprofile_data waits --json >waits.json
	assert_grep '"short_sleeper"' waits.json
	assert_grep '"long_sleeper"' waits.json
	report
	assert_json '.events | length == 1' report.json
}

test_the_waker_has_a_stack() {
	local waiter

	need_wait_stacks
	operf -g --trace=light -e none "$WORKLOADS/waits" wakes 400
	waiter=$(records $CURRENT tasks | awk '$1 == "fork" { print $4 }')
	likireport --session-dir=oprofile_data why --tid="$waiter" --json >why.json
	assert_json '.chain[0].stack | index("consume")' why.json
	records $CURRENT samples >stacks
	assert_grep "^wait .* woke=$waiter .* frames=[5-9] user$" stacks
}

test_threads_asleep_at_the_start_or_the_end() {
	need_wait_stacks
	mkfifo gate
	exec 8<>gate
	spawn "$WORKLOADS/waits" parks 0 <gate >said
	wait_until grep -qx $PID said
	wait_until is_asleep $PID
	start_daemon --pid=$PID --callgraph=127 --trace
	sleep 0.2
	release
	wait_until grep -q moved said
	sleep 0.2
	control --shutdown
	fold_waits
	assert_grep ';mover;parked_then_woken;' folded
	assert_grep ';mover;parked_again;' folded
	assert_grep ';start_thread;parked_for_good;' folded
	assert_between "$(folded_share ';(main|start_thread);')" 99 100 'time with a whole stack'
}

is_asleep() { ! grep -q '^State:.[^S]' "/proc/$1"/task/*/status; }

test_preempted_threads() {
	need_wait_stacks
	operf -g --trace taskset -c "$(first_cpu)" "$WORKLOADS/waits" spins 500
	fold_waits
	assert_between "$(folded_share ';(main|start_thread);contend')" 80 100 'time preempted in contend()'
}

run_tests "$@"
