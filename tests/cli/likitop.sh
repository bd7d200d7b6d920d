#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# likitop, in a terminal of tmux's and without one.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

term() { tmux -S "$SCRATCH/tmux" -f /dev/null "$@"; }

# Leaves the exit status in ./status.
start_in_terminal() {
	need_command tmux
	defer term kill-server
	term new-session -d -x 110 -y 100 "$(printf '%q ' likitop "$@"); echo \$? >status"
}

shows() { term capture-pane -p >screen && grep -qE -- "$1" screen; }

first_task_is() { shows TID && grep -A1 -E '^ *TID' screen | grep -qE " $1\$"; }

# press KEY PATTERN
press() {
	term send-keys "$1"
	wait_until shows "$2"
}

quit() {
	term send-keys "$1"
	wait_until test -s status
	assert_equal "$(cat status)" 0 "exit status"
}

# Sets $workload to a process whose children, ping and pong, pass a byte to and fro.
start_workload() {
	need_root
	setsid "$WORKLOADS/traced" pipes 1000000000 &
	workload=$!
	defer kill -- "-$workload"
	wait_until pgrep -P "$workload" -x pong >/dev/null
}

test_live_view_and_drill_down() {
	start_workload
	start_in_terminal --pid="$workload" --interval=200ms
	wait_until first_task_is 'p[io]ng'
	wait_until shows ' 0\.0% +0\.0% +100\.0% .* traced$'
	press Enter '^p[io]ng \([0-9]+\)'
	wait_until shows '^ +read '
	wait_until shows 'Woken by|Queued behind'
	press Escape 'TID +PID'
	press d 'most delayed'
	press p paused
	quit q
}

test_the_end_of_the_workload_ends_the_trace() {
	start_workload
	start_in_terminal --pid="$workload" --interval=100ms
	wait_until first_task_is 'p[io]ng'
	kill -- "-$workload"
	wait_until shows '^\[ended'
	quit C-c
}

test_browsing_a_recording() {
	need_reference_data
	start_in_terminal "$(reference_data traces/diskio)"
	wait_until first_task_is dio_virtio
	assert_grep '^vdb ' screen
	term send-keys i Down
	press Enter '^dio_scsi \(203\)'
	assert_grep '^ +pread64 +50 ' screen
	assert_grep '^ +8:0 +/dev/sda +50 +800 KiB +25 ' screen
	assert_grep '^Sleeps' screen
	press D '^sda '
	assert_no_grep TID screen
	press c '^ +1 +9\.1% '
	term send-keys t
	term resize-window -x 20 -y 4
	wait_until shows '^\[recorded, most I/O\]$'
	quit q
}

test_batch_and_json() {
	start_workload
	assert_status 0 likitop --pid="$workload" -n 2 -d 200ms
	assert_equal "$(grep -c '^likitop: ' out) $(grep -c ' pong$' out)" "2 2"
	likitop --pid="$workload" --json --duration=300ms --ignore-syscalls=write | jq -s . >out
	assert_json '[.[].tasks[].syscalls[].name] | index("read") and (index("write") | not)' out
	assert_json 'all(.[].tasks[]; .span_ns == .run_ns + .runq_ns + .sleep_ns + .unknown_ns)' out
}

test_loss_is_counted() {
	start_workload
	assert_status 2 likitop --pid="$workload" --buffer-size=4K -n 3 -d 200ms --strict
	assert_grep '^warning: [0-9]+ records were lost' out
}

test_bad_options() {
	assert_error 'too short' likitop --pid=$$ --interval=1ms
	assert_error 'no process 4194303' likitop --pid=4194303
	assert_error 'busy' likitop --pid=$$ --sort=other
	assert_error 'for a live trace' likitop --backend=builtin .
}

run_tests "$@"
