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

test_a_storm_is_bounded_in_rate() {
	local began=$SECONDS

	need_trace
	start_redis
	redis_load 0.01
	start_daemon --pid="$SERVER" --flight-recorder=8M --trigger=request:1us --trace-format=compact
	wait_until test -e $SESSIONS/incident.7
	assert_between $((SECONDS - began)) 20 300 "seconds for a burst of 5 and 2 more"
	# The save that waited covers the events in between.
	assert_between "$(event_of 7 | jq .count)" 200 2000 events
}

test_the_recording_does_not_depend_on_the_watcher() {
	local watcher

	need_trace
	start_redis
	start_daemon --pid="$SERVER" --trace --flight-recorder=8M --trigger=stall:1h,request:400ms
	watcher=$(pgrep -P "$DAEMON" -x opki-watch)
	kill -STOP "$watcher"
	redis-benchmark -p "$PORT" -c 10 -n 50000 -t get -q >/dev/null
	wait_until grep -q 'trigger fell behind' $MANIFEST
	kill -CONT "$watcher"
	sleep 2
	redis debug sleep 0.5 >/dev/null
	wait_until find_incident 0 5e8
	kill -9 "$watcher"
	wait_until grep -q 'trigger no longer fires' $MANIFEST
	control --status >status 2>err
	assert_grep '^Since the start: .* trace records \(0 lost\)$' status
}

test_a_daemon_that_is_killed_in_mid_save_leaves_no_part() {
	need_trace
	start_redis
	redis_load 0.01
	start_daemon --pid="$SERVER" --flight-recorder=8M --trigger=request:1us
	wait_until test -e $SESSIONS/incident.1
	# The draft lasts for some milliseconds, so this cannot pause between its looks.
	until [[ -e $SESSIONS/.incident ]]; do
		[[ ! -e $SESSIONS/incident.7 ]] || skip "no save was slow enough to catch"
	done
	kill -9 "$DAEMON"
	wait_until has_ended "$DAEMON"
	start_daemon --pid="$SERVER" --trigger=request:1h
	[[ ! -e $SESSIONS/.incident ]] || fail "the draft was left"
	for INCIDENT in $(incident_numbers); do
		assert_status 0 likireport "incident.$INCIDENT" --json
		assert_json .trust.complete out
	done
}

run_tests "$@"
