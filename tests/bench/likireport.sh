#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# likireport beside kiinfo, or dd where that is not installed; its memory; and how it scales.
# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

need_reference_data
busy=$(reference_data traces/busy)
enter_scratch

# grow RECORDS [CPUS [TASKS]]: makes ./trace.
grow() {
	rm -rf trace
	ki-grow "$busy" trace "$@" >/dev/null
	find "$busy" -mindepth 1 -maxdepth 1 -name '*.0101_0000' ! -name 'ki.bin.*' \
		-exec cp -r {} trace \;
	sync trace/ki.bin.*
}

# The median wall time of a command that is run in ./trace.
seconds() {
	(cd trace && hyperfine --style none --warmup 1 --runs "${RUNS:-7}" --export-json ../time.json "$1" 2>/dev/null)
	jq '.results[0].median' time.json
}

ns_per_record() {
	local records

	records=$(likireport records --json trace 2>/dev/null | jq .trust.records)
	jq -n "$(RUNS=3 seconds 'likireport .') * 1e9 / $records"
}

ratio() { printf '%-58s %6.2f  (%s)\n' "$1" "$(jq -n "$2 / $3")" "$4"; }

grow 13000000
text=$(seconds 'likireport .')
json=$(seconds 'likireport --json .')
printf '13 million records: all sections in %.3f s, as JSON %.3f s, with -j1 %.3f s\n' \
	"$text" "$json" "$(seconds 'likireport -j1 .')"
if command -v kiinfo >/dev/null; then
	peer=$(RUNS=5 seconds 'kiinfo -kipid -ts 0101_0000')
	ratio "likireport / kiinfo -kipid" "$text" "$peer" "target: at most 0.125"
	ratio "likireport --json / kiinfo -kipid" "$json" "$peer" "target: at most 0.125"
fi
# shellcheck disable=SC2016 # for hyperfine's shell
peer=$(seconds 'for file in ki.bin.*; do dd if=$file of=/dev/null bs=256K; done')
ratio "likireport / dd" "$text" "$peer" "target without kiinfo: at most 2.6"
usual=$(ns_per_record)

grow 1300000
ratio "time a record, 13 million records / 1.3 million" "$usual" "$(ns_per_record)" "linear: 1"

# scale WHAT SMALL LARGE: the last two are the CPUs and tasks of 1.3 and of 13 million records.
scale() {
	local small large

	grow 1300000 "${@:2:2}"
	small=$(ns_per_record)
	grow 13000000 "${@:4:2}"
	large=$(ns_per_record)
	ratio "time a record, $1 / a tenth of both" "$large" "$small" "linear: 1"
	ratio "time a record, $1 / the plain trace" "$large" "$usual" "no target"
}

scale "256 CPUs" 26 1 256 1
scale "100,000 tasks" 2 10000 2 100000

grow 20000000
/usr/bin/time -f %M -o peak likireport --json trace >/dev/null 2>&1
printf 'peak memory on %s: %d MB (target: under 200)\n' \
	"$(du -sh trace | cut -f1)" "$(($(tail -n 1 peak) / 1024))"
