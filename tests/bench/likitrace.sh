#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# likitrace beside kiinfo, and the reader beside dd.
# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

need_reference_data
busy=$(reference_data traces/busy)
enter_scratch
ki-grow "$busy" . "${RECORDS:=13000000}"
find "$busy" -mindepth 1 -maxdepth 1 -name '*.0101_0000' ! -name 'ki.bin.*' -exec cp -r {} . \;
sync ki.bin.*

# median RUNS COMMAND: its wall time in seconds, with the output thrown away.
median() {
	hyperfine --style none --runs "$1" --export-json time.json "$2" 2>/dev/null
	jq '.results[0].median' time.json
}

row() { printf '%-44s %7.2f  %s\n' "$1" "$(jq -n "$2")" "${3:-}"; }

# shellcheck disable=SC2016 # for hyperfine's shell
plain=$(median 5 'for file in ki.bin.*; do dd if=$file of=/dev/null bs=256K; done')
reader=$(median 5 'ki-count . ahead')
text=$(median 3 'likitrace .')
row "reader, million records a second" "$RECORDS / $reader / 1e6"
row "reader / dd, time" "$reader / $plain"
row "likitrace, million records a second" "$RECORDS / $text / 1e6"
row "likitrace -j1 / likitrace, time" "$(median 1 'likitrace -j1 .') / $text"
row "likitrace --json / likitrace, time" "$(median 1 'likitrace --json .') / $text"
if command -v kiinfo >/dev/null; then
	row "kiinfo -kitrace / likitrace, time" "$(median 1 'kiinfo -kitrace -ts 0101_0000') / $text" \
		"(target: at least 3)"
else
	echo "kiinfo is not installed, so likitrace has no peer"
fi
