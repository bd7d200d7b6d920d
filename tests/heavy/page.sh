#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The HTML page in a real browser. tests/page/browser.js has what is done there.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$TOP/tests/recorder.sh"

command -v chromium >/dev/null && NODE_PATH=$("$TOP/.ci/js/install")
export NODE_PATH

# browse SCENARIO...
browse() {
	need_command chromium
	[[ -e page.html ]] || opexport --format=html -o page.html
	assert_between "$(stat -c %s page.html)" 1 10000000 "the page's size"
	node "$TOP/tests/page/browser.js" "$@"
}

test_a_compile_has_opreports_functions_in_every_range() {
	need_root
	need_command g++
	cat >big.cc <<-END
		#include <regex>
		bool matches(const char *text) { return std::regex_search(text, std::regex("a+b")); }
	END
	operf -g -e cpu-clock g++ -O2 -c big.cc
	opexport --format=html --no-inline -o page.html
	browse compile
}

# with_names NAME...: starts a recording of ./app, whose functions are at ADDRESSES.
with_names() {
	printf '.text\n' >app.s
	for name; do
		printf '.globl "%s"\n.type "%s", @function\n"%s": .skip 16\n.size "%s", 16\n' "$name"{,,,}
	done >>app.s
	cc -shared -nostdlib -o app app.s
	mapfile -t ADDRESSES < <(nm -n app | awk '$2 == "T" { print "0x" $1 }' |
		while read -r address; do echo $((0x400004 + address)); done)
	printf 'event cycles 1000\ncomm 0 10 10 <b/id=y>\nmmap 0 10 0x400000 0x100000 %s\n' "$PWD/app" >lines
}

test_names_are_whole_and_stay_text() {
	local long

	long=long_$(printf 'x%.0s' {1..300})
	with_names "${long}a" "${long}b" _Z4deepi '</script><b id=x>'
	cat lines - <<-END | make-profile "$CURRENT" host
		samples 25 5 10 10 0 0 1000 ${ADDRESSES[0]} ${ADDRESSES[3]}
		samples 25 5 10 10 0 0 1000 ${ADDRESSES[1]} ${ADDRESSES[3]}
		samples 50 5 10 10 0 0 1000 ${ADDRESSES[2]} ${ADDRESSES[3]}
	END
	browse names
}

# Enough that the tree is pruned while it is read. One stack in twenty is the same, through "hot".
test_too_many_stacks_keep_their_leaves() {
	with_names function{1..2000} hot
	awk -v first="${ADDRESSES[0]}" 'BEGIN {
		srand(1)
		for (i = 0; i < 100000; i++) {
			if (i % 20 == 0) {
				print "samples 1", 5 + i, "10 10 0 0 1000", first + 0, first + 16 * 2000, first + 16
				continue
			}
			printf "samples 1 %d 10 10 0 0 1000 %d", 5 + i, first + 16 * int(2000 * rand() ^ 3)
			for (depth = 0; depth < 40; depth++)
				printf " %d", first + 16 * int(2000 * rand())
			print ""
		}
	}' | cat lines - | make-profile "$CURRENT" host
	browse pruned
}

test_a_server_can_be_explored() {
	need_trace
	mkdir hunter2
	operf -g --trace -e cpu-clock "$WORKLOADS/convoy" hunter2
	browse explore keyboard narrow_and_dark
}

test_a_slow_request_leads_to_the_code_at_fault() {
	need_trace
	operf -g --trace -e cpu-clock "$WORKLOADS/demo"
	browse request
}

test_a_thousand_tasks() {
	need_trace
	operf -g --trace -e cpu-clock --buffer-size=16M "$WORKLOADS/crowd" 4
	browse crowd
}

test_a_comparison() {
	need_perf
	operf -g $USER_TIMER "$WORKLOADS/costs" work 400 100 0
	operf -g $USER_TIMER "$WORKLOADS/costs" work 100 100 0
	opexport --format=html -o page.html '{' session:previous '}' '{' session:current '}'
	browse comparison
}

run_tests "$@"
