#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Traces of programs whose calls are known, on the built-in back end.
# Some hosts skip BPF programs, without counting a miss, while certain other tasks are on the CPU.
# So only records made in the workload's own context are counted exactly here; the rest, in a guest.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/recorder.sh
. "$TOP/tests/recorder.sh"

TRACED=$WORKLOADS/traced

read_trace() {
	likireport --json $CURRENT >report.json
}

# record OPTION... COMMAND...: leaves report.json.
record() {
	need_trace
	assert_status 0 operf --backend=builtin "$@"
	read_trace
}

# assert_calls COMM CALL COUNT
assert_calls() {
	assert_equal "$(jq "[.tasks[] | select(.comm == \"$1\") | .syscalls[] |
		select(.name == \"$2\") | .count] | add // 0" report.json)" "$3" "$2 calls of $1"
}

assert_round_trips() {
	assert_json '.trust.lost == 0 and .trust.complete' report.json
	assert_calls ping read "$1"
	assert_calls ping write "$1"
	assert_calls pong read "$1"
	assert_calls pong write "$1"
}

produced() { jq '.trust.records + .trust.lost' report.json; }

# start_gated 'COMMAND' OPTION...: traces a shell on one CPU, asleep until `release` lets it become
# the command. Sets PID.
start_gated() {
	need_trace
	mkfifo gate
	exec 8<>gate
	spawn taskset -c "$(first_cpu)" bash -c ": >ready; read -r; exec $1" <gate
	wait_until test -e ready
	wait_until grep -q '^State:.S' "/proc/$PID/status"
	start_daemon --backend=builtin --pid=$PID "${@:2}"
}

test_round_trips_are_exact() {
	record --trace "$TRACED" pipes 2000
	assert_round_trips 2000
	assert_json '[.tasks[].comm] | sort == ["ping", "pong", "traced"]' report.json
	likitrace --types=sched_switch --comm=ping $CURRENT >switches
	assert_grep 'kernel_stack=\[' switches
	assert_no_grep 'kernel_stack=\[(bpf_|__bpf|__traceiter|__schedule,|schedule,)' switches
}

test_rubbish_in_the_frame_pointer_gives_no_long_stack() {
	[[ $(uname -m) == x86_64 ]] || skip "the workload is for x86-64"
	record --trace=sched_switch "$WORKLOADS/wild-frames"
	# Preempted on its way in or out, wild() has its true frame pointer, which leads to libc.
	likitrace $CURRENT | grep -o 'user_stack=\[wild.*' | grep -v libc >stacks
	assert_grep '^user_stack=\[wild,[^,]*$' stacks
	assert_no_grep ',.*,' stacks
}

test_kiinfo_reads_a_recording_in_place() {
	local name here=$PWD

	need_command kiinfo
	record --trace "$TRACED" pipes 2000
	name=$(echo $CURRENT/uname-a.*)
	(cd $CURRENT && kiinfo -kitrace -ts "${name##*.}" >"$here/kitrace" 2>&1)
	assert_equal "$(grep -cE '^ *[0-9]+\.[0-9]+ cpu=' kitrace)" \
		"$(jq '.record_types | del(.startup, .task_exec, .socket_transfer, .mapped_io) | add' report.json)" "kiinfo's records"
	(cd $CURRENT && kiinfo -kipid -ts "${name##*.}" >"$here/kipid" 2>&1)
	assert_grep '^ *write +2000 ' kipid
}

test_kept_and_lost_add_up_to_what_was_produced() {
	local all

	record --trace=syscall "$TRACED" writes 1
	all=$(($(produced) + 2 * 299999))
	record --trace=syscall --buffer-size=4K "$TRACED" writes 300000
	assert_json '.trust.lost > 0' report.json
	assert_equal "$(produced)" $all "kept and lost"
}

# A stopped daemon stands for a disk that takes no more. All the last records are lost.
test_a_stalled_writer_loses_records_but_not_the_count() {
	start_gated "$TRACED writes 50000" --trace=syscall_exit --buffer-size=64K
	kill -STOP "$DAEMON"
	release
	wait $PID
	kill -CONT "$DAEMON"
	control --shutdown
	read_trace
	assert_json '.trust.lost > 48000' report.json
	assert_between "$(produced)" 50001 50200 "kept and lost"
	assert_equal "$(jq .lost_records $CURRENT/manifest.json)" "$(jq .trust.lost report.json)"
}

test_appendages() {
	local port='127\.0\.0\.1:[0-9]+' pattern

	record --trace=syscall "$TRACED" appendages
	likitrace $CURRENT >records
	for pattern in 'enter openat .*path=traced.data' "exit write ret=5 .*$(pwd -P)/traced.data" \
		'enter poll .*POLLOUT' 'exit poll .*POLLOUT' 'enter ppoll .*7000000.008.*POLLOUT' \
		'enter pselect6 .*write_fds=\[[0-9]+\]' 'exit pselect6 .*write_fds=\[[0-9]+\]' \
		'enter io_submit .*PWRITE.* offset=9 bytes=3' 'exit io_getevents .*result=3' \
		"exit sendto .*SOCK_DGRAM local=$port remote=$port" 'exit sendmmsg .*bytes=7' \
		'enter futex_waitv .*futexes=\[0x8\]' 'exit write .*local=traced.sock remote=traced.sock'; do
		assert_grep "$pattern" records
	done
	! grep -q 'sendto ret=6' records || assert_grep 'sendto ret=6 .*remote="\[::1\]:[1-9]' records
}

test_both_ends_of_every_transfer_are_identified() {
	local tcp='socket=SOCK_STREAM local=127[0-9.:]+ remote=127[0-9.:]+' pattern
	local from='dev=[^{]*file=[^ ]*/from.data' to='dev=[^{]*file=[^ ]*/to.data'
	local pipe='dev=[^{]*file="?pipe:\[[0-9]+\]"?'

	record --trace=syscall "$TRACED" copies
	likitrace --types=syscall_exit $CURRENT >records
	for pattern in "pwritev ret=100 .* $from" "preadv2 ret=11 .* $from" \
		"sendfile ret=12 .* $tcp from=\{$from" "splice ret=12 .* $tcp to=\{$pipe" \
		"tee ret=7 .* $pipe to=\{$pipe" "splice ret=6 .* $pipe to=\{$to" \
		"copy_file_range ret=13 .* $from to=\{$to" "vmsplice ret=14 .* $pipe"; do
		assert_grep "$pattern" records
	done
}

test_a_filtered_trace_has_its_wakers_and_nobody_else() {
	start_gated "$TRACED getppid 100" --trace --ignore-syscalls=mmap
	"$TRACED" pipes 100
	release
	wait $PID
	control --shutdown
	read_trace
	assert_calls traced getppid 100
	assert_calls traced mmap 0
	assert_json "[.tasks[].pid] == [$PID] and any(.tasks[0].woken_by[]; .tid == $BASHPID)" \
		report.json
	assert_no_grep "^- +$BASHPID " $CURRENT/lsof.*
}

test_a_filtered_trace_has_its_disk_completions() {
	[[ -e /sys/dev/block/$(stat -c %Hd:%Ld .) ]] || skip "the scratch folder is not on a disk"
	dd if=/dev/zero of=data bs=4K count=1000 conv=fsync status=none
	record --trace=block,syscall "$TRACED" direct 1000 data
	assert_json 'any(.disks[]; .reads > 0 and .writes > 0)' report.json
	assert_json '.files[] | select(.path | endswith("/data")) | .reads == 1000' report.json
}

# The spinner wakes the napper once, by creating it.
test_a_timer_is_no_task() {
	record --trace "$TRACED" naps 100
	assert_json '.tasks[] | select(.comm == "napper") | .woken_by |
		any(.tid == -1 and .count >= 25) and all(.tid == -1 or .count < 5)' report.json
}

test_devices_are_named_without_a_list_of_pci_ids() {
	need_trace
	unshare --mount true || skip "cannot make a mount namespace"
	compgen -G '/sys/bus/pci/devices/*/msi_irqs/*' >/dev/null || skip "no PCI interrupts"
	unshare --mount sh -c 'mount -t tmpfs none /usr/share/misc &&
		operf --backend=builtin --events=none --trace=softirq_entry true'
	assert_grep '^(disk|irq) [0-9:]+ [0-9a-f]{4}:[0-9a-f:.]+ .' $CURRENT/pci.*
}

test_pid_namespace() {
	need_trace
	unshare --pid --fork --mount-proc true || skip "cannot make a PID namespace"
	unshare --pid --fork --mount-proc operf --backend=builtin --trace "$TRACED" pipes 200
	read_trace
	assert_round_trips 200
	assert_json 'all(.tasks[]; .tid < 100)' report.json
}

# That switch comes after the parent has been told, and the id freed. The recording may end before
# the last child's, so there are many.
test_a_dead_task_keeps_its_id_in_a_pid_namespace() {
	need_trace
	unshare --pid --fork --mount-proc true || skip "cannot make a PID namespace"
	unshare --pid --fork --mount-proc operf --backend=builtin --trace \
		"$WORKLOADS/tasks" forks 20 </dev/null
	likitrace --types=sched_switch --comm=tasks $CURRENT >switches
	assert_grep ' tid=[0-9]{1,2} .*state=dead .*kernel_stack=\[do_task_dead' switches
}

test_compression_and_appending() {
	local packed plain

	record --trace --compress "$TRACED" pipes 5000
	record --trace --compress --append "$TRACED" pipes 5000
	assert_round_trips 10000
	packed=$(cat $CURRENT/ki.bin.*.zst | wc -c)
	mkdir restored
	zstd -dq $CURRENT/*ki.bin.*.zst --output-dir-flat restored
	plain=$(cat restored/ki.bin.* | wc -c)
	((plain >= 8 * packed)) || fail "$plain bytes became $packed"
	assert_equal "$(likireport --json restored | jq .trust.records)" "$(produced)" "records"
}

test_flight_recorder() {
	record --trace --events=none --flight-recorder=1M --buffer-size=128M \
		taskset -c "$(first_cpu)" "$TRACED" getppid 800000
	# In memory the records are compact, so ten times the size is kept, but not all.
	assert_between "$(cat $CURRENT/ki.bin.* | wc -c)" $((10 << 20)) $((115 << 20)) "size"
	assert_json '.trace_kept_since_ns > 0' $CURRENT/manifest.json
	assert_json '.trust.lost == 0 and .trust.complete' report.json
	likitrace --types=syscall_enter $CURRENT | tail -n 1 >last
	assert_grep exit_group last
}

# The daemon takes a chunk from each CPU in turn, so old chunks arrive after the newest.
test_flight_recorder_drops_the_oldest_of_any_cpu() {
	local other

	other=$(awk '/^Cpus_allowed_list/ { sub(/.*[-,\t]/, ""); print }' /proc/self/status)
	((other != $(first_cpu))) || skip "needs two CPUs"
	start_gated "sh -c 'taskset -c $other $TRACED getppid 800000; exec $TRACED writes 5000'" \
		--trace=syscall --event=none --flight-recorder=1M --buffer-size=128M
	kill -STOP "$DAEMON"
	release
	wait $PID
	kill -CONT "$DAEMON"
	control --shutdown
	read_trace
	assert_between "$(likitrace --types=syscall_exit $CURRENT | grep -c 'exit write ret=1 ')" 5000 5000
}

test_a_large_trace_leaves_the_page_cache() {
	local file size

	need_command fincore
	[[ $(stat -f -c %T .) =~ ^(ext|xfs) ]] || skip "this folder is not on ext4 or XFS"
	start_gated "sh -c '$TRACED getppid 400000; exec sleep 600'" --trace=syscall --buffer-size=64M
	release
	wait_until grep -qx sleep "/proc/$PID/comm"
	control --dump
	file=$(echo "$CURRENT/ki.bin.$(printf %03d "$(first_cpu)")".*)
	size=$(stat -c %s "$file")
	assert_between "$size" $((48 << 20)) $((1 << 30)) size
	wait_until is_cached_below $((size / 4)) "$file"
	control --shutdown
	read_trace
	assert_calls traced getppid 400000
}

is_cached_below() { (($(fincore --bytes --noheadings --output RES "$2") < $1)); }

run_tests "$@"
