#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# likireport requests on Debian's servers, on loopback, against what their own clients measure.
# shellcheck disable=SC2016 # jq has variables of its own
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

SERVERS=$TOP/tests/workloads/servers
# Other work on this machine must not outweigh what is planted, and nice alone may not see to that.
URGENT=(chrt -r 1)
"${URGENT[@]}" true 2>/dev/null || URGENT=(nice -n -20)

# A port that no socket has, below the range that the kernel hands out.
free_port() {
	local port=$((20000 + RANDOM % 10000))

	while grep -qs ":$(printf %04X $port) " /proc/net/tcp{,6}; do
		port=$((port + 1))
	done
	echo $port
}

# start COMMAND...: sets $server.
start() {
	need_root
	"${URGENT[@]}" "$@" >listening 2>server.err &
	server=$!
	defer wait "$server"
	defer kill "$server"
}

# measure PIDS CLIENT...: records while the client runs, and leaves the port's row in row.json.
measure() {
	local recorder

	# An earlier recorder's message must not pass for this one's.
	rm -f recorder.err
	operf -g --trace --buffer-size=16M --pid="$1" 2>recorder.err &
	recorder=$!
	defer kill "$recorder"
	wait_until grep -qs 'Profiler started' recorder.err
	"${@:2}"
	kill -INT "$recorder"
	wait "$recorder"
	likireport findings requests --json >report.json 2>err
	jq ".requests[] | select(.endpoint | endswith(\":$port\")) | del(.slowest) |
		.causes |= .[:3]" report.json >row.json
}

# agrees COUNT LONGEST_NS: within 1 % and 10 %.
agrees() {
	assert_json "(.count / $1 - 1 | fabs) <= 0.01 and (.max_ns / $2 - 1 | fabs) <= 0.1" row.json
}

# Slow requests that are under 1 % of all, as on a fast machine, are a finding of the kind "stall".
has_tail() {
	assert_json 'any(.findings[]; (.kind | IN("tail", "stall")) and (.text | test("^Slow requests")))' \
		report.json
}

use_redis() {
	local benchmark

	"${URGENT[@]}" redis-benchmark -p "$port" -c 4 -n 6000 --csv eval \
		'for i = 1, 20000 do end' 0 >benchmark.csv &
	benchmark=$!
	while sleep 0.1 && kill -0 "$benchmark" 2>/dev/null; do
		redis-cli -p "$port" keys 'none*' >>answers
	done
	wait "$benchmark"
}

test_redis_with_keys_from_another_client() {
	need_command redis-benchmark
	port=$(free_port)
	# It is one program with the server, whose own package would start a service.
	ln -s "$(command -v redis-check-rdb)" redis-server
	start ./redis-server --bind 127.0.0.1 --port "$port" --save '' --enable-debug-command local
	wait_until redis-cli -p "$port" debug populate 400000
	measure "$server" use_redis
	agrees $((6000 + $(wc -l <answers))) "$(awk -F'"' 'END { print $(NF - 1) * 1e6 }' benchmark.csv)"
	assert_json '.comm == "redis-server" and any(.causes[0].stack[]; . == "keysCommand")' row.json
	has_tail
}

# Unpacked, since its package would start a service on every interface.
nginx_program() {
	local folder=$OPKI_CACHE/nginx

	if [[ ! -x $folder/usr/sbin/nginx ]]; then
		apt-get -qq download nginx >&2
		mkdir -p "$folder"
		dpkg-deb -x nginx_*.deb "$folder"
	fi
	echo "$folder/usr/sbin/nginx"
}

use_nginx() {
	local clients=() i

	for i in 1 2 3; do
		"${URGENT[@]}" curl -s --noproxy '*' -w '%{time_total}\n' \
			"http://127.0.0.1:$port/[1-200]" >"times.$i" &
		clients+=($!)
	done
	wait "${clients[@]}"
}

