#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Every report beside the same report of the first release, on recordings that the release made.
# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

RELEASE=3abcdf0
OLD=$OPKI_CACHE/release-$RELEASE/build/bin

need_root
git -C "$TOP" cat-file -e "$RELEASE^{commit}" 2>/dev/null || skip "this checkout lacks commit $RELEASE"
if [[ ! -x $OLD/opreport ]]; then
	mkdir -p "${OLD%/build/bin}"
	git -C "$TOP" archive $RELEASE | tar -xC "${OLD%/build/bin}"
	make -sC "${OLD%/build/bin}" >/dev/null
fi
enter_scratch

record() { "$OLD/operf" --session-dir="$1" --buffer-size=16M "${@:2}" >/dev/null 2>&1; }
record samples -g --unwind=fp -e cpu-clock:50000 "$WORKLOADS/shapes-fp" tree 10
record traced -g --trace sh -c "'$WORKLOADS/shapes-fp' tree 5 &
	dd if=/dev/zero bs=64 count=1000000 | cat; wait"
# The tracer's files alone are a trace without samples.
mkdir trace
cp traced/samples/current/{ki.bin,kallsyms,uname}* trace
tid=$(likireport --json tasks traced | jq '.tasks[] | select(.comm == "cat").tid')

# seconds COMMAND...: the least CPU time of each in turn, which a busy machine disturbs least.
seconds() {
	local round command

	for ((round = 0; round < ${ROUNDS:-7}; round++)); do
		for command; do
			hyperfine --style none --runs 1 --export-json time.json "$command" >/dev/null
			jq '.results[0] | .user + .system' time.json
		done | jq -s .
	done | jq -rs 'transpose | map(min) | join(" ")'
}

# row REPORT [ALSO]: the release's time is that of REPORT and ALSO together.
row() {
	local old new

	read -r old new < <(seconds "$OLD/$1${2:+; $OLD/$2}" "$1")
	printf '%-52s %6.3f s, %4.2f of the release%s\n' "$1" "$new" "$(jq -n "$new / $old")" \
		"${2:+"'s and $2"}"
}

echo "CPU time (target: at most 1 of the release's)"
for report in opreport 'opreport -l' 'opreport -c' 'opannotate -s' 'opexport --format=folded' \
	'opexport --format=html' 'opexport --format=jsonl'; do
	row "$report samples"
done
for report in 'opreport -l --time=wall' 'opexport --format=folded --time=off-cpu' \
	'opexport --format=html' 'opexport --format=chrome' likitrace; do
	row "$report traced"
done
row 'likireport trace'
row 'likireport --json trace'
row 'likireport traced' 'opreport -l traced'
row "likireport why --tid=$tid traced" 'opreport -l traced'
