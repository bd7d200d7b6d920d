# SPDX-License-Identifier: GPL-2.0-or-later
# Test programs and the targets that run them. docs/testing.md says what goes where.

CHECK_PACKAGES += libcunit1-dev jq zstd procps util-linux util-linux-extra
BENCH_PACKAGES += hyperfine linux-perf

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*/*.c))
WORKLOADS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/workloads/*.c))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
CLI_TESTS := $(wildcard tests/cli/*.sh)
# Fragments add other programs that tests run to TEST_PROGRAMS.
TEST_PROGRAMS += $(UNIT_TESTS) $(WORKLOADS) $(TEST_TOOLS)
RUN_TESTS = BUILD=$(abspath $(BUILD)) tests/run

# Fixture builders and the PMU simulator, for any test that wants them.
$(BUILD)/obj/support.a: $(call objects,$(wildcard tests/support/*.c tests/sim/*.c))
	@mkdir -p $(@D) && rm -f $@
	$(Q)$(AR) qcs $@ $^

test_archives := $(BUILD)/obj/support.a $(call archives,cli)

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(call objects,tests/unit/main.c) $(test_archives)
	$(call link,-lcunit $(call libraries,cli) $(LDLIBS))

$(TEST_TOOLS): $(BUILD)/%: $(BUILD)/obj/%.o $(test_archives)
	$(call link,$(call libraries,cli) $(LDLIBS))

# What the tests profile. Never sanitized; WORKLOAD_FLAGS is set per target.
$(WORKLOADS): $(BUILD)/%: %.c $(wildcard tests/workloads/*.h) | $(BUILD)/packages.ok
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_CPPFLAGS) $(WARNINGS) -O2 -g -fno-omit-frame-pointer -pthread -o $@ $< \
		$(LDFLAGS) $(WORKLOAD_FLAGS)

.PHONY: check check-host check-sanitize check-heavy bench soak
check:
	@.ci/packages $(BUILD_PACKAGES) $(CHECK_PACKAGES) $(GUEST_PACKAGES)
	@$(MAKE) test-programs
	@$(RUN_TESTS) $(wildcard tests/guest/test-*.sh) $(CLI_TESTS) $(UNIT_TESTS)

check-host: test-programs
	@$(RUN_TESTS) $(CLI_TESTS) $(UNIT_TESTS)

# A finding must not pass for the status 1 that a test expects.
check-sanitize:
	@.ci/packages $(BUILD_PACKAGES) $(CHECK_PACKAGES)
	@SANITIZED=1 ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 \
		$(MAKE) check-host BUILD=$(BUILD)/sanitize CFLAGS='-O1 -g1' \
		SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all'

check-heavy:
	@.ci/packages $(BUILD_PACKAGES) $(CHECK_PACKAGES) $(GUEST_PACKAGES) $(HEAVY_PACKAGES)
	@$(MAKE) test-programs
	@$(RUN_TESTS) $(wildcard tests/heavy/*.sh)

soak:
	@.ci/packages $(BUILD_PACKAGES) $(CHECK_PACKAGES) $(GUEST_PACKAGES) $(PMU_PACKAGES) \
		$(SOAK_PACKAGES)
	@$(MAKE) test-programs simulator
	@TEST_TIMEOUT=7200 $(RUN_TESTS) $(wildcard tests/soak/*.sh)

# `make bench BENCH=name` runs tests/bench/name.sh alone.
bench:
	@.ci/packages $(BUILD_PACKAGES) $(CHECK_PACKAGES) $(GUEST_PACKAGES) $(BENCH_PACKAGES)
	@$(MAKE) test-programs
	@status=0; for bench in tests/bench/$(or $(BENCH),*).sh; do \
		echo "== $$bench"; BUILD=$(abspath $(BUILD)) bash $$bench || status=1; \
	done; exit $$status
