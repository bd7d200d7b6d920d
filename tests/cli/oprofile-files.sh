#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Reports on sample files that OProfile wrote, against what its own tools printed.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# Sets DATA, EXPECTED and the options in SESSION.
use_session() {
	need_reference_data
	DATA=$(reference_data oprofile/oprofile-samples)
	EXPECTED=$DATA/$1/expected
	SESSION=(--session-dir="$DATA/$1" --root="$DATA/root")
}

# same_as FILE ARGUMENT...: all but our opening, and the descriptions from OProfile's event lists.
same_as() {
	assert_status 0 opreport "${SESSION[@]}" "${@:2}"
	assert_equal "$(cat err)" "" warnings
	assert_grep '^Trust: [0-9]+ samples kept, 0 lost, 0 unresolved; complete' out
	sed -E '/^Counted/s/ \([^)]*\)//g' "$EXPECTED/$1" | diff - <(sed '/^Trust/d; /^$/d' out)
}

test_version_13() {
	use_session v13-timer-callgraph
	same_as opreport.txt
	same_as opreport-l.txt -l
	same_as opreport-d-g.txt -d -g
	same_as opreport-c.txt -c
}

test_version_12() {
	use_session v12-two-events-percpu
	same_as opreport-mcpu.txt -m cpu
	same_as opreport-l-mcpu.txt -l --merge=cpu
	same_as opreport-l-cycles.txt -l event:CPU_CLK_UNHALTED
	assert_error 'by event and by CPU.*--merge=cpu' opreport "${SESSION[@]}" -l
}

test_difference() {
	use_session v12-two-events-percpu
	opreport "${SESSION[@]}" -n -l event:CPU_CLK_UNHALTED '{' cpu:0 '}' '{' cpu:1 '}' >out
	tail -n 3 "$EXPECTED/opreport-l-diff.txt" | diff - <(cut -c 1-28,67- out)
}

test_json() {
	use_session v12-two-events-percpu
	opreport "${SESSION[@]}" -l --json >out
	assert_json '.schema == 1 and .trust.samples == 1391 and .trust.complete' out
	assert_json '[.events[] | [.name, .samples, .symbols[].samples]] ==
		[["CPU_CLK_UNHALTED", 927, 549, 285, 93], ["RETIRED_INSTRUCTIONS", 464, 276, 144, 44]]' out
	assert_json '.events[0].symbols[0] | .symbol == "hot" and .image == "/opt/demo/split" and
		[.separated[] | [.cpu, .samples]] == [[0, 279], [1, 270]]' out
}

test_xml() {
	need_command xmllint
	use_session v13-timer-callgraph
	opreport "${SESSION[@]}" -X -l >out
	for name in hot warm lib_cool; do
		for query in "//symbol[@idref = //symboldata[@name = '$name']/@id]/count" \
			"//symboldata[@name = '$name']/@startingaddr" //binary/count //module/count; do
			assert_equal "$(xmllint --xpath "normalize-space($query)" out)" \
				"$(xmllint --xpath "normalize-space($query)" "$EXPECTED/opreport-X-l.xml")"
		done
	done
}

test_annotated_source() {
	use_session v13-timer-callgraph
	opannotate "${SESSION[@]}" -s --search-dirs="$DATA/root/opt/demo" --base-dirs=/opt/demo >out
	diff -b <(sed -n '/Total samples/,$p' "$EXPECTED/opannotate-s.txt") \
		<(sed -n '/Total samples/,$p' out)
}

test_archive() {
	use_session v13-timer-callgraph
	oparchive "${SESSION[@]}" -o archive
	assert_status 0 opreport -c -g archive:archive
	assert_equal "$(cat err)" "" warnings
	opreport "${SESSION[@]}" -c -g | diff - out
}

test_damaged_and_stray_files() {
	use_session v13-timer-callgraph
	cp -r "$DATA/v13-timer-callgraph" session
	file=$(find session -path '*libcool.so/*' -not -path '*{cg}*' -type f)
	touch "session/samples/current/{root}/stray"
	# After the header, the descriptor and node 0, there is room for one node.
	truncate -s 140 "$file"
	assert_status 0 opreport --root="$DATA/root" -l --json session
	assert_json '.trust | .complete == false and .samples > 834 and .samples < 927' out
	assert_grep 'ends at offset 140' err
	assert_grep 'stray is not a sample file' err
	truncate -s 3 "$file"
	assert_status 2 opreport --root="$DATA/root" --json --strict session
	assert_json '.trust.samples == 834' out
}

test_events_are_in_order_of_name() {
	need_reference_data
	cp -r "$(reference_data oprofile/oprofile-samples)/v12-two-events-percpu" session
	first='session/samples/current/{root}/a/{dep}/{root}/a'
	mkdir -p "$first"
	cp "$(find session -name 'RETIRED_INSTRUCTIONS.*' -print -quit)" "$first"
	opreport --session-dir=session --json >out
	assert_json '[.events[].name] == ["CPU_CLK_UNHALTED", "RETIRED_INSTRUCTIONS"] and
		.events[0].samples == 927 and .events[1].samples > 464' out
}

# One row a symbol of the program: the count of each event, and the name.
rows() { awk '$NF ~ /^(hot|warm|cold)$/ && /^[0-9]/ { print $1, $3, $NF }' | sort -k3; }

export_two_events() {
	need_root
	operf -g -e cpu-clock:1000000,task-clock:2000000 "$WORKLOADS/split" 0.2 2>/dev/null
	opexport --format=oprofile -o exported
	opreport -l | rows >ours
	assert_equal "$(wc -l <ours)" 3 rows
}

test_export_reads_back() {
	export_two_events
	opreport --session-dir=exported -l 2>/dev/null | rows | diff ours -
	assert_error 'already holds a session' opexport --format=oprofile -o exported
}

test_export_is_read_by_oprofile() {
	[[ -x ${OPROFILE_OPREPORT-} ]] || skip "OPROFILE_OPREPORT does not name OProfile's opreport"
	export_two_events
	"$OPROFILE_OPREPORT" --session-dir="$PWD/exported" -l | rows | diff ours -
	"$OPROFILE_OPREPORT" --session-dir="$PWD/exported" -c | rows | diff ours -
}

run_tests "$@"
