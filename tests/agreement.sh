# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced after lib.sh. Each function below reads one output, given the selection as its arguments,
# and prints lines of "COST NAME". A new output joins the test of agreement with a function here:
# samples_* for each function's samples, cpu_* for its microseconds, waits_* for each sleep's stack.

samples_opreport() {
	opreport -l --json "$@" | jq -r '.events[0].symbols[] | "\(.samples) \(.symbol)"'
}

samples_likireport() {
	likireport profile --json "$@" | jq -r '.functions[] | "\(.count) \(.function)"'
}

# It lists only the code that it can read, so the rest is its total less those.
samples_opannotate() {
	opannotate --assembly --json "$@" |
		jq -r '.events[0] | (.symbols[] | "\(.samples) \(.symbol)"),
			"\(.samples - ([.symbols[].samples] | add // 0)) [unlisted]"'
}

folded_leaves() { sed -E 's/^.*;([^;]*) ([0-9]+)$/\2 \1/'; }

samples_folded() { opexport --format=folded --no-inline "$@" | folded_leaves; }

samples_jsonl() {
	opexport --format=jsonl "$@" |
		jq -r 'select(.type == "sample" and .event == "cpu-clock") | "\(.samples) \(.symbol)"'
}

samples_chrome() {
	opexport --format=chrome "$@" |
		jq -r '.traceEvents[] | select(.cat == "sample" and .args.event == "cpu-clock") | "1 \(.name)"'
}

samples_firefox() {
	opexport --format=firefox "$@" | jq -r '.threads[] | . as $t | range(.samples.length) |
		"\($t.samples.weight[.]) \($t.stringArray[$t.funcTable.name[$t.frameTable.func[$t.stackTable.frame[$t.samples.stack[.]]]]])"'
}

# query SQL SELECTION...
query() { opexport --format=sqlite -o exported.db "${@:2}" && sqlite3 -separator ' ' exported.db "$1"; }

samples_sqlite() {
	query "SELECT count, symbol FROM samples JOIN frames USING (stack_id)
		WHERE depth = 0 AND event = 'cpu-clock'" "$@"
}

samples_callgrind() {
	opexport --format=callgrind "$@" | awk '
		/^c?fn=/ {
			number = $1; sub(/^c?fn=/, "", number)
			if (NF > 1) names[number] = substr($0, length($1) + 2)
			if (/^fn=/) function_name = names[number]
		}
		/^calls=/ { in_call = 1 }
		/^[0-9]/ { if (!in_call) print $2, function_name; in_call = 0 }'
}

samples_pprof() {
	opexport --format=pprof --no-inline "$@" | gzip -dc |
		protoc --decode=pprof.Profile -I"$TOP/lib/render/export" pprof.proto | awk '
		/^[a-z_]+ \{/ { block = $1; samples += block == "sample" }
		/^string_table:/ { strings[count++] = substr($0, 16, length($0) - 16) }
		block == "sample" && /^  location_id:/ && !(samples in leaf) { leaf[samples] = $2 }
		block == "sample" && /^  value:/ && !(samples in value) { value[samples] = $2 }
		/^  id:/ { id = $2 }
		block == "location" && /function_id:/ { function_of[id] = $2 }
		block == "function" && /^  name:/ { name[id] = $2 }
		END { for (i in leaf) print value[i], strings[name[function_of[leaf[i]]]] }'
}

# OProfile's files cannot name the kernel's functions, or tell which came from JIT code.
samples_oprofile() {
	rm -rf exported
	opexport --format=oprofile -o exported "$@"
	[[ -n $(ls exported/samples/current/\{* 2>/dev/null) ]] || return 0
	opreport -l --json exported event:cpu-clock |
		jq -r '.events[0].symbols[] |
			"\(.samples) \(if .unresolved then "[unlisted]" else .symbol end)"'
}

cpu_opreport() { samples_opreport --time=cpu "$@"; }

cpu_folded() { samples_folded --time=cpu "$@"; }

# page_costs 'VIEW [stacks]' SELECTION...
page_costs() {
	# shellcheck disable=SC2086
	opexport --format=html "${@:2}" | node "$TOP/tests/page/costs.js" $1
}

samples_html() { page_costs event0 "$@"; }

cpu_html() { page_costs cpu "$@"; }

waits_likireport() {
	likireport waits --json "$@" |
		jq -r '.waits[] | "\(.total_ns / 1000) \(.stack | reverse | join(";"))"'
}

waits_folded() {
	opexport --format=folded --no-inline --time=off-cpu "$@" |
		sed -E '/\[run queue\] [0-9]+$/d; s/^[^;]*;(.*) ([0-9]+)$/\2 \1/; s/\[no stack\]$//'
}

waits_html() {
	page_costs 'off-cpu stacks' --no-inline "$@" | sed -E '/\[run queue\]$/d; s/\[no stack\]$//'
}

waits_sqlite() {
	query "SELECT sum(duration_ns) / 1e3, (SELECT group_concat(symbol, ';') FROM
		(SELECT symbol FROM frames WHERE stack_id = intervals.stack_id ORDER BY depth DESC))
		FROM intervals WHERE state = 'sleep' GROUP BY stack_id" "$@"
}

waits_firefox() {
	opexport --format=firefox "$@" | jq -r '.threads[] | . as $t | .markers as $m |
		range($m.length) | select($t.stringArray[$m.name[.]] == "Sleep") |
		"\(1000 * ($m.endTime[.] - $m.startTime[.])) \([$m.data[.].cause.stack | values |
			recurse($t.stackTable.prefix[.]; . != null) |
			$t.stringArray[$t.funcTable.name[$t.stackTable.frame[.]]]] | reverse | join(";"))"'
}

