# SPDX-License-Identifier: GPL-2.0-or-later
# `make fuzz` runs each tests/fuzz/NAME.c for FUZZ_SECONDS; FUZZ=NAME picks one. It starts from
# tests/fuzz/NAME/ and from whatever folders corpus.NAME lists.

FUZZ_SECONDS ?= 60
FUZZ ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))

.PHONY: fuzz fuzz-run
fuzz:
	@.ci/packages $(BUILD_PACKAGES) libclang-rt-dev libcunit1-dev
	@$(MAKE) fuzz-run BUILD=$(BUILD)/fuzz CC=$(CLANG) \
		CFLAGS='-O1 -gline-tables-only -Wno-gnu' \
		SANITIZE='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

fuzz-run: $(FUZZ:%=fuzz-run-%)

$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/%.o $(test_archives)
	$(call link,-fsanitize=fuzzer $(call libraries,cli))

fuzz-run-%: $(BUILD)/fuzzers/%
	$(call say,FUZZ,$*)
	@mkdir -p $<.corpus
	$(Q)$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=$<- $<.corpus \
		$(wildcard tests/fuzz/$*/) $(corpus.$*) >$<.log 2>&1 || { tail -n 60 $<.log; exit 1; }
