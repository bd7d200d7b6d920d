#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# perf.data files as inputs. tests/guest/test-perf-data.sh has those of the whole machine.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/perf-data.sh
. "$TOP/tests/perf-data.sh"

SPLIT='hot|warm|cold'

# Without the BPF side-band thread, perf ends a second sooner.
record() {
	[[ $PERF_ROOT ]] || type -P perf >/dev/null || skip "perf is not installed"
	perf record -q --no-bpf-event -o perf.data "$@"
}

# assert_share PATTERN PERCENT OPTION...: of the folded stacks.
assert_share() {
	opexport --format=folded "${@:3}" >folded
	assert_between "$(awk -v pattern="$1" '{ all += $NF } $0 ~ pattern { some += $NF }
		END { print 100 * some / all }' folded)" "$2" 100 "the share of $1"
}

# patch FILE OFFSET BYTES
patch() { printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none; }

word_at() { od -An -tu8 -j "$2" -N 8 "$1" | tr -d ' '; }

# replace FILE HEX TEXT: writes the text over each place that has those bytes.
replace() {
	local digits

	for digits in $(od -An -v -tx1 "$1" | tr -d ' \n' | grep -ob "$2" | cut -d : -f 1); do
		patch "$1" $((digits / 2)) "$3"
	done
}

test_frame_pointers_in_every_reader() {
	record -N -g -e cpu-clock:u "$WORKLOADS/split" 0.2
	assert_same_totals perf.data
	assert_same_symbols perf.data "$SPLIT"
	assert_json '.trust | .complete and .backend == "perf.data" and .warnings == []' out
	assert_json '.events[0].name == "cpu-clock"' out
	opannotate --source perf.data >out
	assert_grep 'split\.c' out
	opexport --format=html -o page.html perf.data
	assert_no_grep 'opki-import\.' page.html
	assert_error 'perf.data has no scheduler events; .*perf sched record' likireport perf.data

	record -N -g -e cpu-clock:u "$WORKLOADS/shapes-fp" tree 0.1
	assert_share ';main;tree;north;' 70 perf.data
	oparchive -o case perf.data
	opreport -l --json perf.data | jq .events >direct
	rm perf.data
	opreport -l --json archive:case | jq .events | cmp - direct
}

test_dwarf_stacks_plain_and_compressed() {
	local form

	for form in --compression-level=1 --no-buffering; do
		record -N -o stacks $form --call-graph dwarf -e cpu-clock:u -F 999 \
			"$WORKLOADS/shapes" sort 0.2
		assert_same_totals stacks
		assert_same_symbols stacks 'by_value|sort'
		assert_share ';main;sort[; ]' 95 stacks
		assert_share ';main;sort;.*qsort.*;by_value ' 2 stacks
	done
}

test_dwarf_stacks_through_the_vdso_and_in_children() {
	record -N --call-graph dwarf -e cpu-clock:u -F 999 /bin/sh -c \
		"$WORKLOADS/shapes vdso 0.15; $WORKLOADS/shapes threads 0.1"
	assert_same_totals perf.data
	assert_share ';(main|start_thread);' 90 perf.data
	assert_share ';main;.*clock_gettime' 10 perf.data
}

test_deferred_user_stacks() {
	need_root
	record -N --call-graph fp,defer -e cpu-clock "$WORKLOADS/shapes-fp" kernel 0.1 || true
	perf report -i perf.data --stats >stats || true
	grep -q CALLCHAIN_DEFERRED stats || skip "this perf or this kernel does not defer user stacks"
	assert_same_totals perf.data
	assert_share ';main;.*do_syscall_64' 30 perf.data
}

test_several_events_and_groups() {
	record -N -e cpu-clock/freq=999/u,page-faults/period=3/u,minor-faults:u "$WORKLOADS/faults" 3000
	assert_same_totals perf.data
	assert_json '[.events[].name] == ["cpu-clock", "page-faults", "minor-faults"]' out
	opreport --json event:page-faults perf.data >out
	assert_json '[.events[].event_count] | length == 1 and .[0] >= 17900' out

	record -N -e '{cpu-clock,task-clock,page-faults}:Su' --no-inherit "$WORKLOADS/split" 0.1
	assert_same_totals perf.data
	assert_same_symbols perf.data "$SPLIT"
}

# record_compressed FILE OPTION...: now and then perf report fails on such a file of perf's own, and
# there is then nothing to compare with.
record_compressed() {
	for _ in 1 2 3; do
		rm -rf "$1"
		if [[ $1 == piped ]]; then
			record -N -o - -z "${@:2}" >piped
		else
			record -N -o "$1" -z "${@:2}"
		fi
		! perf_rows "$1" comm >/dev/null || return 0
	done
}

