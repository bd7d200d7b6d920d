#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# likireport on traces that LinuxKI wrote, whose answers are known.
# shellcheck disable=SC2016 # jq has variables of its own
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

SECTIONS=(findings tasks cpus waits profile syscalls disks files sockets futexes irqs memory
	containers records)

# use TRACE: sets $trace, and leaves the whole report in report.json.
use() {
	need_reference_data
	trace=$(reference_data "traces/$1")
	likireport --json "$trace" >report.json 2>err
}

# The jq filter is true of report.json. task(N), call(TID; NAME) and file(PATH) pick a row.
holds() {
	assert_json 'def task($tid): .tasks[] | select(.tid == $tid);
		def call($tid; $name): task($tid).syscalls[] | select(.name == $name);
		def file($path): .files[] | select(.path == $path);
		def io: [.reads, .read_bytes, .writes, .write_bytes];
		['"$1"'] | length > 0 and all' report.json
}

# Prints report.json in the form of counts.tsv, less what only a raw count can give.
our_counts() {
	jq -r '"total records \(.trust.records)",
		"total first_ns \(.trace.start_ns)", "total last_ns \(.trace.end_ns)",
		(.cpus[] | "cpu \(.cpu) \(.records) \(.lost)"),
		(.record_types | to_entries[] | "type \(.key) \(.value)"),
		(.disks[] | .dev as $dev | .operations[] |
			"disk \($dev) \({read: 0, write: 1, flush: 2}[.op]) \(.count) \(.bytes / 512)"),
		(.tasks[] | .tid as $tid | .syscalls[] | "syscall \($tid) \(.nr) \(.count) \(.errors)")' \
		report.json | sort
}

# counts.tsv counts completions. A write that is followed by a flush has a second, of no bytes.
true_counts() {
	likitrace --types=block_rq_complete "$trace" >completions 2>/dev/null
	awk 'FILENAME == "completions" { if (/op=write .* bytes=0 /) empty[$7]++; next }
		$1 == "disk" && $3 == 1 { $4 -= empty["dev=" $2] }
		$1 == "total" && $2 != "time_reversals" || $1 == "cpu" || $1 == "disk" { $1 = $1; print }
		$1 == "type" { print $1, $3, $4 }
		$1 == "syscall" && $7 { print $1, $2, $4, $7, $8 }' completions "$trace/counts.tsv" | sort
}

books_balance() {
	holds '.tasks[] | .span_ns == .run_ns + .runq_ns + .sleep_ns + .unknown_ns,
		.run_ns == .user_ns + .system_ns + .irq_ns + .steal_ns + .undivided_ns,
		(.syscalls[] | .total_ns == .cpu_ns + .runq_ns + .sleep_ns + .unknown_ns)'
	holds '.trace.span_ns as $span | .cpus[] | .busy_ns + .idle_ns + .unknown_ns == $span'
}

