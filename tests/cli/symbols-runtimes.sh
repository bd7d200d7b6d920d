#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Go, and code that is compiled as a program runs.
# shellcheck source=tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

# record_jit [OPERF FLAGS] ./jit MEMORY HOW: leaves the path of its perf map in $map.
record_jit() {
	[[ -e jit ]] || build jit jit.c
	record "$@"
	map=$(cat recorded)
	rm -f "$map"
}

test_code_in_shared_memory_a_file_or_a_child() {
	for way in 'shm map' 'code.dll map' 'private fork'; do
		record_jit ./jit "${way% *}" "${way#* }"
		assert_share first 90
		assert_json '.trust.warnings | all(test("not the file|ambiguous") | not)' out
	done
	record_jit ./jit code.dll late
	assert_share '[unresolved]' 90
	assert_json '.events[0].symbols[0].unresolved == "not_elf"' out
}

test_a_reused_address_is_flagged() {
	record_jit ./jit private reuse
	assert_share second 90
	assert_grep 'ambiguous: .* both "first" and "second"' err
}

test_a_perf_map_written_after_the_run() {
	record_jit ./jit private late
	defer rm -f "$map"
	assert_share '[unresolved]' 90
	cp late.map "$map"
	assert_share first 90
	assert_grep 'map was written after the recording' err
	oparchive -o archive
	chown 1 "$map"
	assert_share '[unresolved]' 90
	assert_grep "another user's, so it is not used" err
	chown 0 "$map"
	touch -d '1 hour ago' "$map"
	assert_share '[unresolved]' 90
	assert_share first 90 archive:archive
}

test_lines_and_unwind_tables_of_a_jitdump() {
	record_jit -g ./jit private dump
	rm jit-*.dump
	assert_stacks '^jit;_start;.*;main;first ' 90
	opreport -d -g --json >out
	assert_json '.events[0].symbols[0].details | max_by(.samples) |
		.file == "/toy.src" and .line == 7' out
}

# little_endian SIZE NUMBER...
little_endian() {
	for number in "${@:2}"; do
		for ((byte = 0; byte < $1; byte++)); do
			printf '%b' "\\x$(printf %02x $((number >> 8 * byte & 255)))"
		done
	done
}

# As opjitconv writes it: a section has the address, and its symbols have offsets and no sizes.
test_oprofile_names_of_jit_code() {
	start=$((0x7f0000000000))
	folder='session/samples/current/{root}/usr/bin/java/{dep}/{anon:anon}'
	mkdir -p "$folder/42.0x7f0000000000.0x7f000000ffff"
	{
		printf 'DAE\n'
		little_endian 4 0x13 67 0x3c 0 100000 0 0
		little_endian 8 0 0 0 "$start" 0
		little_endian 4 128 3 0 0 0 0 0 0 0 0 0 0 0x1010 0 70 0 0x1050 0 30 0
		head -c $((128 * 20 - 48)) /dev/zero
	} >"$folder/42.0x7f0000000000.0x7f000000ffff/CPU_CLK_UNHALTED.100000.0.all.all.all"
	printf '%s\n' '.section .text.0,"ax"' 'first: .zero 0x40' 'second: .zero 0x40' |
		as -o "$folder/42.jo"
	objcopy -R .text --change-section-address ".text.0=$((start + 0x1000))" "$folder/42.jo"
	opreport -l --json --session-dir=session >out
	assert_json '[.events[0].symbols[] | [.symbol, .samples]] == [["first", 70], ["second", 30]]' out
}

test_go() {
	need_command go
	assert_go_named
	assert_go_named -ldflags='-s -w'
}

test_node() {
	need_command node
	record node "$SOURCES/spin.js"
	assert_status 0 opreport -l
	flags=$(sed -n 's/.*Node.js compiled has no names; start node with //p' err)
	read -ra flags <<<"$flags"
	record -g node "${flags[@]}" "$SOURCES/spin.js"
	assert_stacks '^node[^;]*;_start;.*;[A-Za-z]*:.(outer|hot) [^;]*spin.js' 40
	assert_hottest_line "$SOURCES/spin.js" 'the hot line'
	assert_no_grep 'Node.js' err
}

run_tests "$@"
