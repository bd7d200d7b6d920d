#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# likitrace and likimerge, and the reader beneath them, on LinuxKI's own traces.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

TAG=0101_0000

# Sets $data to the shared folder of a reference trace.
use() {
	need_reference_data
	data=$(reference_data "traces/$1")
}

# Copies its per-CPU files, and nothing else, to ./t.
copy_of() {
	use "$1"
	mkdir t
	cp "$data"/ki.bin.00?.* t/
}

test_counts_agree_with_the_independent_parser() {
	local name

	for name in pingpong diskio alltraces busy; do
		use $name
		grep -E '^(total|cpu|type)\s' "$data/counts.tsv" >want
		ki-count "$data" ahead | diff want -
		[[ $name == busy ]] || ki-count "$data/ki.bin.$TAG" | diff want -
	done
}

test_every_record_has_one_line() {
	use alltraces
	assert_status 0 likitrace --strict "$data"
	assert_equal "$(cat err)" ""
	diff <(awk '{ n[$6]++ } END { for (type in n) print type, n[type] }' out | sort) \
		<(awk '$1 == "type" { print $3, $4 }' "$data/counts.tsv" | sort)
	assert_grep 'comm=zoo syscall_exit write ret=66 .*SOCK_DGRAM local="\[::1\]:5006"' out
	assert_grep 'syscall_enter creat path=/data/zoo mode=0600$' out
	assert_grep 'syscall_enter open path=/data/file1 flags=O_RDONLY$' out
	assert_grep 'syscall_enter select .* limit=10000.000us read_fds=\[7\]' out
	assert_grep 'io_submit .*op=IOCB_CMD_PREAD fd=10 offset=32768 bytes=4096' out
	assert_grep 'syscall_exit rt_sigreturn .* latency=' out
	assert_grep 'block_rq_complete dev=8:0 disk=/dev/sda op=read sector=0 bytes=16384 .*service=' out
	assert_grep 'comm=true sched_switch state=dead' out
	assert_grep 'comm=ping sched_switch state=sleeping .*kernel_stack=\[pipe_read,.*,main,' out
	assert_equal "$(grep -c 'comm=files syscall_exit stat ret=-2 error=ENOENT' out)" 7
}

test_latencies_pair_as_the_independent_parser_does() {
	use diskio
	likitrace --json "$data" | jq -s . >records
	jq -r 'map(select(.type == "syscall_exit" and .latency_ns and .tid > 200 and .tid < 211))
		| group_by([.tid, .nr])[] | "\(.[0].tid) \(.[0].nr) \(length)"' records >got
	awk '$1 == "syscall" && $2 > 200 && $2 < 211 && $7 { print $2, $4, $7 }' "$data/counts.tsv" |
		diff got -
	assert_json 'map(select(.dev == "254:16" and .op == "read" and .service_ns)) | length == 300' \
		records
	assert_json '.[-1].trust == {records: 20024, lost: 0, complete: true, warnings: []}' records
}

test_loss_is_shown_and_any_jobs_print_the_same() {
	use busy
	assert_status 2 likitrace --strict --types=startup "$data"
	assert_grep 'cpu=0 gap cause=loss lost=3395 length=' out
	assert_grep 'lost 3395 records' err
	assert_equal "$(likitrace -j5 "$data" | cksum)" "$(likitrace -j1 "$data" | cksum)"
}

lines() { likitrace "$data" "$@" | wc -l; }

test_filters() {
	use diskio
	assert_equal "$(lines --tid=202 --types=syscall_enter)" 501
	assert_equal "$(lines --comm='dio_*' --types=syscall_enter)" 577
	assert_equal "$(lines --pid=203 --types=block_rq_complete)" 75
	assert_equal "$(lines --dev=sda --types=block_rq_complete)" 75
	assert_equal "$(lines --dev=254:16,/dev/sda --types=block_rq_complete)" 575
	assert_equal "$(lines --cpu=1)" "$(awk '$1 $2 == "cpu1" { print $3 }' "$data/counts.tsv")"
	likitrace "$data" | awk '$1 >= 0.5 && $1 <= 1.25' >want
	likitrace --from=500ms --to=1.25 "$data" | cmp want -
	likitrace --no-stacks --absolute "$data" >out
	assert_no_grep _stack= out
	assert_equal "$(awk 'NR == 1 { print $1 }' out | tr -d .)" \
		"$(awk '$2 == "first_ns" { print $3 }' "$data/counts.tsv")"
}

test_a_closed_pipe_is_no_failure() {
	use busy
	likitrace "$data" 2>err | head -n 1 >out
	assert_equal "$(wc -l <out) $(cat err)" "1 "
	assert_error 'No space left' sh -c "likitrace '$data' >/dev/full"
}

