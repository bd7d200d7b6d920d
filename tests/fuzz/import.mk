# SPDX-License-Identifier: GPL-2.0-or-later
# The whole machine's files in import/ were made in a guest. The others are made here.

corpus.import := $(BUILD)/fuzzers/import.start

fuzz-run-import: $(corpus.import)

$(corpus.import):
	@.ci/packages linux-perf zip zstd
	@mkdir -p $@ && zstd -qdf --output-dir-flat $@ tests/fuzz/import/*.zst
	@mkdir -p $@/d && cd $@ && echo text >d/ki.bin.000.T && ln -sf ../x d/link && \
		tar -cf tar d && tar -cSzf tgz d && zip -qry d.zip d && rm -r d
	@cd $@ && record='perf record -qN --no-bpf-event -e cpu-clock:u' && \
		work='awk BEGIN{while(i++<100000);}' && \
		$$record -o fp -g --switch-events $$work && \
		$$record -o dwarf --call-graph dwarf,256 $$work && \
		$$record -o zstd -z $$work && \
		$$record -o - -e '{cpu-clock:u,page-faults:u}:S' --no-inherit $$work >pipe