# Run and queue time agree with kiinfo's within 1 %. So does sleep, once the cases that
# docs/trace-reports.md explains are put aside.
agrees_with_kiinfo() {
	awk '/^PID/ { tid = $2 } /^ +RunTime +:/ { run = $3 } /SleepTime/ { sleep = $3 }
		/PreemptCnt/ { printf "{\"tid\":%d,\"run\":%s,\"runq\":%s,\"sleep\":%s}\n",
			tid, run, $3, sleep }' "$trace/expected/kipid.txt" >kipid.json
	jq -c --slurpfile kipid kipid.json '
		def near($seconds): (. - $seconds * 1e9 | fabs) <= $seconds * 1e7 + 1000;
		.tasks[] | . as $task | $kipid[] | select(.tid == $task.tid) | . as $their | $task |
		([.waits[] | select(.function == null).open_ended_ns] | add // 0) as $before |
		[.tid, .comm == "kiinfo" or (.run_ns | near($their.run)), (.runq_ns | near($their.runq)),
			.dead or .unknown_ns > 0 or (.sleep_ns | near($their.sleep)) or
			(.sleep_ns - $before | near($their.sleep))]' report.json >compared
	assert_equal "$(wc -l <compared)" "$(wc -l <kipid.json)" "tasks compared"
	assert_no_grep false compared
}

intact_trace_is_right() {
	use "$1"
	diff <(true_counts) <(our_counts)
	books_balance
	agrees_with_kiinfo
	holds '.trust.complete, .trust.lost == 0, (.trust.inferred_lost // 0) == 0, .findings == []'
}

test_pingpong() {
	intact_trace_is_right pingpong
	holds 'call(162, 163; "read", "write") | .count == 2000 and .bytes == 2000'
	holds 'task(162) | .comm == "ping", .last_cpu == 0, (.woken_by[0] | [.tid, .count] == [163, 1513]),
		any(.waits[]; .function == "pipe_read" and .count > 1000)'
	holds 'task(164) | .user_ns > 0.98 * .run_ns, .syscalls == [], .last_cpu == 1'
	holds '.profile[0].stack[:4] == ["spin_leaf", "spinner", "spawn", "main"], .disks == []'
}

test_diskio() {
	intact_trace_is_right diskio
	holds '(.disks[] | select(.dev == "254:16")), (task(202).disks[0]), file("/dev/vdb") |
		io == [300, 300 * 4096, 200, 200 * 8192]'
	holds '(.disks[] | select(.name == "/dev/sda")) | io == [50, 50 * 16384, 25, 25 * 65536]'
	holds '[.disks[:2][].operations[].sequential] == [0, 199, 49, 0]'
	holds '(file("/data/file1") | io == [100, 100000, 0, 0]),
		(file("/data/file2") | io == [0, 0, 40, 20000])'
	holds 'call(204; "stat") | [.count, .errors, .error] == [67, 7, "ENOENT"]'
	holds '.futexes[0] | [.waits, .wakes, .woken, .tasks] == [300, 300, 300, 4]'
	holds '.sockets[] | select(.local == "127.0.0.1:40001") |
		.remote == "127.0.0.1:5001" and io == [150, 150000, 150, 15000]'
	holds 'task(216).dead, (.irqs[] | select(.name == "virtio2-req.1").count == 271)'
}

test_alltraces() {
	intact_trace_is_right alltraces
	holds '(.record_types | length == 25), (file("/data/zoo").write_bytes == 30),
		(file("/dev/vdb") | io == [8, 32768, 0, 0])'
	holds '([.sockets[] | select(.local == "[::1]:5006").read_bytes] | add == 66),
		([.sockets[] | select(.protocol == "unix").write_bytes] | add == 33)'
	holds '([.page_cache[].cache_inserts] | add == 20), ([.page_cache[].cache_evictions] | add == 17),
		([.allocations[].pages] | add >= 328), ([.cpus[].idle_states[].count] | add == 1045)'
}

test_busy_has_a_gap() {
	use busy
	diff <(true_counts | grep -v ^syscall) <(our_counts | grep -v ^syscall)
	# The reference also pairs the four calls that overlap the gap.
	join <(true_counts | awk '/^syscall/ { print $2 ":" $3, $4 }' | sort) \
		<(our_counts | awk '/^syscall/ { print $2 ":" $3, $4 }' | sort) |
		awk '$2 != $3 { print $2 - $3 }' | paste -sd" " >shortfalls
	assert_equal "$(cat shortfalls)" "2 1 1" "calls not paired"
	books_balance
	holds '.trust.lost == 3395, .trust.complete, task(164).unknown_ns > 1e7, .findings[0].kind == "runq"'
	assert_grep 'lost 3395 records' err
	assert_status 2 likireport --strict records "$trace"
}

test_any_number_of_jobs_prints_the_same() {
	use busy
	likireport --json -j1 "$trace" 2>err | cmp - report.json
	likireport --json -j8 "$trace" 2>err | cmp - report.json
}

test_side_files_change_only_names() {
	local numbers='[.trust, .cpus[].busy_ns, (.tasks[] | .tid, .run_ns, .sleep_ns, .syscalls),
		(.disks[], .files[], .sockets[] | .read_bytes, .write_bytes), ([.waits[].total_ns] | add)]'

	use diskio
	mkdir bare
	cp "$trace"/ki.bin.0101_0000 bare
	diff <(jq "$numbers" report.json) <(likireport --json bare | jq "$numbers")
}

