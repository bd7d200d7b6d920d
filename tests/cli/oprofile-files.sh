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
	tail -n 3 "$EXPECTED/opreport-l-diff.txt" | diff - <(sed 's/noise  //' out)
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

run_tests "$@"