test_pipes_directories_and_compressed_copies() {
	local input

	record_compressed piped -g -e cpu-clock:u,page-faults:u "$WORKLOADS/split" 0.1
	assert_same_totals piped
	assert_same_symbols piped "$SPLIT"
	mv out want
	gzip -k piped
	zstd -q piped -o perf.data.zst
	for input in piped.gz perf.data.zst - <(cat piped); do
		opreport -l --json "$input" < <(cat piped) | cmp - want
	done

	record_compressed threaded --threads=cpu -e cpu-clock:u "$WORKLOADS/split" 0.1
	assert_same_totals threaded
	assert_same_symbols threaded "$SPLIT"
}

test_the_kernel_is_named_from_wherever_its_symbols_are() {
	local name='vfs_read|ksys_read|read_zero|do_syscall_64' id

	need_root
	grep -qm 1 '^f.* T _text$' /proc/kallsyms || skip "the kernel hides its symbols"
	record -g -e cpu-clock /bin/dd if=/dev/zero of=/dev/null bs=1k count=200k status=none
	assert_same_totals perf.data
	assert_same_symbols perf.data "$name"
	assert_share ';vfs_read' 5 perf.data

	# With another build id it is another kernel, whose symbols only the user can supply.
	id=$(perf buildid-list -i perf.data | awk '/kernel.kallsyms/ { print $1 }')
	cp perf.data foreign
	replace foreign "$id" other
	assert_status 0 opreport -l foreign
	assert_grep 'foreign has no kernel symbols.*--image-path' err
	assert_no_grep " ($name)\$" out
	mkdir names
	sed -nE 's/^ffffffff([0-9a-f]{8} . [^[]*)$/fffffff0\1/p' /proc/kallsyms >names/kallsyms
	assert_status 0 opreport -l --json --image-path=names foreign
	assert_same_symbols perf.data "$name"
}

test_a_replaced_binary_comes_from_the_cache_or_has_no_names() {
	cp "$WORKLOADS/shapes" program
	record --call-graph dwarf -e cpu-clock:u -F 999 ./program sort 0.1
	rm program
	cp "$WORKLOADS/shapes-other" program
	assert_share ';main;sort[; ]' 90 perf.data

	rm -r .debug
	assert_status 0 opreport -l perf.data
	assert_grep 'program is not the file that was recorded' err
	assert_no_grep by_value out
	mkdir old
	cp "$WORKLOADS/shapes" old/program
	assert_share ';main;sort[; ]' 90 --image-path=old perf.data
}

test_a_binary_without_a_build_id_is_known_by_its_date() {
	cp "$WORKLOADS/shapes-no-id" program
	record -N -e cpu-clock:u ./program leaf 0.1
	assert_share ';leaf[; ]' 80 perf.data
	touch -d '+1 hour' program
	assert_status 0 opreport -l perf.data
	assert_grep 'program is not the file that was recorded' err
}

test_jit_names() {
	record -N -g -e cpu-clock:u "$WORKLOADS/shapes" perf-map 0.1 >recorded
	defer rm "$(cat recorded)"
	assert_share ';Compiled method <init> ' 80 perf.data
}

test_switch_records_make_a_trace() {
	record -N -e cpu-clock:u --switch-events --sample-cpu "$WORKLOADS/spin-sleep" 100 300 napper
	assert_status 0 likireport tasks --json perf.data
	assert_json '.tasks | length == 1' out
	assert_json '.tasks[0] | .comm == "napper" and .dead and .sleep_ns >= 150e6 and
		.run_ns + .runq_ns + .sleep_ns >= 399e6 and .run_ns > 0 and .unknown_ns == 0' out
	perf script -i perf.data --show-switch-events -F comm >switches
	assert_equal "$(jq '.tasks[0] | .sleeps + .preemptions' out)" "$(grep -c 'SWITCH OUT' switches)"

	record -N -e cpu-clock:u --switch-events "$WORKLOADS/relay" 0.02
	assert_status 0 likireport tasks --json perf.data
	assert_grep 'CPU numbers and migrations mean nothing' err
	assert_json '(.tasks | length == 2) and .trust.inferred_lost == 0' out
}

test_windows_and_what_perf_did_not_record() {
	local times

	record -N -e cpu-clock:u "$WORKLOADS/split" 0.1
	mapfile -t times < <(perf script -i perf.data --ns -F time | tr -d ' :')
	opreport --json --from="mono:${times[10]}" --to="mono:${times[30]}" perf.data >out
	assert_json '.trust.samples == 20' out
	assert_error 'does not say on what date' opreport --from=12:00:00 perf.data
	assert_error 'add --sample-cpu' opreport --cpu=0 perf.data

	record -N -e cpu-clock:u -k mono "$WORKLOADS/split" 0.05
	opreport --json --from="$(date -Iseconds -d '-1 hour')" --to="$(date -Iseconds -d '+1 hour')" \
		perf.data >out
	assert_json '.trust.samples > 0' out

	record -N -e cpu-clock:u --per-thread --no-timestamp "$WORKLOADS/split" 0.05
	assert_same_totals perf.data
	assert_same_symbols perf.data "$SPLIT"
	assert_error 'has no times' opreport --from=1ms perf.data
}

