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

# Runs a script after the page's own, and leaves the resulting document in ./dom.
browse() {
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update --user-data-dir="$PWD/profile"
		--host-resolver-rules='MAP * ~NOTFOUND' '--window-size=1400,1000')

	((EUID != 0)) || flags+=(--no-sandbox)
	{ cat "$1"; echo "<script>${2-}</script>"; } >driven.html
	timeout 600 chromium "${flags[@]}" --dump-dom "file://$PWD/driven.html" 2>browser.log |
		perl -0pe 's|<script.*?</script>||gs' >dom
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

test_chromium_draws_zooms_and_searches_the_page() {
	need_root
	need_command chromium
	operf --callgraph --trace "$WORKLOADS/spin-sleep" 300 900 '<img id=y src=>'
	opexport --format=html -o page.html
	browse page.html '
		const search = document.querySelector("input"), canvas = document.querySelector("canvas");
		const say = text => document.body.append(`\n${text}\n`);
		const matched = () => search.previousSibling.textContent;
		const corner = canvas.getBoundingClientRect();

		search.value = "nanosleep";
		search.dispatchEvent(new Event("input"));
		say(`whole: ${matched()}`);
		for (let row = 2.5; row < 9; row++)
			canvas.dispatchEvent(new MouseEvent("click", {clientX: corner.x + 20, clientY: corner.y + 19 * row}));
		say(`zoomed: ${matched()}`);
		search.nextSibling.click();
		say(`elements: ${document.querySelectorAll("#x, #y").length}`);'
	assert_between "$(awk '/^whole:/ { print $2 }' dom)" 60 80 "per cent matched"
	assert_grep '^zoomed: (99|100)\.. % matched' dom
	assert_grep '^elements: 0$' dom
	assert_grep '<td>=spin&lt;/script&gt;&lt;b id=x&gt;;&amp;</td>' dom
	for part in trust findings flames timeline latency; do
		assert_grep "<section id=\"$part\"" dom
	done
}

test_a_large_trace_gives_a_small_page_and_a_window_in_bounded_memory() {
	need_reference_data
	need_command chromium
	ki-grow "$(reference_data traces/busy)" large 3000000 2 20000
	opexport --format=html -o page.html ./large
	assert_between "$(stat -c %s page.html)" 100000 10000000 bytes
	browse page.html
	assert_grep 'The 80 busiest of' dom

	/usr/bin/time -o memory -f %M opexport --format=chrome --from=1s --to=1200ms -o window.json ./large
	assert_between "$(cat memory)" 1 200000 "peak KiB"
	assert_json '.traceEvents | length > 1000' window.json
}

run_tests "$@"
