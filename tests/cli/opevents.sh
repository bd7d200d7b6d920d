#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Users' event lists: checking, importing and using them.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

SMALL=$TOP/tests/fuzz/event-list/small.xml
JSON=$TOP/tests/fuzz/event-import

# encoding CPU EVENT
encoding() {
	ophelp -c "$1" --encode="$2" --json | jq -r '[.event, .umask, .cmask, .invert, .edge, .extra] | join(" ")'
}

test_the_schema_takes_every_shipped_list() {
	local lists=$BUILD/share/opki/events

	find "$lists" -name '*.xml' ! -name index.xml -exec xmllint --noout --schema "$lists/list.xsd" {} +
}

test_a_users_list_overrides_ours_on_its_cpus() {
	mkdir -p .oprofile/events first
	cp "$SMALL" .oprofile/events
	assert_equal "$(encoding skylake L1D.REPLACEMENT)" '81 2 0 false false 0x0'
	assert_equal "$(encoding skylake far)" '183 1 0 false false 0x3f84000001'
	assert_equal "$(encoding skylake L2_RQSTS.MISS)" '36 63 0 false false 0x0'
	assert_equal "$(encoding haswell L1D.REPLACEMENT)" '81 1 0 false false 0x0'
	assert_equal "$(ophelp -c mine -e L1D.BURSTS:7000)" 2

	echo '<help_events version="1"><header name="all"/>
		<event event_name="my-faults" type="software" code="2"/></help_events>' >first/all.xml
	OPKI_EVENTS_DIR=first ocount -b -e my-faults true >rows
	assert_grep '^my-faults,[1-9]' rows
}

test_lists_as_people_save_them() {
	local file

	sed 's/$/\r/' "$SMALL" >crlf.xml
	{ printf '\xef\xbb\xbf' && cat "$SMALL"; } >bom.xml
	iconv -f UTF-8 -t UTF-16 crlf.xml >utf16.xml
	iconv -f UTF-8 -t UTF-16BE "$SMALL" >utf16be-without-mark.xml
	sed 1d "$SMALL" | iconv -f UTF-8 -t UTF-16LE >utf16-without-mark-or-declaration.xml
	{ cat utf16.xml && printf '<\0!\0-\0-\0\75\330-\0-\0>\0'; } >half-a-surrogate-pair.xml
	iconv -f UTF-8 -t ISO-8859-1 "$SMALL" >latin1.xml
	sed 's/UTF-8/UTF-16/' "$SMALL" >wrong-declaration.xml
	sed 's/^/<!-- a = "<b>" -->\n\t /' "$SMALL" >comments.xml
	sed -E '2,$s/="([^"]*)"/ = " \1\t" /g; s/$/  /' "$SMALL" >spaces.xml
	sed -E 's/<\/?[a-z_?]+|[a-z_]+=|0x[0-9a-f]+|bitmask|true|"intel|Genuine/\U&/g' "$SMALL" >upper.XML

	ophelp -c "$SMALL" --json >clean
	assert_grep "café's" clean
	for file in *.xml *.XML; do
		opevents check "$file"
		ophelp -c "$file" --json | cmp - clean || fail "$file differs"
	done
}

# assert_refused LINE MESSAGE SED-SCRIPT
assert_refused() {
	sed "$3" "$SMALL" >broken.xml
	assert_error "broken.xml:$1: .*$2" opevents check broken.xml
}

test_a_broken_list_is_refused_with_file_and_line() {
	assert_refused 2 'version 1, not 2' 's/version="1">/version="2">/'
	assert_refused 4 'bad models' 's/0x4e,/0x4e,,/'
	assert_refused 4 'bad pmu' 's/"intel"/"itanium"/'
	assert_refused 6 "bad code '0x5g'" 's/0x51/0x5g/'
	assert_refused 6 "attribute 'minimum' is not allowed" 's/min_count/minimum/'
	assert_refused 7 'not a unit mask of L1D' 's/default="REPLACEMENT"/default="OTHER"/'
	assert_refused 9 'two unit masks named' 's/BURSTS/replacement/'
	assert_refused 9 'bad cmask' 's/cmask="2"/cmask="256"/'
	assert_refused 10 mismatch 10d
	assert_refused 12 'has no code' 's/ code="0xb7"//'
	assert_refused 12 'bad name' 's/FAR_LOADS/FAR:LOADS/'
	assert_refused 12 'not expected' '12s/<event /<evnet /'
	assert_refused 1 'empty' d

	sed 's/0x51/0x5g/' "$SMALL" >broken.xml
	assert_error 'broken.xml:6: ' env OPKI_EVENTS_DIR=. ophelp -c skylake L2_RQSTS.MISS
	OPKI_EVENTS_DIR=. ophelp -c haswell L2_RQSTS.MISS
}