test_side_files_give_only_names() {
	local file

	copy_of diskio
	likitrace --no-stacks t >bare
	likitrace "$data" >named
	for file in "$data"/{uname-a,kallsyms,ps-eLf,maps,lsof,ll_R_dev_all}.*; do
		sed 's/$/\r/' "$file" >"t/${file##*/}"
	done
	cp -r "$data"/objdump.* t/
	likitrace t | cmp named -
	strip_names() { sed -E 's/ (\w*comm|disk|file|function)=\S+//g; s/ \w+_stack=.*//' "$1"; }
	cmp <(strip_names bare) <(strip_names named)
}

test_an_unreadable_copy_is_no_changed_binary() {
	copy_of pingpong
	cp -r "$data"/{maps,objdump}.* t/
	truncate -s 0 t/objdump.*/*
	assert_status 0 likitrace t
	assert_grep 'user_stack=\[wl\+0x' out
	assert_equal "$(cat err)" ""
}

test_compressed_files() {
	copy_of alltraces
	likitrace t >plain
	zstd -q --rm t/ki.bin.000.*
	likitrace --strict t | cmp plain -
	likimerge -o - t | zstd -q >packed
	likitrace --strict packed | cmp plain -
}

test_damage_is_reported_with_file_and_offset() {
	copy_of alltraces
	truncate -s 262144 "t/ki.bin.001.$TAG"
	assert_status 0 likitrace t
	assert_grep "warning: t/ki.bin.001.$TAG: offset 262144: the file is cut" err
	assert_grep 'cpu=1 gap cause=damage$' out
	assert_equal "$(grep -c ' cpu=0 tid' out)" 5695
	assert_status 2 likimerge --strict -o merged t
	assert_status 2 likitrace --strict merged
	rm "t/ki.bin.001.$TAG"
	cp "$data/cpuinfo.$TAG" t/
	assert_status 2 likitrace --strict t
	assert_grep "t/ki.bin.001.$TAG is missing" err
}

test_merged_file_is_linuxkis() {
	copy_of pingpong
	assert_status 0 likimerge t
	assert_grep "t/ki.bin.$TAG: 27073 records" out
	cp "$data/ki.bin.$TAG" theirs
	assert_equal "$(stat -c %s "t/ki.bin.$TAG")" "$(stat -c %s theirs)" size
	rm t/ki.bin.00?.*
	cmp <(likitrace --strict t) <(likitrace theirs)
	assert_error 'merged already' likimerge t
	assert_error 'is being read' likimerge -o theirs theirs
}

test_kiinfo_accepts_the_merged_file() {
	need_command kiinfo
	copy_of diskio
	likimerge t
	rm t/ki.bin.00?.*
	find "$data" -mindepth 1 -maxdepth 1 -name "*.$TAG" ! -name 'ki.bin.*' -exec cp -r {} t \;
	(cd t && kiinfo -kidsk -ts $TAG) >out
	diff <(grep -E '^ *0x|/dev/' out) <(grep -E '^ *0x|/dev/' "$data/expected/kidsk.txt")
	assert_grep /dev/vdb out
}

test_finding_the_trace() {
	copy_of alltraces
	likitrace t >want
	(cd t && likitrace) | cmp want -
	likitrace --session-dir=t | cmp want -
	assert_equal "$(likitrace "t/ki.bin.001.$TAG" | wc -l)" 6881
	ln -s "$data/ki.bin.000.$TAG" t/ki.bin.000.other
	assert_error "choose with t/ki.bin.$TAG or t/ki.bin.other" likitrace t
	likitrace "t/ki.bin.$TAG" | cmp want -
	assert_equal "$(likitrace t/ki.bin.other | wc -l)" 5695
}

test_bad_input() {
	mkdir empty
	mkfifo fifo
	seq 100000 >text
	printf '12345678\0\0\0\0\7\0\0\0\0\0\0\0\0\0\0\0' >old
	assert_error 'no recording in empty, and no ki.bin files' likitrace empty
	assert_error 'no recording in absent' likitrace absent
	assert_error 'not a regular file' likitrace fifo
	assert_error 'not a ki.bin file' likimerge -o merged text
	assert_error 'LiKI trace of version 7' likitrace old
	assert_error "nearest is 'syscall'" likitrace --types=syscalls text
	assert_error 'name one trace' likitrace text old
	mkdir kept
	tar -C kept -xf "$TOP/tests/recordings/v1/recording.tar.xz"
	assert_error 'not after --from' likitrace --from=0.2 --to=0.1 kept/*
	[[ ! -e merged ]] || fail "a failed merge left a file"
}

test_our_own_recording() {
	need_root
	operf --session-dir=s --trace "$WORKLOADS/traced" writes 50 "$PWD/written" 2>log
	assert_status 0 likitrace --session-dir=s --strict
	assert_equal "$(grep -c "comm=traced syscall_exit write ret=1 .* file=$PWD/written" out)" 50
	likimerge s
	likitrace --strict s/samples/current/ki.bin.[0-9][0-9][0-9][0-9]_* | cmp out -
}

run_tests "$@"
