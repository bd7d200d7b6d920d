# SPDX-License-Identifier: GPL-2.0-or-later
# `make check-pmu`: the module that ships, on a QEMU that has the simulator for its PMU.

PMU_PACKAGES += meson ninja-build patch bzip2 libglib2.0-dev libpixman-1-dev libcap-ng-dev \
	libattr1-dev debian-archive-keyring linux-perf

SIM_LIBRARY := $(BUILD)/tests/sim/simulator.so

$(SIM_LIBRARY): $(call objects,$(wildcard tests/sim/*.c) tests/sim/qemu/link.c)
	$(call link,-shared -z defs)

.PHONY: check-pmu simulator
simulator: $(SIM_LIBRARY)

check-pmu:
	@.ci/packages $(BUILD_PACKAGES) $(CHECK_PACKAGES) $(GUEST_PACKAGES) $(PMU_PACKAGES)
	@$(MAKE) test-programs simulator
	@tests/sim/qemu/build >/dev/null || test $$? = 77
	@$(RUN_TESTS) $(wildcard tests/pmu/test-*.sh)

# It needs QEMU's headers, so tests/sim/qemu/build checks it.
LINT_ELSEWHERE += tests/sim/qemu/glue.c
