#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Exports, read by programs that we did not write.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

FLAMEGRAPH=/usr/share/perl5/Devel/NYTProf/flamegraph.pl

record_split() {
	need_root
	operf --callgraph $USER_TIMER "$WORKLOADS/split" 0.5
	opreport -l --json >report.json
	total=$(jq .trust.samples report.json)
	hot=$(jq '.events[0].symbols[] | select(.symbol == "hot") | .samples' report.json)
}

test_flamegraph_pl_reads_folded() {
	[[ -e $FLAMEGRAPH ]] || skip "flamegraph.pl is not installed"
	record_split
	opexport --format=folded | perl $FLAMEGRAPH >graph.svg 2>err
	assert_no_grep . err
	assert_grep "<title>all \($total samples" graph.svg
}

test_callgrind_annotate_reads_callgrind() {
	need_command callgrind_annotate
	record_split
	opexport --format=callgrind -o callgrind.out
	callgrind_annotate --auto=no callgrind.out >own 2>err
	assert_no_grep . err
	assert_grep "^ *$total .*PROGRAM TOTALS" own
	assert_grep "^ *$hot .*split.c:hot " own
	callgrind_annotate --auto=no --inclusive=yes callgrind.out >inclusive
	assert_between "$(awk '/split.c:main / { print $1 }' inclusive)" $((total * 95 / 100)) "$total" main
}

test_the_firefox_profiler_loads_the_export() {
	local node=$OPKI_CACHE/node24

	need_root
	if [[ ! -x $node/bin/node ]]; then
		command -v micromamba >/dev/null || skip "it needs Node 24, which micromamba installs"
		micromamba create --yes --quiet --prefix "$node" --channel conda-forge nodejs=24
	fi
	PATH=$node/bin:$("$TOP/.ci/js/install")/.bin:$PATH
	operf --callgraph --trace $USER_TIMER "$WORKLOADS/costs" work 300 100 50
	opreport -l --json >report.json
	opexport --format=firefox -o profile.json

	ask() { profiler-cli "$@" --session test --json >answer.json; }
	defer profiler-cli stop test
	# It waits only half a second for its daemon, which carries on loading.
	profiler-cli load profile.json --session test || true
	wait_until ask thread select t-0
	ask thread functions
	assert_json "$(jq '.events[0].symbols[0] | [.symbol, .samples]' report.json) ==
		(.functions | max_by(.selfSamples) | [.name, .selfSamples])" answer.json
	ask thread markers --search Sleep
	assert_json 'any(.. | objects; .label == "Sleep" and .duration > 4.5 and .hasStack)' answer.json
	profiler-cli profile info --session test >threads
	assert_grep 'costs .* - [34]..\....ms' threads
}

test_a_large_trace_gives_a_small_page_and_a_window_in_bounded_memory() {
	need_reference_data
	ki-grow "$(reference_data traces/busy)" large 3000000 2 20000
	opexport --format=html -o page.html ./large
	assert_between "$(stat -c %s page.html)" 100000 10000000 bytes

	/usr/bin/time -o memory -f %M opexport --format=chrome --from=1s --to=1200ms -o window.json ./large
	assert_between "$(cat memory)" 1 200000 "peak KiB"
	assert_json '.traceEvents | length > 1000' window.json
}

run_tests "$@"
