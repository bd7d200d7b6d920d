# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced after lib.sh. Lists what the build in $BUILD publishes, in the form of the lists here.

# keys NAME COMMAND...: the path of every key in its JSON, after NAME.
keys() {
	"${@:2}" 2>>warnings | jq -r --arg name "$1" \
		'paths | select(last | strings) | map(strings) | "\($name) \(join("."))"'
}

keys_of_stored_recording() {
	tar -xf "$TOP/tests/recordings/v1/recording.tar.xz" --no-same-owner
	keys opreport opreport --json -l -d -g -w --tasks --separate=cpu recording
	keys opreport opreport --json -c --tasks recording
	keys opreport opreport --json -l --time=wall recording
	keys opreport opreport --json -l '{' recording '}' '{' recording '}'
	keys opreport opreport --json -l recording ./recording recording/
	keys opreport opreport --json --values recording
	keys opannotate opannotate --json --assembly --source recording
	keys opexport-jsonl opexport --format=jsonl recording
	keys opexport-chrome opexport --format=chrome recording
	keys likireport likireport --json recording
	keys likireport likireport --json why recording --tid="$(likireport --json tasks recording |
		jq '[.tasks[] | select(.comm == "handler")][0].tid')"
	keys likireport likireport --json recording ./recording recording/
	keys likitop likitop --json recording
	keys likitrace likitrace --json recording
	keys ophelp ophelp --json --cpu-type=GenuineIntel-6-55 --search=replacement
	keys ophelp ophelp --json --cpu-type=GenuineIntel-6-55 --encode=l1d.replacement
}

keys_of_counts() {
	keys ocount ocount --json --separate-thread -e page-faults true
	keys ocount ocount --json --separate-cpu -e page-faults true
	keys ocount ocount --json -i 10 -e task-clock sleep 0.1
}

# LinuxKI's traces have the sockets, interrupts, page cache and findings that ours lacks.
keys_of_reference_traces() {
	local name

	for name in alltraces diskio pingpong; do
		keys likireport likireport --json "$(reference_data traces/$name)"
	done
	keys likitrace likitrace --json --to=300ms "$(reference_data traces/alltraces)"
}

public_functions() {
	nm -D --defined-only "$BUILD"/lib/lib{liki,ibs}.so.1 | awk '$2 == "T" { print $3 }'
}