waits_chrome() {
	opexport --format=chrome "$@" | jq -r '.traceEvents[] | select(.cat == "state" and .name == "sleep") |
		"\(.dur) \(.args.stack // [] | reverse | join(";"))"'
}

# compare WANT GOT SLACK: the totals agree, and so does each name, but for those that GOT left
# [unlisted] and for code without a name, which some outputs show by its address.
compare() {
	awk -v slack="$3" '
		function differs(a, b) { return a - b > slack || b - a > slack }
		{ name = substr($0, length($1) + 2); gsub(/;/, ":", name); side = FILENAME == ARGV[1]
		  total[side] += $1; cost[side, name] += $1; names[name] }
		END {
			if (differs(total[1], total[0])) print "total:", total[1], "against", total[0]
			for (name in names) {
				if (name ~ /^\[un(listed|resolved)\]$/ || (name ~ /\+0x/ && !((1, name) in cost)))
					continue
				if (cost[0, "[unlisted]"] && !((0, name) in cost))
					continue
				if (differs(cost[1, name], cost[0, name]))
					print name ":", cost[1, name] + 0, "against", cost[0, name] + 0
			}
		}' "$1" "$2"
}

# Outputs differ in how much of an address they show for a frame without a name.
hide_addresses() { sed -E 's/([ ;])([^ ;]*\+0x[0-9a-f]+|\[un(known|resolved)\])/\1?/g'; }

# agree KIND REFERENCE SLACK SELECTION...: every output of that kind agrees with the reference.
agree() {
	local reader tidy=cat

	[[ $1 != waits ]] || tidy=hide_addresses
	"$1_$2" "${@:4}" 2>>warnings | $tidy >want
	for reader in $(compgen -A function "$1_"); do
		[[ $reader != "$1_$2" ]] || continue
		"$reader" "${@:4}" 2>>warnings | $tidy >got || fail "$reader ${*:4}: $(tail -n 3 warnings)"
		compare want got "$3" >differences
		[[ ! -s differences ]] || fail "$1_$2 and $reader ${*:4}: $(head differences)"
	done
	cat want >>"all-$1"
}

# Sets FILTER to one of that kind, for a random task or CPU among those that have samples.
choose_filter() {
	local values

	FILTER=()
	[[ $1 != none ]] || return 0
	mapfile -t values < <(jq -r "select(.type == \"sample\").$1" rows | sort -u)
	FILTER=("--$1=${values[RANDOM % ${#values[@]}]}")
}

# check_agreement RECORDING: one random window for each kind of filter. SEED chooses them.
check_agreement() {
	local kind span start from window

	need_command protoc
	need_command node
	need_command sqlite3
	RANDOM=${SEED:-1}
	opexport --format=jsonl "$1" >rows 2>warnings
	read -r start span < <(likireport cpus --json "$1" 2>warnings | jq -r '.trace | "\(.start_ns) \(.span_ns)"')
	for kind in none pid tid comm cpu; do
		choose_filter $kind
		from=$((span * (RANDOM % 400) / 1000))
		window=("--from=${from}ns" "--to=mono:$((start + from + span * (200 + RANDOM % 800) / 1000))ns")
		[[ $kind != none ]] || window=()
		agree samples opreport 0 "$1" "${window[@]}" "${FILTER[@]}"
		[[ $kind != cpu ]] || continue
		# opreport and folded stacks round the time of each distinct stack to a microsecond.
		agree cpu opreport 100 "$1" "${window[@]}" "${FILTER[@]}"
		agree waits likireport 100 "$1" "${window[@]}" "${FILTER[@]}"
	done
	for kind in samples cpu waits; do
		assert_between "$(awk '{ sum += $1 } END { print sum + 0 }' all-$kind)" 50 1e12 "$kind"
	done
}
