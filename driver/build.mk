# SPDX-License-Identifier: GPL-2.0-or-later
# `make module`. The rules are in driver/Makefile, which DKMS runs without the rest of the tree.

MODULE_DIR ?= $(BUILD)/driver
# What a DKMS package installs, with the same relative paths, beside driver/dkms.conf.
DKMS_SOURCES := driver/Makefile driver/Kbuild $(wildcard driver/*.[ch] driver/capture/*.h \
	driver/probes/*.c models/*.[ch] include/opki/*.h)

.PHONY: module
module:
	@$(MAKE) -f driver/Makefile MODULE_DIR=$(MODULE_DIR)

LINT_PACKAGES += cpio kmod xz-utils libssl3

.PHONY: lint-driver
lint-all: lint-driver
lint-driver:
	$(call say,LINT,driver)
	$(Q)env -u MAKEFLAGS .ci/lint-driver $(BUILD)/lint-driver
