#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The HTML page of a minute of a thousand tasks, beside likireport on the same recording.
# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

need_root
enter_scratch
operf -g --trace --buffer-size=16M "$WORKLOADS/crowd" 60 2>/dev/null

seconds() {
	hyperfine --style none --runs 5 --export-json time.json "$1" >/dev/null 2>&1
	jq '.results[0].median' time.json
}

page=$(seconds 'opexport --format=html -o page.html')
/usr/bin/time -o memory -f %M opexport --format=html -o page.html 2>/dev/null
printf '%d records: a page of %.1f MB in %.2f s\n' "$(likireport cpus --json 2>/dev/null | jq .trust.records)" \
	"$(jq -n "$(stat -c %s page.html) / 1e6")" "$page"
printf '%.1f times the time of likireport (target: under 10), in %d MB (target: under 300)\n' \
	"$(jq -n "$page / $(seconds likireport)")" $(($(<memory) / 1024))