# The command stops perf, so the ring overflows; it reports that when perf has made room again.
test_lost_records_are_counted_once() {
	# shellcheck disable=SC2016
	record -N -m 1 -e page-faults:u -c 1 /usr/bin/taskset -c "$(first_cpu)" /bin/sh -c \
		'kill -STOP $PPID; "$0" 1000; kill -CONT $PPID; /bin/sleep 0.2; "$0" 1' "$WORKLOADS/faults"
	assert_same_totals perf.data
	assert_json '.trust.lost >= 5000' out
	assert_equal "$(jq .trust.lost out)" "$(perf report -i perf.data --stats |
		awk '/ stats:/ { events++ } events > 1 && /LOST_SAMPLES/ { n += $3 } END { print n }')"
	assert_status 2 opreport --strict perf.data
	assert_grep 'perf lost [0-9]+ records' err
}

test_a_damaged_file_gives_its_intact_part() {
	local start size all

	# perf writes one CPU's ring after another, so the mappings must be in that of the samples.
	record -N -e cpu-clock:u taskset -c "$(first_cpu)" "$WORKLOADS/split" 0.1
	all=$(opreport --json perf.data | jq .trust.samples)
	start=$(word_at perf.data 40) size=$(word_at perf.data 48)

	head -c $((start + size / 2)) perf.data >halved
	assert_status 0 opreport -l --json halved
	assert_grep 'halved is cut short' err
	assert_json "(.trust | (.complete | not) and .samples > 0 and .samples < $all) and
		.events[0].name == \"cpu-clock\" and .events[0].symbols[0].symbol == \"hot\"" out
	assert_status 2 opreport --strict halved

	head -c $((start + size)) perf.data >killed
	patch killed 48 '\0\0\0\0\0\0\0\0'
	assert_status 0 opreport --json killed
	assert_grep 'perf is still running or was killed' err
	assert_json ".trust.samples == $all" out

	head -c 50 perf.data >stump
	assert_error 'stump has a damaged header' opreport stump
	patch perf.data $((start + 6)) '\0\0'
	assert_error 'perf.data has no intact records' opreport perf.data
	: >perf.data
	assert_error 'perf.data is empty' opreport perf.data
	rm perf.data
	assert_error 'cannot open perf.data: No such file' opreport perf.data
}

test_what_is_not_supported_is_named() {
	record -N -e cpu-clock:u "$WORKLOADS/split" 0.01
	cp perf.data arm
	replace arm 7838365f3634 armv7l # x86_64
	assert_error "recorded on 'armv7l', and only x86" opreport arm
	patch perf.data 0 2ELIFREP
	assert_error big-endian opreport perf.data
	perf stat record -o counts -e task-clock:u /bin/true 2>/dev/null
	assert_error 'is from perf stat record' opreport counts
	echo text | gzip >text.gz
	assert_error 'neither a perf.data file nor' likireport text.gz
}

test_input_past_a_limit_is_refused() {
	local i

	# A pipe's header, and then records that each describe an event.
	printf 'PERFILE2\20\0\0\0\0\0\0\0' >header
	{
		cat header
		for ((i = 0; i < 1025; i++)); do
			printf '\100\0\0\0\0\0\110\0\1\0\0\0\100\0\0\0%56s' ''
		done
	} >crowded
	assert_error 'more than the limit of 1024 events' opreport crowded

	# 0x41414141 is no type of record, so the 64 MB of these are all skipped.
	head -c 64M /dev/zero | tr '\0' A | zstd -q >frame
	i=$(($(stat -c %s frame) + 8))
	cp header bomb
	printf '%b' "Q\\0\\0\\0\\0\\0$(printf '\\x%02x' $((i % 256)) $((i / 256)))" >>bomb
	cat frame >>bomb
	assert_error 'expands past the limit' opreport bomb
}

is_empty() { [[ -z $(ls -A "$1") ]]; }

is_in_use() { ! is_empty "$1"; }

test_nothing_is_left_behind() {
	local signal

	record -N -e cpu-clock:u "$WORKLOADS/split" 0.01
	mkdir temporary
	export TMPDIR=$PWD/temporary
	opreport perf.data >out
	assert_status 1 likireport perf.data
	is_empty temporary

	# The pipe stays open and silent, so the reader is killed in mid-conversion.
	mkfifo pipe
	exec 3<>pipe
	for signal in TERM KILL; do
		opreport - <pipe 3<&- &
		wait_until is_in_use temporary
		kill -$signal $!
		wait_until is_empty temporary
	done
	TMPDIR=$PWD/absent assert_error 'cannot make a directory in .*absent.*set TMPDIR' opreport perf.data
}

test_only_the_converter_loads_libarchive() {
	ldd "$BUILD"/bin/* >libraries
	assert_grep libglib libraries
	assert_no_grep libarchive libraries
}

run_tests "$@"