test_a_cut_file_leaves_the_other_cpu_intact() {
	use pingpong
	mkdir cut
	cp "$trace"/ki.bin.000.* cut
	head -c 50001 "$trace"/ki.bin.001.* >cut/ki.bin.001.0101_0000
	likireport --json cut >report.json 2>err
	assert_grep 'ki.bin.001.*offset' err
	books_balance
	holds '(.trust.complete | not), task(164).unknown_ns > 1e9, call(162; "read").count == 2000'
	assert_status 2 likireport --strict cut
}

test_every_section_in_every_format() {
	local section

	use alltraces
	for section in "${SECTIONS[@]}"; do
		likireport "$section" "$trace" >out
		assert_grep '^Trust: 12576 records kept, 0 lost; complete$' out
		assert_no_grep ' $' out
	done
	likireport --csv "$trace" >out
	assert_grep '^tid,pid,comm,span_ns,run_ns,' out
	assert_grep '^8:0,/dev/sda,,50,819200,25,1638400,' out
	likireport --csv=tasks.syscalls "$trace" >out
	assert_grep '^163,163,files,4,stat,false,67,7,ENOENT,' out
}

filtered() { likireport --json "$trace" "$@" >report.json; }

test_filters_sorting_and_top() {
	use diskio
	filtered --comm='fwa*' --sort=tid --reverse --top=3
	holds '[.tasks[].tid] == [208, 207, 206], .syscalls[0].count == 600, .disks == []'
	filtered --pid=212
	holds '([.tasks[].tid] | sort) == [212, 214, 215]'
	filtered --dev=sda
	holds '[.disks[].dev] == ["8:0"], [.tasks[].comm] == ["dio_scsi"]'
	filtered --cpu=1
	holds '[.cpus[].cpu] == [1], .irqs[].cpu == 1'
	filtered --to=500ms
	mv report.json early.json
	filtered --from=500ms
	books_balance
	jq -s '[.[].disks[].reads] | add' early.json report.json >reads
	assert_equal "$(cat reads)" 350 "reads in both windows"
}

test_why() {
	use diskio
	filtered why --tid=205
	holds '(.verdict | test("waited for fwake \\(208\\), which slept until a timer")),
		([.causes[].total_ns] | add) == .span_ns,
		any(.chain[]; .hop == 1 and .tid == 208 and .stack[0] == "do_nanosleep")'
	likireport why --tid=202 "$trace" >out
	assert_grep 'dio_virtio \(202\) waited for disk /dev/vdb' out
}

test_several_hosts() {
	local healthy

	use pingpong
	healthy=$trace
	use busy
	filtered "$healthy" "$healthy" "$healthy"
	holds '.hosts[0].path == "'"$trace"'", [.hosts[].outlier] == [true, false, false, false],
		.outliers[0].metric == "runq_percent", .trust.lost == 3395'
	likireport --json "$healthy" "$healthy" >report.json
	holds '.outliers == []'
}

test_mistakes_get_one_message() {
	use pingpong
	assert_error "did you mean 'tasks'" likireport taks "$trace"
	assert_error "cannot sort by 'x'; choose from tid, " likireport tasks --sort=x "$trace"
	assert_error "no list 'tasks.x'" likireport --csv=tasks.x "$trace"
	assert_error 'give it one --tid' likireport why "$trace"
	assert_error 'task 9999 is not in the trace' likireport why --tid=9999 "$trace"
	assert_error 'lasts only 4.00 s' likireport --from=1m "$trace"
	assert_error 'use one' likireport --json --csv "$trace"
	assert_error 'nowhere' likireport nowhere
}

run_tests "$@"
