#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_encode() {
	ophelp --cpu-type=GenuineIntel-6-55 --encode=l1d.replacement --json >out
	assert_json '{schema, name, event, umask, cmask, invert, edge} == {schema: 1,
		name: "L1D.REPLACEMENT", event: 81, umask: 1, cmask: 0, invert: false, edge: false}' out
	ophelp -c authenticamd-26-2 --encode=op_cache_hit_miss.op_cache_miss --json >out
	assert_json '.event == 655 and .umask == 4' out
	ophelp -c GenuineIntel-6-97 --encode=ITLB_MISSES.WALK_COMPLETED --json >out
	assert_json '[.cores[] | .pmu, .event] == ["cpu_core", 17, "cpu_atom", 133]' out
}

test_oprofiles_flags() {
	assert_equal "$(ophelp -c i386/ppro CPU_CLK_UNHALTED)" 121
	assert_equal "$(ophelp -c i386/ppro -d)" CPU_CLK_UNHALTED:100000:0:1:1
	assert_equal "$(ophelp -c i386/p4-ht -d)" GLOBAL_POWER_EVENTS:100000:1:1:1
	assert_equal "$(ophelp -c i386/athlon -r)" 'AMD Athlon (K7)'
	assert_equal "$(ophelp -c i386/ppro -u L2_LD:500)" 15
	assert_equal "$(ophelp -c i386/skylake -E uops_issued:2000003:stall_cycles)" $((0x1800000))
	assert_equal "$(ophelp -c i386/skylake CYCLE_ACTIVITY)" 163
	assert_equal "$(ophelp -c i386/ppro -e INST_RETIRED:6000 FLOPS:3000)" '1 0'
	assert_equal "$(ophelp -c i386/ppro -e -i L2_LD:3)" 0
	assert_error 'MUL and DIV conflict' ophelp -c i386/ppro --check-events MUL:1000 DIV:1000
	assert_error 'at least 7500' ophelp -c i386/ppro --callgraph 8 -e DIV:1000
	assert_equal "$(ophelp --cpuid-dump="$TOP/tests/unit/events/cpuid/zen5.txt" -r)" 'AMD Zen 5'
}

test_listing_and_search() {
	ophelp -c i386/pii >pii
	assert_grep '^MMX_INSTR_EXEC: \(counter: all\)' pii
	assert_grep '^DIV: \(counter: 1\)' pii
	assert_no_grep KNI pii
	ophelp -c zen5 --search 'EXTENSION memory' --json >found
	assert_json '(.events | length == 5) and all(.events[]; .masks | length == 1)' found
	ophelp -c alderlake --search L1D.REPLACEMENT >found
	assert_grep '^L1D: .*cpu_core' found
	ophelp --list-cpu-types >types
	assert_grep '^skylake .*i386/skylake' types
	ophelp >here
	opcontrol --list-events | cmp - here
}

test_xml_has_oprofiles_shape() {
	ophelp -c i386/ppro --xml >menu.xml
	query() { xmllint --xpath "string(/help_events$1)" menu.xml; }
	assert_equal "$(query /@schemaversion)" 2.0
	assert_equal "$(query '/event[@event_name="DIV"]/@counter_mask')" 2
	assert_equal "$(query '/event[@event_name="L2_LD"]/unit_masks[@category="bitmask"]/@default')" 15
	assert_equal "$(query '/event[@event_name="L2_LD"]//unit_mask[@name="M"]/@mask')" 8
	assert_error 'menu of ophelp --xml' opevents check menu.xml
}

test_only_this_cpus_lists_are_read() {
	[[ -z ${SANITIZED-} ]] || skip "LeakSanitizer does not run under strace"
	strace -e trace=openat -o calls ophelp -c skylake >/dev/null
	assert_equal "$(grep -o '[a-z-]*\.xml' calls | sort | xargs)" \
		'index.xml intel-arch.xml linux.xml skylake.xml'
	strace -e trace=openat -o calls ocount -e faults true >/dev/null
	assert_equal "$(grep -o '[a-z-]*\.xml' calls | xargs)" 'index.xml linux.xml'
}

test_mistakes() {
	assert_error 'did you mean skylake' ophelp -c skylak
	assert_error 'unknown CPU type' ophelp -c GenuineIntel-6-55-x
	assert_error 'did you mean INST_RETIRED' ophelp -c i386/ppro INST_RETRIED
	assert_error 'one at a time' ophelp -r -d
	assert_error 'not a CPUID dump' ophelp --cpuid-dump="$TOP/COPYING"
	assert_error 'needs events' ophelp -e
}

run_tests "$@"
