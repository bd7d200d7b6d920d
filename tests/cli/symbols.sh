#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Real recordings of programs that are hard to unwind or to name.
# shellcheck source=tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

test_stacks_reach_main_through_qsort() {
	record -g "$WORKLOADS/shapes" sort 0.6
	assert_stacks ';main;sort[; ]' 99
	assert_stacks ';main;sort;.*qsort.*;by_value ' 5
	opreport -c --json >out
	# perf keeps 8 KB of stack a sample.
	assert_between "$(du -sb oprofile_data/samples/current | cut -f1)" 0 \
		"$(jq '.trust.samples * 8192 / 10' out)" "the recording's size"
}

test_no_stack_memory_reaches_the_disk() {
	record -g "$WORKLOADS/shapes" deep 0.1
	opreport --json >out
	assert_between "$(stat -c %s oprofile_data/samples/current/samples.0)" 1 \
		"$(jq '.trust.samples * 100 + 1000' out)" "bytes of samples"
}

test_the_leaf_is_the_interrupted_instruction() {
	record -g "$WORKLOADS/shapes" leaf 0.15
	assert_stacks ';main;leaf;inlined_outer;inlined_inner ' 90
}

test_stacks_pass_through_a_signal_handler() {
	record -g "$WORKLOADS/shapes" signal 0.15
	assert_stacks ';main;in_handler;.*;on_signal;leaf[; ]' 95
}

test_a_cut_stack_is_marked() {
	record -g "$WORKLOADS/shapes" deep 0.15
	assert_stacks '^shapes;.truncated.;descend;' 95
	opreport -c --json >out
	assert_json '.truncated > 0.95 * .trust.samples' out
	record -g --unwind=fp "$WORKLOADS/shapes" leaf 0.15
	assert_stacks '^shapes;.truncated.;' 90
}

test_frame_pointers_take_over_where_the_copy_ends() {
	record -g "$WORKLOADS/shapes-fp" deep 0.15
	assert_stacks ';main;deep;(descend;)+leaf[; ]' 95
	assert_equal "$(grep -m1 ';inlined_inner ' folded | grep -o 'descend;' | wc -l)" 51 frames
}

test_32_bit_tasks() {
	need_32_bit
	record -g "$WORKLOADS/nest32"
	assert_stacks '^nest32;_start;outer;inner ' 95
}

test_inlined_functions_and_lines() {
	line=$(grep -n 'the hot line' "$TOP/tests/workloads/shapes.c" | cut -d: -f1)
	record "$WORKLOADS/shapes" leaf 0.15
	assert_share leaf 90
	assert_share inlined_inner 90 --inline
	opreport -d -g --json >out
	assert_json '.events[0].symbols[0].details | max_by(.samples) |
		[.frames[].function] == ["inlined_inner", "inlined_outer", "leaf"] and
		(.file | endswith("shapes.c")) and (.line == '"$line or .line == $line - 1)" out
}

test_demangling() {
	record sh -c "$WORKLOADS/shapes c++ 0.1; $WORKLOADS/shapes rust 0.1"
	assert_share 'demo::Widget::spin(std::vector<int, std::allocator<int> > const&)' 30
	assert_share 'demo::Widget::spin(vector<int> const&)' 30 -D smart
	assert_share _ZN4demo6Widget4spinERKSt6vectorIiSaIiEE 30 --demangle=none
	assert_share demo::widget::spin 30
}

test_vdso_and_linkage_stubs() {
	# The caller itself gets few of the samples.
	record "$WORKLOADS/shapes" vdso 2
	opreport -l --json >out
	assert_json '[.events[0].symbols[] | select(.image == "[vdso]" and
		(.symbol | test("clock_gettime|^.vdso.[+]0x"))).percent] | add > 5' out
	opannotate -a -i in_vdso >out
	assert_grep 'call .*<clock_gettime@plt>' out
}

