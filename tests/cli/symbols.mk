# SPDX-License-Identifier: GPL-2.0-or-later
# For symbols*.sh.

CHECK_PACKAGES += dwz gcc-multilib golang-go libdebuginfod1 lld llvm mold musl-tools nodejs python3 \
	xz-utils
