#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: run.sh BUILD FOLDER
# Records the bundled server into FOLDER, with as much as this user may, and reports on it.
set -euo pipefail

bin=$1/bin
folder=$2
workload=("$1/tests/workloads/demo")
session=--session-dir=$folder

show() {
	printf '\n$ %s\n' "${1##*/} ${*:2}"
	"$@"
}

rm -rf "$folder"
mkdir -p "$folder"

traced=true
if ! show "$bin/operf" "$session" --callgraph --trace "${workload[@]}"; then
	traced=false
	if ! show "$bin/operf" "$session" --callgraph "${workload[@]}"; then
		echo
		echo "This user may not record at all, so here are the workload's totals alone:"
		time "${workload[@]}"
		echo
		echo "As root (sudo make demo) you would see which functions used the CPU, and for the"
		echo "rest of the time, which lock or disk each thread waited for."
		exit 0
	fi
fi

show "$bin/opreport" "$session" --symbols --threshold=10
! $traced || show "$bin/likireport" "$session" requests
"$bin/opexport" "$session" --format=html -o "$folder/report.html"
echo
! $traced || echo "opreport names the hottest code; likireport, the code that slow requests waited for."
echo "Open $folder/report.html in a browser to explore the recording."
if ! $traced; then
	echo "As root (sudo make demo) you would also see why the slowest requests were slow: the time off"
	echo "the CPU, who ended each wait, and in which code."
fi