# Opening the pipe would hang.
test_entities_are_never_loaded() {
	mkfifo pipe
	assert_refused 2 DOCTYPE "1a<!DOCTYPE help_events [<!ENTITY x SYSTEM \"$PWD/pipe\">]>"
	assert_refused 2 DOCTYPE "1a<!DOCTYPE help_events SYSTEM \"$PWD/pipe\">"
	assert_refused 12 'not expected' \
		'12i<i:include xmlns:i="http://www.w3.org/2001/XInclude" href="pipe"/>'
}

test_limits() {
	truncate -s 17M big.xml
	assert_error 'over the limit of 16' opevents check big.xml
	printf '<a>%.0s' {1..20000} >deep.xml
	assert_error 'deep.xml:1: .*nested too deeply' opevents check deep.xml
	{ echo '<help_events' && seq -f 'a%g=""' 100000 && echo '/>'; } >wide.xml
	assert_error 'too many attributes' opevents check wide.xml
	{
		echo '<help_events version="1"><header name="many"/>'
		seq -f '<event event_name="e%g" code="1"/>' 5000
		echo '</help_events>'
	} >many.xml
	assert_error 'many.xml:4098: over the limit of 4096 events' opevents check many.xml
}

test_an_imported_list_encodes_as_its_json_says() {
	mkdir -p .oprofile/events
	opevents import --cpu-type=GenuineIntel-19-9 -o .oprofile/events/new.xml "$JSON/intel.json"
	assert_equal "$(encoding GenuineIntel-19-9 rs_events.empty_end)" '94 1 1 true true 0x0'
	assert_equal "$(encoding intel INST_RETIRED.ANY)" '0 1 0 false false 0x0'
	assert_equal "$(encoding intel BR_INST_RETIRED.COND)" '196 273 0 false false 0x0'
	assert_equal "$(encoding intel OFFCORE_RESPONSE)" '183 1 0 false false 0x0'
	assert_equal "$(encoding intel OFFCORE_RESPONSE.DEMAND_DATA_RD.L3_MISS.ANY_SNOOP)" \
		'183 1 0 false false 0x3ffc400001'
	assert_equal "$(ophelp -c intel -e CYCLE_ACTIVITY.STALLS_MEM_ANY INST_RETIRED.ANY)" '2 fixed0'
	assert_error 'unknown event' ophelp -c intel UNC_CLOCK.SOCKET

	assert_status 0 opevents import --name=zen9 "$JSON/linux.json"
	assert_grep 'left out 1 entry' err
	mv out amd.xml
	assert_equal "$(encoding amd.xml op_cache_hit_miss.op_cache_miss)" '655 4 0 false false 0x0'
}

test_a_failed_import_keeps_the_old_list() {
	echo old >list.xml
	sed 's/0x5E/0x5E0000/' "$JSON/intel.json" >bad.json
	assert_error 'bad.json: event RS_EVENTS.EMPTY_END: bad EventCode' \
		opevents import -o list.xml bad.json
	head -n 3 "$JSON/intel.json" >cut.json
	assert_error 'cut.json:[34]: ' opevents import -o list.xml cut.json
	echo '[{"EventName": "A.B", "EventCode": "1", "Unit": "cpu_atom"}]' >hybrid.json
	assert_error 'choose one with --core' opevents import -o list.xml hybrid.json
	assert_error 'no core events' opevents import --core=core -o list.xml hybrid.json
	assert_equal "$(<list.xml)" old
}