test_kernel() {
	need_root
	grep -q '^ffff' /proc/kallsyms || skip "kernel addresses are hidden"
	operf -g -e cpu-clock:500000 "$WORKLOADS/shapes" kernel 0.15 2>/dev/null
	assert_stacks ';main;in_kernel;.*;vfs_read[; ]' 50
	rm oprofile_data/samples/current/kallsyms*
	assert_status 0 opreport -l --json
	assert_json '.events[0].symbols[0] | .image == "[kernel]" and .unresolved == "kernel_hidden"' out
	assert_grep 'kernel symbols were hidden or not saved' err
}

test_perf_map() {
	record -g "$WORKLOADS/shapes" perf-map 0.15
	rm "$(cat recorded)"
	assert_share 'Compiled method <init>' 90
	assert_stacks ';main;.*run_compiled;Compiled method <init> ' 90
}

test_jitdump_names_an_address_by_time() {
	record "$WORKLOADS/shapes" jitdump 0.2
	rm jit-*.dump
	assert_share first_tier 30
	assert_share second_tier 30
}

test_anonymous_code_has_a_reason() {
	record "$WORKLOADS/shapes" anonymous 0.1
	assert_share '[unresolved]' 90
	assert_json '.unresolved[] | select(.reason == "anonymous").samples > 50' out
}

test_short_processes_children_and_threads() {
	record sh -c "for i in \$(seq 30); do $WORKLOADS/shapes leaf 0.004; done"
	opreport -l --tasks --json >out
	assert_json '[.events[0].tasks[] | select(any(.symbols[]; .symbol == "leaf"))] | length == 30' out
	record "$WORKLOADS/shapes" children 0.2
	opreport -l --tasks --json >out
	assert_json '[.events[0].tasks[] | select(.comm == "shapes" and
		any(.symbols[]; .symbol == "leaf"))] | length == 50' out
	record -g --buffer-size=32M "$WORKLOADS/shapes" threads 0.8
	opreport -l --tasks --json >out
	assert_json '[.events[0].tasks[] | select(any(.symbols[]; .symbol == "leaf"))] | length == 200' out
	assert_stacks ';thread_main;leaf[; ]' 85
}

test_two_namespaces_with_one_path() {
	need_root
	unshare -m true || skip "mount namespaces are not allowed"
	mkdir inside
	for build in shapes shapes-other; do
		echo "unshare -m sh -c 'mount -t tmpfs none inside && cp $WORKLOADS/$build inside/app &&
			inside/app leaf 0.3'"
	done >script
	record -g sh script
	assert_share leaf 30
	assert_share other_leaf 30
	assert_stacks ';main;(other_)?leaf[; ]' 80
	oparchive -o archive
	opreport -l --json archive:archive | cmp - <(opreport -l --json)
}

test_binary_replaced_during_the_run() {
	cp "$WORKLOADS/shapes" app
	record sh -c "./app leaf 0.3; rm app; cp $WORKLOADS/shapes-other app; ./app leaf 0.3; rm app"
	assert_share leaf 30
	assert_share other_leaf 30
}

# Without the recording's copy, all that is left is to notice.
test_binary_replaced_after_the_run() {
	for build in shapes shapes-no-id; do
		rm -rf app old
		mkdir old
		cp "$WORKLOADS/$build" app
		record ./app leaf 0.1
		mv app old
		cp "$WORKLOADS/shapes-other" app
		assert_share leaf 90
		rm -r oprofile_data/samples/current/binaries
		assert_status 0 opreport -l --json
		assert_json '.events[0].symbols[0] | .unresolved == "file_changed" and
			(.symbol | test("^app[+]0x"))' out
		assert_no_grep other_leaf out
		assert_grep 'app is not the file that was recorded' err
		assert_share leaf 90 --image-path=old
		rm app
		opreport -l --json >out 2>/dev/null
		assert_json '.events[0].symbols[0].unresolved == "file_missing"' out
	done
}

# assert_blames COUNT COMMAND...: so many warnings of a changed binary, and --strict is content.
assert_blames() {
	assert_status 0 "${@:2}" --strict
	assert_equal "$(grep -c 'is not the file that was recorded' err)" "$1" "warnings of ${*:2}"
}

