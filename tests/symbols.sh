# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Helpers for the tests of names and stacks, which source this in place of lib.sh.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# Programs that each test builds in its own way.
SOURCES=$TOP/tests/workloads/symbols

# build OUTPUT SOURCE [FLAGS]: with $COMPILER, or else gcc.
build() { "${COMPILER:-gcc}" -D_GNU_SOURCE -O2 -o "$1" "$SOURCES/$2" "${@:3}"; }

need_32_bit() { "$WORKLOADS/nest32" || skip "this kernel runs no 32-bit programs"; }

# record [OPERF FLAGS] COMMAND...: on the timer, whatever the machine has, and in user space only.
record() {
	need_root
	operf -e cpu-clock:500000:0:0:1 "$@" >recorded 2>operf.err || fail "$(cat operf.err)"
}

# assert_share SYMBOL LEAST [OPREPORT FLAGS]: in percent; leaves the report in ./out.
assert_share() {
	assert_status 0 opreport -l --json "${@:3}"
	assert_between "$(jq --arg name "$1" \
		'[.events[0].symbols[] | select(.symbol == $name).percent] | add + 0' out)" "$2" 100.01 "$1"
}

# assert_stacks PATTERN LEAST: the percentage of stacks that match.
assert_stacks() {
	opexport --format=folded >folded
	assert_between "$(awk -v pattern="$1" '{ all += $NF } $0 ~ pattern { part += $NF }
		END { print 100 * part / all }' folded)" "$2" 100 "stacks like $1: $(head -c 2000 folded)"
}

# assert_lines_only SYMBOL [OPREPORT FLAGS]: the hot code has lines, but not its inlined name.
assert_lines_only() {
	assert_share "$1" 90 -d -g --inline "${@:2}"
	assert_json '.events[0].symbols[0].details | max_by(.samples).line > 0' out
}

# assert_hottest_line FILE MARK [OPREPORT FLAGS]: most samples are on the line that has the mark.
assert_hottest_line() {
	assert_status 0 opreport -d -g --json "${@:3}"
	assert_equal "$(jq -r '[.events[0].symbols[].details[] | select(.line > 0)] |
		group_by([.file, .line]) | max_by(map(.samples) | add)[0] | "\(.file):\(.line)"' out)" \
		"$1:$(grep -n "$2" "$1" | cut -d: -f1)" "the hottest line"
}

# go_build OUTPUT [FLAGS]: with the go that is first in PATH.
go_build() {
	GOCACHE=$OPKI_CACHE/go GOTOOLCHAIN=local GOPROXY=off go build -o "$1" "${@:2}" "$SOURCES/spin.go"
}

# assert_go_named [GO FLAGS]: names, inlined functions, lines and whole stacks.
assert_go_named() {
	go_build app "$@"
	record -g ./app 20
	assert_stacks '^app;runtime.goexit;runtime.main;main.main;main.outer;main.hot;main.mix ' 30
	assert_stacks '^app;runtime.goexit;runtime.main;main.main;main.shuffle;sort.Ints;' 3
	assert_between "$(awk '{ all += $NF } /truncated|[+]0x/ { bad += $NF }
		END { print 100 * bad / all }' folded)" 0 5 "cut or unnamed: $(grep 'trunc\|+0x' folded)"
	assert_hottest_line "$SOURCES/spin.go" 'the hot line'
}
