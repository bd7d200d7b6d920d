#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The SQLite export, read by sqlite3. tests/agreement.sh checks its samples and waits.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$TOP/tests/recorder.sh"

export_stored() {
	need_command sqlite3
	tar -xf "$TOP/tests/recordings/v1/recording.tar.xz" --no-same-owner
	opexport --format=sqlite -o run.db recording
}

test_every_documented_query_has_an_answer() {
	export_stored
	awk '/^```sql/ { file = "query" ++n; next } /^```/ { file = "" } file { print >file }' "$TOP/docs/sql.md"
	for query in query*; do
		sqlite3 -bail run.db <"$query" >answer
		# That recording is of no server, and its disk was in memory.
		grep -qE 'FROM (disk_)?requests' "$query" || assert_grep . answer
	done
	assert_between "$(find . -name 'query*' | wc -l)" 9 99 queries
	assert_equal "$(sqlite3 run.db 'PRAGMA user_version; PRAGMA integrity_check' | xargs)" '1 ok'
}

test_the_query_of_slow_requests_finds_the_lock() {
	need_trace
	need_command sqlite3
	operf -g --trace "$WORKLOADS/demo"
	opexport --format=sqlite -o run.db
	awk '/^```sql/ { query = ""; next } /^```/ { last = query } { query = query $0 "\n" }
		END { print last }' "$TOP/docs/sql.md" | sqlite3 -bail run.db >answer
	assert_grep '^sleep\|.*futex' answer
}

test_every_column_is_documented() {
	export_stored
	sqlite3 -separator ' ' run.db "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c" |
		while read -r table column; do
			grep -q "^| \`$table\`.*\`$column\`" "$TOP/docs/sql.md" || echo "$table.$column"
		done >missing
	assert_no_grep . missing
}

test_the_tables_add_up_to_likireports_figures() {
	local trace

	need_command sqlite3
	need_reference_data
	trace=$(reference_data traces/diskio)
	opexport --format=sqlite -o run.db "$trace"
	likireport --json "$trace" >report.json
	sum() { assert_equal "$(sqlite3 run.db "SELECT $1")" "$(jq "[$2] | add" report.json)" "$1"; }
	for state in run runq sleep unknown; do
		sum "coalesce(sum(duration_ns), 0) FROM intervals WHERE state = '$state'" ".tasks[].${state}_ns"
	done
	sum 'count(*) FROM syscalls' '.syscalls[].count'
	sum 'sum(duration_ns) FROM syscalls' '.syscalls[].total_ns'
	sum 'count(*) FROM disk_requests' '.disks[].operations[].count'
	sum 'sum(duration_ns) FROM disk_requests' '.disks[].service_ns'
}

test_names_stay_text_and_a_failure_spares_the_file() {
	need_command sqlite3
	printf 'event cycles 1\ncomm 0 7 7 %s\nsamples 2 5 7 7 0 0 1 4096\n' $'\');DROP--\xff' |
		make-profile recording host
	opexport --format=sqlite -o run.db recording
	assert_equal "$(sqlite3 run.db 'SELECT comm, count(*) FROM tasks JOIN samples USING (tid)')" "');DROP--\\xff|2"
	cp run.db before
	assert_error 'no task' opexport --format=sqlite -o run.db --pid=8 recording
	cmp before run.db
	assert_equal "$(echo run.db*)" run.db
	assert_error 'name one with -o' opexport --format=sqlite recording
}

run_tests "$@"