test_nginx_with_a_slow_upstream() {
	local upstream upstream_port

	need_command curl
	need_command apt-get
	start /usr/bin/python3 "$SERVERS/threaded.py" http
	wait_until test -s listening
	read -r upstream_port upstream <listening
	port=$(free_port)
	cat >nginx.conf <<-EOF
		daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
		http {
			access_log off; client_body_temp_path .; proxy_temp_path .;
			fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
			server {
				listen 127.0.0.1:$port;
				location / { proxy_pass http://127.0.0.1:$upstream_port; }
			}
		}
	EOF
	start "$(nginx_program)" -p "$PWD" -c nginx.conf -e stderr
	wait_until curl -s --noproxy '*' "http://127.0.0.1:$port/"
	measure "$server" use_nginx
	agrees 600 "$(sort -n times.* | awk 'END { print $1 * 1e9 }')"
	assert_json '.causes[0] | .comm == "nginx" and .cause == "network"' row.json
	has_tail
	measure "$server,$upstream" use_nginx
	assert_json '.causes[0] | .comm == "python3" and .cause == "timer"' row.json
	assert_json 'any(.findings[].text; test("timer fired in [A-Za-z.]*do_GET <"))' report.json
}

use_python() {
	"${URGENT[@]}" curl -s --noproxy '*' -w '%{time_total}\n' -o /dev/null \
		"http://127.0.0.1:$port/small?[1-40]" >seconds
}

# It writes the headers and the body apart, and leaves Nagle's algorithm on.
test_pythons_http_server_with_late_acks() {
	need_command curl
	grep -q ' __tracepoint_sock_send_length$\| __traceiter_sock_send_length$' /proc/kallsyms ||
		skip "this kernel has no tracepoint at the end of a write"
	echo small >small
	port=$(free_port)
	start /usr/bin/python3 -m http.server --bind 127.0.0.1 --protocol HTTP/1.1 "$port"
	wait_until curl -s --noproxy '*' "http://127.0.0.1:$port/small"
	measure "$server" use_python
	assert_json "$(awk '$1 > 0.03' seconds | wc -l)"' as $late | $late >= 20 and
		(.held - $late | fabs) <= 2 and .count == 40 and (.doubt | test("Nagle"))' row.json
	assert_json 'any(.findings[]; .kind == "nagle")' report.json
}

export PGSSLMODE=disable PGGSSENCMODE=disable

sql() { psql -h 127.0.0.1 -p "$port" -U test -XAtq postgres "$@"; }

start_postgres() {
	local bin as_nobody=(setpriv --reuid=nobody --regid=nogroup --clear-groups)

	need_root
	bin=$(compgen -G '/usr/lib/postgresql/*/bin/postgres' | tail -n 1) || skip "no PostgreSQL"
	install -do nobody data
	"${as_nobody[@]}" "${bin%/*}/initdb" -NU test data >/dev/null
	port=$(free_port)
	start "${as_nobody[@]}" "$bin" -D data -h 127.0.0.1 -p "$port" -k '' "$@"
	wait_until sql -c 'select 1'
	sql -c 'create table t as select 1 as id, 0 as n'
	echo 'update t set n = n + 1 where id = 1' >update.sql
}

# use_postgres SQL: another session runs that ten times meanwhile.
use_postgres() {
	local other i

	{
		printf '%s\n' 'select pg_backend_pid();' '\timing on'
		for i in {1..10}; do
			sleep 0.3
			echo "$1;"
		done
	} | sql -f - >other &
	other=$!
	"${URGENT[@]}" pgbench -h 127.0.0.1 -p "$port" -U test -n -f update.sql -c 3 -t 600 -R 700 \
		-D n=0 --log --log-prefix=latencies postgres >/dev/null
	wait "$other"
}

# Of either client. pgbench counts a transaction from when it was due, and logs how late it began.
longest_transaction() {
	awk '{ ns = FILENAME != "other" ? ($3 - $7) * 1e3 : $1 == "Time:" ? $2 * 1e6 : 0 }
		ns > max { max = ns } END { printf "%.0f", max }' other latencies.*
}

test_postgres_with_a_row_lock() {
	start_postgres -c synchronous_commit=off
	measure "$server" use_postgres \
		'with held as (update t set n = 0 returning 1) select pg_sleep(0.2) from held'
	assert_json ".causes[0] | .tid == $(head -n 1 other) and .cause == \"timer\"" row.json
	has_tail
	assert_grep '^Time: ' other
	agrees 1811 "$(longest_transaction)"
}

# On a fast disk a small flush is quicker than a session's start, a request that pgbench does not
# log. So one client now and then commits 32 MB, and the others queue behind its flush.
test_postgres_with_flushes_of_its_log() {
	start_postgres
	cat >update.sql <<-'EOF'
		\set n :n + 1
		\if :client_id = 0 and :n % 100 = 50
		select pg_logical_emit_message(true, 'bulk', repeat(repeat('x', 1000), 32000));
		\else
		update t set n = n + 1 where id = 1;
		\endif
	EOF
	measure "$server" use_postgres 'select 1'
	jq '[.requests[0].causes[] | select(.state == "sleep")][:3]' report.json >sleeps.json
	assert_json 'any(.[].stack[]; test("fsync|fdatasync"))' sleeps.json
	agrees 1811 "$(longest_transaction)"
}

use_echo() { "${URGENT[@]}" "$WORKLOADS/planted" client "$port" >client.json; }

# measure_echo COMMAND...
measure_echo() {
	start "$@"
	wait_until test -s listening
	read -r port _ <listening
	measure "$server" use_echo
	agrees "$(jq .count client.json)" "$(jq .max_ns client.json)"
	has_tail
}

test_python_with_a_thread_that_keeps_the_gil() {
	measure_echo /usr/bin/python3 "$SERVERS/threaded.py" echo
	assert_json ".causes[0] | .tid == $(<server.err) and .state == \"run\"" row.json
	assert_json "[.findings[] | select(.kind | IN(\"gil\", \"lock\"))] | length == 1 and
		(.[0] | .kind == \"gil\" and (.evidence | test(\"^python3 .$(<server.err). held\")))" report.json
}

test_a_goroutines_sleep_is_said_to_be_hidden() {
	need_command go
	GOCACHE=$OPKI_CACHE/go GOTOOLCHAIN=local GOPROXY=off go build "$SERVERS/sleepy.go"
	measure_echo ./sleepy
	assert_json '.doubt | test("Go.s scheduler")' row.json
}

test_java_with_pauses_of_its_collector() {
	need_command javac
	javac -d . "$SERVERS/Collected.java"
	measure_echo java -XX:+UseG1GC -Xmx300m Collected
	assert_json '.causes[0].cause == "gc"' row.json
}

# The JVM logs each of its pauses, in nanoseconds.
test_java_pauses_agree_with_its_log() {
	need_command javac
	need_root
	javac -d . "$SERVERS/Collected.java"
	operf --trace=light timeout 2 java -XX:+UseG1GC -Xmx300m -Xlog:safepoint Collected >log 2>err || true
	likireport findings --json >report.json 2>err
	assert_json "any(.findings[]; .kind == \"jvm_pause\" and
		(.cost_ns / $(awk '/Total:/ { ns += $(NF - 1) } END { print ns }' log) - 1 | fabs) < 0.2)" report.json
}

run_tests "$@"
