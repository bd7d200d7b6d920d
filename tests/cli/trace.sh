#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Traces of programs whose calls are known, on the built-in back end.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

TRACED=$WORKLOADS/traced
RECORDING=oprofile_data/samples/current

need_bpf() {
	need_root
	[[ -e /sys/kernel/btf/vmlinux ]] || skip "this kernel has no BTF"
}

read_trace() {
	likireport --json $RECORDING >report.json
}

# record OPTION... COMMAND...: leaves report.json.
record() {
	need_bpf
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

# Runs a shell command under opcontrol, which follows it from before it begins.
# shellcheck disable=SC2016
start_gated() {
	need_bpf
	mkfifo gate
	bash -c 'read -r <gate; eval "$1"' gated "$1" &
	GATED=$!
	defer kill "$GATED"
	defer opcontrol --session-dir=oprofile_data --shutdown
	opcontrol --session-dir=oprofile_data --backend=builtin --start --pid=$GATED "${@:2}"
}

finish_gated() {
	echo >gate
	wait "$GATED"
}

test_round_trips_are_exact() {
	record --trace "$TRACED" pipes 2000
	assert_round_trips 2000
	assert_json '[.tasks[].comm] | sort == ["ping", "pong", "traced"]' report.json
	likitrace --types=sched_switch --comm=ping $RECORDING >switches
	assert_no_grep 'kernel_stack=\[(bpf_|__bpf|__traceiter|__schedule,|schedule,)' switches
	assert_grep 'kernel_stack=\[do_task_dead' switches
}

test_kiinfo_reads_a_recording_in_place() {
	local name here=$PWD

	need_command kiinfo
	record --trace "$TRACED" pipes 2000
	name=$(echo $RECORDING/uname-a.*)
	(cd $RECORDING && kiinfo -kitrace -ts "${name##*.}" >"$here/kitrace" 2>&1)
	assert_equal "$(grep -cE '^ *[0-9]+\.[0-9]+ cpu=' kitrace)" \
		"$(jq '.trust.records - .record_types.startup' report.json)" "kiinfo's records"
	(cd $RECORDING && kiinfo -kipid -ts "${name##*.}" >"$here/kipid" 2>&1)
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
	local daemon

	start_gated "exec $TRACED writes 50000" --trace=syscall_exit --buffer-size=64K
	taskset -cp 0 "$GATED" >/dev/null # or each CPU that it visited would keep a ring of records
	daemon=$(<oprofile_data/lock)
	kill -STOP "$daemon"
	defer kill -CONT "$daemon"
	finish_gated
	kill -CONT "$daemon"
	opcontrol --session-dir=oprofile_data --shutdown
	read_trace
	assert_json '.trust.lost > 48000' report.json
	assert_between "$(produced)" 50001 50200 "kept and lost"
	assert_equal "$(jq .lost_records $RECORDING/manifest.json)" "$(jq .trust.lost report.json)"
}

test_appendages() {
	local port='127\.0\.0\.1:[0-9]+' pattern

	record --trace=syscall "$TRACED" appendages
	likitrace $RECORDING >records
	for pattern in 'enter openat .*path=traced.data' "exit write ret=5 .*$(pwd -P)/traced.data" \
		'enter poll .*POLLOUT' 'exit poll .*POLLOUT' 'enter ppoll .*7000000.008.*POLLOUT' \
		'enter pselect6 .*write_fds=\[[0-9]+\]' 'exit pselect6 .*write_fds=\[[0-9]+\]' \
		'enter io_submit .*PWRITE.* offset=9 bytes=3' 'exit io_getevents .*result=3' \
		"exit sendto .*SOCK_DGRAM local=$port remote=$port" 'exit sendmmsg .*bytes=7' \
		'exit write .*local=traced.sock remote=traced.sock'; do
		assert_grep "$pattern" records
	done
	! grep -q 'sendto ret=6' records || assert_grep 'sendto ret=6 .*remote="\[::1\]:[1-9]' records
}

test_a_filtered_trace_has_its_wakers_and_nobody_else() {
	start_gated "exec $TRACED getppid 100" --trace --ignore-syscalls=mmap
	wait_until grep -q '^State:.S' "/proc/$GATED/status"
	"$TRACED" pipes 100
	finish_gated
	opcontrol --session-dir=oprofile_data --shutdown
	read_trace
	assert_calls traced getppid 100
	assert_calls traced mmap 0
	assert_json "[.tasks[].pid] == [$GATED] and any(.tasks[0].woken_by[]; .tid == $BASHPID)" \
		report.json
	assert_no_grep "^- +$BASHPID " $RECORDING/lsof.*
}

test_a_filtered_trace_has_its_disk_completions() {
	[[ -e /sys/dev/block/$(stat -c %Hd:%Ld .) ]] || skip "the scratch folder is not on a disk"
	dd if=/dev/zero of=data bs=4K count=50 conv=fsync status=none
	record --trace=block,syscall "$TRACED" direct 50 data
	assert_json '([.disks[].reads] | add) >= 50 and ([.disks[].writes] | add) >= 50' report.json
	assert_json '.record_types | .block_rq_complete >= 100' report.json
	assert_json '.files[] | select(.path | endswith("/data")) | .reads == 50' report.json
}

test_a_timer_is_no_task() {
	record --trace "$TRACED" naps 30
	assert_json '[.tasks[] | select(.comm == "napper") | .woken_by[] | select(.tid == -1) |
		.count] | add >= 25' report.json
}

test_devices_are_named_without_a_list_of_pci_ids() {
	need_bpf
	unshare --mount true || skip "cannot make a mount namespace"
	compgen -G '/sys/bus/pci/devices/*/msi_irqs/*' >/dev/null || skip "no PCI interrupts"
	unshare --mount sh -c 'mount -t tmpfs none /usr/share/misc &&
		operf --backend=builtin --events=none --trace=softirq_entry true'
	assert_grep '^(disk|irq) [0-9:]+ [0-9a-f]{4}:[0-9a-f:.]+ .' $RECORDING/pci.*
}

test_pid_namespace() {
	need_bpf
	unshare --pid --fork --mount-proc true || skip "cannot make a PID namespace"
	unshare --pid --fork --mount-proc operf --backend=builtin --trace "$TRACED" pipes 200
	read_trace
	assert_round_trips 200
	assert_json 'all(.tasks[]; .tid < 100)' report.json
	likitrace --types=sched_switch --comm=ping $RECORDING >switches
	assert_grep 'tid=[0-9]{1,2} .*state=dead' switches
}

test_compression_and_appending() {
	local packed plain

	record --trace --compress "$TRACED" pipes 5000
	record --trace --compress --append "$TRACED" pipes 5000
	assert_round_trips 10000
	packed=$(cat $RECORDING/ki.bin.*.zst | wc -c)
	mkdir restored
	zstd -dq $RECORDING/ki.bin.*.zst --output-dir-flat restored
	plain=$(cat restored/ki.bin.* | wc -c)
	((plain >= 8 * packed)) || fail "$plain bytes became $packed"
	assert_equal "$(likireport --json restored | jq .trust.records)" "$(produced)" "records"
}

test_flight_recorder() {
	record --trace --flight-recorder=4M "$TRACED" getppid 100000
	assert_between "$(cat $RECORDING/ki.bin.* | wc -c)" $((1 << 19)) $((4 << 20)) "size"
	assert_json '.trust.lost == 0 and .trust.complete' report.json
	likitrace --types=syscall_enter $RECORDING | tail -n 1 >last
	assert_grep exit_group last
}

run_tests "$@"
