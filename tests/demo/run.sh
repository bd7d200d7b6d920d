#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: run.sh BUILD FOLDER
# Records the bundled workload into FOLDER, with as much as this user may, and reports on it.
set -euo pipefail

bin=$1/bin
folder=$2
workload=("$1/tests/workloads/demo" "$folder")
session=--session-dir=$folder

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

# Under sudo the workload runs as the invoking user, and writes here.
rm -rf "$folder"
mkdir -p "$folder"
[[ -z ${SUDO_UID-} ]] || chown "$SUDO_UID:${SUDO_GID-}" "$folder"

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

show "$bin/opreport" "$session" --symbols --threshold=2
if $traced; then
	show "$bin/likireport" "$session" --top=6
	handler=$("$bin/likireport" "$session" tasks --comm=handler --csv | awk -F, 'NR == 2 { print $1 }')
	show "$bin/likireport" "$session" why --tid="$handler"
fi
show "$bin/opexport" "$session" --format=html -o "$folder/report.html"
echo
echo "Open $folder/report.html in a browser for the flame graphs."
if ! $traced; then
	echo "As root (sudo make demo) you would also see the time off the CPU: waits for locks, disks"
	echo "and a free CPU, who ended each wait, and the kernel's own functions."
fi
