#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The files of a trace: the stream of our own types, the compact format, checksums, and their loss.

# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/recorder.sh
. "$TOP/tests/recorder.sh"
# shellcheck source=tests/light.sh
. "$TOP/tests/light.sh"

TRACED=$WORKLOADS/traced

record() {
	need_trace
	assert_status 0 operf --backend=builtin "$@"
}

# flip FILE OFFSET
flip() {
	local byte

	byte=$(od -An -tu1 -j"$2" -N1 "$1")
	printf '%b' "\\0$(printf %o $((byte ^ 1)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# pinned_file PREFIX: that of the CPU that a pinned workload ran on.
pinned_file() { echo "$CURRENT/$1.$(printf %03d "$(first_cpu)")".*; }

all_reports() { likireport --json $CURRENT && likireport $CURRENT && likitrace --json $CURRENT; }

test_light_trace() {
	need_trace
	record_light builtin
	assert_light_trace
}

test_ki_bin_has_only_likis_types() {
	record --trace "$TRACED" tcp 100
	assert_grep 'every system call on this machine' err
	mkdir alone
	cp $CURRENT/ki.bin.* alone
	likireport --json alone >alone.json
	assert_json '.trust.lost == 0 and (.record_types | keys - ["socket_transfer", "task_exec"] == keys)' \
		alone.json
	likireport --json $CURRENT >all.json
	assert_json '.record_types | .socket_transfer == 400 and .task_exec == 1' all.json

	likimerge -o merged.bin $CURRENT
	likireport --json merged.bin >merged.json
	assert_equal "$(jq -c .record_types merged.json)" "$(jq -c .record_types all.json)"
	likimerge -o - $CURRENT 2>err | cmp - merged.bin
	assert_grep '401 records of types that ki.bin lacks are left out' err
}

test_compact_and_ki_bin_give_the_same_reports() {
	local tag records size

	record -g --trace --trace-format=compact sh -c \
		"$TRACED tcp 3000; $TRACED pipes 3000; find /usr/include | wc -l; $TRACED appendages"
	! compgen -G "$CURRENT/*ki.bin.*" || fail "there is a ki.bin"
	tag=$(basename $CURRENT/uname-a.* | cut -d. -f2)
	records=$(likireport --json $CURRENT | jq .trust.records)
	size=$(cat $CURRENT/*ki.compact.* | wc -c)
	((size <= 6 * records)) || fail "$records records took $size bytes"

	all_reports >compact
	likimerge $CURRENT
	rm $CURRENT/*ki.compact.*
	# The manifest would miss them.
	jq '.files |= map(select(.name | test("ki.compact") | not))' $MANIFEST >manifest
	cp manifest $MANIFEST
	all_reports | cmp - compact
	command -v kiinfo >/dev/null || return 0
	(cd $CURRENT && kiinfo -kipid -ts "$tag") >kipid 2>&1
	assert_grep '^ *write +3000 ' kipid
}

test_a_run_adds_to_a_trace_in_the_format_that_it_has() {
	record --trace --trace-format=compact "$TRACED" getppid 1000
	record --trace --append "$TRACED" getppid 2000
	assert_grep 'the trace stays compact' err
	likireport --json $CURRENT >report.json
	assert_json '.trust.complete and ([.tasks[].syscalls[] | select(.name == "getppid").count] | add == 3000)' \
		report.json
	assert_error 'ki.*compact' operf --trace --trace-format=tiny true
}

test_a_daemon_that_never_starts_leaves_a_trace_whole() {
	record --trace=syscall "$TRACED" getppid 5000
	defer control --shutdown
	control --start-daemon --backend=builtin --trace=syscall --pid=$BASHPID
	control --shutdown
	assert_status 0 likireport --strict $CURRENT
}

test_a_flipped_bit_is_told() {
	local option file

	for option in --compress=no --compress --trace-format=compact; do
		record --trace=syscall --events=none $option taskset -c "$(first_cpu)" "$TRACED" writes 5000
		[[ $option != --compress ]] || zstd -dq --rm $CURRENT/*.zst
		assert_status 0 likireport --strict $CURRENT
		file=$(pinned_file ki.bin)
		[[ $option != *compact ]] || file=$(pinned_file ki.compact)
		# In ki.bin that is an argument of exit_group, which nothing else could vouch for.
		flip "$file" $(($(stat -c %s "$file") - 8))
		assert_status 2 likireport --strict $CURRENT
		assert_grep "${file##*/}: offset [0-9]+.* does not match its checksum" err
	done
}

test_a_file_deleted_in_mid_run_is_counted() {
	local deleted

	need_trace
	mkfifo gate
	exec 8<>gate
	spawn taskset -c "$(first_cpu)" bash -c \
		": >ready; read -r; $TRACED getppid 20000; : >half; read -r; $TRACED getppid 10000" <gate
	wait_until test -e ready
	start_daemon --backend=builtin --pid=$PID --trace=syscall --event=none
	release
	wait_until test -e half
	control --dump
	rm "$(pinned_file ki.bin)"
	control --dump
	release
	wait $PID
	control --shutdown
	assert_status 2 likireport --strict --json $CURRENT
	deleted=$(sed -nE 's/.* ([0-9]+) trace records are gone.*/\1/p' err)
	assert_between "$deleted" 36000 41000 "records deleted"
	assert_json "(.trust.complete | not) and .trust.lost == $deleted" out
	assert_between "$(jq '.trust.records + .trust.lost' out)" 60000 61000 "kept and lost"
}

test_a_full_disk_is_counted() {
	local format

	need_trace
	unshare --mount true || skip "cannot make a mount namespace"
	mkdir small
	for format in ki compact; do
		# The command fills the disk, and then gives the daemon no time to end the run.
		cat >work <<-END
			daemon=\$(cat small/lock)
			kill -STOP \$daemon
			cat /dev/zero >small/filler 2>/dev/null
			$TRACED getppid 50000
			kill -CONT \$daemon
		END
		unshare --mount sh -c "mount -t tmpfs -o size=8M none small &&
			operf --backend=builtin --session-dir=small --min-free=0 --events=none \
				--trace=syscall_exit --trace-format=$format sh work
			likireport --json small >report.json" 2>err
		assert_json '.trust | (.complete | not) and .lost > 0 and
			any(.warnings[]; test("[0-9]+ trace records were never written.*No space"))' report.json
		assert_between "$(jq '.trust.records + .trust.lost' report.json)" 50000 51500 "kept and lost"
	done
}

run_tests "$@"
