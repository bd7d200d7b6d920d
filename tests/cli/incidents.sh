#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# --trigger. Its long run is tests/soak/incidents.sh, and the driver's is tests/soak/service.sh.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/recorder.sh
. "$TOP/tests/recorder.sh"
# shellcheck source=tests/incidents.sh
. "$TOP/tests/incidents.sh"

PLANTED=$WORKLOADS/planted

test_bad_options() {
	assert_error 'write request:TIME or stall:TIME' operf --trigger=5ms true
	assert_error "'stal'" operf --trigger=stal:5ms true
	assert_error 'give 5ms or more' operf --trigger=stall:1ms true
	assert_error 'soon' control --trigger=request:soon
	assert_error 'at least 1M' control --incident-space=4K
	assert_error 'max-incidents' control --max-incidents=0
	assert_error 'add --flight-recorder' operf --trigger=request:5ms true
	need_trace
	assert_error 'needs socket_transfer' operf --trigger=request:5ms --flight-recorder=1M \
		--trace=sched true
}

is_stopped() { ! grep -qs '^State:.[^T]' "/proc/$1"/task/*/status; }

# No request follows the slow one, and its connection stays open.
test_a_slow_request_is_saved_while_recording_goes_on() {
	local port server

	need_trace
	spawn "$PLANTED" threads none >listening
	wait_until test -s listening
	read -r port server <listening
	mkdir -p $SESSIONS/incident.3
	start_daemon --pid="$server" --flight-recorder=4M --trigger=request:100ms
	exec 7<>"/dev/tcp/127.0.0.1/$port"
	printf x >&7
	head -c 1 <&7 >/dev/null
	kill -STOP "$server"
	wait_until is_stopped "$server"
	printf x >&7
	sleep 0.15
	kill -CONT "$server"
	wait_until test -e $SESSIONS/incident.4
	control --status >status
	assert_grep '^Daemon running' status
	assert_grep '^Incidents: 1$' status
	assert_grep "^  incident.4 .* request of .* in worker \([0-9]+\) on tcp 127.0.0.1:$port$" status
	kill -9 "$DAEMON"
	likireport requests incident.4 --json >report.json
	assert_json ".trust.complete and .requests[0].max_ns > 150e6 and
		.requests[0].max_ns == $(event_of 4 | jq .duration_ns)" report.json
	likireport incident.4 --json >report.json
	assert_json '.incident | .trigger == "request" and .causes[0].state == "sleep" and
		(([.causes[].total_ns] | add) / .duration_ns - 1 | fabs) < 0.01' report.json
}

# record_stalls OPTION...: a command whose turns take 60 ms now and then.
record_stalls() {
	operf -g --flight-recorder=8M --trigger=stall:50ms "$@" "$PLANTED" ticks compute >out 2>err
}

test_stalls_are_saved_within_the_limits() {
	local last n

	need_trace
	record_stalls --trace
	assert_grep '^  incident.1 .* stall of .* in planted ' err
	likireport stalls incident.1 --json >report.json 2>err
	assert_json '.trust.complete and any(.stalls[].causes[].stack[]; . == "rehash_table")' report.json
	likireport incident.1 >out 2>err
	assert_grep '^Incident: a stall of .* in planted ' out
	assert_grep 'likireport why --tid=.* incident.1$' out
	likireport --json >report.json 2>err
	assert_json 'has("incident") | not' report.json
	opreport -l incident.1 >out 2>err
	assert_grep rehash_table out

	# Only the oldest go, for their number and then for their space.
	last=$(($(incident_numbers | wc -w) + 3))
	for ((n = last - 2; n <= last; n++)); do
		cp -r $SESSIONS/incident.1 $SESSIONS/incident.$n
	done
	head -c 8M /dev/zero >$SESSIONS/incident.$((last - 1))/ballast
	record_stalls --max-incidents=4 --trace-format=compact
	assert_equal "$(incident_numbers | wc -w)" 4 incidents
	[[ ! -e $SESSIONS/incident.1 ]] || fail 'the oldest incident was kept'
	record_stalls --incident-space=8M --trace-format=compact
	assert_equal "$(incident_numbers | cut -d ' ' -f 1)" $last "the oldest incident"
}

test_nothing_is_saved_below_the_limit() {
	need_trace
	record_stalls --trigger=stall:1h,request:1h
	assert_equal "$(entries $SESSIONS)" 'current operf.log'
	assert_no_grep 'ncident|trigger' err
}

run_tests "$@"
