# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Helpers for the tests that compare our reports on a perf.data file with perf's own.
# PERF_ROOT, if set, is a directory of tests/guest/root whose perf is used in place of the system's.

# That perf runs with its own libraries, and puts their directory first in its command's PATH.
perf() {
	local libraries=$PERF_ROOT/usr/lib/x86_64-linux-gnu

	if [[ $PERF_ROOT ]]; then
		"$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$PERF_ROOT/usr/bin/perf" "$@"
	else
		command perf "$@"
	fi
}

# perf_rows FILE KEY: "EVENT-NUMBER SAMPLES WEIGHT KEY" for each row of perf report. Events without
# samples have no number.
perf_rows() {
	perf report -i "$1" --stdio --no-children --no-group -g none -t '|' -F "sample,period,$2" \
		2>/dev/null | awk -F ' *[|] *' '
		/^# Samples: *[1-9]/ { event++ }
		/^ *[0-9]/ { sub(/ +$/, ""); sub(/^\[.\] /, "", $3); print event, $1 + 0, $2, $3 }'
}

# assert_same_totals FILE [OPTION...]: leaves opreport's JSON in ./out.
assert_same_totals() {
	assert_status 0 opreport -l --json "$@"
	jq -r '.events[] | select(.samples > 0) | "\(.samples) \(.time_ns // .event_count)"' out >ours
	perf_rows "$1" comm | awk '{ n[$1] += $2; w[$1] += $3; last = $1 }
		END { for (i = 1; i <= last; i++) printf "%d %.0f\n", n[i], w[i] }' >theirs
	assert_grep . theirs
	diff ours theirs || fail "the samples and weights of the events of $1 are not perf's"
}

# assert_same_symbols FILE PATTERN: compares ./out with perf, on the symbols that match.
assert_same_symbols() {
	jq -r '[.events[] | select(.samples > 0)] | to_entries[] | (.key + 1) as $event |
		.value.symbols[] | "\($event) \(.samples) \(.time_ns // .event_count) \(.symbol)"' out |
		grep -E " ($2)\$" | sort >ours || true
	perf_rows "$1" sym | grep -E " ($2)\$" | sort >theirs
	diff ours theirs || fail "the symbols of $1 are not perf's"
}
