#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Redis under the flight recorder with both triggers, for SOAK_SECONDS (1200). The load is light.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/recorder.sh
. "$TOP/tests/recorder.sh"
# shellcheck source=tests/incidents.sh
. "$TOP/tests/incidents.sh"

LENGTH=${SOAK_SECONDS:-1200}
PERIOD=20
KEPT=8
PLANTED_MS=600
FIGURES=$BUILD/soak-incidents.txt

# plant AFTER: by turns, the server sleeps or computes. Sets INCIDENT.
plant() {
	local cause=debugCommand began=${EPOCHREALTIME/./} client_us

	if ((PLANTED++ % 2)); then
		redis debug sleep "0.$PLANTED_MS" >/dev/null
	else
		redis_spin $PLANTED_MS
		cause=evalGenericCommand
	fi
	client_us=$((${EPOCHREALTIME/./} - began))
	wait_until find_incident "$1" "${PLANTED_MS}e6"
	assert_cause "$INCIDENT" $cause
	# A request that queued behind the planted one, and was slower for it, is of the same length.
	assert_between "$(event_of "$INCIDENT" | jq '.duration_ns / 1e3')" $((PLANTED_MS * 1000)) \
		$((client_us * 11 / 10)) "us of incident.$INCIDENT"
}

# Adds a line: seconds, then the KiB of the daemon's memory, its helpers' and the disk.
measure() {
	local helpers

	helpers=$(ps -o rss=,comm= --ppid "$DAEMON" | awk '$2 != "opkid" { n += $1 } END { print n }')
	echo "$1" "$(ps -o rss= -p "$DAEMON")" "$helpers" "$(du -sk oprofile_data | cut -f 1)" >>"$FIGURES"
}

# assert_level COLUMN WHAT: its peak in the last third is within 5 % and 1 MiB of that in the second.
assert_level() {
	local before after

	read -r before after < <(awk -v column="$1" -v third=$((LENGTH / 3)) '
		{ part = $1 >= 2 * third ? 2 : $1 >= third; if ($column > peak[part]) peak[part] = $column }
		END { print peak[1], peak[2] }' "$FIGURES")
	assert_between "$after" 1 $((before * 105 / 100 + 1024)) "KiB of $2, after $before"
}

sums() { find "$SESSIONS"/incident.* -type f -exec sha1sum {} + | sort; }

test_a_server_under_the_flight_recorder() {
	local options began last=0 saved helpers pid

	need_trace
	((LENGTH >= 600)) || KEPT=2
	start_redis
	redis_load 0.005
	options=(--pid="$SERVER" --callgraph=64 --trace=light --flight-recorder=1M
		--trigger=request:400ms --trigger=stall:400ms --max-incidents="$KEPT")
	start_daemon "${options[@]}"
	: >"$FIGURES"
	PLANTED=0
	for ((began = SECONDS; SECONDS - began < LENGTH; last = INCIDENT)); do
		sleep $((PERIOD - (SECONDS - began) % PERIOD))
		plant $last
		measure $((SECONDS - began))
	done
	control --status >status
	assert_grep '^Since the start: .*\(0 lost\), .*\(0 lost\)$' status
	assert_equal "$(grep -c '^  incident\.' status)" $KEPT incidents
	assert_no_grep 'fell behind|not saved|no longer' $SESSIONS/oprofiled.log
	assert_level 2 "the daemon's memory"
	assert_level 3 "the helpers' memory"
	assert_level 4 "the disk"

	saved=$(sums)
	helpers=$(ps -o pid= --ppid "$DAEMON")
	kill -9 "$DAEMON"
	for pid in $DAEMON $helpers; do
		wait_until has_ended "$pid"
	done
	assert_equal "$(sums)" "$saved" "the incidents after kill -9"
	for INCIDENT in $(incident_numbers); do
		assert_status 0 likireport "incident.$INCIDENT" --json
		assert_json .trust.complete out
	done
	start_daemon "${options[@]}"
	sleep 1
	plant $last
	echo "# $PLANTED planted; the last is incident.$INCIDENT" >>"$FIGURES"
}

run_tests "$@"