test_a_trace_tells_of_a_replaced_binary() {
	# Static, so that a sleep has a frame in the program itself.
	echo 'int usleep(int); int main(void) { return usleep(50000); }' >app.c
	cc -static -o app app.c
	record --trace ./app
	tid=$(likireport tasks --json | jq '.tasks[0].tid')
	commands=(likireport 'likireport tasks' 'likireport waits --csv' "likireport why --tid=$tid"
		likitrace 'opexport --format=chrome' 'opexport --format=html'
		'opexport --format=folded --time=off-cpu')
	for command in "${commands[@]}"; do
		read -ra words <<<"$command"
		assert_blames 0 "${words[@]}"
	done

	rm -r app oprofile_data/samples/current/binaries
	cp "$WORKLOADS/shapes" app
	for command in "${commands[@]}"; do
		read -ra words <<<"$command"
		assert_blames 1 "${words[@]}"
	done
	for tool in likireport likitrace; do
		$tool --json | jq -s '.[-1]' >last.json
		assert_json '.trust | .complete and
			any(.warnings[]; test("/app is not the file .* --image-path$"))' last.json
	done
	assert_blames 0 likitrace --no-stacks
}

test_stripped_binary_and_its_debug_file() {
	id=$(readelf -n "$WORKLOADS/shapes" | awk '/Build ID/ { print $3 }')
	mkdir -p "debug/.build-id/${id:0:2}"
	objcopy --only-keep-debug "$WORKLOADS/shapes" "debug/.build-id/${id:0:2}/${id:2}.debug"
	strip -o app "$WORKLOADS/shapes"
	record -g ./app leaf 0.1
	start=$(nm "$WORKLOADS/shapes" | awk '$3 == "leaf" { sub(/^0+/, "", $1); print $1 }')
	assert_share "app+0x$start" 90
	assert_json '.events[0].symbols[0].unresolved == "no_symbol"' out
	assert_share inlined_inner 90 --inline --image-path=debug
	oparchive -o archive --image-path=debug
	rm -r app debug oprofile_data
	assert_share inlined_inner 90 --inline archive:archive
}

test_debug_link() {
	objcopy --only-keep-debug "$WORKLOADS/shapes-no-id" app.debug
	objcopy --strip-all --add-gnu-debuglink=app.debug "$WORKLOADS/shapes-no-id" app
	record ./app leaf 0.1
	assert_share leaf 90
	objcopy --only-keep-debug "$WORKLOADS/shapes-other" app.debug
	assert_status 0 opreport -l
	assert_no_grep leaf out
	assert_grep 'the debug file of .*/app is from another build' err
}

test_debug_information_that_dwz_moved() {
	need_command dwz
	mkdir bin elsewhere
	cp "$WORKLOADS/shapes" "$WORKLOADS/shapes-other" bin
	(cd bin && dwz -m common shapes shapes-other)
	record bin/shapes leaf 0.2
	assert_share inlined_inner 90 --inline
	oparchive -o archive
	mv bin/common elsewhere
	assert_share inlined_inner 90 --inline archive:archive
	assert_share inlined_inner 90 --inline --image-path=elsewhere
	assert_lines_only '[inlined]'
	assert_grep 'common, to which dwz moved them, is missing' err
}

test_an_archive_does_not_lead_to_a_dwz_file_outside() {
	need_command dwz
	cp "$WORKLOADS/shapes" "$WORKLOADS/shapes-other" .
	dwz -m "$PWD/common" shapes shapes-other
	record ./shapes leaf 0.2
	assert_share inlined_inner 90 --inline
	oparchive -o archive
	rm -r archive/usr/lib/debug
	assert_lines_only '[inlined]' archive:archive
}

test_dynamic_symbols() {
	strip -o libexported.so "$WORKLOADS/libexported.so"
	record env LD_PRELOAD="$PWD/libexported.so" true
	assert_share exported_spin 50
}

run_tests "$@"
