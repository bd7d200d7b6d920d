# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Sourced after lib.sh by the tests of --trigger, which record into $SESSIONS.

SESSIONS=oprofile_data/samples

# The numbers of the incidents, in order, on one line.
incident_numbers() {
	find "$SESSIONS" -maxdepth 1 -name 'incident.*' -printf '%f\n' | cut -d . -f 2 | sort -n | xargs
}

# event_of N: the event that fired that incident, as JSON.
event_of() { jq .details.incident "$SESSIONS/incident.$1/manifest.json"; }

# find_incident AFTER NS: sets INCIDENT to the first later one whose event took at least that long.
find_incident() {
	for INCIDENT in $(incident_numbers); do
		((INCIDENT > $1)) && event_of "$INCIDENT" | jq -e ".duration_ns >= $2" >/dev/null && return
	done
	return 1
}

# assert_cause N PATTERN: the incident is whole, has its event as its longest request or stall, and
# has that function in the stack of one of the main causes.
assert_cause() {
	likireport requests stalls --json "$SESSIONS/incident.$1" >report.json 2>err || fail "$(cat err)"
	assert_json '.trust | .complete and .lost == 0' report.json
	jq --argjson event "$(event_of "$1")" '
		if $event.trigger == "stall" then .stalls[] | select(.start_ns == $event.start_ns)
		else .requests[] | select(any(.slowest[]; .start_ns == $event.start_ns)) end |
		[.causes[:3][].stack[]]' report.json >stacks.json
	assert_json "any(test(\"^($2)\$\"))" stacks.json
}

# start_redis: sets PORT and SERVER. It listens on loopback only.
start_redis() {
	need_command redis-check-rdb
	PORT=$((20000 + RANDOM % 10000))
	while grep -qs ":$(printf %04X $PORT) " /proc/net/tcp{,6}; do
		PORT=$((PORT + 1))
	done
	# It is one program with the server, whose own package would start a service.
	ln -s "$(command -v redis-check-rdb)" redis-server
	./redis-server --bind 127.0.0.1 --port $PORT --save '' --enable-debug-command local >redis.log &
	SERVER=$!
	defer kill "$SERVER"
	wait_until redis ping >/dev/null 2>&1
}

redis() { redis-cli -p "$PORT" "$@"; }

# redis_spin MS: keeps the server on a CPU for that long, in evalGenericCommand.
redis_spin() {
	redis eval 'local function now() local t = redis.call("time") return t[1] * 1e3 + t[2] / 1e3 end
		local stop = now() + ARGV[1] while now() < stop do end' 0 "$1" >/dev/null
}

# redis_load SECONDS: in the background, one client's requests with that pause between them.
redis_load() {
	redis-cli -p "$PORT" -r -1 -i "$1" incr counter >/dev/null &
	defer kill $!
}
