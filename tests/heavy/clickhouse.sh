#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The schema and queries of docs/fleet.md, on two servers on loopback.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# Prints a port above $1 that no socket has.
free_port() {
	local port=$(($1 + 1))

	while grep -qs ":$(printf %04X $port) " /proc/net/tcp{,6}; do
		port=$((port + 1))
	done
	echo $port
}

# Below the range that the kernel hands out.
PORTS=("$(free_port $((20000 + $$ % 5000 * 2)))")
PORTS+=("$(free_port "${PORTS[0]}")")

query() { clickhouse-client --host=127.0.0.1 --port="${PORTS[$1]}" "${@:3}" --query="$2"; }

start_shard() {
	local folder=$PWD/shard$1 port shards=

	for port in "${PORTS[@]}"; do
		shards+="<shard><replica><host>127.0.0.1</host><port>$port</port>
			<default_database>default</default_database></replica></shard>"
	done
	mkdir "$folder"
	cat >"$folder/config.xml" <<-XML
		<yandex>
		<listen_host>127.0.0.1</listen_host><tcp_port>${PORTS[$1]}</tcp_port>
		<path>$folder/</path><mark_cache_size>16000000</mark_cache_size>
		<logger><console>1</console><level>warning</level></logger>
		<users_config>config.xml</users_config><profiles><default/></profiles><quotas><default/></quotas>
		<users><default><password/><networks><ip>127.0.0.1</ip></networks>
		<profile>default</profile><quota>default</quota></default></users>
		<remote_servers><opki>$shards</opki></remote_servers>
		</yandex>
	XML
	clickhouse-server --config-file="$folder/config.xml" >"$folder/log" 2>&1 &
	defer kill -KILL $!
	wait_until query "$1" 'SELECT 1' 2>/dev/null
	query "$1" "$(cat "$TOP/docs/fleet-schema.sql")" --multiquery
}

# Runs the n-th query of the manual.
documented() {
	query 0 "$(awk -v n="$1" '/^```/ { on = $0 == "```sql" && ++seen == n; next } on' "$TOP/docs/fleet.md")"
}

test_two_shards_agree_with_the_reports() {
	need_root
	need_command clickhouse-server
	start_shard 0
	start_shard 1
	for host in web1 web2 web3 db2; do
		unshare --uts sh -c 'hostname "$0" && exec "$@"' $host \
			operf --session-dir=$host --callgraph --trace "$WORKLOADS/split" 0.2
		opreport --session-dir=$host -l --json >$host.profile
		likireport tasks --json $host >$host.tasks
	done
	opexport --format=jsonl web? db2 | query 0 'INSERT INTO opki FORMAT JSONEachRow' \
		--insert_distributed_sync=1 --input_format_skip_unknown_fields=1

	for shard in 0 1; do
		assert_between "$(query $shard 'SELECT uniqExact(host) FROM opki_local')" 1 3 "hosts in a shard"
	done
	documented 1 >functions
	for symbol in hot warm cold; do
		assert_equal "$(awk -v s=$symbol '$2 == s { print $3 }' functions)" \
			"$(jq -s "[.[].events[0].symbols[] | select(.symbol == \"$symbol\").samples] | add" ./*.profile)" $symbol
	done
	assert_equal "$(documented 2 | grep ^web3)" \
		"$(jq -r '["web3", ([.tasks[].run_ns] | add), ([.tasks[].runq_ns] | add)] | @tsv' web3.tasks)" "task times"
	assert_equal "$(documented 3 | awk '{ sum += $NF } END { print sum }')" \
		"$(jq -s 'map(.trust.samples) | add' ./*.profile)" samples
	assert_equal "$(documented 5 | wc -l)" \
		"$(jq -s '[group_by(.host)[] | select(any(.[]; .lost > 0 or (.complete | not)))] | length' \
			<(for f in *.profile *.tasks; do jq --arg host "${f%.*}" '.trust + {$host}' "$f"; done))" "recordings to distrust"

	operf --session-dir=server --trace=light "$WORKLOADS/demo"
	opexport --format=jsonl server | query 0 'INSERT INTO opki FORMAT JSONEachRow' \
		--insert_distributed_sync=1 --input_format_skip_unknown_fields=1
	assert_equal "$(documented 4 | cut -f 3)" \
		"$(likireport requests --json server | jq '.requests[0].count')" requests
}

run_tests "$@"
