#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# likireport requests beside a report that infers none, on 10 million records of Redis.
# shellcheck source=tests/bench.sh
. "$(dirname "$0")/../bench.sh"

need_root
need_command redis-benchmark
enter_scratch

ln -s "$(command -v redis-check-rdb)" redis-server
operf -g --trace --buffer-size=64M ./redis-server --port 0 --unixsocket socket --save '' \
	>/dev/null 2>&1 &
wait_until test -S socket
redis-benchmark -s socket -c 8 -n "${REQUESTS:-1500000}" -t get -q >/dev/null
redis-cli -s socket shutdown
wait

# The least CPU time of several runs, which a busy machine disturbs least.
seconds() {
	hyperfine --style none --runs 1 --parameter-scan round 1 5 --export-json time.json "$1" 2>/dev/null
	jq '[.results[] | .user + .system] | min' time.json
}

/usr/bin/time -f %M -o peak likireport requests --json >report.json 2>/dev/null
jq -r '"\(.trust.records) records, \(.requests[0].count) requests"' report.json
requests=$(seconds 'likireport requests')
printf '%-44s %5.2f  (target: at most 2)\n' \
	'requests / the plain report' "$(jq -n "$requests / $(seconds likireport)")" \
	'requests / a report without findings' "$(jq -n "$requests / $(seconds 'likireport tasks')")"
printf 'peak memory: %d MB (target: under 300)\n' "$(($(tail -n 1 peak) / 1024))"