# import_event KEYS: imports one event named A.B with those further keys, into list.xml.
import_event() {
	echo "{\"Events\": [{\"EventName\": \"A.B\", \"SampleAfterValue\": \"1000\", $1}]}" >event.json
	opevents import --cpu-type=GenuineIntel-19-9 -o list.xml event.json
}

perf_config() { ophelp -c list.xml --encode="${1:-A.B}" --json | jq -r .perf_config; }

test_no_field_of_an_encoding_is_dropped() {
	local event='"EventCode": "0xc4", "UMask": "0x20"'

	import_event "$event"', "UMask2": "0x01"'
	assert_equal "$(encoding list.xml A.B)" '196 288 0 false false 0x0'
	import_event "$event"', "CounterMask": "2", "Equal": "1"'
	assert_equal "$(perf_config)" 0x10020020c4
	import_event "$event"', "NewFlag": "0", "NewNote": "3 is the usual value", "NewList": []'
	assert_equal "$(perf_config)" 0x20c4
	assert_error 'event A.B: the field UMask3 is not understood' \
		import_event "$event"', "UMask3": "0x1"'
	assert_error 'MSRIndex 0x123 is not understood' \
		import_event "$event"', "MSRIndex": "0x123", "MSRValue": "1"'
}

test_fixed_counters_get_codes_that_every_kernel_counts() {
	local pair

	for pair in 5=0x73 6=0x19c 7=0x2c2; do
		import_event '"EventCode": "0x00", "Counter": "Fixed counter 4", "UMask": "'"${pair%=*}"'"'
		assert_equal "$(perf_config)" "${pair#*=}"
	done
	import_event '"EventCode": "0xA", "UMask": "0x0", "Counter": "Fixed counter 3"'
	sed -i 's/A\.B/CPU_CLK_UNHALTED.REF/' event.json
	opevents import -o list.xml event.json
	assert_equal "$(perf_config CPU_CLK_UNHALTED.REF)" 0x300
}

test_an_invalid_metric_is_refused_with_file_and_line() {
	local at='12i<metric'

	assert_refused 12 'has no formula' "$at name=\"m\"/>"
	assert_refused 12 "invalid at '\* b'; it needs a number or a name" "$at name=\"m\" formula=\"a + * b\"/>"
	assert_refused 12 'ends too soon; it needs else' "$at name=\"m\" formula=\"a if b\"/>"
	assert_refused 12 'bad metric name' "$at name=\"a,b\" formula=\"1\"/>"
	assert_refused 12 "bad scale '100%'" "$at name=\"m\" formula=\"1\" scale=\"100%\"/>"
	assert_refused 12 'has no parent' "$at name=\"m\" formula=\"1\" level=\"2\"/>"
	assert_refused 12 'two metrics named M' "$at name=\"m\" formula=\"1\"/><metric name=\"M\" formula=\"2\"/>"
	assert_refused 12 'nested over 100 deep' "$at name=\"m\" formula=\"$(printf '(%.0s' {1..9000})\"/>"
}

test_intels_metrics_become_formulas() {
	opevents import --cpu-type=GenuineIntel-6-5E -o list.xml "$JSON/intel-metrics.json"
	ophelp -c list.xml --metrics --json |
		jq -r '.metrics[] | select(.list == "intel-metrics") | "\(.name) \(.level) \(.formula)"' |
		tr -s ' ' >got
	diff - got <<-'END'
		Frontend_Bound 1 100*(topdown\-fe\-bound/(TOPDOWN.SLOTS))
		Decoding 2 100*(cpu@UOPS_DECODED.DEC0\,cmask\=1\,edge\=1@k/2 if #smt_on else 20)
		Info_Rate 0 INST_RETIRED.ANY:u/(duration_time*1000) if INST_RETIRED.ANY:u>=1e9 else #NA
		per_socket 0 UNC_CLOCK.SOCKET\[0\]/duration_time*#SYSTEM_TSC_FREQ
	END
	# A list of metrics alone leaves the CPU's own list to name it and to describe its counters.
	OPKI_EVENTS_DIR=. ophelp -c GenuineIntel-6-5E -r --json >out
	assert_json '.cpu_type == "skylake"' out
}

run_tests "$@"
