# SPDX-License-Identifier: GPL-2.0-or-later
# `make check-pmu`: the module that ships, on a QEMU that has the simulator for its PMU.

PMU_PACKAGES += meson ninja-build patch bzip2 libglib2.0-dev libpixman-1-dev libcap-ng-dev \
	libattr1-dev debian-archive-keyring clang-tidy linux-perf

SIM_LIBRARY := $(BUILD)/tests/sim/simulator.so

$(SIM_LIBRARY): $(call objects,$(wildcard tests/sim/*.c) tests/sim/qemu/link.c)
	$(call link,-shared -z defs)

.PHONY: check-pmu simulator i386
simulator: $(SIM_LIBRARY)

# The product for the 32-bit guests, in $(BUILD)/i386. Its root is a link to the sysroot.
i386:
	@root=$$(tests/pmu/sysroot $(filter %-dev,$(BUILD_PACKAGES))) && \
	mkdir -p $(BUILD)/i386 && ln -sfn $$root $(BUILD)/i386/root && \
	$(MAKE) BUILD=$(BUILD)/i386 CFLAGS=-O1 \
		CC="$(CC) -m32 --sysroot=$$root -B$$root/usr/lib/gcc/i686-linux-gnu/12" \
		CPPFLAGS=-I$$root/usr/lib/i386-linux-gnu/glib-2.0/include \
		all $(BUILD)/i386/tests/workloads/split

check-pmu:
	@.ci/packages $(BUILD_PACKAGES) $(CHECK_PACKAGES) $(GUEST_PACKAGES) $(PMU_PACKAGES)
	@$(MAKE) test-programs simulator i386
	@tests/sim/qemu/build >/dev/null || test $$? = 77
	@$(RUN_TESTS) $(wildcard tests/pmu/test-*.sh)

# It needs QEMU's headers, so tests/sim/qemu/build checks it.
LINT_ELSEWHERE += tests/sim/qemu/glue.c
