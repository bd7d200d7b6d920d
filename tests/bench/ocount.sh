#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What it costs to start counting: `ocount true` beside `perf stat true`.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
set -e

hyperfine -N --style none --warmup 10 --runs 100 --export-json /dev/stdout \
	'ocount true' 'perf stat true' 2>/dev/null | jq -rs '.[-1].results | map(.median * 1000) | @tsv' |
	awk '{ printf "ocount true %.1f ms / perf stat true %.1f ms: %.2f  (target: at most 1)\n", $1, $2, $1 / $2 }'
