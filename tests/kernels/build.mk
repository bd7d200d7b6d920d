# SPDX-License-Identifier: GPL-2.0-or-later
# `make check-kernels`: both ends of the range of kernels, plain and real-time.

# The other Debian releases' package lists are signed with these keys.
GUEST_PACKAGES += debian-archive-keyring
# For the kernel of tests/soak/debug-kernel.sh.
SOAK_PACKAGES += clang-19 lld-19 llvm-19 bison flex bc libelf-dev

.PHONY: check-kernels
check-kernels:
	@.ci/packages $(BUILD_PACKAGES) $(CHECK_PACKAGES) $(GUEST_PACKAGES)
	@$(MAKE) test-programs
	@$(RUN_TESTS) $(wildcard tests/kernels/on-*.sh) tests/kernels/build.sh
