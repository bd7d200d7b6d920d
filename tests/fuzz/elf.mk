# SPDX-License-Identifier: GPL-2.0-or-later
# The ELF fuzzer starts from small binaries that are built, not committed.

corpus.elf := $(BUILD)/fuzzers/elf.start

fuzz-run-elf: $(corpus.elf)

$(corpus.elf): tests/fuzz/elf-seeds $(addprefix $(BUILD)/tests/workloads/,nest32 libexported.so)
	@mkdir -p $@ && cp $(filter-out $<,$^) $@ && bash $< $@
